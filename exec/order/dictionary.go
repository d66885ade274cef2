package order

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

var hashSeed = maphash.MakeSeed()

// dictionary numbers the strings of one column in one worker. If too few of them repeat, the
// column is loosened, and from then on its words refer to an arena.
type dictionary struct {
	entries
	// slots is a hash table of 32 bits of hash above an entry's number plus one.
	slots []uint64
	// lookups counts the strings offered, and trial is the number of entries at which the
	// share of repeats among them is next judged.
	lookups, trial int
	varied, loose  bool
	arena          arena
	arenaBytes     int

	// source is a copy of the dictionary of the last coded vector, and codes its translation.
	source entries
	codes  []int64
}

func (d *dictionary) footprint() int { return d.entries.footprint() + 8*cap(d.slots) }

// encode sets words to the numbers of the rows of v, which is laid out as Bytes.
func (d *dictionary) encode(words []int64, v *vector.Vector) {
	if len(v.Codes) == 0 || len(v.Offsets) > len(words) {
		d.addAll(words, v.Bytes)
		return
	}
	data := v.Data[v.Offsets[0]:v.Offsets[len(v.Offsets)-1]]
	if !slices.Equal(d.source.offsets, v.Offsets) || !bytes.Equal(d.source.data, data) {
		d.source.data, d.source.offsets = append(d.source.data[:0], data...), append(d.source.offsets[:0], v.Offsets...)
		d.codes = alloc.Resize(d.codes, len(v.Offsets)-1)
		d.addAll(d.codes, v.Entry)
	}
	codes := d.codes
	for row, code := range v.Codes[:len(words)] {
		words[row] = codes[code]
	}
}

func (d *dictionary) addAll(words []int64, text func(int) []byte) {
	if d.loose {
		for i := range words {
			value := text(i)
			words[i], d.arenaBytes = d.arena.add(value), d.arenaBytes+len(value)
		}
		return
	}
	var buffer [lookupBatch]uint64
	for first := 0; first < len(words); first += len(buffer) {
		hashes := buffer[:min(len(buffer), len(words)-first)]
		for i := range hashes {
			hashes[i] = maphash.Bytes(hashSeed, text(first+i)) &^ (1<<32 - 1)
		}
		d.makeRoom(len(hashes))
		guesses := words[first:][:len(hashes)]
		if d.guess(guesses, hashes); len(d.data) > 1<<17 {
			d.warm(guesses)
		}
		for i, entry := range guesses {
			if value := text(first + i); entry < 0 || !bytes.Equal(d.at(int(entry)), value) {
				guesses[i] = d.find(value, hashes[i])
			}
		}
	}
	if d.lookups += len(words); d.len() >= d.trial {
		d.trial, d.varied = 2*d.trial, d.len() > d.lookups-d.lookups/8
	}
}

// lookupBatch is how many strings are looked up together. Each step is a short loop of independent
// loads, so that the cache misses of a large dictionary overlap.
const lookupBatch = 128

// guess sets entries to the first that have the hashes, or to -1.
func (d *dictionary) guess(entries []int64, hashes []uint64) {
	slots, last := d.slots, uint64(len(d.slots)-1)
	for i, hash := range hashes {
		entries[i] = int64(slots[hash>>32&last])
	}
	for i, hash := range hashes {
		slot := uint64(entries[i])
		for at := hash>>32 + 1; slot>>32 != hash>>32 && slot != 0; at++ {
			slot = slots[at&last]
		}
		entries[i] = int64(uint32(slot)) - 1
	}
}

// warm brings the entries into the cache.
func (d *dictionary) warm(entries []int64) {
	var starts, ends [lookupBatch]int
	for i, entry := range entries {
		starts[i], ends[i] = d.offsets[max(entry, 0)], d.offsets[entry+1]
	}
	for i := range entries {
		simd.Prefetch(d.data[starts[i]:min(ends[i], starts[i]+128)])
	}
}

func (d *dictionary) find(text []byte, hash uint64) int64 {
	last := uint64(len(d.slots) - 1)
	for i := hash >> 32 & last; ; i = (i + 1) & last {
		slot := d.slots[i]
		if slot == 0 {
			d.add(text)
			d.slots[i] = hash | uint64(d.len())
			return int64(d.len() - 1)
		}
		if entry := int(uint32(slot)) - 1; slot>>32 == hash>>32 && bytes.Equal(d.at(entry), text) {
			return int64(entry)
		}
	}
}

func (d *dictionary) makeRoom(more int) {
	size := max(len(d.slots), 16)
	for size < 2*(d.len()+more) {
		size *= 2
	}
	if size == len(d.slots) {
		return
	}
	slots, last := alloc.Make[uint64](size), uint64(size-1)
	for _, slot := range d.slots {
		if slot == 0 {
			continue
		}
		i := slot >> 32 & last
		for slots[i] != 0 {
			i = (i + 1) & last
		}
		slots[i] = slot
	}
	d.slots = slots
}
