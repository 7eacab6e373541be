package gitcmd

import (
	"context"
	"strings"
)

// Topic returns the name of the current branch if it tracks a branch of that name on remote, and otherwise "".
func (g Git) Topic(ctx context.Context, remote string) string {
	const heads = "refs/heads/"
	branch, err := g.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return ""
	}
	tracks, err := g.Run(ctx, "for-each-ref", "--format=%(upstream:remotename) %(upstream:remoteref)", branch)
	if err != nil || tracks != remote+" "+branch {
		return ""
	}
	return strings.TrimPrefix(branch, heads)
}
