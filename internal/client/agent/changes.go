package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// Changes returns the facts that a push would have if everything in the
// working tree at root were committed. It leaves the repository as it is.
func Changes(ctx context.Context, root string) (oplog.Facts, error) {
	scratch, err := os.MkdirTemp("", "lonca-draft-")
	if err != nil {
		return oplog.Facts{}, err
	}
	defer os.RemoveAll(scratch)
	// Each of these Gits takes little longer than to start, so they start together.
	var base object.ID
	var baseErr error
	var finding sync.WaitGroup
	defer finding.Wait()
	finding.Go(func() { base, baseErr = forkPoint(ctx, gitcmd.In(root)) })
	git, err := inScratch(ctx, root, scratch)
	if err != nil {
		return oplog.Facts{}, err
	}
	objects, err := gitcmd.StartCatFile(ctx, git)
	if err != nil {
		return oplog.Facts{}, err
	}
	defer objects.Close()
	tree, err := snapshot(ctx, git)
	finding.Wait()
	if err := cmp.Or(baseErr, err); err != nil {
		return oplog.Facts{}, err
	}
	outlines := outline.NewCache()
	defer outlines.Close()
	return proposal.Between(objects, outlines, base, tree)
}

// inScratch returns a Git that reads the repository at root, and writes its index and objects in scratch.
func inScratch(ctx context.Context, root, scratch string) (gitcmd.Git, error) {
	git := gitcmd.In(root)
	paths, err := git.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "objects")
	if err != nil {
		return git, err
	}
	index, objects, _ := strings.Cut(paths, "\n")
	if err := copyIndex(index, filepath.Join(scratch, "index")); err != nil {
		return gitcmd.Git{}, err
	}
	if err := os.Mkdir(filepath.Join(scratch, "info"), 0o700); err != nil {
		return gitcmd.Git{}, err
	}
	err = os.WriteFile(filepath.Join(scratch, "info", "alternates"), []byte(objects+"\n"), 0o600)
	return git.With("GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "GIT_OBJECT_DIRECTORY="+scratch), err
}

// copyIndex keeps the index's time, by which Git knows which entries to distrust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// forkPoint returns the last commit that HEAD shares with trunk, and zero if there is no trunk yet.
func forkPoint(ctx context.Context, git gitcmd.Git) (object.ID, error) {
	if id := git.ForkPoint(ctx); !id.IsZero() {
		return id, nil
	}
	if _, err := git.Run(ctx, "config", "remote.origin.url"); err != nil {
		return object.ID{}, fault.Failf("this repository has no origin to compare with").
			Hintf("run it in a workspace or a clone")
	}
	return object.ID{}, nil
}

// snapshot returns the tree that git add --all would lead to. The search for
// new files is the longer part of that and often finds none, so it runs beside the rest.
func snapshot(ctx context.Context, git gitcmd.Git) (object.ID, error) {
	var untracked strings.Builder
	var searchErr error
	var searching sync.WaitGroup
	searching.Go(func() {
		searchErr = git.Pipe(ctx, nil, &untracked, "ls-files", "--others", "--exclude-standard", "-z")
	})
	tree, err := treeAfter(ctx, git, nil, "add", "--update")
	searching.Wait()
	if err := cmp.Or(err, searchErr); err != nil || untracked.Len() == 0 {
		return tree, err
	}
	paths := strings.ReplaceAll(untracked.String(), "/\x00", "\x00") // a repository within is listed with a slash
	return treeAfter(ctx, git, strings.NewReader(paths), "update-index", "--add", "-z", "--stdin")
}

// treeAfter runs a command that changes the index, and returns the tree of that.
func treeAfter(ctx context.Context, git gitcmd.Git, input io.Reader, args ...string) (object.ID, error) {
	if err := git.Pipe(ctx, input, io.Discard, args...); err != nil {
		return object.ID{}, err
	}
	tree, err := git.Run(ctx, "write-tree")
	if err != nil {
		return object.ID{}, err
	}
	return object.ParseID(tree)
}
