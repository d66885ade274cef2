package position

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// FirstValue evaluates first_value.
func FirstValue(c *block.Cursor, frames *frame.Frames, value block.Operand, ignoreNulls bool) Evaluator {
	return inFrame(c, frames, value, ignoreNulls, func(chosen []int32, pieces frame.Pieces) {
		for n := len(pieces) - 1; n >= 0; n-- {
			los, his := pieces[n].Lo[:len(chosen)], pieces[n].Hi[:len(chosen)]
			for i, choice := range chosen {
				if lo := los[i]; lo < his[i] {
					choice = lo
				}
				chosen[i] = choice
			}
		}
	})
}

// LastValue evaluates last_value.
func LastValue(c *block.Cursor, frames *frame.Frames, value block.Operand, ignoreNulls bool) Evaluator {
	return inFrame(c, frames, value, ignoreNulls, func(chosen []int32, pieces frame.Pieces) {
		for _, piece := range pieces {
			los, his := piece.Lo[:len(chosen)], piece.Hi[:len(chosen)]
			for i, choice := range chosen {
				if hi := his[i]; los[i] < hi {
					choice = hi - 1
				}
				chosen[i] = choice
			}
		}
	})
}

var errNth = pgerr.New(pgerr.InvalidArgumentForNthValueFunction, "argument of nth_value must be greater than zero")

// NthValue evaluates nth_value.
func NthValue(c *block.Cursor, frames *frame.Frames, value, nth block.Operand, ignoreNulls bool) Evaluator {
	c.RandomAccess = c.RandomAccess || nth.Constant == nil
	return inFrame(c, frames, value, ignoreNulls, func(chosen []int32, pieces frame.Pieces) {
		c.Use(nth, nil)
		counts := c.Values(nth, c.Block)
		for i, count := range counts.Ints {
			if counts.IsNull(i) {
				continue
			}
			if count <= 0 {
				c.Fail(i, errNth)
				continue
			}
			for _, piece := range pieces {
				size := int64(piece.Hi[i] - piece.Lo[i])
				if count <= size {
					chosen[i] = piece.Lo[i] + int32(count-1)
					break
				}
				count -= size
			}
		}
	})
}

// inFrame returns the value of the row that choose picks from each frame. To ignore NULLs,
// it shows choose the frames as they would be if the rows that are NULL did not exist.
func inFrame(
	c *block.Cursor, frames *frame.Frames, value block.Operand, ignoreNulls bool,
	choose func(chosen []int32, pieces frame.Pieces),
) Evaluator {
	var notNull *block.Marks
	if ignoreNulls {
		notNull = block.NotNull(c, value)
	}
	var (
		chosen   []int32
		numbered [3]frame.Piece
		fetcher  block.Fetcher
	)
	return func() *vector.Vector {
		pieces := frames.Pieces()
		if ignoreNulls {
			for n, piece := range pieces {
				numbered[n].Lo = notNull.Count(numbered[n].Lo, piece.Lo)
				numbered[n].Hi = notNull.Count(numbered[n].Hi, piece.Hi)
			}
			pieces = numbered[:len(pieces)]
		}
		chosen = alloc.Resize(chosen, c.Len())
		simd.Ramp(chosen, block.Null, 0, block.Null, 0)
		choose(chosen, pieces)
		if ignoreNulls {
			notNull.Locate(chosen)
		}
		return fetcher.Fetch(c, value, chosen, block.Operand{})
	}
}
