package remote

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/base/fault"
	"lonca.dev/lonca/internal/base/text"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/wire"
)

// warnOfOutgrown says how to go on if HEAD builds on a commit that has been made again. A merge cannot mend that:
// clean or not, it keeps the old version in the history, and its push is refused.
func (h *Helper) warnOfOutgrown(ctx context.Context, outgrown []wire.Outgrown) {
	if len(outgrown) == 0 {
		return
	}
	listed, _ := gitcmd.Git{}.Run(ctx, "rev-list", "--topo-order", "--max-count=1000", "HEAD", "--") // a clone has none
	commits := strings.Fields(listed)
	for _, commit := range commits {
		i := slices.IndexFunc(outgrown, func(o wire.Outgrown) bool { return o.Commit.String() == commit })
		if i < 0 {
			continue
		}
		o := outgrown[i]
		if hint := h.hintMoving(ctx, o, commits[0]); hint != "" {
			h.Report.Fail(fault.Failf("your branch builds on %s, of change %s, which has been rewritten; "+
				"merged with the new version, it cannot be pushed", o.Commit.Short(), o.Change).Hintf("%s", hint))
		}
		return
	}
}

// hintMoving says how to get from head onto the new version, or nothing if the pull that is running does that.
func (h *Helper) hintMoving(ctx context.Context, o wire.Outgrown, head string) string {
	move := fmt.Sprintf("git fetch %s %s && git rebase --onto FETCH_HEAD %s",
		text.Quote(h.Remote), text.Quote(o.Ref), o.Commit.Short())
	// Git gives what a pull starts the pull's own arguments there.
	action := strings.Fields(os.Getenv("GIT_REFLOG_ACTION"))
	switch {
	case len(action) == 0 || action[0] != "pull":
		return "run " + move
	case !pullRebases(ctx, action[1:]):
		return fmt.Sprintf("undo this pull's merge: git merge --abort || git reset --keep %.10s\nthen run %s",
			head, move)
	case o.OnOwnTopic:
		return ""
	default:
		return "if this pull stops at a conflict, run git rebase --abort && " + move
	}
}

// pullRebases reports whether git pull does so with these arguments.
func pullRebases(ctx context.Context, args []string) bool {
	for _, arg := range slices.Backward(args) {
		switch {
		case arg == "--no-rebase" || arg == "--rebase=false":
			return false
		case arg == "-r" || strings.HasPrefix(arg, "--rebase"):
			return true
		}
	}
	branch := strings.TrimPrefix(openLocal(ctx).head(), "refs/heads/")
	for _, key := range []string{"branch." + branch + ".rebase", "pull.rebase"} {
		if value, err := (gitcmd.Git{}).Run(ctx, "config", "--type=bool-or-str", key); err == nil {
			return strings.TrimSpace(value) != "false"
		}
	}
	return false
}
