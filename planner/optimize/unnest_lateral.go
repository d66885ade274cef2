package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// projectLateral turns LATERAL (SELECT expressions), which always has one row, into a projection.
func projectLateral(node plan.Node) plan.Node {
	join, ok := node.(*plan.Join)
	if !ok || !join.Lateral || plan.CallsVolatile(join.Right) {
		return node
	}
	var projects []*plan.Project
	for below := join.Right; ; below = *below.Inputs()[0] {
		switch n := below.(type) {
		case *plan.Project:
			projects = append(projects, n)
		case *plan.Filter:
			if !is(n.Condition, true) {
				return node
			}
		case *plan.Values:
			if len(n.Rows) != 1 || len(n.Columns) > 0 {
				return node
			}
			root := join.Left
			for _, project := range slices.Backward(projects) {
				passesOn := func(item plan.Item) bool { return item.Expr == item.Column }
				root = extend(root, slices.DeleteFunc(project.Items, passesOn)...)
			}
			return root
		default:
			return node
		}
	}
}

// unnestLateral turns a lateral join into an ordinary one, if its right side is the first rows in some
// order, an aggregate of all rows, or just rows.
func (o *optimizer) unnestLateral(n *plan.Join) plan.Node {
	u := o.newUnnesting(n.Left)
	// Users count on a lateral join to keep the order of a sorted left side, and the one of its own
	// within that. Sorting again would not keep the second.
	if !u.sorted && !plan.CallsVolatile(n.Right) {
		columns := n.Right.Output()
		right, _ := plan.Copy(n.Right)
		if values := u.joinLateral(newCorrelation(n.Outer, n.Args), right, n.Kind); values != nil {
			items := make([]plan.Item, len(columns))
			for i, column := range columns {
				items[i] = plan.Item{Column: column, Expr: values[i]}
			}
			return extend(u.root, items...)
		}
	}
	n.Left, n.Right = u.root, o.unnestWithin(n.Right)
	return n
}

// joinLateral returns an expression for each column of right, or nil if it cannot join that.
func (u *unnesting) joinLateral(c *correlation, right plan.Node, kind plan.JoinKind) []plan.Expr {
	columns := right.Output()
	node := c.dissolve(right)
	if limit, ok := node.(*plan.Limit); ok {
		return u.joinFirst(c, limit, kind, columns)
	}
	if filter, ok := node.(*plan.Filter); ok && kind == plan.InnerJoin {
		if limit, ok := c.dissolve(filter.Input).(*plan.Limit); ok {
			values := u.joinFirst(c, limit, kind, columns)
			if values != nil {
				u.root = filtered(u.root, []plan.Expr{c.resolve(filter.Condition)})
			}
			return values
		}
	}
	if aggregate, having := asScalarAggregate(node); aggregate != nil {
		if having != nil && kind != plan.InnerJoin || !u.joinAggregate(c, aggregate, position{}) {
			return nil
		}
		u.root = filtered(u.root, plan.Conjuncts(c.resolve(having)))
		return c.resolveAll(plan.Exprs(columns))
	}
	rows := c.rows(node)
	values := c.resolveAll(plan.Exprs(columns))
	if c.failed {
		return nil
	}
	return u.joinRows(newJoin(kind, u.root, rows, c.matches()), values)
}

// joinFirst serves a correlated "ORDER BY ... LIMIT k", by a sorted join that keeps the first k matches.
func (u *unnesting) joinFirst(
	c *correlation, limit *plan.Limit, kind plan.JoinKind, columns []*plan.Column,
) []plan.Expr {
	search := &plan.JoinRange{Limit: constantLimit(limit)}
	node := c.dissolve(limit.Input)
	if sort, ok := node.(*plan.Sort); ok {
		node, search.Order = sort.Input, sort.Keys
	}
	rows := c.rows(node)
	for i, key := range search.Order {
		// The table is sorted once, and whole.
		search.Order[i].Expr = c.resolve(key.Expr)
		c.failed = c.failed || c.outer.ReadBy(search.Order[i].Expr) || plan.CanFail(search.Order[i].Expr)
	}
	values := c.resolveAll(plan.Exprs(columns))
	if c.failed || search.Limit == 0 || len(c.conditions) == 0 || len(c.guarded) > 0 {
		return nil
	}
	join := newJoin(kind, u.outer(), rows, c.conditions)
	join.Range = search
	return u.joinRows(join, values)
}

// joinRows completes a join whose right side is the rows of a subquery, and returns values as they are
// above it: NULL, whatever they compute, for a left row that has no match.
func (u *unnesting) joinRows(join *plan.Join, values []plan.Expr) []plan.Expr {
	join.Right = u.unnestRows(join.Right)
	own := plan.SetOf(join.Right.Output())
	var present *plan.Column
	for i, value := range values {
		if join.Kind == plan.InnerJoin || propagatesNull(value, own) && !plan.CanFail(value) {
			continue
		}
		if present == nil {
			present = &plan.Column{Name: plan.PresenceName, Of: types.Bool, Mod: types.NoMod}
			join.Right = extend(join.Right, plan.Item{Column: present, Expr: plan.Bool(true)})
		}
		values[i] = onlyIf(present, value)
	}
	join.Columns = join.Available()
	u.root = join
	return values
}
