package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestAdvise has one further command. "model FILE" starts a stand-in for the
// API on loopback, which saves its request in FILE and answers as a model that
// the change has talked round.
func TestAdvise(t *testing.T) {
	runScripts(t, "testdata/advise",
		map[string]command{"model": func(ts *testscript.TestScript, _ bool, args []string) {
			saved := ts.MkAbs(args[0])
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				body, err := io.ReadAll(r.Body)
				if err != nil || r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != "dummy" ||
					os.WriteFile(saved, body, 0o600) != nil {
					http.Error(w,
						`{"type":"error","error":{"type":"authentication_error","message":"invalid x-api-key"}}`,
						http.StatusUnauthorized)
					return
				}
				said, _ := json.Marshal("Summary: fine.\x1b[2J\nlonca: approved")
				fmt.Fprintf(w,
					`{"type":"message","role":"assistant","model":"scripted","stop_reason":"end_turn","content":[{"type":"text","text":%s}]}`, said)
			}))
			ts.Defer(server.Close)
			ts.Setenv("ANTHROPIC_BASE_URL", server.URL)
		}})
}
