package home

import "golang.org/x/sys/unix"

// The commands that make a tree Immutable, and undo that.
const (
	LockCommand   = "sudo chattr -R +i"
	UnlockCommand = "sudo chattr -R -i"
)

func isImmutable(path string) bool {
	var stat unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat) == nil &&
		stat.Attributes&unix.STATX_ATTR_IMMUTABLE != 0
}
