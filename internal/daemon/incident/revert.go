package incident

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/history"
	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/daemon/query/patch"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// PlanRevert works out the commit that undoes landed changes, or takes them to another branch, and logs nothing.
func (svc *Service) PlanRevert(ctx context.Context, c gate.Caller, p wire.RevertParams) (wire.RevertPlan, error) {
	reversal, err := svc.findLanded(c, p)
	if err != nil {
		return wire.RevertPlan{}, err
	}
	objects := object.NewOverlay(svc.store).Until(ctx)
	plan, err := svc.reverse(objects, c.Person, reversal)
	if err == nil && len(plan.Conflicts) > 0 && !p.Pick {
		plan.Blockers, err = svc.findBlockers(ctx, reversal)
	}
	if err != nil || plan.Commit.IsZero() {
		return plan, err
	}
	history, err := proposal.ReadHistory(objects, plan.Commit, func(id object.ID) (bool, error) {
		return id == plan.Onto, nil
	})
	if err != nil {
		return wire.RevertPlan{}, err
	}
	facts, err := proposal.Derive(objects, svc.gate.Outlines, history, nil)
	if err != nil {
		return wire.RevertPlan{}, err
	}
	trunk, err := object.TreeOf(objects, plan.Onto)
	plan.Files = facts.Files
	if err == nil {
		plan.Patches, err = patch.Between(objects, trunk, history.Commits[0].Tree, patch.Options{})
	}
	return plan, err
}

// Revert makes a plan's commit again, and pushes it under the person's signature.
func (svc *Service) Revert(
	ctx context.Context, c gate.Caller, p wire.SignedRevert, progress func(string),
) (wire.Pushed, error) {
	repo, err := svc.gate.Describe(c)
	if err != nil {
		return wire.Pushed{}, err
	}
	objects := object.NewOverlay(svc.store).Until(ctx)
	plan, err := svc.reverse(objects, c.Person, p.Reversal)
	if err != nil {
		return wire.Pushed{}, err
	}
	if plan.Commit.IsZero() {
		return wire.Pushed{}, fault.Refusef("the revert changes nothing")
	}
	return svc.gate.Push(ctx, gate.Push{
		PushParams: wire.PushParams{
			Ref:    oplog.BranchPrefix + cmp.Or(p.Target, repo.Branch),
			Commit: plan.Commit,
			Proof:  p.Proof,
		},
		Caller: c, Source: quarantine.Local{Reader: objects}, Fetched: p.Pick, Progress: progress,
	})
}

// findLanded asks the index, since the state forgets old changes and sessions.
func (svc *Service) findLanded(c gate.Caller, p wire.RevertParams) (wire.Reversal, error) {
	named, err := svc.wholeIDs(p.Changes, func(prefix oplog.ChangeID) (history.Push, error) {
		return svc.history.FindPush(string(prefix)) // a commit will do, since what is signed is the result
	})
	if err != nil {
		return wire.Reversal{}, err
	}
	blamed := func(s history.Session) bool { return s.ID == p.Session || s.Agent == p.Agent }
	landed := svc.landed(func(push history.Push) bool {
		return slices.Contains(named, push.ID) || svc.history.Under(push.Session, blamed)
	})
	for _, id := range named {
		if !slices.ContainsFunc(landed, func(l wire.Landed) bool { return l.ID == id }) {
			return wire.Reversal{}, fault.Refusef("there is no landed change %q", id).WithCode("unknown_change").
				Hintf("lonca log lists the changes; one that has not landed is ended with lonca reject")
		}
	}
	if len(landed) == 0 {
		return wire.Reversal{}, fault.Refusef("nothing has landed from %.80q", p.Agent+string(p.Session)).
			Hintf("lonca log shows who has landed what")
	}
	on, landed, err := svc.chooseBranch(c, p, named, landed)
	if err != nil {
		return wire.Reversal{}, err
	}
	if !p.Pick {
		slices.Reverse(landed)
	}
	return wire.Reversal{
		Target:  on.Target,
		Pick:    p.Pick,
		Onto:    on.Commit,
		Time:    oplog.TimeOf(svc.gate.Clock()),
		Changes: landed,
	}, svc.addSubjects(landed)
}

// reverse writes the commit of a revert, or those of a pick, to objects. The plan keeps the changes that count.
func (svc *Service) reverse(objects *object.Overlay, person string, v wire.Reversal) (wire.RevertPlan, error) {
	plan := wire.RevertPlan{Reversal: v, Files: []oplog.FileFact{}, Conflicts: []wire.RevertConflict{}}
	plan.Changes = []wire.Landed{}
	trunk, err := object.TreeOf(objects, v.Onto)
	if err != nil {
		return wire.RevertPlan{}, err
	}
	tree := trunk
	signer := object.Ident{Name: person, Email: person + "@people.lonca.invalid", Unix: v.Time.UTC().Unix()}
	for _, l := range v.Changes {
		undone, err := svc.apply(objects, l, v.Pick, tree)
		if conflict, ok := errors.AsType[*proposal.ConflictError](err); ok {
			plan.Conflicts = append(plan.Conflicts,
				wire.RevertConflict{Landed: l, Symbols: conflict.Symbols, Why: conflict.Why})
			continue
		}
		if err == nil && undone != tree && v.Pick {
			plan.Commit, err = pickCommit(objects, l, undone, cmp.Or(plan.Commit, v.Onto), signer)
		}
		if err != nil {
			return wire.RevertPlan{}, fmt.Errorf("merge change %s: %w", l.ID, err)
		}
		if undone != tree {
			tree = undone
			plan.Changes = append(plan.Changes, l)
		}
	}
	if tree != trunk && !v.Pick {
		commit := object.Commit{
			Tree:      tree,
			Parents:   []object.ID{v.Onto},
			Author:    signer,
			Committer: signer,
			Message:   revertMessage(plan.Changes),
		}
		plan.Commit = objects.Write(object.TypeCommit, commit.Bytes())
	}
	return plan, nil
}

// apply returns tree with a change picked, or else undone. One that does not merge gives a *proposal.ConflictError.
func (svc *Service) apply(objects *object.Overlay, l wire.Landed, pick bool, tree object.ID) (object.ID, error) {
	// Undoing is the merge of a change from what landed back to what was before.
	from, to := l.Commit, l.Before
	if pick {
		from, to = to, from
	}
	trees, err := proposal.TreesOf(objects, from, to, tree)
	if err != nil {
		return object.ID{}, err
	}
	trees.Commits = proposal.Commits{} // a later step may mend a use that this one leaves
	return proposal.Rebase(objects, svc.gate.Outlines, trees, &oplog.Merge{MergeRule: oplog.MergeRule{Joined: true}})
}

func revertMessage(changes []wire.Landed) []byte {
	message := fmt.Appendf(nil, "Revert %s\n\n", text.Count(len(changes), "change"))
	if len(changes) == 1 {
		message = fmt.Appendf(nil, "Revert \"%s\"\n\n", text.Line(changes[0].Subject))
	}
	for _, l := range changes {
		message = fmt.Appendf(message, "This reverts commit %s (change %s by %s).\n",
			l.Commit, text.Line(string(l.ID)), text.Line(l.Author))
	}
	return message
}
