// Package connlimit bounds what clients hold at once, so that no client can lock out the rest.
package connlimit

import (
	"slices"
	"sync"
)

// PerClient gives each known client a fixed number of slots. It is safe for concurrent use.
type PerClient struct {
	each  int
	mu    sync.Mutex
	taken map[string]int
}

// NewPerClient returns slots of which a client may take each.
func NewPerClient(each int) *PerClient { return &PerClient{each: each, taken: make(map[string]int)} }

// Take returns false if client has no slot left, and otherwise the function that frees the one it took.
func (s *PerClient) Take(client string) (release func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[client] >= s.each {
		return nil, false
	}
	s.taken[client]++
	return sync.OnceFunc(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.taken[client]--
		if s.taken[client] == 0 {
			delete(s.taken, client)
		}
	}), true
}

// Evicting is for clients that cannot be told apart yet. It turns nobody away,
// since whoever filled it would then decide who gets in. An honest client is
// soon through, so when it is full, one that has lingered is evicted. It is
// safe for concurrent use.
type Evicting struct {
	size    int
	mu      sync.Mutex
	holders []*holder
}

type holder struct {
	group string
	evict func()
}

// NewEvicting returns a limit with room for size holders.
func NewEvicting(size int) *Evicting { return &Evicting{size: size} }

// Take adds a holder, for whom the oldest of the largest group may have to make
// room. Evict must not block. Release may be called more than once.
func (l *Evicting) Take(group string, evict func()) (release func()) {
	h := &holder{group, evict}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.holders = append(l.holders, h)
	if len(l.holders) > l.size {
		l.makeRoom()
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if i := slices.Index(l.holders, h); i >= 0 {
			l.holders = slices.Delete(l.holders, i, i+1)
		}
	}
}

func (l *Evicting) makeRoom() {
	sizes := make(map[string]int)
	largest := 0
	for _, h := range l.holders {
		sizes[h.group]++
		largest = max(largest, sizes[h.group])
	}
	i := slices.IndexFunc(l.holders, func(h *holder) bool { return sizes[h.group] == largest })
	l.holders[i].evict()
	l.holders = slices.Delete(l.holders, i, i+1)
}
