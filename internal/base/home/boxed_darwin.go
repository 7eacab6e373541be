package home

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identify names a directory by its device and its inode, which APFS never uses again.
func identify(dir string) (string, error) {
	var stat unix.Stat_t
	err := unix.Stat(dir, &stat)
	return fmt.Sprintf("%d-%d", stat.Dev, stat.Ino), err
}
