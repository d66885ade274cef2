package holistic

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
)

// bitset is a set of ranks that finds neighbours in a few steps, however sparse it is:
// each level has a bit for every word of the level below that is not zero.
type bitset struct{ levels [][]uint64 }

func (b *bitset) reset(n int) {
	old := b.levels
	b.levels = nil
	for words := n/64 + 1; ; words = words/64 + 1 {
		var level []uint64
		if len(b.levels) < len(old) {
			level = old[len(b.levels)]
		}
		level = alloc.Resize(level, words)
		clear(level)
		b.levels = append(b.levels, level)
		if words == 1 {
			return
		}
	}
}

func (b *bitset) has(rank int32) bool { return b.levels[0][rank>>6]>>(rank&63)&1 != 0 }

func (b *bitset) set(rank int32) {
	for _, level := range b.levels {
		level[rank>>6] |= 1 << (rank & 63)
		rank >>= 6
	}
}

func (b *bitset) unset(rank int32) {
	bit := uint64(1)
	for _, level := range b.levels {
		word := level[rank>>6] &^ (bit << (rank & 63))
		level[rank>>6] = word
		rank >>= 6
		bit = 0 // The level above changes only if this word is now empty.
		if word == 0 {
			bit = 1
		}
	}
}

// next returns the first member at or after rank. There must be one.
func (b *bitset) next(rank int32) int32 {
	depth := 0
	for b.levels[depth][rank>>6]>>(rank&63) == 0 {
		depth, rank = depth+1, rank>>6+1
	}
	rank += int32(bits.TrailingZeros64(b.levels[depth][rank>>6] >> (rank & 63)))
	for depth--; depth >= 0; depth-- {
		rank = rank<<6 + int32(bits.TrailingZeros64(b.levels[depth][rank]))
	}
	return rank
}

// previous returns the last member at or before rank. There must be one.
func (b *bitset) previous(rank int32) int32 {
	depth := 0
	for b.levels[depth][rank>>6]<<(^rank&63) == 0 {
		depth, rank = depth+1, rank>>6-1
	}
	rank -= int32(bits.LeadingZeros64(b.levels[depth][rank>>6] << (^rank & 63)))
	for depth--; depth >= 0; depth-- {
		rank = rank<<6 + int32(bits.Len64(b.levels[depth][rank])-1)
	}
	return rank
}
