package query

import (
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// namedTest is a test whose name has yet to be read.
type namedTest struct {
	wire.Test
	name oplog.Private
}

// notableTests returns at most so many tests: those in quarantine, and then the flaky ones, each the latest first.
func notableTests(known policy.Tests, most int) []namedTest {
	var tests []namedTest
	for _, q := range slices.Backward(known.Quarantined) {
		tests = append(tests, namedTest{wire.Test{ID: q.ID, Until: q.Until.UTC(), By: q.By}, q.Name})
	}
	for _, f := range slices.Backward(known.Flaky) {
		i := slices.IndexFunc(tests, func(t namedTest) bool { return t.ID == f.ID && t.Check == "" })
		if i < 0 {
			i = len(tests)
			tests = append(tests, namedTest{wire.Test{ID: f.ID}, f.Name})
		}
		tests[i].Check = f.Check
		tests[i].Flakes = f.Count
		tests[i].Flaked = f.Last.UTC()
	}
	return tests[:min(len(tests), most)]
}

func (svc *Service) nameTests(tests []namedTest) []wire.Test {
	var named []wire.Test
	for _, t := range tests {
		t.Name = svc.ledger.Text(t.name)
		named = append(named, t.Test)
	}
	return named
}

// Tests returns those that are in quarantine, are flaky, or have failed in the runs that the state remembers.
func (svc *Service) Tests() ([]wire.Test, error) {
	const most = 1000
	var notable []namedTest
	var results []policy.CheckResult
	err := svc.ledger.View(func(s *policy.State) {
		notable = notableTests(s.Tests, most)
		results = slices.Clone(s.CheckResults)
	})
	tests := svc.nameTests(notable)
	listed := make(map[oplog.TestID]bool)
	for _, t := range tests {
		listed[t.ID] = true
	}
	for _, r := range slices.Backward(results) {
		if len(tests) >= most || !slices.ContainsFunc(r.Run.Failed, func(id oplog.TestID) bool { return !listed[id] }) {
			continue
		}
		for i, t := range svc.gate.FailedTests(r) {
			if id := r.Run.Failed[i]; !listed[id] {
				listed[id] = true
				tests = append(tests, wire.Test{ID: id, Name: t.Name, Check: r.Run.Name})
			}
		}
	}
	return tests, err
}
