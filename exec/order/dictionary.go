package order

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/orieldb/oriel/sql/radix"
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
	hashes         []uint64

	// source is a copy of the dictionary of the last coded vector, and codes its translation.
	source entries
	codes  []int64
}

func (d *dictionary) footprint() int { return d.entries.footprint() + 8*cap(d.slots) }

// encode sets words to the numbers of the rows of v, which is laid out as Bytes.
func (d *dictionary) encode(words []int64, v *vector.Vector) {
	if len(v.Codes) == 0 || len(v.Offsets) > 4*len(words) {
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
	d.makeRoom(len(words))
	d.hashes = radix.Resized(d.hashes, len(words))
	for i := range words {
		d.hashes[i] = maphash.Bytes(hashSeed, text(i)) &^ (1<<32 - 1)
	}
	if len(d.data) > 1<<17 && len(d.data) < 1<<31 {
		d.warm(words)
	}
	for i, hash := range d.hashes {
		words[i] = d.find(text(i), hash)
	}
	if d.lookups += len(words); d.len() >= d.trial {
		d.trial, d.varied = 2*d.trial, d.len() > d.lookups-d.lookups/8
	}
}

// warm reads, into scratch, what finding the hashes will. These short loops of independent loads
// let the cache misses of a large dictionary overlap.
func (d *dictionary) warm(scratch []int64) {
	last := uint64(len(d.slots) - 1)
	for i, hash := range d.hashes {
		scratch[i] = int64(uint32(d.slots[hash>>32&last]))
	}
	for i, next := range scratch {
		scratch[i] = int64(d.offsets[next]) | int64(d.offsets[max(next-1, 0)])<<32
	}
	for i, ends := range scratch {
		if start, end := uint64(ends)>>32, uint64(uint32(ends)); start < end {
			scratch[i] = int64(d.data[start] + d.data[end-1])
		}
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
	slots, last := large[uint64](size), uint64(size-1)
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
