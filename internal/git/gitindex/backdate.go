package gitindex

import (
	"bytes"
	"crypto/sha1" //nolint:gosec // it is the index's checksum
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// The layout of version 2, as gitformat-index(5) gives it.
const (
	signature  = "DIRC\x00\x00\x00\x02"
	headerSize = 12
	ctimeAt    = 0
	mtimeAt    = 8
	pathAt     = 62
)

// Backdate leaves no entry of a new clone racy, by dating those files to the second before. Nothing else may have
// touched the clone at root: the index is given the new times unchecked, which spares Git reading every file.
func Backdate(root string) error {
	file := filepath.Join(root, ".git", "index")
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) { // there is no commit yet
		return nil
	}
	if err != nil {
		return err
	}
	data, err := os.ReadFile(file)
	if err != nil || len(data) < headerSize+sha1.Size || !bytes.HasPrefix(data, []byte(signature)) {
		return err // another version is settled by its first look
	}
	content := data[:len(data)-sha1.Size]
	written := info.ModTime().Unix()
	entry := content[headerSize:]
	for range binary.BigEndian.Uint32(data[len(signature):]) {
		path, _, _ := bytes.Cut(entry[min(pathAt, len(entry)):], []byte{0})
		size := (pathAt + len(path) + 8) &^ 7
		if size > len(entry) {
			return fmt.Errorf("%s is cut short", file)
		}
		if int64(binary.BigEndian.Uint32(entry[mtimeAt:])) >= written {
			if err := redate(entry, filepath.Join(root, string(path)), written); err != nil {
				return err
			}
		}
		entry = entry[size:]
	}
	sum := sha1.Sum(content) //nolint:gosec // as above
	copy(data[len(content):], sum[:])
	return os.WriteFile(file, data, info.Mode())
}

// redate dates a file and its entry just before a second, so that no file which Git wrote earlier looks newer to make.
func redate(entry []byte, path string, second int64) error {
	at := unix.NsecToTimeval(time.Unix(second, 0).Add(-time.Microsecond).UnixNano())
	var stat unix.Stat_t
	err := unix.Lutimes(path, []unix.Timeval{at, at})
	if err == nil {
		err = unix.Lstat(path, &stat)
	}
	if err != nil {
		return fmt.Errorf("set the time of %q: %w", path, err)
	}
	putTime(entry[ctimeAt:], stat.Ctim)
	putTime(entry[mtimeAt:], stat.Mtim)
	return nil
}

func putTime(field []byte, t unix.Timespec) {
	binary.BigEndian.PutUint32(field, uint32(t.Sec))
	binary.BigEndian.PutUint32(field[4:], uint32(t.Nsec))
}
