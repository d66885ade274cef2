package kv

import (
	"container/list"
	"sync"

	"github.com/orieldb/oriel/internal/memory"
)

// cache keeps the chunks and pages that were read last, still encoded. It reserves nothing: it lives
// in the part of the budget that statements have not taken, and shrinks as they take more.
type cache struct {
	budget *memory.Budget

	mu      sync.Mutex
	entries map[chunkID]*list.Element
	recent  list.List
	used    int64
}

// cacheShare is the divisor that gives the cache's part of the free budget.
const cacheShare = 4

// chunkID names a chunk, or a part of it.
type chunkID struct {
	segment uint64
	column  ColumnID
	// part is the number of a page, or one of the constants below.
	part int
}

const (
	wholeChunk = -1 - iota
	chunkDirectory
)

type cacheEntry struct {
	id chunkID
	// value is a *chunk.Chunk, a *pagedChunk or the bytes of a page, according to id.part.
	value any
	bytes int64
}

func newCache(budget *memory.Budget) *cache {
	return &cache{budget: budget, entries: map[chunkID]*list.Element{}}
}

// get returns nil if there is no such entry.
func (c *cache) get(id chunkID) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[id]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(*cacheEntry).value
}

func (c *cache) put(id chunkID, value any, bytes int) {
	c.mu.Lock()
	if c.entries[id] == nil {
		c.entries[id] = c.recent.PushFront(&cacheEntry{id, value, int64(bytes)})
		c.used += int64(bytes)
	}
	c.mu.Unlock()
	c.trim()
}

func (c *cache) trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for limit := c.budget.Available() / cacheShare; c.used > limit; {
		c.evict(c.recent.Back())
	}
}

func (c *cache) evict(element *list.Element) {
	entry := c.recent.Remove(element).(*cacheEntry)
	delete(c.entries, entry.id)
	c.used -= entry.bytes
}

// forget drops the chunks of a segment that has gone. Its pages, which are small, just age.
func (c *cache) forget(seg *segment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, column := range seg.columns {
		if element := c.entries[chunkID{seg.id, column.id, wholeChunk}]; element != nil {
			c.evict(element)
		}
	}
}
