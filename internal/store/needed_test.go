package store

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/store/vault"
)

// randomTree writes a tree from so few names and contents that files and directories move, swap and come back.
func randomTree(random *rand.Rand, objects *object.Overlay, prior object.Tree, depth int) object.ID {
	var tree object.Tree
	for i, name := range []string{"a", "b", "c"} {
		var node object.Node
		if prior != nil {
			node = prior[i].Node
		}
		switch {
		case node.Exists() && random.IntN(3) > 0:
		case depth > 0 && random.IntN(4) > 0:
			below, _ := object.ReadTree(objects, node.ID) // a file has no entries
			node = object.Node{Mode: object.ModeDir, ID: randomTree(random, objects, below, depth-1)}
		default:
			content := fmt.Append(nil, random.IntN(30))
			node = object.Node{Mode: object.ModeFile, ID: objects.Write(object.TypeBlob, content)}
		}
		tree = append(tree, object.Entry{Name: name, Node: node})
	}
	objects.Add(tree.Object())
	return tree.Object().ID
}

// randomHistory writes commits that fork and merge, with dates in any order.
func randomHistory(random *rand.Rand, objects *object.Overlay) []object.ID {
	var commits []object.ID
	for range 20 {
		var parents string
		var prior object.Tree
		if len(commits) > 0 {
			first := commits[len(commits)-1-random.IntN(min(len(commits), 2))]
			parents = fmt.Sprintf("parent %s\n", first)
			if second := commits[random.IntN(len(commits))]; second != first && random.IntN(4) == 0 {
				parents += fmt.Sprintf("parent %s\n", second)
			}
			tree, _ := object.TreeOf(objects, first) // it was written here
			prior, _ = object.ReadTree(objects, tree)
		}
		ident := fmt.Sprintf("A <a@example.com> %d +0000", 1_800_000_000+random.IntN(1000))
		commit := fmt.Appendf(nil, "tree %s\n%sauthor %s\ncommitter %[3]s\n\nEdit\n",
			randomTree(random, objects, prior, 2), parents, ident)
		commits = append(commits, objects.Write(object.TypeCommit, commit))
	}
	return commits
}

func randomRequest(random *rand.Rand, commits []object.ID) []string {
	some := func(name string) string { return name + " " + commits[random.IntN(len(commits))].String() }
	lines := []string{"thin-pack", some("want"), some("want")}
	for range random.IntN(8) {
		lines = append(lines, some("have"))
	}
	for _, line := range []string{some("shallow"), "deepen 2", "filter blob:none", "filter tree:0"} {
		if random.IntN(8) == 0 {
			return append(lines, line, "done")
		}
	}
	return append(lines, "done")
}

func TestGitFindsAllThatItReadsInAView(t *testing.T) {
	dir := t.TempDir()
	if err := Create(dir, "main"); err != nil {
		t.Fatal(err)
	}
	s, _, err := Open(dir, vault.Key{}, disk.Disk{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		objects := object.NewOverlay(nil)
		commits := randomHistory(random, objects)
		u := Unlanded{Refs: gitdir.Refs{"refs/heads/topic": commits[len(commits)-1]}, Objects: objects.Objects()}
		lines := randomRequest(random, commits)
		in := bytes.NewBufferString("0012command=fetch\n0001")
		if err := writeSection(in, lines); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err := s.UploadPack(t.Context(), Fetch{
			In: in, Out: &out, Scratch: t.TempDir(), Unlanded: func(Asked) (Unlanded, error) { return u, nil },
		})
		if err != nil || !strings.Contains(out.String(), "PACK") {
			t.Errorf("seed %d: no pack for %q: %v", seed, lines, err)
		}
	}
}
