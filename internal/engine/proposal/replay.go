package proposal

import (
	"errors"
	"slices"

	"lonca.dev/lonca/internal/git/object"
)

// ErrNotLinear is for commits that do not each follow one other.
var ErrNotLinear = errors.New("its commits include a merge")

// Replay makes the commits of h again on top of the commit onto, as git rebase does, and returns the last.
// It writes them to objects. If one does not merge, the error is a *ConflictError.
func Replay(objects *object.Overlay, outliner Outliner, h History, onto object.ID) (object.ID, error) {
	b := baseMaker{objects, NewGraph(objects), &parser{outliner: outliner}}
	if slices.ContainsFunc(h.Commits, func(c Pushed) bool { return len(c.Parents) != 1 }) {
		return object.ID{}, ErrNotLinear
	}
	for _, c := range slices.Backward(h.Commits) {
		tree, err := b.mergeTrees(c.Parents[0], onto, c.ID)
		if err != nil {
			return object.ID{}, err
		}
		made := object.Commit{
			Tree: tree, Parents: []object.ID{onto}, Author: c.Author, Committer: c.Committer, Message: c.Message,
		}
		onto = objects.Write(object.TypeCommit, made.Bytes())
	}
	return onto, nil
}
