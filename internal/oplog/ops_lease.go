package oplog

var leaseOps = []func() Op{
	opOf[AcquireLeases], opOf[InsertLeases], opOf[RenewLeases], opOf[ReleaseLeases],
	opOf[RegisterInterest], opOf[CancelInterest], opOf[Negotiate], opOf[Heartbeat],
}

// AcquireLeases takes all of the symbols, with everything within them, or none.
type AcquireLeases struct {
	Symbols []Symbol `json:"symbols"`
	// Shared leases admit other shared ones.
	Shared bool `json:"shared,omitempty"`
	// Intent is the digest of what the session says it will do.
	Intent Digest `json:"intent,omitzero"`
	// TTL of zero means the policy's, counted from the session's latest activity.
	TTL Seconds `json:"ttl,omitempty"`
}

// Kind implements Op.
func (*AcquireLeases) Kind() Kind { return "lease.acquire" }

// InsertLeases takes insert leases on symbols that trunk does not have, and
// on the next number in a directory: all of them, or none.
type InsertLeases struct {
	Symbols []Symbol `json:"symbols,omitempty"`
	Dir     Path     `json:"dir,omitempty"`
	Intent  Digest   `json:"intent,omitzero"`
	TTL     Seconds  `json:"ttl,omitempty"`
	// Existing are those of Symbols that the daemon found on trunk.
	Existing []Symbol `json:"existing,omitempty"`
	// Number is the first that the daemon found free in Dir.
	Number uint64 `json:"number,omitempty"`
}

// Kind implements Op.
func (*InsertLeases) Kind() Kind { return "lease.insert" }

// Asked implements Witnessed.
func (r *InsertLeases) Asked() Op {
	return &InsertLeases{Symbols: r.Symbols, Dir: r.Dir, Intent: r.Intent, TTL: r.TTL}
}

// RenewLeases starts the time of leases afresh.
type RenewLeases struct {
	// Symbols may be empty, for all that the session has acquired.
	Symbols []Symbol `json:"symbols,omitempty"`
	TTL     Seconds  `json:"ttl,omitempty"`
}

// Kind implements Op.
func (*RenewLeases) Kind() Kind { return "lease.renew" }

// ReleaseLeases gives up what the session has acquired on or within the symbols.
type ReleaseLeases struct {
	Symbols []Symbol `json:"symbols,omitempty"`
	// All gives up everything that it has acquired.
	All bool `json:"all,omitempty"`
}

// Kind implements Op.
func (*ReleaseLeases) Kind() Kind { return "lease.release" }

// RegisterInterest registers an interest: a place in the line for all of the symbols at once.
type RegisterInterest struct {
	Symbols []Symbol `json:"symbols"`
	Shared  bool     `json:"shared,omitempty"`
	Intent  Digest   `json:"intent,omitzero"`
}

// Kind implements Op.
func (*RegisterInterest) Kind() Kind { return "lease.interest" }

// CancelInterest ends the session's interests that name any of the symbols.
type CancelInterest struct {
	Symbols []Symbol `json:"symbols"`
}

// Kind implements Op.
func (*CancelInterest) Kind() Kind { return "lease.cancel" }

// Move is one step of a negotiation.
type Move string

// The moves. Each is open to the session that waits and to those in its way.
const (
	// Claim asks for symbols, or insists on them.
	Claim Move = "claim"
	// Split settles for a part: the mover keeps only the symbols that it names.
	Split Move = "split"
	// Yield gives up all that is contested.
	Yield Move = "yield"
)

// Negotiate is a move over an interest.
type Negotiate struct {
	// Interest is the entry that registered it. Zero opens a negotiation, with a claim on Symbols.
	Interest Seq      `json:"interest,omitempty"`
	Move     Move     `json:"move"`
	Symbols  []Symbol `json:"symbols,omitempty"`
	// Message is the digest of what the other side is told.
	Message Digest `json:"message,omitzero"`
}

// Kind implements Op.
func (*Negotiate) Kind() Kind { return "lease.negotiate" }

// Heartbeat says that the session's agent is alive, and that silence will mean it is not.
type Heartbeat struct{}

// Kind implements Op.
func (*Heartbeat) Kind() Kind { return "session.heartbeat" }

// Unmetered implements Unmetered.
func (*Heartbeat) Unmetered() bool { return true }
