// Package checks runs a repository's build and tests on a tree.
package checks

import (
	"context"

	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/policy/settings"
)

// Job is checks to run on one tree.
type Job struct {
	Objects  object.Reader
	Tree     object.ID
	Checks   []settings.Check
	Settings settings.Verification
	// Started, if set, is told the name of each check as it begins.
	Started func(name string)
}

// SetupName names the run that stands for an environment that could not be made.
const SetupName = "setup"

// Run is one attempt at one check. Its Output digest is left for the caller.
type Run struct {
	oplog.Run
	// Text may hold whatever the check could read. Mask it before an agent sees it.
	Text []byte
}

// Result is the attempts in order. It ends at the first check that failed for good.
type Result struct {
	Runs []Run
	// Trust says that the tree has landed, so what the run built may speed up
	// later ones. Without it, nothing that the run wrote is used again.
	Trust func() error
}

// Passed reports whether every check did.
func (r Result) Passed() bool { return len(r.Runs) == 0 || r.Runs[len(r.Runs)-1].Passed() }

// Runner runs jobs, any number at once. An error is never the tree's fault,
// unless it wraps object.ErrTooLarge.
type Runner interface {
	Run(ctx context.Context, job Job) (Result, error)
}
