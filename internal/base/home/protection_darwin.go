package home

import "golang.org/x/sys/unix"

// The commands that make a tree Immutable, and undo that.
const (
	LockCommand   = "sudo chflags -R schg"
	UnlockCommand = "sudo chflags -R noschg"
)

// isImmutable does not count the user's own flag, which any of the user's programs can take off.
func isImmutable(path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Flags&unix.SF_IMMUTABLE != 0
}
