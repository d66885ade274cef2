package hash

import (
	"bytes"
	"hash/maphash"

	"github.com/orieldb/oriel/internal/radix"
)

// Hashed tables use open addressing with linear probing, and stay at most half full.
// A slot holds its number plus one, so that zeroed memory is empty.

const initialSlots = 16

// counter hands out numbers, and remembers that of NULL.
type counter struct{ count, nullID int32 }

func (c *counter) null(add bool) int32 {
	if c.nullID == 0 && add {
		c.count++
		c.nullID = c.count
	}
	return c.nullID - 1
}

type bytesSlot struct {
	hash uint32
	id   int32
}

type bytesTable struct {
	counter
	slots []bytesSlot
	// Key i is data[ends[i]:ends[i+1]].
	data []byte
	ends []int
}

var seed = maphash.MakeSeed()

func (t *bytesTable) footprint() int { return 8*(len(t.slots)+cap(t.ends)) + cap(t.data) }

func (t *bytesTable) number(key []byte, add bool) int32 {
	if t.slots == nil {
		if !add {
			return Missing
		}
		t.grow()
	}
	hash, mask := uint32(maphash.Bytes(seed, key)), uint32(len(t.slots)-1)
	i := hash & mask
	for ; t.slots[i].id != 0; i = (i + 1) & mask {
		if slot := t.slots[i]; slot.hash == hash && bytes.Equal(t.data[t.ends[slot.id-1]:t.ends[slot.id]], key) {
			return slot.id - 1
		}
	}
	if !add {
		return Missing
	}
	// NULL takes a number, and so an empty entry.
	for len(t.ends) <= int(t.count) {
		t.ends = append(t.ends, len(t.data))
	}
	t.data = append(t.data, key...)
	t.ends = append(t.ends, len(t.data))
	t.count++
	if t.slots[i] = (bytesSlot{hash, t.count}); 2*int(t.count) > len(t.slots) {
		t.grow()
	}
	return t.count - 1
}

func (t *bytesTable) grow() {
	old := t.slots
	t.slots = radix.Make[bytesSlot](max(2*len(old), initialSlots))
	mask := uint32(len(t.slots) - 1)
	for _, slot := range old {
		if slot.id != 0 {
			i := slot.hash & mask
			for t.slots[i].id != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = slot
		}
	}
}
