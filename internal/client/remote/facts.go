package remote

import (
	"cmp"
	"context"

	"lonca.dev/lonca/internal/client"
	"lonca.dev/lonca/internal/git/gitcmd"
	"lonca.dev/lonca/internal/git/object"
	"lonca.dev/lonca/internal/oplog"
	"lonca.dev/lonca/internal/wire"
)

// Unpushed is work that could be pushed.
type Unpushed struct {
	// Git reads all its objects but Unwritten. Most are loose in one of Stores, which are laid out as Git directories.
	Git    gitcmd.Git
	Stores []string
	// GitDir is its working tree's own.
	GitDir string
	Head   object.ID
	// Next, if set, is a commit that would follow Head.
	Next      object.ID
	Unwritten []object.Object
	// Ref is where it would go. Empty is the caller's gated branch.
	Ref string
}

// Tip returns the commit that would be pushed, or zero if there is none.
func (u Unpushed) Tip() object.ID { return cmp.Or(u.Next, u.Head) }

// Facts asks the daemon for the facts that a push of u would have.
func Facts(ctx context.Context, c *client.Client, u Unpushed) (oplog.Facts, error) {
	objects := open(ctx, u.Git, u.GitDir, u.Stores...)
	defer objects.close()
	objects.unwritten.Add(u.Unwritten...)
	moves := objects.movesOf(ctx, "HEAD")
	p := wire.FactsParams{Ref: u.Ref, Commit: u.Tip()}
	if !u.Next.IsZero() {
		moves = append(moves, move{old: u.Head, made: p.Commit, action: "commit"})
	}
	p.Copies = copiesIn(moves)
	p.Start = startOf(p.Commit, moves)
	return client.Stream(ctx, c, wire.GetFacts, p, objects.whenWanted())
}
