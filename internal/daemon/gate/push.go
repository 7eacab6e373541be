package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/daemon/ledger"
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
	// Received, if set, is called once nothing more is asked of Source.
	Received func()
	// Logged, if set, is called once the objects that came from Source are not needed either.
	Logged func()
	// Progress is told what happens while the push waits.
	Progress func(line string)

	// These are what the ref and the options ask for. The gated branch is called trunk, and in the log target.
	target, trunk, topic string
	proposes             bool
	draft                bool
}

// route notes what p's ref asks for.
func (p *Push) route(routes oplog.Routes) {
	to, proposes := routes.Find(p.Ref)
	p.proposes = proposes
	p.target = to.Target
	p.trunk = routes.Name(to.Target)
	p.topic = to.Topic
}

// Push takes in a push and waits for its outcome. Once the change is logged,
// cancelling ctx ends only the wait.
func (g *Gate) Push(ctx context.Context, p Push) (wire.Pushed, error) {
	proposed := sync.OnceFunc(g.Queue.Gather(p.Caller.Author(), p.More))
	defer proposed()
	var routes oplog.Routes
	if err := g.Ledger.View(func(s *policy.State) { routes = s.RoutesFor(p.Caller.Author()) }); err != nil {
		return wire.Pushed{}, err
	}
	if p.Await == nil && g.Ledger.Full() != nil {
		return wire.Pushed{}, g.Ledger.Full()
	}
	if p.Hook && p.Caller.Person != "" && p.Caller.Door == oplog.DoorSocket {
		p.Caller.Door = oplog.DoorReceive
	}
	options, err := pushopt.Parse(p.Options)
	if err != nil {
		return wire.Pushed{}, err
	}
	p.route(routes)
	p.draft = options.Draft
	if p.Await != nil {
		proposed()
		return g.resume(ctx, p)
	}
	if err := g.checkCertified(p); err != nil {
		return wire.Pushed{}, err
	}
	if p.IsTag() && p.Caller.Person != "" {
		return g.pushTag(p)
	}
	if p.topic != "" && p.Commit.IsZero() {
		return g.deleteTopic(p)
	}
	rejections := g.Rejections(p.Caller)
	pushed, err := g.pushChange(ctx, p, options)
	proposed()
	pushed.Message += rejections
	if err == nil && pushed.Change != "" {
		return g.conclude(ctx, p, pushed)
	}
	if err != nil && rejections != "" && !fault.HasCode(err, "rejected") {
		p.Progress(strings.TrimSpace(rejections))
	}
	return pushed, err
}

// pushChange takes in the objects of a push, and proposes them. That stops if the caller leaves or is revoked.
func (g *Gate) pushChange(ctx context.Context, p Push, options pushopt.Options) (wire.Pushed, error) {
	ctx, done := g.whileAdmitted(ctx, p.Caller)
	defer done()
	objects, err := g.receiveObjects(ctx, p)
	if err != nil {
		return wire.Pushed{}, cmp.Or(context.Cause(ctx), err)
	}
	if p.Force, err = isForced(p, objects); err != nil {
		return wire.Pushed{}, err
	}
	if p.isPlain() {
		if p.topic, err = g.topicMeant(p, objects); err != nil {
			return wire.Pushed{}, err
		}
	}
	if err := g.leaseByPush(p, options); err != nil {
		return wire.Pushed{}, err
	}
	pushed, err := g.countersign(p)
	if err != nil {
		return wire.Pushed{}, err
	}
	if pushed.Change == "" {
		pushed, err = g.propose(ctx, p, options, objects)
	}
	for errors.Is(err, errOvertaken) {
		pushed, err = g.propose(ctx, p, options, objects)
	}
	if p.Logged != nil {
		p.Logged()
	}
	pushed.Topic = p.topic
	return pushed, err
}

// conclude returns the outcome of a push whose change is logged, unless that is left for later.
func (g *Gate) conclude(ctx context.Context, p Push, logged wire.Pushed) (wire.Pushed, error) {
	p.Source = nil
	p.topic = logged.Topic
	wait := strings.HasPrefix(p.Ref, oplog.BranchPrefix)
	if wait && p.Later {
		logged.Pending = true
		return logged, nil
	}
	pushed, err := g.await(ctx, p, logged, wait)
	if err != nil && logged.Message != "" {
		p.Progress(fmt.Sprintf("change %s was taken in:%s", logged.Change, logged.Message))
	}
	if pushed.Status == oplog.Draft {
		pushed.Message += "\nto land it, run git push origin " + text.Quote("HEAD:"+p.readyRef())
	}
	return pushed, err
}

// byStockGit reports whether p has come without the remote helper.
func (p Push) byStockGit() bool { return p.Hook || p.Caller.Door == oplog.DoorSSH }

// readyRef returns the ref to which the same commit can be pushed again. Stock Git would call a branch up to date.
func (p Push) readyRef() string {
	if p.byStockGit() {
		return strings.TrimSuffix(oplog.QueuePrefix+p.trunk+"/"+p.topic, "/")
	}
	return cmp.Or(p.topic, p.trunk)
}

// resume waits for a change whose push has left that for later.
func (g *Gate) resume(ctx context.Context, p Push) (wire.Pushed, error) {
	if err := g.Admit(p.Caller); err != nil {
		return wire.Pushed{}, err
	}
	if p.Received != nil {
		p.Received()
	}
	logged := *p.Await
	logged.Pending = false
	return g.conclude(ctx, p, logged)
}

// receiveObjects returns the objects of a push that may be a proposal.
func (g *Gate) receiveObjects(ctx context.Context, p Push) (*object.Overlay, error) {
	if err := checkRef(p); err != nil {
		return nil, err
	}
	objects, err := quarantine.Fill(object.NewOverlay(g.Store).Until(ctx), p.Source, p.Commit, g.pushLimits(p.Caller))
	if err != nil {
		return nil, err
	}
	if p.Received != nil {
		p.Received()
	}
	return objects.Until(ctx), nil
}

// isForced reports whether p is a forced push. Stock Git does not say so, but shows it.
func isForced(p Push, objects object.Reader) (bool, error) {
	if p.Old.IsZero() {
		return p.Force, nil
	}
	forward, err := proposal.NewGraph(objects).Contains([]object.ID{p.Commit}, p.Old)
	if p.topic != "" && errors.Is(err, object.ErrMissing) { // the topic's last commit is not in the push
		return true, nil
	}
	return !forward, err
}

func checkRef(p Push) error {
	target := p.trunk
	if p.byStockGit() {
		target = oplog.QueuePrefix + p.trunk // stock Git will not push to a branch that it is behind
	}
	right := fmt.Sprintf("run git push origin HEAD:%s, which merges for you even if you are behind", target)
	switch {
	case p.Commit.IsZero() && p.proposes && p.target != "":
		return fault.Refusef("%s cannot be deleted by a push", p.Ref).
			Hintf("a person ends work on it with lonca branch close %s", text.Quote(p.trunk))
	case p.Commit.IsZero():
		return fault.Refusef("%s cannot be deleted by a push", p.Ref).
			Hintf("trunk only grows: push a commit that undoes what is wrong")
	case p.IsTag():
		return fault.Refusef("%s takes no pushes from a session: tags are for people", p.Ref).
			Hintf("to land your work, %s", right)
	case !p.proposes:
		return fault.Refusef("%s takes no pushes: all work lands on %s", p.Ref, p.trunk).Hintf("%s", right)
	}
	return nil
}

// Allowance returns what a push by c may ask of the daemon's memory and disk.
func (g *Gate) Allowance(c Caller) quarantine.Allowance {
	limits := g.pushLimits(c)
	return quarantine.Allowance{
		Caller: g.NameOf(c), Person: c.Person != "", Limit: limits.Total, File: limits.File, Dir: g.Store.Dir(),
	}
}

// NameOf returns a name for c that no caller of any repository shares.
func (g *Gate) NameOf(c Caller) string { return g.Name + "/" + string(c.Session) + "/" + c.Person }

// pushLimits returns what c may send in one push. The total is above
// the limit that Decide applies, which can then give the exact size.
func (g *Gate) pushLimits(c Caller) quarantine.Limits {
	const treesAndSlack = 64 << 20
	limits := quarantine.Limits{Total: maxPushBytes}
	g.Ledger.Peek(func(s *policy.State) {
		limits.File = s.Policy.Settings.Files.MaxBytes
		if c.Session != "" {
			limits.Total = min(maxPushBytes-treesAndSlack, s.Policy.Settings.Sessions.MaxBytes) + treesAndSlack
		}
	})
	return limits
}

// repeatedBy returns the open change that p only asks for again, or nil.
func repeatedBy(s *policy.State, p Push) *policy.Change {
	for _, id := range s.Open {
		if c := s.Changes[id]; c.Commit == p.Commit && c.Author() == p.Caller.Author() && c.Draft == p.draft &&
			c.Target == p.target && (p.topic == "" || p.topic == c.Topic) {
			return c
		}
	}
	return nil
}

// recordOrAsk logs request, or for a dry run only returns its refusal.
func (g *Gate) recordOrAsk(p Push, request ledger.Request) error {
	if !p.DryRun {
		_, err := g.Record(p.Caller, request)
		return err
	}
	ruling, err := g.Ledger.Ask(request)
	if ruling.Verdict == oplog.Deny {
		return g.Refusal(p.Caller, ruling.Notes)
	}
	return err
}

// PushTarget returns what c's Git must know before it pushes.
func (g *Gate) PushTarget(c Caller) (target wire.PushTarget, err error) {
	g.Ledger.Peek(func(s *policy.State) { // Describe waits for the disk
		target.Routes = s.RoutesFor(c.Author())
		target.Tips = make(map[string]object.ID)
		for _, b := range s.Branches {
			target.Tips[b.Ref()] = b.Tip
		}
		for _, t := range s.Topics {
			if !slices.Contains(target.Topics, t.Name) && (t.Author == c.Author() || s.OpenOn(t) != nil) {
				target.Topics = append(target.Topics, t.Name)
			}
		}
	})
	if target.Repo, err = g.Describe(c); err == nil && c.Person != "" {
		target.Tags, err = g.tags()
	}
	return target, err
}
