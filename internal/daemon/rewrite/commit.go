package rewrite

import (
	"errors"
	"sync/atomic"

	"lonca.dev/lonca/internal/git/object"
)

// commit is a commit with what it does to its first parent, which is worked out only as far as it is asked for.
type commit struct {
	id object.ID
	object.Commit
	objects object.Reader
	// listed has the result of files, once that is known and if it is small.
	listed *atomic.Pointer[[]object.Delta]
	// shared is what it does to the files that a push and its authors' landed commits both touch.
	// Only an inquiry's own copy has it.
	shared edits
}

func newCommit(r object.Reader, id object.ID, c object.Commit) *commit {
	return &commit{id: id, Commit: c, objects: r, listed: new(atomic.Pointer[[]object.Delta])}
}

func (c *commit) parent() object.ID {
	if len(c.Parents) == 0 {
		return object.ID{}
	}
	return c.Parents[0]
}

// files returns those that c changes, and none if they are more than a push may change, as in an import.
func (c *commit) files() ([]object.Delta, error) {
	if listed := c.listed.Load(); listed != nil {
		return *listed, nil
	}
	deltas, err := filesBetween(c.objects, c.parent(), c.id)
	if errors.Is(err, object.ErrTooLarge) {
		deltas = nil
		err = nil
	}
	if err == nil && len(deltas) <= maxFilesByLine {
		c.listed.Store(&deltas)
	}
	return deltas, err
}

// edits returns what c does to the files that wanted accepts.
func (c *commit) edits(wanted func(path string) bool) (edits, error) {
	deltas, err := c.files()
	if err != nil {
		return nil, err
	}
	return editsIn(c.objects, deltas, wanted)
}

// sharing returns a copy of c whose shared edits are those to the files that wanted accepts.
func (c commit) sharing(wanted func(path string) bool) (_ *commit, err error) {
	c.shared, err = c.edits(wanted)
	return &c, err
}
