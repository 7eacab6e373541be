package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// RemoveAll is os.RemoveAll for files that a command may have left in directories without permissions.
func RemoveAll(path string) error {
	err := os.RemoveAll(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// A directory is visited before it is read.
	_ = filepath.WalkDir(path, func(dir string, e fs.DirEntry, _ error) error {
		if e != nil && e.IsDir() {
			_ = os.Chmod(dir, 0o700) // the removal reports what stays shut
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Empty leaves dir with nothing in it but the paths to keep. It makes one that is missing.
func Empty(dir string, keep ...string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o700 != 0o700 {
		_ = os.Chmod(dir, info.Mode().Perm()|0o700) // the listing reports it
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if path := filepath.Join(dir, e.Name()); !slices.Contains(keep, path) {
			err = errors.Join(err, RemoveAll(path))
		}
	}
	return err
}
