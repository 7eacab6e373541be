package policy

import (
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// Level is how well a session is watched.
type Level string

// The levels, from the weakest.
const (
	// Unobserved sessions are known only by their pushes.
	Unobserved Level = "unobserved"
	// Hooks report each tool call, from a configuration that the agent could edit.
	Hooks Level = "hooks"
	// HooksSandbox is hooks and a sandbox that the agent cannot switch off.
	HooksSandbox Level = "hooks_sandbox"
	// Isolated sessions run in a box whose only way out is the proxy.
	Isolated Level = "isolated"
)

// proves reports whether a session at this level that shows no taint has none.
func (l Level) proves() bool { return l == HooksSandbox || l == Isolated }

// MaxWritten bounds the files remembered of one session. Further ones count as unobserved.
const MaxWritten = 20000

// Observation is what has been seen of a session.
type Observation struct {
	Level Level
	// Taint is the first outside text that the session took in.
	Taint Taint `json:",omitzero"`
	// Expected sessions were given hooks or have reported through them, so they answer for every write.
	Expected bool `json:",omitempty"`
	// Hooked is set by the first hook event, and Unhooked, for good, by a call that had none.
	Hooked   bool `json:",omitempty"`
	Unhooked bool `json:",omitempty"`
	// Locked means that the daemon found the hooks and the sandbox out of the agent's reach.
	Locked bool `json:",omitempty"`
	// Written are the files that observed tools wrote.
	Written map[oplog.Path]bool `json:",omitempty"`
	// Announced is how many calls to Lonca's own tools hooks have reported that have yet to arrive.
	Announced int `json:",omitempty"`
	// SentBack is how many times in a row the agent has been kept from stopping.
	SentBack int `json:",omitempty"`
}

// Taint says where outside text came from. The entry Seq has the details.
type Taint struct {
	Source string
	Seq    oplog.Seq
}

// Observed is what had been seen of a session when it pushed. A change is judged
// by it, since nothing later can have shaped its content.
type Observed struct {
	Level   Level
	Tainted bool
	// Source is that of the taint.
	Source string `json:",omitempty"`
	// Unwritten are the first of the change's files that no observed tool wrote.
	Unwritten []oplog.Path `json:",omitempty"`
}

func newObservation(launch oplog.Launch) Observation {
	if launch.Isolated {
		return Observation{Level: Isolated}
	}
	return Observation{Level: Unobserved, Expected: launch.Harness != ""}
}

// inherit returns the observation of a new sub-session, whose own hooks have yet to be heard from.
func (o *Observation) inherit() Observation {
	child := Observation{Level: o.Level, Taint: o.Taint, Expected: o.Expected, Unhooked: o.Unhooked}
	child.setLevel()
	return child
}

// Tainted reports whether the session has taken in text from outside.
func (o *Observation) Tainted() bool { return o.Taint.Seq != 0 }

// lock records whether the hooks and the sandbox are out of the agent's reach.
// While they are, a session whose hooks report is at HooksSandbox.
func (o *Observation) lock(locked bool) {
	o.Locked = locked
	o.setLevel()
}

// noteHook notes a hook event.
func (o *Observation) noteHook() {
	o.Expected = true
	o.Hooked = true
	o.setLevel()
}

func (o *Observation) setLevel() {
	switch {
	case o.Level == Isolated:
	case !o.Hooked || o.Unhooked:
		o.Level = Unobserved
	case o.Locked:
		o.Level = HooksSandbox
	default:
		o.Level = Hooks
	}
}

func (o *Observation) wrote(files []oplog.Path) {
	for _, file := range files[:min(len(files), MaxWritten-len(o.Written))] {
		if o.Written == nil {
			o.Written = make(map[oplog.Path]bool)
		}
		o.Written[file] = true
	}
}

// taint marks a session and its descendants for good. Source says where the text came from, and is public.
func (s *State) taint(session *Session, source string) {
	if session.Launch.Isolated { // all the sessions of one box share its files
		session = s.root(session)
	}
	if session.Observation.Tainted() {
		return
	}
	for member := range s.Subtree(session) {
		if !member.Observation.Tainted() {
			member.Observation.Taint = Taint{Source: source, Seq: s.Head.Seq}
		}
	}
}

// observed returns how the session stands toward the given files.
func (o *Observation) observed(facts *oplog.Facts) Observed {
	seen := Observed{Level: o.Level, Tainted: o.Tainted(), Source: o.Taint.Source}
	if !o.Expected || o.Level == Isolated {
		return seen
	}
	for _, file := range facts.Files {
		if !o.Written[file.Path] && !o.Written[file.Was] && len(seen.Unwritten) < maxReasons {
			seen.Unwritten = append(seen.Unwritten, file.Path)
		}
	}
	return seen
}

// believes reports whether a session at that level that shows no taint is taken to have none.
func (s *State) believes(level Level) bool {
	rules := s.Policy.Settings.Observation
	return level.proves() || rules.Unobserved == settings.Allow ||
		level == Hooks && rules.EditableHooks == settings.Allow
}

func (j *judgement) judgeObservation(c *Change) {
	level := c.Observed.Level
	switch session := j.Sessions[c.Session]; {
	case j.believes(level):
	case level == Unobserved && session != nil && session.Observation.Level == Isolated:
		j.escalate("unobserved", "", 1).
			sayf("the change has files that were written outside the session's box, so a person reviews it")
	case level == Unobserved:
		j.escalate("unobserved", "", 1).sayf("the session is unobserved, so a person reviews its changes")
	default:
		j.escalate("editable_hooks", "", 1).sayf("the agent could edit its hooks, so a person reviews its changes")
	}
	for _, file := range c.Observed.Unwritten {
		j.escalate("unobserved_write", string(file), 1).sayf("no observed tool wrote %s", file)
	}
	if level.proves() || j.Policy.Settings.Observation.UnobservedCritical == settings.Escalate {
		return
	}
	reached := criticalIn(c.Findings.Critical)
	for _, file := range slices.Concat(c.Facts.Paths(), c.Facts.Passing) {
		if _, ok := reached[file]; ok || j.Policy.Critical.Names(file.Raw()) {
			j.deny("unobserved_critical", string(file)).
				sayf("%s is a critical path, and nothing proves what a session at level %s has read", file, level).
				hintf("leave it out of every commit that you push, or ask a person for a session inside lonca run")
		}
	}
}
