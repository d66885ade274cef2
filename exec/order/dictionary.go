package order

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/orieldb/oriel/sql/radix"
	"github.com/orieldb/oriel/sql/simd"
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
		d.codes = radix.Resized(d.codes, len(v.Offsets)-1)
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
	var buffer [128]uint64
	for first := 0; first < len(words); first += len(buffer) {
		hashes := buffer[:min(len(buffer), len(words)-first)]
		for i := range hashes {
			hashes[i] = maphash.Bytes(hashSeed, text(first+i)) &^ (1<<32 - 1)
		}
		if d.makeRoom(len(hashes)); len(d.data) > 1<<17 {
			d.warm(hashes, words[first:][:len(hashes)])
		}
		for i, hash := range hashes {
			words[first+i] = d.find(text(first+i), hash)
		}
	}
	if d.lookups += len(words); d.len() >= d.trial {
		d.trial, d.varied = 2*d.trial, d.len() > d.lookups-d.lookups/8
	}
}

// warm brings into the cache what finding the hashes will read. These short loops of independent
// loads let the cache misses of a large dictionary overlap.
func (d *dictionary) warm(hashes []uint64, scratch []int64) {
	last := uint64(len(d.slots) - 1)
	for i, hash := range hashes {
		scratch[i] = int64(d.slots[hash>>32&last])
	}
	for i, hash := range hashes {
		if uint64(scratch[i])>>32 != hash>>32 {
			scratch[i] = int64(d.slots[(hash>>32+1)&last])
		}
		scratch[i] = int64(d.offsets[max(uint32(scratch[i]), 1)-1])
	}
	for _, start := range scratch {
		simd.Prefetch(d.data[start:min(int(start)+64, len(d.data))])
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
	slots, last := radix.Make[uint64](size), uint64(size-1)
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
