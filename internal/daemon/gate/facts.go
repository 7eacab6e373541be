package gate

import (
	"cmp"
	"context"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// Facts returns the facts that p would have, and neither judges nor logs it.
// An empty ref is the caller's gated branch.
func (g *Gate) Facts(ctx context.Context, p Push) (oplog.Facts, error) {
	ctx, done := g.whileAdmitted(ctx, p.Caller)
	defer done()
	p.DryRun = true
	var on Tip
	var relatives []*relative
	err := g.Ledger.View(func(s *policy.State) {
		p.Ref = cmp.Or(p.Ref, s.BranchOf(p.Caller.Session).Ref())
		p.route(s.RoutesFor(p.Caller.Author()))
		on = TipOf(s.Branch(p.target))
		relatives = relativesOf(s, p)
	})
	if err != nil {
		return oplog.Facts{}, err
	}
	objects, err := g.receiveObjects(ctx, p)
	if err != nil {
		return oplog.Facts{}, cmp.Or(context.Cause(ctx), err)
	}
	if landed, err := g.landedOn(on)(p.Commit); landed || err != nil {
		return oplog.Facts{}, err
	}
	found, err := g.readHistory(p, objects, relatives, on)
	if fault.HasCode(err, codeOthersChange) { // it has nothing of its own
		return oplog.Facts{}, nil
	}
	if err != nil {
		return oplog.Facts{}, err
	}
	return g.derive(objects, found.history, found.parent, p.target)
}

// derive returns the facts of a push to target, which may be stacked on a parent.
func (g *Gate) derive(
	objects *object.Overlay, h proposal.History, parent oplog.ChangeRef, target string,
) (oplog.Facts, error) {
	if parent.ID != "" {
		h.Trunk = object.ID{} // what its parent renames would seem to have been renamed back there
	}
	facts, err := proposal.Derive(objects, g.Outlines, h, nil)
	if fault.HasCode(err, proposal.CodeTangled) {
		return facts, fault.From(err).Hintf("%s", hintResolving(g.branchName(target)))
	}
	return facts, err
}
