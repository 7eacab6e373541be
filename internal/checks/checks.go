// Package checks runs a repository's build and tests on a tree.
package checks

import (
	"context"

	"lonca.dev/lonca/internal/checks/report"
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
	History  History
	// Preview marks a tree that no one has yet allowed to land. Nothing is fetched from where only it says.
	Preview bool
	// Partial marks a job that traces a failure. Of a check that is in Only it need run no other tests.
	Partial bool
	Only    map[string][]report.Test
	// Patient lets a check run on past its time for as long as it prints. It is for finding out how long one takes.
	Patient bool
	// Quarantined, if set, says which tests may fail.
	Quarantined func(report.Test) bool
	// Executor, if set, is the only place where it may run.
	Executor *Executor
	// Started, if set, is told the name of each check as it begins, and SetupName if an environment must be made.
	Started func(name string)
	// Fetched, if set, is told now and then how many files have been fetched for an environment.
	Fetched func(files int)
}

func (j Job) start(name string) {
	if j.Started != nil {
		j.Started(name)
	}
}

// Executor is a service that runs checks.
type Executor struct {
	Name string
	// Remote says how to reach it. It is empty if that is no longer known.
	Remote string
}

// History is the repository that a job's tree is shown in. Without one the tree has no .git.
type History struct {
	// Dir is a Git directory that holds only what has landed. Its objects and its tags are shown.
	Dir    string
	Branch string
	// Trunk is the commit that the tree follows, or is that of.
	Trunk object.ID
	// Checkout and Origin say where a project was imported from, and so where its submodules are.
	Checkout, Origin string
}

// SetupName names the run that stands for an environment that could not be made.
const SetupName = "setup"

// Run is one attempt at one check. Its Output digest is left for the caller.
type Run struct {
	oplog.Run
	// Text may hold whatever the check could read. Mask it before an agent sees it.
	Text []byte
	// Tests is what it reported, as unmasked as Text. Narrowed says that it ran the job's Only and few others.
	Tests    report.Report
	Narrowed bool
}

// Result is the attempts in order. It ends at the first check that failed for good.
type Result struct {
	Runs []Run
	// Environment names what they had: the toolchains, and the installed dependencies.
	Environment oplog.Digest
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
	// Environments names those that a job could have now. What passed in any other must be tested again.
	Environments(v settings.Verification) []oplog.Digest
}
