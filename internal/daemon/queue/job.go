package queue

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"lonca.dev/lonca/internal/base/rescue"
	"lonca.dev/lonca/internal/checks"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/secrets"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
	"lonca.dev/lonca/policy/settings"
)

// role is why a tree is being tested.
type role uint8

const (
	// landing jobs test a part of the chain, and take up a lane.
	landing role = iota
	// preview jobs test a waiting change.
	preview
	// aside jobs test an overdue change, which the chain goes on without.
	aside
)

// job is checks running on one tree.
type job struct {
	role     role
	first    *candidate
	changes  []oplog.ChangeID
	trunk    object.ID
	tree     object.ID
	settings *settings.Settings
	// waited is whether it began as a preview.
	waited  bool
	started time.Time
	check   atomic.Pointer[string]

	cancel    context.CancelFunc
	cancelled bool

	result checks.Result
	err    error
}

func (j *job) stop() {
	j.cancelled = true
	j.cancel()
}

// outdated reports whether, since j began, the settings have changed or a change that it failed has been approved.
func (j *job) outdated(s *policy.State) bool {
	first := s.Changes[j.changes[0]]
	return j.settings.Verification.Conditions() != s.Policy.Settings.Verification.Conditions() ||
		!j.result.Passed() && j.waited && first != nil && first.Status == oplog.Queued
}

// needsPreview reports whether a waiting change has checks, and no result of them under today's settings.
func needsPreview(s *policy.State, c *policy.Change) bool {
	wanted := s.ChecksFor(c)
	ran := func(check settings.Check) bool {
		return check.Run == c.Tested.Run.Command || c.Tested.Run.Name == checks.SetupName
	}
	return len(wanted) > 0 && (!s.Current(c.Tested) || !slices.ContainsFunc(wanted, ran))
}

func (q *Queue) start(ctx context.Context, v view, links []*candidate, objects object.Reader, r role) {
	j := &job{
		role:     r,
		first:    links[0],
		trunk:    v.trunk,
		tree:     links[len(links)-1].tree,
		settings: v.settings,
		started:  time.Now(),
	}
	for _, link := range links {
		j.changes = append(j.changes, link.change.ID)
	}
	work := checks.Job{
		Objects: objects, Tree: j.tree, Settings: v.settings.Verification,
		History: checks.History{Dir: q.ledger.Store.Dir(), Trunk: v.trunk}, Preview: r == preview,
		Started: func(name string) { j.check.Store(&name) },
	}
	q.ledger.Peek(func(s *policy.State) {
		work.History.Branch = s.Branch
		j.waited = j.first.change.Status == oplog.Waiting
		// A preview must leave its change a result, even if another change's run has passed on the same tree.
		work.Checks = outstanding(s, links)
		if len(work.Checks) == 0 {
			work.Checks = s.ChecksFor(&j.first.change.Change)
		}
	})
	ctx, j.cancel = context.WithCancel(ctx)
	q.mu.Lock()
	q.jobs = append(q.jobs, j)
	q.mu.Unlock()
	go func() {
		defer j.cancel()
		j.err = rescue.Do(q.log, func() (err error) {
			j.result, err = q.runner.Run(ctx, work)
			for i, run := range j.result.Runs {
				j.result.Runs[i].Text = secrets.MaskOutput(run.Text, v.settings.Secrets.Patterns...)
			}
			return err
		})
		q.done <- j
	}()
}

func (q *Queue) remove(j *job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = slices.DeleteFunc(q.jobs, func(other *job) bool { return other == j })
}

func (q *Queue) drain() {
	for _, j := range q.jobs {
		j.stop()
	}
	for len(q.jobs) > 0 {
		q.remove(<-q.done)
	}
}

// finish logs the evidence of a job. A fault sets its last change back, and the others go on without that.
func (q *Queue) finish(j *job) {
	q.remove(j)
	q.attempt(j.changes[len(j.changes)-1], func() error {
		switch err := j.err; {
		case errors.Is(err, context.Canceled):
			return nil
		case errors.Is(err, object.ErrTooLarge) && len(j.changes) > 1:
			q.pace.suspect(j.tree)
			return nil
		case errors.Is(err, object.ErrTooLarge):
			return q.fail(&candidate{change: j.first.change, flaw: err}, j.trunk)
		case err != nil || len(j.result.Runs) == 0:
			return err
		}
		return q.record(j)
	})
}

func (q *Queue) record(j *job) error {
	op := &oplog.Check{Tree: j.tree, Changes: j.changes}
	request := ledger.Request{Op: op, Followed: j.role == landing}
	request.Prepare = func(_ *ledger.Request, s *policy.State, _ oplog.Time) error {
		if j.outdated(s) {
			return errStale
		}
		return nil
	}
	for _, run := range j.result.Runs {
		output := oplog.NewPayload(run.Text)
		run.Output = output.Digest()
		op.Runs = append(op.Runs, run.Run)
		request.Payloads = append(request.Payloads, output)
	}
	if err := q.submit(request); err != nil {
		return err
	}
	q.forgetSetbacks(func(id oplog.ChangeID) bool { return slices.Contains(j.changes, id) })
	switch passed := j.result.Passed(); {
	case j.role == aside && !passed:
		return q.eject(j.changes[0], j.tree)
	case j.role == aside:
		q.pace.patient = map[oplog.ChangeID]bool{j.changes[0]: true}
	case passed:
		q.pace.usual = time.Since(j.started)
	}
	q.trust[j.tree] = j.result.Trust
	return nil
}
