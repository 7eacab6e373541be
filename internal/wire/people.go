package wire

import (
	"time"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Calls about people, the policy and incidents.
var (
	GetPeople = Method[None, []Person]{Name: "people"}
	// CheckPolicy replays the log under other files.
	CheckPolicy = Method[oplog.PolicyFiles, PolicyCheck]{Name: "policy.check", Last: true}
	// PlanRevert and PlanRedaction change nothing.
	PlanRevert    = Method[RevertParams, RevertPlan]{Name: "revert.plan"}
	PlanRedaction = Method[oplog.Redact, RedactionPlan]{Name: "redact.plan"}
	// Revert proposes a plan's commit, and waits as a push does.
	Revert = Method[SignedRevert, Pushed]{Name: "revert", Last: true}
	// FinishRedactions returns once all that has been redacted is off the disk.
	FinishRedactions = Method[None, None]{Name: "redact.finish"}
)

// Person is an enrolled key.
type Person struct {
	Name        string `json:"name"`
	Key         string `json:"key"`
	Fingerprint string `json:"fingerprint"`
	// Presence is "touch" if signatures show one, "vouched" if someone has said that they need one, or "none".
	Presence string `json:"presence"`
	// Since is when the key took effect, or will, and By who signed for it.
	Since time.Time `json:"since"`
	By    string    `json:"by"`
	// Revoked is set for someone who can no longer sign, and still counts towards the signatures that are needed.
	Revoked *Revocation `json:"revoked,omitempty"`
}

// Revocation says how long a revoked person counts: until Until, or for good if they have contested it.
type Revocation struct {
	Until     time.Time `json:"until"`
	Contested bool      `json:"contested,omitempty"`
}

// PolicyCheck is how a policy would have decided the log.
type PolicyCheck struct {
	// Decided counts the operations that were decided again, and Skipped those whose private data is gone.
	Decided int `json:"decided"`
	Skipped int `json:"skipped"`
	// Differing counts the differences, of which Differences has the latest.
	Differing   int          `json:"differing"`
	Differences []Difference `json:"differences"`
}

// Difference is an operation that a policy would decide otherwise, or report.
type Difference struct {
	Entry oplog.Seq  `json:"entry"`
	Time  time.Time  `json:"time"`
	Kind  oplog.Kind `json:"kind"`
	// By is an agent or a person.
	By    string         `json:"by"`
	Was   oplog.Decision `json:"was"`
	Would oplog.Decision `json:"would"`
	Notes []Note         `json:"notes,omitempty"`
}

// Landed is a change on trunk, or on the further branch Target.
type Landed struct {
	ID      oplog.ChangeID `json:"id"`
	Author  string         `json:"author"`
	Subject string         `json:"subject"`
	Target  string         `json:"target,omitempty"`
	// Commit is the one it landed as, and Before is where its branch was.
	Commit object.ID `json:"commit"`
	Before object.ID `json:"before,omitzero"`
}

// RevertParams names landed changes: by the starts of their IDs, and all of
// a session or of an agent, with its sub-sessions.
type RevertParams struct {
	Changes []oplog.ChangeID `json:"changes,omitempty"`
	Session oplog.SessionID  `json:"session,omitempty"`
	Agent   string           `json:"agent,omitempty"`
	// Branch is the gated one to change. It may be left out if they all landed on one.
	Branch string `json:"branch,omitempty"`
	// Pick takes them to that branch, and does not undo them there.
	Pick bool `json:"pick,omitempty"`
}

// Reversal is all that the commit of a revert, or the commits of a pick, are made from.
type Reversal struct {
	Target string     `json:"target,omitempty"`
	Pick   bool       `json:"pick,omitempty"`
	Onto   object.ID  `json:"onto"`
	Time   oplog.Time `json:"time"`
	// Changes are in the order in which they are undone, the latest first, or picked, the earliest first.
	Changes []Landed `json:"changes"`
}

// RevertPlan is what a revert would do.
type RevertPlan struct {
	Reversal
	// Commit is zero if nothing would change.
	Commit  object.ID        `json:"commit,omitzero"`
	Files   []oplog.FileFact `json:"files"`
	Patches []Patch          `json:"patches,omitempty"`
	// Conflicts are the changes that are left out, since later ones have built on them.
	Conflicts []RevertConflict `json:"conflicts"`
	// Blockers are later changes with which all could be undone, the latest first. None may have been found.
	Blockers []Landed `json:"blockers,omitempty"`
}

// RevertConflict is a change that cannot be undone by itself.
type RevertConflict struct {
	Landed
	Symbols []oplog.Symbol `json:"symbols"`
	// Why is set if the cause is other than a later edit of those.
	Why string `json:"why,omitempty"`
}

// SignedRevert is a reversal, and a person's signature on the oplog.Propose of its commit.
type SignedRevert struct {
	Reversal
	Proof *oplog.Proof `json:"proof"`
}

// RedactionPlan is what a redaction would delete, and what it cannot.
type RedactionPlan struct {
	// Redact has the changes' full IDs.
	Redact oplog.Redact `json:"redact"`
	// Entries counts those whose private data goes.
	Entries int `json:"entries"`
	// Cancels are the open changes among them.
	Cancels []oplog.ChangeID `json:"cancels"`
	// Remains are the changes among them that have landed.
	Remains []Landed `json:"remains"`
	// Related are the unlanded changes that it leaves out, in which the same author touched the same files.
	Related []oplog.ChangeID `json:"related"`
}
