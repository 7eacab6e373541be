package history_test

import (
	"fmt"
	"reflect"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

func TestAChangeThatTheStateHasForgottenIsStillFound(t *testing.T) {
	g := gatetest.New(t, repo.Config{}, map[string]string{"README": "Shop\n"})
	agent := g.Agents(1)[0]
	var first wire.Change
	for n, held := 0, true; held; n++ {
		agent.Pull()
		agent.Commit(map[string]string{"count": fmt.Sprint(n)})
		pushed, err := agent.Push(t.Context())
		g.Check(err)
		if n == 0 {
			first, err = g.Change(agent.Caller, pushed.Change)
			g.Check(err)
		}
		g.Ledger.Peek(func(s *policy.State) { held = s.Changes[first.ID] != nil })
	}
	if again, err := g.Change(agent.Caller, first.ID[:8]); err != nil || !reflect.DeepEqual(again, first) {
		t.Errorf("got %+v and %v, want %+v", again, err, first)
	}
}
