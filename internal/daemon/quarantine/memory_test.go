package quarantine_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"lonca.dev/lonca/internal/daemon/quarantine"
)

const mebibyte = 1 << 20

// attempt is a push that asks for memory in the background.
type attempt struct {
	*quarantine.Hold
	granted, cutOff atomic.Bool
}

func ask(ctx context.Context, m *quarantine.Memory, caller string, size int64) *attempt {
	a := &attempt{}
	a.Hold = m.Hold(ctx, quarantine.Allowance{
		Caller: caller,
		Person: caller == "person",
		Limit:  256 * mebibyte,
		CutOff: func() { a.cutOff.Store(true) },
	})
	go func() { a.granted.Store(a.Reserve(size) == nil) }()
	synctest.Wait()
	return a
}

func (a *attempt) want(t *testing.T, granted bool, what string) {
	t.Helper()
	synctest.Wait()
	if a.granted.Load() != granted {
		t.Errorf("%s: granted is %t", what, !granted)
	}
}

func TestLargePushesTakeTurnsAndSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const small, large = 4 * mebibyte, 100 * mebibyte
		m := quarantine.NewMemory()
		ctx := t.Context()
		first := ask(ctx, m, "ada", large)
		first.want(t, true, "the first large push")
		second := ask(ctx, m, "ada", large)
		second.want(t, false, "the same session's second")
		ask(ctx, m, "bo", large).want(t, true, "another session's")
		third := ask(ctx, m, "cy", large)
		third.want(t, false, "one for which no room is left")
		ask(ctx, m, "person", large).want(t, true, "a person's")
		for _, caller := range []string{"ada", "cy", "di"} {
			ask(ctx, m, caller, small).want(t, true, "a small push of "+caller)
		}
		ask(ctx, m, "ada", small).want(t, false, "a small push beyond what is free to one session")

		first.Release()
		third.want(t, true, "the one that had waited longest for room")
		second.want(t, false, "the one behind it")
	})
}

func TestTurnsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := quarantine.NewMemory()
		stalled := ask(t.Context(), m, "ada", 100*mebibyte)
		arrived := ask(t.Context(), m, "bo", 100*mebibyte)
		arrived.Arrived()
		ctx, hangUp := context.WithCancel(t.Context())
		gone := ask(ctx, m, "cy", 100*mebibyte)
		hangUp()
		gone.want(t, false, "a push whose client has gone")
		gone.Release()

		time.Sleep(time.Hour)
		if !stalled.cutOff.Load() || arrived.cutOff.Load() {
			t.Errorf("cut off: the stalled push %t, the one that arrived %t",
				stalled.cutOff.Load(), arrived.cutOff.Load())
		}
		stalled.Release()
		ask(t.Context(), m, "cy", 100*mebibyte).want(t, true, "the next push of the one that had gone")
	})
}

// Pushes that grow side by side all finish, and never hold more than the cap.
func TestMemoryHasACapAndNoDeadlock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const sessions, limit, most = 10, 100, 512 + 10*8
		m := quarantine.NewMemory()
		var held atomic.Int64
		var pushes sync.WaitGroup
		for i := range 5 * sessions {
			pushes.Go(func() {
				h := m.Hold(t.Context(), quarantine.Allowance{
					Caller: fmt.Sprint(i % sessions),
					Limit:  limit * mebibyte,
					CutOff: func() { t.Error("cut off") },
				})
				defer h.Release()
				for range limit {
					if err := h.Reserve(mebibyte); err != nil || held.Add(1) > most {
						t.Errorf("%d MiB are held: %v", held.Load(), err)
					}
					time.Sleep(time.Second)
				}
				held.Add(-limit)
			})
		}
		pushes.Wait()
	})
}
