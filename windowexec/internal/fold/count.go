package fold

import (
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Count evaluates count over any frame in O(1) a row, as a difference of running counts.
func Count(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	var counted *block.Marks
	if len(a.Args) > 0 || a.Filter.Present() {
		var rejected []bool
		counted = block.NewMarks(c, func(flags []bool, at int) {
			rejected = a.Rejected(rejected, c, at, true)
			block.Unrejected(flags, rejected)
		})
	}
	out := vector.New(vector.Int)
	var numbers frame.Piece
	return func(frames frame.Pieces, _ int) *vector.Vector {
		out.Resize(frames.Len())
		clear(out.Ints)
		for _, piece := range frames {
			if counted != nil {
				numbers = frame.Piece{Lo: counted.Count(numbers.Lo, piece.Lo), Hi: counted.Count(numbers.Hi, piece.Hi)}
				piece = numbers
			}
			counts, hi := out.Ints[:len(piece.Lo)], piece.Hi[:len(piece.Lo)]
			for i, lo := range piece.Lo {
				counts[i] += int64(hi[i] - lo)
			}
		}
		return out
	}
}
