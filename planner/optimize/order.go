package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// useOrder spares a Sort or a Window the work that the order of its input has already done.
func useOrder(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Sort:
		order, scan := orderOf(n.Input)
		n.Presorted = sharedPrefix(order, n.Keys) == len(n.Keys)
		if scan != nil {
			scan.Ordered = n.Presorted
		}
	case *plan.Window:
		order, scan := orderOf(n.Input)
		// Partitions may come in any order of their keys.
		if count := len(n.Partition); count <= len(order) && samePartitions(n, &plan.Window{Partition: order[:count]}) {
			n.Partition = slices.Clone(order[:count])
		}
		n.Sorted = sharedPrefix(order, n.Keys())
		if scan != nil {
			// The scan is asked for its order only if that keeps each partition together.
			scan.Ordered = n.Sorted > 0 && n.Sorted >= len(n.Partition)
			if !scan.Ordered {
				n.Sorted = 0
			}
		}
		n.Unsorted = needsNoSort(n)
	}
	return node
}

func sharedPrefix(a, b []plan.SortKey) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// orderOf returns the keys by which a node's rows are sorted. If that depends on asking
// a clustered table for its order, it also returns the Scan.
func orderOf(node plan.Node) (order []plan.SortKey, scan *plan.Scan) {
	switch n := node.(type) {
	case *plan.Scan:
		for _, key := range n.Table.Order {
			i := slices.Index(n.Ordinals, n.Table.Ordinal(key.ID))
			if i < 0 {
				break
			}
			order = append(order, plan.SortKey{Expr: n.Columns[i], Direction: key.Direction})
		}
		return order, n
	case *plan.Sort:
		return n.Keys, nil
	case *plan.Window:
		if !n.Unsorted {
			return n.Keys(), nil
		}
	case *plan.Filter, *plan.Project:
		return orderOf(*n.Inputs()[0])
	case *plan.Limit, *plan.Distinct:
		order, scan = orderOf(*n.Inputs()[0])
		if scan == nil {
			return order, nil
		}
	}
	return nil, nil
}
