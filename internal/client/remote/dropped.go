package remote

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/git/object"
)

// amendment is a move that amended a commit. Rebased is where HEAD stood when the next rebase began.
type amendment struct {
	move
	rebased object.ID
}

// checkDropped refuses a commit in which a rebase has undone an amendment. Git applies an amended commit as a whole,
// so where trunk has the original, what the amendment took out stays in, and Git says nothing of it.
func (h *Helper) checkDropped(ctx context.Context, objects object.Reader, moves []move, commit object.ID) error {
	moves = movesTo(commit, moves)
	if len(rebasedAmendments(moves, nil)) == 0 {
		return nil
	}
	tracked := h.objects.movesOf(ctx, "refs/remotes/"+h.Remote+"/"+h.repo.Branch)
	for _, a := range rebasedAmendments(moves, tracked) {
		// The reflog may name commits that are gone, and the push does not depend on those.
		paths, err := a.undoneIn(objects, commit)
		if err != nil || len(paths) == 0 {
			continue
		}
		return fault.Refusef("%s amended %s, and a rebase has put back what it took out of %s",
			a.made.Short(), a.old.Short(), text.Line(text.List(paths))).
			Hintf("run git diff --binary %s %s -- %s | git apply --3way, commit, and push again;\n"+
				"to leave it in, run git reset --soft %s, and push again",
				a.old.Short(), a.made.Short(), text.Pathspec(paths), commit.Short())
	}
	return nil
}

// movesTo returns the moves of HEAD that led to a commit, without those that were made on other branches meanwhile.
func movesTo(commit object.ID, moves []move) []move {
	var line []move
	away := true
	for _, m := range slices.Backward(moves) {
		switch {
		case away && m.made != commit:
		case m.action == "checkout":
			commit = m.made
			away = true
		default:
			away = false
			line = append(line, m)
		}
	}
	slices.Reverse(line)
	return line
}

// rebasedAmendments returns the amendments that were rebased since the last
// push or reset. Tracked are the moves of the branch on the remote.
func rebasedAmendments(moves, tracked []move) (found []amendment) {
	var rebased object.ID
	for _, m := range slices.Backward(moves) {
		pushed := slices.ContainsFunc(tracked, func(t move) bool {
			return t.made == m.made && strings.HasPrefix(t.action, "update by push")
		})
		switch {
		case strings.HasSuffix(m.action, "(start)"):
			rebased = m.old
		case strings.HasSuffix(m.action, "(finish)"): // it may end on a commit that was pushed earlier
		case pushed, m.action == "reset" && m.subject != "moving to HEAD": // which is git stash's
			return found
		case m.action == "commit (amend)" && !rebased.IsZero():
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
