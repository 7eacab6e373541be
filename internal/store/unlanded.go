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
	"strconv"
	"strings"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

// Git serves any object of a directory by its name. So a fetch that is to get something that has not
// landed is served from a directory of its own, which borrows the store's objects and lasts as long as the fetch.

// Asked is what a fetch asks for first.
type Asked struct {
	// Prefixes are how the refs start that it wants listed. All means that it has given none.
	Prefixes []string
	All      bool
	// Own means that it cannot say, as in the legacy protocol.
	Own bool
	// Missing are the objects that it wants by their names, and that the store lacks.
	Missing map[object.ID]bool
}

// Lists reports whether the fetch would list ref.
func (a Asked) Lists(ref string) bool {
	return a.All || a.Own ||
		slices.ContainsFunc(a.Prefixes, func(prefix string) bool { return strings.HasPrefix(ref, prefix) })
}

// Unlanded is what one fetch is served beside the store's own refs and objects.
type Unlanded struct {
	Refs    gitdir.Refs
	Objects []object.Object
}

// readRequest reads the first command of version 2 of Git's protocol, and also returns it as it came.
// If that breaks off or runs on, it asks for nothing here, and upload-pack makes of it what it can.
func (s *Store) readRequest(in io.Reader) (Asked, []byte) {
	const (
		maxRequest = 1 << 20
		delimiter  = 1
		header     = 4
	)
	var raw bytes.Buffer
	in = io.TeeReader(io.LimitReader(in, maxRequest), &raw)
	asked := Asked{Missing: make(map[object.ID]bool)}
	for {
		var digits [header]byte
		_, err := io.ReadFull(in, digits[:])
		size, badSize := strconv.ParseUint(string(digits[:]), 16, 16)
		switch {
		case err != nil || badSize != nil || size > delimiter && size < header:
			return Asked{}, raw.Bytes()
		case size == 0:
			return asked, raw.Bytes()
		case size == delimiter:
			continue
		}
		line := make([]byte, size-header)
		if _, err := io.ReadFull(in, line); err != nil {
			return Asked{}, raw.Bytes()
		}
		s.addArgument(&asked, strings.TrimSuffix(string(line), "\n"))
	}
}

func (s *Store) addArgument(asked *Asked, line string) {
	switch name, value, _ := strings.Cut(line, " "); name {
	case "command=ls-refs":
		asked.All = true
	case "ref-prefix":
		asked.All = false
		asked.Prefixes = append(asked.Prefixes, value)
	case "want":
		if id, err := object.ParseID(value); err == nil {
			if _, err := s.Find(id); errors.Is(err, object.ErrMissing) {
				asked.Missing[id] = true
			}
		}
	}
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

// serveView serves f from a directory that also holds u.
func (s *Store) serveView(ctx context.Context, f Fetch, u Unlanded, protocol string) error {
	dir, err := s.placeView(ctx, f.Scratch, u)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := startUploadPack(dir, protocol)
	if err != nil {
		return err
	}
	defer server.stop()
	if !f.Legacy { // the client has been greeted
		if err := server.greet(io.Discard); err != nil {
			return err
		}
	}
	return server.serve(ctx, f)
}
