package home

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identify names a directory by its inode and its birth.
func identify(dir string) (string, error) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	return fmt.Sprintf("%d-%d.%d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec), err
}
