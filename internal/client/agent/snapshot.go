package agent

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"lonca.dev/lonca/internal/client/remote"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// snapshot returns the work that git add --all and git commit would lead to, and writes only in scratch.
func snapshot(ctx context.Context, w *workspace.Workspace, scratch, origin string) (remote.Unpushed, error) {
	git := gitcmd.In(w.Root)
	work := remote.Unpushed{Git: git, GitDir: w.OwnGitDir(), Stores: []string{scratch, w.GitDir}}
	var author object.Ident
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() { author = authorOf(ctx, git) })
	status, err := git.Status(ctx, w.Root, work.GitDir)
	if err != nil {
		return work, err
	}
	work.Head = status.Head
	if status.Upstream == origin+"/"+status.Branch {
		work.Ref = oplog.BranchPrefix + status.Branch
	}
	merged := mergeHeads(work.GitDir)
	if len(status.Files)+len(merged) == 0 {
		return work, nil
	}
	if work.Git, err = inScratch(git, w, scratch); err != nil {
		return work, err
	}
	tree, err := treeWith(ctx, work.Git, status)
	asking.Wait()
	next := object.Commit{Tree: tree, Parents: merged, Author: author, Committer: author}
	if !work.Head.IsZero() {
		next.Parents = append([]object.ID{work.Head}, merged...)
	}
	work.Next = next.Object()
	return work, err
}

// authorOf returns who a commit would be by, since that decides which landed commits it could repeat.
func authorOf(ctx context.Context, git gitcmd.Git) object.Ident {
	ident, _ := git.Run(ctx, "var", "GIT_AUTHOR_IDENT") // whoever has no name has landed nothing
	_, email, _ := strings.Cut(ident, "<")
	email, _, _ = strings.Cut(email, ">")
	return object.Ident{Name: "author", Email: email, Unix: time.Now().Unix()}
}

// mergeHeads returns the commits that are being merged into HEAD.
func mergeHeads(gitDir string) (ids []object.ID) {
	names, _ := os.ReadFile(filepath.Join(gitDir, "MERGE_HEAD")) // it is there only during a merge
	for name := range strings.FieldsSeq(string(names)) {
		if id, err := object.ParseID(name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// inScratch returns a Git that reads w, and writes its index and objects in scratch, as cheaply as it can.
func inScratch(git gitcmd.Git, w *workspace.Workspace, scratch string) (gitcmd.Git, error) {
	index := filepath.Join(scratch, "index")
	objects := filepath.Join(scratch, "objects")
	if err := copyIndex(filepath.Join(w.OwnGitDir(), "index"), index); err != nil {
		return git, err
	}
	if err := os.MkdirAll(filepath.Join(objects, "info"), 0o700); err != nil {
		return git, err
	}
	shared := filepath.Join(w.GitDir, "objects")
	err := os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(shared+"\n"), 0o600)
	return git.With("GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+objects).
		Set("core.looseCompression=0", "core.splitIndex=false", "index.skipHash=true"), err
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

// treeWith brings git's index up to a status, and returns its tree.
func treeWith(ctx context.Context, git gitcmd.Git, status gitcmd.Status) (object.ID, error) {
	if err := updateIndex(ctx, git, status.Deleted, "--force-remove"); err != nil {
		return object.ID{}, err
	}
	present := slices.Concat(status.Modified, status.Untracked)
	if err := updateIndex(ctx, git, present, "--add", "--remove", "--replace"); err != nil {
		return object.ID{}, err
	}
	tree, err := git.Run(ctx, "write-tree")
	if err != nil {
		return object.ID{}, err
	}
	return object.ParseID(tree)
}

func updateIndex(ctx context.Context, git gitcmd.Git, files []string, flags ...string) error {
	if len(files) == 0 {
		return nil
	}
	names := strings.NewReader(strings.Join(files, "\x00") + "\x00")
	args := slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})
	return git.Pipe(ctx, names, io.Discard, args...)
}
