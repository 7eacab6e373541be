package remote

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/wire"
)

// local reads the repository that is pushed from. What has just been committed lies there in files of its own, so
// most pushes need no further Git, which is started only for the rest. It is not safe for concurrent use.
type local struct {
	git    gitcmd.Git
	dir    string
	stores []*gitdir.Objects
	// unwritten are objects that Git does not have.
	unwritten *object.Overlay
	// catFile starts started, the first time that it is called.
	catFile func() (*gitcmd.CatFile, error)
	started *gitcmd.CatFile
}

// openLocal reads the repository that Git started this process for.
func openLocal(ctx context.Context) *local {
	dir := os.Getenv("GIT_DIR")
	return open(ctx, gitcmd.Git{}, dir, dir)
}

// open reads the repository of git, whose Git directory is dir and whose loose objects are in stores.
func open(ctx context.Context, git gitcmd.Git, dir string, stores ...string) *local {
	l := &local{git: git, dir: dir, unwritten: object.NewOverlay(nil)}
	for _, store := range stores {
		l.stores = append(l.stores, gitdir.OpenObjects(store))
	}
	l.catFile = sync.OnceValues(func() (_ *gitcmd.CatFile, err error) {
		l.started, err = gitcmd.StartCatFile(ctx, git)
		return l.started, err
	})
	return l
}

// close ends the further Git. A process that is about to end need not call it.
func (l *local) close() {
	if l.started != nil {
		l.started.Close()
	}
}

// loose returns an object if that takes no Git.
func (l *local) loose(id object.ID) (object.Object, bool) {
	if l.unwritten.Holds(id) {
		obj, err := l.unwritten.Read(id)
		return obj, err == nil
	}
	for _, store := range l.stores {
		if obj, ok := store.Loose(id); ok {
			return obj, true
		}
	}
	return object.Object{}, false
}

// whenWanted sends the objects that the daemon asks for.
func (l *local) whenWanted() *client.Events {
	return &client.Events{On: func(conn *wire.Conn, e *wire.Event) error { return l.Send(conn, e.Want) }}
}

// Resolve returns the object that a revision names.
func (l *local) Resolve(revision string) (object.ID, error) {
	ref := revision
	if revision == "HEAD" {
		ref = l.head()
	}
	if strings.HasPrefix(ref, "refs/") {
		if id, err := object.ParseID(l.line(ref)); err == nil {
			return id, nil
		}
	}
	git, err := l.catFile()
	if err != nil {
		return object.ID{}, err
	}
	return git.Resolve(revision)
}

// head returns what the file HEAD says: the ref that is checked out, if it names one.
func (l *local) head() string { return strings.TrimPrefix(l.line("HEAD"), "ref: ") }

// line returns what a file of the repository holds, or "".
func (l *local) line(name string) string {
	content, _ := os.ReadFile(filepath.Join(l.dir, name))
	return strings.TrimSpace(string(content))
}

// Read implements object.Reader.
func (l *local) Read(id object.ID) (object.Object, error) {
	if obj, ok := l.loose(id); ok {
		return obj, nil
	}
	git, err := l.catFile()
	if err != nil {
		return object.Object{}, err
	}
	return git.Read(id)
}

// Send writes the objects to w as git cat-file --batch prints them. If w fails, its reader will say why.
func (l *local) Send(w io.Writer, ids []object.ID) error {
	out := bufio.NewWriterSize(w, 16<<10)
	for len(ids) > 0 {
		obj, ok := l.loose(ids[0])
		if !ok {
			break
		}
		fmt.Fprintf(out, "%s %s %d\n%s\n", obj.ID, obj.Type, len(obj.Data), obj.Data)
		ids = ids[1:]
	}
	_ = out.Flush()
	if len(ids) == 0 {
		return nil
	}
	git, err := l.catFile()
	if err != nil {
		return err
	}
	return git.Send(w, ids)
}
