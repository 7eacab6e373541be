package agent

import (
	"context"
	"fmt"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/wire"
)

// Synced is a workspace that has caught up with trunk.
type Synced struct {
	Trunk string `json:"trunk,omitempty"`
	// Updated are the files that trunk brought changes to.
	Updated []string `json:"updated"`
	Message string   `json:"message"`
}

// Sync merges trunk into the workspace, and keeps its commits and its uncommitted edits.
func (a Agent) Sync(ctx context.Context) (Synced, error) {
	w, err := a.worktree()
	if err != nil {
		return Synced{}, err
	}
	repo, err := client.Call(ctx, a.Client, wire.Describe, wire.None{})
	if err != nil || repo.Trunk.IsZero() {
		return Synced{Message: "trunk has no commits"}, err
	}
	if err := w.checkResolved(ctx); err != nil {
		return Synced{}, err
	}
	before := w.resolve(ctx, "HEAD")
	// Once edits are stashed, stopping halfway would leave them there.
	ctx = context.WithoutCancel(ctx)
	_, pullErr := w.Run(ctx, "pull", "--quiet", "--autostash", "--no-edit", "origin", "refs/heads/"+repo.Branch)
	// Git reports success when it is only the stashed edits that conflict.
	if files, err := w.unmerged(ctx); err == nil && len(files) > 0 {
		return Synced{}, w.conflictIn(ctx, files)
	}
	if pullErr != nil {
		return Synced{}, fault.Refusef("%w", pullErr).
			Hintf("your edits are as they were; commit them, and run lonca sync again")
	}
	list := []string{"diff", "--name-only", "--no-renames", "-z", before, "HEAD", "--"}
	if before == "" {
		list = []string{"ls-files", "-z"}
	}
	synced := Synced{Trunk: w.resolve(ctx, "FETCH_HEAD"), Message: "already up to date with trunk"}
	synced.Updated, err = w.files(ctx, list...)
	if len(synced.Updated) > 0 {
		synced.Message = fmt.Sprintf("brought in trunk's changes to %s", text.List(synced.Updated))
	}
	return synced, err
}
