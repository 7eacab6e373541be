package ledger

import (
	"context"
	"time"

	"lonca.dev/lonca/internal/oplog"
)

// WatchRefs calls RestoreRefs every second, until ctx ends.
func (l *Ledger) WatchRefs(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		l.RestoreRefs()
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// RestoreRefs puts back the refs that were moved behind the daemon's back, and logs that.
func (l *Ledger) RestoreRefs() {
	strays, err := l.Store.Strays()
	if err != nil {
		l.cfg.Log.Error("check refs", "err", err)
	}
	for _, stray := range strays {
		l.cfg.Log.Warn("a ref was moved from outside and has been put back", "ref", stray.Ref, "found", stray.Found)
		if _, err := l.Submit(Request{Op: &oplog.Stray{Ref: stray.Ref, Found: stray.Found}}); err != nil {
			l.cfg.Log.Error("log a stray ref", "err", err)
		}
	}
}
