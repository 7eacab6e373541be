package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client/roster"
	"lonca.dev/lonca/internal/wire"
)

// Trunk says where trunk is and what guards it.
func Trunk(s wire.Status) string {
	at := "has no commits"
	if !s.Trunk.IsZero() {
		at = "is at " + s.Trunk.Short()
	}
	checks := cmp.Or(strings.Join(s.Checks, ", "), "none")
	if s.Executor != "" {
		checks += ", on the executor " + s.Executor
	}
	if s.Upstream != nil {
		at += " (" + UpstreamLag(s.Upstream) + ")"
	}
	return fmt.Sprintf("%s %s; checks: %s", s.Branch, at, checks)
}

// Stops returns what keeps changes from landing, whatever their checks say.
func Stops(s wire.Status) Page {
	var p Page
	if s.DiskFull {
		p.Addf(Bad, "THE DAEMON'S DISK IS FULL: the repository can only be read until there is room")
	}
	if s.Frozen {
		p.Addf(Bad, "FROZEN: nothing lands until a person runs lonca unfreeze")
	}
	return append(p, upstreamStops(s.Upstream)...)
}

// Holds returns all that keeps queued changes from landing.
func Holds(s wire.Status) Page {
	p := Stops(s)
	if stalled := s.Stalled(); stalled != "" {
		p.Addf(Bad, "the queue cannot test changes: %s", stalled)
	}
	if len(s.TrunkFails) > 0 {
		p.Addf(Bad, "trunk itself fails %s: changes stay queued until one mends it", text.List(s.TrunkFails))
	}
	for _, b := range s.Branches {
		if len(b.Fails) > 0 {
			p.Addf(Bad, "%s itself fails %s: changes for it stay queued until one mends it", b.Name, text.List(b.Fails))
		}
	}
	return p
}

// Alerts returns whatever is wrong with the repository as a whole, the worst first.
func Alerts(s wire.Status) Page {
	p := append(Holds(s), starvation(s.Upstream)...)
	for _, m := range s.Mirrors {
		if !m.Failing.IsZero() {
			p.Addf(Warning, "pushes to the mirror %s have failed for %s; lonca mirror list says why",
				m.Name, Span(time.Since(m.Failing)))
		}
	}
	if len(s.Amendments) > 0 {
		p.Addf(Warning, "more people must sign %s, to change the policy or the people; see lonca cosign",
			text.List(s.Amendments))
	}
	if len(s.NewDefaults) > 0 {
		p.Addf(Warning, "Lonca now ships safer or better defaults for %s; see them with lonca policy upgrade",
			text.List(s.NewDefaults))
	}
	return p
}

// Level says how a session is watched, and whether it is tainted.
func Level(s wire.Session) string {
	if s.Tainted {
		return s.Level + ", tainted"
	}
	return s.Level
}

// Scope lists what a session may change.
func Scope(s wire.Session) string {
	return strings.TrimSpace(strings.Join(s.Paths, " ")+" "+text.List(s.Symbols)) + on(s.Target)
}

// on names a further gated branch after what is there. It says nothing of trunk.
func on(target string) string { return strings.TrimSuffix(" on "+target, " on ") }

// Destination says where a change was pushed to, unless that is straight to trunk.
func Destination(c wire.Change) string {
	if c.Topic != "" && c.Target != "" {
		return c.Topic + " for " + c.Target
	}
	return c.Topic + c.Target
}

// Leased names a lease's symbol, with its mode unless that is the usual one.
func Leased(l wire.Lease) string {
	switch {
	case l.Reserved:
		return string(l.Symbol) + " (reserved)" + on(l.Target)
	case l.Mode != "edit":
		return fmt.Sprintf("%s (%s)%s", l.Symbol, l.Mode, on(l.Target))
	default:
		return string(l.Symbol) + on(l.Target)
	}
}

// Session returns a session and its entries, newest first.
func Session(s roster.Entry, entries []wire.Entry) Page {
	p := Page{Linef(Strong, "session %s of %s", s.ID, s.Agent)}
	p.field(Plain, "task", s.Task)
	p.field(Plain, "brief", s.Brief)
	p.field(Plain, "may change", Scope(s.Session))
	p.field(Plain, "state", Doing(s))
	p.field(Plain, "last line", s.LastLine)
	p.field(Warning, "not pushed", s.Unpushed.String())
	p.field(Plain, "workspace", s.Workspace)
	p.field(Plain, "level", s.Level)
	p.field(Warning, "tainted by", s.Taint)
	p.field(Plain, "last active", FromNow(s.Active))
	p.field(Plain, "expires", FromNow(s.Expires))
	p.heading("Latest entries")
	for _, e := range slices.Backward(entries) {
		p = append(p, Entry(e)...)
	}
	return p
}

// MirrorLag says how far behind a mirror is.
func MirrorLag(m wire.Mirror) string {
	lag := "not pushed to since the daemon started"
	switch behind := text.Count(m.Behind, "entry"); {
	case m.Pushed.IsZero():
	case !m.Current:
		lag = fmt.Sprintf("behind by %s, last pushed to %s", behind, FromNow(m.Pushed))
	case m.Behind > 0:
		lag = fmt.Sprintf("has trunk; %s of the log to follow", behind)
	default:
		lag = "up to date"
	}
	if !m.Failing.IsZero() {
		return fmt.Sprintf("FAILING since %s; %s", FromNow(m.Failing), lag)
	}
	return lag
}
