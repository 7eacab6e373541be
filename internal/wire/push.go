package wire

import (
	"strings"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// GetPushTarget opens a push.
var GetPushTarget = Method[None, PushTarget]{Name: "push.target"}

// GetFacts returns the facts that a push would have, and asks for objects as Push does. It logs nothing.
var GetFacts = Method[FactsParams, oplog.Facts]{Name: "push.facts", Last: true}

// FactsParams is as much of PushParams as the facts depend on. An empty Ref is the caller's gated branch.
type FactsParams struct {
	Ref    string                  `json:"ref,omitempty"`
	Commit object.ID               `json:"commit"`
	Copies map[object.ID]object.ID `json:"copies,omitempty"`
	Start  Start                   `json:"start,omitempty"`
}

// FramesVariable has the remote helper write each of its messages as a Frame, for the program that ran Git.
const FramesVariable = "LONCA_FRAMES"

// PushTarget is what Git must know before it pushes.
type PushTarget struct {
	Repo   Repo         `json:"repo"`
	Routes oplog.Routes `json:"routes"`
	// Tips are where the gated branches are, by their full names.
	Tips map[string]object.ID `json:"tips,omitempty"`
	// Tags, by their full names, are only for people, since nobody else pushes one.
	Tags map[string]object.ID `json:"tags,omitempty"`
	// Topics are the names of the caller's, and of those that it could have fetched.
	Topics []string `json:"topics,omitempty"`
}

// PushParams is one ref of a git push.
type PushParams struct {
	Ref string `json:"ref"`
	// Old is where stock Git was told that the ref is. It does not say when it forces a push, but this shows it.
	Old object.ID `json:"old,omitzero"`
	// Commit is zero for a deletion, and for a tag it may be the tag object.
	Commit  object.ID `json:"commit,omitzero"`
	Force   bool      `json:"force,omitempty"`
	DryRun  bool      `json:"dry_run,omitempty"`
	Options []string  `json:"options,omitempty"`
	// Copies are the commits that the pusher's Git has lately made from others: from the given one, if that is known.
	Copies map[object.ID]object.ID `json:"copies,omitempty"`
	Start  Start                   `json:"start,omitempty"`
	// Proof is a person's signature on the oplog.Propose or the oplog.Tag.
	Proof *oplog.Proof `json:"proof,omitempty"`
	// Hook marks a push that came through the store's pre-receive hook.
	Hook bool `json:"hook,omitempty"`
	// More means that the push has further branches, and that none is to be tested until those have come.
	More bool `json:"more,omitempty"`
	// Later leaves the wait for the outcome to a second call, whose Await is the answer to the first.
	Later bool    `json:"later,omitempty"`
	Await *Pushed `json:"await,omitempty"`
}

// IsTag reports whether the ref is a tag.
func (p PushParams) IsTag() bool { return strings.HasPrefix(p.Ref, oplog.TagPrefix) }

// Start is how the work in a push began, by the pusher's reflog. It is empty if that does not show.
type Start string

// The starts that make it less likely that a push squashes earlier commits.
const (
	// StartBranch work has only been committed to since a checkout.
	StartBranch Start = "branch"
	// StartElsewhere work was never checked out where it is pushed from.
	StartElsewhere Start = "elsewhere"
)

// Pushed is a push that was not refused. Anything else is an error.
type Pushed struct {
	// Status is Landed or an open one, or Withdrawn for a topic that is deleted: for a dry run, what it would be.
	Status oplog.Status `json:"status"`
	// Change is empty after a dry run, if the commit had landed before, and for a tag.
	Change oplog.ChangeID `json:"change,omitempty"`
	// Topic is the one that it went to, if any.
	Topic string `json:"topic,omitempty"`
	// Pending means that the wait for its outcome was left for later.
	Pending bool `json:"pending,omitempty"`
	// Base is the landed commit that the push builds on.
	Base object.ID `json:"base,omitzero"`
	// UpToDate means that the commit had landed before, or that the tag was there.
	UpToDate bool `json:"up_to_date,omitempty"`
	// Message is for the user.
	Message string `json:"message,omitempty"`
}

// Graft is a commit that a forge has made of a session's, and that does not lead to the one that was pushed.
type Graft struct {
	Landed  object.ID   `json:"landed"`
	Parents []object.ID `json:"parents"`
	Pushed  object.ID   `json:"pushed"`
}

// Fetching is what the remote helper needs to know beside the objects of a fetch.
type Fetching struct {
	Grafts   []Graft    `json:"grafts,omitempty"`
	Outgrown []Outgrown `json:"outgrown,omitempty"`
}

// Outgrown is a commit of a change that has been rewritten. No push can build on it.
type Outgrown struct {
	Commit object.ID      `json:"commit"`
	Change oplog.ChangeID `json:"change"`
	// Ref is where the new version can be fetched.
	Ref string `json:"ref"`
	// OnOwnTopic means that it was on a topic of the caller's, so a pull that rebases finds its way.
	OnOwnTopic bool `json:"on_own_topic,omitempty"`
}
