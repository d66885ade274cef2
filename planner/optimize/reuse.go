package optimize

import "github.com/orieldb/oriel/planner/plan"

// reuseInvariants decorrelates. In a plan that runs many times (a correlated subquery, the right
// side of LATERAL, the step of a recursion) the parts that never change are read once, and an
// equality with an outer column becomes a probe of a hash table. So each run costs only its own
// rows, whatever is stacked above them, and keeps exactly the meaning of a nested loop.
func reuseInvariants(node plan.Node, repeated bool) plan.Node {
	if repeated && plan.Invariant(node) {
		if _, trivial := node.(*plan.Values); trivial {
			return node
		}
		return &plan.Lookup{Unary: over(reuseInvariants(node, false))}
	}
	switch n := node.(type) {
	case *plan.Filter:
		if repeated && plan.Invariant(n.Input) {
			return indexFilter(n)
		}
	case *plan.Recursive:
		n.Seed, n.Step = reuseInvariants(n.Seed, repeated), reuseInvariants(n.Step, true)
		return n
	case *plan.Join:
		if repeated && !n.Lateral {
			if plan.Invariant(n.Left) && !plan.Invariant(n.Right) {
				swapSides(n)
			}
			n.Reuse = plan.Invariant(n.Right)
		}
		n.Left, n.Right = reuseInvariants(n.Left, repeated), reuseInvariants(n.Right, n.Lateral || repeated && !n.Reuse)
		return n
	}
	for _, input := range node.Inputs() {
		*input = reuseInvariants(*input, repeated)
	}
	return node
}

// indexFilter splits a correlated filter into what can be applied once, keys, and the rest.
func indexFilter(n *plan.Filter) plan.Node {
	own, outer := plan.SetOf(n.Input.Output()), plan.SetOf(plan.FreeColumns(n))
	lookup := new(plan.Lookup)
	var once, rest []plan.Expr
	for _, condition := range plan.Conjuncts(n.Condition) {
		// Each is tried alone on the input, as it may hide a subquery on a working table.
		alone := func(e plan.Expr) bool { return plan.Invariant(&plan.Filter{Unary: n.Unary, Condition: e}) }
		if key, ok := equiKey(condition, own, outer); ok && alone(key.Left) {
			lookup.Keys = append(lookup.Keys, key)
		} else if alone(condition) && (rest == nil || !plan.CanFail(condition)) {
			once = append(once, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	lookup.Input = filtered(reuseInvariants(n.Input, false), once)
	return filtered(lookup, rest)
}
