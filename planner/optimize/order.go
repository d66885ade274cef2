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
		n.Partition, n.Sorted = usePartitionOrder(n.Input, n.Partition, n.Order)
		n.Unsorted = needsNoSort(n)
	case *plan.Match:
		n.Partition, n.Sorted = usePartitionOrder(n.Input, n.Partition, n.Order)
	case *plan.AsOfJoin:
		useAsOfOrder(n)
	}
	return node
}

// usePartitionOrder returns the partition keys in the order that suits the input, and how many of
// them, and then of the order keys, that is sorted by.
func usePartitionOrder(input plan.Node, partition, keys []plan.SortKey) (_ []plan.SortKey, sorted int) {
	order, scan := orderOf(input)
	count := len(partition)
	if count <= len(order) && samePartitions(&plan.Window{Partition: partition}, &plan.Window{Partition: order[:count]}) {
		partition = slices.Clone(order[:count])
	}
	sorted = sharedPrefix(order, slices.Concat(partition, keys))
	if scan != nil {
		// The scan is asked for its order only if that keeps each partition together.
		scan.Ordered = sorted > 0 && sorted >= count
		if !scan.Ordered {
			sorted = 0
		}
	}
	return partition, sorted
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
	case *plan.Match:
		if n.Frame != nil {
			return append(n.Keys(), plan.SortKey{Expr: n.Frame.Position}), nil
		}
		return n.Partition, nil // Matches may overlap.
	case *plan.AsOfJoin:
		if n.LeftSorted {
			order, _ = orderOf(n.Left)
			return order, nil
		}
	case *plan.GapFill, *plan.Filter, *plan.Project:
		return orderOf(*n.Inputs()[0])
	case *plan.Limit, *plan.Distinct:
		order, scan = orderOf(*n.Inputs()[0])
		if scan == nil {
			return order, nil
		}
	}
	return nil, nil
}
