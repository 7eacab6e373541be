// Package doctor finds what keeps Lonca from working, or from protecting as
// much as its user thinks. It starts no daemon and mends nothing.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/home"
	"lonca.dev/lonca/internal/wire"
)

// Status is how one thing stands.
type Status string

// Only a Problem makes the report fail.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Problem Status = "problem"
)

// Finding is one thing that was checked.
type Finding struct {
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Group is the findings on one subject.
type Group struct {
	Name     string    `json:"name"`
	Findings []Finding `json:"findings"`
}

// Report is all the groups.
type Report struct {
	Healthy bool    `json:"healthy"`
	Groups  []Group `json:"groups"`
}

func (g *Group) okf(format string, args ...any) { g.add(OK, "", format, args...) }

func (g *Group) add(status Status, fix, format string, args ...any) {
	g.Findings = append(g.Findings, Finding{Status: status, Message: fmt.Sprintf(format, args...), Fix: fix})
}

// fail adds err as a problem, with its own hint if it has one.
func (g *Group) fail(err error, fix string) {
	if hint := fault.From(err).Hint; hint != "" {
		fix = hint
	}
	g.add(Problem, fix, "%v", err)
}

// exam is one run of the doctor.
type exam struct {
	ctx  context.Context
	home home.Home
	// daemon is nil, and diagnosis empty, if none answered.
	daemon    *wire.Daemon
	diagnosis wire.Diagnosis
	groups    []Group
}

// Examine checks the machine, and then the repository only, or all of them if that is "".
func Examine(ctx context.Context, only string) Report {
	e := &exam{ctx: ctx}
	var err error
	if e.home, err = home.Find(); err != nil {
		e.group("mode", func(g *Group) { g.fail(err, "") })
		return Report{Groups: e.groups}
	}
	e.group("mode", e.checkMode)
	e.group("daemon", e.checkDaemon)
	e.group("git", e.checkGit)
	e.group("hooks", e.checkHooks)
	e.group("sandbox", e.checkSandbox)
	e.group("keys", e.checkKeys)
	repos := e.home.Repos()
	if only != "" {
		repos = []string{only}
	} else if e.daemon != nil {
		repos = e.daemon.Repos
	}
	for _, repo := range repos {
		e.group("repository "+repo, func(g *Group) { e.checkRepo(g, repo) })
	}
	return Report{Groups: e.groups, Healthy: !slices.ContainsFunc(e.groups, func(g Group) bool {
		return slices.ContainsFunc(g.Findings, func(f Finding) bool { return f.Status == Problem })
	})}
}

func (e *exam) group(name string, check func(*Group)) {
	g := Group{Name: name}
	check(&g)
	e.groups = append(e.groups, g)
}
