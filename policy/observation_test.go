package policy

import (
	"encoding/json"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"lonca.dev/lonca/internal/oplog"
)

// Whatever happens to a session, its level claims no more than was seen, and what it has lost it never regains.
func TestLevelsProveWhatTheyClaim(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		isolated := rapid.Bool().Draw(t, "isolated")
		session := &Session{ID: "a", Observation: newObservation(oplog.Launch{Harness: "any", Isolated: isolated})}
		s := NewState()
		e := &oplog.Entry{By: oplog.Actor{Session: session.ID}}
		s.Sessions[session.ID] = session
		s.Head.Seq = 1
		var heard, locked, unhooked, tainted bool
		var announced int
		t.Repeat(map[string]func(*rapid.T){
			"lock": func(t *rapid.T) {
				locked = rapid.Bool().Draw(t, "locked")
				session.Observation.lock(locked)
			},
			"fetch": func(*rapid.T) {
				s.toolCall(e, &oplog.ToolCall{Taint: "web"})
				heard, tainted = true, true
			},
			"announce": func(*rapid.T) {
				s.toolCall(e, &oplog.ToolCall{Does: "lonca"})
				heard, announced = true, announced+1
			},
			"mcp": func(*rapid.T) {
				s.mcpCall(e, nil)
				unhooked, announced = unhooked || announced == 0, max(announced-1, 0)
			},
			"write": func(*rapid.T) {
				s.toolDone(e, &oplog.ToolDone{Wrote: []oplog.Path{"a"}})
				heard = true
			},
			"": func(t *rapid.T) {
				w := session.Observation
				child := session.Observation.inherit()
				if w.Level.proves() != (isolated || heard && locked && !unhooked) ||
					(w.Level == Unobserved) != (!isolated && (!heard || unhooked)) {
					t.Fatalf("the level is %s", w.Level)
				}
				if w.Tainted() != tainted || child.Tainted() != tainted || child.Level.proves() != isolated {
					t.Fatalf("the session has %+v, and a child would have %+v", w, child)
				}
				var restored Observation
				if saved, _ := json.Marshal(w); json.Unmarshal(saved, &restored) != nil ||
					!reflect.DeepEqual(w, restored) {
					t.Fatalf("%+v does not survive JSON", w)
				}
			},
		})
	})
}
