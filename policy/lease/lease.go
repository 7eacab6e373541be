// Package lease keeps who holds which symbols. Finding a conflict costs the
// depth of a symbol, however many leases are held.
package lease

import "lonca.dev/lonca/internal/oplog"

// Mode is what a lease is for.
type Mode string

// The modes.
const (
	// Edit keeps every other session out.
	Edit Mode = "edit"
	// Insert does too, and covers only adding what it names.
	Insert Mode = "insert"
	// Shared admits other shared leases.
	Shared Mode = "shared"
)

// Lease is one session's hold on a symbol.
type Lease struct {
	Symbol  oplog.Symbol    `json:"symbol"`
	Session oplog.SessionID `json:"session"`
	Mode    Mode            `json:"mode"`
	Intent  oplog.Private   `json:"intent,omitzero"`
	// Narrow leases cover a symbol's own text and not its members.
	Narrow bool `json:"narrow,omitempty"`
	// Loose leases were taken by a push or an edit under leases.on_push = "share", and admit each other.
	Loose bool `json:"loose,omitempty"`
	// Change is set on a lease that a push took. It lasts as long as the change.
	Change oplog.ChangeID `json:"change,omitempty"`
	// Until is when any other lease ends, unless its session's activity carries it on, as far as Limit.
	Until oplog.Time `json:"until,omitempty"`
	Limit oplog.Time `json:"limit,omitempty"`
	// Reserved marks a lease that was handed to a waiter, and that it has yet to take up.
	Reserved bool `json:"reserved,omitempty"`
	// Interest is set on a lease that is only waited for, to the entry that asked for it.
	Interest oplog.Seq `json:"interest,omitempty"`
}

// Covers reports whether l gives its holder all that wanted would.
func (l *Lease) Covers(wanted *Lease) bool {
	switch {
	case l.Mode == Insert && wanted.Mode != Insert, l.Loose && !wanted.Loose:
		return false
	case l.Narrow:
		return wanted.Narrow && l.Symbol == wanted.Symbol
	}
	return l.Symbol.Covers(wanted.Symbol)
}

// Excludes reports whether l and other cannot both be held, given that they overlap.
func (l *Lease) Excludes(other *Lease) bool {
	return l.Session != other.Session && (l.Mode != Shared || other.Mode != Shared) && (!l.Loose || !other.Loose)
}
