package rewrite

import (
	"errors"

	"lonca.dev/lonca/internal/base/recent"
	"lonca.dev/lonca/internal/git/object"
)

// commit is a commit with what it does to its first parent, which is worked out only as far as it is asked for.
type commit struct {
	id object.ID
	object.Commit
	objects object.Reader
	// shared is what it does to the files that a push and its authors' landed commits both touch.
	// Only an inquiry's own copy has it.
	shared edits
}

func newCommit(r object.Reader, id object.ID, c object.Commit) *commit {
	return &commit{id: id, Commit: c, objects: r}
}

func (c *commit) parent() object.ID {
	if len(c.Parents) == 0 {
		return object.ID{}
	}
	return c.Parents[0]
}

// knownFiles has those of a commit, which each push of its author's asks for again.
var knownFiles = recent.New[object.ID](8<<20, func(files []object.Delta) int { return 128 * len(files) })

// files returns those that c changes, and none if they are more than a push may change, as in an import.
func (c *commit) files() ([]object.Delta, error) {
	return knownFiles.Load(c.id, func() ([]object.Delta, error) {
		deltas, err := filesBetween(c.objects, c.parent(), c.id)
		if errors.Is(err, object.ErrTooLarge) {
			return nil, nil
		}
		return deltas, err
	})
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
