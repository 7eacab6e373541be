package mirror

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"lonca.dev/lonca/internal/daemon/ledger"
	"lonca.dev/lonca/internal/daemon/queue"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy"
)

// Deliver implements queue.Upstream.
func (u *Upstream) Deliver(ctx context.Context, b queue.Batch) queue.Faults {
	faults := make(queue.Faults)
	err := u.deliver(ctx, b, faults)
	if errors.Is(err, errMoved) {
		return nil
	}
	for _, m := range b.Changes {
		faults[m.Change.ID] = cmp.Or(faults[m.Change.ID], err)
	}
	u.noteDelivery(faults)
	for id, err := range faults {
		faults[id] = forAnyone(err)
	}
	return faults
}

// deliver puts in faults those that only some of the changes meet.
func (u *Upstream) deliver(ctx context.Context, b queue.Batch, faults queue.Faults) error {
	var land oplog.LandBy
	u.svc.ledger.Peek(func(s *policy.State) { land = u.in(s).Land })
	if land == oplog.ByPush { // waiting after the look at the branch would only give others longer to move it
		if err := u.pace.await(ctx); err != nil {
			return err
		}
	}
	return u.with(ctx, func(c *contact) error {
		if err := c.follow(ctx, false); err != nil {
			return err
		}
		if u.trouble(b.Changes[0].Change.ID) != nil { // a round may find that it is over
			u.nudge()
		}
		current := false
		u.svc.ledger.Peek(func(s *policy.State) { current = b.Current(s) })
		switch {
		case !current:
			return errMoved
		case c.forge != nil:
			return c.deliverRequests(ctx, b, faults)
		default:
			return c.deliverPush(ctx, b)
		}
	})
}

// deliverPush moves the upstream's branch over the batch, if it is still where the batch starts.
func (c *contact) deliverPush(ctx context.Context, b queue.Batch) error {
	tip, err := c.offer(ctx, b, &oplog.Offer{})
	if err != nil {
		return err
	}
	err = c.swap(ctx, gitdir.Refs{headRef(c.state.Branch): tip})
	if err == nil {
		return c.advance(ctx, tip)
	}
	// The race may have been lost, or the push may have got through and only the answer not. The branch tells.
	if c.follow(ctx, false) == nil && c.trunk != b.Onto {
		return nil
	}
	return err
}

// offer makes the commits of a batch, logs them in op, and puts them in the annex. It returns the last.
func (c *contact) offer(ctx context.Context, b queue.Batch, op *oplog.Offer) (object.ID, error) {
	op.Land = oplog.Land{Target: b.Target, Onto: b.Onto}
	var credits []credit
	c.svc.ledger.Peek(func(s *policy.State) {
		op.Time = s.Time
		if b.Current(s) {
			credits = creditsOf(s, b)
		}
	})
	if credits == nil {
		return object.ID{}, errMoved
	}
	// A batch that the forge has not taken yet is offered as it was, so that trying again logs nothing.
	if earlier := c.state.Offers(b.Changes[0].Change.ID).Latest(); earlier.Change != "" && earlier.Onto == b.Onto {
		op.Time = earlier.Time
	}
	var commits []object.Object
	tip, known := b.Onto, true
	for i, m := range b.Changes {
		commit, err := c.access.Sign(proposal.Offered(credits[i].Credit, credits[i].author,
			m.Pushed, tip, m.Tree, op.Time))
		if err != nil {
			return object.ID{}, err
		}
		op.Changes = append(op.Changes, oplog.Landing{
			Change: m.Change.ID,
			Commit: commit.ID,
			Tree:   m.Tree,
			Merge:  m.Merge,
		})
		commits = append(commits, commit)
		tip = commit.ID
		known = known && c.state.Offers(m.Change.ID).Latest().Commit == commit.ID
	}
	if !known {
		current := func(s *policy.State) bool { return b.Current(s) && reflect.DeepEqual(credits, creditsOf(s, b)) }
		if err := c.record(ledger.Request{Op: op}, current); err != nil {
			return object.ID{}, err
		}
	}
	c.use()
	return tip, c.annex.Write(ctx, slices.Concat(b.Objects, commits)...)
}

// credit is all that a change's commit takes from the state.
type credit struct {
	oplog.Credit
	author oplog.Account
}

// creditsOf takes a batch that is current in s.
func creditsOf(s *policy.State, b queue.Batch) []credit {
	credits := make([]credit, len(b.Changes))
	for i, m := range b.Changes {
		change := s.Changes[m.Change.ID]
		credits[i] = credit{s.Credit(change), s.AuthorOf(change)}
	}
	return credits
}
