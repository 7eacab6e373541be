// Package outline parses blobs, each once, in worker processes: a grammar that
// aborts, hangs or takes all memory costs one file its symbols and nothing more.
package outline

import (
	"errors"
	"math"
	"sync"
	"unsafe"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"lonca.dev/lonca/internal/engine/merge"
	"lonca.dev/lonca/internal/engine/symbols"
	"lonca.dev/lonca/internal/git/object"
)

// maxCachedBytes bounds the memory of the outlines that a Cache keeps.
const maxCachedBytes = 32 << 20

// maxPaths is how many files it knows the last version of.
const maxPaths = 16 << 10

type key struct {
	blob     object.ID
	language string
}

// entry is an outline that is made once, however many ask for it at a time.
type entry struct {
	once sync.Once
	root *symbols.Unit
	err  error
	// weight is what it counts for in the cache, once it is made. The cache's lock guards it.
	weight int
}

// Cache is safe for concurrent use.
type Cache struct {
	workers pool
	// latest has, by path, the version that the next is likely to be an edit of.
	latest *lru.Cache[string, key]

	mu     sync.Mutex
	recent *simplelru.LRU[key, *entry]
	weight int
}

// NewCache returns an empty cache. Close it when done.
func NewCache() *Cache {
	c := &Cache{workers: pool{start: startWorker, turns: make(chan struct{}, maxWorkers())}}
	// These fail only for a size below one.
	c.latest, _ = lru.New[string, key](maxPaths)
	c.recent, _ = simplelru.NewLRU(math.MaxInt, func(_ key, e *entry) { c.weight -= e.weight })
	return c
}

// Outline returns the units of blob, read as the file at path, or one of the
// errors of package symbols.
func (c *Cache) Outline(path string, blob object.Object) (*symbols.Unit, error) {
	k := key{blob.ID, symbols.Language(path)}
	if k.language == "" {
		return nil, symbols.ErrNoLanguage
	}
	e := c.entry(k)
	e.once.Do(func() {
		e.root, e.err = c.read(path, blob.Data)
		c.settle(k, e)
	})
	if e.root != nil && e.root.Rereadable() {
		c.latest.Add(path, k)
	}
	return e.root, e.err
}

// read parses only what differs from the file's last version, where it can.
func (c *Cache) read(path string, src []byte) (*symbols.Unit, error) {
	if earlier := c.earlier(path); earlier != nil {
		patches := merge.Patches(earlier.Text, src)
		if root := symbols.Reread(c.workers.within(budgetForExcerpt), path, src, earlier, patches); root != nil {
			return root, nil
		}
	}
	return symbols.ParseWith(c.workers.within(budgetFor), path, src)
}

// earlier returns the outline that was last given for path, if it is still kept.
func (c *Cache) earlier(path string) *symbols.Unit {
	k, _ := c.latest.Get(path)
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.recent.Peek(k); ok && e.weight > 0 {
		return e.root
	}
	return nil
}

func (c *Cache) entry(k key) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, ok := c.recent.Get(k)
	if !ok {
		e = new(entry)
		c.recent.Add(k, e)
	}
	return e
}

// settle makes room for an entry that has been filled, or forgets one that may come out differently next time.
func (c *Cache) settle(k key, e *entry) {
	// Names take about as much as the units that hold them.
	const perUnit = 2 * int(unsafe.Sizeof(symbols.Unit{}))
	weight := perUnit
	if e.root != nil {
		weight += len(e.root.Text)
		for range e.root.All() {
			weight += perUnit
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if held, _ := c.recent.Peek(k); held != e {
		return
	}
	e.weight = weight
	c.weight += weight
	if errors.Is(e.err, symbols.ErrMachine) {
		c.recent.Remove(k)
	}
	// The three versions of one merge stay, however large.
	for c.weight > maxCachedBytes && c.recent.Len() > 3 {
		c.recent.RemoveOldest()
	}
}

// Close stops the workers.
func (c *Cache) Close() { c.workers.close() }
