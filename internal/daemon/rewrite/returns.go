package rewrite

import (
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
)

// checkReturns refuses a push in which a pull has met a landed commit with
// another version of itself. Git takes the two for separate work and keeps the
// edits of both: so what the author took out returns, or what trunk has undone.
func (q *inquiry) checkReturns() error {
	merges := slices.ContainsFunc(q.Commits, func(c proposal.Pushed) bool { return len(c.Parents) > 1 })
	if q.Fixed || !merges && !slices.ContainsFunc(q.landed, q.isCopied) {
		return nil
	}
	latest, err := q.graph.Latest(q.Frontier)
	if err != nil || len(latest) == 0 {
		return err
	}
	// What is new is in none of the commits that the push builds on.
	var fresh edits
	for _, base := range latest {
		net, err := editsBetween(q.Objects, base, q.Commits[0].ID, func(path string) bool { return q.theirs[path] })
		if err != nil {
			return err
		}
		if fresh != nil {
			net = net.within(fresh)
		}
		fresh = net
	}
	for _, original := range slices.Backward(q.landed) {
		done, err := original.edits(fresh.touches)
		if err != nil {
			return err
		}
		if len(fresh.within(done)) == 0 && !q.isCopied(original) {
			continue
		}
		if held, err := q.graph.Contains(latest, original.id); err != nil {
			return err
		} else if !held {
			continue
		}
		if err := q.checkUndone(original, done, fresh, latest[0]); err != nil {
			return err
		}
		if err := q.checkCorrected(original, latest[0]); err != nil {
			return err
		}
	}
	return nil
}

// checkUndone refuses if the push does again what original did, and no commit of it was written to do so.
// Done is what original did to the files of fresh.
func (q *inquiry) checkUndone(original *commit, done, fresh edits, base object.ID) error {
	again := fresh.within(done)
	for _, c := range q.pushed {
		if len(again.within(c.shared)) == 0 || q.copies(c, original) {
			continue
		}
		knowing, err := q.graph.Contains(c.Parents, original.id)
		if err != nil {
			return err
		}
		if knowing {
			again = again.without(c.shared)
		}
	}
	if !again.repeats(done) {
		return nil
	}
	return fault.Refusef("the push brings back %s in %s: it has landed before, and %s has undone it since",
		describe([]*commit{original}), text.Line(text.List(again.paths())), q.Branch).
		Hintf("git log %s -- %s shows who undid it, and why;\n"+
			"run git reset --soft %[1]s, take out what should stay undone, commit what is left, and push again",
			base.Short(), text.Pathspec(again.paths()))
}

// checkCorrected refuses if a pushed commit is original with something taken out, and a merge has put that back.
func (q *inquiry) checkCorrected(original *commit, base object.ID) error {
	at := slices.IndexFunc(q.pushed, func(c *commit) bool { return q.copies(c, original) })
	if at < 0 {
		return nil
	}
	done, err := original.edits(anyPath)
	removed := done.without(q.all)
	if err != nil || len(removed) == 0 {
		return err
	}
	corrected := q.pushed[at]
	if follows, err := q.graph.Contains(corrected.Parents, original.id); follows || err != nil {
		return err
	}
	kept, err := editsBetween(q.Objects, original.parent(), q.Commits[0].ID, removed.touches)
	lost := removed.within(kept)
	if err != nil || len(lost) == 0 {
		return err
	}
	return fault.Refusef("%s amends %s, which has landed, and a pull has put back what it took out of %s",
		corrected.id.Short(), describe([]*commit{original}), text.Line(text.List(lost.paths()))).
		Hintf("run git diff --binary %s %s -- %s | git apply --3way, commit, and push again;\n"+
			"to leave it in, run git reset --soft %s, commit what is left, and push again",
			original.id.Short(), corrected.id.Short(), text.Pathspec(lost.paths()), base.Short())
}
