package lower

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

func (l *lowerer) fromClause(items []plan.FromItem) plan.Node {
	if len(items) == 0 {
		return &plan.Values{Rows: [][]plan.Expr{nil}}
	}
	root := l.fromItem(items[0])
	for _, item := range items[1:] {
		root = join(plan.InnerJoin, root, l.fromItem(item), nil)
	}
	return root
}

func (l *lowerer) fromItem(item plan.FromItem) (node plan.Node) {
	switch ref := item.(type) {
	case *plan.TableRef:
		scan := &plan.Scan{Table: ref.Table, Alias: ref.Name, Columns: slices.Clone(ref.Columns), Ordinals: slices.Clone(ref.Ordinals)}
		if ref.RowID != nil {
			scan.Columns, scan.Ordinals = append(scan.Columns, ref.RowID), append(scan.Ordinals, plan.RowID)
		}
		if node = scan; ref.Sample != nil {
			node = filter(scan, l.expr(ref.Sample.Test))
		}
	case *plan.QueryRef:
		node = l.query(ref.Query)
		if ref.View != nil && ref.View.SecurityBarrier { // No rule takes a condition, or a join, below a Limit.
			node = &plan.Limit{Unary: plan.Unary{Input: node}, Offset: plan.Int(types.Int8, 0)}
		}
		l.aliasOutput(ref.Columns, ref.Ordinals, ref.Query)
	case *plan.CTERef:
		node = l.commonTableRef(ref)
	case *plan.FunctionRef:
		scan := &plan.FunctionScan{Calls: slices.Clone(ref.Scan.Calls), Ordinality: ref.Scan.Ordinality}
		node = l.lowered(scan)
	case *plan.JoinRef:
		left, right := l.fromItem(ref.Left), l.fromItem(ref.Right)
		if ref.AsOf != nil {
			node = l.asOfJoin(ref.Kind, left, right, ref.AsOf)
		} else {
			node = join(ref.Kind, left, right, l.expr(ref.Condition))
		}
		node = l.define(node, ref.Merged, l.expr)
	}
	if present := item.Naming().Present; present != nil {
		node = extend(node, []plan.Item{{Column: present, Expr: plan.Bool(true)}})
	}
	return node
}

// lowered lowers the expressions of a node that was just built.
func (l *lowerer) lowered(node plan.Node) plan.Node {
	for _, e := range node.Exprs() {
		*e = l.expr(*e)
	}
	return node
}

// aliasOutput makes columns aliases of the outputs of q at ordinals, or else in order.
func (l *lowerer) aliasOutput(columns []*plan.Column, ordinals []int, q *plan.Query) {
	for i, column := range columns {
		if ordinals != nil {
			i = ordinals[i]
		}
		l.alias(column, q.Targets[i].Column)
	}
}

func (l *lowerer) commonTableRef(ref *plan.CTERef) plan.Node {
	result := l.shared[ref.CTE]
	if result == nil {
		l.aliasOutput(ref.Columns, nil, ref.CTE.Query)
		return l.subplans[ref.CTE.Query]
	}
	scan := &plan.SharedScan{Result: result, Working: ref.Working, Columns: slices.Clone(ref.Columns)}
	for i := range ref.Columns {
		scan.Ordinals = append(scan.Ordinals, i)
	}
	return scan
}

func filter(input plan.Node, condition plan.Expr) plan.Node {
	if condition == nil {
		return input
	}
	return &plan.Filter{Unary: plan.Unary{Input: input}, Condition: condition}
}

func join(kind plan.JoinKind, left, right plan.Node, condition plan.Expr) plan.Node {
	node := &plan.Join{Kind: kind, Left: left, Right: right, Condition: condition, Columns: slices.Concat(left.Output(), right.Output())}
	if len(plan.SetOf(left.Output()).Only(plan.FreeColumns(right))) == 0 {
		return node
	}
	// A lone function, such as unnest(t.tags), needs no plan of its own for each row.
	if scan, ok := right.(*plan.FunctionScan); ok && kind == plan.InnerJoin && len(scan.Calls) == 1 && scan.Ordinality == nil && !scan.Calls[0].Expand {
		return filter(extend(left, []plan.Item{{Column: scan.Calls[0].Columns[0], Expr: scan.Calls[0].Expr}}), condition)
	}
	node.Lateral, node.Right, node.Condition = true, filter(right, condition), nil
	node.Outer = plan.FreeColumns(node.Right)
	node.Args = plan.Exprs(node.Outer)
	return node
}
