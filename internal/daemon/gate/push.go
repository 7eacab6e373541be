package gate

import (
	"context"
	"errors"
	"fmt"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/quarantine"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/oplog/pushopt"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// maxPushBytes is the most that a person's push may hold once unpacked. A session's limit is lower.
const maxPushBytes = 1 << 30

// Push is one ref of a git push, from any door.
type Push struct {
	wire.PushParams
	Caller Caller
	Source quarantine.Source
	// Fetched marks commits that were made elsewhere, such as on a forge, and that the caller cannot make again.
	Fetched bool
	// Received, if set, is called once Source is no longer needed.
	Received func()
	// Logged, if set, is called once the objects that came from Source are not needed either.
	Logged func()
	// Progress is told what happens while the push waits.
	Progress func(line string)
}

// Push takes in a push and waits for its outcome. Once the change is logged,
// cancelling ctx ends only the wait.
func (g *Gate) Push(ctx context.Context, p Push) (wire.Pushed, error) {
	repo, err := g.Describe(p.Caller)
	if err != nil {
		return wire.Pushed{}, err
	}
	if p.Hook && p.Caller.Person != "" && p.Caller.Door == oplog.DoorSocket {
		p.Caller.Door = oplog.DoorReceive
	}
	options, err := pushopt.Parse(p.Options)
	if err != nil {
		return wire.Pushed{}, err
	}
	if err := g.checkCertified(p); err != nil {
		return wire.Pushed{}, err
	}
	if p.IsTag() && p.Caller.Person != "" {
		return g.pushTag(p, repo.Trunk)
	}
	objects, err := g.receiveObjects(p, repo.Branch)
	if err != nil {
		return wire.Pushed{}, err
	}
	if p.Force, err = isForced(p, objects); err != nil {
		return wire.Pushed{}, err
	}
	if err := g.leaseByPush(p, options); err != nil {
		return wire.Pushed{}, err
	}
	if err := g.countersign(p); err != nil {
		return wire.Pushed{}, err
	}
	pushed, err := g.propose(p, options, objects)
	for errors.Is(err, errOvertaken) {
		pushed, err = g.propose(p, options, objects)
	}
	p.Source = nil
	if p.Logged != nil {
		p.Logged()
	}
	if err != nil || pushed.Change == "" {
		return pushed, err
	}
	return g.await(ctx, p, pushed, p.Ref == "refs/heads/"+repo.Branch)
}

// receiveObjects returns the objects of a push that may be a proposal.
func (g *Gate) receiveObjects(p Push, branch string) (*object.Overlay, error) {
	if err := checkRef(p, branch); err != nil {
		return nil, err
	}
	limits := quarantine.Limits{Total: g.PushLimit(p.Caller)}
	g.Ledger.Peek(func(s *policy.State) { limits.File = s.Policy.Settings.Files.MaxBytes })
	objects, err := quarantine.Fill(g.Store, p.Source, p.Commit, limits)
	if err != nil {
		return nil, err
	}
	if p.Received != nil {
		p.Received()
	}
	return objects, nil
}

// isForced reports whether p is a forced push. Stock Git does not say so, but shows it.
func isForced(p Push, objects object.Reader) (bool, error) {
	if p.Old.IsZero() {
		return p.Force, nil
	}
	forward, err := proposal.NewGraph(objects).Contains([]object.ID{p.Commit}, p.Old)
	return !forward, err
}

func checkRef(p Push, branch string) error {
	target := branch
	if p.Hook || p.Caller.Door == oplog.DoorSSH {
		target = "refs/for/" + branch // stock Git will not push to a branch that it is behind
	}
	right := fmt.Sprintf("run git push origin HEAD:%s, which merges for you even if you are behind", target)
	switch {
	case p.Commit.IsZero():
		return fault.Refusef("%s cannot be deleted by a push", p.Ref).
			Hintf("trunk only grows: push a commit that undoes what is wrong")
	case p.IsTag():
		return fault.Refusef("%s takes no pushes from a session: tags are for people", p.Ref).
			Hintf("to land your work, %s", right)
	case p.Ref != "refs/heads/"+branch && p.Ref != "refs/for/"+branch:
		return fault.Refusef("%s takes no pushes: all work lands on %s", p.Ref, branch).Hintf("%s", right)
	}
	return nil
}

// Allowance returns what a push by c may ask of the daemon's memory.
func (g *Gate) Allowance(c Caller) quarantine.Allowance {
	return quarantine.Allowance{Caller: g.NameOf(c), Person: c.Person != "", Limit: g.PushLimit(c)}
}

// NameOf returns a name for c that no caller of any repository shares.
func (g *Gate) NameOf(c Caller) string { return g.Name + "/" + string(c.Session) + "/" + c.Person }

// PushLimit returns how many bytes of objects c may send in one push. It is
// above the limit that Decide applies, which can then give the exact size.
func (g *Gate) PushLimit(c Caller) int64 {
	const treesAndSlack = 64 << 20
	limit := int64(maxPushBytes)
	if c.Session != "" {
		g.Ledger.Peek(func(s *policy.State) {
			limit = min(limit-treesAndSlack, s.Policy.Settings.Sessions.MaxBytes) + treesAndSlack
		})
	}
	return limit
}

// openChangeOf returns c's open change for commit, or nil.
func openChangeOf(s *policy.State, c Caller, commit object.ID) *policy.Change {
	for _, id := range s.Open {
		if change := s.Changes[id]; change.Commit == commit && change.Session == c.Session &&
			change.Person == c.Person {
			return change
		}
	}
	return nil
}

// landedBy returns the latest change of a session if it has landed, and otherwise "".
func landedBy(s *policy.State, id oplog.SessionID) oplog.ChangeID {
	if session := s.Sessions[id]; session != nil {
		if change := s.Changes[session.Change]; change != nil && change.Status == oplog.Landed {
			return change.ID
		}
	}
	return ""
}
