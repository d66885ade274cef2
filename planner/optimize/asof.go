package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// pushIntoAsOf moves the conditions on an as-of join's left side below it. One on the right side would
// change which row is the nearest, so only what follows for its keys goes there.
func (o *optimizer) pushIntoAsOf(n *plan.AsOfJoin, conditions []plan.Expr) plan.Node {
	late, conditions := partition(conditions, isLate)
	toLeft, conditions := movable(conditions, plan.SetOf(n.Right.Output()))
	var equalities []plan.Expr
	for _, key := range n.Keys {
		equals := o.Functions.Exact("=", key.Left.Type(), key.Right.Type())
		if equals != nil && !key.NullsMatch {
			equalities = append(equalities,
				&plan.Call{Operation: plan.Op(equals.Result, key.Left, key.Right), Function: equals})
		}
	}
	toRight, _ := movable(equivalenceOf(equalities).carry(toLeft), plan.SetOf(n.Left.Output()))
	n.Left, n.Right = o.pushFilters(n.Left, toLeft), o.pushFilters(n.Right, toRight)
	n.Columns = n.Available()
	return filtered(n, append(conditions, late...))
}

// useAsOfOrder notes which sides of an as-of join come sorted by its keys, in any order, and then by time.
func useAsOfOrder(n *plan.AsOfJoin) {
	rightOrder, rightScan := orderOf(n.Right)
	for i := range min(len(n.Keys), len(rightOrder)) {
		isNext := func(key plan.EquiKey) bool { return plan.Unwrap(key.Right) == rightOrder[i].Expr }
		if at := slices.IndexFunc(n.Keys[i:], isNext); at > 0 {
			n.Keys[i], n.Keys[i+at] = n.Keys[i+at], n.Keys[i]
		}
	}
	leftOrder, leftScan := orderOf(n.Left)
	n.RightSorted = ascendsBy(rightOrder, append(plan.RightKeys(n.Keys), n.Range.Order[0].Expr))
	n.LeftSorted = n.RightSorted && ascendsBy(leftOrder, append(plan.LeftKeys(n.Keys), n.Range.Bounds[0].Value))
	if rightScan != nil {
		rightScan.Ordered = n.RightSorted
	}
	if leftScan != nil {
		leftScan.Ordered = n.LeftSorted
	}
}

func ascendsBy(order []plan.SortKey, keys []plan.Expr) bool {
	same := func(have plan.SortKey, want plan.Expr) bool {
		return have.Expr == plan.Unwrap(want) && have.Direction == vector.Direction{}
	}
	return len(order) >= len(keys) && slices.EqualFunc(order[:len(keys)], keys, same)
}
