package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// reuseInvariants serves the plans that still run many times: the step of a recursion, and a
// correlated subquery or LATERAL that did not become a join. The parts that never change are read
// once, and an equality with an outer column becomes a probe of a hash table. So each run costs only
// its own rows, whatever is stacked above them, and keeps exactly the meaning of a nested loop.
func (o *optimizer) reuseInvariants(node plan.Node, repeated bool) plan.Node {
	if repeated && plan.Invariant(node) {
		if _, trivial := node.(*plan.Values); trivial {
			return node
		}
		return &plan.Lookup{Unary: over(o.reuseInvariants(node, false))}
	}
	switch n := node.(type) {
	case *plan.Filter:
		if repeated && o.probesIndex(n) {
			return n
		}
		if repeated && plan.Invariant(n.Input) {
			return o.indexFilter(n)
		}
	case *plan.Recursive:
		n.Seed, n.Step = o.reuseInvariants(n.Seed, repeated), o.reuseInvariants(n.Step, true)
		return n
	case *plan.Join:
		if repeated && !n.Lateral {
			if plan.Invariant(n.Left) && !plan.Invariant(n.Right) && canSwap(n) {
				swapSides(n)
			}
			n.Reuse = plan.Invariant(n.Right) && hasFixedTable(n)
		}
		n.Left = o.reuseInvariants(n.Left, repeated)
		n.Right = o.reuseInvariants(n.Right, n.Lateral || repeated && !n.Reuse)
		return n
	}
	for _, input := range node.Inputs() {
		*input = o.reuseInvariants(*input, repeated)
	}
	return node
}

// hasFixedTable reports whether the keys and the order of a join's table depend on its right rows alone.
func hasFixedTable(n *plan.Join) bool {
	keys := plan.RightKeys(n.Keys)
	if n.Range != nil {
		keys = append(keys, plan.KeyExprs(n.Range.Order)...)
	}
	return !slices.ContainsFunc(keys, func(key plan.Expr) bool { return !isInvariant(key, n.Right) })
}

// isInvariant reports whether an expression over an invariant plan is the same in each run.
// It may read an outer column, or hide a subquery on a working table.
func isInvariant(e plan.Expr, input plan.Node) bool {
	return plan.Invariant(&plan.Filter{Unary: over(input), Condition: e})
}

// indexFilter splits a correlated filter into what can be applied once, keys, and the rest.
func (o *optimizer) indexFilter(n *plan.Filter) plan.Node {
	own, outer := plan.SetOf(n.Input.Output()), plan.SetOf(plan.FreeColumns(n))
	lookup := new(plan.Lookup)
	var once, rest []plan.Expr
	for _, condition := range plan.Conjuncts(n.Condition) {
		// One that can fail must not see the rows that an earlier condition would have kept from it.
		narrowed := len(lookup.Keys)+len(rest) > 0
		if key, ok := equiKey(condition, own, outer); ok && isInvariant(key.Left, n.Input) {
			lookup.Keys = append(lookup.Keys, key)
		} else if isInvariant(condition, n.Input) && (!narrowed || !plan.CanFail(condition)) {
			once = append(once, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	lookup.Input = filtered(o.reuseInvariants(n.Input, false), once)
	return filtered(lookup, rest)
}
