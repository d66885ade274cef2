package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// table holds rows in memory as one word a value, so that one kernel moves every type.
// A value that does not fit a word is kept in its column's dictionary or arena, and the word names it.
// Once sealed, all chunks have words for a column or none has, and likewise a mask of NULLs.
type table struct {
	encodings []encoding
	chunks    []*chunk
	rows      int
	// bucketRows is the intended height of a bucket, which is lower for wide rows.
	bucketRows int
	// keys refer to columns whose words are in the order of their values, but see prefix.
	keys []Key
	// prefix, if set, describes the one key whose words can tie where its values do not.
	prefix *prefixKey
	// bounds has for each column a range that holds all its words, or an empty one if none is known.
	// It is dropped once the rows have been scattered.
	bounds []radix.Range
	// isBundled says that some columns are members of bundles.
	isBundled bool
}

// column is some rows of one column.
type column struct {
	words []int64
	nulls []bool
}

func (c column) slice(lo, hi int) column {
	if c.words != nil {
		c.words = c.words[lo:hi]
	}
	if len(c.nulls) > 0 {
		c.nulls = c.nulls[lo:hi]
	}
	return c
}

// ensureMask gives the column a mask, if it has none, in a chunk of up to limit rows.
func (c *column) ensureMask(limit int) {
	if len(c.nulls) == 0 {
		c.nulls = nullBlocks.extend(c.nulls, len(c.words), limit)
		clear(c.nulls)
	}
}

// padWithNulls lengthens the column to n rows, in a chunk of up to limit rows.
func (c *column) padWithNulls(n, limit int) {
	had := len(c.words)
	if had == n {
		return
	}
	c.ensureMask(limit)
	c.words = wordBlocks.extend(c.words, n, limit)
	c.nulls = nullBlocks.extend(c.nulls, n, limit)
	for row := had; row < n; row++ {
		c.words[row], c.nulls[row] = 0, true
	}
}

// chunk is up to job.chunkRows rows of all columns.
type chunk struct {
	columns []column
	rows    int
}

// piece is rows [lo, hi) of a chunk.
type piece struct {
	*chunk
	lo, hi int
}

func (p piece) column(c int) column { return p.columns[c].slice(p.lo, p.hi) }

func (p piece) len() int { return p.hi - p.lo }

// pieces returns each chunk, whole.
func (t *table) pieces() []piece {
	pieces := make([]piece, 0, len(t.chunks))
	for _, c := range t.chunks {
		if c.rows > 0 {
			pieces = append(pieces, piece{c, 0, c.rows})
		}
	}
	return pieces
}

// startsOf returns the first row of each piece, and then the number of rows.
func startsOf(pieces []piece) []int {
	starts := make([]int, len(pieces)+1)
	for i, p := range pieces {
		starts[i+1] = starts[i] + p.len()
	}
	return starts
}

// wordKeys returns as many of the leading keys as words alone can put in order.
func (t *table) wordKeys(keys []Key) []Key {
	if t.prefix != nil {
		return keys[:t.prefix.key+1]
	}
	return keys
}

// radixKeys returns the given keys of a piece, in the memory of dst. That is empty, or an earlier
// result for the same keys since the bundles were made.
func (t *table) radixKeys(dst []radix.Key, keys []Key, p piece) []radix.Key {
	dst = slices.Grow(dst[:0], len(keys))[:len(keys)]
	for k, key := range keys {
		values := p.column(key.Column)
		if m := t.encodings[key.Column].member; m.bundle != nil {
			values = m.unpack(column{dst[k].Words, dst[k].Nulls}, p.column(m.column).words)
		}
		dst[k] = t.radixKey(key, values)
	}
	return dst
}

func (t *table) radixKey(key Key, values column) radix.Key {
	float := t.encodings[key.Column].kind == vector.Float
	return radix.Key{Words: values.words, Nulls: values.nulls, Float: float, Direction: key.Direction}
}

// concat returns one column of the pieces, in the memory of dst.
func concat(dst column, pieces []piece, c, rows int) column {
	dst.words, dst.nulls = alloc.Resize(dst.words, rows)[:0], dst.nulls[:0]
	for i, p := range pieces {
		// Pieces are too short for the hardware to see them coming.
		if ahead := i + 2; ahead < len(pieces) {
			next := pieces[ahead].column(c)
			simd.Prefetch(next.words[:min(len(next.words), 256)])
			simd.Prefetch(next.nulls[:min(len(next.nulls), 256)])
		}
		src := p.column(c)
		dst.words, dst.nulls = append(dst.words, src.words...), append(dst.nulls, src.nulls...)
	}
	return dst
}

func (t *table) release() {
	for _, c := range t.chunks {
		c.release()
	}
	for i := range t.encodings {
		t.encodings[i].arena.release()
	}
	t.chunks = nil
}

func (c *chunk) release() {
	if c == nil {
		return
	}
	for _, column := range c.columns {
		wordBlocks.put(column.words)
		nullBlocks.put(column.nulls)
	}
	c.columns = nil
}
