package gitdir

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/base/disk"
	"lonca.dev/lonca/internal/git/object"
)

// maxLoose is the most objects that Add gives a file each. Making a file costs more than compressing most.
const maxLoose = 16

// Add streams objects, unsynced, into the Git directory dir, until ctx ends. Mode is that of a new directory.
func Add(ctx context.Context, dir string, objects []object.Object, mode os.FileMode) error {
	objects = object.NewOverlay(nil, objects...).Objects() // each once
	if len(objects) <= maxLoose {
		for _, obj := range objects {
			write := func(w io.Writer) error { return writeLoose(w, obj) }
			if err := addFile(ctx, loosePath(filepath.Join(dir, "objects"), obj.ID), mode, write); err != nil {
				return err
			}
		}
		return nil
	}
	name := filepath.Join(dir, "objects", "pack", "pack-"+NewPackName())
	err := SavePack(objects, name+".pack", name+".new", func(path string, write func(io.Writer) error) error {
		return addFile(ctx, path, mode, write)
	})
	if err != nil {
		_ = os.Remove(name + ".pack") // it may not have been written
		return err
	}
	// Git takes a pack to be there once its index is.
	return os.Rename(name+".new", name+".idx")
}

// NewPackName returns a random name, of the form that Git gives a pack after "pack-".
func NewPackName() string { return fmt.Sprintf("%x", rand.Text()[:len(object.ID{})]) }

// SavePack has save write a pack of distinct objects, and then its index.
func SavePack(
	objects []object.Object, pack, index string, save func(path string, write func(io.Writer) error) error,
) error {
	var writeIndex func(io.Writer) error
	err := save(pack, func(w io.Writer) (err error) {
		writeIndex, err = writePack(w, objects)
		return err
	})
	if err != nil {
		return err
	}
	return save(index, writeIndex)
}

// addFile leaves no file if it fails.
func addFile(ctx context.Context, path string, mode os.FileMode, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), mode); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode&0o666)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(disk.Until(ctx, f), 64<<10)
	if err := errors.Join(write(w), w.Flush(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
