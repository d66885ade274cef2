package hash

import (
	"math/bits"
	"slices"
)

// packedTable numbers keys of several columns, each of which has been numbered by itself. A key is
// one word, with those numbers side by side. They are packed as tightly as the columns' counts allow,
// so that the words stay close together, and are laid out again as those grow.
//
// The column that last outgrew its field lies highest, where it can go on growing. That is the time of
// rows that come in order, so the keys that are in use at once are neighbours.
type packedTable struct {
	intTable
	fields []bitField
}

// bitField is where a column's number lies in a word.
type bitField struct{ shift, width int }

func (f bitField) of(word int64) int64 { return word >> f.shift & (1<<f.width - 1) }

const (
	// packedBits leaves the sign free, so that a word with Missing in it is negative.
	packedBits = 63
	// Words of over denseBits will hardly index an array, so each column gets spareBits to grow into.
	denseBits, spareBits = 26, 2
)

// widthOf returns the bits of numbers below count.
func widthOf(count int32) int { return bits.Len32(uint32(max(count-1, 0))) }

// outgrown returns the column with the most numbers among those whose field is too narrow, or -1.
func (t *packedTable) outgrown(counts []int32) int {
	column := -1
	for i, count := range counts {
		if widthOf(count) > t.fields[i].width && (column < 0 || count > counts[column]) {
			column = i
		}
	}
	return column
}

// layOut returns fields for numbers below counts, or nil if those need more than a word.
func layOut(counts []int32, highest int) []bitField {
	needed := 0
	for _, count := range counts {
		needed += widthOf(count)
	}
	if needed > packedBits {
		return nil
	}
	spare := 0
	if needed > denseBits {
		spare = min(spareBits, (packedBits-needed)/len(counts))
	}
	fields, shift := make([]bitField, len(counts)), 0
	for i, count := range slices.Backward(counts) {
		if i != highest {
			fields[i] = bitField{shift, widthOf(count) + spare}
			shift += fields[i].width
		}
	}
	fields[highest] = bitField{shift, packedBits - shift}
	return fields
}

// makeRoom lays the words out for numbers below counts, unless those need more than a word.
func (t *packedTable) makeRoom(counts []int32) (ok bool) {
	column := t.outgrown(counts)
	if column < 0 {
		return true
	}
	old, fields := t.fields, layOut(counts, column)
	if fields == nil {
		return false
	}
	t.fields, t.low, t.high = fields, 0, 0
	for i, count := range counts {
		t.high |= int64(max(count-1, 0)) << fields[i].shift
	}
	entries := t.entries()
	t.rebuild(func(yield func(int64, int32) bool) {
		for word, id := range entries {
			var repacked int64
			for i, f := range fields {
				repacked |= old[i].of(word) << f.shift
			}
			if !yield(repacked, id) {
				return
			}
		}
	}, int(t.count))
	return true
}
