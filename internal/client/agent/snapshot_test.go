package agent

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/git/object"
)

// doings are what is done to the file $0 in a working tree. Some fail, as to a file that is not there.
var doings = []string{
	`mkdir -p "$(dirname "$0")"; echo "$1" >>"$0"`, `printf "$1\r\n" >>"$0"`, `: >"$0"`, `rm -rf "$0"`,
	`rm -rf "$0"; echo "$1" >"$0"`, `rm -rf "$0"; mkdir "$0"; echo "$1" >"$0/x"`, `rm -rf "$0"; ln -s "$1" "$0"`,
	`chmod +x "$0"`, `git add "$0"`, `git add -N "$0"`, `git rm -rf --cached "$0"`, `git commit -qam Work`,
	`git add -A; git commit -qm Work`, `echo "* text=auto" >.gitattributes`,
	`git config core.fileMode false`, `git config core.autocrlf input`, `echo "$0" >.gitignore`,
	`git config feature.manyFiles true`,
	`git config index.skipHash false; git update-index --split-index`, // without a hash, Git loses a split index
	`rm -rf inner; git init -q inner; git -C inner commit -q --allow-empty -m "$1"`,
	`git stash -q && echo "$1" >"$0" && git add -A && git commit -qm Other && git stash pop`,
}

func TestASnapshotIsWhatGitWouldCommit(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("LONCA_HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	files := []string{"a", "a/x", "b c.txt", "d/e/ç", "d"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 6 {
		root := t.TempDir()
		sh := func(script string, args ...string) (string, error) {
			cmd := exec.Command("sh", append([]string{"-c", script}, args...)...)
			cmd.Dir = root
			cmd.Env = append(os.Environ(), "GIT_AUTHOR_NAME=ada", "GIT_AUTHOR_EMAIL=ada@example.com",
				"GIT_COMMITTER_NAME=ada", "GIT_COMMITTER_EMAIL=ada@example.com")
			out, err := cmd.Output()
			return strings.TrimSpace(string(out)), err
		}
		done := `git init -q; echo start >start`
		if _, err := sh(done); err != nil {
			t.Fatal(err)
		}
		for range 40 {
			script := doings[random.IntN(len(doings))]
			file := files[random.IntN(len(files))]
			_, _ = sh(script, file, string(rune('k'+random.IntN(9)))) // it may not apply
			done += "\n" + strings.ReplaceAll(script, "$0", file)
			want, err := sh(`cp -p .git/index .git/copy || rm -f .git/copy
				export GIT_INDEX_FILE="$PWD/.git/copy"; git add -A && git write-tree`)
			if got := snapshotTree(t, root).String(); err != nil || got != want {
				t.Fatalf("the tree is %s, and Git's %s (%v), after\n%s", got, want, err, done)
			}
		}
	}
}

func snapshotTree(t *testing.T, root string) object.ID {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	w, err := workspace.Find(root)
	check(err)
	d, err := openDraft(t.Context(), w, t.TempDir())
	check(err)
	defer d.objects.Close()
	work, err := d.snapshot(t.Context(), "origin")
	check(err)
	tree, err := object.TreeOf(object.NewOverlay(d.objects, work.Unwritten...), work.Tip())
	check(err)
	return tree
}
