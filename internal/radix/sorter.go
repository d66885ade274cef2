package radix

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// Sorter holds the buffers of one worker. The zero Sorter is ready for use.
type Sorter struct {
	wordSorter
	words, spare []uint64
	// sorted is whichever of those the last sort ended in.
	sorted  []uint64
	order   []int32
	ranges  []Range
	packing Packing

	// Rows whose digits tie are copied to tiedKeys and sorted by another Sorter.
	tiedKeys []Key
	tiedRows []int32
	ties     *Sorter
}

// fewRows is the size up to which rows are compared one with another.
const fewRows = 8

// inner returns a sorter for a part of the rows, whose use leaves the result of Sort intact.
func (s *Sorter) inner() *Sorter {
	if s.ties == nil {
		s.ties = new(Sorter)
	}
	return s.ties
}

// Sort returns the numbers of n rows in the order of the keys, equal rows in their own order.
// The result is valid until the next call.
//
// Each row becomes one word: as much of its keys as fits, above the row's own number. Sorting the
// words is then stable, and moves nothing else. Only rows whose keys were cut short can need more.
func (s *Sorter) Sort(keys []Key, n int) []int32 {
	s.order = alloc.Resize(s.order, n)
	s.ranges = s.ranges[:0]
	for i := range keys {
		s.ranges = append(s.ranges, keys[i].Range())
	}
	rowBits := bits.Len(uint(n))
	s.packing.Plan(s.ranges, 64-rowBits)
	s.words, s.spare = alloc.Resize(s.words, n), alloc.Resize(s.spare, n)
	words := s.words
	simd.Progression(words, 0, 1)
	s.packing.packAbove(words, keys, rowBits)
	words = s.sort(words, s.spare, rowBits, rowBits+s.packing.Bits)
	s.sorted = words

	order, rowMask := s.order[:len(words)], uint64(1)<<rowBits-1
	ties := simd.LowBits(order, words, rowMask)
	if rest := keys[s.packing.Whole:]; ties && len(rest) > 0 {
		for i := 1; i < len(words); i++ {
			if words[i-1]^words[i] > rowMask {
				continue
			}
			lo := i - 1
			for i < len(words) && words[lo]^words[i] <= rowMask {
				i++
			}
			s.SortSome(rest, order[lo:i])
		}
	}
	return order
}

// HoldsWhole reports whether SortedKey can give key k of those that were last sorted.
func (s *Sorter) HoldsWhole(keys []Key, k int) bool {
	return k < s.packing.Whole && !keys[k].Float && len(keys[k].Nulls) == 0
}

// SortedKey returns the words of key k in the order of the last Sort, in the memory of dst.
func (s *Sorter) SortedKey(dst []int64, keys []Key, k int) []int64 {
	dst = alloc.Resize(dst, len(s.sorted))
	s.packing.unpackAbove(dst, s.sorted, k, s.ranges[k], keys[k].Descending, bits.Len(uint(len(s.sorted))))
	return dst
}

// SortSome puts some rows in the order of the keys, equal ones in the order that they have.
func (s *Sorter) SortSome(keys []Key, rows []int32) {
	if areAlike(keys, rows) {
		return
	}
	if len(rows) <= fewRows {
		for i := 1; i < len(rows); i++ {
			for j := i; j > 0 && Compare(keys, int(rows[j-1]), keys, int(rows[j])) > 0; j-- {
				rows[j-1], rows[j] = rows[j], rows[j-1]
			}
		}
		return
	}
	for len(s.tiedKeys) < len(keys) {
		s.tiedKeys = append(s.tiedKeys, Key{})
	}
	for i, key := range keys {
		tied := &s.tiedKeys[i]
		tied.Float, tied.Direction = key.Float, key.Direction
		tied.Words, tied.Nulls = Gather(tied.Words, key.Words, rows), tied.Nulls[:0]
		if len(key.Nulls) > 0 {
			tied.Nulls = Gather(tied.Nulls, key.Nulls, rows)
		}
	}
	s.tiedRows = Gather(s.tiedRows, rows, s.inner().Sort(s.tiedKeys[:len(keys)], len(rows)))
	copy(rows, s.tiedRows)
}

// areAlike reports whether some rows have the very same keys, as most do that tie on their leading bits.
func areAlike(keys []Key, rows []int32) bool {
	for k := range keys {
		key := &keys[k]
		for i := 1; i < len(rows); i++ {
			if key.Words[rows[i]] != key.Words[rows[0]] || key.IsNull(int(rows[i])) != key.IsNull(int(rows[0])) {
				return false
			}
		}
	}
	return true
}

// KeyOf returns the key that orders the rows of v by their natural order. It may alias v.
func (s *Sorter) KeyOf(v *vector.Vector, d vector.Direction) Key {
	key := Key{Nulls: v.Nulls, Direction: d}
	switch {
	case v.Layout() == vector.Int:
		key.Words = v.Ints
	case v.Kind == vector.Float:
		key.Words, key.Float = FloatWords(v.Floats), true
	case v.Kind != vector.Bytes:
		encoded := vector.New(vector.Bytes)
		for row := range v.Len() {
			encoded.EndBytes(v.AppendKey(encoded.BeginBytes(), row, vector.Direction{}))
		}
		key.Words = s.rank(encoded.Bytes, v.Len())
	case len(v.Codes) > 0 && len(v.Offsets) <= v.Len():
		ranks := s.rank(v.Entry, len(v.Offsets)-1)
		key.Words = make([]int64, v.Len())
		for row, code := range v.Codes {
			key.Words[row] = ranks[code]
		}
	default:
		key.Words = s.rank(v.Bytes, v.Len())
	}
	return key
}
