package agent

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"lonca.dev/lonca/internal/client/remote"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitindex"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// draft is a working tree, with a place to store what is not committed there.
type draft struct {
	*workspace.Workspace
	scratch string
	// git reads the repository, and writes its index and objects in scratch, as cheaply as it can.
	git     gitcmd.Git
	objects *gitcmd.CatFile
}

// openDraft writes only in scratch. Close the result's objects when done.
func openDraft(ctx context.Context, w *workspace.Workspace, scratch string) (draft, error) {
	d := draft{Workspace: w, scratch: scratch}
	objects := filepath.Join(scratch, "objects")
	if err := os.MkdirAll(filepath.Join(objects, "info"), 0o700); err != nil {
		return d, err
	}
	shared := filepath.Join(w.GitDir, "objects")
	err := os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(shared+"\n"), 0o600)
	if err != nil {
		return d, err
	}
	d.git = gitcmd.In(w.Root).With("GIT_INDEX_FILE="+d.index(), "GIT_OBJECT_DIRECTORY="+objects).
		Set("core.looseCompression=0", "core.splitIndex=false", "core.fsmonitor=false", "index.skipHash=false",
			"index.sparse=false")
	d.objects, err = gitcmd.StartCatFile(ctx, d.git)
	return d, err
}

func (d draft) index() string { return filepath.Join(d.scratch, "index") }

// snapshot returns the work that git add --all and git commit would lead to.
func (d draft) snapshot(ctx context.Context, origin string) (remote.Unpushed, error) {
	work := remote.Unpushed{Git: d.git, GitDir: d.OwnGitDir(), Stores: []string{d.scratch, d.GitDir}}
	var author object.Ident
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() { author = authorOf(ctx, d.git) })
	status, err := gitcmd.In(d.Root).Status(ctx, d.Root, work.GitDir)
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
	made := object.NewOverlay(d.objects)
	tree, err := d.tree(ctx, made, status)
	if err != nil {
		return work, err
	}
	asking.Wait()
	next := object.Commit{Tree: tree, Parents: merged, Author: author, Committer: author}
	if !work.Head.IsZero() {
		next.Parents = append([]object.ID{work.Head}, merged...)
	}
	work.Next = made.Write(object.TypeCommit, next.Bytes())
	work.Unwritten = made.Objects()
	return work, nil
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

// tree returns that of HEAD with the files of status as they are now, and writes the new trees to made.
func (d draft) tree(ctx context.Context, made *object.Overlay, status gitcmd.Status) (object.ID, error) {
	stored, err := d.store(ctx, status)
	if err != nil {
		return object.ID{}, err
	}
	deltas := make([]object.Delta, len(status.Files))
	for i, file := range status.Files {
		deltas[i] = object.Delta{Path: file, New: stored[file]}
	}
	head, err := object.TreeOf(made, status.Head)
	if err != nil {
		return object.ID{}, err
	}
	return object.Patch(made, head, deltas)
}

// store has Git take in the files of status, as git add would, and returns those that exist. It gives Git an index of
// only those, since reading and writing a whole one takes as long as looking at the working tree.
func (d draft) store(ctx context.Context, status gitcmd.Status) (map[string]object.Node, error) {
	unstaged := slices.Concat(status.Modified, status.Untracked)
	if len(unstaged) == 0 {
		return status.Indexed, nil
	}
	if err := gitindex.Write(d.index(), status.Indexed); err != nil {
		return nil, err
	}
	names := strings.NewReader(strings.Join(unstaged, "\x00") + "\x00")
	err := d.git.Pipe(ctx, names, io.Discard, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err != nil {
		return nil, err
	}
	return gitindex.Read(d.index())
}
