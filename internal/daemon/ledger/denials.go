package ledger

import (
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/journal"
	"lonca.dev/lonca/policy"
)

// What one session with its sub-sessions, or all people together, may add to the log in a minute by being denied.
const (
	maxDenials     = 300
	maxDenialBytes = 2 << 20
)

type denialBudget struct {
	since oplog.Time
	spent map[oplog.SessionID]spending
}

type spending struct{ count, bytes int }

// admitDenial returns an error, which still gives the reason, for a denial that is not to be logged.
func (l *Ledger) admitDenial(e *oplog.Entry, ruling policy.Ruling, size int, sealed []journal.Sealed) error {
	b := &l.denials
	if b.spent == nil || e.Time.Sub(b.since) >= time.Minute {
		*b = denialBudget{since: e.Time, spent: make(map[oplog.SessionID]spending)}
	}
	for _, s := range sealed {
		size += len(s.Box)
	}
	var root oplog.SessionID
	for session := range l.state.Lineage(l.state.Sessions[e.By.Session]) {
		root = session.ID
	}
	spent := b.spent[root]
	spent = spending{spent.count + 1, spent.bytes + size}
	first := ruling.Notes[0]
	switch {
	case l.state.Head.Seq == 0: // there is no log to hold it
		return fault.Refusef("%s", first.Message).Hintf("%s", first.Hint)
	case !e.By.IsDaemon() && (spent.count > maxDenials || spent.bytes > maxDenialBytes):
		return fault.Refusef("%s (not logged: the limit on denials is %d or %d MiB a minute)",
			first.Message, maxDenials, maxDenialBytes>>20).
			WithCode(first.Reason.Code()).Hintf("%s", first.Hint)
	}
	b.spent[root] = spent
	return nil
}
