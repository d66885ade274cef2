// Package position evaluates the functions that need only the positions of rows: the ranks,
// ntile, lead and lag, and the values at the ends of a frame. All cost O(1) a row.
package position

import (
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// Evaluator returns a function's value for each row of the current block, valid until its next call.
type Evaluator = func() *vector.Vector

// byPart returns an evaluator that lets compute fill the rows of each partition. They are rows
// [lo, hi) of the block.
func byPart(
	c *block.Cursor, kind vector.Kind, compute func(out *vector.Vector, part block.Part, lo, hi int32),
) Evaluator {
	out := vector.New(kind)
	return func() *vector.Vector {
		out.Resize(c.Len())
		for _, part := range c.Parts {
			compute(out, part, part.Lo-c.Lo, part.Hi-c.Lo)
		}
		return out
	}
}

// RowNumber evaluates row_number.
func RowNumber(c *block.Cursor) Evaluator {
	return byPart(c, vector.Int, func(out *vector.Vector, part block.Part, lo, hi int32) {
		numbers, first := out.Ints[lo:hi], int64(part.Lo-part.Start+1)
		for i := range numbers {
			numbers[i] = first + int64(i)
		}
	})
}

// Rank evaluates rank.
func Rank(c *block.Cursor, peers *block.Peers) Evaluator {
	return byPart(c, vector.Int, func(out *vector.Vector, part block.Part, lo, hi int32) {
		groups := peers.Groups()
		ranks, edges := out.Ints[lo:hi], groups.Edges
		for i, group := range groups.Of[lo:hi] {
			ranks[i] = int64(edges[group] - part.Start + 1)
		}
	})
}

// DenseRank evaluates dense_rank.
func DenseRank(c *block.Cursor, peers *block.Peers) Evaluator {
	return byPart(c, vector.Int, func(out *vector.Vector, _ block.Part, lo, hi int32) {
		groups := peers.Groups()
		ranks, first := out.Ints[lo:hi], 1-groups.Of[lo]
		if c.Long() {
			first = groups.First + 1
		}
		for i, group := range groups.Of[lo:hi] {
			ranks[i] = int64(first + group)
		}
	})
}

// PercentRank evaluates percent_rank.
func PercentRank(c *block.Cursor, peers *block.Peers) Evaluator {
	return byPart(c, vector.Float, func(out *vector.Vector, part block.Part, lo, hi int32) {
		groups := peers.Groups()
		shares, others := out.Floats[lo:hi], float64(max(part.End-part.Start-1, 1))
		for i, group := range groups.Of[lo:hi] {
			shares[i] = float64(groups.Edges[group]-part.Start) / others
		}
	})
}

// CumeDist evaluates cume_dist.
func CumeDist(c *block.Cursor, peers *block.Peers) Evaluator {
	return byPart(c, vector.Float, func(out *vector.Vector, part block.Part, lo, hi int32) {
		groups := peers.Groups()
		shares, all := out.Floats[lo:hi], float64(part.End-part.Start)
		for i, group := range groups.Of[lo:hi] {
			shares[i] = float64(groups.Edges[group+1]-part.Start) / all
		}
	})
}

var errNtile = pgerr.New(pgerr.InvalidArgumentForNtileFunction, "argument of ntile must be greater than zero")

// Ntile evaluates ntile. Its argument is read on the first row of the partition where it is not
// NULL; the buckets start there, and the rows before get NULL.
func Ntile(c *block.Cursor, count block.Operand) Evaluator {
	argument := func(part block.Part) (first int32, value *vector.Vector) {
		if count.Constant.IsNull(0) {
			return part.End, nil
		}
		return part.Start, count.Constant
	}
	if count.Constant == nil {
		argument = firstNotNull(c, count)
	}
	return byPart(c, vector.Int, func(out *vector.Vector, part block.Part, lo, hi int32) {
		first, value := argument(part)
		for ; lo < hi && c.Lo+lo < first; lo++ {
			out.SetNull(int(lo))
		}
		if lo == hi {
			return
		}
		if value.Ints[0] <= 0 {
			c.Fail(int(lo), errNtile)
			return
		}
		// The first buckets, as many as the remainder, are larger by one row.
		rows := int64(part.End - part.Start)
		size, larger := rows/value.Ints[0], rows%value.Ints[0]
		for lo < hi {
			index := int64(c.Lo + lo - first)
			bucket, end := index/(size+1), (index/(size+1)+1)*(size+1)
			if bucket >= larger {
				bucket = (index - larger) / size
				end = (bucket+1)*size + larger
			}
			for ; lo < hi && index < end; lo, index = lo+1, index+1 {
				out.Ints[lo] = bucket + 1
			}
		}
	})
}

// firstNotNull returns a function that finds the first value of an operand in a partition.
func firstNotNull(c *block.Cursor, op block.Operand) func(block.Part) (int32, *vector.Vector) {
	marks := block.NotNull(c, op)
	var value vector.Vector
	return func(part block.Part) (int32, *vector.Vector) {
		at := []int32{part.Start}
		marks.Locate(marks.Count(at, at))
		if at[0] >= part.Hi {
			return part.End, nil
		}
		if op.Faults != nil {
			c.Read(*op.Faults, at[0], at[0]+1, &value)
			if !value.IsNull(0) {
				pgerr.Abort(c.Fault(value.Ints[0]))
			}
		}
		c.Read(op, at[0], at[0]+1, &value)
		return at[0], &value
	}
}
