package policy

import (
	"path"
	"slices"

	"lonca.dev/lonca/internal/oplog"
)

// reasonNotRun denies a session that has yet to be started by lonca run.
const reasonNotRun = "not_run"

// Box is what decides whether lonca run can vouch for a session's work.
type Box struct {
	// Used is whether the session has asked for anything.
	Used bool `json:",omitempty"`
	// Outside are the files and directories of its workspace that were written while no box was open.
	// Since format 2 they are veiled.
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
	if len(b.Outside) > 0 && b.holdsOutside(slices.Concat(facts.Paths(), facts.Passing)) {
		seen.Level = Unobserved
	}
	return seen
}

// holdsOutside reports whether one of files, or a directory above it, was written outside the box.
func (b *Box) holdsOutside(files []oplog.Path) bool {
	outside := make(map[oplog.Path]bool)
	var salts []oplog.SessionID
	for _, p := range b.Outside {
		outside[p] = true
		if salt, veiled := p.Salt(); veiled && !slices.Contains(salts, salt) {
			salts = append(salts, salt)
		}
	}
	seen := make(map[oplog.Path]bool)
	for _, p := range files {
		for ; !seen[p]; p = oplog.Path(path.Dir(string(p))) {
			seen[p] = true
			if outside[p] || slices.ContainsFunc(salts, func(s oplog.SessionID) bool { return outside[p.Veiled(s)] }) {
				return true
			}
		}
	}
	return false
}
