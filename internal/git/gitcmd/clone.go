package gitcmd

import (
	"context"
	"os"
	"slices"
)

// Fetching returns g for a copy that Lonca makes for itself. The user's settings still say how to
// reach a remote, but not what is taken from it, and no hook of theirs runs.
func (g Git) Fetching() Git {
	return g.Set("core.hooksPath="+os.DevNull, "hook.reference-transaction.enabled=false", "fetch.fsckObjects=false",
		"fetch.prune=false", "fetch.pruneTags=false", "transfer.bundleURI=false",
		"protocol.file.allow=always", "protocol.lonca.allow=always")
}

// CloneBare makes a bare clone of url in dir. Every object in it has been held to its name on the way.
func (g Git) CloneBare(ctx context.Context, url, dir string, flags ...string) error {
	_, err := g.Fetching().Run(ctx, slices.Concat(
		[]string{"clone", "--quiet", "--bare", "--no-local", "--template=", "--origin=origin"},
		flags, []string{"--", url, dir})...)
	return err
}

// CloneWithLog is CloneBare for a clone that has Lonca's refs too.
func (g Git) CloneWithLog(ctx context.Context, url, dir string) error {
	return g.CloneBare(ctx, url, dir, "--config", "remote.origin.fetch=+refs/lonca/*:refs/lonca/*")
}
