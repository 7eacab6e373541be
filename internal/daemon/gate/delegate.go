package gate

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// Delegate starts sub-sessions. Their places are private, so it is here that they are held to their parent's.
func (g *Gate) Delegate(c Caller, p wire.DelegateParams) (wire.Receipt, error) {
	payloads := make(map[oplog.Digest][]byte)
	size := 0
	for _, payload := range p.Payloads {
		payloads[payload.Digest()] = payload.Data
		size += len(payload.Data)
	}
	if err := checkTextSize(size); err != nil {
		return wire.Receipt{}, err
	}
	var ref oplog.Private
	var guarded bool // only hooks go by a session's places; a box has its own walls
	g.Ledger.Peek(func(s *policy.State) {
		if session := s.Sessions[c.Session]; session != nil {
			ref = session.Places
			guarded = session.Observation.Expected && !session.Launch.Isolated
		}
	})
	if guarded {
		var own oplog.Places
		_ = json.Unmarshal([]byte(g.Ledger.Text(ref)), &own) // a session without places has none to give
		for _, n := range p.Op.Sessions {
			if err := g.checkPlaces(n, payloads[n.Places], own); err != nil {
				return wire.Receipt{}, err
			}
		}
	}
	return g.Record(c, ledger.Request{By: c.Actor(nil), Op: &p.Op, Payloads: p.Payloads})
}

// checkPlaces keeps a sub-session from being given somewhere to write that its parent, which has own, could not.
func (g *Gate) checkPlaces(n oplog.NewSession, encoded []byte, own oplog.Places) error {
	var places oplog.Places
	if err := json.Unmarshal(encoded, &places); err != nil {
		return fault.Refusef("malformed places: %w", err)
	}
	spare := g.Home.Workspace(g.Name, n.Agent+"-"+string(oplog.SessionOf(n.Token)))
	writable := slices.Concat([]string{own.Workspace, spare}, own.Scratch)
	for _, dir := range append(places.Scratch, places.Workspace) {
		target, _ := disk.Resolve(dir, true)
		holds := func(outer string) bool {
			outer, _ = disk.Resolve(outer, true)
			below, err := filepath.Rel(outer, target)
			return err == nil && filepath.IsLocal(below)
		}
		if !filepath.IsAbs(dir) || !slices.ContainsFunc(writable, holds) {
			return fault.Refusef("%s is outside your workspace and scratch directories", dir).WithCode("wider").
				Hintf("name a directory within them, or leave the flag out")
		}
	}
	return nil
}
