package order

import (
	"math"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// encoding says what the words of a column mean.
type encoding struct {
	kind vector.Kind
	// scale is that of a Numeric column, or vector.MixedScale.
	scale int32
	// shapes is those that an Interval column breaks.
	shapes intervalShapes
	// hasNulls says that every chunk has a mask for the column.
	hasNulls bool
	// absent says that the column is all NULL and takes no room.
	absent bool
	// member has a bundle if the column has become a part of one, and has no words of its own.
	member member
	// ranks is how many there are, if the words are ranks.
	ranks int
	// Words that stand for strings refer to the arena if inArena is set, and else to the entries.
	inArena bool
	arena   arena
	entries hash.List
	// For an arena, copiedBytes is the total length of the strings of all rows, some of which may share one.
	copiedBytes int
}

// holdsStrings reports whether words stand for byte strings, and not for themselves.
func (e *encoding) holdsStrings() bool {
	return e.kind == vector.Bytes || e.shapes == anyShape || e.scale == vector.MixedScale
}

func (e *encoding) stringOf(word int64) []byte {
	if e.inArena {
		return e.arena.at(word)
	}
	return e.entries.At(int(word))
}

// decode makes out the n values that c stands for. out may refer to c and to the dictionary.
func (e *encoding) decode(out *vector.Vector, c column, n int) {
	out.Kind = e.kind
	switch {
	case e.absent:
		out.Repeat(vector.OfNulls(e.kind, 1), 0, n)
		return
	case e.kind == vector.Int || e.kind == vector.Numeric && e.scale != vector.MixedScale:
		whole := vector.OfInts(c.words...)
		whole.Kind, whole.Scale = e.kind, e.scale
		whole.Nulls = c.nulls
		out.View(whole, 0, n)
		return
	case e.kind == vector.Float:
		whole := vector.OfFloats(radix.WordFloats(c.words)...)
		whole.Nulls = c.nulls
		out.View(whole, 0, n)
		return
	case e.kind == vector.Bool:
		out.Resize(n)
		for row, word := range c.words {
			out.Bools[row] = word != 0
		}
	case e.kind == vector.Interval:
		out.Resize(n)
		e.decodeIntervals(out.Intervals, c)
	case e.inArena:
		e.copyStrings(out, c.words)
	default:
		out.Kind = vector.Bytes // A Numeric vector would be given Ints, and not Codes.
		out.Resize(n)
		out.Kind, out.Scale = e.kind, e.scale
		out.Data, out.Offsets = e.entries.Data, e.entries.Offsets
		simd.LowBits(out.Codes, c.words, math.MaxUint32)
		out.Freeze()
	}
	out.SetNulls(c.nulls)
}

// prefetchRows is how far ahead strings are asked for, so that their cache misses overlap.
const prefetchRows = 24

func (e *encoding) copyStrings(out *vector.Vector, words []int64) {
	out.Kind = vector.Bytes
	out.Reset()
	for row, word := range words {
		if row+prefetchRows < len(words) {
			e.arena.prefetch(words[row+prefetchRows])
		}
		out.AppendBytes(e.arena.at(word))
	}
	out.Kind, out.Scale = e.kind, e.scale
}
