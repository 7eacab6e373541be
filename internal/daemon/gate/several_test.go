package gate_test

import (
	"fmt"
	"testing"

	"lonca.dev/lonca/integration/gatetest"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/policy"
)

func TestOpenChangesHaveALimit(t *testing.T) {
	g := gatetest.New(t, repo.Config{}, map[string]string{"a.txt": "a\n"}, "observation.unobserved", "escalate")
	agent := g.Agents(1)[0]
	push := func(n int) error {
		agent.Commit(map[string]string{fmt.Sprint("file", n): fmt.Sprintln("text", n)})
		_, err := agent.Push(t.Context())
		return err
	}
	for n := range policy.MaxOpenChanges {
		agent.Pull()
		g.Check(push(n))
	}
	g.Check(push(-1)) // it builds on the last, and so replaces that
	agent.Pull()
	if err := push(-2); !fault.HasCode(err, "too_many_changes") {
		t.Errorf("one change too many: %v", err)
	}
	if open := g.Audit().State.Open; len(open) != policy.MaxOpenChanges {
		t.Errorf("%d changes are open, want %d", len(open), policy.MaxOpenChanges)
	}
}
