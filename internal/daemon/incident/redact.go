package incident

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// PlanRedaction returns what op would delete. It may name changes by the starts of their IDs.
func (svc *Service) PlanRedaction(ctx context.Context, op oplog.Redact) (wire.RedactionPlan, error) {
	var err error
	if op.Changes, err = svc.wholeIDs(op.Changes, svc.history.FindChange); err != nil {
		return wire.RedactionPlan{}, err
	}
	scope, state, err := svc.scopeOf(ctx, &op, math.MaxUint64)
	if err != nil {
		return wire.RedactionPlan{}, err
	}
	if len(scope.unseen) > 0 {
		return wire.RedactionPlan{}, fault.Refusef("there has been no session %.40q", scope.unseen[0]).
			Hintf("give its whole id, as lonca log shows it")
	}
	open := slices.DeleteFunc(append([]oplog.ChangeID{}, state.Open...),
		func(id oplog.ChangeID) bool { return !scope.changes[id] })
	plan := wire.RedactionPlan{
		Redact:  op,
		Entries: len(scope.entries),
		Cancels: open,
		Remains: scope.landed,
		Related: scope.related(),
	}
	return plan, svc.addSubjects(scope.landed)
}

// KeepRedacting finishes the redactions that a crash, a fault or a client that went away has left.
func (svc *Service) KeepRedacting(ctx context.Context) {
	ticker := time.NewTicker(5 * time.Second)
	defer ticker.Stop()
	for {
		if err := svc.FinishRedactions(ctx); err != nil && ctx.Err() == nil {
			svc.gate.Log.Error("a redaction is not finished, and will be tried again", "err", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// FinishRedactions returns once all that the log asks to be deleted is off the disk, and the log says so.
func (svc *Service) FinishRedactions(ctx context.Context) error {
	var pending []oplog.Seq
	svc.ledger.Peek(func(s *policy.State) { pending = slices.Clone(s.Incidents.Redactions) })
	for _, seq := range pending {
		if err := svc.erase(ctx, seq); err != nil {
			return fault.Failf("delete what entry %d redacts: %w", seq, err).
				Hintf("the daemon keeps trying; lonca log shows redact.done once it is gone")
		}
		done := func(s *policy.State) bool { return !slices.Contains(s.Incidents.Redactions, seq) }
		if err := svc.logOnce(&oplog.Redacted{Entry: seq}, done); err != nil {
			return err
		}
	}
	return nil
}

func (svc *Service) erase(ctx context.Context, seq oplog.Seq) error {
	// Once the checks on its changes have stopped, no more output of theirs can be logged.
	if err := svc.gate.Queue.Scrub(ctx); err != nil {
		return err
	}
	op, err := svc.redactionAt(seq)
	if err != nil {
		return err
	}
	scope, state, err := svc.scopeOf(ctx, op, seq)
	if err != nil {
		return err
	}
	if err := svc.ban(scope); err != nil {
		return err
	}
	if err := svc.ledger.Checkpoint(ctx); err != nil {
		return err
	}
	// A live session cannot work without the names of its directories.
	inUse := make(map[oplog.Private]bool)
	for _, session := range state.Sessions {
		inUse[session.Places] = inUse[session.Places] || session.Ended == ""
	}
	return svc.store.Vault.Erase(ctx, scope.entries, func(p oplog.Private) bool { return inUse[p] })
}

// ban logs the trace of each unlanded change in scope, while its content is there to be read.
func (svc *Service) ban(scope *redactionScope) error {
	for _, id := range slices.Sorted(maps.Keys(scope.changes)) {
		push, kept := scope.unlanded[id]
		if !kept || slices.ContainsFunc(scope.landed, func(l wire.Landed) bool { return l.ID == id }) {
			continue
		}
		ref := oplog.ChangeRef{ID: id, Commit: push.op.Commit}
		trace := svc.gate.TraceOf(ref, &push.op.Facts, push.entry.Private(push.op.Content))
		if err := svc.logOnce(&oplog.Ban{Trace: trace},
			func(s *policy.State) bool { return s.Banned(id) }); err != nil {
			return err
		}
	}
	return nil
}

// logOnce logs op unless it is done: two callers may both have done the work.
func (svc *Service) logOnce(op oplog.Op, done func(*policy.State) bool) error {
	errDone := errors.New("done already")
	_, err := svc.ledger.Submit(ledger.Request{
		Op: op,
		Prepare: func(_ *ledger.Request, s *policy.State, _ oplog.Time) error {
			if done(s) {
				return errDone
			}
			return nil
		},
	})
	if errors.Is(err, errDone) {
		return nil
	}
	return err
}

func (svc *Service) redactionAt(seq oplog.Seq) (*oplog.Redact, error) {
	if err := svc.history.Update(); err != nil {
		return nil, err
	}
	record, err := svc.history.At(seq)
	if err != nil {
		return nil, err
	}
	if record.Entry != nil {
		if op, ok := record.Op.(*oplog.Redact); ok {
			return op, nil
		}
	}
	return nil, fmt.Errorf("entry %d is no redaction", seq)
}
