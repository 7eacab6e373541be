package plan

import (
	"cmp"
	"slices"
)

// knowledge is what the ended runs say about the queue.
type knowledge struct {
	queue
	ended []*Run
	// leads has those with the fewest suspects first, and of those the newest.
	leads []*lead
	// broken are the inquiries that have found trunk at fault.
	broken []*inquiry
}

func (p *Planner) study(q queue) *knowledge {
	k := &knowledge{queue: q, ended: p.ended}
	seen := make(map[Test]bool)
	for _, r := range p.ended {
		for _, f := range r.outcome.Failed {
			if seen[f.Test] {
				continue
			}
			seen[f.Test] = true
			in := investigate(f.Test, p.ended, q)
			k.leads = append(k.leads, in.leads...)
			if in.broken() {
				k.broken = append(k.broken, in)
			}
		}
	}
	slices.SortStableFunc(k.leads, func(a, b *lead) int {
		return cmp.Or(len(a.suspects)-len(b.suspects), b.run.ended-a.run.ended)
	})
	return k
}

// ejection returns a change that is to blame, or nil. It prefers a whole run as evidence, which has the most to tell.
func (k *knowledge) ejection() *Ejection {
	var found *Ejection
	for _, l := range k.leads {
		if e := l.verdict(); e != nil && (found == nil || e.Run.whole() && !found.Run.whole()) {
			found = e
		}
	}
	return found
}

// unexcused reports whether the change id may not land even if it passes.
func (k *knowledge) unexcused(id ID) bool {
	return slices.ContainsFunc(k.leads, func(l *lead) bool { return l.owner == id })
}

// held returns the tests that trunk fails, and the changes that have failed one of them.
func (k *knowledge) held() (tests []Test, changes []ID) {
	for _, in := range k.broken {
		tests = append(tests, in.test)
		for _, r := range in.failures {
			changes = append(changes, r.with...)
		}
	}
	return tests, k.inOrder(changes)
}

// quickTests returns all that is in question and quick, so that each run of them answers for every lead.
func (k *knowledge) quickTests() []Test {
	var tests []Test
	for _, l := range k.leads {
		if l.quick && !slices.Contains(tests, l.test) {
			tests = append(tests, l.test)
		}
	}
	return tests
}

// tried reports whether a run on today's trunk with just these changes has ended as match says.
func (k *knowledge) tried(changes []ID, match func(*Run) bool) bool {
	return slices.ContainsFunc(k.ended, func(r *Run) bool { return r.current() && same(r.with, changes) && match(r) })
}

// suspected reports whether the changes include all the suspects of a lead, and confirmed whether it has repeated.
func (k *knowledge) suspected(changes []ID) (suspected, confirmed bool) {
	for _, l := range k.leads {
		if within(l.suspects, changes) {
			suspected = true
			confirmed = confirmed || len(l.leads) > 1 || l.doubt == Believed
		}
	}
	return suspected, confirmed
}
