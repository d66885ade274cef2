package optimize

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
)

// canSplit reports whether a call gives exactly the same if it is computed on parts of its rows first,
// and whether it may be computed on rows that a join will drop.
func canSplit(call *plan.Invocation) bool {
	if !call.Function.IsBuiltin() || call.Distinct || len(call.OrderBy) > 0 {
		return false
	}
	for _, e := range call.Exprs() {
		if *e != nil && plan.CanFail(withoutSafeArithmetic(*e)) {
			return false
		}
	}
	switch aggregate := call.Function.Aggregate; aggregate.Kind {
	case function.Count:
		return true
	case function.Sum, function.Avg:
		t := call.Function.Args[0]
		return t == types.Int2 || t == types.Int4 || t == types.Int8 || t == types.Numeric
	default:
		return aggregate.Idempotent && aggregate.OrderFree && call.Args[0].Type() == call.Output.Of
	}
}

// withoutSafeArithmetic replaces the decimal arithmetic that cannot fail by a constant.
func withoutSafeArithmetic(e plan.Expr) plan.Expr {
	// So many operands, of at most 2,000 digits each, stay far from the largest numeric.
	const mostNodes = 64
	if !plan.Exceeds(e, mostNodes) && isBoundedDecimal(e) {
		return plan.Null(e.Type())
	}
	return plan.MapOperands(e, withoutSafeArithmetic)
}

// isBoundedDecimal reports whether e is arithmetic on numerics of a declared or known size, which
// divides only by constants other than zero.
func isBoundedDecimal(e plan.Expr) bool {
	if e.Type() != types.Numeric {
		return false
	}
	switch e := e.(type) {
	case *plan.Column:
		return e.Mod >= 0
	case *plan.Const:
		_, scale, fits := e.Value.Numeric(0).Scaled()
		return fits && scale <= numeric.MaxPrecision
	case *plan.Cast:
		from := e.Args[0].Type()
		return (from == types.Int2 || from == types.Int4 || from == types.Int8) && !plan.CanFail(e)
	case *plan.Call:
		return all(e.Args, isBoundedDecimal) && (e.Function.Failures == function.DecimalOverflow ||
			e.Function.Failures == function.DecimalOverflowOrZeroDivisor && isNonZeroConstant(e.Args[1]))
	}
	return false
}

func isNonZeroConstant(e plan.Expr) bool {
	constant, ok := e.(*plan.Const)
	return ok && !constant.Value.Numeric(0).IsZero()
}

// callSplitter adds the two halves of calls to two Aggregates, of which late reads the results of early.
type callSplitter struct {
	functions   *function.Registry
	early, late *plan.Aggregate
}

// split returns the value of a call, as an expression over the output of late.
func (s callSplitter) split(call *plan.Invocation) plan.Expr {
	switch call.Function.Aggregate.Kind {
	case function.Count:
		total := s.toBigint(s.sumOf(call, call.Function))
		return plan.NewForm(plan.Coalesce, types.Int8, total, plan.Int(types.Int8, 0))
	case function.Sum:
		if call.Function.Result == types.Int8 {
			return s.toBigint(s.sumOf(call, call.Function))
		}
		return s.sumOf(call, call.Function)
	case function.Avg:
		sum := s.sumOf(call, s.functions.Exact("sum", call.Function.Args[0]))
		count := s.sumOf(call, s.functions.Exact("count", types.Any))
		divide := s.functions.Exact("/", types.Numeric, types.Numeric)
		return &plan.Call{Operation: plan.Op(types.Numeric, sum, count), Function: divide, Written: 2}
	}
	partial := addCall(s.early, call.Function, call.Output.Of, call.Args, call.Filter)
	return addCall(s.late, call.Function, call.Output.Of, []plan.Expr{partial}, nil)
}

// sumOf applies f early to the rows of a call, and returns the numeric sum of its results.
func (s callSplitter) sumOf(call *plan.Invocation, f *function.Function) plan.Expr {
	partial := addCall(s.early, f, f.Result, call.Args, call.Filter)
	return addCall(s.late, s.functions.Exact("sum", f.Result), types.Numeric, []plan.Expr{partial}, nil)
}

func (s callSplitter) toBigint(sum plan.Expr) plan.Expr {
	return &plan.Cast{
		Operation: plan.Op(types.Int8, sum), Method: plan.CastKernel,
		Entry: s.functions.Cast(types.Numeric, types.Int8), Mod: types.NoMod,
	}
}

// addCall returns the result of a call in an Aggregate, to which it adds the call if that is new.
func addCall(
	to *plan.Aggregate, f *function.Function, result *types.Type, args []plan.Expr, filter plan.Expr,
) *plan.Column {
	call := &plan.Invocation{Function: f, Args: append([]plan.Expr(nil), args...), Filter: filter}
	for _, other := range to.Calls {
		if other.Same(call) {
			return other.Output
		}
	}
	call.Output = &plan.Column{Name: f.Name, Of: result, Mod: types.NoMod}
	to.Calls = append(to.Calls, call)
	return call.Output
}
