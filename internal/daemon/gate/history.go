package gate

import (
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/daemon/rewrite"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// unlanded returns the commits that lead to tip and have not landed on a branch.
func (g *Gate) unlanded(objects object.Reader, tip object.ID, on Tip) (proposal.History, error) {
	return proposal.ReadHistory(objects, tip, g.landedOn(on))
}

// historyAbove returns the commits from tip down to a frontier, without those that are beneath it in a stack.
func historyAbove(
	objects object.Reader, tip object.ID, frontier []object.ID, beneath map[object.ID]bool,
) (proposal.History, error) {
	return proposal.ReadHistory(objects, tip, func(id object.ID) (bool, error) {
		return beneath[id] || slices.Contains(frontier, id), nil
	})
}

func (g *Gate) landedOn(on Tip) func(object.ID) (bool, error) {
	return func(id object.ID) (bool, error) { return g.HasLanded(on.Target, on.Commit, id) }
}

// readHistory returns the commits that a push brings, and how they stand to open changes and to those that have landed.
func (g *Gate) readHistory(p Push, objects object.Reader, relatives []*relative, on Tip) (relations, error) {
	history, err := g.unlanded(objects, p.Commit, on)
	switch {
	case err != nil:
		return relations{}, err
	case len(history.Commits) == 0 && p.topic != "":
		return relations{}, g.createTopic(p)
	case len(history.Commits) == 0:
		return relations{}, g.checkNotWoundBack(p, on.Commit)
	}
	if err := g.checkNoneLost(p, history); err != nil {
		return relations{}, err
	}
	if err := g.checkNotInHand(p, history); err != nil {
		return relations{}, err
	}
	found, err := g.relate(p, relatives, objects, history)
	if err != nil {
		return relations{}, err
	}
	if err := g.checkNotCarrying(p, found, relatives); err != nil {
		return relations{}, err
	}
	if err := g.checkNotReviving(p, found.history); err != nil {
		return relations{}, err
	}
	// On a topic, it takes force to replace an open change, and that is all that the force is meant for.
	p.Force = p.Force && (p.topic == "" || len(found.replaces) == 0)
	found.history, err = g.findAmended(p, objects, found.history, on)
	return found, err
}

// findAmended completes a history with how it stands to what has landed.
func (g *Gate) findAmended(
	p Push, objects object.Reader, history proposal.History, on Tip,
) (proposal.History, error) {
	history.Trunk = on.Commit
	landed, err := g.landedUpTo(on.Commit)
	if err != nil {
		return proposal.History{}, err
	}
	if history.Absorbed, err = absorbed(objects, landed.PushedAs, history.Frontier); err != nil {
		return proposal.History{}, err
	}
	history.Amends, err = g.pastOf(p.target).recent.Amended(rewrite.Push{
		History: history, Landed: landed, Objects: objects, Branch: p.trunk, HasLanded: g.landedOn(on),
		Forced: p.Force, Fixed: p.Fetched, Copies: p.Copies, Start: p.Start,
	})
	return history, err
}

// checkNotInHand refuses a person's amendment of their own open change.
// Their push replaces no change, so both would land.
func (g *Gate) checkNotInHand(p Push, history proposal.History) error {
	if p.Caller.Person == "" || p.topic != "" {
		return nil
	}
	originals := make(map[object.ID]bool)
	for _, c := range history.Commits {
		for id := p.Copies[c.ID]; !id.IsZero() && !originals[id]; id = p.Copies[id] {
			originals[id] = true
		}
	}
	var open oplog.ChangeID
	g.Ledger.Peek(func(s *policy.State) {
		for _, c := range s.OpenChangesOf(p.Caller.Author()) {
			if c.Target == p.target && c.Topic == "" && !c.Draft && originals[c.Commit] {
				open = c.ID
			}
		}
	})
	if open == "" {
		return nil
	}
	return fault.Refusef("the push amends your change %s, which has not landed yet", open).
		Hintf("run lonca withdraw %s or wait for it to land, and push again", open)
}

// checkNotWoundBack refuses a push that brings nothing and is meant to take commits
// away: it is forced, or it stops just short of a commit that its own agent has landed.
func (g *Gate) checkNotWoundBack(p Push, trunk object.ID) error {
	if p.Commit == trunk {
		return nil
	}
	tip, err := object.ReadCommit(g.Store, trunk)
	if err != nil || slices.Contains(tip.Trailers(proposal.PushedTrailer), p.Commit.String()) {
		return err
	}
	var author string
	g.Ledger.Peek(func(s *policy.State) {
		if session := s.Sessions[p.Caller.Session]; session != nil {
			author = oplog.AgentEmail(session.Agent)
		}
	})
	landed, err := g.landedUpTo(trunk)
	if err != nil {
		return err
	}
	latest, passed, err := g.pastOf(p.target).recent.Standing(landed, author, p.Commit)
	switch {
	case err != nil || latest:
		return err
	case p.Force:
		return fault.Refusef("%s is never rewritten, so it cannot be forced back to %s", p.trunk, p.Commit.Short()).
			Hintf("run %s, undo what is wrong with git revert, and push that", text.Pull(p.trunk))
	case !passed.IsZero():
		return fault.Refusef("the push brings nothing, and leaves out %s, which has landed", passed.Short()).
			Hintf("run %s; to undo it, then run git revert %s and push that",
				text.Pull(p.trunk), passed.Short())
	}
	return nil
}

// shownBase returns the commit that Git is told a push moved trunk from. It must be one that the pusher has.
func shownBase(facts *oplog.Facts) object.ID {
	if facts.MadeBase() && len(facts.Frontier) > 0 {
		return facts.Frontier[0]
	}
	return facts.Base
}

// reportBase tells the author what becomes of a push that, in Git, would have replaced commits.
func reportBase(p Push, facts oplog.Facts, trunk object.ID) {
	amends := make([]string, len(facts.Amends))
	for i, id := range facts.Amends {
		amends[i] = id.Short()
	}
	if len(amends) > 0 {
		p.Progress(fmt.Sprintf("the push rewrites what has landed (%s), so the change is the difference from that",
			text.List(amends)))
	} else if p.Force && p.topic == "" && facts.Base != trunk {
		p.Progress(p.trunk + " is never rewritten: the change is merged onto it, and what has landed stays")
	}
}
