package optimize

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// unnest turns subqueries and lateral joins into joins, where that keeps their meaning. It works from
// the top, so that a subquery inside one that became a join is then unnested in its turn.
func (o *optimizer) unnest(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Filter:
		if plan.HasSubquery(n.Condition) {
			return o.unnestFilter(n)
		}
	case *plan.Project, *plan.Aggregate, *plan.Window:
		if slices.ContainsFunc(n.Exprs(), func(e *plan.Expr) bool { return plan.HasSubquery(*e) }) {
			return o.unnestValues(n)
		}
	case *plan.Join:
		if n.Lateral {
			return o.unnestLateral(n)
		}
	}
	for _, input := range node.Inputs() {
		*input = o.unnestWithin(*input)
	}
	return node
}

// unnestWithin is unnest for a plan that must keep exactly its columns.
func (o *optimizer) unnestWithin(node plan.Node) plan.Node {
	columns := node.Output()
	return plan.Exactly(o.unnest(node), columns)
}

// unnesting joins the subqueries of one node to its input.
type unnesting struct {
	*optimizer
	// root is the input with the joins so far.
	root plan.Node
	// ordinal numbers the rows of an input that is sorted, once a join may have disturbed their order.
	sorted  bool
	ordinal *plan.Column
	// values has what took the place of each subquery, as one can be written twice.
	values map[*plan.Subquery]plan.Expr
}

func (o *optimizer) newUnnesting(input plan.Node) *unnesting {
	root := o.unnest(input)
	return &unnesting{optimizer: o, root: root, sorted: isSorted(root), values: map[*plan.Subquery]plan.Expr{}}
}

// isSorted reports whether a plan's rows are in an order that an ORDER BY has asked for.
func isSorted(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Sort:
		return true
	case *plan.With:
		return isSorted(n.Input)
	case *plan.Aggregate:
		return false
	case *plan.Join:
		return n.Lateral && isSorted(n.Left)
	}
	return len(node.Inputs()) == 1 && isSorted(*node.Inputs()[0])
}

// outer returns the rows to join a subquery to.
func (u *unnesting) outer() plan.Node {
	if u.sorted && u.ordinal == nil {
		u.ordinal = &plan.Column{Name: "ordinal", Of: types.Int8, Mod: types.NoMod}
		call := &plan.WindowCall{Frame: plan.DefaultFrame}
		call.Output, call.Function = u.ordinal, u.Functions.Exact("row_number")
		u.root = &plan.Window{Unary: over(u.root), Keep: u.root.Output(), Calls: []*plan.WindowCall{call}}
	}
	return u.root
}

// finish returns the input with all its joins, in its order.
func (u *unnesting) finish() plan.Node {
	if u.ordinal == nil {
		return u.root
	}
	return &plan.Sort{Unary: over(u.root), Keys: []plan.SortKey{{Expr: u.ordinal}}}
}

// position says where in an expression a subquery stands.
type position struct {
	// guarded is set if only some rows reach it.
	guarded bool
	// filtering is set if NULL and false have the same effect there.
	filtering bool
}

// unnestFilter applies the conditions that have no subquery, and then joins the subqueries of the others.
func (o *optimizer) unnestFilter(n *plan.Filter) plan.Node {
	u := o.newUnnesting(n.Input)
	apply := func(conditions ...plan.Expr) {
		u.root = filtered(u.root, conditions)
		if filter, ok := u.root.(*plan.Filter); ok && len(conditions) > 0 {
			filter.Pinned = n.Pinned
		}
	}
	nested, plain := partition(plan.Conjuncts(n.Condition), plan.HasSubquery)
	if n.Pinned || plan.IsVolatile(n.Condition) {
		nested, plain = nil, plan.Conjuncts(n.Condition)
	}
	apply(plain...)
	// Semi and anti joins go first, so that values are computed for fewer rows.
	nested = slices.DeleteFunc(nested, u.semiJoin)
	for _, condition := range nested {
		apply(u.replace(condition, position{filtering: true}))
	}
	return u.finish()
}

// unnestValues serves a node that computes values from its one input.
func (o *optimizer) unnestValues(n plan.Node) plan.Node {
	input := n.Inputs()[0]
	u := o.newUnnesting(*input)
	_, framed := n.(*plan.Window)
	filtered := filteredArguments(n)
	for _, e := range n.Exprs() {
		// A frame's offset, or a top-k's bound, must go on reading no column.
		if plan.HasSubquery(*e) && !readsOnly(*e, nil) && plan.SetOf(u.root.Output()).ReadBy(*e) {
			*e = u.replace(*e, position{guarded: framed || filtered[e]})
		}
	}
	*input = u.finish()
	return n
}

// replace returns e with a column, or an expression over columns, for each subquery that becomes a join.
func (u *unnesting) replace(e plan.Expr, at position) plan.Expr {
	if subquery, ok := e.(*plan.Subquery); ok {
		// The mark of an ANY may be valid only where it filters, so each use gets a join of its own.
		if u.values[subquery] == nil || subquery.Kind == plan.AnySubquery {
			u.values[subquery] = u.value(subquery, at)
		}
		return cmp.Or(u.values[subquery], e)
	}
	if c, ok := e.(*plan.Case); ok && c.Subject != nil {
		return e // Its subject is not a column of the input.
	}
	form, _ := e.(*plan.Form)
	connective := form != nil && (form.Kind == plan.And || form.Kind == plan.Or)
	index := -1
	return plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
		index++
		lazy := index >= len(plan.EagerOperands(e))
		return u.replace(operand, position{at.guarded || lazy, at.filtering && connective})
	})
}

// value joins a subquery, and returns what has its value, or else nil.
func (u *unnesting) value(e *plan.Subquery, at position) plan.Expr {
	if !u.canJoin(e) {
		return nil
	}
	switch e.Kind {
	case plan.ScalarSubquery:
		return u.scalar(e, at)
	case plan.ExistsSubquery, plan.AnySubquery:
		return u.mark(e, at)
	}
	return nil
}

// canJoin reports whether a subquery depends on the row, and on nothing that a join would change.
func (u *unnesting) canJoin(e *plan.Subquery) bool {
	hidden := func(arg plan.Expr) bool { return plan.HasSubquery(arg) }
	return plan.SetOf(u.root.Output()).ReadBy(e) && !plan.IsVolatile(e) && !slices.ContainsFunc(e.Args, hidden)
}

// open starts to take apart a copy of a subquery, which is left as it is in case that fails.
func open(original *plan.Subquery) (*plan.Subquery, *correlation) {
	e := plan.CopySubquery(original)
	return e, newCorrelation(slices.Concat(e.Left, e.Outer), e.Args)
}

// existence is an EXISTS or an ANY, taken apart.
type existence struct {
	*correlation
	rows plan.Node
	// test is that of ANY.
	test plan.Expr
}

// openExistence takes apart an EXISTS or an ANY, and reports whether a join would serve it.
func openExistence(original *plan.Subquery) (x existence, ok bool) {
	e, c := open(original)
	node := e.Plan
	if len(e.Outer) > 0 {
		node = c.dissolve(node)
		// Only whether there is a row counts.
		if limit, ok := node.(*plan.Limit); ok && e.Kind == plan.ExistsSubquery && constantLimit(limit) > 0 {
			node = c.dissolve(limit.Input)
		}
		if sort, ok := node.(*plan.Sort); ok {
			node = sort.Input
		}
	}
	x = existence{correlation: c, rows: c.rows(node)}
	x.test = c.resolve(e.Test)
	if e.Kind == plan.AnySubquery {
		// With no key, the subquery's own search is as good as a join's, and remembers its answers.
		return x, !c.failed && c.hasKey(x.rows, append(plan.Conjuncts(x.test), c.conditions...))
	}
	return x, !c.failed && len(c.conditions) > 0
}

// constantLimit returns the count of a plain LIMIT, or else 0.
func constantLimit(n *plan.Limit) int64 {
	count, ok := n.Count.(*plan.Const)
	if !ok || isNull(count) || n.Offset != nil || n.Ties != nil {
		return 0
	}
	return max(count.Value.Ints[0], 0)
}

// semiJoin applies a whole condition as a semi or an anti join, if it can. As in PostgreSQL, the
// subquery's own conditions may then see any of its rows.
func (u *unnesting) semiJoin(condition plan.Expr) bool {
	kind := plan.SemiJoin
	if not, ok := condition.(*plan.Form); ok && not.Kind == plan.Not {
		kind, condition = plan.AntiJoin, not.Args[0]
	}
	e, ok := condition.(*plan.Subquery)
	if !ok || e.Kind != plan.ExistsSubquery && e.Kind != plan.AnySubquery || !u.canJoin(e) {
		return false
	}
	x, ok := openExistence(e)
	if !ok {
		return false
	}
	if kind == plan.AntiJoin && x.test != nil {
		// NOT IN also fails for a row whose comparison is NULL. That is no key, so there must be another.
		// PostgreSQL runs it for each row, so nothing that can fail may see more rows than that.
		if !x.hasKey(x.rows, x.conditions) || len(x.guarded) > 0 {
			return false
		}
		x.test = plan.NewForm(plan.IsNotFalse, types.Bool, x.test)
	}
	u.root = newJoin(kind, u.outer(), u.unnestRows(x.rows), append(plan.Conjuncts(x.test), x.matches()...))
	return true
}

// unnestRows prepares the rows of a subquery, which no rule has seen yet, to be a side of a join.
func (o *optimizer) unnestRows(rows plan.Node) plan.Node { return o.unnest(o.pushFilters(rows, nil)) }

// mark gives EXISTS or ANY its value by a mark join.
func (u *unnesting) mark(e *plan.Subquery, at position) plan.Expr {
	x, ok := openExistence(e)
	if !ok || len(x.guarded) > 0 {
		return nil
	}
	conditions := append(plan.Conjuncts(x.test), x.conditions...)
	if at.guarded && (canFail(x.rows) || slices.ContainsFunc(conditions, plan.CanFail)) {
		return nil
	}
	// ANY can be NULL, which a join can tell only from a single key.
	nullAware := x.test != nil && !at.filtering
	if nullAware {
		key, ok := equiKey(x.test, x.outer, plan.SetOf(x.rows.Output()))
		if !ok || key.NullsMatch || len(conditions) > 1 {
			return nil
		}
	}
	join := newJoin(plan.MarkJoin, u.outer(), u.unnestRows(x.rows), conditions)
	join.NullAware = nullAware
	u.root = join
	return join.Mark
}
