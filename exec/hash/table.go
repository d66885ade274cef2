// Package hash has the hash tables of grouping and joining. It is a part of the server, not an API.
//
// A Table numbers the distinct keys of rows as they arrive, and an Index finds rows that are all known.
// Both first reduce each column of a key to integers, in a loop over one typed slice, in which an entry
// of a dictionary is looked at once and not once a row.
package hash

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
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
	// Several columns are each numbered by themselves, and packed numbers the combinations.
	packed packedTable
	// Keys that are too varied for that are wide. They make a tuple of a word for each column, and
	// then of words with a bit for each that is NULL.
	wide   bool
	tuples tupleTable
	count  int
}

// column numbers the values of one column. bytes takes those that do not fit a word.
type column struct {
	ints  intTable
	bytes bytesTable
}

// isText reports whether all values so far were numbered as bytes.
func (c *column) isText() bool { return c.ints.count == 0 }

func (c *column) count() int32 {
	if c.isText() {
		return c.bytes.count
	}
	return c.ints.count
}

// NewTable returns a table for keys of the given types. With none, there is one key.
func NewTable(keyTypes []*types.Type) *Table {
	n := len(keyTypes)
	return &Table{
		types: keyTypes, columns: make([]column, n),
		packed: packedTable{fields: make([]bitField, n)}, tuples: tupleTable{width: n + (n+63)/64},
	}
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.count }

// Footprint returns the bytes held.
func (t *Table) Footprint() int {
	total := t.packed.footprint() + t.tuples.footprint()
	for i := range t.columns {
		total += t.columns[i].ints.footprint() + t.columns[i].bytes.footprint()
	}
	return total
}

// Cursor is one worker's buffers for using a Table.
type Cursor struct {
	table      *Table
	columns    []columnCursor
	ids, fresh []int32
	counts     []int32
	// tuple has a slice for each word of a tuple, and nullBits those of its last words.
	tuple, nullBits [][]int64
	packed          []int64
	hashes          []uint64
	key             []byte
}

type columnCursor struct {
	comparable vector.Vector
	words      []int64
	ids        []int32
	// entries has the number, plus one, of each entry of a dictionary that has been found. For one that
	// was missing it has the complement of the table's count at the time, as later it may be there.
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
	next, end := int32(c.table.count), c.table.numbered()
	for row := 0; row < rows && next < end; row++ {
		if ids[row] == next {
			c.fresh = append(c.fresh, int32(row))
			next++
		}
	}
	c.table.count = int(next)
	return ids, c.fresh
}

// numbered returns how many numbers have been given out. That of the key of no columns always has.
func (t *Table) numbered() int32 {
	switch {
	case len(t.columns) == 0:
		return 1
	case len(t.columns) == 1:
		return t.columns[0].count()
	case t.wide:
		return int32(len(t.tuples.words) / t.tuples.width)
	}
	return t.packed.count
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
	default:
		if !c.table.wide {
			c.numberPacked(keys, add)
		}
		if c.table.wide {
			c.numberTuples(keys, add)
		}
	}
	return c.ids
}

// numberPacked numbers the keys, unless it finds that the table must become wide.
func (c *Cursor) numberPacked(keys []*vector.Vector, add bool) {
	t, rows := c.table, len(c.ids)
	c.counts = c.counts[:0]
	for i, key := range keys {
		own := &c.columns[i]
		own.ids = alloc.Resize(own.ids, rows)
		c.numberColumn(i, key, own.ids, add)
		c.counts = append(c.counts, t.columns[i].count())
	}
	if add && (t.isTooVaried() || !t.packed.makeRoom(c.counts)) {
		t.widen()
		return
	}
	// A word with Missing in it is negative, and so was never added.
	c.packed = alloc.Resize(c.packed, rows)
	clear(c.packed)
	for i := range keys {
		simd.OrShifted(c.packed, c.columns[i].ids, uint(t.packed.fields[i].shift))
	}
	t.packed.number(c.packed, nil, c.ids, add)
}

// cachedValues is the size up to which the hash table of one column stays in the cache.
var cachedValues = int32(tuning.Size("hash.cachedValues", 1<<16, 1))

// isTooVaried reports whether several columns have large hash tables of words, which a tuple does without.
func (t *Table) isTooVaried() bool {
	large := 0
	for i := range t.columns {
		if own := &t.columns[i].ints; own.slots != nil && own.count > cachedValues {
			large++
		}
	}
	return large > 1
}

// widen moves the keys from packed words to tuples. They keep their numbers.
func (t *Table) widen() {
	words := t.packed.keys()
	tuple := make([][]int64, t.tuples.width)
	for i := range tuple {
		tuple[i] = make([]int64, len(words))
	}
	nullBits := tuple[len(t.columns):]
	for i := range t.columns {
		own := &t.columns[i]
		values := own.ints.keys()
		for id, word := range words {
			switch number := t.packed.fields[i].of(word); {
			case own.isText():
				tuple[i][id] = number
			case number == int64(own.ints.null(false)):
				nullBits[i/64][id] |= 1 << (i % 64)
			default:
				tuple[i][id] = values[number]
			}
		}
		own.ints = intTable{}
	}
	t.tuples.number(tuple, make([]uint64, len(words)), make([]int32, len(words)), true)
	t.packed, t.wide = packedTable{}, true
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
	codes := v.Codes[:len(ids)]
	for row, code := range codes {
		ids[row] = T(max(entries[code], 0) - 1)
	}
	setNulls(ids, v.Nulls, table.null(false))
	if !hasMissing(ids) {
		return
	}
	for row, code := range codes {
		switch {
		case !add && entries[code] == ^table.count:
		case ids[row] != Missing:
		case v.IsNull(row):
			ids[row] = T(table.null(add))
		case entries[code] > 0:
			ids[row] = T(entries[code] - 1)
		default:
			number := table.number(v.Entry(int(code)), add)
			ids[row], entries[code] = T(number), number+1
			if number == Missing {
				entries[code] = ^table.count
			}
		}
	}
}
