package box

import (
	"slices"

	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
	"lonca.dev/lonca/sandbox"
)

// Explanation is all that is in a box, and what is cut out of that.
type Explanation struct {
	Session  oplog.SessionID `json:"session"`
	Mode     sandbox.Mode    `json:"mode"`
	Command  []string        `json:"command"`
	Dir      string          `json:"dir"`
	Writable []string        `json:"writable"`
	ReadOnly []string        `json:"read_only,omitempty"`
	// Copied are files of the user's home directory, of which the agent gets its own copies.
	Copied []string `json:"copied,omitempty"`
	Hidden []string `json:"hidden"`
	// LeftOut are the parts of the user's PATH that the agent does not get, each with the reason.
	LeftOut   []string `json:"left_out,omitempty"`
	Published []Port   `json:"published,omitempty"`
	// Variables are names only, since the values can be secret.
	Variables []string      `json:"variables"`
	Network   *wire.Network `json:"network,omitempty"`
	sandbox.Limits
}

// Explain describes b.
func (b *Box) Explain() Explanation {
	e := Explanation{
		Session:  b.Session,
		Mode:     b.Mode,
		Command:  b.Spec.Argv,
		Dir:      b.Spec.Dir,
		Writable: b.Spec.Writable,
		Hidden:   b.Spec.Hidden,
		Limits:   b.Spec.Limits.Here(),
	}
	for _, item := range b.Spec.Env {
		e.Variables = append(e.Variables, nameOf(item))
	}
	slices.Sort(e.Variables)
	if b.Mode == sandbox.Closed {
		e.ReadOnly = b.Spec.Readable()
		e.Copied = b.HomeFiles()
		e.LeftOut = b.leftOut()
		e.Published = b.Publish
		e.Network = &b.Plan.Network
	}
	return e
}

func (b *Box) leftOut() []string {
	left := slices.Clone(b.tools.LeftOut)
	for _, path := range slices.Concat(b.tools.Path, b.tools.ReadOnly) {
		if sandbox.WithinAny(path, b.Spec.Hidden) {
			left = append(left, path+" (it is protected, or Lonca's own)")
		}
	}
	slices.Sort(left)
	return slices.Compact(left)
}

// Passed returns the names of the user's variables that come in, and of those set with --env.
func (b *Box) Passed() []string {
	var env variables
	env.set(slices.DeleteFunc(slices.Clone(b.Plan.Env), func(item string) bool { return item != nameOf(item) })...)
	env.set(b.Env...)
	for i, item := range env {
		env[i] = nameOf(item)
	}
	return env
}
