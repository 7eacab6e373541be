package gate

import (
	"cmp"
	"errors"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/pushopt"
	"lonca.dev/lonca/policy"
)

// ErrNeedsSession is the answer to a person who asks for leases.
func ErrNeedsSession() error {
	return fault.Refusef("leases are for sessions, and a person's changes need none").
		Hintf("run it in a session's workspace")
}

// leaseByPush takes and releases the leases that a push's options name, before its commit is looked at.
func (g *Gate) leaseByPush(p Push, o pushopt.Options) error {
	switch {
	case o.Intent != "" && len(o.Lease) == 0:
		return fault.Refusef("intent= says why leases are taken, and the push takes none").Hintf("add -o lease=SYMBOL")
	case len(o.Lease)+len(o.Release) == 0:
		return nil
	case p.Caller.Session == "":
		return ErrNeedsSession()
	}
	if err := checkTextSize(len(o.Intent)); err != nil {
		return err
	}
	intent, payloads := oplog.TextPayload(o.Intent)
	type step struct {
		ledger.Request
		done string
	}
	by := p.Caller.Actor(nil)
	var steps []step
	if len(o.Release) > 0 {
		steps = append(steps, step{
			ledger.Request{By: by, Op: &oplog.ReleaseLeases{Symbols: o.Release}}, "released " + text.List(o.Release),
		})
	}
	if len(o.Lease) > 0 {
		op := &oplog.AcquireLeases{Symbols: o.Lease, Intent: intent}
		steps = append(steps, step{ledger.Request{By: by, Op: op, Payloads: payloads}, "leased " + text.List(o.Lease)})
	}
	// Both are tried first, so that nothing is released by a push whose leases are refused.
	for _, s := range steps {
		ruling, err := g.Ledger.Ask(s.Request)
		if err == nil && ruling.Verdict == oplog.Deny {
			if !p.DryRun {
				_, err = g.Record(p.Caller, s.Request)
			}
			err = cmp.Or[error](err, g.Refusal(p.Caller, ruling.Notes))
		}
		if err != nil {
			return err
		}
	}
	for _, s := range steps {
		if p.DryRun {
			s.done = "dry run: would have " + s.done
		} else if _, err := g.Record(p.Caller, s.Request); err != nil {
			return err
		}
		p.Progress(s.done)
	}
	return nil
}

// Beat logs a heartbeat if that keeps anything alive, and returns how soon the next is needed.
func (g *Gate) Beat(c Caller) (time.Duration, error) {
	var every time.Duration
	_, err := g.Record(c, ledger.Request{
		By: c.Actor(nil),
		Op: &oplog.Heartbeat{},
		Prepare: func(_ *ledger.Request, s *policy.State, now oplog.Time) error {
			every = s.BeatEvery()
			if session := s.Sessions[c.Session]; session != nil && !s.BeatDue(session, now) {
				return errNeedless
			}
			return nil
		},
	})
	if errors.Is(err, errNeedless) {
		err = nil
	}
	return every, err
}
