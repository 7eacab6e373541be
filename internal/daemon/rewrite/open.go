package rewrite

import (
	"slices"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
)

// Rewrites reports whether p is a new version of the commits of a change that has not landed: it amends or
// rebases one, repeats most of what they do to some file, or is forced and changes the same file.
// Objects must hold those commits too.
func (p Push) Rewrites(change []proposal.Pushed) (bool, error) {
	theirs, err := editsOf(p.Objects, change, anyPath)
	if err != nil {
		return false, err
	}
	ours, err := editsOf(p.Objects, p.Commits, theirs.touches)
	if err != nil {
		return false, err
	}
	if ours.repeats(theirs) || p.Forced && len(ours) > 0 {
		return true, nil
	}
	for _, c := range p.Commits {
		if slices.ContainsFunc(change, func(original proposal.Pushed) bool {
			// A script makes many commits in one second, so the date is not enough.
			return p.amends(c.ID, original.ID) ||
				len(ours) > 0 && c.Author == original.Author && c.Subject() == original.Subject()
		}) {
			return true, nil
		}
	}
	return false, nil
}

// amends reports whether, by the reflog, the commit id was made from original.
func (p Push) amends(id, original object.ID) bool {
	for range len(p.Copies) { // a false reflog may go in circles
		id = p.Copies[id]
		if id == original || id.IsZero() {
			break
		}
	}
	return id == original
}

// editsOf returns what the commits do, apart from merges.
func editsOf(r object.Reader, commits []proposal.Pushed, wanted func(path string) bool) (edits, error) {
	all := make(edits)
	for _, c := range commits {
		if len(c.Parents) > 1 {
			continue
		}
		done, err := newCommit(r, c.ID, c.Commit).edits(wanted)
		if err != nil {
			return nil, err
		}
		all.add(done)
	}
	return all, nil
}
