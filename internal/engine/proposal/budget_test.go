package proposal_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// counting is an Outliner that adds up the bytes that it is asked for.
type counting struct{ bytes atomic.Int64 }

func (c *counting) Outline(path string, blob object.Object) (*symbols.Unit, error) {
	c.bytes.Add(int64(len(blob.Data)))
	return symbols.Parse(path, blob.Data)
}

// factsBetween returns those of a change from one set of files to another, by path.
func factsBetween(t *testing.T, outliner proposal.Outliner, before, after map[string]string) map[string]oplog.FileFact {
	objects := object.NewOverlay(nil)
	var trees []object.ID
	for _, files := range []map[string]string{before, after} {
		var deltas []object.Delta
		for path, text := range files {
			node := object.Node{Mode: object.ModeFile, ID: objects.Write(object.TypeBlob, []byte(text))}
			deltas = append(deltas, object.Delta{Path: path, New: node})
		}
		tree, err := object.Patch(objects, object.ID{}, deltas)
		if err != nil {
			t.Fatal(err)
		}
		trees = append(trees, tree)
	}
	who := object.Ident{Name: "A", Email: "a@example.com"}
	base := object.Commit{Tree: trees[0], Author: who, Committer: who}
	facts, err := proposal.Between(objects, outliner, objects.Write(object.TypeCommit, base.Bytes()), trees[1])
	if err != nil {
		t.Fatal(err)
	}
	byPath := make(map[string]oplog.FileFact)
	for _, f := range facts.Files {
		byPath[f.Path.Raw()] = f
	}
	return byPath
}

func TestAFileThatOnlyMovesIsParsedIfItsTestsMayBeLost(t *testing.T) {
	const python, script = "def test_a():\n    assert 1\n", "it('adds', () => {\n  expect(1)\n})\n"
	for _, c := range []struct {
		from, to, text string
		parsed, lost   bool
	}{
		{"old/cart.py", "new/cart.py", "def total():\n    return 1\n", false, false},
		{"old/test_a.py", "new/test_a.py", python, false, false},
		{"old/cart.ts", "new/cart.ts", "export const a = 1\n", false, false},
		{"old/test_a.py", "old/a.py", python, true, true},
		{"old/test_a.py", "build/test_a.py", python, true, true},
		{"e2e/a.ts", "old/a.ts", script, true, true},
		{"a_test.go", "a_windows_test.go", "package a\n\nfunc TestA(t *testing.T) { t.Log() }\n", true, true},
		{"old/a.test.ts", "test/a.test.ts", script, true, false},
	} {
		var outliner counting
		moved := factsBetween(t, &outliner, map[string]string{c.from: c.text}, map[string]string{c.to: c.text})[c.to]
		if parsed := outliner.bytes.Load() > 0; moved.From.Raw() != c.from || parsed != c.parsed ||
			(len(moved.Symbols) > 0) != c.lost {
			t.Errorf("%s to %s: parsed is %t, with the facts %+v", c.from, c.to, parsed, moved)
		}
	}
}

func TestPastTheBudgetFilesAreLeasedWholeAndTheirTestsStillCount(t *testing.T) {
	const test = "def test_a():\n    assert 1\n"
	before := map[string]string{"z/test_skipped.py": test, "z/test_deleted.py": test + "#\n", "z/cart.py": "a = 1\n"}
	after := map[string]string{"z/test_skipped.py": "@pytest.mark.skip\n" + test + "    pytest.skip()\n", "z/cart.py": "a = 2\n"}
	filler := strings.Repeat("x", 3<<20)
	for i := range 10 {
		before[fmt.Sprintf("a/%d.md", i)] = fmt.Sprintln("# Old", i, "\n", filler)
		after[fmt.Sprintf("a/%d.md", i)] = fmt.Sprintln("# New", i, "\n", filler)
		before[fmt.Sprintf("b/%d.md", i)] = fmt.Sprintln("# Gone", i, "\n", filler)
	}
	var outliner counting
	facts := factsBetween(t, &outliner, before, after)
	// Each is asked for once to warm the outliner, and once more.
	if bytes := outliner.bytes.Load(); bytes > 2*36<<20 {
		t.Errorf("%d bytes were outlined", bytes)
	}
	if first, last := facts["a/0.md"], facts["z/cart.py"]; first.Whole != "" || last.Whole != oplog.WholeTooLarge {
		t.Errorf("the first is %+v, and the last %+v", first, last)
	}
	for path, want := range map[string]oplog.TestLoss{
		"z/test_skipped.py": oplog.TestSkipped, "z/test_deleted.py": oplog.TestDeleted,
	} {
		if got := facts[path].Symbols; len(got) != 1 || got[0].Test != want {
			t.Errorf("%s has %+v", path, got)
		}
	}
}
