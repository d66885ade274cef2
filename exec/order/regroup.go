package order

import (
	"slices"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
)

// The strings of an arena lie in their order of arrival, so those of a bucket are all over it, and each
// costs a miss in the cache and one in the TLB. Once the rows of a chunk are in the order of their buckets,
// its strings are copied into that order too. That reads a few megabytes at a time, and leaves each bucket
// a short stretch in each chunk.

// regroupedBytes is the size from which an arena is out of the cache.
var regroupedBytes = tuning.Size("order.regroupedBytes", 32<<20, 1)

// longestRegrouped is the mean length from which copying a string costs more than missing it.
const longestRegrouped = 128

// regroupStrings does that for the columns whose strings the loaders will read.
func (j *job) regroupStrings(t *table, workers int) error {
	for i := range j.columns {
		e := &t.encodings[i]
		isKey := slices.ContainsFunc(j.keys, func(key Key) bool { return key.Column == i })
		isRead := !isKey || t.prefix != nil && t.prefix.text == i && t.prefix.tiesOften
		if !e.inArena || !isRead || e.arena.bytes < regroupedBytes || e.copiedBytes > longestRegrouped*t.rows {
			continue
		}
		// Strings that rows share will be there once for each.
		growth := max(e.copiedBytes-e.arena.bytes, 0)
		// Each chunk ends in a block of its own, and each worker has one chunk twice.
		if growth > e.arena.bytes/8 || !j.tryHold(growth+len(t.chunks)*blockRows+workers*e.copiedBytes/len(t.chunks)) {
			continue
		}
		if err := j.regroupColumn(t, i, workers); err != nil {
			return err
		}
	}
	return nil
}

// chunkStrings says where the strings of one chunk are, and where they go.
type chunkStrings struct {
	// They lie in the blocks from first to last, which other chunks may share.
	first, last int
	bytes       int
	// target is the first of their new blocks.
	target int
}

func (j *job) regroupColumn(t *table, column, workers int) error {
	a, pieces := &t.encodings[column].arena, t.pieces()
	places := make([]chunkStrings, len(pieces))
	users := make([]atomic.Int32, len(a.blocks))
	err := j.forEach(len(pieces), workers, func(_, n int) error {
		words := simd.Column{Words: pieces[n].column(column).words}
		low, high, _ := words.Range()
		places[n] = chunkStrings{first: int(low / nextBlock), last: int(high / nextBlock), bytes: a.lengthOf(words.Words)}
		for block := places[n].first; block <= places[n].last; block++ {
			users[block].Add(1)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for n := range places {
		// Any two blocks in a row hold more than one could.
		places[n].target = len(a.blocks)
		a.blocks = append(a.blocks, make([][]byte, 2*places[n].bytes/blockRows+2)...)
	}
	return j.forEach(len(pieces), workers, func(_, n int) error {
		a.moveStrings(pieces[n].column(column).words, places[n])
		for block := places[n].first; block <= places[n].last; block++ {
			if users[block].Add(-1) == 0 {
				byteBlocks.put(a.blocks[block])
				a.blocks[block] = nil
			}
		}
		return nil
	})
}

// moveStrings copies the strings of some words to new blocks, in order, and makes the words name the copies.
func (a *arena) moveStrings(words []int64, place chunkStrings) {
	if old := a.blocks[place.first : place.last+1]; (len(old)-2)*blockRows <= 2*place.bytes {
		for _, block := range old {
			simd.Prefetch(block)
		}
	}
	var moved arena
	for row, word := range words {
		if row+prefetchRows < len(words) {
			a.prefetch(words[row+prefetchRows])
		}
		words[row] = moved.add(a.at(word)) + int64(place.target)*nextBlock
	}
	copy(a.blocks[place.target:], moved.blocks)
}
