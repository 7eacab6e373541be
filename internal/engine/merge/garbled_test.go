package merge_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"lonca.dev/lonca/internal/engine/merge"
)

// garble deletes, copies, moves and alters lines, with no care for the language.
func garble(t *rapid.T, src []byte) []byte {
	lines := merge.SplitLines(src)
	for range rapid.IntRange(1, 3).Draw(t, "edits") {
		place := rapid.IntRange(0, len(lines)-2)
		from := place.Draw(t, "from")
		to := place.Draw(t, "to")
		line := lines[from]
		switch rapid.IntRange(0, 3).Draw(t, "edit") {
		case 0:
			lines = slices.Delete(lines, from, from+1)
		case 1:
			lines = slices.Insert(lines, to, line)
		case 2:
			lines = slices.Insert(slices.Delete(lines, from, from+1), to, line)
		default:
			lines = slices.Insert(lines, from,
				bytes.ReplaceAll(line, []byte("t"), []byte(rapid.SampledFrom([]string{"x", "y"}).Draw(t, "letter"))))
		}
	}
	return bytes.Join(lines, nil)
}

func TestGarbledEdits(t *testing.T) {
	archive, err := txtar.ParseFile("../symbols/testdata/outlines.txtar")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		file := archive.Files[2*rapid.IntRange(0, len(archive.Files)/2-1).Draw(t, "file")]
		merged(t, file.Name, merge.Texts{file.Data, garble(t, file.Data), garble(t, file.Data)})
	})
}
