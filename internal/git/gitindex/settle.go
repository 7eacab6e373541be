// Package gitindex writes and reads small indexes, and makes a real one such that Git can trust it, without its lock.
//
// Git distrusts an entry whose file was written in the same second as the index, since an edit in that second would
// leave the file's time as it is. It reads each such "racy" file in full at every look, until the index is written
// again. After a checkout that is most of them, and a look that takes no lock never writes it.
package gitindex

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Look is one comparison of a working tree with its index.
type Look struct {
	// index is nil if there is nothing to settle. Git replaces an index and never changes one, so what is done
	// through this cannot reach a later one.
	index   *os.File
	written time.Time
}

// Begin must be called before Git starts to compare. Close the result.
func Begin(gitDir string) Look {
	// Files get their times from a coarser clock.
	const lag = 50 * time.Millisecond
	index, err := os.OpenFile(filepath.Join(gitDir, "index"), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return Look{}
	}
	info, err := index.Stat()
	if err != nil || !info.Mode().IsRegular() || isSettled(info.ModTime()) ||
		time.Since(nextSecond(info.ModTime())) < lag {
		_ = index.Close() // it was not written
		return Look{}
	}
	return Look{index, info.ModTime()}
}

// isSettled reports whether an index's time is one that Settle gives.
func isSettled(written time.Time) bool { return written.Nanosecond() == 0 }

func nextSecond(t time.Time) time.Time { return time.Unix(t.Unix()+1, 0) }

// Settle dates the index to the next second, now that Git has read the racy files. Modified are the files under root
// that it found to differ from the index. If one of those is racy, only Git's distrust shows the edit, and so it stays.
func (l Look) Settle(root string, modified []string) {
	if l.index == nil || slices.ContainsFunc(modified, func(file string) bool {
		info, err := os.Lstat(filepath.Join(root, file))
		return err == nil && info.ModTime().Unix() == l.written.Unix()
	}) || l.listsUntracked() {
		return
	}
	next := unix.NsecToTimeval(nextSecond(l.written).UnixNano())
	_ = unix.Futimes(int(l.index.Fd()), []unix.Timeval{next, next}) // the next look is then only slower
}

// listsUntracked reports whether the index may have an untracked cache, in which directories can be racy too.
func (l Look) listsUntracked() bool {
	const most = 256 << 20
	data, err := io.ReadAll(io.LimitReader(l.index, most))
	// The extension's name is followed by its size, whose first byte is small, and no path's is.
	for _, rest := range bytes.Split(data, []byte("UNTR"))[1:] {
		if len(rest) > 0 && rest[0] < ' ' {
			return true
		}
	}
	return err != nil || len(data) == most
}

// Close ends the look.
func (l Look) Close() {
	if l.index != nil {
		_ = l.index.Close() // it was not written
	}
}
