package ledger

import (
	"context"
	"encoding/json"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// Text returns a private payload as text, or "" if there is none or it is gone.
func (l *Ledger) Text(ref oplog.Private) string {
	if ref.Seq == 0 {
		return ""
	}
	p, err := l.Store.Vault.Read(ref)
	if err != nil {
		return ""
	}
	return string(p.Data)
}

// Notes returns the decision in the entry seq in words, or in its bare codes if the words are gone.
func (l *Ledger) Notes(seq oplog.Seq, d oplog.Decision) []oplog.Note {
	var notes []oplog.Note
	if len(d.Reasons) == 0 || json.Unmarshal([]byte(l.Text(oplog.Private{Seq: seq})), &notes) == nil {
		return notes
	}
	for _, reason := range d.Reasons {
		notes = append(notes, oplog.Note{Reason: reason, Message: string(reason)})
	}
	return notes
}

// Tip returns the log's last commit, once that holds every entry so far.
func (l *Ledger) Tip() (object.ID, error) {
	if err := l.Publish(); err != nil {
		return object.ID{}, err
	}
	return l.Store.Ref(oplog.Ref), nil
}

// Step is one entry of a replay, with the state just before it.
type Step struct {
	oplog.Logged
	State *policy.State
}

// Replay visits the log so far on a state of its own, outside the sequencer, and returns that state.
func (l *Ledger) Replay(ctx context.Context, visit func(Step)) (*policy.State, error) {
	tip, err := l.Tip()
	if err != nil {
		return nil, err
	}
	state := policy.NewState()
	for e, err := range oplog.Entries(l.Store, tip, 0) {
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		visit(Step{e, state})
		state.Apply(e.Entry, e.Line)
	}
	return state, nil
}
