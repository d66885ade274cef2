// Package lower turns an analysed query into a tree of operators, clause by clause and with no
// cleverness. It is a part of the server, not an API.
//
// An output that is merely another name for a column gets no operator: it becomes an alias. So a
// value is one plan.Column through any stack of subqueries and views, and the optimizer's rules
// can compare columns directly.
package lower

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// Query returns a plan whose output is exactly that of q.
func Query(q *plan.Query) plan.Node {
	l := &lowerer{aliases: map[*plan.Column]*plan.Column{}, shared: map[*plan.CTE]*plan.Shared{}, subplans: map[*plan.Query]plan.Node{}}
	return l.exact(q)
}

type lowerer struct {
	aliases map[*plan.Column]*plan.Column
	// shared has the result of each WITH query that is not inlined, and the working table of a
	// recursive one while its step is lowered.
	shared map[*plan.CTE]*plan.Shared
	// subplans holds the WITH queries to be inlined, and makes one plan of a subquery that an
	// expression repeats.
	subplans map[*plan.Query]plan.Node
}

func (l *lowerer) resolve(column *plan.Column) *plan.Column {
	if target := l.aliases[column]; target != nil {
		return target
	}
	return column
}

func (l *lowerer) alias(column, target *plan.Column) { l.aliases[column] = l.resolve(target) }

// expr resolves aliases and plans subqueries.
func (l *lowerer) expr(e plan.Expr) plan.Expr {
	return plan.Replace(e, func(e plan.Expr) plan.Expr {
		switch e := e.(type) {
		case *plan.Column:
			return l.resolve(e)
		case *plan.Subquery:
			return l.subquery(e)
		}
		return nil
	})
}

func (l *lowerer) exprs(list []plan.Expr) []plan.Expr {
	return mapExprs(list, l.expr)
}

func mapExprs(list []plan.Expr, change func(plan.Expr) plan.Expr) []plan.Expr {
	changed := make([]plan.Expr, len(list))
	for i, e := range list {
		changed[i] = change(e)
	}
	return changed
}

func (l *lowerer) subquery(e *plan.Subquery) *plan.Subquery {
	lowered := *e
	if lowered.Plan = l.subplans[e.Query]; lowered.Plan == nil {
		lowered.Plan = l.exact(e.Query)
		l.subplans[e.Query] = lowered.Plan
	}
	lowered.Outer, lowered.Varies = plan.FreeColumns(lowered.Plan), plan.ReadsVarying(lowered.Plan)
	lowered.Args = append(l.exprs(e.Args[:len(e.Left)]), plan.Exprs(lowered.Outer)...)
	return &lowered
}

// exact lowers q for a consumer that takes its columns by position.
func (l *lowerer) exact(q *plan.Query) plan.Node {
	project := &plan.Project{Unary: plan.Unary{Input: l.query(q)}}
	for _, column := range q.Output() {
		project.Items = append(project.Items, plan.Item{Column: column, Expr: l.resolve(column)})
	}
	return project
}

// query returns a plan whose output includes that of q, under whatever aliases.
func (l *lowerer) query(q *plan.Query) plan.Node {
	return l.with(q.With, func() plan.Node { return l.body(q) })
}

func (l *lowerer) with(ctes []*plan.CTE, body func() plan.Node) plan.Node {
	var withs []*plan.With
	for _, cte := range ctes {
		if with := l.commonTable(cte); with != nil {
			withs = append(withs, with)
		}
	}
	root := body()
	for _, with := range slices.Backward(withs) {
		with.Input, root = root, with
	}
	return root
}

// commonTable returns the node that materialises a WITH query, or nil if it is unused or to be inlined.
func (l *lowerer) commonTable(cte *plan.CTE) *plan.With {
	writes := cte.Query.Write != nil
	if cte.References == 0 && !writes {
		return nil
	}
	definition := l.definition(cte)
	// A recursive query is inlined whatever it calls, so that a LIMIT can stop it.
	if cte.References == 1 && !writes && (cte.Recursive || cte.Keyword != "MATERIALIZED" && !plan.CallsVolatile(definition)) {
		l.subplans[cte.Query] = definition
		return nil
	}
	result := &plan.Shared{Name: cte.Name}
	result.Varies = len(plan.FreeColumns(definition)) > 0 || plan.ReadsVarying(definition)
	l.shared[cte] = result
	project := &plan.Project{Unary: plan.Unary{Input: definition}}
	for _, column := range cte.Query.Output() {
		project.Items = append(project.Items, plan.Item{Column: plan.NewColumn(column.Name, column), Expr: l.resolve(column)})
	}
	return &plan.With{Result: result, Definition: project, Always: writes}
}

func (l *lowerer) definition(cte *plan.CTE) plan.Node {
	if !cte.Recursive {
		return l.query(cte.Query)
	}
	return l.with(cte.Query.With, func() plan.Node {
		set := cte.Query.SetOp
		recursive := &plan.Recursive{Seed: l.branch(set.Left, set.LeftValues), All: set.All, Columns: set.Columns}
		recursive.Working = &plan.Shared{Name: cte.Name, Varies: true}
		l.shared[cte] = recursive.Working
		recursive.Step = l.branch(set.Right, set.RightValues)
		delete(l.shared, cte)
		return recursive
	})
}

// branch lowers one side of a set operation.
func (l *lowerer) branch(q *plan.Query, values []plan.Expr) plan.Node {
	project := &plan.Project{Unary: plan.Unary{Input: l.query(q)}}
	for i, value := range l.exprs(values) {
		project.Items = append(project.Items, plan.Item{Column: plan.NewColumn(q.Targets[i].Column.Name, value), Expr: value})
	}
	return project
}

func (l *lowerer) setOperation(set *plan.SetQuery) plan.Node {
	node := &plan.SetOp{Operator: set.Operator, All: set.All || set.Operator == plan.Union, Columns: set.Columns}
	node.Branches = l.branches(set)
	if set.All || set.Operator != plan.Union {
		return node
	}
	return l.distinct(node, set.Columns)
}

// branches flattens a chain of UNIONs, as long as no link of it needs a step of its own.
func (l *lowerer) branches(set *plan.SetQuery) (list []plan.Node) {
	left := set.Left
	if inner := left.SetOp; set.Operator == plan.Union && inner != nil && inner.Operator == plan.Union && (inner.All || !set.All) &&
		left.With == nil && left.OrderBy == nil && left.Limit == nil && left.Offset == nil &&
		slices.Equal(plan.TypesOf(inner.Columns), plan.TypesOf(set.Columns)) {
		flattened := *inner
		flattened.All = set.All
		list = l.branches(&flattened)
	} else {
		list = []plan.Node{l.branch(left, set.LeftValues)}
	}
	return append(list, l.branch(set.Right, set.RightValues))
}

// distinct groups by columns, which from then on are aliases of the keys.
func (l *lowerer) distinct(input plan.Node, columns []*plan.Column) plan.Node {
	group := &plan.Aggregate{Unary: plan.Unary{Input: input}}
	for _, column := range columns {
		source := l.resolve(column)
		key := plan.NewColumn(source.Name, source)
		key.Relation = source.Relation
		group.Keys = append(group.Keys, plan.Item{Column: key, Expr: source})
	}
	for i, column := range columns {
		l.aliases[column] = group.Keys[i].Column
	}
	if len(columns) == 0 {
		return &plan.Limit{Unary: plan.Unary{Input: input}, Count: one}
	}
	return group
}
