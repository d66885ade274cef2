package optimize

import (
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
)

// equiKey returns a condition as a key between two sets of columns.
func equiKey(condition plan.Expr, left, right plan.ColumnSet) (plan.EquiKey, bool) {
	key, ok := plan.AsEquality(condition)
	if !ok {
		return key, false
	}
	if right.ReadBy(key.Left) {
		key.Left, key.Right = key.Right, key.Left
	}
	return key, isOfSide(key.Left, left, right) && isOfSide(key.Right, right, left)
}

// isOfSide reports whether e reads one side of a join, and not the other.
func isOfSide(e plan.Expr, side, other plan.ColumnSet) bool {
	return side.ReadBy(e) && !other.ReadBy(e)
}

// findKeys moves the equalities between a join's sides from its Condition to its Keys.
func findKeys(n *plan.Join) {
	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	var rest []plan.Expr
	for _, condition := range plan.Conjuncts(n.Condition) {
		// The one key of a NullAware join stays one if its left side reads only an enclosing query.
		if key, ok := equiKey(condition, left, right); ok || n.NullAware {
			n.Keys = append(n.Keys, key)
		} else {
			rest = append(rest, condition)
		}
	}
	n.Condition = plan.Conjunction(rest)
}

// orient picks the side of a join that becomes its table.
func (o *optimizer) orient(n *plan.Join) {
	left, right := o.model.Estimate(n.Left).Rows, o.model.Estimate(n.Right).Rows
	// While the right side is small, rows may as well keep the order of the left.
	if right > smallRows {
		orientBy(n, left, right)
	}
}

// orientBy swaps the sides of a join if the left makes the cheaper table.
func orientBy(n *plan.Join, leftRows, rightRows float64) {
	keyed := len(n.Keys) > 0
	asIs := cost.JoinWork(keyed, leftRows, rightRows, len(n.Right.Output()))
	swapped := cost.JoinWork(keyed, rightRows, leftRows, len(n.Left.Output()))
	if swapped < asIs && canSwap(n) {
		swapSides(n)
	}
}

// canSwap rules out the joins that the executor has only one way round.
func canSwap(n *plan.Join) bool { return n.Range == nil && !n.NullAware }

func swapSides(n *plan.Join) {
	n.Left, n.Right = n.Right, n.Left
	n.Kind = n.Kind.Mirrored()
	for i, key := range n.Keys {
		n.Keys[i].Left, n.Keys[i].Right = key.Right, key.Left
	}
}
