// Package optimize rewrites a plan into a cheaper one with the same result, one rule a file.
// It is a part of the server, not an API.
//
// A statement goes through three phases. Each covers its subqueries too before the next begins.
//
//  1. simplify drops what is not used, and folds constants.
//  2. rewrite moves filters down and turns subqueries into joins. It needs no estimates.
//  3. implement orders the joins by their cost, and tells each operator how to work.
//
// No rule may make a statement fail that PostgreSQL answers. So an expression that can fail
// (plan.CanFail) is never computed for a row that a guard, or a subquery's key, had kept from it.
package optimize

import (
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Environment is what the optimizer is given besides a plan.
type Environment struct {
	// Evaluate computes an expression of constants, as a vector of one row.
	Evaluate  func(plan.Expr) (*vector.Vector, error)
	Data      cost.Data
	Functions *function.Registry
	Env       *types.Env
	// BindStored binds an expression of a table over a row of it.
	BindStored func(*plan.StoredSQL, *plan.Table, []*plan.Column) (plan.Expr, error)
	// AsWritten keeps joins in their written order and subqueries as they are.
	AsWritten bool
}

// smallRows is the size of relation up to which any plan is quick. A statement that reads nothing
// larger runs as it is written, which spares it the planning, and keeps its rows in a familiar order.
var smallRows = float64(tuning.Size("optimize.smallRows", 1000, 0))

// Plan rewrites root, in place.
func Plan(root plan.Node, env Environment) plan.Node {
	o := &optimizer{Environment: env, simplified: map[plan.Node]plan.Node{}}
	columns := root.Output()
	root = o.simplify(root, columns)
	if o.err != nil {
		return &plan.Failure{Err: o.err, Columns: columns}
	}
	if env.AsWritten || cost.LargestInput(root) <= smallRows {
		o.AsWritten, o.Data = true, nil
	}
	root = o.rewrite(root)
	if !o.AsWritten {
		o.narrowShared(root)
	}
	o.model = cost.NewModel(o.Data)
	return o.implement(root, false)
}

type optimizer struct {
	Environment
	// simplified maps the plan of each subquery to its simplified form.
	simplified map[plan.Node]plan.Node
	// err is the first failure of folding.
	err error
	// model is set for the last phase.
	model *cost.Model
}

// simplify returns a plan that yields exactly columns. Folding brings it to the subqueries.
func (o *optimizer) simplify(root plan.Node, columns []*plan.Column) plan.Node {
	root = bottomUp(root, projectLateral)
	inlineGuarded(root)
	root = plan.PruneTo(root, columns) // before folding, so that an unused expression cannot fail
	o.foldAll(root)
	return root
}

func (o *optimizer) rewrite(root plan.Node) plan.Node {
	columns := root.Output()
	root = o.pushFilters(root, nil)
	if !o.AsWritten {
		root = o.unnest(root)
	}
	// New joins, and projections that move, let filters move again.
	if hasJoin(root) {
		root = o.pushFilters(bottomUp(root, hoistProjections), nil)
	}
	root = plan.PruneTo(root, columns)
	rewriteSubplans(root, func(e *plan.Subquery) plan.Node { return o.rewrite(e.Plan) })
	return root
}

func hasJoin(node plan.Node) bool {
	_, isJoin := node.(*plan.Join)
	return isJoin || slices.ContainsFunc(node.Inputs(), func(input *plan.Node) bool { return hasJoin(*input) })
}

// implement finishes a plan, which is repeated if it runs many times in a statement.
func (o *optimizer) implement(root plan.Node, repeated bool) plan.Node {
	columns := root.Output()
	root = o.orderJoins(root)
	if !o.AsWritten {
		root = bottomUp(root, o.dedupeBranches)
		root = bottomUp(root, o.groupEarly)
		root = bottomUp(root, o.allowGroupingBySort)
	}
	root = bottomUp(root, collapseWindows)
	root = bottomUp(root, limitRanks)
	root = o.reuseInvariants(root, repeated)
	if !o.AsWritten {
		root = bottomUp(root, o.chooseSearch)
	}
	root = bottomUp(root, boundScan)
	root = bottomUp(root, o.addScanKeys)
	root = plan.PruneTo(root, columns)
	root = bottomUp(root, useOrder)
	if !o.AsWritten {
		root = bottomUp(root, addRuntimeFilters)
	}
	rewriteSubplans(root, func(e *plan.Subquery) plan.Node { return o.implement(e.Plan, len(e.Outer) > 0 || e.Varies) })
	return root
}

// bottomUp applies a rule to every node, inputs first.
func bottomUp(n plan.Node, rule func(plan.Node) plan.Node) plan.Node {
	for _, input := range n.Inputs() {
		*input = bottomUp(*input, rule)
	}
	return rule(n)
}

// rewriteSubplans replaces the plan of each subquery in root's own expressions. A plan that several
// expressions share is rewritten once.
func rewriteSubplans(root plan.Node, rewrite func(*plan.Subquery) plan.Node) {
	done := map[plan.Node]plan.Node{}
	var replace func(plan.Expr) plan.Expr
	replace = func(e plan.Expr) plan.Expr {
		e = plan.MapOperands(e, replace)
		subquery, ok := e.(*plan.Subquery)
		if !ok {
			return e
		}
		if done[subquery.Plan] == nil {
			done[subquery.Plan] = rewrite(subquery)
		}
		rewritten := *subquery
		rewritten.Plan = done[subquery.Plan]
		return &rewritten
	}
	bottomUp(root, func(n plan.Node) plan.Node {
		for _, e := range n.Exprs() {
			if plan.HasSubquery(*e) {
				*e = replace(*e)
			}
		}
		return n
	})
}

func over(input plan.Node) plan.Unary { return plan.Unary{Input: input} }

// extend returns input with more columns.
func extend(input plan.Node, items ...plan.Item) plan.Node {
	if len(items) == 0 {
		return input
	}
	return &plan.Project{Unary: over(input), Items: append(plan.PassOn(input.Output()), items...)}
}

// newJoin returns a join that yields all the columns that it can.
func newJoin(kind plan.JoinKind, left, right plan.Node, conditions []plan.Expr) *plan.Join {
	join := &plan.Join{Kind: kind, Left: left, Right: right, Condition: plan.Conjunction(conditions)}
	if kind == plan.MarkJoin {
		join.Mark = &plan.Column{Name: "matched", Of: types.Bool, Mod: types.NoMod}
	}
	join.Columns = join.Available()
	return join
}
