package agent

import (
	"context"
	"slices"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy/lease"
)

// Request is leases to acquire.
type Request struct {
	Symbols []string
	// Mode may be empty, for lease.Edit.
	Mode lease.Mode
	// NumberIn is a directory whose next number is wanted. It goes with no mode but lease.Insert.
	NumberIn string
	Intent   string
	// TTL of zero means the policy's.
	TTL time.Duration
}

// Grant is the leases that were acquired.
type Grant struct {
	Leases []wire.Lease `json:"leases"`
	Number string       `json:"number,omitempty"`
	// Unknown are the symbols that the workspace lacks: new ones, or misspelt ones that protect nothing.
	Unknown []oplog.Symbol `json:"not_in_workspace,omitempty"`
}

// Acquire leases all that r asks for, or nothing.
func (a Agent) Acquire(ctx context.Context, r Request) (Grant, error) {
	symbols, err := a.leasable(r.Symbols)
	if err != nil {
		return Grant{}, err
	}
	reserved := wire.Inserted{Symbols: symbols}
	switch {
	case r.Mode == lease.Insert || r.NumberIn != "" && r.Mode == "":
		p := wire.InsertParams{Symbols: symbols, Intent: r.Intent, TTL: oplog.SecondsOf(r.TTL)}
		if r.NumberIn != "" {
			p.Dir = oplog.PathOf(a.Path(r.NumberIn))
		}
		reserved, err = client.Call(ctx, a.Client, wire.AcquireInsert, p)
	case r.NumberIn != "":
		err = fault.Refusef("a number is leased in insert mode, not %.40q", r.Mode).Hintf("leave out the mode")
	case r.Mode == "" || r.Mode == lease.Edit || r.Mode == lease.Shared:
		intent, payloads := oplog.TextPayload(r.Intent)
		_, err = a.Client.Submit(ctx, &oplog.AcquireLeases{
			Symbols: symbols,
			Shared:  r.Mode == lease.Shared,
			Intent:  intent,
			TTL:     oplog.SecondsOf(r.TTL),
		}, payloads...)
	default:
		err = fault.Refusef("%.40q is not a mode", r.Mode).Hintf("choose edit, insert or shared")
	}
	if err != nil {
		return Grant{}, err
	}
	held, err := a.Holdings(ctx, reserved.Symbols...)
	grant := Grant{Leases: held.Leases, Number: reserved.Number}
	if a.Workspace != nil && r.Mode != lease.Insert && r.NumberIn == "" {
		grant.Unknown = a.unknown(symbols)
	}
	return grant, err
}

// Holdings returns the session's leases on the symbols, or all of them if none is named, and its interests.
func (a Agent) Holdings(ctx context.Context, symbols ...oplog.Symbol) (wire.Holdings, error) {
	return client.Call(ctx, a.Client, wire.GetHoldings, wire.SymbolsParams{Symbols: symbols})
}

// submit logs op, and returns what the session then holds of the symbols.
func (a Agent) submit(
	ctx context.Context, op oplog.Op, payloads []oplog.Payload, symbols ...oplog.Symbol,
) (wire.Holdings, error) {
	if _, err := a.Client.Submit(ctx, op, payloads...); err != nil {
		return wire.Holdings{}, err
	}
	return a.Holdings(ctx, symbols...)
}

// Renew starts the time of the named leases afresh, or of all if none is named.
func (a Agent) Renew(ctx context.Context, names []string, ttl time.Duration) (wire.Holdings, error) {
	return a.submit(ctx, &oplog.RenewLeases{Symbols: a.Symbols(names), TTL: oplog.SecondsOf(ttl)}, nil)
}

// Release gives up the named leases, or all.
func (a Agent) Release(ctx context.Context, names []string, all bool) (wire.Holdings, error) {
	if len(names) == 0 && !all {
		return wire.Holdings{}, fault.Refusef("no lease is named").Hintf("name the symbols to release, or ask for all")
	}
	return a.submit(ctx, &oplog.ReleaseLeases{Symbols: a.Symbols(names), All: all}, nil)
}

// RegisterInterest gets in line for the symbols. If they are free, they are reserved at once.
func (a Agent) RegisterInterest(
	ctx context.Context, names []string, shared bool, intent string,
) (wire.Holdings, error) {
	symbols, err := a.leasable(names)
	if err != nil {
		return wire.Holdings{}, err
	}
	digest, payloads := oplog.TextPayload(intent)
	return a.submit(ctx, &oplog.RegisterInterest{Symbols: symbols, Shared: shared, Intent: digest},
		payloads, symbols...)
}

// Cancel leaves the line for the symbols.
func (a Agent) Cancel(ctx context.Context, names []string) (wire.Holdings, error) {
	return a.submit(ctx, &oplog.CancelInterest{Symbols: a.Symbols(names)}, nil)
}

// Negotiate makes a move over an interest, or opens a negotiation if that is zero.
func (a Agent) Negotiate(
	ctx context.Context, interest oplog.Seq, move oplog.Move, names []string, message string,
) (wire.Holdings, error) {
	digest, payloads := oplog.TextPayload(message)
	return a.submit(ctx, &oplog.Negotiate{
		Interest: interest,
		Move:     move,
		Symbols:  a.Symbols(names),
		Message:  digest,
	}, payloads)
}

// Needed says how the session stands toward the named symbols, or if there
// are none, toward those that its unpushed work touches.
func (a Agent) Needed(ctx context.Context, names []string) ([]wire.Availability, error) {
	symbols := a.Symbols(names)
	if len(symbols) == 0 {
		if err := a.needWorkspace(); err != nil {
			return nil, err
		}
		facts, err := Changes(ctx, a.Workspace, a.Client, "origin")
		if err != nil {
			return nil, err
		}
		symbols = facts.Needs()
	}
	all := []wire.Availability{}
	for some := range slices.Chunk(symbols, wire.MaxAsked) {
		answer, err := client.Call(ctx, a.Client, wire.GetAvailability, wire.SymbolsParams{Symbols: some})
		if err != nil {
			return nil, err
		}
		all = append(all, answer...)
	}
	return all, nil
}
