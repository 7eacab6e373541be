//go:build !linux

package toolcall

import "time"

// FileTime returns the earliest change time that a file written from now on can have.
func FileTime() int64 { return time.Now().Truncate(time.Microsecond).UnixNano() }
