package block

import (
	"iter"

	"github.com/orieldb/oriel/internal/alloc"
)

// Visitor groups positions by their block. The zero Visitor is ready for use.
type Visitor struct {
	ends    []int
	counts  []int32
	grouped []int32
}

// Visit yields blocks, each with the ascending indexes of some positions that lie in it.
// Negative positions are left out, and the end of the span counts as a row of the last block.
func (v *Visitor) Visit(c *Cursor, positions []int32) iter.Seq2[int, []int32] {
	return func(yield func(int, []int32) bool) {
		last := c.Blocks() - 1
		if v.findRuns(c, positions) {
			all, lo := c.Sequence(len(positions)), 0
			for _, hi := range v.ends {
				if positions[lo] >= 0 && !yield(min(c.BlockOf(positions[lo]), last), all[lo:hi]) {
					return
				}
				lo = hi
			}
			return
		}
		v.group(c, positions)
		lo := int32(0)
		for block, hi := range v.counts[:last+1] {
			c.Poll()
			if lo < hi && !yield(block, v.grouped[lo:hi]) {
				return
			}
			lo = hi
		}
	}
}

// findRuns notes where the block changes, unless it does so often.
func (v *Visitor) findRuns(c *Cursor, positions []int32) bool {
	const fewRuns = 8
	v.ends = v.ends[:0]
	for lo := 0; lo < len(positions); {
		if len(v.ends) == fewRuns {
			return false
		}
		first, size := positions[lo], uint32(c.Size())
		for lo < len(positions) && uint32(positions[lo]^first) < size {
			lo++
		}
		v.ends = append(v.ends, lo)
	}
	return true
}

// group is a counting sort. It leaves in counts where each block's indexes end.
func (v *Visitor) group(c *Cursor, positions []int32) {
	last := c.Blocks() - 1
	v.counts, v.grouped = alloc.Resize(v.counts, last+2), alloc.Resize(v.grouped, len(positions))
	clear(v.counts)
	for _, position := range positions {
		if position >= 0 {
			v.counts[min(c.BlockOf(position), last)+1]++
		}
	}
	for block := range last {
		v.counts[block+1] += v.counts[block]
	}
	for i, position := range positions {
		if position >= 0 {
			next := &v.counts[min(c.BlockOf(position), last)]
			v.grouped[*next] = int32(i)
			*next++
		}
	}
}
