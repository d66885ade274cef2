// Package call describes a call of an aggregate over a frame, for the strategies that evaluate it.
package call

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// TinyFrame is the most rows for which a frame is always added up afresh, in order.
const TinyFrame = 32

// Aggregate is one call.
type Aggregate struct {
	*function.Aggregate
	Site *function.AggregateCall
	// Direct are the arguments before WITHIN GROUP, which are read on the current row.
	Direct, Args []block.Operand
	Filter       block.Operand
	Distinct     bool
	OrderBy      []Key
	Frame        frame.Clause
}

// Key is one key of a call's own ORDER BY.
type Key struct {
	block.Operand
	vector.Direction
}

// Evaluator returns the aggregate of each frame, valid until its next call. If the direct
// arguments vary, the frames are those of the rows of the current block from first on.
// For a call that ReturnsRows, it may stop after the first frames, once it has a batch's worth of bytes.
type Evaluator = func(frames frame.Pieces, first int) *vector.Vector

// ReturnsRows reports whether a result can be as large as its frame.
func (a *Aggregate) ReturnsRows() bool {
	return a.Collects && !a.WithinGroup && a.Kind != function.MedianDeviation
}

// Affordable returns as many of the first frames as can be recomputed at once.
func (a *Aggregate) Affordable(c *block.Cursor, frames frame.Pieces) frame.Pieces {
	if !a.ReturnsRows() {
		return frames
	}
	const collectedBytes, perValue = 4 << 20, 16
	n := 0
	for rows := 0; n < frames.Len() && rows*(c.RowBytes+perValue) < collectedBytes; n++ {
		rows += frames.Size(n)
	}
	return frames.Slice(0, n)
}

// States returns an empty column of the aggregate's states.
func (a *Aggregate) States() function.States { return a.NewStates(a.Site) }

// Rejected returns, in the memory of dst, which rows of a block FILTER rejects or, with
// skipNulls, have a NULL argument. It may return nothing if there are none.
func (a *Aggregate) Rejected(dst []bool, c *block.Cursor, at int, skipNulls bool) []bool {
	dst = dst[:0]
	for i := 0; skipNulls && i < len(a.Args); i++ {
		nulls := c.Values(a.Args[i], at).Nulls
		if len(dst) == 0 {
			dst = append(dst, nulls...)
			continue
		}
		for row, null := range nulls {
			dst[row] = dst[row] || null
		}
	}
	if a.Filter.Present() {
		dst = Reject(dst, c.Values(a.Filter, at))
	}
	return dst
}

// Reject adds the rows where a condition is not true to a mask, which may be empty.
func Reject(rejected []bool, condition *vector.Vector) []bool {
	if len(rejected) == 0 {
		rejected = alloc.Resize(rejected, condition.Len())
		clear(rejected)
	}
	for row, passes := range condition.Bools {
		rejected[row] = block.Bit(rejected[row])|block.Bit(!passes)|block.Bit(condition.IsNull(row)) != 0
	}
	return rejected
}

// FaultCheck returns a function that raises the error of any failed row in the frames of the
// current block, or nil if no row can have failed.
func (a *Aggregate) FaultCheck(c *block.Cursor) func(frame.Pieces) {
	operands := append([]block.Operand{a.Filter}, a.Args...)
	for _, key := range a.OrderBy {
		operands = append(operands, key.Operand)
	}
	operands = slices.DeleteFunc(operands, func(op block.Operand) bool { return op.Faults == nil })
	if len(operands) == 0 {
		return nil
	}
	var rejected []bool
	failed := block.NewMarks(c, func(flags []bool, at int) {
		rejected = a.Rejected(rejected, c, at, false)
		for _, op := range operands {
			codes := c.Values(*op.Faults, at)
			for row := range flags {
				evaluated := len(rejected) == 0 || !rejected[row] || op == a.Filter
				flags[row] = flags[row] || evaluated && !codes.IsNull(row)
			}
		}
	})
	errorAt := func(position int32) error {
		var code vector.Vector
		for _, op := range operands {
			c.Read(*op.Faults, position, position+1, &code)
			if !code.IsNull(0) {
				break
			}
		}
		return c.Fault(code.Ints[0])
	}
	var before, through []int32
	return func(frames frame.Pieces) {
		for _, piece := range frames {
			before, through = failed.Count(before, piece.Lo), failed.Count(through, piece.Hi)
			for i := range before {
				if before[i] < through[i] && (c.Unwanted == nil || !c.Unwanted(i)) {
					failed.Locate(before[i : i+1])
					pgerr.Abort(errorAt(before[i]))
				}
			}
		}
	}
}
