package rewrite

import (
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"unicode"

	"lonca.dev/lonca/internal/base/recent"
	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
)

// Edits are told apart by line in a file of up to maxLinesOf bytes, among up to maxFilesByLine
// that change together, until there are maxSteps. Any other file only takes a content.
const (
	maxLinesOf     = 1 << 20
	maxFilesByLine = 1000
	maxSteps       = 200_000
)

var seed = maphash.MakeSeed()

// step is the least part of an edit: a line comes or goes, or a file does, or a file takes a mode or a content.
type step struct {
	what  uint64
	comes bool
}

type steps map[step]bool

// edits are steps by path. Their order and their place in the file are left out, so they survive a rebase.
type edits map[string]steps

// editsBetween returns the edits from one commit to another, in the files that wanted accepts.
func editsBetween(r object.Reader, from, to object.ID, wanted func(path string) bool) (edits, error) {
	deltas, err := filesBetween(r, from, to)
	if err != nil {
		return nil, err
	}
	return editsIn(r, deltas, wanted)
}

func filesBetween(r object.Reader, from, to object.ID) ([]object.Delta, error) {
	before, err := object.TreeOf(r, from)
	if err != nil {
		return nil, err
	}
	after, err := object.TreeOf(r, to)
	if err != nil {
		return nil, err
	}
	return object.Diff(r, before, after, proposal.MaxFiles)
}

// knownSteps has those between two versions of a file, which each push of their author's may ask for again.
var knownSteps = recent.New[[2]object.Node](8<<20, func(s steps) int { return 1<<10 + 32*len(s) })

func editsIn(r object.Reader, deltas []object.Delta, wanted func(path string) bool) (edits, error) {
	found := make(edits)
	size := 0
	for _, d := range deltas {
		if !wanted(d.Path) {
			continue
		}
		if len(deltas) > maxFilesByLine || size > maxSteps {
			found[d.Path] = stepsWith(d, nil)
			continue
		}
		done, err := knownSteps.Load([2]object.Node{d.Old, d.New}, func() (steps, error) { return stepsOf(r, d) })
		if err != nil {
			return nil, err
		}
		found[d.Path] = done
		size += len(done)
	}
	return found, nil
}

func anyPath(string) bool { return true }

func stepsOf(r object.Reader, d object.Delta) (steps, error) {
	before, err := textOf(r, d.Old)
	if err != nil {
		return nil, err
	}
	after, err := textOf(r, d.New)
	if err != nil {
		return nil, err
	}
	gained := make(map[uint64]int)
	for line, copies := range merge.NetLines(before, after) {
		// Lines that are only punctuation tell nothing.
		if strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			gained[maphash.String(seed, strings.TrimSpace(line))] += copies
		}
	}
	return stepsWith(d, gained), nil
}

// stepsWith returns the steps of d, which adds so many copies of each line.
func stepsWith(d object.Delta, gained map[uint64]int) steps {
	found := make(steps)
	for line, n := range gained {
		if n != 0 {
			found[step{line, n > 0}] = true
		}
	}
	if len(found) == 0 {
		found[step{maphash.Comparable(seed, d.New), true}] = true
	}
	if d.Old.Exists() != d.New.Exists() {
		found[step{0, d.New.Exists()}] = true
	}
	return found
}

// textOf returns the content of a file, and nothing if it is not told apart by line.
func textOf(r object.Reader, file object.Node) ([]byte, error) {
	if !file.IsRegular() {
		return nil, nil
	}
	if blob, err := object.FindBlob(r, file.ID); err != nil || blob.Size() > maxLinesOf {
		return nil, err
	}
	return object.Read(r, object.TypeBlob, file.ID)
}

// add includes other's steps in e.
func (e edits) add(other edits) {
	for path, more := range other {
		if e[path] == nil {
			e[path] = make(steps, len(more))
		}
		maps.Copy(e[path], more)
	}
}

// within returns the steps of e that other has, and without those that it lacks.
func (e edits) within(other edits) edits  { return e.filter(other, true) }
func (e edits) without(other edits) edits { return e.filter(other, false) }

func (e edits) filter(other edits, present bool) edits {
	kept := make(edits)
	for path, all := range e {
		if present && other[path] == nil {
			continue
		}
		for s := range all {
			if other[path][s] != present {
				continue
			}
			if kept[path] == nil {
				kept[path] = make(steps)
			}
			kept[path][s] = true
		}
	}
	return kept
}

// repeats reports whether e does most of what other does to some file.
func (e edits) repeats(other edits) bool {
	for path, shared := range e.within(other) {
		if 2*len(shared) > len(other[path]) {
			return true
		}
	}
	return false
}

// repeatsMostOf reports whether e does most of all that other does.
func (e edits) repeatsMostOf(other edits) bool { return 2*e.within(other).size() > other.size() }

func (e edits) size() (n int) {
	for _, all := range e {
		n += len(all)
	}
	return n
}

func (e edits) touches(path string) bool { return e[path] != nil }

func (e edits) paths() []string { return slices.Sorted(maps.Keys(e)) }
