package policy

import (
	"slices"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// maxEnded is how many ended changes the state remembers. Older ones are in the log.
const maxEnded = 512

var changeRules = []rule{
	ruleFor(bySession|byPerson|byDaemon, (*judgement).propose, (*State).propose),
	ruleFor(byPerson, (*judgement).approve, (*State).approve),
	ruleFor(byPerson, (*judgement).reject, (*State).reject),
	ruleFor(bySession|byPerson, (*judgement).withdraw, (*State).withdraw),
	ruleFor(byPerson, (*judgement).putFirst, (*State).putFirst),
	ruleFor(bySession, (*judgement).createTopic, (*State).createTopic),
	ruleFor(bySession|byPerson, (*judgement).deleteTopic, (*State).deleteTopic),
	ruleFor(bySession, unconditional, (*State).fetchTopic), // a session can only harm itself by it
	ruleFor(byDaemon, (*judgement).review, (*State).review).evenIfDenied(),
	ruleFor(byDaemon, (*judgement).check, (*State).check),
	ruleFor(byDaemon, (*judgement).land, (*State).land),
	ruleFor(byDaemon, (*judgement).fail, (*State).fail),
}

// Change is a push that was not denied.
type Change struct {
	oplog.ChangeRef
	// Seq and Time are those of its proposal.
	Seq  oplog.Seq
	Time oplog.Time
	// It is a Session's, with that session's Agent and Task, or else a Person's.
	Session oplog.SessionID `json:",omitempty"`
	Agent   string          `json:",omitempty"`
	Task    string          `json:",omitempty"`
	Person  string          `json:",omitempty"`
	// Target is the gated branch that it lands on, unless that is trunk.
	Target string `json:",omitempty"`
	// Topic is the branch that it was pushed to, unless that is gated.
	Topic string `json:",omitempty"`
	Draft bool   `json:",omitempty"`
	// Parent is the change that it is stacked on, if any. While that is open, this one is never merged,
	// tested or landed without it: its facts are the difference from Parent.Commit.
	Parent       oplog.ChangeRef `json:",omitzero"`
	ParentLanded bool            `json:",omitempty"`
	// Children are the changes that have been stacked on it. Some may have ended.
	Children []oplog.ChangeID `json:",omitempty"`
	// Outgrown is the commit that its author built it on, if the daemon has since moved it onto another.
	Outgrown object.ID `json:",omitzero"`
	// Replaces are the changes that it took the place of.
	Replaces []oplog.ChangeID `json:",omitempty"`
	// Others are the addresses in a session's commits that are not those of its agent.
	Others []string `json:",omitempty"`
	// Unsigned marks a person's push that came with no proof.
	Unsigned bool `json:",omitempty"`
	Content  oplog.Private
	Observed Observed
	// Facts are never modified, so they may be read outside the sequencer. They are nil once it has ended.
	Facts    *oplog.Facts   `json:",omitempty"`
	Findings oplog.Findings `json:",omitzero"`
	Repeats  []oplog.Repeat `json:",omitempty"`
	// Shared are the symbols that it touches under shared leases.
	Shared []oplog.Symbol `json:",omitempty"`

	Status oplog.Status
	// Decision is the latest on it, made in the entry Decided.
	Decision  oplog.Decision
	Decided   oplog.Seq
	Approvers []string `json:",omitempty"`
	// First puts it ahead of the others in the queue.
	First bool `json:",omitempty"`
	// Tested is the last run of the latest checks on a tree that held it.
	Tested CheckResult `json:",omitzero"`
	// Outcome is set when it ends.
	Outcome Outcome `json:",omitzero"`
}

// OpenChanges returns the changes in the given status, oldest first.
func (s *State) OpenChanges(status oplog.Status) []*Change {
	var changes []*Change
	for _, id := range s.Open {
		if c := s.Changes[id]; c.Status == status {
			changes = append(changes, c)
		}
	}
	return changes
}

// ChangesFor is OpenChanges for one branch.
func (s *State) ChangesFor(target string, status oplog.Status) []*Change {
	return slices.DeleteFunc(s.OpenChanges(status), func(c *Change) bool { return c.Target != target })
}

// Credit returns what the commit that lands c says of it.
func (s *State) Credit(c *Change) oplog.Credit {
	credit := oplog.Credit{
		Change: c.ChangeRef, Agent: c.Agent, Session: c.Session, Person: c.Person, Task: c.Task,
		Approvers: slices.Clone(c.Approvers), Linear: s.Policy.Settings.Queue.History == settings.Linear,
		Amends: c.Facts.Amends,
	}
	if c.Facts.MadeBase() {
		credit.MadeBase = c.Facts.Base
	}
	return credit
}

// newChange returns the change that e proposes, with what the state knows of its session.
func (s *State) newChange(e *oplog.Entry, op *oplog.Propose) *Change {
	c := proposed(e, op)
	if session := s.Sessions[c.Session]; session != nil {
		c.Agent = session.Agent
		c.Task = session.Task
		c.Observed = session.Box.vouch(session.Observation.observed(c.Facts), c.Facts)
		c.Shared = s.heldShared(c)
		c.Others = othersIn(e, c)
	}
	s.inherit(c, op)
	return c
}

func (s *State) propose(e *oplog.Entry, op *oplog.Propose) {
	c := s.newChange(e, op)
	c.ID = oplog.ChangeAt(s.Head)
	// Its leases come first, so that no waiter gets between it and the change that it replaces.
	leases := s.leasesFor(c)
	s.meet(leases)
	for _, l := range leases {
		s.Branch(c.Target).Leases.Add(l)
	}
	for _, id := range s.replacedBy(e, op) {
		earlier := s.Changes[id]
		earlier.Outcome.Next = c.ID
		earlier.Outcome.Followed = op.IsFollowing()
		s.endChange(earlier, oplog.Replaced, e)
	}
	if session := s.Sessions[c.Session]; session != nil &&
		(!op.IsFollowing() || slices.Contains(op.Replaces, session.Change)) {
		session.Change = c.ID
	}
	if session := s.Sessions[e.By.Session]; session != nil {
		s.answer(session)
	}
	s.Changes[c.ID] = c
	s.Open = append(s.Open, c.ID)
	s.stack(c)
	if c.Topic != "" {
		s.setTopic(Topic{
			Name: c.Topic, Author: c.Author(), Target: c.Target, Change: c.ChangeRef, Content: c.Content,
			Heir: c.ID, Tainted: c.Observed.Tainted,
		})
	}
	s.advance(c, e)
}

func (s *State) endChange(c *Change, status oplog.Status, e *oplog.Entry) {
	if status == oplog.Landed {
		s.Branch(c.Target).rememberLanding(recentLandingOf(c))
		s.rememberNumbers(c)
		s.tellCallers(c)
	}
	if status == oplog.Rejected {
		s.rememberRejection(e, c)
	}
	if status != oplog.Replaced || c.Outcome.Followed {
		s.tell(c.Session, Event{Kind: EventChange, Change: c.ID, Status: status})
	}
	leases := &s.Branch(c.Target).Leases
	for _, l := range leases.OfChange(c.ID) {
		leases.Remove(l)
	}
	c.end(status, e)
	s.Open = slices.DeleteFunc(s.Open, func(id oplog.ChangeID) bool { return id == c.ID })
	s.Ended = append(s.Ended, c.ID)
	if len(s.Ended) > maxEnded {
		delete(s.Changes, s.Ended[0])
		s.Ended = s.Ended[1:]
	}
	s.endOnTopics(c)
	s.endBeneath(c, e)
	s.serveInterests()
}

// cancelChanges ends the open changes that match.
func (s *State) cancelChanges(e *oplog.Entry, match func(*Change) bool) {
	for _, id := range slices.Clone(s.Open) {
		if c := s.OpenChange(id); c != nil && match(c) { // it may have ended with its parent
			s.endChange(c, oplog.Cancelled, e)
		}
	}
}

func (j *judgement) withdraw(op *oplog.Withdraw) {
	switch c := j.OpenChange(op.Change); {
	case c == nil:
		j.openChange(op.Change)
	case j.session != nil && !j.answersFor(j.session, c.Session):
		j.deny("not_yours", string(c.ID)).sayf("change %s is not yours or a sub-session's", c.ID)
	case j.session == nil && c.Person != j.entry.By.Person:
		j.deny("not_yours", string(c.ID)).sayf("change %s is not yours", c.ID).
			hintf("end it with lonca reject %s", c.ID)
	}
}

func (s *State) withdraw(e *oplog.Entry, op *oplog.Withdraw) {
	s.advance(s.Changes[op.Change], e)
}

func (j *judgement) putFirst(op *oplog.PutFirst) {
	if len(op.Changes) == 0 {
		j.deny("bad_count", "").sayf("name at least one change")
	}
	for _, ref := range op.Changes {
		if c := j.openChange(ref.ID, oplog.Queued, oplog.Waiting, oplog.Stacked); c != nil && c.ChangeRef != ref {
			j.deny("unknown_change", string(c.ID)).sayf("change %s is not of commit %s", c.ID, ref.Commit.Short())
		}
	}
}

func (s *State) putFirst(e *oplog.Entry, op *oplog.PutFirst) {
	for _, ref := range op.Changes {
		s.advance(s.Changes[ref.ID], e)
	}
}

// openChange returns the change id if it is in one of the given statuses, and otherwise denies.
func (j *judgement) openChange(id oplog.ChangeID, statuses ...oplog.Status) *Change {
	c := j.Changes[id]
	switch {
	case c == nil:
		j.deny("unknown_change", string(id)).sayf("there is no open change %.40s", id).
			hintf("lonca pending lists those that wait")
	case c.Status == oplog.Replaced && j.Heir(id) != nil:
		j.deny("change_"+string(c.Status), string(id)).sayf("change %s is replaced by %s", id, j.Heir(id).ID).
			hintf("lonca change %s shows that one", j.Heir(id).ID)
	case !slices.Contains(statuses, c.Status):
		j.deny("change_"+string(c.Status), string(id)).sayf("change %s is %s", id, c.Status).
			hintf("lonca change %s says more, and lonca status lists those that are open", id)
	default:
		return c
	}
	return nil
}
