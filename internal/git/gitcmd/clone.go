package gitcmd

import "context"

// CloneWithLog makes a bare clone of url in dir that has Lonca's refs too.
// Every object in it has been held to its name on the way.
func (g Git) CloneWithLog(ctx context.Context, url, dir string) error {
	_, err := g.Run(ctx, "clone", "--quiet", "--bare", "--no-local", "--template=", "--origin=origin",
		"--config", "remote.origin.fetch=+refs/lonca/*:refs/lonca/*", "--", url, dir)
	return err
}
