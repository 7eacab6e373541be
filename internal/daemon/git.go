package daemon

import (
	"bufio"

	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store"
	"lonca.dev/lonca/internal/wire"
)

func (c *call) push(p wire.PushParams) (wire.Pushed, error) {
	push, release := c.incoming(p)
	defer release()
	return c.repo.Push(c.ctx, push)
}

func (c *call) facts(p wire.FactsParams) (oplog.Facts, error) {
	push, release := c.incoming(wire.PushParams{Ref: p.Ref, Commit: p.Commit, Copies: p.Copies, Start: p.Start})
	defer release()
	return c.repo.Facts(c.ctx, push)
}

// incoming returns a push whose objects come from the client, and how to give up the memory that they take.
func (c *call) incoming(p wire.PushParams) (_ gate.Push, release func()) {
	claim := c.repo.Allowance(c.caller)
	claim.CutOff = c.limited.hangUp
	hold := c.memory.Hold(c.ctx, claim)
	return gate.Push{
		PushParams: p, Caller: c.caller, Source: clientObjects{c, bufio.NewReader(stallReader{c.conn}), hold},
		Received: func() {
			hold.Arrived()
			c.cancelOnHangup()
		},
		Logged: hold.Release, Progress: c.progress,
	}, hold.Release
}

// clientObjects is a quarantine.Source that asks the remote helper. Asking
// for just what is missing spares a push both negotiation and packing.
type clientObjects struct {
	call *call
	in   *bufio.Reader
	hold *quarantine.Hold
}

func (s clientObjects) Fetch(ids []object.ID, budget int64) ([]object.Object, error) {
	if err := s.call.send(wire.Frame{Event: &wire.Event{Want: ids}}); err != nil {
		return nil, err
	}
	objects := make([]object.Object, len(ids))
	for i := range ids {
		var err error
		if objects[i], err = s.hold.Receive(s.in, budget); err != nil {
			return nil, err
		}
		budget -= objects[i].Size()
	}
	return objects, nil
}

// fetch joins the connection to git upload-pack.
func (c *call) fetch(wire.None) (wire.Fetching, error) {
	if err := c.repo.PrepareFetch(); err != nil {
		return wire.Fetching{}, err
	}
	grafts, err := c.repo.Grafts(c.caller)
	if err != nil {
		return wire.Fetching{}, err
	}
	outgrown, err := c.repo.Outgrown(c.caller)
	if err != nil {
		return wire.Fetching{}, err
	}
	c.then = func() {
		if err := c.repo.UploadPack(c.ctx, c.caller, store.Fetch{In: c.conn.In, Out: c.conn.Conn}); err != nil {
			c.log.Info("fetch", "repo", c.repo.Name, "err", err)
		}
	}
	return wire.Fetching{Grafts: grafts, Outgrown: outgrown}, nil
}
