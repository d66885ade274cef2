package frame

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// Distinct returns the frames of the current block without repeats, and for each row the number
// of its own. If there are few repeats, it returns nothing.
func (f *Frames) Distinct() (frames Pieces, which []int32) {
	c := f.cursor
	if !c.Moved(&f.distinctToken) {
		return f.distinct, f.which
	}
	f.which = nil
	switch {
	case f.Whole() && f.Exclusion == ExcludeNothing:
		if 2*len(c.Parts) <= c.Len() {
			f.ofPartitions()
		}
	case f.isSameForPeers():
		if marked, _ := f.peers.In(c.Block); 4*len(marked.Positions) <= 3*c.Len() {
			f.ofGroups(f.peers.Groups())
		}
	}
	return f.distinct, f.which
}

func (f *Frames) isSameForPeers() bool {
	return f.peers != nil && f.Mode != Rows && f.Monotone() &&
		(f.Exclusion == ExcludeNothing || f.Exclusion == ExcludeGroup)
}

// resize makes room for n distinct frames of so many pieces.
func (f *Frames) resize(pieces, n int) {
	if f.distinct == nil {
		f.distinct = make(Pieces, pieces)
	}
	for i, piece := range f.distinct {
		f.distinct[i] = Piece{alloc.Resize(piece.Lo, n), alloc.Resize(piece.Hi, n)}
	}
}

func (f *Frames) ofPartitions() {
	c := f.cursor
	f.resize(1, len(c.Parts))
	f.numbers = alloc.Resize(f.numbers, c.Len())
	for n, part := range c.Parts {
		f.distinct[0].Lo[n], f.distinct[0].Hi[n] = part.Start, part.End
		fill(f.numbers[part.Lo-c.Lo:part.Hi-c.Lo], int32(n))
	}
	f.which = f.numbers
}

func (f *Frames) ofGroups(groups *block.Groups) {
	n := len(groups.Edges) - 1
	f.resize(1+block.Bit(f.Exclusion == ExcludeGroup), n)
	f.which = groups.Of
	if f.Mode == Range && (f.Start.Offset.Present() || f.End.Offset.Present()) {
		f.numbers = alloc.Resize(f.numbers, n)
		for group := range n {
			f.numbers[group] = max(groups.Edges[group]-f.cursor.Lo, 0)
		}
		for i, piece := range f.Pieces() {
			radix.Gather(f.distinct[i].Lo, piece.Lo, f.numbers)
			radix.Gather(f.distinct[i].Hi, piece.Hi, f.numbers)
		}
		return
	}
	lo, hi := f.distinct[0].Lo, f.distinct[len(f.distinct)-1].Hi
	(&edge{Bound: f.Start, cursor: f.cursor, peers: f.peers}).ofGroups(lo)
	(&edge{Bound: f.End, cursor: f.cursor, peers: f.peers, isEnd: true}).ofGroups(hi)
	for group := range n {
		hi[group] = max(hi[group], lo[group])
	}
	if f.Exclusion == ExcludeGroup {
		before, after := f.distinct[0].Hi, f.distinct[1].Lo
		for group := range n {
			before[group] = min(max(groups.Edges[group], lo[group]), hi[group])
			after[group] = min(max(groups.Edges[group+1], lo[group]), hi[group])
		}
		// The first group may have no row in the block. It must not get a frame that no row has, which could fail.
		before[0], after[0] = before[groups.Of[0]], after[groups.Of[0]]
	}
}
