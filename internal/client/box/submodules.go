package box

import (
	"context"
	"os"
	"path/filepath"

	"lonca.dev/lonca/internal/git/gitcmd"
)

// checkOutSubmodules does what git clone --recurse-submodules would, with the person's access to their hosts. It is
// for a workspace that no box has had yet, whose .gitmodules is trunk's. The agent can work without them.
func (b *Box) checkOutSubmodules(ctx context.Context, note func(format string, args ...any)) {
	root := b.Plan.Places.Workspace
	if _, err := os.Stat(filepath.Join(root, ".gitmodules")); err != nil || hasView(root) {
		return
	}
	// With no templates, none of the person's hooks is copied to where the agent can read it.
	git := gitcmd.In(root).With("GIT_TERMINAL_PROMPT=0", "GIT_TEMPLATE_DIR=")
	if _, err := git.Run(ctx, "submodule", "--quiet", "update", "--init", "--recursive", "--jobs=4"); err != nil {
		note("not every submodule is in the box: %v", err)
	}
}
