package gate_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/repo"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// People come, approve and go in a seeded order, during a freeze. Then a change
// lands exactly if two people who are still enrolled have approved it since they came.
func TestOnlyEnrolledPeoplesApprovalsCount(t *testing.T) {
	g := notesOnly(t, repo.Config{})
	people := []signer{newSigner(g, "a"), newSigner(g, "b"), newSigner(g, "c"), newSigner(g, "d")}
	enrolled := make(map[string]bool)
	for _, who := range people {
		g.Check(g.Sign(who.enrolment()))
		enrolled[who.name] = true
	}
	p, err := g.Queries.Policy()
	g.Check(err)
	p.Rules += `@escalate("2") forbid (principal is Agent, action == Action::"change", resource);`
	g.Check(g.Sign(&oplog.SetPolicy{Replaces: p.Commit, Policy: p.PolicyFiles}))
	var changes []oplog.ChangeRef
	approvers := make(map[oplog.ChangeRef]map[string]bool)
	for _, agent := range g.Agents(12) {
		agent.Commit(map[string]string{string(agent.Session): "new\n"})
		pushed, err := agent.Queue(t.Context())
		g.Check(err)
		change, err := g.Change(agent.Caller, pushed.Change)
		g.Check(err)
		changes = append(changes, change.ChangeRef)
		approvers[change.ChangeRef] = make(map[string]bool)
	}
	g.Check(g.Sign(&oplog.Freeze{}))

	random := rand.New(rand.NewPCG(1, 4))
	for range 150 {
		who := people[random.IntN(len(people))]
		change := changes[random.IntN(len(changes))]
		approve := &oplog.Approve{Changes: []oplog.ChangeRef{change}}
		switch {
		case !enrolled[who.name]:
			who.try("unknown_person", approve)
			g.Check(g.Sign(who.enrolment()))
			enrolled[who.name] = true
		case random.IntN(8) == 0:
			g.Check(g.Sign(&oplog.RevokePerson{Name: who.name}))
			enrolled[who.name] = false
			for _, names := range approvers {
				delete(names, who.name)
			}
		case len(approvers[change]) == 2:
			who.try("change_queued", approve)
		case approvers[change][who.name]:
			who.try("already_approved", approve)
		default:
			who.try("", approve)
			approvers[change][who.name] = true
		}
	}

	g.Check(g.Reopen())
	g.Check(g.Sign(&oplog.Unfreeze{}))
	g.Check(g.Ledger.Await(t.Context(), func(s *policy.State) bool { return len(s.OpenChanges(oplog.Queued)) == 0 }))
	outcomes := make(map[oplog.Status]int)
	for _, ref := range changes {
		change, err := g.Change(gate.Caller{Person: "owner"}, ref.ID)
		g.Check(err)
		want := slices.Sorted(maps.Keys(approvers[ref]))
		if (change.Status == oplog.Landed) != (len(want) == 2) ||
			!slices.Equal(slices.Sorted(slices.Values(change.Approvers)), want) {
			t.Errorf("a change that %q have approved is %s, with %q", want, change.Status, change.Approvers)
		}
		outcomes[change.Status]++
	}
	if len(outcomes) != 2 {
		t.Errorf("the seed should leave some landed and some waiting: %v", outcomes)
	}
	g.Audit()
}
