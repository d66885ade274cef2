package fold

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Recompute adds up each frame afresh, in row order and with the aggregate's own states, in O(w)
// a row. It is what PostgreSQL computes, and so what the other algorithms are tested against.
func Recompute(c *block.Cursor, a *call.Aggregate, scratch *Scratch) call.Evaluator {
	f := newFolder(c, a, scratch)
	return func(frames frame.Pieces, _ int) *vector.Vector {
		frames = a.Affordable(c, frames)
		n := frames.Len()
		f.begin(n)
		f.recompute(frames, c.Sequence(n))
		return f.finish(n)
	}
}

// pending is ranges of rows that are yet to be added to the states of frames.
type pending struct {
	tiny          []int32
	slots, lo, hi []int32
	visitor       block.Visitor
	// The ranges that lie in one block are copied here.
	ownSlots, ownLo, ownHi []int32
	// Pairs of states to be merged are listed here.
	targets, nodes []int32
	// origins and cuts are where each range's partition, and its nodes, start or end.
	origins, cuts []int32
}

func (f *folder) tinyFrames(frames frame.Pieces) []int32 {
	tiny, count := alloc.Resize(f.pending.tiny, frames.Len()), 0
	lo, hi := frames[0].Lo[:len(tiny)], frames[0].Hi[:len(tiny)]
	rest := frames[1:]
	for i := range tiny {
		tiny[count] = int32(i)
		count += block.Bit(int(hi[i]-lo[i])+rest.Size(i) <= call.TinyFrame)
	}
	f.pending.tiny = tiny
	return tiny[:count]
}

// recompute sets the states of the chosen frames by adding their rows one by one.
func (f *folder) recompute(frames frame.Pieces, chosen []int32) {
	if len(chosen) == frames.Len() {
		f.frames.clear(0, len(chosen))
	} else {
		for _, slot := range chosen {
			f.frames.clear(int(slot), int(slot)+1)
		}
	}
	p := &f.pending
	for _, piece := range frames {
		p.slots = append(p.slots[:0], chosen...)
		p.lo, p.hi = radix.Gather(p.lo, piece.Lo, chosen), radix.Gather(p.hi, piece.Hi, chosen)
		if !f.cursor.Long() {
			f.addRows(&f.short, p.slots, p.lo, p.hi)
			continue
		}
		for p.dropEmpty(); len(p.slots) > 0; p.dropEmpty() {
			f.addFirstBlocks(f.addRows)
		}
	}
}

// addRows adds ranges within one block, a few at a time, as each may be long.
func (f *folder) addRows(in *loaded, slots, lo, hi []int32) {
	const step = 256
	for from := 0; from < len(slots); from += step {
		f.cursor.Poll()
		f.frames.add(slots[from:min(from+step, len(slots))], in.source, lo[from:], hi[from:])
	}
}

// addFirstBlocks hands to add the part of each pending range that lies in its first block,
// and leaves the rest pending.
func (f *folder) addFirstBlocks(add func(in *loaded, slots, lo, hi []int32)) {
	p := &f.pending
	for at, indexes := range p.visitor.Visit(f.cursor, p.lo) {
		_, border := f.cursor.Bounds(at)
		p.ownSlots, p.ownLo = radix.Gather(p.ownSlots, p.slots, indexes), radix.Gather(p.ownLo, p.lo, indexes)
		p.ownHi = alloc.Resize(p.ownHi, len(indexes))
		for n, i := range indexes {
			p.ownHi[n] = min(p.hi[i], border)
			p.lo[i] = p.ownHi[n]
		}
		add(f.block(at), p.ownSlots, p.ownLo, p.ownHi)
	}
}

func (p *pending) dropEmpty() {
	count := 0
	for i, slot := range p.slots {
		lo, hi := p.lo[i], p.hi[i]
		p.slots[count] = slot
		p.lo[count], p.hi[count] = lo, hi
		count += block.Bit(lo < hi)
	}
	p.slots = p.slots[:count]
	p.lo, p.hi = p.lo[:count], p.hi[:count]
}
