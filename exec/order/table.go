package order

import (
	"encoding/binary"
	"math"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/vector"
)

// table holds rows in memory as one word a value, so that one kernel moves every type.
// A value that does not fit a word is kept in its column's dictionary or arena, and the word names it.
type table struct {
	forms  []form
	chunks []*chunk
	rows   int
	// keys refer to columns whose words are in the order of their values.
	keys []Key
	// ranges, if known, bound the keys of all rows.
	ranges []radix.Range
}

// form says what the words of a column mean.
type form struct {
	kind vector.Kind
	// scale is that of a Numeric column, or vector.MixedScale.
	scale int32
	// hasNulls says that every chunk has a mask for the column.
	hasNulls bool
	// absent says that the column is all NULL and takes no room.
	absent bool
	// ranks is how many there are, if the words are ranks.
	ranks int
	// loose says that the words refer to the arena, not to the entries.
	loose bool
	arena arena
	entries
}

// entries is a list of byte strings.
type entries struct {
	data    []byte
	offsets []int
}

func (e *entries) len() int         { return max(len(e.offsets)-1, 0) }
func (e *entries) at(i int) []byte  { return e.data[e.offsets[i]:e.offsets[i+1]] }
func (e *entries) footprint() int   { return cap(e.data) + 8*cap(e.offsets) }
func (e *entries) add(value []byte) { e.end(append(alloc.Grow(e.data, len(value)), value...)) }

// end completes an entry that was appended to data.
func (e *entries) end(data []byte) {
	if len(e.offsets) == 0 {
		e.offsets = append(e.offsets, 0)
	}
	e.data, e.offsets = data, append(alloc.Grow(e.offsets, 1), len(data))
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
		starts[i+1] = starts[i] + p.hi - p.lo
	}
	return starts
}

func countRows(pieces []piece) int {
	rows := 0
	for _, p := range pieces {
		rows += p.hi - p.lo
	}
	return rows
}

// radixKeys returns the given keys of a piece, in the memory of dst.
func (t *table) radixKeys(dst []radix.Key, keys []Key, p piece) []radix.Key {
	dst = dst[:0]
	for _, key := range keys {
		c := p.column(key.Column)
		float := t.forms[key.Column].kind == vector.Float
		dst = append(dst, radix.Key{Words: c.words, Nulls: c.nulls, Float: float, Direction: key.Direction})
	}
	return dst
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
	for i := range t.forms {
		t.forms[i].arena.release()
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

// decode makes out the n values that c stands for. out may refer to c and to the dictionary.
func (f *form) decode(out *vector.Vector, c column, n int) {
	out.Kind = f.kind
	switch {
	case f.absent:
		out.Repeat(vector.OfNulls(f.kind, 1), 0, n)
		return
	case f.kind == vector.Int || f.kind == vector.Numeric && f.scale != vector.MixedScale:
		whole := vector.OfInts(c.words...)
		whole.Kind, whole.Scale, whole.Nulls = f.kind, f.scale, c.nulls
		out.View(whole, 0, n)
		return
	case f.kind == vector.Float:
		whole := vector.OfFloats(radix.WordFloats(c.words)...)
		whole.Nulls = c.nulls
		out.View(whole, 0, n)
		return
	case f.kind == vector.Bool:
		out.Resize(n)
		for row, word := range c.words {
			out.Bools[row] = word != 0
		}
	case f.kind == vector.Interval:
		out.Resize(n)
		for row, word := range c.words {
			switch {
			case f.hasNulls && c.nulls[row]:
			case f.loose:
				out.Intervals[row] = intervalOf(f.arena.at(word))
			default:
				out.Intervals[row] = intervalOf(f.at(int(word)))
			}
		}
	case f.loose:
		f.copyStrings(out, c.words)
	default:
		out.Kind = vector.Bytes
		out.Resize(n)
		out.Kind, out.Scale, out.Data, out.Offsets = f.kind, f.scale, f.data, f.offsets
		simd.LowBits(out.Codes, c.words, math.MaxUint32)
	}
	out.SetNulls(c.nulls)
}

func (f *form) copyStrings(out *vector.Vector, words []int64) {
	out.Kind = vector.Bytes
	out.Reset()
	const ahead = 24
	for row, word := range words {
		if row+ahead < len(words) {
			next := f.arena.at(words[row+ahead])
			simd.Prefetch(next[:min(len(next), 128)])
		}
		out.AppendBytes(f.arena.at(word))
	}
	out.Kind, out.Scale = f.kind, f.scale
}

func appendInterval(dst []byte, iv datetime.Interval) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(iv.Micros))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(iv.Days))
	return binary.LittleEndian.AppendUint32(dst, uint32(iv.Months))
}

func intervalOf(entry []byte) datetime.Interval {
	return datetime.Interval{
		Micros: int64(binary.LittleEndian.Uint64(entry)),
		Days:   int32(binary.LittleEndian.Uint32(entry[8:])),
		Months: int32(binary.LittleEndian.Uint32(entry[12:])),
	}
}
