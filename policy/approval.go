package policy

import (
	"slices"

	"lonca.dev/lonca/internal/oplog"
)

func (j *judgement) approve(op *oplog.Approve) {
	for _, c := range j.namedChanges(op.Changes, oplog.Waiting) {
		if slices.Contains(c.Approvers, j.person.Name) {
			j.deny("already_approved", string(c.ID)).
				sayf("you have approved %s, and it needs %d distinct people", c.ID, c.Decision.Approvals).
				hintf("ask another person to approve it")
		}
	}
}

func (s *State) approve(e *oplog.Entry, op *oplog.Approve) {
	for _, ref := range op.Changes {
		s.advance(s.Changes[ref.ID], e)
	}
}

func (j *judgement) reject(op *oplog.Reject) {
	j.namedChanges(op.Changes, oplog.OpenStatuses...)
}

func (s *State) reject(e *oplog.Entry, op *oplog.Reject) {
	// A stack goes from the top, since a parent would take with it a child that is rejected in its own right.
	topDown := func(a, b oplog.ChangeRef) int { return len(s.Stack(b.ID)) - len(s.Stack(a.ID)) }
	for _, ref := range slices.SortedStableFunc(slices.Values(op.Changes), topDown) {
		s.advance(s.Changes[ref.ID], e)
	}
}

// namedChanges returns the changes that a person signed for, each of which
// must have the signed content and one of the given statuses.
func (j *judgement) namedChanges(refs []oplog.ChangeRef, statuses ...oplog.Status) []*Change {
	if len(refs) == 0 {
		j.deny("bad_count", "").sayf("no change is named")
	}
	var changes []*Change
	for _, ref := range refs {
		switch c := j.openChange(ref.ID, statuses...); {
		case c == nil:
		case c.Commit != ref.Commit:
			j.deny("wrong_content", string(c.ID)).
				sayf("change %s is commit %s, not %s", c.ID, c.Commit.Short(), ref.Commit.Short())
		case slices.Contains(changes, c):
			j.deny("named_twice", string(c.ID)).sayf("change %s is named twice", c.ID)
		default:
			changes = append(changes, c)
		}
	}
	return changes
}

// Cleared reports whether c is queued and could land as things stand. If it
// is queued and could not, a Review will say why.
func (s *State) Cleared(c *Change) bool {
	j := &judgement{State: s, entry: &oplog.Entry{Time: s.Time}}
	return c.Status == oplog.Queued && j.cleared(c)
}

func (j *judgement) cleared(c *Change) bool {
	again := &judgement{State: j.State, entry: j.entry}
	again.judge(c)
	return !again.denied() && len(c.Approvers) >= again.approvals
}

func (j *judgement) review(op *oplog.Review) {
	if c := j.openChange(op.Change, oplog.Queued); c != nil {
		j.judge(c)
	}
}

func (s *State) review(e *oplog.Entry, op *oplog.Review) {
	c := s.Changes[op.Change]
	if c != nil && c.Status == oplog.Queued && e.By.IsDaemon() {
		s.advance(c, e)
	}
}
