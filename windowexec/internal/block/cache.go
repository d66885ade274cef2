package block

// cachedBlocks is enough for a block, its neighbours, and both ends of three pieces of a frame.
const cachedBlocks = 6

// Cache holds what one worker has derived from the blocks that it used last.
type Cache[T any] struct {
	cursor *Cursor
	fill   func(value *T, block int) (bytes int)

	entries []*entry[T]
	byBlock map[int]*entry[T]
	last    *entry[T]
	clock   int
	// entryBytes is the size of the last entry filled.
	entryBytes int
}

type entry[T any] struct {
	value              T
	block, epoch, used int
}

// NewCache returns a cache whose entries fill derives. fill may reuse the memory in *value.
func NewCache[T any](c *Cursor, fill func(value *T, block int) (bytes int)) *Cache[T] {
	return &Cache[T]{cursor: c, fill: fill}
}

// Get returns the entry of a block, valid until several other blocks were asked for.
func (c *Cache[T]) Get(block int) *T {
	epoch := c.cursor.epoch // An entry of another epoch belongs to another span, and is vacant.
	if e := c.last; e != nil && e.block == block && e.epoch == epoch {
		return &e.value
	}
	e := c.byBlock[block]
	if e == nil || e.block != block || e.epoch != epoch {
		e = c.vacate()
		c.entryBytes = c.fill(&e.value, block)
		e.block, e.epoch = block, epoch
		if c.cursor.Long() {
			if c.byBlock == nil {
				c.byBlock = map[int]*entry[T]{}
			}
			c.byBlock[block] = e
		}
	}
	c.clock++
	c.last, e.used = e, c.clock
	return &e.value
}

func (c *Cache[T]) vacate() *entry[T] {
	var oldest *entry[T]
	for _, e := range c.entries {
		if e.epoch != c.cursor.epoch {
			return e
		}
		if oldest == nil || e.used < oldest.used {
			oldest = e
		}
	}
	if len(c.entries) < cachedBlocks || c.cursor.RandomAccess && c.cursor.Memory.TryReserve(c.entryBytes) {
		c.entries = append(c.entries, new(entry[T]))
		return c.entries[len(c.entries)-1]
	}
	oldest.epoch = 0
	return oldest
}
