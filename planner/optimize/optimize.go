// Package optimize rewrites a plan into a cheaper one with the same result, one rule a file.
// It is a part of the server, not an API.
package optimize

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// Evaluator computes an expression of constants, as a vector of one row.
type Evaluator func(plan.Expr) (*vector.Vector, error)

// Plan rewrites root, in place.
func Plan(root plan.Node, evaluate Evaluator) plan.Node {
	o := &optimizer{evaluate: evaluate, subplans: map[plan.Node]plan.Node{}}
	root = o.optimize(root, root.Output(), false)
	if o.err != nil {
		return &plan.Failure{Err: o.err, Columns: root.Output()}
	}
	return root
}

type optimizer struct {
	evaluate Evaluator
	// subplans maps the plan of each subquery to its optimized form.
	subplans map[plan.Node]plan.Node
	// err is the first failure of folding.
	err error
}

// optimize applies the rules to one plan, which yields exactly columns. A plan is repeated if it
// runs many times in a statement. Subqueries are optimized when folding reaches them.
func (o *optimizer) optimize(root plan.Node, columns []*plan.Column, repeated bool) plan.Node {
	root = plan.PruneTo(root, columns) // first, so that an unused expression cannot fail
	o.foldAll(root)
	root = pushFilters(root, nil)
	root = bottomUp(root, collapseWindows)
	root = bottomUp(root, limitRanks)
	root = reuseInvariants(root, repeated)
	root = bottomUp(root, boundScan)
	root = plan.PruneTo(root, columns)
	return bottomUp(root, useOrder)
}

// bottomUp applies a rule to every node, inputs first.
func bottomUp(n plan.Node, rule func(plan.Node) plan.Node) plan.Node {
	for _, input := range n.Inputs() {
		*input = bottomUp(*input, rule)
	}
	return rule(n)
}

func over(input plan.Node) plan.Unary { return plan.Unary{Input: input} }
