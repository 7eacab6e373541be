// Package heap paces the garbage collector of a process whose heap may grow large.
package heap

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// usualBytes is what a process keeps to while its live data leaves room for that.
const usualBytes = 136 << 20

// LimitGarbage lets a small heap grow by percent between collections, and holds the whole process to usualBytes,
// unless GOGC or GOMEMLIMIT is set. The limit follows live data that outgrows it, since a fixed one would stall.
func LimitGarbage(ctx context.Context, percent int) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	debug.SetGCPercent(percent)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for limit := int64(0); ; {
		metrics.Read(live)
		if wanted := limitFor(int64(live[0].Value.Uint64())); wanted != limit {
			limit = wanted
			debug.SetMemoryLimit(limit)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// limitFor leaves room for garbage, and for what the runtime needs besides the heap.
func limitFor(live int64) int64 { return max(usualBytes, live+live/4+32<<20) }
