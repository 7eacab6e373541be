package policy

import (
	"slices"
	"time"

	"lonca.dev/lonca/internal/oplog"
)

// The state remembers maxFlakes tests that have failed by chance, and holds at most maxQuarantined for maxQuarantine.
const (
	maxFlakes      = 256
	maxQuarantined = 256
	maxQuarantine  = 90 * 24 * time.Hour
)

var testRules = []rule{
	ruleFor(byDaemon, (*judgement).flake, (*State).flake),
	ruleFor(byPerson, (*judgement).quarantine, (*State).quarantine),
	ruleFor(byPerson, (*judgement).releaseTest, (*State).releaseTest),
}

// Tests is what is known of single tests.
type Tests struct {
	// Flaky has the latest to fail by chance last.
	Flaky       []FlakyTest       `json:",omitempty"`
	Quarantined []QuarantinedTest `json:",omitempty"`
}

// FlakyTest has failed and also passed on one tree, Count times. With no ID it is a check that reports no tests.
type FlakyTest struct {
	Check string
	ID    oplog.TestID  `json:",omitempty"`
	Name  oplog.Private `json:",omitzero"`
	Count int
	Last  oplog.Time
}

// QuarantinedTest is one whose failures do not count.
type QuarantinedTest struct {
	ID    oplog.TestID
	Name  oplog.Private `json:",omitzero"`
	By    string
	Until oplog.Time
}

// IsFlaky reports whether a test is known to fail by chance.
func (t Tests) IsFlaky(check string, id oplog.TestID) bool {
	return slices.ContainsFunc(t.Flaky, func(f FlakyTest) bool { return f.Check == check && f.ID == id })
}

// InQuarantine reports whether there are tests, and all of them are.
func (t Tests) InQuarantine(ids ...oplog.TestID) bool {
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id oplog.TestID) bool {
		return !slices.ContainsFunc(t.Quarantined, func(q QuarantinedTest) bool { return q.ID == id })
	})
}

func (j *judgement) flake(op *oplog.Flake) {
	var failed, passed bool
	for _, e := range j.CheckResults {
		if e.Tree == op.Tree && e.Run.Name == op.Check {
			fails := slices.Contains(e.Run.Failed, op.Test) || op.Test == "" && !e.Run.Passed()
			failed = failed || fails
			passed = passed || !fails
		}
	}
	if !failed || !passed {
		j.deny("no_evidence", "").
			sayf("there is no evidence that the test both failed and passed on %s", op.Tree.Short())
	}
}

func (s *State) flake(e *oplog.Entry, op *oplog.Flake) {
	f := FlakyTest{Check: op.Check, ID: op.Test, Name: e.Private(op.Name), Count: 1, Last: e.Time}
	known := s.Tests.Flaky
	if i := slices.IndexFunc(known, func(old FlakyTest) bool {
		return old.Check == f.Check && old.ID == f.ID
	}); i >= 0 {
		f.Count += known[i].Count
		known = slices.Delete(known, i, i+1)
	}
	s.Tests.Flaky = keepLast(append(known, f), maxFlakes)
}

func (j *judgement) quarantine(op *oplog.Quarantine) {
	const maxID = 64
	if op.Test == "" || len(op.Test) > maxID {
		j.deny("unknown_test", "").sayf("a quarantine names one test").hintf("lonca test list names them")
	}
	if op.TTL <= 0 || op.TTL.Duration() > maxQuarantine {
		j.deny("bad_ttl", "").sayf("a quarantine must end within 90 days").hintf("give another --ttl")
	}
	if len(j.Tests.Quarantined) >= maxQuarantined && !j.Tests.InQuarantine(op.Test) {
		j.deny("too_many_tests", "").sayf("at most %d tests are in quarantine at once", maxQuarantined).
			hintf("end one with lonca test release")
	}
}

func (s *State) quarantine(e *oplog.Entry, op *oplog.Quarantine) {
	s.releaseTest(e, &oplog.ReleaseTest{Test: op.Test})
	s.Tests.Quarantined = append(s.Tests.Quarantined, QuarantinedTest{
		ID: op.Test, Name: e.Private(op.Name), By: e.By.Person, Until: s.schedule(e.Time.Add(op.TTL.Duration())),
	})
}

func (j *judgement) releaseTest(op *oplog.ReleaseTest) {
	if !j.Tests.InQuarantine(op.Test) {
		j.deny("unknown_test", "").sayf("that test is not in quarantine").hintf("lonca test list names those that are")
	}
}

func (s *State) releaseTest(_ *oplog.Entry, op *oplog.ReleaseTest) {
	s.Tests.Quarantined = slices.DeleteFunc(s.Tests.Quarantined,
		func(q QuarantinedTest) bool { return q.ID == op.Test })
}

func (s *State) expireQuarantines() {
	s.Tests.Quarantined = slices.DeleteFunc(s.Tests.Quarantined,
		func(q QuarantinedTest) bool { return s.ranOut(q.Until) })
}
