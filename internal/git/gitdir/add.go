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
			if err := addFile(ctx, OpenObjects(dir).LoosePath(obj.ID), mode, write); err != nil {
				return err
			}
		}
		return nil
	}
	name := filepath.Join(dir, "objects", "pack", fmt.Sprintf("pack-%x", rand.Text()[:len(object.ID{})]))
	var writeIndex func(io.Writer) error
	err := addFile(ctx, name+".pack", mode, func(w io.Writer) (err error) {
		writeIndex, err = WritePack(w, objects)
		return err
	})
	if err != nil {
		return err
	}
	// Git takes a pack to be there once its index is.
	if err := addFile(ctx, name+".new", mode, writeIndex); err != nil {
		return errors.Join(err, os.Remove(name+".pack"))
	}
	return os.Rename(name+".new", name+".idx")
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
	w := bufio.NewWriterSize(writerUntil{ctx, f}, 64<<10)
	if err := errors.Join(write(w), w.Flush(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// writerUntil fails once its context has ended.
type writerUntil struct {
	ctx context.Context
	to  io.Writer
}

func (w writerUntil) Write(p []byte) (int, error) {
	if err := context.Cause(w.ctx); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}
