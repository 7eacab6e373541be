package gate

import (
	"errors"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/store/vault"
	"lonca.dev/lonca/policy"
)

// What is left of a push once its parent's commits are out is judged as its author's own. A commit of another's change
// among those would land without the review that it has been waiting for.

const codeOthersChange = "others_change"

// checkNotCarrying refuses a push that has commits of another's open change, and is not stacked on that.
func (g *Gate) checkNotCarrying(p Push, found relations, relatives []*relative) error {
	var others []*relative
	g.Ledger.Peek(func(s *policy.State) {
		for _, id := range s.Open {
			if c := s.Changes[id]; c.Author() != p.Caller.Author() && c.ShownTo(p.Caller.Author()) {
				others = append(others, &relative{Change: *c})
			}
		}
	})
	if err := g.meet(others, found.history); err != nil {
		return err
	}
	others = slices.DeleteFunc(others, func(r *relative) bool {
		return r.met.IsZero() || found.replacesCommit(relatives, r.met)
	})
	if len(others) == 0 {
		return nil
	}
	top := slices.MinFunc(others, func(a, b *relative) int {
		return placeOf(found.history.Commits, a.met) - placeOf(found.history.Commits, b.met)
	})
	if top.Target != p.target {
		return p.refuseOtherBranch(top, g.branchName(top.Target))
	}
	hint := "commit on top of it and push again, and yours lands after that change"
	if p.Caller.Person != "" && top.Status == oplog.Waiting {
		hint = fmt.Sprintf("to land it, run lonca approve %s;\nor %s", top.ID, hint)
	}
	return fault.Refusef("the push has nothing of its own: %s is in %s's change %s, which has not landed",
		top.met.Short(), whose(&top.Change), top.ID).WithCode(codeOthersChange).Hintf("%s", hint)
}

func (p Push) refuseOtherBranch(r *relative, branch string) error {
	hint := p.hintLeavingOut(r.met)
	if p.Caller.Person != "" {
		hint += ";\nto stack them on it, run git push origin " + p.refspecFor(branch)
	}
	return fault.Refusef("the push is for %s, and builds on change %s, which is for %s", p.trunk, r.ID, branch).
		WithCode("other_branch").Hintf("%s", hint)
}

// hintLeavingOut says how to push what comes after a commit, without that.
func (p Push) hintLeavingOut(commit object.ID) string {
	return fmt.Sprintf("to land just your own commits on %s, run git rebase --onto %s %s, and push again",
		p.trunk, text.Quote("origin/"+p.trunk), commit.Short())
}

// hintMovingOnto says how to push what comes after a commit on top of a ref instead.
func hintMovingOnto(ref string, commit object.ID) string {
	return fmt.Sprintf("run git fetch origin %s && git rebase --onto FETCH_HEAD %s, and push again",
		text.Quote(ref), commit.Short())
}

// checkNotReviving refuses a push that builds on a former change: another's, which has ended without landing.
// A person may take over one that nothing has replaced.
func (g *Gate) checkNotReviving(p Push, h proposal.History) error {
	old, latest, err := g.latestFormer(h, g.formersOf(p, h))
	if old == nil || err != nil {
		return err
	}
	refusal := fault.Refusef("the push builds on %s, of %s's change %s, which is %s",
		latest.ID.Short(), whose(old), old.ID, old.Status).WithCode("parent_ended")
	var next oplog.ChangeID
	g.Ledger.Peek(func(s *policy.State) { next = successor(s, old, p) })
	switch {
	case next != "":
		return refusal.Hintf("to build on the new version, %s",
			hintMovingOnto(oplog.ChangePrefix+string(next), latest.ID))
	case old.Status == oplog.Replaced:
		return refusal.Hintf("%s", hintMovingOnto(p.trunk, latest.ID))
	case p.Caller.Session != "" && oplog.IsAgentEmail(latest.Committer.Email):
		return refusal.Hintf("%s", p.hintLeavingOut(latest.ID))
	}
	return nil
}

// formersOf returns those whose tip is in h, or whose agent has made a commit of h, newest first.
// An agent goes on with the work of its own earlier sessions.
func (g *Gate) formersOf(p Push, h proposal.History) (formers []policy.Change) {
	const most = 16
	pushed := make(map[object.ID]bool, len(h.Commits))
	committers := make(map[string]bool)
	for _, c := range h.Commits {
		pushed[c.ID] = true
		committers[c.Committer.Email] = true
	}
	pusher := p.Caller.Author()
	g.Ledger.Peek(func(s *policy.State) {
		session := s.Sessions[pusher.Session]
		for _, id := range slices.Backward(s.Ended) {
			c := s.Changes[id]
			if c.Status == oplog.Landed || c.Author() == pusher || !c.ShownTo(pusher) ||
				session != nil && session.Agent == c.Agent {
				continue
			}
			if pushed[c.Commit] || len(formers) < most && committers[oplog.AgentEmail(c.Agent)] {
				formers = append(formers, *c)
			}
		}
	})
	return formers
}

// successor returns the open change that has replaced c or is now on its topic, if p could be stacked on that.
func successor(s *policy.State, c *policy.Change, p Push) oplog.ChangeID {
	for _, next := range []*policy.Change{s.Heir(c.ID), s.OpenOn(s.Topic(c.Author(), c.Topic))} {
		if next != nil && next.Status.IsOpen() && next.Target == p.target && next.ShownTo(p.Caller.Author()) {
			return next.ID
		}
	}
	return ""
}

// latestFormer returns the latest commit of h that was pushed in one of formers, and that one. It is nil if none was.
func (g *Gate) latestFormer(h proposal.History, formers []policy.Change) (*policy.Change, proposal.Pushed, error) {
	var found *policy.Change
	var latest proposal.Pushed
	later := h.Commits
	for _, old := range formers {
		held, err := g.commitsHeld(&old, h)
		if err != nil {
			return nil, latest, err
		}
		at := slices.IndexFunc(later, func(c proposal.Pushed) bool {
			return c.ID == old.Commit || held[c.ID] && c.Committer.Email == oplog.AgentEmail(old.Agent)
		})
		if at >= 0 {
			found = &old
			latest = later[at]
			later = later[:at]
		}
	}
	if found == nil {
		return nil, latest, nil
	}
	if landed, err := g.isLanded(latest.ID); landed || err != nil { // on another branch
		return nil, latest, err
	}
	return found, latest, nil
}

// commitsHeld returns the commits that came with an ended change, unless h has its tip or they have been erased.
func (g *Gate) commitsHeld(c *policy.Change, h proposal.History) (map[object.ID]bool, error) {
	if hasCommit(h.Commits, c.Commit) {
		return nil, nil
	}
	objects, err := g.Store.Vault.ReadObjects(c.Content)
	if errors.Is(err, vault.ErrGone) {
		return nil, nil
	}
	held := make(map[object.ID]bool)
	for _, o := range objects {
		if o.Type == object.TypeCommit {
			held[o.ID] = true
		}
	}
	return held, err
}

// whose returns the name of the agent or the person that c is by.
func whose(c *policy.Change) string { return c.Agent + c.Person }
