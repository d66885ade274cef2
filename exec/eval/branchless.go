package eval

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// Narrowing a batch for an operand costs more than a few comparisons of numbers. So operands that are
// that cheap, and cannot fail, are computed for all rows, and combined with no branch on their values.

// isCheap reports whether computing e for rows that do not need it does no harm.
func isCheap(e plan.Expr) bool {
	const mostCalls = 6
	slow := func(e plan.Expr) bool { return e.Type().Kind == vector.Bytes || e.Type().Kind == vector.Interval }
	return !plan.Exceeds(e, 4*mostCalls) && plan.Calls(e) <= mostCalls &&
		!plan.CanFail(e) && !plan.IsVolatile(e) && !plan.Contains(e, slow)
}

// eagerConnective is AND (decisive false) or OR (decisive true) of operands that have all been computed.
func eagerConnective(decisive bool) operation {
	out := vector.New(vector.Bool)
	var decides []bool
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		out.Resize(rows)
		decided := out.Bools
		clear(decided)
		decides = alloc.Resize(decides, rows)
		for _, arg := range args {
			if decisive {
				copy(decides, arg.Bools)
			} else {
				simd.Not(decides, arg.Bools)
			}
			if arg.MayHaveNulls() {
				simd.AndNot(decides, decides, arg.Nulls)
				simd.Or(out.NullMask(), out.Nulls, arg.Nulls)
			}
			simd.Or(decided, decided, decides)
		}
		simd.AndNot(out.Nulls, out.Nulls, decided)
		if !decisive {
			simd.Not(decided, decided)
		}
		return out, nil
	}
}

// isChoice reports whether a searched CASE picks, by one condition, between two values that are at hand.
// That is the CASE of a pivot: sum(CASE WHEN month = 1 THEN amount END).
func isChoice(e *plan.Case) bool {
	if e.Subject != nil || len(e.Args) != 3 || !isCheap(e.Args[1]) || !isCheap(e.Args[2]) {
		return false
	}
	otherwise, ok := e.Args[2].(*plan.Const)
	return e.Result.Kind == vector.Int || ok && otherwise.Value.IsNull(0)
}

// choice computes a CASE that isChoice, from its condition and its two values.
func choice() operation {
	var out vector.Vector
	var holds, nulls []bool
	var ints []int64
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		condition := args[0]
		then, otherwise := args[1], args[2]
		holds = alloc.Resize(holds, rows)
		simd.AndNot(holds, condition.Bools, condition.Nulls)
		out.View(then, 0, rows)
		out.Constant = false
		if then.Kind == vector.Int && (!otherwise.Constant || !otherwise.IsNull(0)) {
			ints = alloc.Resize(ints, rows)
			simd.BlendInts(ints, holds, then.Ints, otherwise.Ints)
			out.Ints = ints
		}
		if then.MayHaveNulls() || otherwise.MayHaveNulls() {
			nulls = alloc.Resize(nulls, rows)
			simd.Blend(nulls, holds, then.Nulls, otherwise.Nulls)
			out.Nulls = nulls
		}
		return &out, nil
	}
}
