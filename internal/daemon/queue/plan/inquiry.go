package plan

import (
	"math"
	"slices"
)

// inquiry is what the runs so far say about one test that has failed.
type inquiry struct {
	test Test
	// failures held changes, onTrunk held none, and passes may be of either kind. Each is oldest first.
	failures, onTrunk, passes []*Run
	// quick says to run the test by itself.
	quick bool
	doubt Doubt
	// cleared are changes with which it has passed.
	cleared []ID
	leads   []*lead
}

// lead is a failure that nothing explains yet.
type lead struct {
	*inquiry
	run *Run
	// One of the suspects is to blame, unless chance or trunk is. The likely ones are tried alone.
	suspects, likely []ID
	// owner is a suspect that no pass can clear, because the test is its own.
	owner ID
}

func investigate(t Test, runs []*Run, q queue) *inquiry {
	in := &inquiry{test: t, quick: true}
	for _, r := range runs {
		in.note(r)
	}
	for _, r := range in.passes {
		in.cleared = append(in.cleared, without(r.with, in.cleared)...)
	}
	in.failures = slices.DeleteFunc(in.failures, in.refuted)
	// A test that keeps failing with changes that it has passed with needs two of
	// them together, or the rest of the suite. Only whole runs can trace that.
	if count(in.failures, func(r *Run) bool { return within(r.with, in.cleared) }) > 1 {
		in.quick = false
		in.cleared = nil
		in.passes = slices.DeleteFunc(in.passes, func(r *Run) bool { return !r.covers(t.Check) })
	}
	if !in.broken() {
		in.findLeads(q)
	}
	return in
}

func (in *inquiry) note(r *Run) {
	f, failed := r.failure(in.test)
	if failed {
		in.quick = in.quick && f.Quick
		in.doubt = max(in.doubt, f.Doubt)
	}
	switch {
	case r.passed(in.test):
		in.passes = append(in.passes, r)
	case failed && len(r.Changes) > 0:
		in.failures = append(in.failures, r)
	case len(r.Changes) == 0 && (failed || r.covers(in.test.Check)):
		in.onTrunk = append(in.onTrunk, r) // a trunk that cannot even run the test does not pass it
	case !failed && !r.whole() && r.tries(in.test):
		in.quick = false // it cannot be run by itself
	}
}

// refuted reports whether all that a failure held has since passed the whole check. Its owner is not let off so.
func (in *inquiry) refuted(failure *Run) bool {
	f, _ := failure.failure(in.test)
	return len(failure.with) == 0 || f.Owner == "" && slices.ContainsFunc(in.passes, func(r *Run) bool {
		return r.covers(in.test.Check) && r.ended > failure.began && within(failure.with, r.with) &&
			within(r.missing, failure.missing)
	})
}

// needed returns how often the test must fail for a change to be blamed. Tries that cost little are spent freely.
func (in *inquiry) needed() int {
	switch {
	case in.doubt == Believed:
		return 1
	case in.doubt == Blameless:
		return math.MaxInt
	case in.doubt == Flaky && in.quick:
		return 6
	case in.doubt == Flaky:
		return 4
	case in.quick:
		return 3
	default:
		return 2
	}
}

// broken reports whether trunk itself fails the test. The failure that led to testing trunk counts as one.
func (in *inquiry) broken() bool { return len(in.onTrunk) >= max(in.needed()-1, 1) }

func (in *inquiry) findLeads(q queue) {
	for _, r := range in.failures {
		f, _ := r.failure(in.test)
		l := &lead{inquiry: in, run: r, suspects: without(r.with, in.cleared)}
		if f.Owner != "" && q.ready(f.Owner) && slices.Contains(r.with, f.Owner) &&
			(len(r.with) == 1 || len(in.failures) == 1 && r.current() && q.allReady(r.with)) {
			l.owner = f.Owner
			l.suspects = append(without(l.suspects, []ID{f.Owner}), f.Owner)
		}
		if !in.explained(l.suspects, q) {
			in.add(l, f, q)
		} else if in.test.Name == "" {
			// Many faults can hide behind one check, so whatever else its output named is still in doubt.
			for _, id := range common(l.suspects, f.Points) {
				in.add(&lead{inquiry: in, run: r, suspects: []ID{id}}, f, q)
			}
		}
	}
}

// explained reports whether a failure with these suspects says nothing new: one has gone, or fewer fail too.
func (in *inquiry) explained(suspects []ID, q queue) bool {
	return !q.allReady(suspects) || slices.ContainsFunc(in.failures, func(r *Run) bool {
		fewer := without(r.with, in.cleared)
		return len(fewer) > 0 && len(fewer) < len(suspects) && within(fewer, suspects)
	})
}

func (in *inquiry) add(l *lead, f Failure, q queue) {
	// A failure that has pointed astray so often is traced by halves.
	const mostGuesses = 4
	switch {
	case len(l.suspects) == 0 || !q.allReady(l.suspects):
		return
	case len(l.suspects) == 1:
		l.likely = l.suspects
	case slices.Index(in.failures, l.run) < mostGuesses:
		l.likely = common(l.suspects, f.Points)
	}
	l.suspects = q.inOrder(l.suspects)
	in.leads = append(in.leads, l)
}

// against returns the failures that single out the change id.
func (in *inquiry) against(id ID) []*Run {
	var runs []*Run
	for _, l := range in.leads {
		if slices.Contains(l.likely, id) {
			runs = append(runs, l.run)
		}
	}
	return runs
}

// trunkPasses returns the passes on nothing but landed changes, since the change id first came under suspicion.
func (in *inquiry) trunkPasses(id ID) []*Run {
	since := math.MaxInt
	for _, r := range in.against(id) {
		since = min(since, r.began)
	}
	return slices.DeleteFunc(slices.Clone(in.passes), func(r *Run) bool { return len(r.with) > 0 || r.ended < since })
}

// verdict returns the ejection that l has come to, if it has.
func (l *lead) verdict() *Ejection {
	if l.owner != "" && slices.ContainsFunc(l.passes, l.run.sameTree) {
		return &Ejection{Change: l.owner, Run: l.run, Test: l.test, Flaky: true}
	}
	// If changes have landed since, what lay under it must have been a state of trunk.
	if len(l.run.with) != 1 || len(l.run.Changes) > 1 && !l.run.current() {
		return nil
	}
	id := l.run.with[0]
	if l.owner == "" && len(l.against(id)) < l.needed() {
		return nil
	}
	// A pass that held more than the failure did may be due to a change that mended trunk.
	if !slices.ContainsFunc(l.trunkPasses(id), func(r *Run) bool { return within(l.run.missing, r.missing) }) {
		return nil
	}
	return &Ejection{Change: id, Run: l.run, Test: l.test}
}

func count[T any](list []T, match func(T) bool) (n int) {
	for _, element := range list {
		if match(element) {
			n++
		}
	}
	return n
}
