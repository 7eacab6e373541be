// Package recent keeps what was used lately, in a bounded number of bytes.
package recent

import "sync"

// Cache has two generations: when the young one is full it replaces the old
// one, and whatever was not used meanwhile is dropped. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	generationBytes int
	sizeOf          func(V) int

	mu         sync.Mutex
	young, old map[K]V
	youngBytes int
}

// New returns a cache of about so many bytes. It keeps no value of more than half of them.
func New[K comparable, V any](bytes int, sizeOf func(V) int) *Cache[K, V] {
	return &Cache[K, V]{generationBytes: bytes / 2, sizeOf: sizeOf}
}

// Get returns the value of key, if it is still kept.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	value, young := c.young[key]
	if young {
		c.mu.Unlock()
		return value, true
	}
	value, old := c.old[key]
	c.mu.Unlock()
	if old {
		c.Put(key, value)
	}
	return value, old
}

// Put keeps a value, which must not change afterwards.
func (c *Cache[K, V]) Put(key K, value V) {
	const overheadBytes = 128
	size := c.sizeOf(value)
	if size > c.generationBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.youngBytes > c.generationBytes {
		c.old = c.young
		c.young = make(map[K]V)
		c.youngBytes = 0
	}
	c.young[key] = value
	c.youngBytes += size + overheadBytes
}

// Load returns the value of key, which compute gives if it is not kept. An error is never kept.
func (c *Cache[K, V]) Load(key K, compute func() (V, error)) (V, error) {
	if value, kept := c.Get(key); kept {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		c.Put(key, value)
	}
	return value, err
}
