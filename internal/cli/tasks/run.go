package tasks

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"lonca.dev/lonca/internal/cli/setup"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/box"
	"lonca.dev/lonca/internal/client/identity"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/wire"
)

// Launcher runs a box, whose run has been logged, and returns when it has ended. It ends the box if ctx does.
type Launcher func(ctx context.Context, record roster.Record, o box.Order) error

// ending is that of one run of a task's agent. The record is new if the session is.
type ending struct {
	task   *task
	record roster.Record
	err    error
}

// Run runs the tasks until no more can be done, or ctx ends. It gives show each board, and returns the last.
func (r *Runner) Run(ctx context.Context, launch Launcher, show func(Board)) (Board, error) {
	const outage = 2 * time.Minute
	r.client.Start = false // a daemon that a person has stopped stays so
	endings := make(chan ending)
	publisher := publisher{batch: r.batch, show: show}
	answered := time.Now()
	for ctx.Err() == nil {
		err := r.refresh(ctx)
		if err == nil {
			answered = time.Now()
			r.startReady(ctx, launch, endings)
		}
		publisher.publish(r.board(err))
		if r.count(isLaunched) == 0 && (err == nil && r.isDone() || time.Since(answered) > outage && !r.Wait) {
			break
		}
		select {
		case e := <-endings:
			e.apply()
		case <-time.After(rest(publisher.changed)):
		case <-ctx.Done():
		}
	}
	for r.count(isLaunched) > 0 {
		(<-endings).apply()
	}
	err := r.close(context.WithoutCancel(ctx))
	board := r.board(err)
	board.Ended = true
	publisher.publish(board)
	return board, err
}

// rest returns how long to wait before looking again. It grows while nothing changes, so that waiting costs no CPU.
func rest(changed time.Time) time.Duration {
	const shortest, longest = time.Second, 5 * time.Second
	return min(max(time.Since(changed)/4, shortest), longest)
}

func isLaunched(t *task) bool { return t.launched }

func has(statuses ...Status) func(*task) bool {
	return func(t *task) bool { return slices.Contains(statuses, t.status) }
}

func (r *Runner) count(match func(*task) bool) (n int) {
	for _, t := range r.tasks {
		if match(t) {
			n++
		}
	}
	return n
}

func (r *Runner) isDone() bool {
	return r.count(has(Running, Queued)) == 0 && (!r.Wait || r.count(has(Waits)) == 0)
}

func (e ending) apply() {
	e.task.launched = false
	e.task.entry.Record = e.record
	if errors.Is(e.err, context.Canceled) {
		e.task.runs--
	} else if e.err != nil {
		e.task.standing = standing{Failed, strings.ReplaceAll(e.err.Error(), "\n", "; ")}
	}
}

// refresh finds where each task stands that has yet to reach an end.
func (r *Runner) refresh(ctx context.Context) error {
	var watched []*task
	var records []roster.Record
	for _, t := range r.tasks {
		if t.launched {
			t.detail, _ = t.entry.Record.LastLine()
		} else if t.isUnsettled() {
			watched = append(watched, t)
			records = append(records, t.entry.Record)
		}
	}
	entries, err := roster.Describe(ctx, r.client, records...)
	if err != nil || len(watched) == 0 {
		return err
	}
	repo, err := client.Call(ctx, r.client, wire.GetStatus, wire.None{})
	if err != nil {
		return err
	}
	if repo.MoreLeases > 0 && slices.ContainsFunc(entries, metLease) {
		all, err := client.Call(ctx, r.client, wire.GetLeases, wire.None{})
		if err != nil {
			return err
		}
		repo.Leases = all.Leases
	}
	for i, e := range entries {
		if err := r.judge(ctx, watched[i], e, repo); err != nil {
			return err
		}
	}
	return nil
}

// isUnsettled reports whether the task's standing can change without this process. A pending one is looked at once.
func (t *task) isUnsettled() bool {
	return has(Running, Queued, Waits)(t) || t.status == Pending && !t.judged
}

// mayRun reports whether the task's agent may be run once more. One that was ended from outside is not.
func (t *task) mayRun(e roster.Entry) bool {
	return t.runs < t.Attempts && e.Ended != string(roster.Revoked) && (t.runs == 0 || e.Run.Cause == "")
}

func (r *Runner) judge(ctx context.Context, t *task, e roster.Entry, repo wire.Status) error {
	now, isUnderWay := underWay(e, t.mayRun(e), repo)
	if !isUnderWay {
		e.Inspect(ctx)
		now = standingOf(e, t.runs, t.Attempts)
	}
	if err := ctx.Err(); err != nil { // then the inspection was cut short
		return err
	}
	if now.status == Landed {
		if err := Finish(ctx, r.client, e); err != nil {
			return err
		}
	}
	t.entry = e
	t.standing = now
	t.judged = true
	return nil
}

// awaited returns the tasks that t comes after and that have not landed.
func (r *Runner) awaited(t *task) (awaited []*task) {
	for _, other := range r.tasks {
		if other.status != Landed && slices.Contains(t.After, other.Name) {
			awaited = append(awaited, other)
		}
	}
	return awaited
}

func (r *Runner) startReady(ctx context.Context, launch Launcher, endings chan<- ending) {
	free := r.Parallel - r.count(has(Running))
	for _, t := range r.tasks {
		if free <= 0 || t.status != Pending || len(r.awaited(t)) > 0 {
			continue
		}
		free--
		t.runs++
		t.launched = true
		t.standing = standing{status: Running}
		given := t.Task
		record := t.entry.Record
		go func() {
			record, err := r.attempt(ctx, launch, given, record)
			endings <- ending{t, record, err}
		}()
	}
}

// attempt runs a task's agent once. Its workspace is made only now, so that it holds what the task comes after.
func (r *Runner) attempt(ctx context.Context, launch Launcher, t Task, record roster.Record) (roster.Record, error) {
	c, err := identity.Client(r.client.Home, r.client.Repo)
	if err != nil {
		return record, err
	}
	defer c.Close()
	c.Start = false
	e, err := roster.Look(ctx, c, record)
	if err != nil || e.Running || e.Ended == string(roster.Revoked) {
		return record, err
	}
	if e.Ended != "" || !slices.Equal(e.Paths, t.Paths) {
		renewed, err := setup.Reserve(ctx, c, r.Session, []setup.Newcomer{r.newcomer(t, e)})
		if err != nil {
			return record, err
		}
		record = renewed[0]
	}
	if err := setup.Furnish(ctx, c, &record); err != nil {
		return record, err
	}
	o := r.Box
	o.Session = record.ID
	o.Command = withPrompt(o.Command, promptFor(t, e), r.Preview.Plan.Harness != "")
	o.Timeout = t.Timeout
	b, err := box.PrepareAgent(ctx, c, o)
	if err != nil {
		return record, err
	}
	if o, err = b.HandOver(ctx, record.Transcript().Notef); err != nil {
		return record, err
	}
	c.Close()
	return record, launch(ctx, record, o)
}

// close looks a last time, and has each session that only waits for a person end when its change lands.
func (r *Runner) close(ctx context.Context) error {
	if err := r.refresh(ctx); err != nil {
		return err
	}
	for _, t := range r.tasks {
		if !has(Queued, Waits)(t) {
			continue
		}
		t.entry.Inspect(ctx)
		if t.entry.Unpushed.Any() {
			t.detail = join(t.detail, unpushed(t.entry))
		} else if err := Finish(ctx, r.client, t.entry); err != nil {
			return err
		}
	}
	return nil
}
