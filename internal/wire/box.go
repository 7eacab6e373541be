package wire

import (
	"time"

	"lonca.dev/lonca/internal/oplog"
)

// Calls for lonca run and the hardened install.
var (
	// LocateSession returns the name of the repository that has a session.
	LocateSession = Method[SessionRef, string]{Name: "session.locate"}
	// GetPlaces returns where a session was started.
	GetPlaces = Method[SessionRef, oplog.Places]{Name: "session.places"}
	// PlanBox refuses a session that cannot be run as asked. It changes nothing.
	PlanBox = Method[PlanParams, BoxPlan]{Name: "box.plan"}
	// EnterBox turns a person's connection, after its result, into one from inside a session's box.
	EnterBox = Method[EnterBoxParams, None]{Name: "box.enter", Last: true}
	// Download asks whether a box's gateway may get a URL from a registry, and logs that.
	Download = Method[DownloadParams, None]{Name: "box.download"}
	// GetRefusedHosts returns the hosts that live sessions have been refused, and that a person could admit.
	GetRefusedHosts = Method[None, []RefusedHost]{Name: "box.refused"}
	// LockSession has the daemon check the hardened install, and log that for a new session if it holds.
	LockSession = Method[SessionRef, Locked]{Name: "session.lock"}
	// Diagnose asks the daemon what works where it runs.
	Diagnose = Method[None, Diagnosis]{Name: "daemon.diagnose"}
)

// ProxyHost is the name by which a tunnel through the proxy leads to the daemon,
// and ProxyHeader marks the answer as the daemon's.
const (
	ProxyHost   = "lonca.invalid"
	ProxyHeader = "Lonca-Daemon: 1"
)

// SessionRef names a session.
type SessionRef struct {
	Session oplog.SessionID `json:"session"`
}

// PlanParams is what lonca run is about to do.
type PlanParams struct {
	// Session may also be a unique start of an ID, or an agent's name.
	Session  oplog.SessionID `json:"session"`
	Confined bool            `json:"confined,omitempty"`
	// Program is the base name of the command, by which its harness is known.
	Program string `json:"program"`
	// New asks about a session that has yet to start, with this Harness if it has one.
	New     bool   `json:"new,omitempty"`
	Harness string `json:"harness,omitempty"`
}

// BoxPlan is what the session, the policy and the harness's profile put in a box.
type BoxPlan struct {
	Session oplog.SessionID  `json:"session"`
	Agent   string           `json:"agent"`
	Rights  oplog.Capability `json:"rights,omitzero"`
	Places  oplog.Places     `json:"places"`
	// Logged is whether the log already holds a run of the session.
	Logged  bool `json:"logged,omitempty"`
	Tainted bool `json:"tainted,omitempty"`
	// Env are variables, as "NAME" or "NAME=value".
	Env      []string  `json:"env,omitempty"`
	ReadOnly []string  `json:"read_only,omitempty"`
	Checks   BoxChecks `json:"checks"`
	// Harness names the profile that Profile comes from, and some of Env.
	Harness string `json:"harness,omitempty"`
	Profile
	Network Network `json:"network"`
	Limits  Limits  `json:"limits"`
}

// Profile is what a harness needs in a box. Its fields are those of settings.Harness.
type Profile struct {
	Program      string              `json:"program,omitempty"`
	HomeFiles    []string            `json:"home_files,omitempty"`
	HomeKeys     map[string][]string `json:"home_keys,omitempty"`
	HomeSettings map[string]string   `json:"home_settings,omitempty"`
	Hosts        []string            `json:"hosts,omitempty"`
	Logins       []Login             `json:"logins,omitempty"`
	Args         []string            `json:"args,omitempty"`
	TaintArgs    []string            `json:"taint_args,omitempty"`
}

// Login is a settings.Login.
type Login struct {
	When      []string `json:"when"`
	Env       []string `json:"env,omitempty"`
	HomeFiles []string `json:"home_files,omitempty"`
	ReadOnly  []string `json:"read_only,omitempty"`
	Hosts     []string `json:"hosts,omitempty"`
}

// BoxChecks are those of the verification settings by which a box gets what checks have.
type BoxChecks struct {
	Setup      []string      `json:"setup,omitempty"`
	Registries []string      `json:"registries,omitempty"`
	Links      []string      `json:"links,omitempty"`
	Env        []string      `json:"env,omitempty"`
	ReadOnly   []string      `json:"read_only,omitempty"`
	Timeout    time.Duration `json:"timeout"`
	Limits     Limits        `json:"limits"`
}

// Limits are those of the policy's isolation or verification table.
type Limits struct {
	MemoryMiB int64 `json:"memory_mib,omitempty"`
	DiskMiB   int64 `json:"disk_mib,omitempty"`
	Processes int   `json:"processes,omitempty"`
}

// Network is where a session's proxy leads.
type Network struct {
	Trusted []string `json:"trusted"`
	Private []string `json:"private"`
	// Admitted are those that people have let this session reach.
	Admitted []string `json:"admitted,omitempty"`
	// Others is "taint" or "deny".
	Others string `json:"others"`
}

// RefusedHost is a host on no list, and the sessions that have asked for it.
type RefusedHost struct {
	// Host has a port unless that is the web's.
	Host string `json:"host"`
	// Private hosts are addresses of this machine or of its network.
	Private  bool              `json:"private,omitempty"`
	Sessions []oplog.SessionID `json:"sessions"`
	Agents   []string          `json:"agents"`
}

// EnterBoxParams chooses between a box's two ways out.
type EnterBoxParams struct {
	Session oplog.SessionID `json:"session"`
	// Proxy connections speak HTTP, and the others this protocol.
	Proxy bool `json:"proxy,omitempty"`
}

// DownloadParams is what a session's box has asked a registry for.
type DownloadParams struct {
	Session oplog.SessionID `json:"session"`
	URL     string          `json:"url"`
}

// Locked says whether a session's hooks and sandbox are held in place.
type Locked struct {
	Locked bool `json:"locked"`
	// Gaps are what keeps a hardened install from that.
	Gaps []Note `json:"gaps,omitempty"`
}

// Diagnosis is the state of the daemon's machine.
type Diagnosis struct {
	// Sandbox names the back end of checks, unless there is a SandboxProblem.
	Sandbox        string `json:"sandbox,omitempty"`
	SandboxProblem Note   `json:"sandbox_problem,omitzero"`
	// Proxy is the address of the shared proxy, if that is open.
	Proxy string `json:"proxy,omitempty"`
	// Gaps are what keeps a hardened install from locking sessions.
	Gaps []Note `json:"gaps,omitempty"`
}
