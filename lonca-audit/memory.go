package main

import (
	"fmt"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/audit"
	"lonca.dev/lonca/internal/base/fault"
)

// memoryOf returns where the audits of a copy are remembered. That is not in LONCA_HOME, with which it would be
// rolled back.
func (a *app) memoryOf(repo *audit.Copy) (audit.Memory, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		state = filepath.Join(user, ".local", "state")
	}
	return repo.Memory(a.ctx, filepath.Join(state, "lonca", "audit")), nil
}

// recall returns what the last audit of a copy saw, or nil.
func (a *app) recall(repo *audit.Copy) (*audit.Seen, error) {
	memory, err := a.memoryOf(repo)
	if err != nil {
		return nil, nil //nolint:nilerr // the report says that nothing was compared, or remembered
	}
	seen, err := memory.Recall()
	if err != nil {
		return nil, fault.Failf("%w", err).Hintf("start again with --forget, and give --genesis and --head")
	}
	return seen, nil
}

// remember keeps an audit that passed for the next to compare with, or adds to its report why it cannot.
func (a *app) remember(repo *audit.Copy, report *audit.Report) {
	memory, err := a.memoryOf(repo)
	if err == nil {
		err = memory.Keep(*report)
	}
	if err != nil {
		report.Notices = append(report.Notices,
			fmt.Sprintf("this audit cannot be remembered for the next: %v; give --checkpoint", err))
	}
}
