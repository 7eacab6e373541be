package queue

import (
	"errors"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
)

// overtaken returns the commits of a push that other changes have brought
// since. A push holds only the objects that the repository lacked at the time.
func overtaken(under object.Reader, pushed []object.Object, change Change) []object.ID {
	var commits []object.ID
	for _, obj := range pushed {
		if obj.Type != object.TypeCommit || slices.Contains(change.Facts.Frontier, obj.ID) {
			continue
		}
		if _, err := under.Read(obj.ID); err == nil {
			commits = append(commits, obj.ID)
		}
	}
	return commits
}

// checkOvertaken gives c a flaw if the landed commits make its base the wrong
// one. Merged from there, it would bring back what has been undone since, or
// lose its own undoing of them.
func (q *Queue) checkOvertaken(c *candidate, objects object.Reader, landed []object.ID, onto object.ID) error {
	if len(landed) == 0 {
		return nil
	}
	if slices.Contains(landed, c.change.Commit) {
		c.flaw = errors.New("its commit has landed already, through another change")
		return nil
	}
	history, err := proposal.ReadHistory(objects, c.change.Commit, func(id object.ID) (bool, error) {
		return slices.Contains(landed, id) || slices.Contains(c.change.Facts.Frontier, id), nil
	})
	if err != nil {
		return err
	}
	for _, base := range history.Frontier {
		if !slices.Contains(landed, base) {
			continue
		}
		rest, facts := c.change, *c.change.Facts
		rest.Facts = &facts
		facts.Base = base
		fresh, err := q.merge(object.NewOverlay(objects), rest, onto)
		if err != nil {
			return err
		}
		// A conflict that the newer base has too is a real one.
		if fresh.tree != c.tree {
			c.flaw = fmt.Errorf("it builds on %s, which has landed since through another change, "+
				"so it must be pushed again", base.Short())
		}
	}
	return nil
}
