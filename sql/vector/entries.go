package vector

import "github.com/orieldb/oriel/internal/alloc"

// Freeze promises that the entries of v will not change for as long as anything refers to them. The
// promise goes along with Gather and View, and lets an EntryCache last from one batch to the next.
func (v *Vector) Freeze() { v.frozen = true }

// EntryCache remembers something about each entry of a dictionary. The zero value is ready for use.
type EntryCache[T any] struct {
	// offsets identifies the frozen dictionary that slots describes. Holding it keeps its address
	// from being used again.
	offsets []int
	slots   []T
	// rowsSeen counts the rows that have come with that dictionary.
	rowsSeen int
	isNew    bool
}

// entriesPerRow is how many slots are worth clearing for each row that may then hit one.
const entriesPerRow = 8

// For returns a slot for each entry of v, which is zero unless the caller has filled it for the same
// dictionary. It returns nil if v has no codes, or too many entries for its rows.
func (c *EntryCache[T]) For(v *Vector) []T {
	if len(v.Codes) == 0 {
		return nil
	}
	entries := len(v.Offsets) - 1
	same := v.frozen && len(c.offsets) == len(v.Offsets) && &c.offsets[0] == &v.Offsets[0]
	c.isNew = !same
	if !same {
		c.offsets, c.rowsSeen = nil, 0
		c.slots = c.slots[:0]
		if v.frozen {
			c.offsets = v.Offsets
		}
	}
	c.rowsSeen += v.rows
	if len(c.slots) == 0 {
		if entries > entriesPerRow*c.rowsSeen {
			return nil
		}
		c.slots = alloc.Resize(c.slots, entries)
		clear(c.slots)
	}
	return c.slots
}

// IsNew reports whether the last call of For was the first for its dictionary.
func (c *EntryCache[T]) IsNew() bool { return c.isNew }

// Repeats reports whether the dictionary has had over twice as many rows as it has entries.
func (c *EntryCache[T]) Repeats() bool { return len(c.slots) > 0 && c.rowsSeen > 2*len(c.slots) }
