package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// collapseWindows moves calls down into a Window that sorts the same rows the same way.
// Only projections and other windows may lie between: a filter or a limit changes the rows.
func collapseWindows(node plan.Node) plan.Node {
	upper, ok := node.(*plan.Window)
	if !ok {
		return node
	}
	// between lists the nodes passed so far, from the top.
	var between []plan.Node
	for below := upper.Input; len(upper.Calls) > 0; below = *below.Inputs()[0] {
		switch n := below.(type) {
		case *plan.Window:
			mergeInto(n, between, upper)
			// With no keys at all, the calls follow whatever order this window left.
			if len(upper.Calls) > 0 && len(upper.Keys()) == 0 {
				return upper
			}
		case *plan.Project:
			if slices.ContainsFunc(n.Items, func(item plan.Item) bool { return plan.IsVolatile(item.Expr) }) {
				return upper
			}
		default:
			return upper
		}
		between = append(between, below)
	}
	return upper.Input
}

// samePartitions reports whether two windows have the same partition keys, in any order.
func samePartitions(a, b *plan.Window) bool {
	within := func(keys, others []plan.SortKey) bool {
		missing := func(key plan.SortKey) bool { return !slices.Contains(plan.KeyExprs(others), key.Expr) }
		return !slices.ContainsFunc(keys, missing)
	}
	return within(a.Partition, b.Partition) && within(b.Partition, a.Partition)
}

// mergeInto moves to lower those calls of upper that can be computed there. That takes the same
// partitions, and an order of which one is a prefix of the other; lower then sorts by the longer.
func mergeInto(lower *plan.Window, between []plan.Node, upper *plan.Window) {
	shared := min(len(lower.Order), len(upper.Order))
	extends := len(upper.Order) > shared
	if !samePartitions(lower, upper) || !plan.EqualKeys(lower.Order[:shared], upper.Order[:shared]) ||
		extends && shared == 0 && slices.ContainsFunc(lower.Calls, followsInputOrder) {
		return
	}
	var computedKeys []plan.Item
	for _, key := range upper.Order[shared:] {
		e, ok := rebase(key.Expr, lower, between)
		if !ok {
			return
		}
		if e != key.Expr {
			computedKeys = append(computedKeys, plan.Item{Column: plan.NewColumn("", e), Expr: e})
		}
	}
	var moved []*plan.Column
	upper.Calls = slices.DeleteFunc(upper.Calls, func(call *plan.WindowCall) bool {
		exprs := call.Exprs()
		rebased := make([]plan.Expr, len(exprs))
		for i, e := range exprs {
			var ok bool
			rebased[i], ok = rebase(*e, lower, between)
			if !ok {
				return false
			}
		}
		for i, e := range exprs {
			*e = rebased[i]
		}
		lower.Calls, moved = append(lower.Calls, call), append(moved, call.Output)
		return true
	})
	if moved == nil {
		return
	}
	lower.Input = extend(lower.Input, computedKeys...)
	for _, key := range upper.Order[shared:] {
		if e, _ := rebase(key.Expr, lower, between); e != key.Expr {
			key.Expr, computedKeys = computedKeys[0].Column, computedKeys[1:]
		}
		lower.Order = append(lower.Order, key)
	}
	// Rows leave in the order of the last window.
	lower.Partition = slices.Clone(upper.Partition)
	for _, n := range append(slices.Clip(between), upper) {
		switch n := n.(type) {
		case *plan.Project:
			n.Items = append(n.Items, plan.PassOn(moved)...)
		case *plan.Window:
			n.Keep = append(slices.Clip(n.Keep), moved...)
		}
	}
}

// rebase rewrites e, which is over the top of between, over the input of lower.
// It fails if e is volatile, or depends on a window call on the way.
func rebase(e plan.Expr, lower *plan.Window, between []plan.Node) (plan.Expr, bool) {
	for _, n := range append(slices.Clip(between), lower) {
		fixed := plan.ColumnSet{}
		var definitions map[*plan.Column]plan.Expr
		if project, ok := n.(*plan.Project); ok {
			definitions = inlinable(project.Items, fixed)
		} else {
			fixed = plan.SetOf(n.Defines())
		}
		if fixed.ReadBy(e) {
			return nil, false
		}
		if inlined := plan.Substitute(e, definitions); inlined != e {
			e = inlined
			if isLarge(e) {
				return nil, false
			}
		}
	}
	return e, !plan.IsVolatile(e)
}

// followsInputOrder reports whether a call with no ORDER BY shows the order of its input, which
// users rely on, as in row_number() OVER () on a sorted subquery.
func followsInputOrder(call *plan.WindowCall) bool {
	if aggregate := call.Function.Aggregate; aggregate != nil {
		whole := call.Frame.Start.Kind == plan.UnboundedPreceding && call.Frame.End.Kind == plan.UnboundedFollowing
		return aggregate.Collects && call.OrderBy == nil || call.Frame.Mode == plan.Rows && !whole
	}
	return !call.Function.Window.TreatsPeersAlike()
}
