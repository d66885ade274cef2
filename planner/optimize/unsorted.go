package optimize

import (
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// unsortedRows is the size of a table from which reading it twice is worth a try.
var unsortedRows = tuning.Size("optimize.unsortedRows", 1<<16, 1)

// needsNoSort reports whether a hash table can compute a Window's calls, over an input that is cheap to read
// once more.
func needsNoSort(w *plan.Window) bool {
	if w.Sorted > 0 || !isRepeatable(w.Input) || !hasPlainExprs(w) {
		return false
	}
	if len(w.Order) > 0 {
		return runsWithInput(w)
	}
	return aggregatesPartitions(w)
}

// runsWithInput reports whether all calls are running aggregates, whose order keys are likely to ascend with
// the input. The executor checks that they do.
func runsWithInput(w *plan.Window) bool {
	order, _ := orderOf(w.Input)
	for _, key := range w.Order {
		t := key.Expr.Type()
		if t.Kind != vector.Int || t.SortKey != nil || key.Descending || !slices.Contains(order, key) {
			return false
		}
	}
	for _, call := range w.Calls {
		a, frame := call.Function.Aggregate, call.Frame
		switch {
		case a == nil || a.NewRunningStates == nil || call.Distinct || len(call.OrderBy) > 0 || call.Filter != nil:
			return false
		case frame.Start.Kind != plan.UnboundedPreceding || frame.End.Kind != plan.CurrentRow:
			return false
		case frame.Exclusion != plan.ExcludeNothing || call.OrderKeys != len(w.Order):
			return false
		}
	}
	return len(w.Partition) > 0
}

// aggregatesPartitions reports whether all calls are aggregates of whole partitions.
func aggregatesPartitions(w *plan.Window) bool {
	for _, call := range w.Calls {
		a, frame := call.Function.Aggregate, call.Frame
		whole := frame.Start.Kind == plan.UnboundedPreceding && frame.End.Kind == plan.UnboundedFollowing ||
			frame.Mode == plan.Range && frame.Start.Offset == nil && frame.End.Offset == nil
		switch {
		case a == nil || !call.Function.IsBuiltin() || a.Collects || call.Distinct || len(call.OrderBy) > 0:
			return false
		case !whole || frame.Exclusion != plan.ExcludeNothing:
			return false
		case call.Rounds() && len(w.Partition) > 0: // One worker would have to add all rows, in their order.
			return false
		case call.Filter != nil && slices.ContainsFunc(call.Args, plan.CanFail): // It must not see the other rows.
			return false
		}
	}
	return true
}

// isRepeatable reports whether a node yields the same rows again, at little more than the cost of a scan.
func isRepeatable(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Scan:
		stored := !n.Table.System && (n.Table.Kind == plan.OrdinaryTable || n.Table.Kind == plan.MaterializedView)
		return stored && n.Table.Rows >= int64(unsortedRows)
	case *plan.Filter, *plan.Project:
		return hasPlainExprs(n) && isRepeatable(*n.Inputs()[0])
	}
	return false
}

// hasPlainExprs reports whether a node evaluates no subquery, and only built-in functions that are not volatile.
func hasPlainExprs(node plan.Node) bool {
	plain := true
	for _, e := range node.Exprs() {
		if *e == nil {
			continue
		}
		plain = plain && !plan.IsVolatile(*e) && !plan.HasSubquery(*e)
		plan.Walk(*e, func(e plan.Expr) {
			if call, ok := e.(*plan.Call); ok && !call.Function.IsBuiltin() {
				plain = false
			}
		})
	}
	return plain
}
