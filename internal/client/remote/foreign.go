package remote

import (
	"context"
	"slices"
	"strings"

	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/oplog/pushopt"
)

// isForAnotherServer reports whether a push option is none of Lonca's, and comes from push.pushOption, which
// Git sends to every remote. One that was typed is a mistake, and is refused.
func isForAnotherServer(ctx context.Context, option string) bool {
	if _, err := pushopt.Parse([]string{option}); err == nil {
		return false
	}
	configured, _ := gitcmd.Git{}.Run(ctx, "config", "-z", "--get-all", "push.pushOption") // unset is an error
	return slices.Contains(strings.Split(configured, "\x00"), option)
}
