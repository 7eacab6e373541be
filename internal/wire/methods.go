package wire

import (
	"encoding/json"
	"time"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Calls about the daemon, for its owner.
var (
	DaemonStatus = Method[None, Daemon]{Name: "daemon.status"}
	// DaemonStop answers at once. The daemon has stopped when it releases its lock.
	DaemonStop = Method[None, None]{Name: "daemon.stop"}
	// Stage prepares a repository. If there is a commit to import, a pack follows the request.
	Stage = Method[StageParams, Staged]{Name: "repo.stage", Last: true}
	// Create makes the staged repository with a signed oplog.Genesis.
	Create = Method[CreateParams, Receipt]{Name: "repo.create"}
)

// Calls that get a person a token.
var (
	Greet = Method[GreetParams, Greeting]{Name: "person.greet"}
	// Enter submits a signed operation, such as an oplog.Login, without a token.
	Enter = Method[EnterParams, Receipt]{Name: "person.enter"}
)

// Calls that need a token.
var (
	Describe = Method[None, Repo]{Name: "repo.describe"}
	// Submit logs an operation that needs no evidence from the daemon. A denial is an error.
	Submit = Method[Operation, Receipt]{Name: "submit"}
	// Fetch connects to git upload-pack after its result.
	Fetch = Method[None, Fetching]{Name: "fetch", Last: true}
	// Push asks for objects with events.
	Push       = Method[PushParams, Pushed]{Name: "push", Last: true}
	GetStatus  = Method[None, Status]{Name: "status"}
	GetPending = Method[None, []Change]{Name: "pending"}
	GetChange  = Method[ChangeParams, Change]{Name: "change"}
	GetPolicy  = Method[None, Policy]{Name: "policy"}
	// AwaitChange is GetChange once the change is no longer queued, or the repository is frozen.
	AwaitChange = Method[ChangeParams, Change]{Name: "change.await", Last: true}
)

// Codes of the errors that clients react to.
const (
	CodeUnknownToken = "unknown_token"
	CodeBadPack      = "bad_pack"
)

// Daemon is a running daemon.
type Daemon struct {
	PID     int      `json:"pid"`
	Version string   `json:"version"`
	Home    string   `json:"home"`
	Repos   []string `json:"repos"`
}

// StageParams is what a new repository starts from.
type StageParams struct {
	Branch string               `json:"branch"`
	Import object.ID            `json:"import,omitzero"`
	Tags   map[string]object.ID `json:"tags,omitempty"`
	// Try asks for the project's usual checks to be tried on Import, under Settings.
	Try      bool   `json:"try,omitempty"`
	Settings string `json:"settings,omitempty"`
	// SkipDownload tries them with no set-up command.
	SkipDownload bool `json:"skip_download,omitempty"`
	// Checkout and Origin are the source's working tree and URL, by which its submodules are found.
	Checkout string `json:"checkout,omitempty"`
	Origin   string `json:"origin,omitempty"`
}

// Staged is what was learnt of a new repository's project.
type Staged struct {
	// Setup are the commands that work, and Fallbacks other failures, with what came of each as its Remedy.
	Setup     []string `json:"setup,omitempty"`
	Fallbacks []Trial  `json:"fallbacks,omitempty"`
	Trials    []Trial  `json:"trials,omitempty"`
	// Timeout, if set, is a longer verification.timeout that the checks need.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Skipped says which suites were not tried, and why.
	Skipped []string `json:"skipped,omitempty"`
	// LFS is whether the project keeps files in Git LFS.
	LFS bool `json:"lfs,omitempty"`
}

// Trial is one of a project's usual checks, tried on trunk.
type Trial struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	// Output is why it did not pass, and Remedy what to do about that.
	Output string `json:"output,omitempty"`
	Remedy string `json:"remedy,omitempty"`
	// Setup is the set-up command that failed, if it was that.
	Setup string `json:"setup,omitempty"`
	// Sources are the paths that go untested without it.
	Sources []string `json:"sources,omitempty"`
}

// CreateParams is a genesis and its author's signature.
type CreateParams struct {
	Person  string        `json:"person"`
	Genesis oplog.Genesis `json:"genesis"`
	Proof   oplog.Proof   `json:"proof"`
}

// GreetParams are the public keys that a person could sign with, best first.
type GreetParams struct {
	Keys []string `json:"keys"`
}

// Greeting names the first of them that is enrolled.
type Greeting struct {
	Key  string `json:"key"`
	Repo Repo   `json:"repo"`
}

// EnterParams is an operation by the named person.
type EnterParams struct {
	Person    string    `json:"person"`
	Operation Operation `json:"operation"`
}

// Repo is a repository as a caller sees it.
type Repo struct {
	Name    string       `json:"name"`
	Genesis oplog.Digest `json:"genesis"`
	// Head is the one for a signature to name.
	Head oplog.Head `json:"head"`
	// Branch is the gated one that the caller works on, which is at Trunk. The log calls it Target.
	Branch string    `json:"branch"`
	Trunk  object.ID `json:"trunk,omitzero"`
	Target string    `json:"target,omitempty"`
	Linear bool      `json:"linear,omitempty"`
	// Person is the caller's name, if the caller is one.
	Person string `json:"person,omitempty"`
}

// Operation is an oplog.Op on its way to the daemon.
type Operation struct {
	Kind     oplog.Kind      `json:"kind"`
	Op       json.RawMessage `json:"op"`
	Payloads []oplog.Payload `json:"payloads,omitempty"`
	Proof    *oplog.Proof    `json:"proof,omitempty"`
}

// Receipt is an operation that is on disk.
type Receipt struct {
	Head     oplog.Head     `json:"head"`
	Time     time.Time      `json:"time"`
	Decision oplog.Decision `json:"decision"`
}

// Policy is the policy in effect.
type Policy struct {
	Commit object.ID `json:"commit"`
	oplog.PolicyFiles
}
