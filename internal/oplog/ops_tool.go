package oplog

var toolOps = []func() Op{opOf[HookStart], opOf[ToolCall], opOf[ToolDone], opOf[MCPCall], opOf[HookStop]}

// HookStart is the start of a harness in a session's workspace.
type HookStart struct {
	// Harness names the profile that its events are read by.
	Harness string `json:"harness"`
}

// Kind implements Op.
func (*HookStart) Kind() Kind { return "hook.start" }

// Asked implements Witnessed.
func (*HookStart) Asked() Op { return &HookStart{} }

// ToolCall is a tool that is about to run.
type ToolCall struct {
	// Tool is the harness's name for it, and Does its kind in the profile.
	Tool string `json:"tool"`
	Does string `json:"does"`
	// Detail is the digest of its ToolDetail.
	Detail Digest `json:"detail"`
	// Taint says what outside text it takes in, if any.
	Taint string `json:"taint,omitempty"`
	// Leases are those for an edit: on a whole file, or on a symbol without its members.
	Leases []Symbol `json:"leases,omitempty"`
	// Clashes are where the edit conflicts with other sessions' work.
	Clashes []Clash `json:"clashes,omitempty"`
	// Secrets are those in what it would send.
	Secrets []Secret `json:"secrets,omitempty"`
}

// Kind implements Op.
func (*ToolCall) Kind() Kind { return "tool.call" }

// Asked implements Witnessed.
func (c *ToolCall) Asked() Op { return &ToolCall{Tool: c.Tool} }

// Reads implements Confidential.
func (c *ToolCall) Reads() []Digest { return []Digest{c.Detail} }

// ToolDetail is the private payload behind ToolCall.Detail, as JSON.
type ToolDetail struct {
	Command string     `json:"command,omitempty"`
	URLs    []string   `json:"urls,omitempty"`
	Files   []ToolFile `json:"files,omitempty"`
	// Edited are the files of the repository that it edits, apart from those Git ignores.
	Edited []Path `json:"edited,omitempty"`
	// Reserved is the part of Command that only a person may run.
	Reserved string `json:"reserved,omitempty"`
	// Unclear says why the call could not be examined.
	Unclear string `json:"unclear,omitempty"`
}

// ToolFile is a file that a tool reads or writes, with symbolic links followed.
type ToolFile struct {
	// Path is from the repository's root in the workspace, and otherwise absolute.
	Path       string `json:"path"`
	Place      Place  `json:"place"`
	Write      bool   `json:"write,omitempty"`
	Credential bool   `json:"credential,omitempty"`
}

// Place is where a file is, for a session.
type Place string

// The places.
const (
	InWorkspace Place = "workspace"
	InScratch   Place = "scratch"
	Outside     Place = "outside"
	// InLonca is Lonca's state, socket and keys, and the session's token.
	InLonca Place = "lonca"
	// InConfig is the configuration of the harness and of the workspace's Git.
	InConfig Place = "config"
)

// ScratchDir is the directory in every hooked workspace for files that are not for the repository.
const ScratchDir = ".lonca-scratch"

// ToolDone is what a tool that has run left behind.
type ToolDone struct {
	// Wrote are the files of the repository that it wrote and no observed tool had before.
	Wrote []Path `json:"wrote,omitempty"`
	// Taint is as in ToolCall, for a tool that ran without one.
	Taint string `json:"taint,omitempty"`
}

// Kind implements Op.
func (*ToolDone) Kind() Kind { return "tool.done" }

// Asked implements Witnessed.
func (*ToolDone) Asked() Op { return &ToolDone{} }

// Unmetered implements Unmetered: the call has been counted, and what it did must not go unrecorded.
func (*ToolDone) Unmetered() bool { return true }

// MCPCall is a call that reached lonca mcp. If no ToolCall announced it, the session's hooks are off.
type MCPCall struct {
	Tool string `json:"tool"`
}

// Kind implements Op.
func (*MCPCall) Kind() Kind { return "mcp.call" }

// HookStop is an agent about to stop. A denial sends it back to work.
type HookStop struct {
	Unpushed bool `json:"unpushed,omitempty"`
}

// Kind implements Op.
func (*HookStop) Kind() Kind { return "hook.stop" }

// Asked implements Witnessed.
func (*HookStop) Asked() Op { return &HookStop{} }
