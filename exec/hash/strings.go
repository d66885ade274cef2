package hash

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
)

// List is byte strings, numbered from 0 and laid out as the entries of a vector.
type List struct {
	Data    []byte
	Offsets []int
}

// Len returns the number of strings.
func (l *List) Len() int { return max(len(l.Offsets)-1, 0) }

// At returns a string, which aliases the list.
func (l *List) At(i int) []byte { return l.Data[l.Offsets[i]:l.Offsets[i+1]] }

// Footprint returns the bytes held.
func (l *List) Footprint() int { return cap(l.Data) + 8*cap(l.Offsets) }

// Append adds a copy of a string.
func (l *List) Append(text []byte) { l.End(append(alloc.Grow(l.Data, len(text)), text...)) }

// End adds the string that the caller has appended to Data.
func (l *List) End(data []byte) {
	if len(l.Offsets) == 0 {
		l.Offsets = append(l.Offsets, 0)
	}
	l.Data = data
	l.Offsets = append(alloc.Grow(l.Offsets, 1), len(data))
}

// Strings numbers distinct byte strings in the order in which they are added. The zero value is empty.
type Strings struct {
	// List has the strings. One that is appended directly takes a number, but is never found.
	List
	// A slot has the upper half of a string's hash, above its number plus one. So an empty slot is 0,
	// and growing needs no string to be read. Probing is linear, and at most half of the slots are full.
	slots []uint64
}

const (
	initialSlots = 16
	numberMask   = 1<<32 - 1
	// lookupBatch is how many strings AddAll looks up together.
	lookupBatch = 128
	// cachedBytes is the size up to which the strings can be expected in the cache.
	cachedBytes = 1 << 17
)

var seed = maphash.MakeSeed()

func hashOf(text []byte) uint64 { return maphash.Bytes(seed, text) &^ numberMask }

// Footprint returns the bytes held.
func (s *Strings) Footprint() int { return s.List.Footprint() + 8*cap(s.slots) }

// Find returns the number of a string, or Missing.
func (s *Strings) Find(text []byte) int32 {
	if len(s.slots) == 0 {
		return Missing
	}
	return int32(*s.slotOf(text, hashOf(text))&numberMask) - 1
}

// Add returns the number of a string, which it adds if it is new.
func (s *Strings) Add(text []byte) int32 {
	s.makeRoom(1)
	return s.add(text, hashOf(text))
}

func (s *Strings) add(text []byte, hash uint64) int32 {
	slot := s.slotOf(text, hash)
	if *slot == 0 {
		s.Append(text)
		*slot = hash | uint64(s.Len())
	}
	return int32(*slot&numberMask) - 1
}

// slotOf returns the slot of a string, or else the empty one where it belongs.
func (s *Strings) slotOf(text []byte, hash uint64) *uint64 {
	last := uint64(len(s.slots) - 1)
	for i := hash >> 32 & last; ; i = (i + 1) & last {
		slot := s.slots[i]
		if slot == 0 || slot&^numberMask == hash && bytes.Equal(s.At(int(slot&numberMask)-1), text) {
			return &s.slots[i]
		}
	}
}

// AddAll sets numbers[i] to Add(text(i)). It works on many strings at once, in short loops of
// independent loads, so that the cache misses of a large table overlap.
func (s *Strings) AddAll(numbers []int64, text func(i int) []byte) {
	var buffer [lookupBatch]uint64
	for first := 0; first < len(numbers); first += lookupBatch {
		hashes := buffer[:min(lookupBatch, len(numbers)-first)]
		for i := range hashes {
			hashes[i] = hashOf(text(first + i))
		}
		s.makeRoom(len(hashes))
		guesses := numbers[first:][:len(hashes)]
		s.guess(guesses, hashes)
		if len(s.Data) > cachedBytes {
			s.prefetch(guesses)
		}
		for i, guess := range guesses {
			value := text(first + i)
			if guess == Missing || !bytes.Equal(s.At(int(guess)), value) {
				guesses[i] = int64(s.add(value, hashes[i]))
			}
		}
	}
}

// guess sets numbers to those of the first strings that have the hashes, or to Missing.
func (s *Strings) guess(numbers []int64, hashes []uint64) {
	slots, last := s.slots, uint64(len(s.slots)-1)
	for i, hash := range hashes {
		numbers[i] = int64(slots[hash>>32&last])
	}
	for i, hash := range hashes {
		slot := uint64(numbers[i])
		for at := hash>>32 + 1; slot&^numberMask != hash && slot != 0; at++ {
			slot = slots[at&last]
		}
		numbers[i] = int64(slot&numberMask) - 1
	}
}

// prefetch brings the starts of some strings into the cache.
func (s *Strings) prefetch(numbers []int64) {
	const twoCacheLines = 128
	var starts, ends [lookupBatch]int
	for i, number := range numbers {
		starts[i], ends[i] = s.Offsets[max(number, 0)], s.Offsets[number+1]
	}
	for i := range numbers {
		simd.Prefetch(s.Data[starts[i]:min(ends[i], starts[i]+twoCacheLines)])
	}
}

func (s *Strings) makeRoom(more int) { s.slots = withRoomFor(s.slots, s.Len()+more) }

// withRoomFor returns old, or else a larger table of its slots, that so many entries fill at most half.
func withRoomFor(old []uint64, entries int) []uint64 {
	needed := 2 * entries
	if needed <= len(old) {
		return old
	}
	size := max(1<<bits.Len(uint(needed-1)), initialSlots)
	slots, last := alloc.Make[uint64](size), uint64(size-1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := slot >> 32 & last
		for slots[i] != 0 {
			i = (i + 1) & last
		}
		slots[i] = slot
	}
	return slots
}
