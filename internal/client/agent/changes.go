package agent

import (
	"context"
	"fmt"
	"os"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/client/remote"
	"lonca.dev/lonca/internal/client/workspace"
	"lonca.dev/lonca/internal/engine/outline"
	"lonca.dev/lonca/internal/engine/proposal"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Changes returns the facts that a push to the remote origin would have if everything in the working tree were
// committed. It leaves the repository as it is.
//
// Only the daemon knows what the work amends or is stacked on. If c is nil, or the daemon gives no facts, they are
// those of the difference from where HEAD left trunk, and c's progress says why.
func Changes(ctx context.Context, w *workspace.Workspace, c *client.Client, origin string) (oplog.Facts, error) {
	scratch, err := os.MkdirTemp("", "lonca-draft-")
	if err != nil {
		return oplog.Facts{}, err
	}
	defer os.RemoveAll(scratch)
	d, err := openDraft(ctx, w, scratch)
	if err != nil {
		return oplog.Facts{}, err
	}
	defer d.objects.Close()
	work, err := d.snapshot(ctx, origin)
	if err != nil || work.Tip().IsZero() {
		return oplog.Facts{}, err
	}
	if c != nil {
		facts, err := remote.Facts(ctx, c, work)
		if err == nil || ctx.Err() != nil {
			return facts, err
		}
		if c.Progress != nil {
			c.Progress(whyLocal(err))
		}
	}
	return sinceFork(ctx, d.objects, work)
}

func whyLocal(err error) string {
	why := err.Error()
	if fault.HasCode(err, wire.CodeUnknownToken) {
		why = "you are not logged in, and lonca status logs you in"
	}
	return fmt.Sprintf("this is the difference from where HEAD left trunk, and a push may differ: %s", text.Line(why))
}

// sinceFork computes the facts in this process.
func sinceFork(ctx context.Context, stored object.Reader, work remote.Unpushed) (oplog.Facts, error) {
	base := work.Git.ForkPoint(ctx)
	if base.IsZero() { // there may be no trunk yet
		if _, err := work.Git.Run(ctx, "config", "remote.origin.url"); err != nil {
			return oplog.Facts{}, fault.Failf("this repository has no origin to compare with").
				Hintf("run it in a workspace or a clone")
		}
	}
	objects := object.NewOverlay(stored, work.Unwritten...)
	tree, err := object.TreeOf(objects, work.Tip())
	if err != nil {
		return oplog.Facts{}, err
	}
	outlines := outline.NewCache()
	defer outlines.Close()
	return proposal.Between(objects, outlines, base, tree)
}
