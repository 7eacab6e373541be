package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

// A landing with more than this does not pass through the journal, for which everybody waits. It is
// synced beforehand as a pack, where Git does not look, and its commit only moves that into place.
const (
	journalObjects = 256
	journalBytes   = 1 << 20
)

const incomingPrefix = "lonca/incoming-"

// packParts are a pack's files. Git takes one to be there once its index is.
var packParts = []string{".pack", ".idx"}

// Stage returns the Objects and the Packs of a batch that makes objects public. Unstage them unless it is committed.
func (s *Store) Stage(ctx context.Context, objects []object.Object) (few []object.Object, packs []string, err error) {
	if len(objects) > journalObjects || object.SizeOf(objects) > journalBytes {
		packs = []string{gitdir.NewPackName()}
		if err := s.writeIncoming(ctx, packs[0], object.NewOverlay(nil, objects...).Objects()); err != nil {
			s.Unstage(packs)
			return nil, nil, fmt.Errorf("write objects: %w", err)
		}
		return nil, packs, nil
	}
	few = make([]object.Object, len(objects))
	for i, obj := range objects {
		if few[i], err = obj.Load(); err != nil {
			return nil, nil, err
		}
	}
	return few, nil, nil
}

func (s *Store) writeIncoming(ctx context.Context, name string, objects []object.Object) error {
	save := func(path string, write func(io.Writer) error) error { return s.disk.SaveFrom(ctx, path, write) }
	return gitdir.SavePack(objects, s.incoming(name, ".pack"), s.incoming(name, ".idx"), save)
}

func (s *Store) incoming(name, part string) string {
	return filepath.Join(s.dir, incomingPrefix+name+part)
}

// Unstage removes packs that no batch will name.
func (s *Store) Unstage(packs []string) {
	for _, name := range packs {
		for _, part := range packParts {
			_ = os.Remove(s.incoming(name, part)) // the next start sweeps what stays
		}
	}
}

// install moves staged packs to where Git finds them, unless that has been done.
func (s *Store) install(packs []string) error {
	for _, name := range packs {
		for _, part := range packParts {
			if _, err := os.Lstat(s.incoming(name, part)); errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err := s.disk.Rename(s.incoming(name, part), filepath.Join(s.packDir(), "pack-"+name+part)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) packDir() string { return filepath.Join(s.dir, "objects", "pack") }
