package quarantine

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// freeBytes is what each caller's pushes may hold between them without a turn.
	freeBytes = 8 << 20
	// sessionBytes is what the turns of all sessions may add up to. People take theirs one at a time.
	sessionBytes = 512 << 20
	// objectBytes is about what it costs to keep track of an object.
	objectBytes = 256
	// turnTime is how long a push that has its turn may take to arrive.
	turnTime = 10 * time.Minute
)

// Memory is what all the pushes in a daemon may hold at once. A small push
// waits for nobody else. A large one waits for its turn, which covers its whole
// limit, so that it never waits again while it holds one. A caller has one
// turn at a time. Memory is safe for concurrent use.
type Memory struct {
	sessions, people *semaphore.Weighted

	mu       sync.Mutex
	accounts map[string]*account
}

// account is one caller's, for as long as it has holds.
type account struct {
	holds int
	free  int64
	turn  *semaphore.Weighted
}

// NewMemory returns memory of which nothing is held.
func NewMemory() *Memory {
	return &Memory{
		sessions: semaphore.NewWeighted(sessionBytes),
		people:   semaphore.NewWeighted(1),
		accounts: make(map[string]*account),
	}
}

// Allowance is a push that is about to arrive.
type Allowance struct {
	// Caller names who pushes, among all repositories.
	Caller string
	Person bool
	// Limit is the most that the push may bring. Holding it to that is up to whoever reads it.
	Limit int64
	// Waiting, if set, is called when the push starts to wait, and its result when it stops.
	Waiting func() (over func())
	// CutOff ends a push that has had its turn for too long.
	CutOff func()
}

// Hold is the memory of one push. It is not safe for concurrent use.
type Hold struct {
	Allowance
	ctx     context.Context
	memory  *Memory
	account *account
	// free is what it has of its caller's free bytes. Once it has a turn it has none, and endTurn and overdue are set.
	free    int64
	endTurn func()
	overdue *time.Timer
}

// Hold starts a push, whose waits end with ctx. Release it once its objects are no longer needed.
func (m *Memory) Hold(ctx context.Context, c Allowance) *Hold {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.accounts[c.Caller] == nil {
		m.accounts[c.Caller] = &account{free: freeBytes, turn: semaphore.NewWeighted(1)}
	}
	m.accounts[c.Caller].holds++
	return &Hold{Allowance: c, ctx: ctx, memory: m, account: m.accounts[c.Caller]}
}

// Reserve returns once there is room for an object of size bytes.
func (h *Hold) Reserve(size int64) error {
	if h.endTurn != nil || h.setFree(h.free+size+objectBytes) {
		return nil
	}
	if h.Waiting != nil {
		defer h.Waiting()()
	}
	pool, weight := h.memory.sessions, min(h.Limit, sessionBytes)
	if h.Person {
		pool, weight = h.memory.people, 1
	}
	if err := h.account.turn.Acquire(h.ctx, 1); err != nil {
		return err
	}
	if err := pool.Acquire(h.ctx, weight); err != nil {
		h.account.turn.Release(1)
		return err
	}
	h.setFree(0)
	h.overdue = time.AfterFunc(turnTime, h.CutOff)
	h.endTurn = func() {
		pool.Release(weight)
		h.account.turn.Release(1)
	}
	return nil
}

// setFree changes how many of its caller's free bytes h has, if there are that many.
func (h *Hold) setFree(size int64) bool {
	h.memory.mu.Lock()
	defer h.memory.mu.Unlock()
	if size-h.free > h.account.free {
		return false
	}
	h.account.free -= (size - h.free)
	h.free = size
	return true
}

// Arrived says that the push no longer depends on its client.
func (h *Hold) Arrived() {
	if h.overdue != nil {
		h.overdue.Stop()
	}
}

// Release gives everything back. It may be called more than once.
func (h *Hold) Release() {
	if h.account == nil {
		return
	}
	h.Arrived()
	h.setFree(0)
	if h.endTurn != nil {
		h.endTurn()
	}
	h.memory.mu.Lock()
	defer h.memory.mu.Unlock()
	h.account.holds--
	if h.account.holds == 0 {
		delete(h.memory.accounts, h.Caller)
	}
	h.account = nil
}
