package queue

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// pace is what the queue has learnt about how long runs take.
type pace struct {
	// usual is the length of the last run that passed.
	usual time.Duration
	// gathering is when the queue last went from idle to testing.
	gathering time.Time
	// slow are trees whose runs were given up. They are bisected like failed ones, and blamed for nothing.
	slow map[object.ID]bool
	// patient are changes that were slow and passed. They are waited for.
	patient map[oplog.ChangeID]bool
}

func (p *pace) suspect(tree object.ID) {
	if p.slow == nil {
		p.slow = make(map[object.ID]bool)
	}
	p.slow[tree] = true
}

// schedule starts and stops runs to suit the chain, of which the first failed links are known to fail.
// It reports whether the chain must be built again.
func (q *Queue) schedule(ctx context.Context, v view, c chain, failed int) bool {
	if q.bypassOverdue(v, c) {
		return true
	}
	if i := slices.IndexFunc(c.links, func(l *candidate) bool { return q.pace.slow[l.tree] }); i >= 0 &&
		(failed == 0 || i+1 < failed) {
		failed = i + 1
	}
	// Only parts shorter than one that fails can tell anything new. A single slow change is simply run.
	useful := len(c.links)
	if failed > 0 {
		useful = max(failed-1, 1)
	}
	running, busy := q.stopUseless(v, c.links[:useful], failed == 0)
	if len(c.links) == 0 {
		q.pace = pace{usual: q.pace.usual, patient: q.pace.patient}
	}
	lanes := cmp.Or(v.settings.Queue.Lanes, min(max(runtime.NumCPU()/2, 1), 4))
	for free := lanes - busy; free > 0 && useful > 0; free-- {
		n := useful
		if failed > 1 {
			n = splitWidest(append(running, 0, failed))
		}
		if n == 0 || slices.Contains(running, n) {
			break
		}
		running = append(running, n)
		if q.pace.gathering.IsZero() {
			q.pace.gathering = time.Now()
		}
		q.start(ctx, v, c.links[:n], c.objects, landing)
	}
	return q.startPreview(ctx, v)
}

// stopUseless cancels the runs that can no longer land. It returns the lengths
// of the parts that are still being tested, and how many lanes are in use.
func (q *Queue) stopUseless(v view, links []*candidate, whole bool) (running []int, busy int) {
	// Changes pushed together arrive over a moment. Starting again then costs less than a second run.
	const shortest, longest = 500 * time.Millisecond, 2 * time.Second
	gathering := whole && time.Since(q.pace.gathering) < min(max(q.pace.usual/5, shortest), longest)
	for _, j := range q.jobs {
		n := 1 + slices.IndexFunc(links, func(l *candidate) bool { return l.tree == j.tree })
		switch {
		case j.role == preview && n > 0 && !j.cancelled:
			j.role = landing
		case j.role != landing:
			q.ledger.Peek(func(s *policy.State) {
				if stillOpen(s, j.changes[0]) != nil {
					j.stop()
				}
			})
			continue
		case n == 0 || j.settings != v.settings || gathering && n < len(links):
			j.stop()
		}
		busy++
		if !j.cancelled {
			running = append(running, n)
		}
	}
	return running, busy
}

// splitWidest returns the middle of the widest gap between points, or 0 if there is no gap.
func splitWidest(points []int) int {
	slices.Sort(points)
	middle, widest := 0, 1
	for i := 1; i < len(points); i++ {
		if gap := points[i] - points[i-1]; gap > widest {
			middle, widest = points[i-1]+gap/2, gap
		}
	}
	return middle
}

// bypassOverdue keeps a slow change from stalling the others. An overdue batch
// is split, and an overdue single change runs on outside the chain.
func (q *Queue) bypassOverdue(v view, c chain) (changed bool) {
	limit := max(v.settings.Queue.Patience.Duration, 4*q.pace.usual)
	for _, j := range q.jobs {
		patient := slices.ContainsFunc(j.changes, func(id oplog.ChangeID) bool { return q.pace.patient[id] })
		switch {
		case j.role != landing || j.cancelled || patient || q.pace.usual == 0 || time.Since(j.started) < limit:
		case len(j.changes) > 1:
			q.pace.suspect(j.tree)
			j.stop()
		case len(c.links) > 1:
			j.role = aside
			changed = true
		}
	}
	return changed
}

// setAside reports whether the change id is being tested outside the chain.
func (q *Queue) setAside(id oplog.ChangeID) bool {
	return slices.ContainsFunc(q.jobs, func(j *job) bool { return j.role == aside && j.changes[0] == id })
}

// startPreview tests one waiting change at a time, so that its reviewer sees the
// result. It reports whether it found one that it could not test.
func (q *Queue) startPreview(ctx context.Context, v view) bool {
	if len(v.untested) == 0 || slices.ContainsFunc(q.jobs, func(j *job) bool { return j.role == preview }) {
		return false
	}
	return !q.attempt(v.untested[0].ID, func() error {
		tree, err := object.TreeOf(q.ledger.Store, v.trunk)
		if err != nil {
			return err
		}
		c, err := q.mergeStored(q.ledger.Store, v.untested[0], tree)
		switch {
		case err != nil:
			return err
		case c.flaw != nil:
			return cmp.Or(q.fail(c, v.trunk), errStale)
		}
		q.start(ctx, v, []*candidate{c}, object.NewOverlay(q.ledger.Store, c.objects...), preview)
		return nil
	})
}
