package kv

import (
	"container/list"
	"sync"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/kv/chunk"
)

// cache keeps the chunks that were read last, still encoded. It reserves nothing: it lives in the
// part of the budget that statements have not taken, and shrinks as they take more.
type cache struct {
	budget *memory.Budget

	mu      sync.Mutex
	entries map[chunkID]*list.Element
	recent  list.List
	used    int64
}

type chunkID struct {
	segment uint64
	column  ColumnID
}

type cacheEntry struct {
	id    chunkID
	chunk *chunk.Chunk
}

func newCache(budget *memory.Budget) *cache {
	return &cache{budget: budget, entries: map[chunkID]*list.Element{}}
}

func (c *cache) get(id chunkID) *chunk.Chunk {
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[id]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(cacheEntry).chunk
}

func (c *cache) put(id chunkID, value *chunk.Chunk) {
	c.mu.Lock()
	if c.entries[id] == nil {
		c.entries[id] = c.recent.PushFront(cacheEntry{id, value})
		c.used += int64(value.Footprint())
	}
	c.mu.Unlock()
	c.trim()
}

func (c *cache) trim() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for limit := c.budget.Available() / 4; c.used > limit; {
		c.evict(c.recent.Back())
	}
}

func (c *cache) evict(element *list.Element) {
	entry := c.recent.Remove(element).(cacheEntry)
	delete(c.entries, entry.id)
	c.used -= int64(entry.chunk.Footprint())
}

func (c *cache) forget(seg *segment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, column := range seg.columns {
		if element := c.entries[chunkID{seg.id, column.id}]; element != nil {
			c.evict(element)
		}
	}
}

// chunkOf returns a column of a segment, or nil if the column is younger.
func (s *Store) chunkOf(seg *segment, id ColumnID) (*chunk.Chunk, error) {
	column := seg.column(id)
	if column == nil {
		return nil, nil
	}
	if seg.resident {
		return column.chunk, nil
	}
	if cached := s.cache.get(chunkID{seg.id, id}); cached != nil {
		return cached, nil
	}
	data, err := s.disk.read(numberedKey(chunkPrefix, seg.id, uint64(id)))
	if err != nil {
		return nil, err
	}
	c, err := chunk.Parse(data)
	if err != nil {
		return nil, err
	}
	if c.Rows != seg.rows || c.Kind != column.kind {
		return nil, damaged("column %d of segment %d does not match its description", id, seg.id)
	}
	s.cache.put(chunkID{seg.id, id}, c)
	return c, nil
}
