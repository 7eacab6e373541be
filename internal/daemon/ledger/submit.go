package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/rescue"
	"lonca.dev/lonca/internal/engine"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
	"lonca.dev/lonca/policy"
)

// Request is an operation to decide and log.
type Request struct {
	By oplog.Actor
	Op oplog.Op
	// Payloads are the private data that Op holds digests of.
	Payloads []oplog.Payload
	// ForgetIfDenied keeps the payloads of a denied operation off the disk.
	ForgetIfDenied bool
	// Objects become public, and Keeps travel with the log, unless the operation is denied.
	Objects []object.Object
	Keeps   []object.ID
	// Followed says that another entry will follow unless this one is denied, so the signed block can wait for it.
	Followed bool
	// Prepare, if set, runs in the sequencer just before the decision, to
	// complete the request from the state. Its error drops the request unlogged.
	Prepare func(r *Request, s *policy.State, now oplog.Time) error
}

// Receipt is a logged operation.
type Receipt struct {
	*oplog.Entry
	Head  oplog.Head
	Notes []oplog.Note
}

// Denied reports whether the answer was no.
func (r Receipt) Denied() bool { return r.Decision.Verdict == oplog.Deny }

// Submit decides r and returns once its entry is on disk, whatever the verdict.
// After an error with CodeStopped the entry may still be there at the next start.
func (l *Ledger) Submit(r Request) (Receipt, error) {
	sealed := make([]journal.Sealed, len(r.Payloads))
	for i, p := range r.Payloads {
		if len(p.Salt) != oplog.SaltBytes {
			return Receipt{}, fault.Refusef("a payload's salt must be %d bytes", oplog.SaltBytes)
		}
		sealed[i] = l.Store.Vault.Seal(p.Digest(), p)
	}
	receipt, err := l.sequence(r, sealed)
	if err != nil {
		return Receipt{}, err
	}
	return receipt, l.sync(receipt.Seq)
}

func (l *Ledger) sequence(r Request, sealed []journal.Sealed) (Receipt, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, err := l.advance()
	if err != nil {
		return Receipt{}, err
	}
	if r.Prepare != nil {
		if err := r.Prepare(&r, l.state, now); err != nil {
			return Receipt{}, err
		}
	}
	return l.append(r, sealed, now)
}

// advance reads the clock, which it never lets go back, and ends what has run out.
func (l *Ledger) advance() (oplog.Time, error) {
	if l.stopped != nil {
		return 0, l.stopped
	}
	now := max(oplog.TimeOf(l.cfg.Clock()), l.state.Time)
	if !l.state.Due(now) {
		return now, nil
	}
	_, err := l.append(Request{Op: &oplog.Expire{}}, nil, now)
	return now, err
}

func (l *Ledger) append(r Request, sealed []journal.Sealed, now oplog.Time) (Receipt, error) {
	e, ruling := l.decide(r, now)
	line := e.Bytes()
	// The state gets the entry as a replay will read it, and the log none that a replay could not.
	e, err := oplog.Parse(line)
	if err != nil {
		return Receipt{}, fault.Refusef("the operation cannot be logged: %w", err)
	}
	if e.Decision.Verdict == oplog.Deny {
		if r.ForgetIfDenied {
			sealed = nil
		}
		if err := l.admitDenial(e, ruling, len(line), sealed); err != nil {
			return Receipt{}, err
		}
	} else {
		l.pending.Objects = append(append(l.pending.Objects, r.Objects...), policy.ObjectsOf(e)...)
		l.open.keeps = append(l.open.keeps, r.Keeps...)
	}
	if len(ruling.Notes) > 0 {
		notes, err := json.Marshal(ruling.Notes)
		if err != nil {
			return Receipt{}, fmt.Errorf("encode notes: %w", err)
		}
		sealed = append(sealed, l.Store.Vault.Seal(oplog.Digest{}, oplog.Payload{Data: notes}))
	}
	for _, s := range sealed {
		s.Seq = e.Seq
		l.pending.Sealed = append(l.pending.Sealed, s)
	}
	l.pending.Lines = append(l.pending.Lines, journal.Line{Seq: e.Seq, Bytes: line})
	l.open.lines = append(l.open.lines, line)
	// A state that is half applied is that of no log. Stopping keeps the entry off the disk.
	if err := rescue.Run(l.cfg.Log, func() { l.state.Apply(e, line) }); err != nil {
		return Receipt{}, l.stopLocked(err)
	}
	if !policy.IsRoutine(e.Op) {
		l.open.notable = true
		l.open.urgent = l.open.urgent || !r.Followed || e.Decision.Verdict == oplog.Deny
		l.notify()
	}
	return Receipt{Entry: e, Head: l.state.Head, Notes: ruling.Notes}, nil
}

// Ask returns the ruling that r would get now, and logs nothing of it.
func (l *Ledger) Ask(r Request) (policy.Ruling, error) {
	var ruling policy.Ruling
	var err error
	viewErr := l.View(func(*policy.State) {
		var now oplog.Time
		if now, err = l.advance(); err == nil {
			_, ruling = l.decide(r, now)
		}
	})
	return ruling, cmp.Or(err, viewErr)
}

func (l *Ledger) decide(r Request, now oplog.Time) (*oplog.Entry, policy.Ruling) {
	e := &oplog.Entry{
		Seq:    l.state.Head.Seq + 1,
		Time:   now,
		Format: oplog.Format,
		Engine: engine.Version,
		By:     r.By,
		Op:     r.Op,
	}
	ruling := policy.Decide(l.state, policy.Input{Entry: e, Payloads: r.Payloads})
	e.Decision = ruling.Decision
	return e, ruling
}
