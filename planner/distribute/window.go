package distribute

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// window gives each task whole partitions or, where one of them would be too much for a task, a range.
func (d *distributor) window(original *plan.Window, in fragment) fragment {
	if !in.spread {
		return d.onServer(original, in)
	}
	sent, ok := d.forTasks(original)
	if !ok {
		return d.onServer(original, in)
	}
	n := sent.(*plan.Window)
	n.Stable = true // A task's share is small where the whole is not.
	partition := plan.KeyExprs(n.Partition)
	switch {
	case in.keepsTogether(partition):
	case n.Top != nil && !n.Top.LooksBeyond:
		in = d.keepTop(n, in)
	case SplitWindow(n, d.Environment) != nil && d.hasLargePartition(original):
		exchange := &plan.Exchange{Unary: over(in.node), Kind: plan.ByRange, Keys: n.Keys(), Tasks: d.Tasks}
		return fragment{node: withInputs(n, exchange), spread: true}
	}
	if len(partition) == 0 {
		return d.onServer(original, in)
	}
	in = d.together(in, partition)
	return fragment{node: withInputs(n, in.node), spread: true, hashedBy: in.hashedBy}
}

// keepTop drops the rows that are not even among the first of their partition within their own task.
func (d *distributor) keepTop(n *plan.Window, in fragment) fragment {
	atMost := d.Functions.Exact("<=", types.Int8, n.Top.K.Type())
	if atMost == nil {
		return in
	}
	rank := *n.Top.Call
	rank.Output = new(*rank.Output)
	// Later keys, or other calls, may need any of the rows that tie.
	if rank.Function.Window == function.RowNumber && (len(n.Calls) > 1 || rank.OrderKeys < len(n.Order)) {
		rank.Function = d.Functions.Exact("rank")
	}
	columns := in.node.Output()
	ranked := &plan.Window{
		Unary: over(in.node), Partition: n.Partition, Order: n.Order[:rank.OrderKeys], Keep: columns, Stable: true,
		Calls: []*plan.WindowCall{&rank}, Top: &plan.TopK{Call: &rank, K: n.Top.K},
	}
	kept := &plan.Filter{Unary: over(ranked), Condition: apply(atMost, rank.Output, n.Top.K)}
	return fragment{node: plan.Exactly(kept, columns), spread: true}
}

func apply(f *function.Function, args ...plan.Expr) plan.Expr {
	return &plan.Call{Operation: plan.Op(f.Result, args...), Function: f, Written: len(args)}
}

// hasLargePartition reports whether some partition seems to hold several tasks' share of the rows.
// It can tell only where the keys are computed from the columns of one scan of files.
func (d *distributor) hasLargePartition(n *plan.Window) bool {
	if len(n.Partition) == 0 {
		return true
	}
	keys := plan.KeyExprs(n.Partition)
	share := 0.0
	var visit func(plan.Node)
	visit = func(node plan.Node) {
		switch below := node.(type) {
		case *plan.Project:
			definitions := map[*plan.Column]plan.Expr{}
			for _, item := range below.Items {
				definitions[item.Column] = item.Expr
			}
			for i, key := range keys {
				keys[i] = plan.Substitute(key, definitions)
			}
		case *plan.Scan:
			used := plan.ColumnSet{}
			used.AddUses(keys...)
			isPlain := !slices.ContainsFunc(keys, plan.HasSubquery) && !slices.ContainsFunc(keys, plan.IsVolatile)
			if below.Table.Kind == plan.External && isPlain && len(used.Only(below.Columns)) == len(used) {
				share = d.LargestShare(below, keys)
			}
		}
		for _, input := range node.Inputs() {
			visit(*input)
		}
	}
	visit(n.Input)
	const mostShare, mostTaskShares = 0.4, 4
	return share > min(mostShare, mostTaskShares/float64(d.Tasks))
}

// match gives each task whole partitions.
func (d *distributor) match(original *plan.Match, in fragment) fragment {
	if !in.spread || len(original.Partition) == 0 {
		return d.onServer(original, in)
	}
	sent, ok := d.forTasks(original)
	if !ok {
		return d.onServer(original, in)
	}
	in = d.together(in, plan.KeyExprs(original.Partition))
	return fragment{node: withInputs(sent, in.node), spread: true, hashedBy: in.hashedBy}
}
