package rewrite

import (
	"maps"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
)

// amendedRuns returns the recent commits that the push takes the place of. If
// forced is set, it refuses a push that goes round one and does not replace it.
func (q *inquiry) amendedRuns(forced bool) ([]object.ID, error) {
	var amended []object.ID
	done := make(map[object.ID]bool)
	for _, c := range q.landed {
		passedOver := forced && slices.Contains(q.Frontier, c.parent())
		if done[c.id] || !passedOver && len(q.all.within(c.shared)) == 0 && !q.isCopied(c) {
			continue
		}
		run, err := q.runAround(c, done)
		if err != nil {
			return nil, err
		}
		if len(run) == 0 {
			continue
		}
		replaced, err := q.replaces(run)
		if err != nil {
			return nil, err
		}
		if !replaced && passedOver {
			return nil, fault.Refusef("the push leaves out %s, which has landed, and %s is never rewritten",
				describe(run), q.Branch).
				Hintf("to keep it, push without --force;\nto undo it, run %s, git revert %s..%s, and git push",
					text.Pull(q.Branch), run[0].parent().Short(), run[len(run)-1].id.Short())
		}
		if replaced {
			for _, member := range run {
				amended = append(amended, member.id)
			}
		}
	}
	return amended, nil
}

// runAround returns c with the landed commits that lead straight to it and
// from it, as far as the push does not build on them. It marks them done.
func (q *inquiry) runAround(c *commit, done map[object.ID]bool) ([]*commit, error) {
	var run []*commit
	for c != nil && !done[c.id] {
		held, err := q.graph.Contains(q.Frontier, c.id)
		if err != nil {
			return nil, err
		}
		if held {
			break
		}
		done[c.id] = true
		run = slices.Insert(run, 0, c)
		parent := c.parent()
		c = q.find(func(other *commit) bool { return other.id == parent })
	}
	for len(run) > 0 {
		last := run[len(run)-1].id
		next := q.find(func(other *commit) bool { return other.parent() == last && !done[other.id] })
		if next == nil {
			break
		}
		done[next.id] = true
		run = append(run, next)
	}
	return run, nil
}

// find returns the latest landed commit that matches, or nil.
func (q *inquiry) find(match func(*commit) bool) *commit {
	for _, c := range slices.Backward(q.landed) {
		if match(c) {
			return c
		}
	}
	return nil
}

// replaces reports whether the push is a new version of run, and not other work beside it.
func (q *inquiry) replaces(run []*commit) (bool, error) {
	net, err := editsBetween(q.Store, run[0].parent(), run[len(run)-1].id, anyPath)
	if err != nil {
		return false, err
	}
	done := make(map[*commit]edits)
	for _, c := range run {
		if done[c], err = c.edits(anyPath); err != nil {
			return false, err
		}
	}
	copied := slices.ContainsFunc(run, q.isCopied)
	if !copied && !q.squashes(done, net) {
		return false, nil
	}
	missing := net.without(q.all)
	if len(missing) == 0 || q.Forced {
		return true, nil
	}
	dropped := slices.DeleteFunc(slices.Clone(run), func(c *commit) bool {
		return copied && (q.isCopied(c) || len(done[c].within(missing)) == 0)
	})
	if len(dropped) == 0 || q.Fixed {
		return len(dropped) == 0, nil
	}
	return false, fault.Refusef("the push repeats part of %s, which has landed, and leaves out some of its edits to %s",
		describe(run), text.Line(text.List(missing.paths()))).
		Hintf("to undo those on %s, run git push --force origin %s;\nto keep them, run %s and push again",
			q.Branch, text.Quote("HEAD:"+q.Branch), text.Pull(q.Branch))
}

// squashes reports whether the push, by what it does, seems to be made of commits with these edits, net in all.
// Separate pieces of work also share edits, such as an import, so it matters how the work began.
func (q *inquiry) squashes(done map[*commit]edits, net edits) bool {
	repeats := q.all.repeats
	switch {
	case q.Forced:
	case q.Start == wire.StartElsewhere:
		return false
	case q.Start == wire.StartBranch:
		repeats = q.all.repeatsMostOf
	}
	return repeats(net) || slices.ContainsFunc(slices.Collect(maps.Values(done)), repeats)
}

func describe(run []*commit) string {
	first := run[0].id.Short() + " " + text.Quote(text.Line(run[0].Subject()))
	if len(run) > 1 {
		return first + " with " + text.Count(len(run)-1, "later commit")
	}
	return first
}
