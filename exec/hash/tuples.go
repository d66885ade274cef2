package hash

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
)

// tupleTable numbers tuples of words, all of one width.
type tupleTable struct {
	width int
	// Tuple i is words[i*width:][:width].
	words []int64
	// The slots are those of Strings: the upper half of a hash, above a number plus one.
	slots []uint64
}

func (t *tupleTable) footprint() int { return 8 * (cap(t.words) + len(t.slots)) }

// number sets ids to the numbers of the tuples that are given as a slice for each position.
// hashes is scratch space.
func (t *tupleTable) number(columns [][]int64, hashes []uint64, ids []int32, add bool) {
	clear(hashes)
	for _, column := range columns {
		for row, word := range column[:len(hashes)] {
			hashes[row] = (bits.RotateLeft64(hashes[row], 23) ^ uint64(word)) * 0x9E3779B97F4A7C15
		}
	}
	if add {
		t.slots = withRoomFor(t.slots, len(t.words)/t.width+len(ids))
		t.words = alloc.Grow(t.words, len(ids)*t.width)
	}
	if t.slots == nil {
		t.slots = withRoomFor(nil, 1)
	}
	for row, hash := range hashes {
		hashes[row] = (hash ^ hash>>29) * 0xD1342543DE82EF95 &^ numberMask
	}
	const cached, group = 1 << 15, 256
	last := uint64(len(t.slots) - 1)
	for row, hash := range hashes {
		if row%group == 0 && last > cached { // With no branch between them, these misses overlap.
			for i, hash := range hashes[row:min(row+group, len(hashes))] {
				ids[row+i] = int32(t.slots[hash>>32&last])
			}
		}
		i := hash >> 32 & last
		for slot := t.slots[i]; slot != 0; slot = t.slots[i] {
			if slot&^numberMask == hash && t.equals(int(slot&numberMask)-1, columns, row) {
				break
			}
			i = (i + 1) & last
		}
		if t.slots[i] == 0 && add {
			for _, column := range columns {
				t.words = append(t.words, column[row])
			}
			t.slots[i] = hash | uint64(len(t.words)/t.width)
		}
		ids[row] = int32(t.slots[i]&numberMask) - 1
	}
}

func (t *tupleTable) equals(id int, columns [][]int64, row int) bool {
	var difference int64
	for i, word := range t.words[id*t.width:][:len(columns)] {
		difference |= word ^ columns[i][row]
	}
	return difference == 0
}
