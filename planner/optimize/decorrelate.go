package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// correlation takes a correlated plan apart: into rows that read nothing of the outer query, and the
// expressions that do. A join can then put the two together.
type correlation struct {
	// outer are the columns of the outer query, and values what the plan's names for them stand for.
	outer  plan.ColumnSet
	values map[*plan.Column]plan.Expr
	// definitions are those of the projections that have been dissolved.
	definitions map[*plan.Column]plan.Expr
	// conditions read the outer query.
	conditions []plan.Expr
	// guarded are the conditions that do not, but can fail, and so must only see the rows that match.
	guarded []plan.Expr
	// failed is set once the plan turns out to have a shape that cannot be taken apart.
	failed bool
}

// newCorrelation starts on a plan in which each of names stands for one of values.
func newCorrelation(names []*plan.Column, values []plan.Expr) *correlation {
	c := &correlation{
		outer:       usesOf(values...),
		values:      map[*plan.Column]plan.Expr{},
		definitions: map[*plan.Column]plan.Expr{},
	}
	for i, name := range names {
		c.values[name] = values[i]
	}
	return c
}

// maxResolved bounds an expression once all definitions are in it.
const maxResolved = 10 * maxInlined

// resolve returns an expression of the plan, which may be nil, over its rows and the outer query.
func (c *correlation) resolve(e plan.Expr) plan.Expr {
	budget := maxResolved
	var resolve func(plan.Expr) plan.Expr
	resolve = func(e plan.Expr) plan.Expr {
		column, _ := e.(*plan.Column)
		definition := c.definitions[column]
		if definition == nil {
			return c.values[column]
		}
		budget--
		if budget < 0 {
			c.failed = true
			return e
		}
		return plan.Replace(definition, resolve)
	}
	return plan.Replace(e, resolve)
}

func (c *correlation) resolveAll(list []plan.Expr) []plan.Expr {
	resolved := make([]plan.Expr, len(list))
	for i, e := range list {
		resolved[i] = c.resolve(e)
	}
	return resolved
}

func (c *correlation) isCorrelated(node plan.Node) bool {
	isOuter := func(column *plan.Column) bool { return c.values[column] != nil }
	return slices.ContainsFunc(plan.FreeColumns(node), isOuter)
}

// dissolve removes the projections at the top of a plan.
func (c *correlation) dissolve(node plan.Node) plan.Node {
	for {
		project, ok := node.(*plan.Project)
		if !ok {
			return node
		}
		for _, item := range project.Items {
			if item.Expr != item.Column {
				c.definitions[item.Column] = item.Expr
			}
		}
		node = project.Input
	}
}

// rows returns a plan without its correlated conditions. Only filters, projections and joins can lie
// above those: anything else would work on the rows of all outer rows at once.
func (c *correlation) rows(node plan.Node) plan.Node {
	if !c.isCorrelated(node) {
		return node
	}
	switch n := node.(type) {
	case *plan.Project:
		return c.rows(c.dissolve(n))
	case *plan.Filter:
		return c.filter(c.rows(n.Input), n.Condition)
	case *plan.Join:
		return c.join(n)
	}
	c.failed = true
	return node
}

// filter sorts the conjuncts of a condition into c.conditions, c.guarded, and those that stay on input.
// A join key stays even if it can fail, or the subquery's tables would be a cross product.
func (c *correlation) filter(input plan.Node, condition plan.Expr) plan.Node {
	own := plan.SetOf(input.Output())
	var kept []plan.Expr
	for _, whole := range plan.Conjuncts(condition) {
		for _, conjunct := range factor(whole) {
			correlated := c.readsOuter(conjunct)
			conjunct = c.resolve(conjunct)
			key, isEquality := plan.AsEquality(conjunct)
			joinsTables := isEquality && own.ReadBy(key.Left) && own.ReadBy(key.Right)
			switch {
			case correlated:
				c.conditions = append(c.conditions, conjunct)
			case plan.CanFail(conjunct) && !joinsTables:
				c.guarded = append(c.guarded, conjunct)
			default:
				kept = append(kept, conjunct)
			}
		}
	}
	return filtered(input, kept)
}

// readsOuter reports whether an expression of the plan, which is not resolved yet, reads the outer query.
func (c *correlation) readsOuter(e plan.Expr) bool { return c.outer.ReadBy(c.resolve(e)) }

// join takes apart an inner join, or a left join that is correlated only on its left side. A condition
// taken from anywhere else in an outer join would drop the rows that the join pads.
func (c *correlation) join(n *plan.Join) plan.Node {
	if n.Kind == plan.InnerJoin && !n.Lateral {
		return c.filter(newJoin(plan.InnerJoin, c.rows(n.Left), c.rows(n.Right), nil), n.Condition)
	}
	if n.Kind != plan.LeftJoin || n.Lateral || c.isCorrelated(n.Right) {
		c.failed = true
		return n
	}
	left := c.rows(n.Left)
	c.failed = c.failed || c.readsOuter(n.Condition)
	return newJoin(plan.LeftJoin, left, n.Right, plan.Conjuncts(c.resolve(n.Condition)))
}

// matches returns all conditions between an outer row and the rows.
func (c *correlation) matches() []plan.Expr { return slices.Concat(c.conditions, c.guarded) }

// hasKey reports whether a condition lets a join find the rows without trying each.
func (c *correlation) hasKey(rows plan.Node, conditions []plan.Expr) bool {
	own := plan.SetOf(rows.Output())
	return slices.ContainsFunc(conditions, func(condition plan.Expr) bool {
		_, ok := equiKey(condition, c.outer, own)
		return ok
	})
}

// canFail reports whether some row might make a plan raise an error.
func canFail(root plan.Node) (found bool) {
	plan.EachNode(root, func(node plan.Node) {
		found = found || slices.ContainsFunc(node.Exprs(), func(e *plan.Expr) bool { return plan.CanFail(*e) })
		switch n := node.(type) {
		case *plan.Aggregate:
			found = found || slices.ContainsFunc(n.Calls, aggregateCanFail)
		case *plan.Scan, *plan.SharedScan, *plan.Values, *plan.Filter, *plan.Project, *plan.Join, *plan.SetOp:
		default:
			found = true
		}
	})
	return found
}

// aggregateCanFail leaves out exact sums, which would need more rows to overflow than a table can have.
func aggregateCanFail(call *plan.Invocation) bool {
	if slices.ContainsFunc(call.Exprs(), func(e *plan.Expr) bool { return plan.CanFail(*e) }) {
		return true
	}
	switch call.Function.Aggregate.Kind {
	case function.Count, function.Min, function.Max, function.BoolAnd, function.BoolOr:
		return false
	case function.Sum, function.Avg:
		return !call.Function.Aggregate.OrderFree || call.Output.Of.Kind == vector.Interval
	}
	return true
}
