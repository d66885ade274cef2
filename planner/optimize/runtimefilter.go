package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// addRuntimeFilters lets a join that drops the left rows with no match have them dropped where they
// are read. Its table is complete before its left side starts, so the keys are known by then.
func addRuntimeFilters(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.Lateral || n.Kind.KeepsLeft() {
		return node
	}
	for i, key := range n.Keys {
		filter := &plan.RuntimeFilter{Key: i}
		if !key.NullsMatch && placeFilter(n.Left, key.Left, filter) {
			n.RuntimeFilters = append(n.RuntimeFilters, filter)
		}
	}
	return n
}

// placeFilter gives a filter on an output of node to the scans that the output comes from, and reports
// whether there were any. It rests on this: rows whose value is NULL or not in the filter will be
// dropped, so they may be missing, or be replaced by other such rows, as long as the rest stay the same.
func placeFilter(node plan.Node, e plan.Expr, filter *plan.RuntimeFilter) bool {
	column, ok := plan.Unwrap(e).(*plan.Column)
	position := slices.Index(node.Output(), column)
	isVolatile := func(e *plan.Expr) bool { return plan.IsVolatile(*e) }
	if !ok || position < 0 || slices.ContainsFunc(node.Exprs(), isVolatile) {
		return false
	}
	switch n := node.(type) {
	case *plan.Scan:
		n.RuntimeFilters = append(n.RuntimeFilters, plan.FilteredColumn{Column: column, Filter: filter})
		return true
	case *plan.SharedScan:
		n.RuntimeFilters = append(n.RuntimeFilters, plan.FilteredColumn{Column: column, Filter: filter})
		return true
	case *plan.Filter:
		return placeFilter(n.Input, column, filter)
	case *plan.Sort:
		return placeFilter(n.Input, column, filter)
	case *plan.With:
		return placeFilter(n.Input, column, filter)
	case *plan.Project:
		return placeFilter(n.Input, n.Items[position].Expr, filter)
	case *plan.Aggregate:
		return n.Sets == nil && position < len(n.Keys) && placeFilter(n.Input, n.Keys[position].Expr, filter)
	case *plan.Window:
		if n.Unsorted { // Both readings of its input must yield the same rows.
			return false
		}
		return slices.Contains(plan.KeyExprs(n.Partition), plan.Expr(column)) && placeFilter(n.Input, column, filter)
	case *plan.Distinct:
		return slices.Contains(n.Keys, plan.Expr(column)) && placeFilter(n.Input, column, filter)
	case *plan.SetOp:
		placed := false
		for _, branch := range n.Branches {
			placed = placeFilter(branch, branch.Output()[position], filter) || placed
		}
		return placed
	case *plan.Join:
		return placeInJoin(n, column, filter)
	}
	return false
}

// placeInJoin also gives a filter on one side of a key to the other side.
func placeInJoin(n *plan.Join, column *plan.Column, filter *plan.RuntimeFilter) bool {
	left, right := plan.Expr(column), plan.Expr(column)
	isKey := false
	for _, key := range n.Keys {
		if !isKey && (plan.Unwrap(key.Left) == left || plan.Unwrap(key.Right) == right) {
			left, right = key.Left, key.Right
			isKey = true
		}
	}
	placed := placeFilter(n.Left, left, filter)
	// A row that is missing from the table must not change what the other rows match.
	firstOnly := n.Range != nil && n.Range.Limit > 0
	if n.Lateral || n.Reuse || n.NullAware || firstOnly && !isKey {
		return placed
	}
	return placeFilter(n.Right, right, filter) || placed
}
