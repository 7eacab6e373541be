package object_test

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lonca.dev/lonca/internal/git/object"
)

func file(o *object.Overlay, content string) object.Node {
	return object.Node{Mode: object.ModeFile, ID: o.Write(object.TypeBlob, []byte(content))}
}

func drawTree(t *rapid.T, o *object.Overlay) object.ID {
	var root object.ID
	paths := rapid.SampledFrom([]string{"a", "a/b", "a/b/c", "a.go", "a-b/c", "a0", "b", "b/a", "c/d/e"})
	for _, path := range rapid.SliceOf(paths).Draw(t, "paths") {
		node := file(o, rapid.StringN(0, 1, 4).Draw(t, "content"))
		if next, err := object.Patch(o, root, []object.Delta{{Path: path, New: node}}); err == nil {
			root = next
		}
	}
	root, _ = object.Patch(o, root, nil)
	return root
}

func TestPatchAppliesDiff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := object.NewOverlay(nil)
		from := drawTree(t, o)
		to := drawTree(t, o)
		deltas, err := object.Diff(o, from, to, 100)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := object.Patch(o, from, deltas); err != nil || got != to {
			t.Fatalf("Patch = %s, %v; want %s", got, err, to)
		}
		for _, obj := range o.Objects() {
			if err := object.Check(obj); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestPatchRefusesClashes(t *testing.T) {
	o := object.NewOverlay(nil)
	root, _ := object.Patch(o, object.ID{}, []object.Delta{{Path: "dir/a", New: file(o, "")}})
	for _, path := range []string{"dir", "DIR/b", "dir/A", "dir/a/b"} {
		_, err := object.Patch(o, root, []object.Delta{{Path: path, New: file(o, "")}})
		if _, ok := errors.AsType[*object.ClashError](err); !ok {
			t.Errorf("adding %s: %v", path, err)
		}
	}
}

func TestDiffStopsAtATreeBomb(t *testing.T) {
	o := object.NewOverlay(nil)
	node := file(o, "x")
	for range 40 {
		tree := object.Tree{{Name: "a", Node: node}, {Name: "b", Node: node}}.Object()
		o.Add(tree)
		node = object.Node{Mode: object.ModeDir, ID: tree.ID}
	}
	if _, err := object.Diff(o, object.ID{}, node.ID, 1000); !errors.Is(err, object.ErrTooLarge) {
		t.Fatalf("got %v", err)
	}
}

func TestCheckRefusesUnsafeNames(t *testing.T) {
	node := file(object.NewOverlay(nil), "")
	for _, name := range []string{
		".git", ".GIT", ".git. ", "GIT~1", ".g\u200cit", `a\.git`, ".git::$INDEX", "..",
		"a/b", strings.Repeat("n", 256),
	} {
		if object.Check(object.Tree{{Name: name, Node: node}}.Object()) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func FuzzCheckedObjectsParse(f *testing.F) {
	ident := object.Ident{Name: "a", Email: "a@example.com", Unix: 1}
	f.Add(object.Commit{Tree: object.ID{1}, Author: ident, Committer: ident}.Object().Data)
	f.Add(object.Tree{{Name: "a", Node: object.Node{Mode: object.ModeFile, ID: object.ID{1}}}}.Object().Data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := object.ParseCommit(data); err == nil && c.Tree.IsZero() {
			t.Fatal("parsed a commit without a tree")
		}
		if o := object.New(object.TypeTree, data); object.Check(o) == nil {
			if tree, err := object.ParseTree(data); err != nil || tree.Object().ID != o.ID {
				t.Fatalf("a checked tree does not encode to itself: %v", err)
			}
		}
	})
}
