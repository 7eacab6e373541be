package hook

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// tree is a working tree. Hooks run outside the harness's sandbox, so its Git
// starts none of the programs that the repository's configuration can name.
type tree struct {
	ctx          context.Context
	root, gitDir string
	git          gitcmd.Git
}

// openTree returns the working tree of w's repository that holds dir, or else w's own.
func openTree(ctx context.Context, w *workspace.Workspace, dir string) *tree {
	if inner, _ := workspace.Find(dir); dir != "" && inner != nil && inner.GitDir == w.GitDir {
		w = inner
	}
	return &tree{ctx: ctx, root: w.Root, gitDir: w.OwnGitDir(), git: gitcmd.In(w.Root).Onlooker()}
}

func (t *tree) status() (gitcmd.Status, error) {
	git, err := t.git.Unfiltered(t.ctx)
	if err != nil {
		return gitcmd.Status{}, err
	}
	return git.Status(t.ctx, t.root, t.gitDir)
}

// committed returns the files in which HEAD differs from where it left trunk. One Git usually finds both.
func (t *tree) committed() []string {
	diff := func(from ...string) ([]string, error) {
		return t.git.Names(t.ctx, "", slices.Concat(
			[]string{"diff-tree", "-r", "-z", "--name-only", "--no-renames"}, from, []string{"HEAD", "--"})...)
	}
	files, err := diff("--merge-base", "refs/remotes/origin/HEAD")
	if err != nil {
		// This fails only before the first commit.
		files, _ = diff(cmp.Or(t.git.ForkPoint(t.ctx), oplog.EmptyTree.ID).String())
	}
	return files
}

// unlanded returns the status and the committed files.
func (t *tree) unlanded() (status gitcmd.Status, committed []string, err error) {
	var both sync.WaitGroup
	both.Go(func() { committed = t.committed() })
	status, err = t.status()
	both.Wait()
	return status, committed, err
}

func (t *tree) work() (uncommitted []oplog.Path, head object.ID, err error) {
	status, committed, err := t.unlanded()
	if len(committed) > 0 {
		head = status.Head
	}
	return pathsOf(status.Files), head, err
}

func (t *tree) changedSince(since int64) ([]oplog.Path, error) {
	status, committed, err := t.unlanded()
	files := slices.Compact(slices.Sorted(slices.Values(append(status.Files, committed...))))
	return pathsOf(slices.DeleteFunc(files, func(file string) bool { return !t.changed(file, since) })), err
}

// changed goes by the inode's change time, which no program can set. A file that
// is gone goes by its directory's, and so does one whose directory was moved.
func (t *tree) changed(file string, since int64) bool {
	nearest := true
	for path := file; ; path = filepath.Dir(path) {
		var stat unix.Stat_t
		if unix.Lstat(filepath.Join(t.root, path), &stat) == nil {
			if stat.Ctim.Nano() >= since && (nearest || path != "." && stat.Mtim.Nano() < since) {
				return true
			}
			nearest = false
		}
		if path == "." {
			return false
		}
	}
}

func (t *tree) ignored(files []oplog.Path) ([]oplog.Path, error) {
	var names strings.Builder
	for _, file := range files {
		names.WriteString("./" + file.Raw() + "\x00") // the dot keeps a colon from being read as magic
	}
	ignored, err := t.git.Names(t.ctx, names.String(), "check-ignore", "-z", "--stdin")
	return pathsOf(ignored), err
}

func pathsOf(files []string) []oplog.Path {
	paths := make([]oplog.Path, len(files))
	for i, file := range files {
		paths[i] = oplog.PathOf(filepath.Clean(file))
	}
	return paths
}
