// Package rescue keeps a bug in one piece of the daemon's work from ending the rest.
package rescue

import (
	"log/slog"
	"runtime/debug"

	"lonca.dev/lonca/internal/base/fault"
)

// Code marks an error that was a panic.
const Code = "panic"

// Do calls work. A panic in it is logged with its stack, and returned as an error.
func Do(log *slog.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = fault.Failf("internal error: %v", cause).WithCode(Code).
				Hintf("report this as a bug in Lonca, with the daemon's log")
		}
	}()
	return work()
}

// Run is Do for work that has no error of its own.
func Run(log *slog.Logger, work func()) error {
	return Do(log, func() error {
		work()
		return nil
	})
}
