package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

// Harness is the profile of one agent harness: how to set it up, read its hook
// events and answer them. docs/agents.md describes each field.
type Harness struct {
	// Extends names a shipped profile that supplies whatever this one leaves out.
	Extends string `toml:"extends" json:"extends,omitempty"`
	// Program is the command that starts it.
	Program string `toml:"program" json:"program"`
	// Tried is the version that the live tests run, and empty if the profile follows documentation alone.
	Tried string `toml:"tried" json:"tried,omitempty"`
	// Advice is what a person must still do once it is set up.
	Advice string `toml:"advice" json:"advice,omitempty"`

	// Env, HomeFiles and Hosts are what it needs in a box: the variables to pass, the
	// files to copy from the user's home (relative to it), and the hosts of its model.
	Env       []string `toml:"env" json:"env,omitempty"`
	HomeFiles []string `toml:"home_files" json:"home_files,omitempty"`
	Hosts     []string `toml:"hosts" json:"hosts,omitempty"`
	// HomeKeys are files of the user's home of which only these keys are copied.
	HomeKeys map[string][]string `toml:"home_keys" json:"home_keys,omitempty"`
	// HomeSettings are templates of keys to set in files of the box's home.
	HomeSettings map[string]string `toml:"home_settings" json:"home_settings,omitempty"`
	// Logins are what it needs besides, for each further way to reach a model.
	Logins []Login `toml:"logins" json:"logins,omitempty"`
	// Args go before its own in a box. With one of TaintArgs it can take in text that no hook sees.
	Args      []string `toml:"args" json:"args,omitempty"`
	TaintArgs []string `toml:"taint_args" json:"taint_args,omitempty"`
	// TaintWords are how a command names a host that the harness must be trusted with, and that also serves
	// other people's text. In a box, where the proxy judges all else, a network command with one taints.
	TaintWords []string `toml:"taint_words" json:"taint_words,omitempty"`
	// ProjectVar is the variable that tells hooks where it was started, and
	// EnvFileVar the one that names a file for its shells to run first.
	ProjectVar string `toml:"project_var" json:"project_var,omitempty"`
	EnvFileVar string `toml:"env_file_var" json:"env_file_var,omitempty"`

	// Own are the files that configure it, besides Files, and Scratch the directories that it keeps
	// notes in. Each is absolute, or starts with ~/, or is relative to the workspace.
	Own     []string `toml:"own" json:"own,omitempty"`
	Scratch []string `toml:"scratch" json:"scratch,omitempty"`

	// Files are written into the workspace. Flags do the same job on the command line.
	Files []HarnessFile `toml:"files" json:"files,omitempty"`
	Flags []string      `toml:"flags" json:"flags,omitempty"`

	Input HookInput `toml:"input" json:"input"`
	// Events gives the meaning of each event, by the harness's name for it.
	Events map[string]HookEvent `toml:"events" json:"events"`
	// Tools are matched in order. A tool that matches none is unknown.
	Tools   []Tool      `toml:"tools" json:"tools"`
	Answers HookAnswers `toml:"answers" json:"answers"`
}

// Login is what a box gets if the variables in When are on, and those with a ! before them off.
// Env, ReadOnly and Hosts may name variables, and a host may be a URL.
type Login struct {
	When      []string `toml:"when" json:"when"`
	Env       []string `toml:"env" json:"env,omitempty"`
	HomeFiles []string `toml:"home_files" json:"home_files,omitempty"`
	ReadOnly  []string `toml:"read_only" json:"read_only,omitempty"`
	Hosts     []string `toml:"hosts" json:"hosts,omitempty"`
}

// HarnessFile is a file of configuration. Content is a template.
type HarnessFile struct {
	Path    string `toml:"path" json:"path"`
	Content string `toml:"content" json:"content"`
}

// HookInput names the fields of an event's JSON. A dot steps into an object.
type HookInput struct {
	Event string `toml:"event" json:"event,omitempty"`
	Dir   string `toml:"dir" json:"dir,omitempty"`
	Tool  string `toml:"tool" json:"tool"`
	Args  string `toml:"args" json:"args"`
	Call  string `toml:"call" json:"call,omitempty"`
}

// HookEvent is a moment at which a harness calls its hook.
type HookEvent string

// The moments.
const (
	OnStart    HookEvent = "start"
	BeforeTool HookEvent = "before"
	AfterTool  HookEvent = "after"
	OnStop     HookEvent = "stop"
)

// Tool says what some of a harness's tools do, and which of their arguments say to what.
type Tool struct {
	// Names may end in a *.
	Names []string `toml:"names" json:"names"`
	Kind  ToolKind `toml:"kind" json:"kind"`
	// When, if set, is an argument and the value it must have, as in "server=lonca".
	When    string `toml:"when" json:"when,omitempty"`
	Path    string `toml:"path" json:"path,omitempty"`
	Dir     string `toml:"dir" json:"dir,omitempty"`
	Command string `toml:"command" json:"command,omitempty"`
	URL     string `toml:"url" json:"url,omitempty"`
	// An edit gives the whole Content; or Old text and New, to replace once or All; or a Patch.
	Content string `toml:"content" json:"content,omitempty"`
	Old     string `toml:"old" json:"old,omitempty"`
	New     string `toml:"new" json:"new,omitempty"`
	All     string `toml:"all" json:"all,omitempty"`
	Patch   string `toml:"patch" json:"patch,omitempty"`
}

// ToolKind is what a tool does.
type ToolKind string

// The kinds of tool.
const (
	// ToolInert touches neither files nor the network.
	ToolInert ToolKind = "inert"
	ToolRead  ToolKind = "read"
	ToolEdit  ToolKind = "edit"
	ToolShell ToolKind = "shell"
	ToolWeb   ToolKind = "web"
	// ToolLonca is a tool of lonca mcp, and ToolMCP one of any other server.
	ToolLonca   ToolKind = "lonca"
	ToolMCP     ToolKind = "mcp"
	ToolUnknown ToolKind = "unknown"
)

// HookAnswers are templates for what the hook prints. Where Deny or SendBack
// is empty, the hook exits with status 2 and gives the reason on standard error.
type HookAnswers struct {
	// Allow lets a tool run, and Quiet answers any other event that there is nothing to say to.
	Allow string `toml:"allow" json:"allow,omitempty"`
	Quiet string `toml:"quiet" json:"quiet,omitempty"`
	// Brief gives the agent text at the start, and News after a tool.
	Brief    string `toml:"brief" json:"brief,omitempty"`
	News     string `toml:"news" json:"news,omitempty"`
	Deny     string `toml:"deny" json:"deny,omitempty"`
	SendBack string `toml:"send_back" json:"send_back,omitempty"`
}

// Validate returns an error naming what is wrong in the profile. It may be
// incomplete, having been given a key at a time.
func (h *Harness) Validate() error {
	errs := []error{Hosts(h.Hosts).Validate("hosts")}
	for _, name := range slices.Sorted(maps.Keys(h.Events)) {
		errs = append(errs, oneOf("events."+name, h.Events[name], OnStart, BeforeTool, AfterTool, OnStop))
	}
	for _, t := range h.Tools {
		errs = append(errs, oneOf("a tool's kind", t.Kind, ToolInert, ToolRead, ToolEdit,
			ToolShell, ToolWeb, ToolLonca, ToolMCP, ToolUnknown))
		if t.Kind == ToolShell && t.Command == "" || t.Kind == ToolEdit && t.Path == "" && t.Patch == "" {
			errs = append(errs,
				fmt.Errorf("tools %q must name the argument that holds their command, path or patch", t.Names))
		}
	}
	relative := slices.Concat(h.HomeFiles, slices.Sorted(maps.Keys(h.HomeKeys)),
		slices.Sorted(maps.Keys(h.HomeSettings)))
	for _, login := range h.Logins {
		relative = append(relative, login.HomeFiles...)
	}
	for _, f := range h.Files {
		relative = append(relative, f.Path)
	}
	for _, file := range relative {
		if !fs.ValidPath(file) || file == "." {
			errs = append(errs, fmt.Errorf("%q must be a relative path with no dots for steps", file))
		}
	}
	return errors.Join(errs...)
}
