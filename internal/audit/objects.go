package audit

import (
	"bufio"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/git/gitdir"
	"lonca.dev/lonca/internal/git/object"
)

// objectDirs reads a Git directory, and then those that it borrows objects from.
type objectDirs []*gitdir.Objects

func openObjectDirs(dir string) objectDirs {
	const maxDirs = 16
	var opened objectDirs
	dirs := []string{dir}
	for i := 0; i < len(dirs) && i < maxDirs; i++ {
		opened = append(opened, gitdir.OpenObjects(dirs[i]))
		objects := filepath.Join(dirs[i], "objects")
		alternates, _ := os.ReadFile(filepath.Join(objects, "info", "alternates")) // most borrow nothing
		for line := range strings.Lines(string(alternates)) {
			path := strings.TrimSpace(line)
			if !filepath.IsAbs(path) {
				path = filepath.Join(objects, path)
			}
			if lender := filepath.Dir(filepath.Clean(path)); !slices.Contains(dirs, lender) {
				dirs = append(dirs, lender)
			}
		}
	}
	return opened
}

// Read implements object.Reader.
func (dirs objectDirs) Read(id object.ID) (object.Object, error) {
	return dirs.first(id, (*gitdir.Objects).Read)
}

// first returns what get gives for the first directory that has id.
func (dirs objectDirs) first(
	id object.ID, get func(*gitdir.Objects, object.ID) (object.Object, error),
) (obj object.Object, err error) {
	for _, dir := range dirs {
		if obj, err = get(dir, id); !errors.Is(err, object.ErrMissing) {
			break
		}
	}
	return obj, err
}

// Find implements object.Finder. It reads a large blob through, which holds that to its name, and keeps none of it.
func (c *Copy) Find(id object.ID) (object.Object, error) {
	obj, err := c.first(id, (*gitdir.Objects).Find)
	if err != nil || obj.Stored == nil {
		return obj, err
	}
	if _, sound := c.soundBlobs.Load(id); sound {
		return obj, nil
	}
	if err := obj.CopyTo(io.Discard); err != nil {
		return object.Object{}, fmt.Errorf("%s: %w", id, err)
	}
	c.soundBlobs.Store(id, true)
	return obj, nil
}

func (dirs objectDirs) close() (err error) {
	for _, dir := range dirs {
		err = errors.Join(err, dir.Close())
	}
	return err
}

// readHistory has Git read every object that commit leads to, and holds each
// to its name. Unlike git fsck it does not mind what old histories get wrong.
func readHistory(ctx context.Context, dir string, commit, had object.ID) error {
	git := plainGit(dir)
	list := []string{"rev-list", "--objects", "--no-object-names", commit.String()}
	if !had.IsZero() {
		list = append(list, "^"+had.String())
	}
	names, listed := io.Pipe()
	objects, read := io.Pipe()
	defer names.Close()
	defer objects.Close()
	go func() {
		listed.CloseWithError(git.Pipe(ctx, nil, listed, list...))
	}()
	go func() { read.CloseWithError(git.Pipe(ctx, names, read, "cat-file", "--batch", "--buffer")) }()
	in := bufio.NewReaderSize(objects, 64<<10)
	for {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := checkNextObject(in); err != nil {
			return err
		}
	}
}

// checkNextObject reads one object as git cat-file --batch prints it.
func checkNextObject(in *bufio.Reader) error {
	header, err := object.ReadBatchHeader(in)
	if err != nil {
		return err
	}
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", header.Type, header.Size)
	if err := header.CopyContent(sum, in); err != nil {
		return err
	}
	if object.ID(sum.Sum(nil)) != header.ID {
		return fmt.Errorf("the stored %s %s is damaged", header.Type, header.ID)
	}
	return nil
}
