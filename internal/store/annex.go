package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

// Annex is a Git directory that reads the store's objects besides its own. It holds what is on its way to or from a
// remote, and nothing written to it reaches the store unless it is taken.
type Annex struct {
	Git   gitcmd.Git
	dir   string
	own   *gitdir.Objects
	store *Store
}

// Annex makes one at dir, in place of any other, with the given refs. Remove it when done.
func (s *Store) Annex(dir, branch string, refs gitdir.Refs) (*Annex, error) {
	info := filepath.Join(dir, "objects", "info")
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	if err := Create(dir, branch); err != nil {
		return nil, err
	}
	if err := os.Mkdir(info, 0o700); err != nil {
		return nil, err
	}
	err := errors.Join(
		os.WriteFile(filepath.Join(info, "alternates"), []byte(filepath.Join(s.dir, "objects")+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "packed-refs"), refs.Packed(), 0o600))
	if err != nil {
		return nil, err
	}
	return &Annex{Git: gitcmd.Sealed(dir), dir: dir, own: gitdir.OpenObjects(dir), store: s}, nil
}

// Read implements object.Reader.
func (a *Annex) Read(id object.ID) (object.Object, error) {
	obj, err := a.store.Read(id)
	if errors.Is(err, object.ErrMissing) {
		return a.own.Read(id)
	}
	return obj, err
}

// Find implements object.Finder.
func (a *Annex) Find(id object.ID) (object.Object, error) {
	obj, err := a.store.Find(id)
	if errors.Is(err, object.ErrMissing) {
		return a.own.Find(id)
	}
	return obj, err
}

// Has reports whether the object id can be read.
func (a *Annex) Has(id object.ID) bool {
	_, err := a.Find(id)
	return err == nil
}

// Write adds objects, unsynced.
func (a *Annex) Write(ctx context.Context, objects ...object.Object) error {
	lacking := slices.DeleteFunc(slices.Clone(objects), func(obj object.Object) bool { return a.Has(obj.ID) })
	return gitdir.Add(ctx, a.dir, lacking, 0o700)
}

// Take copies to the store all that the tips lead to and had does not, and returns once that is synced.
// It takes little memory however much there is, since none of it passes through the journal.
func (a *Annex) Take(ctx context.Context, had object.ID, tips ...object.ID) error {
	var revisions strings.Builder
	for _, tip := range tips {
		fmt.Fprintln(&revisions, tip)
	}
	if !had.IsZero() {
		fmt.Fprintf(&revisions, "^%s\n", had)
	}
	packs := a.store.packDir()
	if err := a.Git.Pipe(ctx, strings.NewReader(revisions.String()), io.Discard, "pack-objects", "-q", "--revs",
		"--local", "--non-empty", "--threads=1", "--delta-base-offset", filepath.Join(packs, "pack")); err != nil {
		return err
	}
	return a.store.disk.SyncDir(packs)
}

// Remove deletes the directory.
func (a *Annex) Remove() error { return errors.Join(a.own.Close(), os.RemoveAll(a.dir)) }
