package remote

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/git/object"
)

// amendment is a move that amended a commit. Rebased is where HEAD stood when the next rebase began.
type amendment struct {
	move
	rebased object.ID
}

// warnOfDropped tells of each amendment that a rebase has undone. Git applies an amended commit as a whole, so
// where trunk has the original, what the amendment took out stays in, and Git says nothing of it.
func (h *Helper) warnOfDropped(ctx context.Context, objects object.Reader, moves []move, commit object.ID) {
	if len(moves) == 0 || moves[len(moves)-1].made != commit || len(rebasedAmendments(moves, nil)) == 0 {
		return
	}
	tracked := movesOf(ctx, "refs/remotes/"+h.Remote+"/"+h.repo.Branch)
	for _, a := range rebasedAmendments(moves, tracked) {
		// The reflog may name commits that are gone, and the push does not depend on this.
		paths, err := a.undoneIn(objects, commit)
		if err != nil || len(paths) == 0 {
			continue
		}
		specs := make([]string, len(paths))
		for i, path := range paths {
			specs[i] = text.Quote(":(top,literal)" + path)
		}
		h.Report.Warn(fmt.Sprintf("%s amended %s, and a rebase has put back what it took out of %s\n"+
			"to take it out, run git diff --binary %[2]s %[1]s -- %[4]s | git apply --3way, commit, and push again",
			a.made.Short(), a.old.Short(), text.Line(text.List(paths)), strings.Join(specs, " ")))
	}
}

// rebasedAmendments returns the latest amendments of this line of work that
// were rebased before they were pushed. Tracked are the moves of the branch on the remote.
func rebasedAmendments(moves, tracked []move) (found []amendment) {
	const latest = 32
	var rebased object.ID
	for _, m := range slices.Backward(moves[max(0, len(moves)-latest):]) {
		pushed := slices.ContainsFunc(tracked, func(t move) bool {
			return t.made == m.made && strings.HasPrefix(t.action, "update by push")
		})
		switch {
		case m.action == "checkout", m.action == "reset" && m.old != m.made,
			pushed && !rebased.IsZero() && m.made == rebased:
			return found
		case strings.HasSuffix(m.action, "(start)"):
			rebased = m.old
		case m.action == "commit (amend)" && !rebased.IsZero() && !pushed:
			found = append(found, amendment{m, rebased})
		}
	}
	return found
}

// undoneIn returns the files in which a commit has all that a took out, though the rebase began without it.
func (a amendment) undoneIn(objects object.Reader, commit object.ID) ([]string, error) {
	const maxFiles = 1000
	var trees [4]object.ID
	for i, id := range []object.ID{a.old, a.made, a.rebased, commit} {
		var err error
		if trees[i], err = object.TreeOf(objects, id); err != nil {
			return nil, err
		}
	}
	deltas, err := object.Diff(objects, trees[0], trees[1], maxFiles)
	if err != nil {
		return nil, err
	}
	before := object.NewIndex(objects, trees[2])
	after := object.NewIndex(objects, trees[3])
	var paths []string
	for _, d := range deltas {
		was, err := before.File(d.Path)
		if err != nil {
			return nil, err
		}
		is, err := after.File(d.Path)
		if err != nil {
			return nil, err
		}
		if back, err := putsBack(objects, d, was, is); err != nil {
			return nil, err
		} else if back {
			paths = append(paths, d.Path)
		}
	}
	return paths, nil
}

// putsBack reports whether the step from was to is restores all that d takes out of a file.
func putsBack(objects object.Reader, d object.Delta, was, is object.Node) (bool, error) {
	if was == is || !d.Old.IsRegular() || !is.IsRegular() {
		return false, nil
	}
	if is == d.Old {
		return true, nil
	}
	const original, amended, before, after = 0, 1, 2, 3
	var lines [4]map[string]int
	for i, node := range []object.Node{d.Old, d.New, was, is} {
		var err error
		if lines[i], err = countLines(objects, node); err != nil {
			return false, err
		}
	}
	back := false
	for line, n := range lines[original] {
		if n <= lines[amended][line] {
			continue
		}
		if lines[after][line] <= lines[before][line] {
			return false, nil
		}
		back = true
	}
	return back, nil
}

// countLines counts the copies of each line of a file, other than blank ones.
func countLines(objects object.Reader, file object.Node) (map[string]int, error) {
	if !file.IsRegular() {
		return nil, nil
	}
	data, err := object.Read(objects, object.TypeBlob, file.ID)
	counts := make(map[string]int)
	for line := range bytes.Lines(data) {
		counts[string(bytes.TrimSpace(line))]++
	}
	delete(counts, "")
	return counts, err
}
