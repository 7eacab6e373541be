package gate

import (
	"cmp"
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
	"lonca.dev/lonca/internal/store/vault"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// errOvertaken means that, while a push was being read, its commit was
// proposed or the change beneath it landed, or its grounds changed. It must be read again.
var errOvertaken = errors.New("the push was overtaken")

// propose logs the change that objects make, unless that has been done. It
// returns no change for a dry run, or for a commit that has landed.
func (g *Gate) propose(p Push, options pushopt.Options, objects *object.Overlay) (wire.Pushed, error) {
	var trunk object.ID
	var branch string
	var beneath oplog.ChangeID
	var again wire.Pushed
	var met grounds
	err := g.Ledger.View(func(s *policy.State) {
		trunk = s.Trunk
		met = groundsOf(s)
		branch = s.Branch
		beneath = landedBy(s, p.Caller.Session)
		if change := openChangeOf(s, p.Caller, p.Commit); change != nil {
			again = wire.Pushed{Change: change.ID, Status: change.Status, Base: shownBase(change.Facts)}
		}
	})
	if err != nil || again.Change != "" {
		return again, err
	}
	history, err := g.readHistory(p, objects, branch, trunk)
	if err != nil || len(history.Commits) == 0 {
		return wire.Pushed{Status: oplog.Landed, UpToDate: true}, err
	}
	op := &oplog.Propose{Commit: p.Commit, Stated: options.Stated}
	if err := g.gatherEvidence(op, objects, history); errors.Is(err, object.ErrTooLarge) {
		return wire.Pushed{}, fault.Refusef("the push is %w", err).Hintf("push it in smaller parts")
	} else if err != nil {
		return wire.Pushed{}, err
	}
	others := g.companyOf(p.Caller.Session, op.Facts.Needs())
	if op.Clashes, err = g.pushClashes(others, op, objects); err != nil {
		return wire.Pushed{}, err
	}
	request := ledger.Request{By: p.Caller.Actor(p.Proof), Op: op, ForgetIfDenied: true, Followed: true}
	if p.DryRun {
		reportBase(p, op.Facts, trunk)
		reportCallers(p, op.Facts)
		pushed, err := g.dryRun(p.Caller, request, op, objects, trunk)
		pushed.Message += g.introduce(p.Caller, others)
		return pushed, err
	}
	content := oplog.NewPayload(vault.EncodeObjects(objects.Objects()))
	op.Content = content.Digest()
	request.Payloads = []oplog.Payload{content}
	request.Prepare = func(_ *ledger.Request, s *policy.State, _ oplog.Time) error {
		if landedBy(s, p.Caller.Session) != beneath || openChangeOf(s, p.Caller, p.Commit) != nil ||
			groundsOf(s) != met {
			return errOvertaken
		}
		return nil
	}
	receipt, err := g.Record(p.Caller, request)
	if err != nil {
		return wire.Pushed{}, err
	}
	pushed := wire.Pushed{Change: oplog.ChangeAt(receipt.Head), Base: shownBase(&op.Facts)}
	pushed.Message = g.introduce(p.Caller, others)
	g.drafts.forget(p.Caller.Session)
	reportBase(p, op.Facts, trunk)
	reportCallers(p, op.Facts)
	if receipt.Decision.Verdict == oplog.Escalate {
		err = g.endIfConflicted(pushed.Change, objects)
	}
	return pushed, err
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
			trunk = s.Trunk
		}
	})
	if err != nil || change.Status != oplog.Waiting {
		return err
	}
	return g.Queue.EndIfConflicted(objects, change, trunk)
}

// dryRun gives the verdict and the merge that a real push would get, and logs nothing.
func (g *Gate) dryRun(
	c Caller, request ledger.Request, op *oplog.Propose, objects object.Reader, trunk object.ID,
) (wire.Pushed, error) {
	ruling, err := g.Ledger.Ask(request)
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
			Facts:     &op.Facts,
		})
	})
	if flaw, err := g.Queue.DryMerge(objects, change, trunk); err != nil {
		return wire.Pushed{}, err
	} else if flaw != nil {
		return wire.Pushed{}, fault.Refusef("the change would conflict: %s", text.Line(flaw.Error())).Hintf(resolveHint)
	}
	pushed := wire.Pushed{Status: oplog.Landed, Base: shownBase(&op.Facts)}
	var message strings.Builder
	fmt.Fprintf(&message, "dry run: the change touches %s, and would ",
		cmp.Or(text.Line(text.List(op.Facts.Needs())), "no symbol"))
	if ruling.Verdict == oplog.Escalate {
		pushed.Status = oplog.Waiting
		message.WriteString("wait for a person:" + listNotes(g.RenderNotes(c, ruling.Notes)))
	} else {
		message.WriteString("be queued to land")
	}
	pushed.Message = message.String()
	return pushed, nil
}
