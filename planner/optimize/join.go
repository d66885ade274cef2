package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// pushIntoJoin places conditions on a join's output, and its own, and finds the keys to hash.
func pushIntoJoin(n *plan.Join, conditions []plan.Expr) plan.Node {
	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	// A condition that NULLs cannot pass undoes the outer join that made them.
	for _, condition := range conditions {
		if rejectsNulls(condition, right) {
			n.Kind &^= plan.LeftJoin
		}
		if rejectsNulls(condition, left) {
			n.Kind &^= plan.RightJoin
		}
	}
	if n.Kind == plan.InnerJoin && !n.Lateral {
		return orderJoins(n, conditions)
	}
	var toLeft, toRight []plan.Expr
	own := plan.Conjuncts(n.Condition)
	switch {
	case n.Lateral:
		toLeft, conditions = movable(conditions, right)
	case n.Kind == plan.LeftJoin:
		toLeft, conditions = movable(conditions, right)
		toRight, own = movable(own, left)
	case n.Kind == plan.RightJoin:
		toRight, conditions = movable(conditions, left)
		toLeft, own = movable(own, right)
	}
	n.Left, n.Right = pushFilters(n.Left, toLeft), pushFilters(n.Right, toRight)
	if !n.Lateral {
		finishJoin(n, own)
	}
	return filtered(n, conditions)
}

// rejectsNulls reports whether a condition cannot be true where all of columns are NULL.
func rejectsNulls(condition plan.Expr, columns plan.ColumnSet) bool {
	if form, ok := condition.(*plan.Form); ok && form.Kind == plan.IsNotNull {
		condition = form.Args[0]
	}
	return propagatesNull(condition, columns)
}

func propagatesNull(e plan.Expr, columns plan.ColumnSet) bool {
	switch e := e.(type) {
	case *plan.Column:
		return columns[e]
	case *plan.Cast:
		return propagatesNull(e.Args[0], columns)
	case *plan.Call:
		return !e.Function.CalledOnNull && slices.ContainsFunc(e.Args, func(arg plan.Expr) bool { return propagatesNull(arg, columns) })
	}
	return false
}

// equiKey returns a condition as a key between two sets of columns.
func equiKey(condition plan.Expr, left, right plan.ColumnSet) (plan.EquiKey, bool) {
	key, ok := plan.AsEquality(condition)
	if ok && right.ReadBy(key.Left) {
		key.Left, key.Right = key.Right, key.Left
	}
	return key, ok && left.ReadBy(key.Left) && !right.ReadBy(key.Left) && right.ReadBy(key.Right) && !left.ReadBy(key.Right)
}

// swapRows is the size of right side from which it pays to hash a smaller left side in its place.
// Below it, rows keep the order of the left side.
const swapRows = 2000

// finishJoin splits conditions into keys and the rest, and picks the side to hold in memory.
func finishJoin(n *plan.Join, conditions []plan.Expr) {
	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	var rest []plan.Expr
	for _, condition := range conditions {
		if key, ok := equiKey(condition, left, right); ok {
			n.Keys = append(n.Keys, key)
		} else if !is(condition, true) {
			rest = append(rest, condition)
		}
	}
	n.Condition = plan.Conjunction(rest)
	if rows := plan.Estimate(n.Right); rows > swapRows && rows > 2*plan.Estimate(n.Left) {
		swapSides(n)
	}
}

func swapSides(n *plan.Join) {
	n.Left, n.Right = n.Right, n.Left
	for i, key := range n.Keys {
		n.Keys[i].Left, n.Keys[i].Right = key.Right, key.Left
	}
	if n.Kind == plan.LeftJoin || n.Kind == plan.RightJoin {
		n.Kind ^= plan.FullJoin
	}
}

// orderJoins rebuilds a tree of inner joins. It follows the order in which they were written,
// but takes next a relation that has a key to those so far, so that no cross product is formed
// where one can be avoided.
func orderJoins(tree *plan.Join, above []plan.Expr) plan.Node {
	relations, conditions := flatten(tree)
	conditions, volatile := movable(append(conditions, above...), nil)
	pending := plan.ColumnSet{}
	outputs := make([]plan.ColumnSet, len(relations))
	for i, relation := range relations {
		outputs[i] = plan.SetOf(relation.Output())
		pending.AddUses(plan.Exprs(relation.Output())...)
	}
	var root plan.Node
	joined := plan.ColumnSet{}
	for len(relations) > 0 {
		next := max(slices.IndexFunc(outputs, func(columns plan.ColumnSet) bool {
			return slices.ContainsFunc(conditions, func(condition plan.Expr) bool { _, ok := equiKey(condition, joined, columns); return ok })
		}), 0)
		for column := range outputs[next] {
			delete(pending, column)
		}
		var ready []plan.Expr
		ready, conditions = movable(conditions, pending)
		own, between := movable(ready, joined)
		relation := pushFilters(relations[next], own)
		if root != nil {
			join := &plan.Join{Left: root, Right: relation, Columns: slices.Concat(root.Output(), relation.Output())}
			finishJoin(join, between)
			relation = join
		}
		root, joined = relation, plan.SetOf(relation.Output())
		relations, outputs = slices.Delete(relations, next, next+1), slices.Delete(outputs, next, next+1)
	}
	return plan.Exactly(filtered(root, volatile), tree.Columns)
}

func flatten(n plan.Node) (relations []plan.Node, conditions []plan.Expr) {
	join, ok := n.(*plan.Join)
	if !ok || join.Kind != plan.InnerJoin || join.Lateral {
		return []plan.Node{n}, nil
	}
	relations, conditions = flatten(join.Left)
	moreRelations, moreConditions := flatten(join.Right)
	return append(relations, moreRelations...), slices.Concat(conditions, moreConditions, plan.Conjuncts(join.Condition))
}
