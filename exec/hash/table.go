// Package hash has the hash tables of grouping and joining. It is a part of the server, not an API.
//
// A Table numbers the distinct keys of rows as they arrive, and an Index finds rows that are all known.
// Both first reduce each column of a key to integers, in a loop over one typed slice, in which an entry
// of a dictionary is looked at once and not once a row.
package hash

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Missing is the number of a key that is not in the table.
const Missing = -1

// Table numbers keys from 0 in the order in which they are added. NULL is a value like any other.
// Once nothing more is added, any number of Cursors may search it at once.
type Table struct {
	types   []*types.Type
	columns []column
	// Two columns are each numbered by themselves, and pairs numbers the combinations.
	pairs pairTable
	// More make a tuple of a word for each, and then of words with a bit for each that is NULL.
	tuples tupleTable
	count  int
}

// column numbers the values of one column. bytes takes those that do not fit a word.
type column struct {
	ints  intTable
	bytes bytesTable
}

// NewTable returns a table for keys of the given types. With none, there is one key.
func NewTable(keyTypes []*types.Type) *Table {
	n := len(keyTypes)
	return &Table{types: keyTypes, columns: make([]column, n), tuples: tupleTable{width: n + (n+63)/64}}
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Footprint returns the bytes held.
func (t *Table) Footprint() int {
	total := t.pairs.footprint() + t.tuples.footprint()
	for i := range t.columns {
		total += t.columns[i].ints.footprint() + t.columns[i].bytes.footprint()
	}
	return total
}

// Cursor is one worker's buffers for using a Table.
type Cursor struct {
	table      *Table
	columns    []columnCursor
	ids, other []int32
	fresh      []int32
	// tuple has a slice for each word of a tuple, and nullBits those of its last words.
	tuple, nullBits [][]int64
	pairs           []int64
	hashes          []uint64
	key             []byte
}

type columnCursor struct {
	comparable vector.Vector
	words      []int64
	// entries has the number, plus one, of each entry of a dictionary that has been found.
	entries vector.EntryCache[int32]
}

// Cursor returns a new cursor.
func (t *Table) Cursor() *Cursor {
	return &Cursor{table: t, columns: make([]columnCursor, len(t.types))}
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
	c.ids = alloc.Resize(c.ids, rows)
	switch len(keys) {
	case 0:
		clear(c.ids)
		for row := 0; row < rows && !add && c.table.count == 0; row++ {
			c.ids[row] = Missing
		}
	case 1:
		c.numberColumn(0, keys[0], c.ids, add)
	case 2:
		c.numberPairs(keys, add)
	default:
		c.numberTuples(keys, add)
	}
	return c.ids
}

func (c *Cursor) numberPairs(keys []*vector.Vector, add bool) {
	t := c.table
	c.other = alloc.Resize(c.other, len(c.ids))
	c.numberColumn(0, keys[0], c.ids, add)
	c.numberColumn(1, keys[1], c.other, add)
	if add {
		t.pairs.makeRoom(max(t.columns[1].ints.count, t.columns[1].bytes.count))
	}
	// A pair with Missing in it is negative, and so was never added.
	c.pairs = alloc.Resize(c.pairs, len(c.ids))
	for row, id := range c.ids {
		c.pairs[row] = int64(id)<<(t.pairs.width&63) | int64(c.other[row])
	}
	t.pairs.number(c.pairs, nil, c.ids, add)
}

func (c *Cursor) numberTuples(keys []*vector.Vector, add bool) {
	rows := len(c.ids)
	if c.tuple == nil {
		c.tuple = make([][]int64, c.table.tuples.width)
		c.nullBits = c.tuple[len(keys):]
	}
	for i := range c.nullBits {
		c.nullBits[i] = alloc.Resize(c.nullBits[i], rows)
		clear(c.nullBits[i])
	}
	for i, key := range keys {
		own := &c.columns[i]
		key = c.table.types[i].Comparable(key, &own.comparable)
		words := c.words(i, key, rows, add)
		if key.MayHaveNulls() && key.Kind != vector.Bytes {
			// The value under a NULL is arbitrary.
			own.words = append(own.words[:0], words...)
			words = own.words
			for row, null := range key.Nulls {
				if null {
					words[row] = 0
					c.nullBits[i/64][row] |= 1 << (i % 64)
				}
			}
		}
		c.tuple[i] = words
	}
	c.hashes = alloc.Resize(c.hashes, rows)
	c.table.tuples.number(c.tuple, c.hashes, c.ids, add)
}

func (c *Cursor) numberColumn(i int, v *vector.Vector, ids []int32, add bool) {
	v = c.table.types[i].Comparable(v, &c.columns[i].comparable)
	if v.Kind == vector.Bytes {
		numberBytes(&c.table.columns[i].bytes, &c.columns[i].entries, v, ids, add)
		return
	}
	c.table.columns[i].ints.number(c.words(i, v, len(ids), add), v.Nulls, ids, add)
}

// words returns integers that are equal exactly where the values of a column are.
func (c *Cursor) words(i int, v *vector.Vector, rows int, add bool) []int64 {
	if v.Kind == vector.Int {
		return v.Ints
	}
	own, large := &c.columns[i], &c.table.columns[i].bytes
	own.words = alloc.Resize(own.words, rows)
	words := own.words
	switch v.Kind {
	case vector.Bytes:
		numberBytes(large, &own.entries, v, words, add)
	case vector.Float:
		for row, value := range v.Floats[:rows] {
			words[row] = vector.FloatKey(value)
		}
	case vector.Bool:
		clear(words)
		for row, value := range v.Bools[:rows] {
			if value {
				words[row] = 1
			}
		}
	default:
		for row := range words {
			var fits bool
			if v.Kind == vector.Numeric {
				words[row], fits = v.NumericKey(row)
			}
			if !fits && !v.IsNull(row) {
				c.key = v.AppendKey(c.key[:0], row, vector.Direction{})
				words[row] = int64(large.number(c.key, add))<<6 | 63 // No NumericKey ends so.
			}
		}
	}
	return words
}

func numberBytes[T int32 | int64](
	table *bytesTable, cache *vector.EntryCache[int32], v *vector.Vector, ids []T, add bool,
) {
	entries := cache.For(v)
	if entries == nil {
		for row := range ids {
			if v.IsNull(row) {
				ids[row] = T(table.null(add))
			} else {
				ids[row] = T(table.number(v.Bytes(row), add))
			}
		}
		return
	}
	nulls := v.Nulls
	for row, code := range v.Codes[:len(ids)] {
		if row < len(nulls) && nulls[row] {
			ids[row] = T(table.null(add))
			continue
		}
		if entries[code] == 0 {
			entries[code] = table.number(v.Entry(int(code)), add) + 1
		}
		ids[row] = T(entries[code] - 1)
	}
}
