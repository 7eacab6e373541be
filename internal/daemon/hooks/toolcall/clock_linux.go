package toolcall

import "golang.org/x/sys/unix"

// FileTime returns the earliest change time that a file written from now on can
// have. The kernel stamps files by a clock that lags by up to a tick.
func FileTime() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // every kernel that Go runs on has it
	return now.Nano()
}
