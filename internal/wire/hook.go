package wire

import (
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// The calls of hooks. The daemon may be unable to read the workspace, so during
// either it sends a Probe as an item whenever it needs to. The client answers with a
// ProbeResult as a line of JSON, and then the content of each file that has a Size.
var (
	// Hook answers one event of a harness, whose bytes follow the request.
	Hook = Method[HookParams, HookAnswer]{Name: "hook", Last: true}
	// HookFlush records what the tools that are still running have written so far.
	HookFlush = Method[None, None]{Name: "hook.flush"}
)

// Limits on what a hook sends.
const (
	MaxEventBytes = 64 << 20
	// MaxProbeBytes is for the content of all the files in one ProbeResult.
	MaxProbeBytes = 16 << 20
)

// HookParams says how to read an event, and where it happened.
type HookParams struct {
	// Harness defaults to the session's, and Event to the one that the bytes name.
	Harness string `json:"harness,omitempty"`
	Event   string `json:"event,omitempty"`
	Size    int    `json:"size"`
	// Root is the workspace, Home the user's home, and State LONCA_HOME. Key is LONCA_KEY, if it is set.
	Root  string `json:"root"`
	Home  string `json:"home,omitempty"`
	State string `json:"state"`
	Key   string `json:"key,omitempty"`
}

// HookAnswer is how the hook's process ends.
type HookAnswer struct {
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
	Exit   int    `json:"exit,omitempty"`
	// EnvFile is a variable that names a file, which the harness's shells run first.
	EnvFile string `json:"env_file,omitempty"`
}

// Probe asks about the workspace's machine.
type Probe struct {
	Files []FileQuery `json:"files,omitempty"`
	// Variables asks for the values of these, of which UID is the user's number.
	Variables []string `json:"variables,omitempty"`
	// Ignored asks which of these files of the repository Git ignores.
	Ignored []oplog.Path `json:"ignored,omitempty"`
	// Since asks for the unlanded files that have changed since then, in Unix nanoseconds.
	Since int64 `json:"since,omitempty"`
	// Work asks what there is to push.
	Work bool `json:"work,omitempty"`
	// Dir is in the working tree that Since and Work are about. It defaults to the workspace.
	Dir string `json:"dir,omitempty"`
}

// FileQuery asks where an absolute path leads.
type FileQuery struct {
	Path string `json:"path"`
	// Glob paths are patterns. Entry paths are not followed if they end in a symbolic link.
	Glob  bool `json:"glob,omitempty"`
	Entry bool `json:"entry,omitempty"`
	// Read asks for the content too.
	Read bool `json:"read,omitempty"`
}

// ProbeResult answers a Probe.
type ProbeResult struct {
	Files     []FileResult      `json:"files,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	// Paths are those ignored, or those changed, or for Work those not committed.
	Paths []oplog.Path `json:"paths,omitempty"`
	// Head is the commit checked out, if it differs from where it left trunk.
	Head object.ID `json:"head,omitzero"`
}

// FileResult is one file that the query at index Query leads to.
type FileResult struct {
	Query int `json:"query"`
	// Path has no symbolic link in it.
	Path string `json:"path"`
	// Missing is how many of its last names do not exist.
	Missing int `json:"missing,omitempty"`
	// Tree is the root of the working tree that holds it, if that is another of the workspace's repository.
	Tree string `json:"tree,omitempty"`
	// Owner is the other session whose workspace holds it, if any. It is "?" if that cannot be told.
	Owner oplog.SessionID `json:"owner,omitempty"`
	// Unread files were asked for and were too large, or could not be opened.
	Unread bool   `json:"unread,omitempty"`
	Size   int    `json:"size,omitempty"`
	Data   []byte `json:"-"`
}
