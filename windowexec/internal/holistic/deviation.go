package holistic

import (
	"github.com/orieldb/oriel/sql/builtin/aggregate"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// MedianDeviation evaluates mad over any frames, in O(log n · log w) for each.
func MedianDeviation(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	s := newRankedRange(c, a, true)
	out := vector.New(a.Site.Result.Kind)
	var matrix wavelet
	var inFrame ranges
	rowOf := func(k int) int { return int(s.rowAt[matrix.kth(inFrame, int32(k))]) }
	return func(frames frame.Pieces, _ int) *vector.Vector {
		if s.cover(frames) {
			matrix.build(s.rankOf, len(s.rowAt))
		}
		out.Reset()
		for i := range frames.Len() {
			inFrame = matrix.of(frames, i, s.lo)
			pgerr.Check(aggregate.AppendMedianDeviation(out, s.args[0], a.Args[0].Type, int(inFrame.size), rowOf))
		}
		return out
	}
}
