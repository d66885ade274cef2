package optimize

import (
	"maps"
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// A column of a view or of a subquery in FROM is computed by a Project, for all its rows. PostgreSQL
// computes it where it is used, so that
//
//	SELECT CASE WHEN clicks > 0 THEN per_click END FROM priced
//
// never divides by zero. inlineGuarded gives the same answer: where a column that can fail is read
// under a guard, its definition takes its place. If nothing else reads the column, pruning drops it.

// deferred is a definition that can fail, and the columns of its Project's input that it reads.
type deferred struct {
	expr  plan.Expr
	reads []*plan.Column
}

// inlineGuarded returns the definitions that can still be computed above node. It must run before
// pruning, while nodes pass on all their columns.
func inlineGuarded(node plan.Node) map[*plan.Column]deferred {
	var visible map[*plan.Column]deferred
	for i, input := range node.Inputs() {
		below := inlineGuarded(*input)
		maps.DeleteFunc(below, func(_ *plan.Column, d deferred) bool { return !staysComputable(node, i, d) })
		if visible == nil {
			visible = below
		} else {
			maps.Copy(visible, below)
		}
	}
	if len(visible) > 0 {
		inlineInto(node, visible)
	}
	switch n := node.(type) {
	case *plan.Project:
		for _, item := range n.Items {
			if !plan.CanFail(item.Expr) || plan.IsVolatile(item.Expr) {
				continue
			}
			if visible == nil {
				visible = map[*plan.Column]deferred{}
			}
			visible[item.Column] = deferred{item.Expr, usesOf(item.Expr).Only(n.Input.Output())}
		}
	case *plan.Filter, *plan.ProjectSet, *plan.Sort, *plan.Limit, *plan.Distinct, *plan.Window, *plan.With, *plan.Join:
	default:
		return nil
	}
	return visible
}

// staysComputable reports whether a definition from an input gives the same value in and above node.
func staysComputable(node plan.Node, input int, d deferred) bool {
	switch n := node.(type) {
	case *plan.With:
		// A subquery may read the result, which does not exist above.
		return *node.Inputs()[input] == n.Input && !plan.HasSubquery(d.expr)
	case *plan.Join:
		padded := input == 0 && n.Kind.KeepsRight() || input == 1 && n.Kind.KeepsLeft()
		return (!n.Lateral || input != 1) && (!padded || propagatesNull(d.expr, plan.SetOf(d.reads)))
	}
	return true
}

func usesOf(list ...plan.Expr) plan.ColumnSet {
	uses := plan.ColumnSet{}
	uses.AddUses(list...)
	return uses
}

// guardInliner substitutes definitions into the expressions of one node.
type guardInliner struct {
	visible   map[*plan.Column]deferred
	available plan.ColumnSet
	// budget bounds the definitions that go into one expression, as a stack of them can double it at each level.
	budget int
}

func inlineInto(node plan.Node, visible map[*plan.Column]deferred) {
	g := guardInliner{visible: visible, available: plan.ColumnSet{}}
	for _, input := range node.Inputs() {
		maps.Copy(g.available, plan.SetOf((*input).Output()))
	}
	filtered := filteredArguments(node)
	for _, e := range node.Exprs() {
		if *e != nil {
			g.budget = maxInlined
			*e = g.inline(*e, filtered[e])
		}
	}
}

// filteredArguments returns the expressions of a node that a FILTER clause guards.
func filteredArguments(node plan.Node) map[*plan.Expr]bool {
	var calls []*plan.Invocation
	switch n := node.(type) {
	case *plan.Aggregate:
		calls = n.Calls
	case *plan.Window:
		for _, call := range n.Calls {
			calls = append(calls, &call.Invocation)
		}
	}
	filtered := map[*plan.Expr]bool{}
	for _, call := range calls {
		for _, e := range call.Exprs() {
			filtered[e] = call.Filter != nil && e != &call.Filter
		}
	}
	return filtered
}

func (g *guardInliner) inline(e plan.Expr, guarded bool) plan.Expr {
	if column, ok := e.(*plan.Column); ok {
		d, found := g.visible[column]
		missing := func(c *plan.Column) bool { return !g.available[c] }
		if !guarded || !found || g.budget == 0 || isLarge(d.expr) || slices.ContainsFunc(d.reads, missing) {
			return e
		}
		g.budget--
		return g.inline(d.expr, true)
	}
	position := -1
	return plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
		position++
		return g.inline(operand, guarded || position >= len(plan.EagerOperands(e)))
	})
}
