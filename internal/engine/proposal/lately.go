package proposal

import (
	"errors"
	"slices"

	"lonca.dev/lonca/internal/base/recent"
	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// "Lately" is the last maxLateCommits by first parent, or as many as change maxLateBytes of code.
// It does not reach back to a commit that starts the tree anew.
const (
	maxLateCommits = 64
	maxLateBytes   = 16 << 20
)

// rewording is what an edit does to the words of a file of code.
type rewording struct {
	object.Delta
	family string
	// gained counts the copies that it adds of each word. Lost holds the words of
	// which it removes copies, and for each whether the code has none left.
	gained map[string]int
	lost   map[string]bool
}

// step is what leads from one tree to another.
type step struct {
	files []rewording
	bytes int
	// anew means that the second tree starts anew, and then there are no files.
	anew bool
}

// steps spares each push the reading of what the ones before it read.
// The names of two trees fix their step, so what this holds changes no result.
var steps = recent.New[[2]object.ID](64<<20, step.size)

// size is about the memory that s takes. The cache has room for the largest, and so a small one
// counts for more than it is: only the latest are asked for again.
func (s step) size() int {
	const least, perFile, perWord = 64 << 10, 512, 64
	bytes := least
	for _, w := range s.files {
		bytes += perFile + perWord*(len(w.gained)+len(w.lost))
	}
	return bytes
}

// lateSteps returns what has lately led to a commit, newest first.
func lateSteps(r object.Reader, id object.ID) ([]step, error) {
	var late []step
	c, err := object.ReadCommit(r, id)
	for bytes := 0; err == nil && len(c.Parents) > 0 && len(late) < maxLateCommits && bytes < maxLateBytes; {
		tree := c.Tree
		if c, err = object.ReadCommit(r, c.Parents[0]); err != nil {
			break
		}
		var s step
		if s, err = stepBetween(r, c.Tree, tree); err != nil || s.anew {
			break
		}
		late = append(late, s)
		bytes += s.bytes
	}
	if errors.Is(err, object.ErrMissing) { // an import may be shallow
		return late, nil
	}
	return late, err
}

func stepBetween(r object.Reader, from, to object.ID) (step, error) {
	return steps.Load([2]object.ID{from, to}, func() (step, error) { return readStep(r, from, to) })
}

// startsAnew reports whether a tree has other content in the place of all of an earlier one's.
// What it holds is then no edit of that, and its names owe nothing to it.
func startsAnew(r object.Reader, from, to object.ID) (bool, error) {
	before, err := object.ReadTree(r, from)
	if err != nil {
		return false, err
	}
	after, err := object.ReadTree(r, to)
	if err != nil || len(before) == 0 || len(after) == 0 {
		return false, err
	}
	names := make(map[string]bool)
	for _, e := range before {
		names[e.Name] = true
	}
	return !slices.ContainsFunc(after, func(e object.Entry) bool { return names[e.Name] }), nil
}

// readStep compares two trees. It finds nothing if they differ in too many files.
func readStep(r object.Reader, from, to object.ID) (step, error) {
	if anew, err := startsAnew(r, from, to); anew || err != nil {
		return step{anew: anew}, err
	}
	var s step
	deltas, err := diffIfFew(r, from, to, maxCheckedFiles)
	if err != nil {
		return s, err
	}
	for _, d := range deltas {
		if symbols.Family(d.Path) == "" || s.bytes >= maxLateBytes {
			continue
		}
		blobs, err := readBlobs(r, d.Old, d.New)
		if err != nil {
			return s, err
		}
		s.bytes += len(blobs[0].Data) + len(blobs[1].Data)
		if max(len(blobs[0].Data), len(blobs[1].Data)) <= symbols.MaxBytes {
			s.files = append(s.files, reword(d, blobs[0].Data, blobs[1].Data))
		}
	}
	return s, nil
}

func reword(d object.Delta, before, after []byte) rewording {
	net := make(map[string]int)
	for line, copies := range merge.NetLines(before, after) {
		for word := range symbols.Words([]byte(line)) {
			if !isNumber(word) {
				net[string(word)] += copies
			}
		}
	}
	w := rewording{d, symbols.Family(d.Path), make(map[string]int), make(map[string]bool)}
	for word, n := range net {
		if n > 0 {
			w.gained[word] = n
		} else if n < 0 {
			w.lost[word] = true
		}
	}
	unseen := len(w.lost)
	for word := range symbols.CodeWords(d.Path, after) {
		if unseen == 0 {
			break
		}
		if w.lost[string(word)] {
			w.lost[string(word)] = false
			unseen--
		}
	}
	return w
}
