package output

import (
	"sync/atomic"
	"time"
)

// Stretch is how many times its limit a command may take, if it keeps making progress.
const Stretch = 12

// Pulse tells when a command last made progress. It is safe for concurrent use.
type Pulse struct{ last atomic.Pointer[time.Time] }

// Beat notes progress.
func (p *Pulse) Beat() { p.last.Store(new(time.Now())) }

// Write takes output for progress.
func (p *Pulse) Write(data []byte) (int, error) {
	p.Beat()
	return len(data), nil
}

// quiet returns how long there has been no progress, of the time since start. A nil pulse never has any.
func (p *Pulse) quiet(start time.Time) time.Duration {
	if p == nil || p.last.Load() == nil {
		return time.Since(start)
	}
	return min(time.Since(start), time.Since(*p.last.Load()))
}
