package holistic

import (
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Resort sorts each frame afresh and hands it to the aggregate's own states, in O(w log w) a row.
// It serves what no other algorithm accepts, and is their reference.
func Resort(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	s := newRankedRange(c, a, false)
	states := a.States()
	out := vector.New(a.Site.Result.Kind)
	states.Grow(1)
	args := make([]*vector.Vector, len(a.Direct)+len(a.Args))
	for i := range args {
		args[i] = new(vector.Vector)
	}
	var rows []int32
	return func(frames frame.Pieces, first int) *vector.Vector {
		frames = a.Affordable(c, frames)
		if s.cover(frames) {
			s.number(a.Distinct)
		}
		out.Reset()
		for i := range frames.Len() {
			c.Poll()
			rows = s.sortedRows(rows, frames, i)
			states.Clear(0)
			if len(rows) > 0 {
				for n, op := range a.Direct {
					args[n].Repeat(c.Values(op, c.Block), first+i, len(rows))
				}
				for n, arg := range s.args {
					args[len(a.Direct)+n].Gather(arg, rows)
				}
				pgerr.Check(states.AddRange(0, args, 0, len(rows)))
			}
			pgerr.Check(states.Result(0, out))
		}
		return out
	}
}

// sortedRows returns, in the memory of dst, the first row with each code in frame i.
func (s *rankedRange) sortedRows(dst []int32, frames frame.Pieces, i int) []int32 {
	dst = dst[:0]
	for _, piece := range frames {
		dst = append(dst, s.rankOf[piece.Lo[i]-s.lo:piece.Hi[i]-s.lo]...)
	}
	dst = slices.DeleteFunc(dst, func(rank int32) bool { return rank < 0 })
	slices.Sort(dst)
	for n, rank := range dst {
		dst[n] = s.rowAt[rank]
	}
	return slices.CompactFunc(dst, func(a, b int32) bool { return s.codeOf[a] == s.codeOf[b] })
}
