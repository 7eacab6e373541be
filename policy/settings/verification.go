package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/glob"
)

// Verification says what a tree must pass to become trunk.
type Verification struct {
	Build   string   `toml:"build"`
	Test    string   `toml:"test"`
	Checks  []Check  `toml:"checks"`
	Timeout Duration `toml:"timeout"`
	// Retries is how often a failed check is run again before it counts.
	Retries int `toml:"retries"`
	// Skip are paths whose changes need neither Build nor Test.
	Skip glob.List `toml:"skip"`
	// ReadOnly are further directories of the machine that checks may read.
	ReadOnly []string `toml:"read_only"`
	// Links are dependency directories, as "node_modules=~/app/node_modules",
	// that appear read-only in the tree under test.
	Links []string `toml:"links"`
	// Env are further variables, as "NAME=value".
	Env []string `toml:"env"`
	Limits
}

// Check is a shell command, run at the root of the merged tree.
type Check struct {
	Name string `toml:"name"`
	Run  string `toml:"run"`
	// Paths, if any, limit the check to changes that touch them.
	Paths glob.List `toml:"paths"`
}

// For returns the checks, in order, that a change to the given files must pass.
func (v Verification) For(files []string) []Check {
	var checks []Check
	if slices.ContainsFunc(files, func(file string) bool { return !v.Skip.Match(file) }) {
		checks = []Check{{Name: "build", Run: v.Build}, {Name: "test", Run: v.Test}}
	}
	return slices.DeleteFunc(append(checks, v.Checks...), func(c Check) bool {
		return c.Run == "" || len(c.Paths) > 0 && !slices.ContainsFunc(files, c.Paths.Match)
	})
}

// Names returns the names of all the checks that are turned on.
func (v Verification) Names() []string {
	var names []string
	for _, c := range append([]Check{{Name: "build", Run: v.Build}, {Name: "test", Run: v.Test}}, v.Checks...) {
		if c.Run != "" {
			names = append(names, c.Name)
		}
	}
	return names
}

func (v Verification) validate() error {
	const maxRetries = 5
	errs := []error{
		positive("verification.timeout", v.Timeout.Duration), patterns("verification.skip", v.Skip),
		v.Limits.validate("verification"), directories("verification.read_only", v.ReadOnly),
	}
	if v.Retries < 0 || v.Retries > maxRetries {
		errs = append(errs, fmt.Errorf("verification.retries must be from 0 to %d", maxRetries))
	}
	names := []string{"", "build", "test"}
	for _, c := range v.Checks {
		if slices.Contains(names, c.Name) || c.Run == "" {
			errs = append(errs,
				fmt.Errorf("verification.checks: %q needs a name of its own and a command to run", c.Name))
		}
		names = append(names, c.Name)
		errs = append(errs, patterns("verification.checks", c.Paths))
	}
	for _, variable := range v.Env {
		if strings.IndexByte(variable, '=') < 1 {
			errs = append(errs, fmt.Errorf("verification.env: write %q as NAME=value", variable))
		}
	}
	for _, link := range v.Links {
		name, dir, _ := strings.Cut(link, "=")
		errs = append(errs, patterns("verification.links", glob.List{name}),
			directories("verification.links", []string{dir}))
	}
	return errors.Join(errs...)
}

// History is the shape of trunk.
type History string

// The values of queue.history.
const (
	Merge  History = "merge"
	Linear History = "linear"
)

// Queue says how changes land.
type Queue struct {
	History History `toml:"history"`
	// Batch is the most changes that are tested together.
	Batch int `toml:"batch"`
	// Lanes is how many candidates are tested at once. Zero means one for every two cores.
	Lanes int `toml:"lanes"`
	// Patience is the least time that a run gets before other changes go round it.
	Patience Duration `toml:"patience"`
}

func (q Queue) validate() error {
	const maxLanes = 64
	err := errors.Join(oneOf("queue.history", q.History, Merge, Linear), positive("queue.batch", q.Batch),
		positive("queue.patience", q.Patience.Duration))
	if q.Lanes < 0 || q.Lanes > maxLanes {
		return errors.Join(err, fmt.Errorf("queue.lanes must be from 0 to %d", maxLanes))
	}
	return err
}
