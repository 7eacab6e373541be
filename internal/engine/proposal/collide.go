package proposal

import (
	"errors"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Collide returns where two edits to one file conflict, so that the queue could not land
// both on the tree trunk. The edits may start from different versions. If theirs does
// not fit the version that mine starts from, nothing is known, and it returns none.
func Collide(o *object.Overlay, outliner Outliner, trunk object.ID, mine, theirs object.Delta) ([]oplog.Symbol, error) {
	var trees [4]object.ID
	for i, node := range []object.Node{mine.Old, mine.New, theirs.Old, theirs.New} {
		tree, err := object.Patch(o, trunk, []object.Delta{{Path: mine.Path, New: node}})
		if _, clash := errors.AsType[*object.ClashError](err); clash {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		trees[i] = tree
	}
	record := oplog.Merge{MergeRule: oplog.MergeRule{Joined: true}}
	first, err := Rebase(o, outliner, Trees{Base: trees[2], Trunk: trees[0], Pushed: trees[3]}, &record)
	if _, conflict := errors.AsType[*ConflictError](err); conflict {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_, err = Rebase(o, outliner, Trees{Base: trees[0], Trunk: first, Pushed: trees[1]}, &record)
	if conflict, ok := errors.AsType[*ConflictError](err); ok {
		return conflict.Symbols, nil
	}
	return nil, err
}
