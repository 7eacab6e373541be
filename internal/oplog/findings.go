package oplog

import "lonca.dev/lonca/internal/git/object"

// Findings are what the daemon found in a push by reading trunk and the policy as well as its objects.
type Findings struct {
	// Trunk is where trunk stood, unless that is the change's base.
	Trunk object.ID `json:"trunk,omitzero"`
	// Critical are the touched files that are critical for another reason than their names.
	Critical []CriticalFile `json:"critical,omitempty"`
	// Markers are the files that gain the markers of a conflict.
	Markers []Path `json:"markers,omitempty"`
	// Trailers are the commits that have a trailer which only the daemon writes.
	Trailers []object.ID `json:"trailers,omitempty"`
}

// CriticalFile says why a file is critical.
type CriticalFile struct {
	Path Path           `json:"path"`
	Why  CriticalGround `json:"why"`
	// By is the file that leads to it, and empty for a check's command.
	By Path `json:"by,omitempty"`
}

// CriticalGround is a reason for that.
type CriticalGround string

// The grounds.
const (
	CriticalLinked    CriticalGround = "linked"
	CriticalImported  CriticalGround = "imported"
	CriticalRun       CriticalGround = "run"
	CriticalSubmodule CriticalGround = "submodule"
	// CriticalOutside is a link that leaves the tree, and CriticalShelter one where critical files would be.
	CriticalOutside CriticalGround = "outside"
	CriticalShelter CriticalGround = "shelter"
)

// Fingerprint is a digest under a private key. It shows the daemon that it has seen a text before, and no one else.
type Fingerprint string

// Trace is what is kept of a change that a person has rejected or redacted, to know its content again.
type Trace struct {
	ChangeRef
	Files []FileTrace `json:"files,omitempty"`
}

// FileTrace is the trace of one version of a file.
type FileTrace struct {
	// Content stands for the whole of it, under any name.
	Content Fingerprint `json:"content,omitempty"`
	// Lines stand for the longest of those that the change adds or removes, with the file's name.
	Lines []Fingerprint `json:"lines,omitempty"`
	// Sample stands for some of the lines that it adds and that are its own, in any file.
	Sample []Fingerprint `json:"sample,omitempty"`
}

// Repeat is a place in which a push has content of a change that left a Trace.
type Repeat struct {
	Change ChangeID `json:"change"`
	Extent Extent   `json:"extent"`
	// Path is the first file that has it, if the commit itself is not there.
	Path Path `json:"path,omitempty"`
}

// Extent is how much a push repeats of a change.
type Extent string

// The extents, from the greatest.
const (
	// RepeatsCommit has the very commit in its history.
	RepeatsCommit Extent = "commit"
	// RepeatsContent has all of its files, or one of them as a new file or in history alone.
	RepeatsContent Extent = "content"
	// RepeatsEdit makes its edit of some file, or one much like it.
	RepeatsEdit Extent = "edit"
)

// Ban keeps the content of a change that is about to be redacted from coming back.
type Ban struct {
	Trace
}

// Kind implements Op.
func (*Ban) Kind() Kind { return "redact.ban" }
