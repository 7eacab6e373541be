// Package queue lands the changes that have been allowed: it merges them onto
// trunk, has the result tested, and moves trunk to a tree that passed.
//
// Queued changes are merged one onto another into a chain. The whole chain is
// tested first. The longest part that is known to pass lands; if a part is
// known to fail, shorter ones are tested until it is one change, which is
// ejected. A change that meets a fault rests, and comes back at the end of the
// chain. The queue keeps nothing that it could not work out from the log again.
package queue

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"lonca.dev/lonca/internal/checks"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Queue is one repository's merge queue.
type Queue struct {
	ledger   *ledger.Ledger
	runner   checks.Runner
	outliner proposal.Outliner
	log      *slog.Logger

	// These belong to Run.
	merged map[mergeKey]*candidate
	trust  map[object.ID]func() error
	pace   pace
	done   chan *job

	// mu guards what Progress reads. Only Run writes it.
	mu       sync.Mutex
	jobs     []*job
	setbacks map[oplog.ChangeID]setback
}

// New returns a queue that does nothing until Run is called.
func New(l *ledger.Ledger, runner checks.Runner, outliner proposal.Outliner, log *slog.Logger) *Queue {
	return &Queue{
		ledger: l, runner: runner, outliner: outliner, log: log,
		trust: make(map[object.ID]func() error), setbacks: make(map[oplog.ChangeID]setback), done: make(chan *job),
	}
}

// errStale means that the state moved under a step, which is simply taken again.
var errStale = errors.New("the state has changed")

// Run works until ctx ends or the ledger stops, and returns once no check is running.
func (q *Queue) Run(ctx context.Context) {
	defer q.drain()
	for ctx.Err() == nil && q.ledger.Err() == nil {
		changed := q.ledger.Changed()
		if q.step(ctx) {
			continue
		}
		var tick <-chan time.Time
		if len(q.jobs) > 0 || len(q.setbacks) > 0 {
			tick = time.After(250 * time.Millisecond)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-tick:
		case j := <-q.done:
			q.finish(j)
		}
	}
}

// step does the one most useful thing, and reports whether there may be more to do.
func (q *Queue) step(ctx context.Context) bool {
	v, err := q.takeView()
	if err != nil {
		return false // the ledger has stopped
	}
	if v.uncleared != "" {
		q.attempt(v.uncleared, func() error { return q.review(v.uncleared) })
		return true
	}
	c := q.buildChain(v)
	switch passed, failed := q.knownResults(c); {
	case c.broken != nil:
		q.attempt(c.broken.change.ID, func() error { return q.fail(c.broken, v.trunk) })
	case passed > 0:
		q.attempt(c.links[passed-1].change.ID, func() error { return q.land(v, c.links[:passed]) })
	case failed == 1:
		q.attempt(c.links[0].change.ID, func() error { return q.eject(c.links[0].change.ID, c.links[0].tree) })
	default:
		return q.schedule(ctx, v, c, failed)
	}
	return true
}

// Progress is what the queue is doing about a change.
type Progress struct {
	// Check is the one that is running on it, with Batch changes in all, since Since.
	Check string
	Batch int
	Since time.Time
	// Fault is what has set it back several times in a row, if anything has.
	Fault error
}

// Progress returns what the queue is doing about the change id.
func (q *Queue) Progress(id oplog.ChangeID) Progress {
	const lasting = 3
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, j := range q.jobs {
		if check := j.check.Load(); check != nil && slices.Contains(j.changes, id) {
			return Progress{Check: *check, Batch: len(j.changes), Since: j.started}
		}
	}
	if s := q.setbacks[id]; s.count >= lasting {
		return Progress{Fault: s.fault}
	}
	return Progress{}
}
