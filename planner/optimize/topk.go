package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// asBound reads a condition as "column operator value", where value is fixed while rows yields its rows.
func asBound(condition plan.Expr, rows plan.Node) (column *plan.Column, operator function.Comparison, value plan.Expr) {
	subject, test, value := plan.AsComparison(condition)
	if test == function.NoComparison || test == function.NotEqual {
		return nil, function.NoComparison, nil
	}
	own := plan.SetOf(rows.Output())
	if own.ReadBy(value) {
		subject, value = value, subject
		test = test.Commuted()
	}
	column, _ = plan.Unwrap(subject).(*plan.Column)
	if !own[column] || own.ReadBy(value) || plan.IsVolatile(value) || plan.HasSubquery(value) {
		return nil, function.NoComparison, nil
	}
	return column, test, value
}

func isRanking(call *plan.WindowCall) bool { return call.Function.Window.IsRanking() }

// limitRanks tells a Window that the filter above it wants only the first rows of each partition.
func limitRanks(node plan.Node) plan.Node {
	filter, ok := node.(*plan.Filter)
	if !ok {
		return node
	}
	window, ok := filter.Input.(*plan.Window)
	if !ok {
		return node
	}
	for _, condition := range plan.Conjuncts(filter.Condition) {
		column, operator, k := asBound(condition, window)
		i := slices.IndexFunc(window.Calls, func(call *plan.WindowCall) bool {
			return call.Output == column && isRanking(call)
		})
		isLowerBound := operator == function.Greater || operator == function.GreaterOrEqual
		if i < 0 || isLowerBound || k.Type().Kind != types.Int8.Kind {
			continue
		}
		beyond := slices.ContainsFunc(window.Calls, func(call *plan.WindowCall) bool {
			return looksBeyond(call, window.Calls[i])
		})
		if window.Top == nil || window.Top.LooksBeyond {
			window.Top = &plan.TopK{Call: window.Calls[i], K: k, LooksBeyond: beyond}
		}
	}
	return node
}

// looksBeyond reports whether a call, on a row that ranking keeps, may see one that it drops.
func looksBeyond(call, ranking *plan.WindowCall) bool {
	switch call.Function.Window {
	case function.RowNumber, function.Rank, function.DenseRank:
		return false
	case function.Lag:
		if len(call.Args) == 1 {
			return false
		}
		offset, constant := call.Args[1].(*plan.Const)
		return !constant || offset.Value.Ints[0] < 0
	case function.Lead, function.Fill, function.Ntile, function.PercentRank, function.CumeDist:
		return true
	}
	if call.Frame.End.Kind > plan.CurrentRow {
		return true
	}
	// Outside ROWS a frame takes in the row's peers, and only those by the ranking's own keys are kept whole.
	return call.Frame.Mode != plan.Rows && ranking.OrderKeys > call.OrderKeys
}
