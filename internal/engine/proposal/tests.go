package proposal

import (
	"slices"

	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/oplog"
)

// testChange is the tests of a file, before and after a change.
type testChange struct {
	before, after *symbols.Suite
	// successors has what became of each old test that is still in the file.
	successors map[*symbols.Case]*symbols.Case
	// arrived are the new tests that succeed none.
	arrived []*symbols.Case
	// outlined is whether both versions were read by symbol.
	outlined bool
}

// compareTests pairs the tests of two versions of f. A version that has no outline has no root.
func (f *fileChange) compareTests(oldRoot, root *symbols.Unit, before, after []byte) {
	t := testChange{successors: make(map[*symbols.Case]*symbols.Case)}
	t.outlined = (oldRoot != nil || len(before) == 0) && (root != nil || len(after) == 0)
	if !t.outlined {
		oldRoot = nil
		root = nil
	}
	t.before = symbols.ReadSuite(f.oldPath, oldRoot, before)
	t.after = symbols.ReadSuite(f.path, root, after)
	taken := make(map[*symbols.Case]bool)
	pair := func(old, now *symbols.Case) {
		t.successors[old] = now
		taken[now] = true
	}
	for _, d := range f.differences {
		if old := t.before.Test(d.Old); old != nil && t.outlined {
			pair(old, t.after.Test(d.New))
		}
	}
	keys := []func(*symbols.Case) string{
		func(c *symbols.Case) string { return c.Name },
		func(c *symbols.Case) string { return c.Label() },
	}
	if !t.outlined { // any that is left may be a new title for any other
		keys = append(keys, func(*symbols.Case) string { return "" })
	}
	for _, key := range keys {
		free := make(map[string][]*symbols.Case)
		for _, now := range t.after.Tests {
			if !taken[now] {
				free[key(now)] = append(free[key(now)], now)
			}
		}
		for _, old := range t.before.Tests {
			if _, known := t.successors[old]; !known && len(free[key(old)]) > 0 {
				pair(old, free[key(old)][0])
				free[key(old)] = free[key(old)][1:]
			}
		}
	}
	t.arrived = slices.DeleteFunc(slices.Clone(t.after.Tests), func(c *symbols.Case) bool { return taken[c] })
	f.tests = t
}

// losesTests reports whether some test of the old version has no successor.
func (t testChange) losesTests() bool {
	return t.before != nil &&
		slices.ContainsFunc(t.before.Tests, func(old *symbols.Case) bool { return t.successors[old] == nil })
}

// arrivals are the tests that a change adds, by label. One that leaves a place and turns up in another is not lost.
type arrivals map[string][]*symbols.Case

func (c *change) arrivals() arrivals {
	a := make(arrivals)
	for _, f := range c.files {
		for _, test := range f.tests.arrived {
			a[test.Label()] = append(a[test.Label()], test)
		}
	}
	return a
}

// take returns a new test that may be old in another place, or nil.
func (a arrivals) take(old *symbols.Case) *symbols.Case {
	tests := a[old.Label()]
	if len(tests) == 0 {
		return nil
	}
	i := max(0, slices.IndexFunc(tests, func(c *symbols.Case) bool { return c.FoundLike(old) }))
	test := tests[i]
	a[old.Label()] = slices.Delete(tests, i, i+1)
	return test
}

// lostTest is a unit of either version by which tests stop running.
type lostTest struct {
	unit *symbols.Unit
	how  oplog.TestLoss
}

// lostTests returns how the change to f stops tests from running.
func (f *fileChange) lostTests(arrived arrivals) []lostTest {
	t := f.tests
	lost := slices.Concat(f.lost, f.lostExamples())
	if t.before == nil || len(t.before.Tests) == 0 {
		return lost
	}
	for _, old := range t.before.Tests {
		now := t.successors[old]
		moved := now == nil
		if moved {
			now = arrived.take(old)
		}
		switch {
		case now == nil && old.Kind == symbols.Code: // a loop or a table of tests has no name to be found by
			if len(t.after.Tests) < len(t.before.Tests) {
				lost = append(lost, lostTest{old.Unit, oplog.TestDeleted})
			}
		case now == nil || !now.FoundLike(old):
			lost = append(lost, lostTest{old.Unit, oplog.TestDeleted})
		case now.Narrows(old) || (moved || !t.outlined) && now.SkippedBeyond(old):
			lost = append(lost, lostTest{old.Unit, oplog.TestSkipped})
		case !t.outlined && t.after.Marks(now.Unit, true) > t.before.Marks(old.Unit, true):
			lost = append(lost, lostTest{old.Unit, oplog.TestSkipped})
		}
	}
	for _, d := range f.differences {
		if d.New == nil || !t.outlined {
			continue
		}
		marks := t.after.Marks(d.New, d.Old == nil)
		if marks > 0 && (d.Old == nil || marks > t.before.Marks(d.Old, false)) {
			lost = append(lost, lostTest{d.New, oplog.TestSkipped})
		}
	}
	return lost
}

// lostExamples returns the units that stay, and lose a test in their documentation that no other in the file gains.
func (f *fileChange) lostExamples() (lost []lostTest) {
	if !f.tests.outlined {
		return nil
	}
	net := 0
	for _, d := range f.differences {
		// An example goes with the definition that it is of.
		if d.New == nil && d.Old.Kind != symbols.Comment {
			continue
		}
		gained := f.tests.after.Examples(d.New) - f.tests.before.Examples(d.Old)
		net += gained
		if gained < 0 {
			lost = append(lost, lostTest{d.Unit(), oplog.TestSkipped})
		}
	}
	if net >= 0 {
		return nil
	}
	return lost
}
