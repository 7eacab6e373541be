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
	return stampFrom(&st), err
}

func stampFrom(st *unix.Stat_t) stamp {
	return stamp{inode: st.Ino, size: st.Size, ctime: st.Ctim, mtime: st.Mtim}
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
			} else if e.stamp != nil {
				if version, ok := keep(name, e, *e.stamp); ok {
					found[name] = placed[V]{version, *e.stamp}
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

// listed is an entry of a directory. One that is no directory has a stamp, unless it has just gone.
type listed struct {
	fs.DirEntry
	stamp *stamp
}

// readDir lists a directory, and undoes any mode that a command gave it.
// It asks about each file through the open directory, which spares the kernel the walk along its path.
func readDir(dir string) ([]listed, error) {
	const mode = 0o755
	var st unix.Stat_t
	if unix.Lstat(dir, &st) == nil && st.Mode&0o777 != mode {
		if err := os.Chmod(dir, mode); err != nil {
			return nil, err
		}
	}
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	opened := os.NewFile(uintptr(fd), dir)
	defer opened.Close()
	entries, err := opened.ReadDir(-1)
	list := make([]listed, len(entries))
	for i, e := range entries {
		list[i].DirEntry = e
		if !e.IsDir() && unix.Fstatat(fd, e.Name(), &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
			list[i].stamp = new(stampFrom(&st))
		}
	}
	return list, err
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
	var lacking []string
	for name := range wanted {
		if _, ok := f.files[name]; !ok {
			lacking = append(lacking, name)
		}
	}
	slices.Sort(lacking) // one directory after another is quicker
	for _, name := range lacking {
		version := wanted[name]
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
