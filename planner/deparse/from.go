package deparse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// level is what printing knows of one query.
type level struct {
	parent *level
	query  *plan.Query
	// names has a name for each FROM item, unique among this query and those around it.
	names map[plan.FromItem]string
	// qualify says that columns need their relation's name.
	qualify bool
	// results are the columns that stand for calls.
	results plan.ColumnSet
}

func (l *level) taken(name string) bool {
	for ; l != nil; l = l.parent {
		for _, other := range l.names {
			if other == name {
				return true
			}
		}
	}
	return false
}

// relationOf returns the printed name of the FROM item that a column belongs to.
func (l *level) relationOf(e plan.Expr, otherwise string) string {
	column, _ := e.(*plan.Column)
	for ; l != nil; l = l.parent {
		for item, name := range l.names {
			if slices.Contains(item.Naming().Columns, column) {
				return parser.QuoteIdent(name)
			}
		}
	}
	return parser.QuoteIdent(otherwise)
}

// enter makes q the current level, and says how to print each of its columns.
func (w *printer) enter(q *plan.Query) {
	l := &level{parent: w.level, query: q, names: map[plan.FromItem]string{}, results: plan.ColumnSet{}}
	w.level = l
	for _, item := range q.From {
		w.declare(item)
	}
	l.qualify = l.parent != nil || len(l.names) != 1
	result := func(column *plan.Column, write func()) { l.results[column], w.columns[column] = true, write }
	for _, call := range q.Aggregates {
		result(call.Output, func() { w.invocation(call, false) })
	}
	for _, call := range q.WindowCalls {
		result(call.Output, func() { w.overCall(call) })
	}
	for _, grouping := range q.Groupings {
		result(grouping.Output, func() {
			w.text("GROUPING(")
			list(w, grouping.Keys, func(key int) { w.expr(q.GroupBy[key]) })
			w.text(")")
		})
	}
}

func storedTable(item plan.FromItem) *plan.Table {
	switch ref := item.(type) {
	case *plan.TableRef:
		return ref.Table
	case *plan.QueryRef:
		return ref.View
	}
	return nil
}

func (w *printer) declare(item plan.FromItem) {
	if join, ok := item.(*plan.JoinRef); ok {
		w.declare(join.Left)
		w.declare(join.Right)
		return
	}
	alias := item.Naming()
	base := cmp.Or(alias.Name, "unnamed_subquery")
	if table := storedTable(item); table != nil && !alias.Written {
		base = table.Name
	}
	name := base
	for n := 1; w.level.taken(name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	w.level.names[item] = name
	for _, column := range alias.Columns {
		w.columns[column] = func() {
			if w.level.qualify {
				w.text(parser.QuoteIdent(name), ".")
			}
			w.name(column.Name)
		}
	}
}

func (w *printer) tableName(table *plan.Table) {
	hidden := false
	for l := w.level; l != nil; l = l.parent {
		hidden = hidden || slices.ContainsFunc(l.query.With, func(cte *plan.CTE) bool { return cte.Name == table.Name })
	}
	if visible, _ := w.catalog.Relation("", table.Name); hidden || visible == nil || visible.OID != table.OID {
		w.text(parser.QuoteIdent(table.Schema), ".")
	}
	w.name(table.Name)
}

func (w *printer) fromItem(item plan.FromItem) {
	alias, name := item.Naming(), w.level.names[item]
	named, listsColumns := true, alias.ColumnsWritten
	if table := storedTable(item); table != nil {
		w.tableName(table)
		named = alias.Written || name != table.Name
	} else {
		switch ref := item.(type) {
		case *plan.JoinRef:
			w.join(ref)
			return
		case *plan.CTERef:
			w.name(ref.CTE.Name)
			named = alias.Written || name != ref.CTE.Name
		case *plan.QueryRef:
			w.lateral(ref.Lateral)
			w.wrapped(true, func() { w.query(ref.Query, nil, true) })
		case *plan.FunctionRef:
			w.tableFunction(ref, name)
			return
		}
	}
	if named {
		w.text(" ", parser.QuoteIdent(name))
	}
	if listsColumns {
		w.wrapped(true, func() { list(w, alias.Columns, func(column *plan.Column) { w.name(column.Name) }) })
	}
	if ref, ok := item.(*plan.TableRef); ok && ref.Sample != nil {
		w.call(" TABLESAMPLE "+ref.Sample.Method+" ", withoutImplicitCasts(ref.Sample.Percent))
		if ref.Sample.Seed != nil {
			w.call(" REPEATABLE ", withoutImplicitCasts(ref.Sample.Seed))
		}
	}
}

func (w *printer) lateral(is bool) {
	if is {
		w.text("LATERAL ")
	}
}

// definesColumns reports whether a function gets the shape of its records from a column list.
func definesColumns(call plan.TableCall) bool {
	e, ok := call.Expr.(*plan.Call)
	return ok && call.Expand && e.Function.Result == types.Record && e.Function.Columns == nil && plan.FieldsOf(e.Args[0]) == nil
}

func (w *printer) columnList(columns []*plan.Column, typed bool) {
	w.wrapped(true, func() {
		list(w, columns, func(column *plan.Column) {
			if w.name(column.Name); typed {
				w.text(" ", typeName(column.Of, column.Mod))
			}
		})
	})
}

func (w *printer) tableFunction(ref *plan.FunctionRef, name string) {
	calls, readsSiblings := ref.Scan.Calls, false
	var unnested []plan.Expr
	for _, call := range calls {
		plan.EachUse(call.Expr, func(c *plan.Column) {
			for item := range w.level.names {
				readsSiblings = readsSiblings || slices.Contains(item.Naming().Columns, c)
			}
		})
		if e, ok := call.Expr.(*plan.Call); ok && e.Function.Name == "unnest" {
			unnested = append(unnested, e.Args...)
		}
	}
	w.lateral(ref.Lateral || readsSiblings)
	single := len(calls) == 1 && (ref.Scan.Ordinality == nil || !definesColumns(calls[0]))
	switch {
	case single:
		w.expr(calls[0].Expr)
	case len(unnested) == len(calls):
		w.call("UNNEST", unnested...)
	default:
		w.text("ROWS FROM(")
		list(w, calls, func(call plan.TableCall) {
			if w.expr(call.Expr); definesColumns(call) {
				w.text(" AS ")
				w.columnList(call.Columns, true)
			}
		})
		w.text(")")
	}
	if ref.Scan.Ordinality != nil {
		w.text(" WITH ORDINALITY")
	}
	w.text(" ", parser.QuoteIdent(name))
	w.columnList(ref.Columns, single && definesColumns(calls[0]))
}

func (w *printer) join(join *plan.JoinRef) {
	w.wrapped(!w.pretty, func() {
		w.fromItem(join.Left)
		keyword := " " + strings.ToUpper(join.Kind.String()) + " JOIN "
		switch {
		case join.Kind != plan.InnerJoin:
		case join.Condition == nil:
			keyword = " CROSS JOIN "
		default:
			keyword = " JOIN "
		}
		w.clause(keyword, itemIndent)
		_, nested := join.Right.(*plan.JoinRef)
		w.wrapped(w.pretty && nested, func() { w.fromItem(join.Right) })
		switch {
		case len(join.Using) > 0:
			w.text(" USING ")
			w.wrapped(true, func() { list(w, join.Using, w.name) })
		case join.Condition != nil:
			w.text(" ON ")
			w.wrapped(!w.pretty, func() { w.expr(join.Condition) })
		case join.Kind != plan.InnerJoin:
			w.text(" ON TRUE")
		}
	})
}
