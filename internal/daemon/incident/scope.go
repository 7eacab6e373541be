package incident

import (
	"context"
	"slices"

	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// redactionScope finds the entries whose private data a redaction covers.
type redactionScope struct {
	op *oplog.Redact
	// at is the redaction's own entry. What its sessions do afterwards is not covered.
	at oplog.Seq

	entries map[oplog.Seq]bool
	changes map[oplog.ChangeID]bool
	landed  []wire.Landed
	// unlanded are the pushes whose content the vault was given, and has not handed on to trunk.
	unlanded map[oplog.ChangeID]keptPush
	// stacked are the pushes that have a parent, oldest first.
	stacked []oplog.ChangeID
	// unseen are the named sessions that the log has not shown so far.
	unseen []oplog.SessionID
}

type keptPush struct {
	author string
	paths  []oplog.Path
	entry  *oplog.Entry
	op     *oplog.Propose
}

func (svc *Service) scopeOf(
	ctx context.Context, op *oplog.Redact, at oplog.Seq,
) (*redactionScope, *policy.State, error) {
	scope := &redactionScope{
		op: op, at: at, unseen: slices.Clone(op.Sessions),
		entries: make(map[oplog.Seq]bool), changes: make(map[oplog.ChangeID]bool), landed: []wire.Landed{},
		unlanded: make(map[oplog.ChangeID]keptPush),
	}
	state, err := svc.ledger.Replay(ctx, scope.visit)
	if err == nil {
		scope.see(state)
		scope.addStacked()
	}
	return scope, state, err
}

func (scope *redactionScope) see(s *policy.State) {
	scope.unseen = slices.DeleteFunc(scope.unseen, func(id oplog.SessionID) bool { return s.Sessions[id] != nil })
}

func (scope *redactionScope) visit(s ledger.Step) {
	scope.see(s.State)
	covered := s.Seq < scope.at && s.State.Redacts(scope.op, s.Seq, s.By.Session)
	switch op := s.Op.(type) {
	case *oplog.Propose:
		id := oplog.ChangeAt(s.State.Head.Next(s.Line))
		followsCovered := op.IsFollowing() && len(op.Replaces) == 1 && scope.changes[op.Replaces[0]]
		covered = covered || slices.Contains(scope.op.Changes, id) || followsCovered
		if op.Parent.ID != "" {
			scope.stacked = append(scope.stacked, id)
		}
		if covered {
			scope.changes[id] = true
		}
		if s.Decision.Verdict != oplog.Deny {
			author := op.Author(s.By)
			scope.unlanded[id] = keptPush{
				string(author.Session) + author.Person, append(op.Facts.Paths(), op.Facts.Passing...), s.Entry, op,
			}
		}
	// The output of a check, and the reason for a failure or a rejection, may quote the change.
	case *oplog.Check:
		covered = covered || slices.ContainsFunc(op.Changes, func(id oplog.ChangeID) bool { return scope.changes[id] })
	case *oplog.Fail:
		covered = covered || scope.changes[op.Change]
	case *oplog.Reject:
		covered = covered ||
			slices.ContainsFunc(op.Changes, func(ref oplog.ChangeRef) bool { return scope.changes[ref.ID] })
	}
	if covered {
		scope.entries[s.Seq] = true
	}
	if s.Decision.Verdict == oplog.Allow {
		scope.noteLandings(s)
	}
}

func (scope *redactionScope) noteLandings(s ledger.Step) {
	for _, m := range oplog.LandedBy(s.Op) {
		switch c := s.State.Changes[m.Change]; {
		case c == nil:
		case scope.changes[c.ID]:
			scope.landed = append(scope.landed, wire.Landed{
				ID: c.ID, Author: c.Agent + c.Person, Target: c.Target, Commit: m.Commit, Before: m.Onto,
			})
		default:
			delete(scope.unlanded, c.ID)
		}
	}
}

// addStacked covers the objects of the pushes that were stacked on a covered one which has not landed, since
// they hold a copy of its content. Their own content is not redacted, and may be pushed again.
func (scope *redactionScope) addStacked() {
	for _, id := range scope.stacked {
		push, unlanded := scope.unlanded[id]
		if !unlanded {
			continue
		}
		parent, kept := scope.unlanded[push.op.Parent.ID]
		landed := slices.ContainsFunc(scope.landed, func(l wire.Landed) bool { return l.ID == push.op.Parent.ID })
		if kept && !landed && scope.entries[parent.entry.Seq] {
			scope.entries[push.entry.Seq] = true
		}
	}
}

// related returns the other unlanded pushes in which an author touched the same
// files. A push brings every commit that has not landed, so they often hold the same content.
func (scope *redactionScope) related() []oplog.ChangeID {
	type touch struct {
		author string
		path   oplog.Path
	}
	touched := make(map[touch]bool)
	for id := range scope.changes {
		for _, path := range scope.unlanded[id].paths {
			touched[touch{scope.unlanded[id].author, path}] = true
		}
	}
	related := []oplog.ChangeID{}
	for id, push := range scope.unlanded {
		if !scope.changes[id] &&
			slices.ContainsFunc(push.paths, func(path oplog.Path) bool { return touched[touch{push.author, path}] }) {
			related = append(related, id)
		}
	}
	slices.Sort(related)
	return related
}
