package hash

import (
	"math/bits"
	"slices"
)

// packedTable numbers keys of several columns, each of which has been numbered by itself. A key is
// one word, with those numbers side by side and the first highest. They are packed as tightly as the
// columns' counts allow, so that the words stay close together, and are laid out again as those grow.
type packedTable struct {
	intTable
	// shifts has the position of each column's number. It reaches up to that of the column before.
	shifts []uint8
}

const (
	// packedBits leaves the sign free, so that a word with Missing in it is negative.
	packedBits = 63
	// Words of over denseBits will hardly index an array, so each column gets spareBits to grow into.
	denseBits, spareBits = 26, 2
)

// widthOf returns the bits of numbers below count.
func widthOf(count int32) int { return bits.Len32(uint32(max(count-1, 0))) }

// fits reports whether the layout has room for numbers below counts.
func (t *packedTable) fits(counts []int32) bool {
	end := packedBits
	for i, count := range counts {
		if int(t.shifts[i])+widthOf(count) > end {
			return false
		}
		end = int(t.shifts[i])
	}
	return true
}

// makeRoom lays the words out for numbers below counts, unless those need more than a word.
func (t *packedTable) makeRoom(counts []int32) (ok bool) {
	if t.fits(counts) {
		return true
	}
	needed := 0
	for _, count := range counts {
		needed += widthOf(count)
	}
	if needed > packedBits {
		return false
	}
	spare := 0
	if needed > denseBits {
		spare = min(spareBits, (packedBits-needed)/len(counts))
	}
	old := slices.Clone(t.shifts)
	for i := len(counts) - 2; i >= 0; i-- {
		t.shifts[i] = t.shifts[i+1] + uint8(widthOf(counts[i+1])+spare)
	}
	repack := func(word int64) (repacked int64) {
		for i, shift := range t.shifts {
			repacked |= fieldOf(word, old, i) << shift
		}
		return repacked
	}
	entries := t.entries()
	t.low, t.high = repack(t.low), repack(t.high)
	t.rebuild(func(yield func(int64, int32) bool) {
		for word, id := range entries {
			if !yield(repack(word), id) {
				return
			}
		}
	}, int(t.count))
	return true
}

// fieldOf returns the number of one column in a word.
func fieldOf(word int64, shifts []uint8, column int) int64 {
	if column > 0 {
		word &= 1<<shifts[column-1] - 1
	}
	return word >> shifts[column]
}

// pack adds the numbers of one column to words.
//
//go:noinline
func (t *packedTable) pack(words []int64, column int, numbers []int32) {
	shift := t.shifts[column] & 63
	for row, number := range numbers[:len(words)] {
		words[row] |= int64(number) << shift
	}
}
