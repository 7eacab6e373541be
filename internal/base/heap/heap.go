// Package heap paces the garbage collector of a process whose heap may grow large.
package heap

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// LimitGarbage lets a small heap grow by usualPercent between collections, and a large one by no more bytes than
// that, unless GOGC is set. A fixed limit on memory would stall a process that needs more.
func LimitGarbage(ctx context.Context, usualPercent int) {
	const smallBytes, leastPercent = 32 << 20, 20
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(usualPercent)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for percent := usualPercent; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		metrics.Read(live)
		wanted := max(leastPercent, usualPercent*smallBytes/max(int(live[0].Value.Uint64()), smallBytes))
		if wanted != percent {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}
