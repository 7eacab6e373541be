package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

// Git serves any object of a directory by its name. So a fetch that is to get something that has not
// landed is served from a directory of its own, which borrows the store's objects and lasts as long as the fetch.

// Unlanded is what one fetch may get beside the store's own refs and objects.
type Unlanded struct {
	Refs    gitdir.Refs
	Objects []object.Object
}

// makeView fills dir with a Git directory that has all of the store and u.
func (s *Store) makeView(ctx context.Context, dir string, u Unlanded) error {
	refs, err := gitdir.ReadRefs(s.dir)
	if err != nil {
		return err
	}
	maps.Copy(refs, u.Refs)
	head, err := os.ReadFile(filepath.Join(s.dir, "HEAD"))
	if err != nil {
		return err
	}
	files := map[string][]byte{
		"HEAD": head, "packed-refs": refs.Packed(),
		"objects/info/alternates": []byte(filepath.Join(s.dir, "objects") + "\n"),
	}
	if err := writeBare(dir, files); err != nil {
		return err
	}
	return gitdir.Add(ctx, dir, u.Objects, 0o700)
}

// placeView makes a view in scratch or, if that disk is full, wherever there is room.
func (s *Store) placeView(ctx context.Context, scratch string, u Unlanded) (dir string, err error) {
	var first error
	for _, parent := range []string{scratch, os.TempDir(), "/dev/shm"} {
		if err = os.MkdirAll(parent, 0o700); err == nil {
			dir, err = os.MkdirTemp(parent, "lonca-fetch-")
		}
		if err == nil {
			if err = s.makeView(ctx, dir, u); err == nil {
				return dir, nil
			}
			err = errors.Join(err, os.RemoveAll(dir))
		}
		first = cmp.Or(first, err)
		if !disk.IsFull(err) {
			break
		}
	}
	return "", fmt.Errorf("write out what has not landed: %w", first)
}

// serveUnlanded answers r, and whatever the client asks next, from views that hold what that needs of u.
func (s *Store) serveUnlanded(ctx context.Context, f Fetch, u Unlanded, r request) error {
	needed := newNeeds(object.NewOverlay(s, u.Objects...))
	if _, err := needed.add(r); err != nil {
		return f.refuse(err)
	}
	client := f.In
	for {
		view := Unlanded{Refs: u.Refs, Objects: needed.objects()}
		if f.Legacy || r.broken { // no further want can come, or be told apart
			f.In = r.before(client)
			return s.serveView(ctx, f, view)
		}
		// Version 2 keeps no state between requests, so another upload-pack can take over.
		requests := &metRequests{client: client, needed: needed, unmet: make(chan unmetRequest, 1)}
		f.In = r.before(requests)
		if err := s.serveView(ctx, f, view); err != nil {
			return err
		}
		select {
		case next := <-requests.unmet:
			if next.err != nil {
				return f.refuse(next.err)
			}
			r = next.request
		default:
			return nil
		}
	}
}

// metRequests reads a client's requests until one needs more than its view has. That one goes to unmet.
type metRequests struct {
	client  io.Reader
	needed  needs
	unmet   chan unmetRequest
	current bytes.Reader
}

type unmetRequest struct {
	request request
	err     error
}

func (m *metRequests) Read(p []byte) (int, error) {
	if m.current.Len() == 0 {
		r := readRequest(m.client)
		if r.isFarewell() {
			return 0, io.EOF
		}
		if grew, err := m.needed.add(r); grew || r.broken || err != nil {
			m.unmet <- unmetRequest{request: r, err: err}
			return 0, io.EOF
		}
		m.current.Reset(r.raw)
	}
	return m.current.Read(p)
}

// serveView serves f, which has been greeted, from a directory that also holds u.
func (s *Store) serveView(ctx context.Context, f Fetch, u Unlanded) error {
	dir, err := s.placeView(ctx, f.Scratch, u)
	if errors.Is(err, object.ErrMissing) { // a change has landed since it was listed, and left the vault
		u.Objects = slices.DeleteFunc(u.Objects, func(o object.Object) bool {
			_, err := s.Find(o.ID)
			return err == nil
		})
		dir, err = s.placeView(ctx, f.Scratch, u)
	}
	if err != nil {
		return f.refuse(err)
	}
	defer os.RemoveAll(dir)
	server, err := startUploadPack(dir, f.protocol())
	if err != nil {
		return err
	}
	defer server.stop()
	if _, err := server.readSection(); err != nil {
		return err
	}
	return server.serve(ctx, f)
}
