package mirror

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/queue"
	"lonca.dev/lonca/internal/forge"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/gitremote"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// Need implements queue.Upstream. A request is opened once its change has passed with any others. The forge may merge
// it without those, so it then has to pass by itself, which one that is stacked can only when its parent has landed.
func (u *Upstream) Need(s *policy.State, c *policy.Change) queue.Need {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch set := u.in(s); {
	case u.wanted[c.ID] != queue.Nothing:
		return u.wanted[c.ID]
	case !set.IsPublished(c.ID):
		return queue.Together
	case c.Awaits() == "" && set.Offers(c.ID).PassedOn.IsZero():
		return queue.Alone
	default:
		return queue.Nothing
	}
}

// handOver tells the queue what the requests need, all at once, so that they share a run.
func (c *contact) handOver() {
	wanted := make(map[oplog.ChangeID]queue.Need)
	for _, r := range c.state.Requests {
		if w := c.watch(r.Branch); w.refused == r.Change {
			wanted[r.Change] = queue.Alone
		} else if w.need != queue.Nothing {
			wanted[r.Change] = w.need
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !maps.Equal(wanted, c.wanted) {
		c.wanted = wanted
		c.queue().Wake()
	}
}

// deliverRequests brings the pull requests of a batch up to date, in one push, and merges one that waited for its run.
func (c *contact) deliverRequests(ctx context.Context, b queue.Batch, faults queue.Faults) error {
	if b.Onto.IsZero() {
		return errNoBase
	}
	if err := c.checkOpen(ctx, b); err != nil {
		return err
	}
	heads := make(gitdir.Refs)
	for _, m := range b.Changes {
		err := faults[m.Change.Awaits()]
		if err == nil {
			err = c.remake(ctx, b, m, heads)
		}
		if errors.Is(err, errMoved) {
			return err
		}
		faults[m.Change.ID] = err
	}
	if err := c.pushHeads(ctx, heads); err != nil {
		return err
	}
	for _, m := range b.Changes {
		err := cmp.Or(faults[m.Change.ID], faults[m.Change.Awaits()])
		if err == nil {
			err = c.show(ctx, b, m)
		}
		faults[m.Change.ID] = ignore(err, errMoved)
	}
	for _, m := range b.Changes {
		// The change is with the forge now, so what else goes wrong is for the next round to put right.
		if r := c.state.RequestFor(m.Change.ID); r != nil && faults[r.Change] == nil {
			if c.tend(ctx, *r, c.watch(r.Branch)) != nil || c.soon() != 0 {
				c.nudge()
			}
		}
	}
	return nil
}

// checkOpen deals with the requests of a batch that are found to be over just as they were to be updated.
func (c *contact) checkOpen(ctx context.Context, b queue.Batch) error {
	for _, m := range b.Changes {
		r := c.state.RequestOn(c.branchFor(m.Change))
		if r == nil || r.Number == 0 {
			continue
		}
		w := c.watch(r.Branch)
		if err := c.get(ctx, *r, w); err != nil {
			return err
		}
		if w.State == forge.Open {
			continue
		}
		if err := c.follow(ctx, false); err != nil {
			return err
		}
		if err := c.retireAll(ctx); err != nil || c.state.RequestOn(r.Branch) == nil || w.taken {
			return cmp.Or(err, errMoved)
		}
		return errMergeAwaited
	}
	return nil
}

// branchFor returns the branch of the pull request that is to show a change: its own, or that of the
// change which it replaces or puts right, or a new one.
func (c *contact) branchFor(change queue.Change) (branch string) {
	if r := c.state.RequestFor(change.ID); r != nil {
		return r.Branch
	}
	var ended []policy.Offered
	c.svc.ledger.Peek(func(s *policy.State) {
		for _, r := range c.in(s).Requests {
			offered := c.in(s).Offers(r.Change)
			heir := cmp.Or(s.Heir(r.Change), &policy.Change{})
			switch {
			case offered == nil || !s.MayTakeOver(&change.Change, &r) || isGivenUp(heir.Status):
			case heir.ID == change.ID:
				branch = r.Branch
			case !heir.Status.IsOpen():
				ended = append(ended, policy.Offered{Branch: r.Branch, Facts: offered.Facts})
			}
		}
	})
	branch = cmp.Or(branch, branchSharingAFile(ended, change.Facts),
		policy.RequestPrefix+change.Agent+change.Person+"-"+string(change.ID))
	if !oplog.ValidBranch(branch) { // a name may hold two dots
		branch = policy.RequestPrefix + string(change.ID)
	}
	return branch
}

// branchSharingAFile returns the branch of the first offer that touches a file of facts, or "".
func branchSharingAFile(offers []policy.Offered, facts *oplog.Facts) string {
	touched := make(map[oplog.Path]bool, len(facts.Files))
	for _, file := range facts.Files {
		touched[file.Path] = true
	}
	for _, o := range offers {
		if slices.ContainsFunc(o.Facts.Files, func(file oplog.FileFact) bool { return touched[file.Path] }) {
			return o.Branch
		}
	}
	return ""
}

// remake offers a new commit for one change of a batch, unless its request has one that will do. It adds it to heads.
func (c *contact) remake(ctx context.Context, b queue.Batch, m queue.Merged, heads gitdir.Refs) error {
	id, branch := m.Change.ID, c.branchFor(m.Change)
	w := c.watch(branch)
	if r := c.state.RequestOn(branch); r != nil && r.Number != 0 {
		if err := c.judge(ctx, *r, w); err != nil {
			return err
		}
	}
	// What is stacked on it has been merged onto this very tree.
	outgrown := c.state.Offers(id).Latest().Tree != m.Tree &&
		slices.ContainsFunc(b.Changes, func(other queue.Merged) bool { return other.Change.Awaits() == id })
	switch {
	case !c.state.IsPublished(id):
	case w.foreign && outgrown:
		return errParentAddedTo
	case !w.stale && !outgrown:
		return nil
	}
	op := &oplog.Offer{Branch: branch}
	c.svc.ledger.Peek(func(s *policy.State) {
		for _, check := range m.Checks {
			if !s.Passed(c.target, m.Tree, check) {
				op.Tested = b.Tested
			}
		}
	})
	b.Changes = []queue.Merged{m}
	if parent := m.Change.Awaits(); parent != "" {
		b.Onto = c.state.Offers(parent).Latest().Commit
		if err := c.haveHead(ctx, c.state.RequestFor(parent).Branch, b.Onto); err != nil {
			return err
		}
	}
	head, err := c.offer(ctx, b, op)
	if err == nil && head != c.refs[headRef(branch)] {
		heads[headRef(branch)] = head
	}
	return err
}

// pushHeads moves the branches of requests.
func (c *contact) pushHeads(ctx context.Context, heads gitdir.Refs) error {
	if len(heads) == 0 {
		return nil
	}
	err := c.swap(ctx, heads)
	if _, lost := errors.AsType[*gitremote.DivergedError](err); lost { // someone has just added to one
		return errMoved
	}
	_, refused := errors.AsType[*gitremote.RefusedError](err)
	for _, r := range c.state.Requests {
		switch head, w := heads[headRef(r.Branch)], c.watch(r.Branch); {
		case head.IsZero():
		case err == nil:
			w.pushed(head)
		case refused: // a forge refuses all for the sake of one, so each now goes by itself
			w.refused = r.Change
		}
	}
	return err
}

// show has a pull request show a change whose commit the forge has, and notes if that has passed by itself.
func (c *contact) show(ctx context.Context, b queue.Batch, m queue.Merged) error {
	r := *c.state.RequestFor(m.Change.ID)
	w := c.watch(r.Branch)
	w.refused = ""
	w.need = queue.Nothing
	if len(b.Changes) == 1 && c.state.Offers(r.Change).PassedOn != b.Onto {
		passed := &oplog.RequestPassed{Branch: r.Branch, Change: r.Change, Onto: b.Onto, Tree: b.Tested}
		if err := c.record(ledger.Request{Op: passed}, b.Current); err != nil {
			return err
		}
	}
	if r.Shown == r.Change {
		return nil
	}
	draft := c.draft(m, r)
	if r.Number == 0 {
		opened, err := c.forge.Open(ctx, draft)
		if err != nil {
			return err
		}
		w.Request = opened
		w.Head = c.refs[headRef(r.Branch)]
	} else if err := c.forge.Edit(ctx, r.Number, draft); err != nil {
		return err
	}
	w.Title = draft.Title
	// Its base and its status come first, so that whoever is told of the request finds it whole.
	if err := cmp.Or(c.retarget(ctx, r, w), c.post(ctx, r, w)); err != nil {
		return err
	}
	return c.record(ledger.Request{Op: &oplog.RequestShown{Branch: r.Branch, Change: r.Change, Number: w.Number}}, nil)
}

// haveHead sees to it that the annex has a commit which a request's branch is at.
func (c *contact) haveHead(ctx context.Context, branch string, head object.ID) (err error) {
	c.use()
	if !c.annex.Has(head) {
		_, err = c.fetchBranch(ctx, branch)
	}
	return err
}
