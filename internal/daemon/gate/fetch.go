package gate

import (
	"context"
	"time"

	"lonca.dev/lonca/internal/store"
)

// PrepareFetch returns once Git can see all that has been logged, and no ref that has not.
func (g *Gate) PrepareFetch() error {
	err := g.Ledger.Publish()
	if err == nil {
		g.Ledger.RestoreRefs()
	}
	return err
}

// UploadPack serves a fetch that has been prepared, for as long as c may read. What
// has not landed is not in the Git directory, so c gets only what unlandedFor adds.
func (g *Gate) UploadPack(ctx context.Context, c Caller, f store.Fetch) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// A client can keep asking on one connection, long after its session has ended.
	go g.Ledger.RunOrStop(func() {
		defer cancel()
		for g.Admit(c) == nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
		}
	})
	f.Scratch = g.Home.Fetches(g.Name)
	f.Unlanded = func(asked store.Asked) (store.Unlanded, error) { return g.unlandedFor(c, asked) }
	return g.Store.UploadPack(ctx, f)
}
