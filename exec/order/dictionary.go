package order

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
)

// dictionary numbers the strings of one column in one collector. If too few of them repeat, it is
// given up, and from then on the column's words refer to an arena.
type dictionary struct {
	hash.Strings
	// lookups counts the strings offered, and trial is the number of entries at which the
	// share of repeats among them is next judged.
	lookups, trial int
	// varied says that the last trial found fewer than an eighth to be repeats.
	varied  bool
	inArena bool
	arena   arena
	// copiedBytes is as in encoding.
	copiedBytes int

	// source is a copy of the entries of the last coded vector, and translation their words.
	// Consecutive batches of a stored column share their entries, which are so looked up once.
	source      hash.List
	translation []int64
}

// encode sets words to those of the rows of v, which is laid out as Bytes.
func (d *dictionary) encode(words []int64, v *vector.Vector) {
	if len(v.Codes) == 0 || len(v.Offsets) > len(words) {
		d.addAll(words, v.Bytes)
		return
	}
	data := v.Data[v.Offsets[0]:v.Offsets[len(v.Offsets)-1]]
	if !slices.Equal(d.source.Offsets, v.Offsets) || !bytes.Equal(d.source.Data, data) {
		d.source.Data = append(d.source.Data[:0], data...)
		d.source.Offsets = append(d.source.Offsets[:0], v.Offsets...)
		d.translation = alloc.Resize(d.translation, len(v.Offsets)-1)
		d.addAll(d.translation, v.Entry)
	}
	translation := d.translation
	for row, code := range v.Codes[:len(words)] {
		words[row] = translation[code]
	}
}

func (d *dictionary) addAll(words []int64, text func(int) []byte) {
	if d.inArena {
		for i := range words {
			words[i] = d.arena.add(text(i))
		}
		return
	}
	d.AddAll(words, text)
	d.lookups += len(words)
	if d.Len() >= d.trial || len(d.Data) >= trialBytes*d.trial {
		d.trial *= 2
		d.varied = d.Len() > d.lookups-d.lookups/8
	}
}

// trialBytes is the length of an entry from which a trial comes early, as its entries are so large.
const trialBytes = 256
