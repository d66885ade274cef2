// Package hash numbers distinct keys, for grouping and joining. It is a part of the server, not an API.
//
// Each column of a key is numbered by itself, in a loop over one typed slice, and the numbers are
// then combined in pairs. So there are only two real tables, one of integers and one of bytes, and
// a dictionary's entries are looked up once and not once a row.
package hash

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Missing is the number of a key that is not in the table.
const Missing = -1

// wideKey is the number of columns from which a key is numbered whole, by its bytes.
const wideKey = 5

// Table numbers keys from 0 in the order in which they are added. NULL is a value like any other.
// Once nothing more is added, any number of Cursors may search it at once.
type Table struct {
	types   []*types.Type
	columns []column
	// pairs[i] numbers the combinations of the first i+2 columns.
	pairs []pairTable
	// whole is used in place of the above for a wide key.
	whole bytesTable
	count int
}

// column numbers the values of one column, in whichever table suits its kind.
type column struct {
	ints  intTable
	bytes bytesTable
}

// NewTable returns a table for keys of the given types. With none, there is one key.
func NewTable(keyTypes []*types.Type) *Table {
	t := &Table{types: keyTypes}
	if n := len(keyTypes); n > 0 && n < wideKey {
		t.columns, t.pairs = make([]column, n), make([]pairTable, n-1)
	}
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Footprint returns the bytes held.
func (t *Table) Footprint() int {
	total := t.whole.footprint()
	for i := range t.columns {
		total += t.columns[i].ints.footprint() + t.columns[i].bytes.footprint()
	}
	for i := range t.pairs {
		total += t.pairs[i].footprint()
	}
	return total
}

// Cursor is one worker's buffers for using a Table.
type Cursor struct {
	table          *Table
	ids, next      []int32
	entries, fresh []int32
	words          []int64
	key            []byte
	comparable     []vector.Vector
}

// Cursor returns a new cursor.
func (t *Table) Cursor() *Cursor {
	return &Cursor{table: t, comparable: make([]vector.Vector, len(t.types))}
}

// Add returns the number of each row's key, adding those that are new, and the rows where a new one
// first appears. Both are valid until the next call.
func (c *Cursor) Add(keys []*vector.Vector, rows int) (ids, fresh []int32) {
	ids, c.fresh = c.number(keys, rows, true), c.fresh[:0]
	next := int32(c.table.count)
	for row, id := range ids {
		if id == next {
			c.fresh = append(c.fresh, int32(row))
			next++
		}
	}
	c.table.count = int(next)
	return ids, c.fresh
}

// Find returns the number of each row's key, or Missing, valid until the next call.
func (c *Cursor) Find(keys []*vector.Vector, rows int) []int32 { return c.number(keys, rows, false) }

func (c *Cursor) number(keys []*vector.Vector, rows int, add bool) []int32 {
	t := c.table
	c.ids = alloc.Resize(c.ids, rows)
	if t.columns == nil {
		c.numberWhole(keys, add)
		return c.ids
	}
	c.numberColumn(0, keys[0], c.ids, add)
	for i := range t.pairs {
		c.next = alloc.Resize(c.next, rows)
		c.numberColumn(i+1, keys[i+1], c.next, add)
		pairs := &t.pairs[i]
		if add {
			pairs.makeRoom(t.columns[i+1].ints.count + t.columns[i+1].bytes.count)
		}
		// A pair with Missing in it is negative, and so was never added.
		c.words = alloc.Resize(c.words, rows)
		for row, id := range c.ids {
			c.words[row] = int64(id)<<(pairs.width&63) | int64(c.next[row])
		}
		pairs.number(c.words, nil, c.ids, add)
	}
	return c.ids
}

func (c *Cursor) numberWhole(keys []*vector.Vector, add bool) {
	if len(keys) == 0 && (add || c.table.count > 0) {
		clear(c.ids)
		return
	}
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i] = c.table.types[i].Comparable(key, &c.comparable[i])
	}
	for row := range c.ids {
		c.key = c.key[:0]
		for _, key := range keys {
			c.key = key.AppendKey(c.key, row, vector.Direction{})
		}
		c.ids[row] = c.table.whole.number(c.key, add)
	}
}

func (c *Cursor) numberColumn(i int, v *vector.Vector, ids []int32, add bool) {
	col := &c.table.columns[i]
	switch v = c.table.types[i].Comparable(v, &c.comparable[i]); v.Kind {
	case vector.Int:
		col.ints.number(v.Ints, v.Nulls, ids, add)
	case vector.Bool, vector.Float:
		c.words = alloc.Resize(c.words, len(ids))
		clear(c.words)
		for row, value := range v.Floats {
			c.words[row] = vector.FloatKey(value)
		}
		for row, value := range v.Bools {
			if value {
				c.words[row] = 1
			}
		}
		col.ints.number(c.words, v.Nulls, ids, add)
	case vector.Bytes:
		c.numberBytes(&col.bytes, v, ids, add)
	default:
		for row := range ids {
			c.key = v.AppendKey(c.key[:0], row, vector.Direction{})
			ids[row] = col.bytes.number(c.key, add)
		}
	}
}

func (c *Cursor) numberBytes(table *bytesTable, v *vector.Vector, ids []int32, add bool) {
	const unseen = Missing - 1
	c.entries = c.entries[:0]
	if entries := len(v.Offsets) - 1; len(v.Codes) > 0 && entries <= 4*len(ids) {
		c.entries = alloc.Resize(c.entries, entries)
		for i := range c.entries {
			c.entries[i] = unseen
		}
	}
	for row := range ids {
		switch {
		case v.IsNull(row):
			ids[row] = table.null(add)
		case len(c.entries) == 0:
			ids[row] = table.number(v.Bytes(row), add)
		default:
			code := v.Codes[row]
			if c.entries[code] == unseen {
				c.entries[code] = table.number(v.Entry(int(code)), add)
			}
			ids[row] = c.entries[code]
		}
	}
}
