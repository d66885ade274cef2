package fold

import (
	"sort"

	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Slide evaluates frames whose ends only advance, in O(1) a row whatever their width.
//
// Consecutive frames that contain one position share it as their anchor: a backward scan from the
// anchor gives the left part of each, and a forward scan the right. This is the queue of two
// stacks, a batch at a time. A running frame is anchored at its start, and a shrinking one at its
// end. Frames that cross blocks are anchored at the borders, with the totals between as the seed.
func Slide(c *block.Cursor, a *call.Aggregate, scratch *Scratch) call.Evaluator {
	f := newMerger(c, a, scratch)
	return func(frames frame.Pieces, _ int) *vector.Vector {
		n := frames.Len()
		f.begin(n)
		var tiny []int32
		if f.orderMatters() && (!f.runs() || len(frames) > 1) {
			tiny = f.tinyFrames(frames)
		}
		if len(tiny) < n {
			f.slide(f.frames, frames[0], f.runs())
			for _, piece := range frames[1:] {
				f.spare.resize(n)
				f.slide(f.spare, piece, false)
				f.frames.merge(c.Sequence(n), f.spare, c.Sequence(n))
			}
		}
		f.recompute(frames, tiny)
		return f.finish(n)
	}
}

func (f *folder) slide(dst states, piece frame.Piece, running bool) {
	if !f.cursor.Long() {
		f.slideWithin(dst, 0, f.short.source, piece, running)
		return
	}
	span := &f.totals.Get()[0]
	for to := 0; to < len(piece.Lo); {
		from := to
		left, right := f.blockOf(piece.Lo[from]), f.blockOf(piece.Hi[from])
		to = from + sort.Search(len(piece.Lo)-from, func(i int) bool {
			return f.blockOf(piece.Lo[from+i]) != left || f.blockOf(piece.Hi[from+i]) != right
		})
		lo, hi := piece.Lo[from:to], piece.Hi[from:to]
		tail := source{start: hi[0]}
		if right < f.cursor.Blocks() {
			tail = f.block(right).source
		}
		switch {
		case running:
			dst.forward(from, tail, state{span.before, int32(right)}, tail.start, hi, false)
		case left == right:
			f.slideWithin(dst, from, tail, frame.Piece{Lo: lo, Hi: hi}, false)
		default:
			_, border := f.cursor.Bounds(left)
			dst.backward(from, f.block(left).source, lo, border, f.between(left, right))
			if hi[len(hi)-1] > tail.start {
				dst.forward(from, tail, state{}, tail.start, hi, true)
			}
		}
	}
}

// slideWithin sets the states from first on to frames that lie in one block.
func (f *folder) slideWithin(dst states, first int, src source, piece frame.Piece, running bool) {
	lo, hi := piece.Lo, piece.Hi[:len(piece.Lo)]
	shrinking := !running && f.call.Frame.End.Kind == frame.UnboundedFollowing
	for to := 0; to < len(lo); {
		from := to
		// Only frames before it in its partition can overlap a frame, so how its rows associate
		// does not depend on what else is in the block.
		if overlaps := from > 0 && lo[from] < hi[from-1]; !overlaps && !shrinking {
			to = firstAbove(lo, from, lo[from])
			dst.forward(first+from, src, state{}, lo[from], hi[from:to], false)
			continue
		}
		anchor := hi[from]
		to = max(firstAbove(lo, from, anchor-1), from+1)
		dst.backward(first+from, src, lo[from:to], anchor, state{})
		if hi[to-1] > anchor {
			dst.forward(first+from, src, state{}, anchor, hi[from:to], true)
		}
	}
}

// firstAbove returns the index of the first of ascending positions, from start on, above a limit.
func firstAbove(positions []int32, start int, limit int32) int {
	for _, step := range [...]int{256, 16, 1} {
		for start+step <= len(positions) && positions[start+step-1] <= limit {
			start += step
		}
	}
	return start
}
