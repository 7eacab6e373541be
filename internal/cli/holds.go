package cli

import (
	"slices"

	"lonca.dev/lonca/internal/cli/view"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// holdsOf is view.Holds, or view.Stops after a step that has the queue try again, whose last word is then stale.
type holdsOf func(wire.Status) view.Page

// noteHolds tells a person who has lifted one hold of those that remain, and reports whether nothing does.
func (a *app) noteHolds(c *client.Client, holds holdsOf) (free bool) {
	c.Start = false
	status, err := client.Call(a.Ctx, c, wire.GetStatus, wire.None{})
	if err != nil {
		a.Notef("whether anything still holds changes back is not known: %v", err)
		return false
	}
	remaining := holds(status)
	for _, line := range remaining {
		a.Notef("still held: %s", line.Text)
	}
	return len(remaining) == 0
}

// lift is signAndSay for an operation that ends one hold.
func (a *app) lift(op oplog.Op, said string, payloads ...oplog.Payload) error {
	if err := a.signAndSay(op, said, payloads...); err != nil {
		return err
	}
	c, err := a.Person()
	if err == nil {
		a.noteHolds(c, view.Stops)
	}
	return err
}

// stopsBesideUpstream is view.Stops for a command that speaks of the upstream itself.
func stopsBesideUpstream(s wire.Status) view.Page {
	s.Upstream = nil
	return view.Stops(s)
}

// noteHoldsOn is noteHolds if any of the changes is queued.
func (a *app) noteHoldsOn(changes []wire.Change) {
	if !slices.ContainsFunc(changes, func(c wire.Change) bool { return c.Status == oplog.Queued }) {
		return
	}
	if c, err := a.Person(); err == nil { // the command has just had one
		a.noteHolds(c, view.Holds)
	}
}
