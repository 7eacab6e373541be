package mirror

import (
	"context"
	"slices"
	"sync"
	"time"

	"lonca.dev/lonca/internal/git/gitremote"
	"lonca.dev/lonca/policy"
)

const (
	// leastRest is the least time between pushes to a mirror. After each failure it doubles, up to longestRest.
	leastRest   = time.Second
	longestRest = 5 * time.Minute
	// logLag is how long entries that move no other ref wait for a push.
	logLag = time.Minute
)

// Keep copies the repository to its mirrors as it moves. Each is
// followed on its own, so one that is down holds up nothing.
func (svc *Service) Keep(ctx context.Context) {
	if err := gitremote.Clear(svc.dir, time.Now().Add(-time.Second)); err != nil {
		svc.gate.Log.Warn("clear what the mirrors left", "err", err)
	}
	var followers sync.WaitGroup
	defer followers.Wait()
	stops := make(map[policy.Mirror]context.CancelFunc)
	for {
		changed := svc.ledger.Changed()
		var all policy.Mirrors
		svc.ledger.Peek(func(s *policy.State) { all = slices.Clone(s.Mirrors) })
		for _, m := range all {
			if stops[m] == nil {
				ctx, stop := context.WithCancel(ctx)
				stops[m] = stop
				followers.Go(func() { svc.ledger.RunOrStop(func() { svc.follow(ctx, m) }) })
			}
		}
		for m, stop := range stops {
			if !slices.Contains(all, m) {
				stop()
				delete(stops, m)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

func (svc *Service) follow(ctx context.Context, m policy.Mirror) {
	p, _ := svc.stateOf(m)
	rest := leastRest
	for {
		var mended <-chan struct{}
		if err := svc.pushTo(ctx, m, false); err == nil {
			rest = leastRest
		} else if ctx.Err() == nil {
			rest, mended = min(2*rest, longestRest), p.mended
			svc.gate.Log.Warn("push to mirror", "mirror", m.Name, "retry", rest.String(), "err", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		case <-mended:
		}
		if !svc.awaitLag(ctx, m) {
			return
		}
	}
}

// awaitLag returns once a push to m is due, and reports false if ctx ended first.
func (svc *Service) awaitLag(ctx context.Context, m policy.Mirror) bool {
	ticker := time.NewTicker(logLag)
	defer ticker.Stop()
	logDue := false
	for {
		changed := svc.ledger.Changed()
		due := false
		_, st := svc.stateOf(m)
		svc.ledger.Peek(func(s *policy.State) {
			due = st.err != nil || !st.isCurrent(s) ||
				logDue && st.head < s.Head.Seq
		})
		if due {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-changed:
			logDue = false
		case <-ticker.C:
			logDue = true
		}
	}
}
