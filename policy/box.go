package policy

import (
	"slices"
	"strings"

	"lonca.dev/lonca/internal/oplog"
)

// reasonNotRun denies a session that has yet to be started by lonca run.
const reasonNotRun = "not_run"

// Box is what decides whether lonca run can vouch for a session's work.
type Box struct {
	// Used is whether the session has asked for anything.
	Used bool `json:",omitempty"`
	// Outside are the files and directories of its workspace that were written while no box was open.
	Outside []oplog.Path `json:",omitempty"`
	// Hosts are those of the models of the harnesses that it has been run with.
	Hosts []string `json:",omitempty"`
	// Admitted are those that a person has let it reach, with taint.
	Admitted []string `json:",omitempty"`
}

// note records one of the session's own operations.
func (b *Box) note(e *oplog.Entry) {
	b.Used = b.Used || !slices.Contains(e.Decision.Reasons, reasonNotRun)
}

// vouch returns how the session stands toward facts, given what was written outside its box.
func (b *Box) vouch(seen Observed, facts *oplog.Facts) Observed {
	if len(b.Outside) > 0 && slices.ContainsFunc(slices.Concat(facts.Paths(), facts.Passing), b.isOutside) {
		seen.Level = Unobserved
	}
	return seen
}

func (b *Box) isOutside(path oplog.Path) bool {
	return slices.ContainsFunc(b.Outside, func(outside oplog.Path) bool {
		return outside == "." || path == outside || strings.HasPrefix(string(path), string(outside)+"/")
	})
}
