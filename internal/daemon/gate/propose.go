package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/queue"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/pushopt"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// errOvertaken means that, while a push was being read, its footing changed. It must be read again.
var errOvertaken = errors.New("the push was overtaken")

// footing is what a push was read against.
type footing struct {
	on        Tip
	grounds   grounds
	relatives []*relative
}

// holds reports whether op, read against f, still says what is so: the changes
// that it names are open, and its author has neither pushed nor landed another.
func (f footing) holds(s *policy.State, p Push, op *oplog.Propose) bool {
	own := slices.DeleteFunc(relativesOf(s, p), func(r *relative) bool { return !r.own })
	known := slices.DeleteFunc(slices.Clone(f.relatives), func(r *relative) bool { return !r.own })
	return groundsOf(s) == f.grounds && repeatedBy(s, p) == nil &&
		(op.Parent.ID == "" || s.OpenChange(op.Parent.ID) != nil) &&
		slices.EqualFunc(own, known, func(a, b *relative) bool { return a.ID == b.ID })
}

// propose logs the change that objects make, unless that has been done. It
// returns no change for a dry run, or for a commit that has landed.
func (g *Gate) propose(
	ctx context.Context, p Push, options pushopt.Options, objects *object.Overlay,
) (wire.Pushed, error) {
	var f footing
	var again wire.Pushed
	err := g.Ledger.View(func(s *policy.State) {
		f = footing{on: TipOf(s.Branch(p.target)), grounds: groundsOf(s), relatives: relativesOf(s, p)}
		if change := repeatedBy(s, p); change != nil {
			again = pushedAgain(change)
		}
	})
	if err != nil || again.Change != "" {
		return again, err
	}
	found, err := g.readHistory(p, objects, f.relatives, f.on)
	if err != nil || len(found.history.Commits) == 0 {
		return wire.Pushed{Status: oplog.Landed, UpToDate: true, Message: g.adviseGating(p)}, err
	}
	op := &oplog.Propose{
		Commit: p.Commit, Target: p.target, Topic: p.topic, Draft: p.draft, Stated: options.Stated,
		Replaces: found.replaces, Parent: found.parent,
	}
	err = g.gatherEvidence(ctx, op, objects, found.history)
	if errors.Is(err, object.ErrTooLarge) {
		return wire.Pushed{}, fault.Refusef("the push is %w", err).Hintf("push it in smaller parts")
	}
	if err != nil {
		return wire.Pushed{}, err
	}
	if g.onlyCatchesUp(op, found.history) {
		return wire.Pushed{Status: oplog.Landed, UpToDate: true, Message: ", but for merges that change nothing"}, nil
	}
	if err := g.checkMeant(p, op); err != nil {
		return wire.Pushed{}, err
	}
	others := g.companyOf(p.Caller.Session, op.Facts.Needs(), op)
	if op.Clashes, err = g.pushClashes(others, op, objects); err != nil {
		return wire.Pushed{}, err
	}
	request := ledger.Request{By: p.Caller.Actor(p.Proof), Op: op, Followed: true}
	var pushed wire.Pushed
	if p.DryRun {
		pushed, err = g.dryRun(ctx, p, request, op, objects, f.on.Commit)
	} else {
		pushed, err = g.record(ctx, p, f, request, op, objects)
	}
	if err == nil || p.DryRun {
		reportBase(p, op.Facts, f.on.Commit)
		reportCallers(p, op.Facts)
	}
	pushed.Message += wordRelations(op, f.relatives) + g.introduce(p.Caller, others)
	return pushed, err
}

// pushedAgain is the answer to a push that repeats an open change.
func pushedAgain(c *policy.Change) wire.Pushed {
	return wire.Pushed{Change: c.ID, Status: c.Status, Base: shownBase(c.Facts)}
}

// record logs the proposal op, which is that of request, unless its footing has changed.
func (g *Gate) record(
	ctx context.Context, p Push, f footing, request ledger.Request, op *oplog.Propose, objects *object.Overlay,
) (wire.Pushed, error) {
	if err := g.holdContent(ctx, &request, op, objects); err != nil {
		return wire.Pushed{}, err
	}
	request.Prepare = func(_ *ledger.Request, s *policy.State, _ oplog.Time) error {
		if !f.holds(s, p, op) {
			return errOvertaken
		}
		return nil
	}
	receipt, err := g.RecordUntil(ctx, p.Caller, request)
	if err != nil {
		return wire.Pushed{}, err
	}
	pushed := wire.Pushed{Change: oplog.ChangeAt(receipt.Head), Base: shownBase(&op.Facts)}
	g.drafts.forget(p.Caller.Session)
	if len(op.Replaces) > 0 {
		g.FollowParents(context.Background())
	}
	if receipt.Decision.Verdict == oplog.Escalate && op.Parent.ID == "" {
		err = g.endIfConflicted(pushed.Change, objects.Until(context.WithoutCancel(ctx)))
	}
	return pushed, err
}

// holdContent adds to request, and names in its op, the objects that wait with it. A secret is never kept.
func (g *Gate) holdContent(
	ctx context.Context, request *ledger.Request, op *oplog.Propose, objects *object.Overlay,
) error {
	var kept []object.Object
	if len(op.Secrets) == 0 {
		kept = objects.Objects()
	}
	content, err := g.Store.Vault.Keep(ctx, kept)
	op.Content = content.Digest
	request.Content = &content
	return err
}

// reportCallers tells the author who uses the signatures that a change alters.
func reportCallers(p Push, facts oplog.Facts) {
	var callers []oplog.Symbol
	for _, caller := range facts.Callers {
		if !slices.Contains(callers, caller.Symbol) {
			callers = append(callers, caller.Symbol)
		}
	}
	if len(callers) > 0 {
		p.Progress("these mention a signature that the change alters: " + text.Line(text.List(callers)))
	}
}

// endIfConflicted ends a waiting change that does not merge.
func (g *Gate) endIfConflicted(id oplog.ChangeID, objects object.Reader) error {
	var change queue.Change
	var trunk object.ID
	err := g.Ledger.View(func(s *policy.State) {
		if c := s.Changes[id]; c != nil {
			change = queue.Copy(s, c)
			trunk = s.Branch(c.Target).Tip
		}
	})
	if err != nil || change.Status != oplog.Waiting {
		return err
	}
	return g.Queue.Of(change.Target).EndIfConflicted(objects, change, trunk)
}

// dryRun gives the verdict and the merge that a real push would get, and logs nothing.
func (g *Gate) dryRun(
	ctx context.Context, p Push, request ledger.Request, op *oplog.Propose, objects object.Reader, trunk object.ID,
) (wire.Pushed, error) {
	c := p.Caller
	op.Content = oplog.NewPayload(nil).Digest()
	ruling, err := g.Ledger.AskUntil(ctx, request)
	if err != nil {
		return wire.Pushed{}, err
	}
	if ruling.Verdict == oplog.Deny {
		return wire.Pushed{}, g.Refusal(c, ruling.Notes)
	}
	var change queue.Change
	g.Ledger.Peek(func(s *policy.State) {
		change = queue.Copy(s, &policy.Change{
			ChangeRef: oplog.ChangeRef{Commit: op.Commit},
			Session:   c.Session,
			Target:    op.Target,
			Facts:     &op.Facts,
		})
	})
	// A stacked change is merged onto its parent.
	flaw, err := g.Queue.Of(op.Target).DryMerge(objects, change, cmp.Or(op.Parent.Commit, trunk))
	if err != nil {
		return wire.Pushed{}, err
	}
	if flaw != nil {
		said := wordConflict(flaw.Error(), op.Target)
		return wire.Pushed{}, fault.Refusef("the change would conflict: %s", text.Line(said)).
			Hintf("%s", hintResolving(p.trunk))
	}
	pushed := wire.Pushed{Status: oplog.Landed, Base: shownBase(&op.Facts)}
	var message strings.Builder
	fmt.Fprintf(&message, "dry run: the change touches %s, and would ",
		cmp.Or(text.Line(text.List(op.Facts.Needs())), "no symbol"))
	switch {
	case op.Draft:
		pushed.Status = oplog.Draft
		message.WriteString("be a draft")
	case ruling.Verdict == oplog.Escalate:
		pushed.Status = oplog.Waiting
		message.WriteString("wait for a person:" + listNotes(g.RenderNotes(c, ruling.Notes)))
	default:
		message.WriteString("be queued to land")
	}
	pushed.Message = message.String()
	return pushed, nil
}

// wordRelations returns lines, each after a line break, that say what a push does to its author's other changes.
func wordRelations(op *oplog.Propose, relatives []*relative) string {
	var lines strings.Builder
	if len(op.Replaces) > 0 {
		fmt.Fprintf(&lines, "\nit replaces your change %s", text.List(op.Replaces))
	}
	if op.Parent.ID != "" {
		fmt.Fprintf(&lines, "\nit builds on change %s, and is judged on its own difference", op.Parent.ID)
	}
	var others []oplog.ChangeID
	for _, r := range relatives {
		if r.own && r.met.IsZero() && r.Topic == "" && !slices.Contains(op.Replaces, r.ID) {
			others = append(others, r.ID)
		}
	}
	if len(others) > 0 {
		fmt.Fprintf(&lines, "\nyour change %s is still open; lonca withdraw %s takes that one back",
			text.List(others), others[0])
	}
	return lines.String()
}
