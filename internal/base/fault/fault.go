// Package fault is the error that people and agents read: what went wrong,
// what to do next, and whether Lonca refused or could not run.
package fault

import (
	"errors"
	"fmt"
)

// Exit codes of every command except lonca hook.
const (
	ExitDone    = 0
	ExitRefused = 1
	ExitFailed  = 2
)

// Error is a failure with a way forward. It crosses the wire as it is.
type Error struct {
	// Refused means that the request was understood and the answer is no.
	Refused bool `json:"refused,omitempty"`
	// Code names the cause for callers that react to it. It may be empty.
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`

	cause error
}

// Failf returns an error for something that could not run. It wraps like fmt.Errorf.
func Failf(format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Message: cause.Error(), cause: cause}
}

// Refusef returns an error for a request that was turned down. It wraps like fmt.Errorf.
func Refusef(format string, args ...any) *Error {
	e := Failf(format, args...)
	e.Refused = true
	return e
}

// Hintf sets the next step and returns e.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// WithCode sets the code and returns e.
func (e *Error) WithCode(code string) *Error {
	e.Code = code
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// From flattens err: its whole message, with the outcome, code and hint of
// the outermost Error in its chain.
func From(err error) *Error {
	flat := &Error{Message: err.Error(), cause: err}
	if e, ok := errors.AsType[*Error](err); ok {
		flat.Refused = e.Refused
		flat.Code = e.Code
		flat.Hint = e.Hint
	}
	return flat
}

// HasCode reports whether err carries code.
func HasCode(err error, code string) bool {
	return err != nil && From(err).Code == code
}

// ExitCode returns the status that a command ends with after err.
func ExitCode(err error) int {
	switch {
	case err == nil:
		return ExitDone
	case From(err).Refused:
		return ExitRefused
	default:
		return ExitFailed
	}
}
