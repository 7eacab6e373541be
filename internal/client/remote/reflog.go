package remote

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
)

// movesOf returns the latest moves of a ref, oldest first. The gate can do without them, so a
// reflog that cannot be read is an empty one. Reading its file saves every push the start of a Git.
func (l *local) movesOf(ctx context.Context, ref string) []move {
	const tail = 32 << 10
	file, err := os.Open(filepath.Join(l.dir, "logs", ref))
	if err != nil {
		return l.askForMoves(ctx, ref)
	}
	defer file.Close()
	_, _ = file.Seek(-tail, io.SeekEnd) // a shorter file is read from its start
	log, _ := io.ReadAll(file)
	return movesIn(log)
}

// askForMoves has Git list a reflog that is kept otherwise: in a reftable, or with the main work tree.
// Git does not print where a move began, so that is taken to be where the one before it ended.
func (l *local) askForMoves(ctx context.Context, ref string) []move {
	log, _ := l.git.Run(ctx, "log", "--walk-reflogs", "--max-count=200", "--no-show-signature",
		"--format=%H %H %x09%gs", ref, "--")
	moves := movesIn([]byte(log))
	slices.Reverse(moves)
	for i := 1; i < len(moves); i++ {
		moves[i].old = moves[i-1].made
	}
	return moves
}

// move is one line of a reflog. Its action is Git's word for what happened, as in "commit (amend)".
type move struct {
	old, made       object.ID
	action, subject string
}

// movesIn reads lines of the form "OLD NEW WHO WHEN\tACTION: SUBJECT".
func movesIn(log []byte) (moves []move) {
	for line := range bytes.Lines(log) {
		head, message, _ := bytes.Cut(line, []byte("\t"))
		action, subject, _ := bytes.Cut(bytes.TrimSpace(message), []byte(": "))
		ids := bytes.SplitN(head, []byte(" "), 3)
		m := move{action: string(action), subject: string(subject)}
		if len(ids) == 3 && m.old.UnmarshalText(ids[0]) == nil && m.made.UnmarshalText(ids[1]) == nil {
			moves = append(moves, m)
		}
	}
	return moves
}

// copiesIn returns the commits that Git has made from others: an
// amended one with its original, and a picked one with none.
func copiesIn(moves []move) map[object.ID]object.ID {
	copies := make(map[object.ID]object.ID)
	for _, m := range moves {
		if m.old == m.made {
			continue
		}
		switch m.action[strings.LastIndexByte(m.action, ' ')+1:] {
		case "(amend)":
			copies[m.made] = m.old
		case "cherry-pick", "(cherry-pick)", "(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)":
			copies[m.made] = object.ID{}
		}
	}
	return copies
}

// startOf returns how the work that ends in commit began, as far as the moves of HEAD tell.
func startOf(commit object.ID, moves []move) wire.Start {
	made := slices.IndexFunc(moves, func(m move) bool { return m.made == commit })
	if made < 0 && len(moves) > 0 {
		return wire.StartElsewhere
	}
	for _, m := range slices.Backward(moves[:made+1]) {
		if m.action == "checkout" {
			return wire.StartBranch
		}
		if m.action != "commit" && m.old != m.made {
			break
		}
	}
	return ""
}
