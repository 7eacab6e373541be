package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Protection is what holds a path.
type Protection string

const (
	// Missing paths are listed, and nothing is there.
	Missing Protection = "missing"
	// RunOnly paths are out of reach of what lonca run starts, and of checks. Any other program can change them.
	RunOnly Protection = "run-only"
	// Immutable paths also have, on every file, a flag that only root can take off.
	Immutable Protection = "immutable"
)

// ProtectionOf reads from the disk which lock is in force on all of path.
func ProtectionOf(path string) Protection {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Missing
	}
	err := filepath.WalkDir(path, func(file string, e fs.DirEntry, err error) error {
		// Links and devices take no flag, and their directory's holds them.
		if err == nil && (file == path || e.IsDir() || e.Type().IsRegular()) && !isImmutable(file) {
			return fs.ErrPermission
		}
		return err
	})
	if err != nil {
		return RunOnly
	}
	return Immutable
}
