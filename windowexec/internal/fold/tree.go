package fold

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Tree evaluates arbitrary frames in O(log n) a row, with a segment tree in two tiers: one over
// the totals of the blocks, and one within each block that a frame ends in, built when needed.
func Tree(c *block.Cursor, a *call.Aggregate, scratch *Scratch) call.Evaluator {
	f := newMerger(c, a, scratch)
	return func(frames frame.Pieces, _ int) *vector.Vector {
		n, p := frames.Len(), &f.pending
		f.begin(n)
		tiny := f.tinyFrames(frames)
		f.frames.clear(0, n)
		for _, piece := range frames {
			p.slots = append(p.slots[:0], c.Sequence(n)...)
			p.lo = append(p.lo[:0], piece.Lo...)
			p.hi = append(p.hi[:0], piece.Hi...)
			for _, i := range tiny {
				p.hi[i] = p.lo[i]
			}
			p.dropEmpty()
			if !c.Long() {
				f.query(&f.short, p.slots, p.lo, p.hi)
				continue
			}
			f.addFirstBlocks(f.query)
			f.addWholeBlocks()
			f.addFirstBlocks(f.query)
		}
		f.recompute(frames, tiny)
		return f.finish(n)
	}
}

// leafShift is the logarithm of the rows under a leaf. Fewer than that are quicker to add than to look up.
const leafShift = 3

// tree holds the fold of every range whose size is a power of two, of at least a leaf, and which
// starts at a multiple of that size from its origin. There is an origin for each partition, so
// that a partition's ranges do not depend on its neighbours. A range is stored by its midpoint.
type tree struct {
	nodes     states
	algebra   any
	leafShift int
}

// node returns the slot of a range: twice its midpoint, in leaves. No two ranges share a midpoint.
func (t *tree) node(start, size int32) int32 { return (2*start + size) >> t.leafShift }

// reset makes room for an empty tree over n items.
func (t *tree) reset(a algebra, n int32, leafShift int) {
	if t.algebra != a.identity() {
		t.nodes, t.algebra = a.newStates(), a.identity()
	}
	t.leafShift = leafShift
	slots := int(t.node(n, 0)) + 1
	t.nodes.resize(slots)
	t.nodes.clear(0, slots)
}

// growFromLeaves fills in the inner nodes over items [origin, end).
func (t *tree) growFromLeaves(origin, end int32) {
	var parents, children []int32
	for half := int32(1) << t.leafShift; 2*half <= end-origin; half *= 2 {
		for start := origin; start+2*half <= end; start += 2 * half {
			parents = append(parents, t.node(start, 2*half), t.node(start, 2*half))
			children = append(children, t.node(start, half), t.node(start+half, half))
		}
	}
	t.nodes.merge(parents, t.nodes, children)
}

// cover appends, from left to right, the nodes that make up [lo, hi), which are borders of leaves.
func (t *tree) cover(nodes []int32, origin, lo, hi int32) []int32 {
	for lo < hi {
		// The largest node that starts here: its size divides the distance from the origin, and it ends by hi.
		size := int32(1) << min(bits.TrailingZeros32(uint32(lo-origin)), bits.Len32(uint32(hi-lo))-1)
		nodes, lo = append(nodes, t.node(lo, size)), lo+size
	}
	return nodes
}

func (t *tree) overBlocks(a algebra, totals []total) {
	t.reset(a, int32(len(totals)), 0)
	for at, total := range totals {
		t.nodes.merge([]int32{t.node(int32(at), 1)}, total.state, []int32{0})
	}
	t.growFromLeaves(0, int32(len(totals)))
}

// between returns the fold of the blocks after left and before right.
func (f *folder) between(left, right int) state {
	if right <= left+1 {
		return state{}
	}
	t, s := &f.totals.Get()[0].tree, f.algebra.newStates()
	nodes := t.cover(nil, 0, int32(left+1), int32(right))
	s.resize(1)
	s.clear(0, 1)
	s.merge(make([]int32, len(nodes)), t.nodes, nodes)
	return state{in: s}
}

// addWholeBlocks adds the blocks that pending ranges cover, which all start at a border.
func (f *folder) addWholeBlocks() {
	p, t := &f.pending, &f.totals.Get()[0].tree
	p.dropEmpty()
	for i, slot := range p.slots {
		right := f.blockOf(p.hi[i])
		f.queueNodes(t, slot, 0, int32(f.blockOf(p.lo[i])), int32(right))
		start, _ := f.cursor.Bounds(right)
		p.lo[i] = min(start, p.hi[i])
	}
	f.mergeQueued(t)
	p.dropEmpty()
}

func (f *folder) queueNodes(t *tree, slot, origin, lo, hi int32) {
	p := &f.pending
	for p.nodes = t.cover(p.nodes, origin, lo, hi); len(p.targets) < len(p.nodes); {
		p.targets = append(p.targets, slot)
	}
	if len(p.nodes) > 2048 {
		f.mergeQueued(t)
	}
}

func (f *folder) mergeQueued(t *tree) {
	p := &f.pending
	f.frames.merge(p.targets, t.nodes, p.nodes)
	p.targets, p.nodes = p.targets[:0], p.nodes[:0]
}

// partitionsIn returns the partitions of a block, counting rows from its start.
func (f *folder) partitionsIn(in *loaded) []block.Part {
	if !f.cursor.Long() {
		return f.cursor.Parts
	}
	lo, hi := f.cursor.Bounds(f.cursor.BlockOf(in.start))
	return []block.Part{{End: hi - lo}}
}

func (f *folder) build(in *loaded) {
	const leaf = 1 << leafShift
	parts, t := f.partitionsIn(in), &in.tree
	t.reset(f.algebra, parts[len(parts)-1].End, leafShift)
	var leaves, lo, hi []int32
	for _, part := range parts {
		if part.End-part.Start <= call.TinyFrame && !f.cursor.Long() {
			continue
		}
		leaves = leaves[:0]
		lo = lo[:0]
		hi = hi[:0]
		for start := part.Start; start+leaf <= part.End; start += leaf {
			leaves = append(leaves, t.node(start, leaf))
			lo = append(lo, in.start+start)
			hi = append(hi, in.start+start+leaf)
		}
		t.nodes.add(leaves, in.source, lo, hi)
		t.growFromLeaves(part.Start, part.End)
	}
	in.treeBuilt = true
}

// query adds ranges of one block to the states of frames: the rows before a range's first leaf,
// the nodes, and the rows after its last leaf.
func (f *folder) query(in *loaded, slots, lo, hi []int32) {
	const leafMask = 1<<leafShift - 1
	if len(slots) == 0 {
		return
	}
	if !in.treeBuilt {
		f.build(in)
	}
	p := &f.pending
	p.origins, p.cuts = alloc.Resize(p.origins, len(slots)), alloc.Resize(p.cuts, len(slots))
	parts := f.partitionsIn(in)
	for i, start := range lo {
		for start-in.start >= parts[0].End { // Frames come in the order of their partitions.
			parts = parts[1:]
		}
		p.origins[i] = parts[0].Start
		p.cuts[i] = min(start+(in.start+parts[0].Start-start)&leafMask, hi[i])
	}
	f.frames.add(slots, in.source, lo, p.cuts)
	for i, slot := range slots {
		end := hi[i] - (hi[i]-p.cuts[i])&leafMask
		f.queueNodes(&in.tree, slot, p.origins[i], p.cuts[i]-in.start, end-in.start)
		p.cuts[i] = end
	}
	f.mergeQueued(&in.tree)
	f.frames.add(slots, in.source, p.cuts, hi)
}
