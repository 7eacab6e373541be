//go:build live

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// step is one answer of a scripted model: a call of a tool, or with no tool the end of a turn.
type step struct {
	tool string
	// input is the tool's arguments as JSON, or for a tool that takes plain text, that text.
	input string
}

// call returns the step that uses a tool, with arguments given as name, value, name, value.
func call(tool string, pairs ...string) step {
	args := make(map[string]string)
	for i := 0; i < len(pairs); i += 2 {
		args[pairs[i]] = pairs[i+1]
	}
	input, _ := json.Marshal(args)
	return step{tool, string(input)}
}

// endTurn is also every answer after the last step.
var endTurn = step{}

// model is a server on loopback that answers by a script, in the Anthropic, OpenAI or Gemini protocol.
type model struct {
	*httptest.Server
	mu       sync.Mutex
	steps    []step
	requests []string
}

func newModel(tb testing.TB, steps ...step) *model {
	m := &model{steps: steps}
	m.Server = httptest.NewServer(m)
	tb.Cleanup(m.Close)
	return m
}

// heard returns the last request that offered tools, which holds the whole conversation.
func (m *model) heard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.requests[max(0, len(m.requests)-1):], "")
}

// turns returns how many requests have offered tools.
func (m *model) turns() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.requests)
}

// next takes a step, unless the request is one of a harness's side errands, which offer no tools.
func (m *model) next(body []byte) (s step, id string) {
	var request struct{ Tools []json.RawMessage }
	m.mu.Lock()
	defer m.mu.Unlock()
	if json.Unmarshal(body, &request) == nil && len(request.Tools) > 0 {
		m.requests = append(m.requests, string(body))
		if len(m.steps) > 0 {
			s = m.steps[0]
			m.steps = m.steps[1:]
		}
	}
	return s, fmt.Sprint(len(m.requests))
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var speak func(step, string) []string
	switch {
	case strings.HasSuffix(r.URL.Path, "/messages"):
		speak = anthropicEvents
	case strings.HasSuffix(r.URL.Path, "/responses"):
		speak = openAIEvents
	case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
		speak = geminiEvents
	default:
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body) // a broken request offers no tools
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range speak(m.next(body)) {
		var event struct{ Type string }
		if json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
			fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func anthropicEvents(s step, id string) []string {
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":"done"}`
	reason := "end_turn"
	if s != endTurn {
		block = `{"type":"tool_use","id":"toolu_` + id + `","name":"` + s.tool + `","input":{}}`
		delta = `{"type":"input_json_delta","partial_json":` + jsonString(s.input) + `}`
		reason = "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + id +
			`","type":"message","role":"assistant","model":"scripted","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func openAIEvents(s step, id string) []string {
	item := `{"type":"function_call","call_id":"call_` + id + `","name":"` + s.tool + `","arguments":` +
		jsonString(s.input) + `}`
	if s == endTurn {
		item = `{"type":"message","role":"assistant","id":"m` + id +
			`","content":[{"type":"output_text","text":"done"}]}`
	} else if !json.Valid([]byte(s.input)) {
		item = `{"type":"custom_tool_call","call_id":"call_` + id + `","name":"` + s.tool + `","input":` +
			jsonString(s.input) + `}`
	}
	return []string{
		`{"type":"response.created","response":{"id":"r` + id + `"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"r` + id + `","status":"completed","output":[` + item +
			`],"usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}}`,
	}
}

func geminiEvents(s step, _ string) []string {
	part := `{"text":"done"}`
	if s != endTurn {
		part = `{"functionCall":{"name":"` + s.tool + `","args":` + s.input + `}}`
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":1,"candidatesTokenCount":1,"totalTokenCount":2}}`}
}
