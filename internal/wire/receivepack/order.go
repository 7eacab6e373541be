package receivepack

import (
	"cmp"
	"slices"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
)

// maxWalk is how far back from each ref the others are looked for.
const maxWalk = 1000

// bottomUp sorts refs so that each comes after those that it builds on, and can be stacked on them.
func bottomUp(refs []wire.PushParams, objects object.Reader) {
	if len(refs) < 2 || objects == nil {
		return
	}
	parents := make(map[object.ID][]object.ID)
	beneath := make(map[string]int)
	for _, p := range refs {
		reached := make(map[object.ID]bool)
		for next := []object.ID{p.Commit}; len(next) > 0 && len(reached) < maxWalk; next = next[1:] {
			id := next[0]
			if reached[id] || id.IsZero() {
				continue
			}
			reached[id] = true
			if _, known := parents[id]; !known {
				c, _ := object.ReadCommit(objects, id) // its own push reports what cannot be read
				parents[id] = c.Parents
			}
			next = append(next, parents[id]...)
		}
		for _, other := range refs {
			if reached[other.Commit] {
				beneath[p.Ref]++
			}
		}
	}
	slices.SortStableFunc(refs, func(a, b wire.PushParams) int { return cmp.Compare(beneath[a.Ref], beneath[b.Ref]) })
}
