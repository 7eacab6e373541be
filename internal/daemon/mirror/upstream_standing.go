package mirror

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/daemon/gate"
	"lonca.dev/lonca/internal/daemon/queue"
	"lonca.dev/lonca/internal/forge"
	"lonca.dev/lonca/internal/git/gitremote"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/policy"
)

// codeDiverged marks the errors of an upstream whose branch does not hold trunk.
const codeDiverged = "upstream_diverged"

var (
	errNoBase = fault.Refusef("a pull request needs a branch to go to, and the upstream has no commits").
			Hintf("push a first commit to it")
	errMergeAwaited = fault.Refusef("the forge has merged the pull request, and its branch does not show that yet")
	errNoAPI        = fault.Refusef("the forge's API does not show the repository").
			Hintf("check --forge, --api and the token, and run lonca upstream set again")
	errReadOnly = fault.Refusef("the upstream takes no push from the daemon").
			Hintf("let its key or token write there, or run lonca upstream set again with --token-file or --ssh-key")
	errSuspended = fault.Refusef("nothing lands, since the upstream has not been set again after the restore").
			Hintf("once the old daemon has stopped for good, run lonca upstream set as you did before;\n" +
			"or go on without the forge: lonca upstream remove")
	errParentAddedTo = fault.Refusef("someone has pushed to the pull request that it builds on").
				Hintf("it goes on once that one's author has pushed again")
)

// standing is how things stand with the upstream.
type standing struct {
	tip      object.ID
	seen     time.Time
	behind   int
	diverged bool
	// overtaken counts the moves of the branch, by others, since a change was last landed or none was queued.
	overtaken int
	// following ends with the next round that goes well.
	following failure
	// undelivered is what keeps each change from the forge. It ends when that one gets there, or leaves the queue.
	undelivered map[oplog.ChangeID]failure
}

// failure is the latest error of those since a time.
type failure struct {
	err   error
	since time.Time
}

// after returns how things stand once another attempt has ended in err, which it words for a person.
func (f failure) after(err error, now time.Time) failure {
	if err == nil {
		return failure{}
	}
	return failure{err: explain(err), since: cmp.Or(f.since, now.UTC())}
}

// noteRound keeps the outcome of a round, and returns its error as a person is to read it.
func (u *Upstream) noteRound(err error) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.standing.following = u.standing.following.after(err, u.svc.gate.Clock())
	return u.standing.following.err
}

// noteDelivery keeps the outcomes of a batch for those of its changes that have yet to get to the forge.
func (u *Upstream) noteDelivery(outcomes queue.Faults) {
	var left []oplog.ChangeID
	u.svc.ledger.Peek(func(s *policy.State) {
		for _, c := range s.ChangesFor(u.target, oplog.Queued) {
			if u.Need(s, c) != queue.Nothing {
				left = append(left, c.ID)
			}
		}
	})
	u.mu.Lock()
	defer u.mu.Unlock()
	undelivered := make(map[oplog.ChangeID]failure)
	for _, id := range left {
		undelivered[id] = u.standing.undelivered[id]
		if err, tried := outcomes[id]; tried {
			undelivered[id] = undelivered[id].after(err, u.svc.gate.Clock())
		}
	}
	u.standing.undelivered = undelivered
}

// trouble returns what is going wrong for the change id, or nil.
func (u *Upstream) trouble(id oplog.ChangeID) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return cmp.Or(u.standing.following.err, u.standing.undelivered[id].err)
}

func (u *Upstream) saw(tip object.ID, behind int, diverged bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.standing.tip = tip
	u.standing.seen = u.svc.gate.Clock().UTC()
	u.standing.behind = behind
	u.standing.diverged = diverged
}

// followed notes an entry that has been logged.
func (c *contact) followed(op *oplog.Follow) {
	waiting := false
	c.svc.ledger.Peek(func(s *policy.State) { waiting = len(s.ChangesFor(c.target, oplog.Queued)) > 0 })
	c.saw(op.To, 0, false)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.forge != nil { // only a merge of the daemon's own waits for a run on the latest trunk
		waiting = slices.Contains(slices.Collect(maps.Values(c.wanted)), queue.Last)
	}
	if !waiting || len(op.Merged) > 0 {
		c.standing.overtaken = 0
	} else if op.To != op.From {
		c.standing.overtaken++
	}
}

// problemOf says what kind of thing went wrong, and what a person can do. It tells nothing of where the upstream is.
func problemOf(err error) (problem, hint string) {
	for _, known := range []*fault.Error{
		errNoBase, errMergeAwaited, errNoAPI, errReadOnly, errSuspended, errParentAddedTo,
	} {
		if errors.Is(err, known) {
			return known.Message, known.Hint
		}
	}
	refusal, answered := errors.AsType[*forge.StatusError](err)
	_, refused := errors.AsType[*gitremote.RefusedError](err)
	switch own := fault.From(err); {
	case own.Code == codeDiverged:
		return own.Message, own.Hint
	case refused:
		return "the upstream refused the push",
			"let the daemon's key or token push there; for a protected branch, use --land pull-request"
	case answered && !refusal.Until.IsZero():
		return refusal.Error(), "the daemon goes on by itself then"
	case forge.HasStatus(err, http.StatusUnauthorized):
		return refusal.Error(), "run lonca upstream set again, with a new token"
	case forge.HasStatus(err, http.StatusForbidden, http.StatusNotFound):
		return "the forge does not let the token do what is needed",
			"it must write contents, pull requests and statuses, and read checks; then run lonca upstream set again"
	case answered:
		return "the forge answers with an error", "the daemon keeps trying"
	default:
		return "the upstream cannot be reached", cmp.Or(own.Hint,
			"the daemon keeps trying; it has none of your credentials, only those given to lonca upstream set")
	}
}

func explain(err error) error {
	_, hint := problemOf(err)
	return fault.From(err).Hintf("%s", hint)
}

// forAnyone returns what a session may be told of err.
func forAnyone(err error) error {
	if err == nil {
		return nil
	}
	problem, _ := problemOf(err)
	return fault.Failf("%s", problem).Hintf("a person sees more with lonca upstream show")
}

// Standing returns how the branch stands with its upstream, or nil if it has none. It may be called in the sequencer.
func (u *Upstream) Standing(c gate.Caller, s *policy.State) *wire.Upstream {
	set := u.in(s)
	if !set.IsSet() {
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	st := u.standing
	d := &wire.Upstream{
		Branch:    set.Branch,
		Land:      set.Land,
		Forge:     set.Forge,
		AutoMerge: set.AutoMerge,
		Requests:  len(set.Requests),
		Target:    u.target,
		Trunk:     s.Branch(u.target).Tip,
		Tip:       st.tip,
		Seen:      st.seen,
		Behind:    st.behind,
		Diverged:  st.diverged,
		Suspended: s.Trunk().Upstream.Suspended,
	}
	failing := st.following
	if d.Suspended { // no round may have found that yet
		failing = failing.after(errSuspended, u.svc.gate.Clock())
	}
	for _, queued := range s.ChangesFor(u.target, oplog.Queued) {
		d.Overtaken = st.overtaken
		failing = cmp.Or(failing, st.undelivered[queued.ID])
	}
	if failing.err == nil {
		return d
	}
	d.Failing = failing.since
	d.Problem, _ = problemOf(failing.err)
	if c.Person != "" {
		d.Error = failing.err.Error()
		d.Hint = fault.From(failing.err).Hint
	}
	return d
}
