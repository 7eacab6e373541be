package checks

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/index"

	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
)

// historyPath is where a sandbox that has mounts sees the objects of what has landed.
const historyPath = "/lonca/history"

// gitConfig has Git go by a file's size and time, which are the same inside a sandbox and out.
const gitConfig = "[core]\n\trepositoryformatversion = 0\n\tcheckStat = minimal\n\ttrustCTime = false\n" +
	"[gc]\n\tauto = 0\n"

// gitDir is a checkout's own .git. It borrows the history, and is written anew for each job.
type gitDir struct {
	*checkout
	job Job
}

func (g gitDir) path(names ...string) string {
	return filepath.Join(append([]string{g.dir, ".git"}, names...)...)
}

func (g gitDir) put(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(g.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(g.path(name), content, 0o644)
}

// write makes the checkout a clean clone whose HEAD has the job's tree. Its objects are to be seen at borrowed.
func (g gitDir) write(ctx context.Context, borrowed string) error {
	h := g.job.History
	head, err := g.commit(ctx)
	if err != nil {
		return err
	}
	refs, err := tagsOf(h.Dir)
	if err != nil {
		return err
	}
	refs["refs/heads/"+h.Branch] = head
	refs["refs/remotes/origin/"+h.Branch] = h.Trunk
	err = errors.Join(os.MkdirAll(g.path("refs"), 0o755), g.put("packed-refs", refs.Packed()),
		g.put("HEAD", []byte("ref: refs/heads/"+h.Branch+"\n")), g.put("config", []byte(gitConfig)), g.writeIndex())
	if err == nil && g.converts(g.job.Objects) {
		err = g.convert(ctx)
	}
	if err != nil {
		clear(g.files) // some may not have been converted
		return err
	}
	return g.put("objects/info/alternates", []byte(borrowed+"\n"))
}

func tagsOf(dir string) (gitdir.Refs, error) {
	var loose []string
	_ = fs.WalkDir(os.DirFS(dir), "refs/tags", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			loose = append(loose, name)
		}
		return nil // all may be packed
	})
	refs, err := gitdir.ReadRefs(dir, loose...)
	for name := range refs {
		if !strings.HasPrefix(name, "refs/tags/") {
			delete(refs, name)
		}
	}
	return refs, err
}

// commit writes a commit of the job's tree, and all of it that trunk lacks.
func (g gitDir) commit(ctx context.Context) (object.ID, error) {
	trunk := g.job.History.Trunk
	base, err := object.TreeOf(g.job.Objects, trunk)
	if err != nil || base == g.tree {
		return trunk, err
	}
	text := "tree " + g.tree.String() + "\n"
	if !trunk.IsZero() {
		text += "parent " + trunk.String() + "\n"
	}
	who := fmt.Sprintf("Lonca <%s> %d +0000", oplog.DaemonEmail, time.Now().Unix())
	commit := object.New(object.TypeCommit,
		fmt.Appendf(nil, "%sauthor %s\ncommitter %[2]s\n\nMerge the changes under test\n", text, who))
	ids, err := appendNew(nil, g.job.Objects, base, g.tree)
	if err != nil {
		return object.ID{}, err
	}
	return commit.ID, g.store(ctx, commit, ids)
}

// appendNew appends tree, and what is in it that is not in the same place in base.
func appendNew(ids []object.ID, r object.Reader, base, tree object.ID) ([]object.ID, error) {
	deltas, err := object.DiffEntries(r, base, tree)
	if err != nil {
		return nil, err
	}
	for _, d := range deltas {
		switch {
		case d.New.IsDir():
			if ids, err = appendNew(ids, r, d.Old.ID, d.New.ID); err != nil {
				return nil, err
			}
		case d.New.Exists() && d.New.Mode != object.ModeSubmodule:
			ids = append(ids, d.New.ID)
		}
	}
	return append(ids, tree), nil
}

// store writes a commit and the objects of these IDs, of which it holds only some in memory at a time.
func (g gitDir) store(ctx context.Context, commit object.Object, ids []object.ID) error {
	const mostBytes = 16 << 20
	batch := []object.Object{commit}
	size := 0
	for i, id := range ids {
		obj, err := object.Find(g.job.Objects, id)
		if err != nil {
			return err
		}
		batch = append(batch, obj)
		size += len(obj.Data)
		if size < mostBytes && i+1 < len(ids) {
			continue
		}
		if err := gitdir.Add(ctx, g.path("."), batch, 0o755); err != nil {
			return err
		}
		batch = nil
		size = 0
	}
	return nil
}

func (g gitDir) writeIndex() error {
	staged := index.Index{Version: 2}
	for _, nodes := range []map[string]object.Node{g.wanted, g.gitlinks} {
		for name, node := range nodes {
			entry := &index.Entry{Name: name, Mode: node.Mode, Hash: plumbing.Hash(node.ID)}
			if file, ok := g.files[name]; ok {
				entry.ModifiedAt = time.Unix(file.stamp.mtime.Unix())
				entry.Size = uint32(file.stamp.size)
			}
			staged.Entries = append(staged.Entries, entry)
		}
	}
	var encoded bytes.Buffer
	w := bufio.NewWriter(&encoded)
	return errors.Join(index.NewEncoder(w).Encode(&staged), w.Flush(), g.put("index", encoded.Bytes()))
}

// convert has Git write again the files that are new, with the line endings and encodings of .gitattributes.
// The configuration is ours and names no filter, so the attributes can make Git run nothing.
func (g gitDir) convert(ctx context.Context) error {
	names := slices.DeleteFunc(slices.Clone(g.written), func(name string) bool { return !g.wanted[name].IsRegular() })
	if len(names) == 0 {
		return nil
	}
	for _, name := range names { // Git passes over a file that is as the index says
		if err := os.RemoveAll(filepath.Join(g.dir, name)); err != nil {
			return err
		}
	}
	if err := g.put("objects/info/alternates", []byte(filepath.Join(g.job.History.Dir, "objects"))); err != nil {
		return err
	}
	err := gitcmd.Sealed(g.path()).Pipe(ctx, strings.NewReader(strings.Join(names, "\x00")), io.Discard,
		"-C", g.dir, "--work-tree", g.dir, "checkout-index", "--force", "-z", "--stdin")
	if err != nil {
		return err
	}
	for _, name := range names {
		now, err := g.stampOf(name)
		if err != nil {
			return err
		}
		g.files[name] = placed[object.Node]{g.wanted[name], now}
	}
	return g.writeIndex()
}
