package wire

import (
	"time"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Calls about the upstream. All but the first are for people.
var (
	// GetUpstream answers nil if there is none.
	GetUpstream = Method[None, *Upstream]{Name: "upstream"}
	// SyncUpstream answers once trunk has followed it, and it has been given the changes that were queued.
	SyncUpstream  = Method[None, *Upstream]{Name: "upstream.sync", Last: true}
	ResetUpstream = Method[ResetUpstreamParams, Receipt]{Name: "upstream.reset"}
)

// Upstream is the forge's branch that trunk follows, and how that has gone since the daemon started.
type Upstream struct {
	Branch    string            `json:"branch"`
	Land      oplog.LandBy      `json:"land"`
	Forge     oplog.Forge       `json:"forge,omitempty"`
	AutoMerge oplog.MergeMethod `json:"auto_merge,omitempty"`
	Accounts  []oplog.Account   `json:"accounts,omitempty"`
	// Requests is how many pull requests are open.
	Requests int `json:"requests,omitempty"`
	// Trunk is here. Tip is where the branch was when it was last Seen, with Behind commits that trunk lacks.
	Trunk  object.ID `json:"trunk,omitzero"`
	Tip    object.ID `json:"tip,omitzero"`
	Seen   time.Time `json:"seen,omitzero"`
	Behind int       `json:"commits_behind"`
	// Diverged means that the branch does not hold trunk, so nothing lands.
	Diverged bool `json:"diverged,omitempty"`
	// Overtaken is how many times in a row others have moved the branch while changes were being tested for it.
	Overtaken int `json:"overtaken,omitempty"`
	// Problem is what has gone wrong since Failing, in words that tell nothing of where the upstream is.
	Problem string    `json:"problem,omitempty"`
	Failing time.Time `json:"failing_since,omitzero"`
	// Target is the gated branch that follows it, unless that is trunk. Further, of trunk's, has those of the others.
	Target  string      `json:"target,omitempty"`
	Further []*Upstream `json:"further,omitempty"`
	// The rest is for people alone.
	URL       string `json:"url,omitempty"`
	PublicKey string `json:"public_key,omitempty"`
	Signs     bool   `json:"signs,omitempty"`
	Error     string `json:"error,omitempty"`
	Hint      string `json:"hint,omitempty"`
	// Suspended means that it has not been set again since a restore.
	Suspended bool `json:"suspended,omitempty"`
}

// Starved reports whether others move the branch faster than changes are tested.
func (u *Upstream) Starved() bool {
	const often = 3
	return u.Overtaken >= often
}

// ResetUpstreamParams is an operation with a person's signature on it.
type ResetUpstreamParams struct {
	oplog.ResetUpstream
	Proof *oplog.Proof `json:"proof"`
}

// PullRequest is where a forge shows a change.
type PullRequest struct {
	Number int64  `json:"number"`
	Branch string `json:"branch"`
	// Feedback is the latest that reviewers and the forge's CI have said, oldest first. Other sessions do not get it.
	Feedback []string `json:"feedback,omitempty"`
	// Unanswered is whether feedback has called for a new version since the change was pushed.
	// The last Fresh of Feedback have come since then.
	Unanswered bool `json:"unanswered,omitempty"`
	Fresh      int  `json:"fresh,omitempty"`
}
