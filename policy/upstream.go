package policy

import (
	"slices"
	"strings"
	"unicode"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// MaxFollowedTags is how many tags one entry takes from the upstream.
const MaxFollowedTags = 100

// Whoever can push to the upstream can move trunk, so naming one takes as many people as changing the policy.
var upstreamRules = []rule{
	ruleFor(byPerson, (*judgement).setUpstream, (*State).setUpstream).cosigned(),
	ruleFor(byPerson, (*judgement).removeUpstream, (*State).removeUpstream),
	ruleFor(byPerson, (*judgement).resetUpstream, (*State).resetUpstream),
	ruleFor(byDaemon, (*judgement).follow, (*State).follow),
	ruleFor(byDaemon, (*judgement).offer, (*State).offer),
	ruleFor(byDaemon, (*judgement).requestShown, (*State).requestShown),
	ruleFor(byDaemon, (*judgement).requestClosed, (*State).requestClosed),
	ruleFor(byDaemon, (*judgement).feedback, (*State).feedback),
}

// Upstream is the forge's branch that trunk follows, and what is under way there.
type Upstream struct {
	// SetUpstream is zero if there is none. Access is its payload, which came with the first signature.
	oplog.SetUpstream
	Access oplog.Private `json:",omitzero"`
	// Met means that trunk has been seen there since then. From there on, a branch without trunk has been rewritten.
	Met bool `json:",omitempty"`
	// Followed is the latest commit that came from any upstream, and FollowedBranch the branch that had it.
	Followed       object.ID `json:",omitzero"`
	FollowedBranch string    `json:",omitempty"`
	// Offered are the changes that it may yet accept, and Requests the pull requests that are not over, oldest first.
	Offered  []Offered `json:",omitempty"`
	Requests []Request `json:",omitempty"`
}

// IsSet reports whether there is an upstream.
func (u *Upstream) IsSet() bool { return u.Access.Seq != 0 }

// Clone returns a copy that may be read outside the sequencer.
func (u *Upstream) Clone() Upstream {
	clone := *u
	clone.Offered = slices.Clone(u.Offered)
	clone.Requests = slices.Clone(u.Requests)
	return clone
}

func (j *judgement) setUpstream(op *oplog.SetUpstream) {
	const maxAccounts = 1000
	if !oplog.ValidBranch(op.Branch) {
		j.deny("bad_branch", "").sayf("%.80q cannot be the name of a branch", op.Branch)
	}
	if op.Remote.IsZero() {
		j.deny("bad_remote", "").sayf("the upstream has no URL")
	}
	push := op.Land == oplog.ByPush && op.Forge == "" && op.AutoMerge == ""
	request := op.Land == oplog.ByRequest && op.Forge.Valid() && (op.AutoMerge == "" || op.AutoMerge.Valid())
	if !push && !request {
		j.deny("bad_landing", "").sayf("changes land by push, or by pull request on a forge that Lonca knows").
			hintf("see lonca upstream set --help")
	}
	if request && len(op.Accounts) == 0 || len(op.Accounts) > maxAccounts ||
		slices.ContainsFunc(op.Accounts, func(a oplog.Account) bool { return !fitsCommit(a) }) {
		j.deny("bad_account", "").sayf("a pull request's commit needs a person's name and address").
			hintf("give --author 'NAME <EMAIL>'")
	}
}

// fitsCommit reports whether a commit can be made in the name of a.
func fitsCommit(a oplog.Account) bool {
	const longest = 400
	both := a.Name + a.Email
	return strings.TrimSpace(a.Name) != "" && a.Email != "" && a.Email != oplog.DaemonEmail && len(both) <= longest &&
		!strings.ContainsAny(both, "<>") && !strings.ContainsFunc(both, unicode.IsControl)
}

// setUpstream keeps what is under way if only the credentials or the options change.
func (s *State) setUpstream(e *oplog.Entry, op *oplog.SetUpstream) {
	u := &s.Upstream
	if u.Land != op.Land || u.Branch != op.Branch || u.Forge != op.Forge {
		s.leaveUpstream(e)
	}
	u.SetUpstream = *op
	u.Access = e.Private(op.Remote)
	if a := s.amendmentFor(e); a != nil {
		u.Access.Seq = a.Seq
	}
}

func (j *judgement) checkUpstream() {
	if !j.Upstream.IsSet() {
		j.deny("no_upstream", "").sayf("%s has no upstream", j.Name).hintf("name one with lonca upstream set")
	}
}

func (j *judgement) removeUpstream(*oplog.RemoveUpstream) { j.checkUpstream() }

func (s *State) removeUpstream(e *oplog.Entry, _ *oplog.RemoveUpstream) { s.leaveUpstream(e) }

// leaveUpstream ends the changes that are pull requests. Landed here, they would skip the review that they wait for.
func (s *State) leaveUpstream(e *oplog.Entry) {
	for _, r := range s.Upstream.Requests {
		if c := s.Changes[r.Change]; c != nil && c.Status.IsOpen() {
			s.endChange(c, oplog.Cancelled, e)
		}
	}
	s.Upstream = Upstream{Followed: s.Upstream.Followed, FollowedBranch: s.Upstream.FollowedBranch}
}

func (j *judgement) resetUpstream(op *oplog.ResetUpstream) {
	j.checkUpstream()
	if op.From != j.Trunk || op.From.IsZero() || op.To.IsZero() || op.To == op.From {
		j.deny("trunk_moved", "").sayf("the reset does not lead from trunk to another commit").
			hintf("run the command again")
	}
}

// resetUpstream ends every open change, since landing one would bring back the history that it builds on.
func (s *State) resetUpstream(e *oplog.Entry, op *oplog.ResetUpstream) {
	for _, id := range slices.Clone(s.Open) {
		if c := s.Changes[id]; c != nil && c.Status.IsOpen() {
			s.endChange(c, oplog.Cancelled, e)
		}
	}
	s.takeFromUpstream(op.To, true)
}

func (j *judgement) follow(op *oplog.Follow) {
	j.checkUpstream()
	if op.From != j.Trunk || op.To.IsZero() {
		j.deny("trunk_moved", "").sayf("the upstream's commits do not start from trunk")
	}
	for i, m := range op.Merged {
		offered, commit := j.Upstream.OfferOf(m.Offered)
		switch {
		case offered == nil || offered.Change != m.Change:
			j.deny("not_offered", string(m.Change)).sayf("change %.40s was not offered as that commit", m.Change)
		case slices.ContainsFunc(op.Merged[:i], func(other oplog.Merged) bool { return other.Change == m.Change }):
			j.deny("named_twice", string(m.Change)).sayf("change %s lands twice", m.Change)
		case m.Commit.IsZero() || offered.Branch == "" && m != commit.AsPushed():
			j.deny("wrong_content", string(m.Change)).sayf("change %s is not the commit that was pushed", m.Change)
		}
	}
	if len(op.Tags) > MaxFollowedTags {
		j.deny("bad_count", "").sayf("at most %d tags are followed at once", MaxFollowedTags)
		return
	}
	named := make(map[string]object.ID)
	for _, t := range op.Tags {
		j.tag(&oplog.Tag{Ref: t.Ref, Object: t.Object, Commit: t.Commit})
		if clash := TagClash(named, t.Ref); clash != nil {
			j.denials = append(j.denials, (*note)(clash))
		}
		named[t.Ref] = t.Object
	}
}

func (s *State) follow(e *oplog.Entry, op *oplog.Follow) {
	gated := op.From
	for _, m := range op.Merged {
		if m.Onto == gated {
			gated = m.Commit
		}
		s.landOffered(e, m)
	}
	s.takeFromUpstream(op.To, gated != op.To)
	for _, t := range op.Tags {
		s.tag(e, &oplog.Tag{Ref: t.Ref, Object: t.Object})
	}
}

// takeFromUpstream moves trunk. Ungated says that some of what it gains is no change's.
func (s *State) takeFromUpstream(to object.ID, ungated bool) {
	u := &s.Upstream
	if to != s.Trunk { // a push succeeds only on the commit that it was made for
		u.Offered = slices.DeleteFunc(u.Offered, func(o Offered) bool { return o.Branch == "" })
	}
	if to != s.Trunk && ungated { // nothing is known of the symbols that they touch
		landing := RecentLanding{Commit: to, Sweeping: true}
		s.Coordination.Landings = keepLast(append(s.Coordination.Landings, landing), maxRecentLandings)
	}
	s.Trunk = to
	u.Followed = to
	u.FollowedBranch = u.Branch
	u.Met = true
}

// landOffered lands a change even if it has ended here meanwhile, since the upstream has it all the same.
func (s *State) landOffered(e *oplog.Entry, m oplog.Merged) {
	_, commit := s.Upstream.OfferOf(m.Offered)
	switch c := s.Changes[m.Change]; {
	case c == nil:
	case c.Status.IsOpen():
		s.releaseLanded(c)
		c.Tested = commit.Tested
		s.advance(c, e)
	default:
		c.Tested = commit.Tested
		c.end(c.follow(e), e)
		s.tell(c.Session, Event{Kind: EventChange, Change: c.ID, Status: c.Status})
	}
	s.Upstream.Offered = slices.DeleteFunc(s.Upstream.Offered, func(o Offered) bool { return o.Change == m.Change })
}
