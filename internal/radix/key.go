// Package radix sorts rows by packing their keys into machine words.
// It is a part of the server, not an API.
//
// Every key is first reduced to a column of 64-bit words: numbers as they are, and anything else
// as its rank among the values present. The keys are then compressed to the range that the data
// uses and packed side by side, so that most sorts order one word a row.
package radix

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// Key is one sort key of a set of rows.
type Key struct {
	Words []int64
	// Nulls is empty if no row is NULL.
	Nulls []bool
	// Float says that Words holds the bits of floats.
	Float bool
	vector.Direction
}

// FloatWords returns the bits of floats, without copying them.
func FloatWords(floats []float64) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(floats))), len(floats))
}

// WordFloats is the inverse of FloatWords.
func WordFloats(words []int64) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(words))), len(words))
}

// Unsigned returns the same words as digits.
func Unsigned(words []int64) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(words))), len(words))
}

func (k *Key) column() simd.Column {
	return simd.Column{Words: k.Words, Nulls: k.Nulls, Float: k.Float}
}

// IsNull reports whether a row is NULL.
func (k *Key) IsNull(row int) bool { return row < len(k.Nulls) && k.Nulls[row] }

// Slice returns the key of rows [lo, hi).
func (k Key) Slice(lo, hi int) Key {
	k.Words = k.Words[lo:hi]
	if len(k.Nulls) > 0 {
		k.Nulls = k.Nulls[lo:hi]
	}
	return k
}

// ordinal returns an integer that ascends in the key's direction, for a row that is not NULL.
func (k *Key) ordinal(row int) int64 {
	word := k.Words[row]
	if k.Float {
		word = simd.FloatOrder(word)
	}
	if k.Descending {
		return ^word
	}
	return word
}

// Compare orders row i of the keys a and row j of the keys b.
func Compare(a []Key, i int, b []Key, j int) int {
	for k := range a {
		x, y := &a[k], &b[k]
		switch xNull, yNull := x.IsNull(i), y.IsNull(j); {
		case xNull && yNull:
		case xNull || yNull:
			if xNull == x.NullsFirst {
				return -1
			}
			return 1
		default:
			if order := cmp.Compare(x.ordinal(i), y.ordinal(j)); order != 0 {
				return order
			}
		}
	}
	return 0
}

// IsSorted reports whether n rows are in order already. On rows that are not, it stops early.
func IsSorted(keys []Key, n int) bool {
	if len(keys) == 0 {
		return true
	}
	first := &keys[0]
	if first.Float || len(first.Nulls) > 0 {
		for row := 1; row < n; row++ {
			if Compare(keys, row-1, keys, row) > 0 {
				return false
			}
		}
		return true
	}
	words, flip := first.Words[:n], mask(first.Descending)
	for lo := 0; lo < n; {
		hi := lo + simd.Ascending(words[lo:], uint64(flip)^1<<63)
		if hi == n {
			break
		}
		if words[hi-1] != words[hi] {
			return false
		}
		for lo = hi - 1; hi < n && words[hi] == words[lo]; {
			hi++
		}
		if !tiesSorted(keys[1:], lo, hi) {
			return false
		}
		lo = hi - 1
	}
	return true
}

func tiesSorted(keys []Key, lo, hi int) bool {
	if len(keys) == 0 {
		return true
	}
	first := &keys[0]
	plain, flip := !first.Float && len(first.Nulls) == 0, mask(first.Descending)
	for row := lo + 1; row < hi; row++ {
		if plain && first.Words[row-1]^flip < first.Words[row]^flip {
			continue
		}
		if Compare(keys, row-1, keys, row) > 0 {
			return false
		}
	}
	return true
}

func mask(set bool) int64 {
	if set {
		return -1
	}
	return 0
}

// Range bounds the values of a key. The zero Range holds no rows.
type Range struct {
	low, high           int64
	hasValues, hasNulls bool
}

// Range returns the exact range of the key's rows.
func (k *Key) Range() Range {
	column := k.column()
	low, high, hasNulls := column.Range()
	return Range{low: low, high: high, hasValues: low <= high, hasNulls: hasNulls}
}

// Union returns the range of the rows of both.
func (r Range) Union(other Range) Range {
	if !r.hasValues {
		r, other = other, r
	}
	if other.hasValues {
		r.low, r.high = min(r.low, other.low), max(r.high, other.high)
	}
	r.hasNulls = r.hasNulls || other.hasNulls
	return r
}

// HasValues reports whether some row is not NULL.
func (r Range) HasValues() bool { return r.hasValues }

// HasNulls reports whether some row is NULL.
func (r Range) HasNulls() bool { return r.hasNulls }

func (r Range) valueBits() int {
	if !r.hasValues {
		return 0
	}
	return bits.Len64(uint64(r.high - r.low))
}

// Bits returns the width of the key once it is compressed to the range.
func (r Range) Bits() int {
	if r.hasNulls && r.hasValues {
		return r.valueBits() + 1
	}
	return r.valueBits()
}
