// Package simd holds the few loops of scanning and sorting that vector instructions speed up several times.
// It is a part of the server, not an API.
//
// Each function lets AVX2, where the processor has it, do whole groups of lanes, and does the rest in Go.
package simd

import (
	"math"
	"unsafe"
)

// lanes is the number of words in a vector register.
const lanes = 4

// Column is words to be ordered: integers, or the bits of floats.
type Column struct {
	Words []int64
	// Nulls is empty if no row is NULL.
	Nulls []bool
	Float bool
}

// FloatOrder maps the bits of a float to an integer that orders as PostgreSQL orders floats.
func FloatOrder(word int64) int64 {
	const infinity = 0x7FF << 52
	magnitude, sign := word&math.MaxInt64, word>>63
	if magnitude > infinity {
		return infinity + 1
	}
	return magnitude ^ sign - sign
}

func (c *Column) isNull(row int) bool { return row < len(c.Nulls) && c.Nulls[row] }

func (c *Column) order(row int) int64 {
	if c.Float {
		return FloatOrder(c.Words[row])
	}
	return c.Words[row]
}

// Range returns the least and the greatest of the values, floats as by FloatOrder.
// If there are none, low is above high.
func (c *Column) Range() (low, high int64, hasNulls bool) {
	low, high = math.MaxInt64, math.MinInt64
	done := vectorized(len(c.Words))
	if done > 0 {
		var found [3][lanes]int64
		rangeLanes(c, done, &found)
		for lane := range lanes {
			low = min(low, found[0][lane])
			high = max(high, found[1][lane])
			hasNulls = hasNulls || found[2][lane] != 0
		}
	}
	for row := done; row < len(c.Words); row++ {
		if c.isNull(row) {
			hasNulls = true
		} else {
			low, high = min(low, c.order(row)), max(high, c.order(row))
		}
	}
	return low, high, hasNulls
}

// Index returns the first row that has a value other than NaN, as Range gives it, or 0 if none has.
func (c *Column) Index(value int64) int {
	if c.Float && value <= 0 { // A positive float is its own order.
		for row := range c.Words {
			if c.order(row) == value && !c.isNull(row) {
				return row
			}
		}
		return 0
	}
	for row, word := range c.Words {
		if word == value && !c.isNull(row) {
			return row
		}
	}
	return 0
}

// Field says how a value becomes a part of a word: (value ^ Flip - Base) >> Right << Left.
// A NULL becomes Null, and Value is added to all others. The shifts are at most 63.
type Field struct {
	Flip, Base  int64
	Right, Left uint64
	Null, Value uint64
}

// Pack sets, in each of words, the bits of the field for its row.
func (c *Column) Pack(words []uint64, f *Field) {
	done := vectorized(len(c.Words[:len(words)]))
	if done > 0 {
		packLanes(c, done, &words[0], f)
	}
	for row := done; row < len(words); row++ {
		field := uint64(c.order(row)^f.Flip-f.Base)>>(f.Right&63)<<(f.Left&63) | f.Value
		if c.isNull(row) {
			field = f.Null
		}
		words[row] |= field
	}
}

// Extract is the inverse of Pack, for a field that has the bits of mask, drops none, and has no NULLs.
func Extract(dst []int64, words []uint64, mask uint64, f *Field) {
	done := vectorized(len(dst[:len(words)]))
	if done > 0 {
		extractLanes(&dst[0], &words[0], done, mask, f)
	}
	for row := done; row < len(words); row++ {
		dst[row] = (int64(words[row]>>(f.Left&63)&mask) + f.Base) ^ f.Flip
	}
}

// ExtractBit sets mask to one bit of each word.
func ExtractBit(mask []bool, words []uint64, bit uint) {
	done := vectorized(len(mask[:len(words)]))
	if done > 0 {
		extractBitLanes(&mask[0], &words[0], done, 63-uint64(bit))
	}
	for row := done; row < len(words); row++ {
		mask[row] = words[row]>>(bit&63)&1 != 0
	}
}

// MarkChanges sets changes[row] if a row differs from the one before. NULLs equal each other.
func (c *Column) MarkChanges(changes []bool) {
	done := vectorized(len(c.Words[:len(changes)]) - 1)
	if done > 0 {
		changeLanes(c, done, &changes[1])
	}
	for row := done + 1; row < len(changes); row++ {
		if null := c.isNull(row); null != c.isNull(row-1) || !null && c.order(row) != c.order(row-1) {
			changes[row] = true
		}
	}
}

// Progression sets dst[i] to first + i*step.
func Progression[T int64 | int | uint64 | uint32](dst []T, first, step T) {
	done := 0
	if unsafe.Sizeof(first) == 8 {
		done = vectorized(len(dst))
	}
	if done > 0 {
		start := [lanes]T{first, first + step, first + 2*step, first + 3*step}
		progressionLanes(unsafe.Pointer(&dst[0]), done, unsafe.Pointer(&start), uint64(lanes*step))
	}
	for i := done; i < len(dst); i++ {
		dst[i] = first + T(i)*step
	}
}

// OrShifted sets, in each of words, the bits of its number shifted left. That of a negative number becomes negative.
func OrShifted(words []int64, numbers []int32, shift uint) {
	done := vectorized(len(numbers[:len(words)]))
	if done > 0 {
		orShiftedLanes(&words[0], &numbers[0], done, uint64(shift))
	}
	for row := done; row < len(words); row++ {
		words[row] |= int64(numbers[row]) << shift
	}
}

// LookUp sets dst[i] to table[keys[i]-base] - 1, where the last element stands for all that are out of range.
// It reports whether any result is negative.
func LookUp(dst []int32, keys []int64, table []int32, base int64) (negative bool) {
	last := uint64(len(table) - 1)
	done := vectorized(len(keys[:len(dst)]))
	if done > 0 {
		negative = lookUpLanes(&dst[0], &keys[0], done, &table[0], base, last)
	}
	var signs int32
	for row := done; row < len(dst); row++ {
		dst[row] = table[min(uint64(keys[row]-base), last)] - 1
		signs |= dst[row]
	}
	return negative || signs < 0
}

// Ramp sets dst[i] to first + i*step, kept within [low, high].
// The caller sees to it that first + len(dst)*step does not overflow.
func Ramp(dst []int32, first, step, low, high int32) {
	done := vectorized(len(dst)/2) * 2
	if done > 0 {
		rampLanes(&dst[0], done, first, step, low, high)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = min(max(first+int32(i)*step, low), high)
	}
}

// LowBits sets dst to the bits of words under a mask, and reports whether two neighbours
// agree in all the others.
func LowBits[D int32 | uint32, T int64 | uint64](dst []D, words []T, mask uint64) (ties bool) {
	done := vectorized(len(dst[:len(words)]) - 1)
	if done > 0 {
		ties = lowBitLanes(unsafe.Pointer(&dst[0]), unsafe.Pointer(&words[0]), done, mask)
	}
	for row := done; row < len(words); row++ {
		dst[row] = D(uint64(words[row]) & mask)
		ties = ties || row+1 < len(words) && uint64(words[row]^words[row+1]) <= mask
	}
	return ties
}

// Ascending returns how many of the first words are each above the one before, as unsigned
// integers with the bits of flip inverted.
func Ascending[T int64 | uint64](words []T, flip uint64) int {
	n := 1
	if whole := vectorized(len(words) - 1); whole > 0 {
		n += ascendingLanes(unsafe.Pointer(&words[0]), whole, flip)
	}
	for n < len(words) && uint64(words[n-1])^flip < uint64(words[n])^flip {
		n++
	}
	return min(n, len(words))
}

// Consecutive reports whether each number is one more than the one before.
func Consecutive(numbers []int32) bool {
	done := vectorized((len(numbers)-1)/2) * 2
	if done > 0 && !consecutiveLanes(&numbers[0], done) {
		return false
	}
	for i := done + 1; i < len(numbers); i++ {
		if numbers[i] != numbers[i-1]+1 {
			return false
		}
	}
	return true
}

// Pair sets two words of dst for each row: its word and weight or, if it is NULL, null and 0.
func (c *Column) Pair(dst []int64, weight, null int64) {
	done := vectorized(len(dst[:2*len(c.Words)]) / 2)
	if done > 0 {
		pairLanes(c, done, &dst[0], weight, null)
	}
	for row := done; row < len(c.Words); row++ {
		dst[2*row], dst[2*row+1] = c.Words[row], weight
		if c.isNull(row) {
			dst[2*row], dst[2*row+1] = null, 0
		}
	}
}

// Unpair is the inverse of Pair: it sets words from the first of each two, and nulls where the
// second is 0. It reports whether any is.
func Unpair(words []int64, nulls []bool, pairs []int64) (hasNulls bool) {
	done := vectorized(min(len(nulls[:len(words)]), len(pairs[:2*len(words)])))
	if done > 0 {
		hasNulls = unpairLanes(&words[0], &nulls[0], &pairs[0], done)
	}
	for row := done; row < len(words); row++ {
		words[row], nulls[row] = pairs[2*row], pairs[2*row+1] == 0
		hasNulls = hasNulls || nulls[row]
	}
	return hasNulls
}

// vectorized returns how many of n items the vector instructions should do.
func vectorized(n int) int {
	if !available {
		return 0
	}
	return max(n, 0) &^ (lanes - 1)
}
