package checks

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"lonca.dev/lonca/internal/git/object"
)

// cache is a directory of build caches. The version of a file is the stamp it had where it was first seen.
type cache = folder[stamp]

// trustedCache is what runs on landed trees have built. No check ever sees
// it: each works on a copy, so a change that does not land cannot poison it.
type trustedCache struct {
	mu     sync.Mutex
	files  *cache
	loaded bool
	// tree is the landed tree that it was last built from.
	tree object.ID
}

// copyTo makes working a copy of the cache, and returns the tree it was built from.
func (t *trustedCache) copyTo(working *cache) (object.ID, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.loaded {
		if err := adopt(t.files); err != nil {
			return object.ID{}, err
		}
		t.loaded = true
	}
	err := mirror(t.files, working)
	t.loaded = err == nil // someone may have cleaned it up
	return t.tree, err
}

// copyFrom takes over what a run on the landed tree left in working.
func (t *trustedCache) copyFrom(working *cache, tree object.ID) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tree = tree
	if err := adopt(working); err != nil {
		return err
	}
	return mirror(working, t.files)
}

// adopt accepts c as it is on disk.
func adopt(c *cache) error {
	return c.scan(func(name string, e fs.DirEntry, now stamp) (stamp, bool) {
		if was := c.files[name]; was.stamp == now {
			return was.version, true
		}
		return now, e.Type().IsRegular() || e.Type() == fs.ModeSymlink
	})
}

func mirror(from, to *cache) error {
	wanted := make(map[string]stamp, len(from.files))
	for name, file := range from.files {
		wanted[name] = file.version
	}
	return to.become(wanted, func(root *os.Root, name string, _ stamp) error {
		return copyFile(filepath.Join(from.dir, name), root, name)
	})
}

func copyFile(source string, root *os.Root, name string) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return root.Symlink(target, name)
	}
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), root.Chtimes(name, info.ModTime(), info.ModTime()))
}
