package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// boundScan tells a Scan the comparisons of the filter above it, so that it can skip chunks or use an index.
func boundScan(node plan.Node) plan.Node {
	filter, ok := node.(*plan.Filter)
	if !ok {
		return node
	}
	scan, ok := filter.Input.(*plan.Scan)
	if !ok {
		return node
	}
	add := func(column *plan.Column, operator function.Comparison, value plan.Expr) {
		if i := slices.Index(scan.Columns, column); i >= 0 && column.Of.SortKey == nil {
			scan.Bounds = append(scan.Bounds,
				plan.ScanBound{Ordinal: scan.Ordinals[i], Operator: operator, Value: value})
		}
	}
	for _, condition := range plan.Conjuncts(filter.Condition) {
		add(asBound(condition, scan))
		if column, least, greatest := asList(condition); column != nil {
			add(column, function.GreaterOrEqual, least)
			add(column, function.LessOrEqual, greatest)
		}
	}
	return node
}

// asList reads a condition as "column IN (constants)", and returns the extremes of the list.
func asList(condition plan.Expr) (column *plan.Column, least, greatest plan.Expr) {
	in, ok := condition.(*plan.Comparison)
	if !ok || in.Kind != plan.AnyElement || in.Operator.Comparison != function.Equal {
		return nil, nil, nil
	}
	list, ok := in.Args[1].(*plan.Const)
	if !ok || isNull(list) || !plan.Hashable(in.Args[0].Type(), list.Result.Elem) {
		return nil, nil, nil
	}
	var array types.Array
	array.Unpack(list.Result.Elem, list.Value.Bytes(0))
	elems := &array.Elems
	low, high := 0, 0
	if elems.Len() == 0 {
		return nil, nil, nil
	}
	for i := range elems.Len() {
		if (vector.Direction{}).Compare(elems, i, elems, low) < 0 {
			low = i
		}
		if (vector.Direction{NullsFirst: true}).Compare(elems, i, elems, high) > 0 {
			high = i
		}
	}
	column, _ = plan.Unwrap(in.Args[0]).(*plan.Column)
	element := func(i int) plan.Expr { return plan.NewConst(list.Result.Elem, elems.Slice(i, i+1)) }
	return column, element(low), element(high)
}
