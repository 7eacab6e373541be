// Package disk holds every write, sync and rename that Lonca's durability
// rests on, so that a test can fail each of them in turn.
package disk

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Disk writes files for their owner only. The zero Disk is the real one.
type Disk struct {
	// Fault, if set, is asked before each step, and its error is the step's.
	Fault func(step, path string) error
}

func (d Disk) step(name, path string, do func() error) error {
	if d.Fault != nil {
		if err := d.Fault(name, path); err != nil {
			return err
		}
	}
	return do()
}

// Append returns once data is on disk at the end of f.
func (d Disk) Append(f *os.File, data []byte) error {
	if err := d.write(f, data); err != nil {
		return err
	}
	return d.step("sync", f.Name(), f.Sync)
}

func (d Disk) write(f *os.File, data []byte) error {
	return d.step("write", f.Name(), func() error {
		_, err := f.Write(data)
		return err
	})
}

// Replace gives path new content in one step. A power cut may undo it or leave the file empty.
func (d Disk) Replace(path string, data []byte) error { return d.replace(path, data, d.write) }

// Save is Replace that returns once the new content is on disk.
func (d Disk) Save(path string, data []byte) error {
	if err := d.replace(path, data, d.Append); err != nil {
		return err
	}
	return d.SyncDir(filepath.Dir(path))
}

// SaveFrom is Save for content that write streams. That stops when ctx ends.
func (d Disk) SaveFrom(ctx context.Context, path string, write func(io.Writer) error) error {
	err := d.replace(path, nil, func(f *os.File, _ []byte) error {
		w := bufio.NewWriterSize(Until(ctx, &stream{disk: d, file: f}), 256<<10)
		if err := cmp.Or(write(w), w.Flush()); err != nil {
			return err
		}
		return d.step("sync", f.Name(), f.Sync)
	})
	if err != nil {
		return err
	}
	return d.SyncDir(filepath.Dir(path))
}

// Until returns a writer to w that fails once ctx has ended.
func Until(ctx context.Context, w io.Writer) io.Writer { return writerUntil{ctx, w} }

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

// stream syncs as it goes. On ext4 a sync of the journal may have to wait for all that another file has pending.
type stream struct {
	disk     Disk
	file     *os.File
	unsynced int
}

func (s *stream) Write(p []byte) (int, error) {
	const mostUnsynced = 8 << 20
	write := s.disk.write
	s.unsynced += len(p)
	if s.unsynced > mostUnsynced {
		s.unsynced = 0
		write = s.disk.Append
	}
	if err := write(s.file, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Rename gives a file another name. A power cut may undo it.
func (d Disk) Rename(from, to string) error {
	return d.step("rename", to, func() error { return rename(from, to) })
}

// CheckRoom returns an error unless dir can be written to, and its disk has size bytes free.
func (d Disk) CheckRoom(dir string, size uint64) error {
	var stat syscall.Statfs_t
	if syscall.Statfs(dir, &stat) == nil && stat.Blocks > 0 && stat.Bavail*uint64(stat.Bsize) < size {
		return &os.PathError{Op: "write", Path: dir, Err: syscall.ENOSPC}
	}
	f, err := createTemp(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.write(f, make([]byte, 4<<10)), f.Close(), os.RemoveAll(f.Name())) // a quota shows only so
}

// IsFull reports whether err says that a disk takes no more.
func IsFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

func (d Disk) replace(path string, data []byte, write func(*os.File, []byte) error) error {
	f, err := createTemp(filepath.Dir(path))
	if err != nil {
		return err
	}
	return d.fill(f, path, data, write)
}

// createTemp uses a prefix that Git too takes for a temporary file's.
func createTemp(dir string) (*os.File, error) { return os.CreateTemp(dir, "tmp_obj_") }

// fill writes the empty file f, and makes it path.
func (d Disk) fill(f *os.File, path string, data []byte, write func(*os.File, []byte) error) error {
	err := errors.Join(write(f, data), f.Close())
	if err == nil {
		err = d.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // the first error is the one to report
	}
	return err
}

// rename makes the directory of to if need be, and again if a repack removes it while it is empty.
func rename(from, to string) error {
	err := os.Rename(from, to)
	for tries := 0; errors.Is(err, os.ErrNotExist) && tries < 5; tries++ {
		if err = os.Mkdir(filepath.Dir(to), 0o700); err == nil || errors.Is(err, os.ErrExist) {
			err = os.Rename(from, to)
		}
	}
	return err
}

// Remove returns once path is gone from the disk.
func (d Disk) Remove(path string) error {
	if err := d.step("remove", path, func() error { return os.Remove(path) }); err != nil {
		return err
	}
	return d.SyncDir(filepath.Dir(path))
}

// SyncDir returns once the names in dir are on disk.
func (d Disk) SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.step("sync", dir, f.Sync), f.Close())
}
