package gitdir

import (
	"sync"

	"lonca.dev/lonca/internal/git/object"
)

// recent is a cache of objects in two generations: when the young one is full it
// replaces the old one, and whatever was not used meanwhile is dropped.
type recent[K comparable] struct {
	mu         sync.Mutex
	young, old map[K]object.Object
	youngBytes int
}

const (
	generationBytes = 8 << 20
	overheadBytes   = 128
)

func (c *recent[K]) get(key K) (object.Object, bool) {
	c.mu.Lock()
	obj, young := c.young[key]
	if young {
		c.mu.Unlock()
		return obj, true
	}
	obj, old := c.old[key]
	c.mu.Unlock()
	if old {
		c.put(key, obj)
	}
	return obj, old
}

func (c *recent[K]) put(key K, obj object.Object) {
	if len(obj.Data) > generationBytes {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.youngBytes > generationBytes {
		c.old = c.young
		c.young = make(map[K]object.Object)
		c.youngBytes = 0
	}
	c.young[key] = obj
	c.youngBytes += len(obj.Data) + overheadBytes
}
