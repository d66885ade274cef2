package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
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
	for _, condition := range plan.Conjuncts(filter.Condition) {
		if column, operator, value := asBound(condition, scan); column != nil && column.Of.SortKey == nil {
			ordinal := scan.Ordinals[slices.Index(scan.Columns, column)]
			scan.Bounds = append(scan.Bounds, plan.ScanBound{Ordinal: ordinal, Operator: operator, Value: value})
		}
	}
	return node
}
