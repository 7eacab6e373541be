package checks

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// stamp changes whenever a file does: no program can set a file's ctime.
type stamp struct {
	inode        uint64
	size         int64
	ctime, mtime unix.Timespec
}

// folder is a directory that untrusted commands write in, with a record of
// which version of each file we put there. It is brought to a wanted state by
// rewriting only what differs, whoever made it differ.
type folder[V comparable] struct {
	dir   string
	files map[string]placed[V]
	// spared are directories in it that something else looks after.
	spared []string
}

type placed[V comparable] struct {
	version V
	stamp   stamp
}

func newFolder[V comparable](dir string) *folder[V] {
	return &folder[V]{dir: dir, files: make(map[string]placed[V])}
}

func (f *folder[V]) stampOf(name string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Lstat(filepath.Join(f.dir, name), &st)
	return stamp{inode: st.Ino, size: st.Size, ctime: st.Ctim, mtime: st.Mtim}, err
}

// scan calls keep for everything but directories, removes what it declines
// and the directories left empty, and records the rest.
func (f *folder[V]) scan(keep func(name string, e fs.DirEntry, now stamp) (V, bool)) error {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	found := make(map[string]placed[V], len(f.files))
	kept := 0
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := readDir(filepath.Join(f.dir, dir))
		if err != nil {
			return err
		}
		for _, e := range entries {
			name := path.Join(dir, e.Name())
			if e.IsDir() && slices.Contains(f.spared, name) {
				kept++
				continue
			}
			before := kept
			if e.IsDir() {
				err = walk(name)
			} else if now, statErr := f.stampOf(name); statErr == nil {
				if version, ok := keep(name, e, now); ok {
					found[name] = placed[V]{version, now}
					kept++
				}
			}
			if kept == before {
				err = os.RemoveAll(filepath.Join(f.dir, name))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	err := walk(".")
	f.files = found
	return err
}

// readDir lists a directory, and undoes any mode that a command gave it.
func readDir(dir string) ([]fs.DirEntry, error) {
	const mode = 0o755
	if info, err := os.Lstat(dir); err == nil && info.Mode().Perm() != mode {
		if err := os.Chmod(dir, mode); err != nil {
			return nil, err
		}
	}
	return os.ReadDir(dir)
}

// become makes the folder hold exactly wanted, calling write for what it lacks.
func (f *folder[V]) become(wanted map[string]V, write func(root *os.Root, name string, version V) error) error {
	err := f.scan(func(name string, _ fs.DirEntry, now stamp) (V, bool) {
		version, ok := wanted[name]
		return version, ok && f.files[name] == placed[V]{version, now}
	})
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, version := range wanted {
		if _, ok := f.files[name]; ok {
			continue
		}
		err := write(root, name, version)
		if errors.Is(err, fs.ErrNotExist) && root.MkdirAll(path.Dir(name), 0o755) == nil {
			err = write(root, name, version)
		}
		if err != nil {
			return err
		}
		now, err := f.stampOf(name)
		if err != nil {
			return err
		}
		f.files[name] = placed[V]{version, now}
	}
	return nil
}
