package radix

import (
	"encoding/binary"
	"math"

	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// Digits sets dst to a number for each row of v that never falls as the rows rise in the given
// direction. Unequal rows may get the same. It depends on nothing but the value, so the digits of
// different vectors can be compared.
func Digits(dst []uint64, v *vector.Vector, d vector.Direction) {
	// Subtracting the least word maps signed words onto unsigned ones in the same order.
	field := simd.Field{Flip: mask(d.Descending), Base: math.MinInt64, Null: uint64(mask(!d.NullsFirst))}
	column := simd.Column{Nulls: v.Nulls}
	switch v.Kind {
	case vector.Int:
		column.Words = v.Ints
	case vector.Float:
		column.Words, column.Float = FloatWords(v.Floats), true
	default:
		for row := range dst {
			dst[row] = field.Null
			if !v.IsNull(row) {
				dst[row] = uint64(approximate(v, row) ^ field.Flip - field.Base)
			}
		}
		return
	}
	clear(dst)
	column.Pack(dst, &field)
}

func approximate(v *vector.Vector, row int) int64 {
	switch v.Kind {
	case vector.Bool:
		return -mask(v.Bools[row])
	case vector.Numeric:
		return vector.FloatKey(v.Numeric(row).Float64())
	case vector.Interval:
		// A day has fewer than 2^37 microseconds, and an interval fewer than 2^38 days either way.
		days, micros := v.Intervals[row].Span()
		return days<<24 + micros>>13
	default:
		return PrefixWord(v.Bytes(row))
	}
}

// PrefixWord returns an integer that orders as the first eight bytes of strings do, padded with zeros.
func PrefixWord(text []byte) int64 {
	if len(text) < 8 {
		var padded [8]byte
		copy(padded[:], text)
		text = padded[:]
	}
	return int64(binary.BigEndian.Uint64(text) ^ 1<<63)
}
