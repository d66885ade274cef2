package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// pushIntoJoin places the conditions on a join's output, and its own.
func (o *optimizer) pushIntoJoin(n *plan.Join, conditions []plan.Expr) plan.Node {
	// A subquery that runs for each row waits until the joins have removed what they will.
	late, conditions := partition(conditions, isLate)
	reduceOuterJoin(n, conditions)
	if isPlainInner(n) {
		ownLate, own := partition(o.normalize(takeConditions(n)), isLate)
		conditions = append(own, conditions...)
		conditions = append(conditions, equivalenceOf(conditions).carry(conditions)...)
		var tree plan.Node = n
		if relations := innerRelations(n); len(relations) > maxRelations {
			tree = chainByConditions(relations, conditions)
		}
		return filtered(o.distribute(tree, conditions), append(ownLate, late...))
	}

	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	own := o.normalize(plan.Conjuncts(n.Condition))
	var toLeft, toRight []plan.Expr
	// A condition on the output can move to a side whose rows the join never makes up.
	if !n.Kind.KeepsRight() {
		notLeft := plan.SetOf(n.Right.Output())
		if n.Mark != nil {
			notLeft[n.Mark] = true
		}
		toLeft, conditions = movable(conditions, notLeft)
		toLeft = append(toLeft, impliedFor(conditions, left)...)
	} else if n.Kind == plan.RightJoin {
		toRight, conditions = movable(conditions, left)
	}
	// A condition of the join's own can move to a side whose rows matter only if they match.
	if !n.Lateral && !n.NullAware {
		carried := equivalenceOf(own).carry(slices.Concat(toLeft, toRight, own))
		if !n.Kind.KeepsRight() {
			toRight, own = takeFor(toRight, own, carried, left)
		}
		if !n.Kind.KeepsLeft() {
			toLeft, own = takeFor(toLeft, own, carried, right)
		}
	}
	n.Left, n.Right = o.pushFilters(n.Left, toLeft), o.pushFilters(n.Right, toRight)
	n.Condition, n.Columns = cheapestFirst(own), n.Available()
	return filtered(n, append(conditions, late...))
}

// takeFor adds to the conditions of one side those of own and of carried that read nothing of the other.
func takeFor(side, own, carried []plan.Expr, other plan.ColumnSet) (taken, rest []plan.Expr) {
	moved, rest := movable(own, other)
	carried, _ = movable(carried, other)
	return slices.Concat(side, moved, carried), rest
}

func partition(list []plan.Expr, test func(plan.Expr) bool) (passed, failed []plan.Expr) {
	for _, e := range list {
		if test(e) {
			passed = append(passed, e)
		} else {
			failed = append(failed, e)
		}
	}
	return passed, failed
}

// isLate reports whether a condition stays above the joins that it was written on.
func isLate(condition plan.Expr) bool {
	return plan.IsVolatile(condition) || plan.Contains(condition, func(e plan.Expr) bool {
		subquery, ok := e.(*plan.Subquery)
		return ok && len(subquery.Outer) > 0
	})
}

// isPlainInner reports whether a join is a filter on a cross product, and nothing more.
func isPlainInner(node plan.Node) bool {
	n, ok := node.(*plan.Join)
	return ok && n.Kind == plan.InnerJoin && !n.Lateral && n.Keys == nil && n.Range == nil
}

// takeConditions removes the conditions from a tree of inner joins, and returns them.
func takeConditions(node plan.Node) []plan.Expr {
	if !isPlainInner(node) {
		return nil
	}
	n := node.(*plan.Join)
	conditions := append(takeConditions(n.Left), takeConditions(n.Right)...)
	conditions = append(conditions, plan.Conjuncts(n.Condition)...)
	n.Condition, n.Columns = nil, n.Available()
	return conditions
}

func innerRelations(node plan.Node) []plan.Node {
	if !isPlainInner(node) {
		return []plan.Node{node}
	}
	n := node.(*plan.Join)
	return append(innerRelations(n.Left), innerRelations(n.Right)...)
}

// chainByConditions joins relations so that, where it can, a condition links each to those before it.
// A join graph holds only so many, and the joins are cut into graphs as they lie.
func chainByConditions(relations []plan.Node, conditions []plan.Expr) plan.Node {
	root, rest := relations[0], relations[1:]
	for len(rest) > 0 {
		joined, linked := plan.SetOf(root.Output()), plan.ColumnSet{}
		for _, condition := range conditions {
			if joined.ReadBy(condition) {
				linked.AddUses(condition)
			}
		}
		next := max(slices.IndexFunc(rest, func(r plan.Node) bool { return len(linked.Only(r.Output())) > 0 }), 0)
		root = newJoin(plan.InnerJoin, root, rest[next], nil)
		rest = slices.Delete(rest, next, next+1)
	}
	return root
}

// distribute gives each condition to the lowest part of a tree of inner joins that has its columns.
func (o *optimizer) distribute(node plan.Node, conditions []plan.Expr) plan.Node {
	if !isPlainInner(node) {
		return o.pushFilters(node, conditions)
	}
	n := node.(*plan.Join)
	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	toLeft, conditions := movable(conditions, right)
	toRight, conditions := movable(conditions, left)
	if !o.AsWritten {
		toLeft = append(toLeft, o.normalize(impliedFor(conditions, left))...)
		toRight = append(toRight, o.normalize(impliedFor(conditions, right))...)
	}
	n.Left, n.Right = o.distribute(n.Left, toLeft), o.distribute(n.Right, toRight)
	// A condition between the sides can still undo an outer join within one.
	reduceOuterJoin(n.Left, conditions)
	reduceOuterJoin(n.Right, conditions)
	n.Condition, n.Columns = cheapestFirst(conditions), n.Available()
	return n
}

// reduceOuterJoin undoes the outer joins at the top of a plan whose made-up NULLs cannot pass conditions.
func reduceOuterJoin(node plan.Node, conditions []plan.Expr) {
	n, ok := node.(*plan.Join)
	if !ok || len(conditions) == 0 || !n.Kind.YieldsPairs() || n.Kind == plan.InnerJoin {
		return
	}
	rejects := func(side plan.Node) bool {
		columns := plan.SetOf(side.Output())
		return slices.ContainsFunc(conditions, func(e plan.Expr) bool { return rejectsNulls(e, columns) })
	}
	keepsLeft := n.Kind.KeepsLeft() && !rejects(n.Right)
	keepsRight := n.Kind.KeepsRight() && !rejects(n.Left)
	switch {
	case keepsLeft && keepsRight:
	case keepsLeft:
		n.Kind = plan.LeftJoin
	case keepsRight:
		n.Kind = plan.RightJoin
	default:
		n.Kind = plan.InnerJoin
	}
}

// rejectsNulls reports whether a condition cannot be true where all of columns are NULL.
func rejectsNulls(condition plan.Expr, columns plan.ColumnSet) bool {
	rejects := func(e plan.Expr) bool { return rejectsNulls(e, columns) }
	switch e := condition.(type) {
	case *plan.Form:
		switch e.Kind {
		case plan.IsNotNull:
			return propagatesNull(e.Args[0], columns)
		case plan.And:
			return slices.ContainsFunc(e.Args, rejects)
		case plan.Or:
			return !slices.ContainsFunc(e.Args, func(e plan.Expr) bool { return !rejects(e) })
		}
	case *plan.Comparison:
		return e.Kind == plan.AnyElement && !e.Operator.CalledOnNull && propagatesNull(e.Args[0], columns)
	}
	return propagatesNull(condition, columns)
}

// propagatesNull reports whether e is NULL where all of columns are.
func propagatesNull(e plan.Expr, columns plan.ColumnSet) bool {
	switch e := e.(type) {
	case *plan.Column:
		return columns[e]
	case *plan.Cast:
		return propagatesNull(e.Args[0], columns)
	case *plan.Call:
		propagates := func(arg plan.Expr) bool { return propagatesNull(arg, columns) }
		return !e.Function.CalledOnNull && slices.ContainsFunc(e.Args, propagates)
	}
	return false
}
