package deparse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
)

// enter makes q the current level, and says how to print each of its columns.
func (w *printer) enter(q *plan.Query) {
	l := newLevel(w.level, q)
	l.qualify = l.qualify || w.routine != ""
	w.level = l
	for _, item := range q.From {
		w.expose(item)
	}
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

// expose says how to print the columns of an item from outside it.
func (w *printer) expose(item plan.FromItem) {
	l := w.level
	if join, isJoin := item.(*plan.JoinRef); isJoin && !join.Written {
		w.expose(join.Left)
		w.expose(join.Right)
		for _, merged := range join.Merged {
			w.columns[merged.Column] = func() { w.mergedColumn(l, l.columns[item][merged.Column], merged.Expr) }
		}
		return
	}
	relation := parser.QuoteIdent(l.names[item])
	for _, column := range slices.Concat(columnsOf(item), item.Naming().System) {
		w.relations[column] = relation
		w.columns[column] = func() {
			if w.level.qualify {
				w.text(relation, ".")
			}
			w.name(cmp.Or(l.columns[item][column], column.Name))
		}
	}
}

// mergedColumn prints a column of a join that has no alias: by its bare name, unless that means
// something else here, and then by its value.
func (w *printer) mergedColumn(owner *level, name string, value plan.Expr) {
	hidden := w.avoided == name
	for l := w.level; l != owner; l = l.parent {
		hidden = hidden || l.hasColumn(name)
	}
	if hidden {
		w.expr(value)
	} else {
		w.name(name)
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
	// implied is the item's name if it has no alias.
	var implied string
	switch ref := item.(type) {
	case *plan.JoinRef:
		w.join(ref)
		if !ref.Written {
			return
		}
	case *plan.FunctionRef:
		w.tableFunction(ref)
		return
	case *plan.CTERef:
		implied = ref.CTE.Name
		w.name(implied)
	case *plan.TableRef:
		if ref.Table.Kind == plan.External {
			w.externalTable(ref)
			return
		}
		if ref.Only {
			w.text("ONLY ")
		}
		implied = ref.Table.Name
		w.tableName(ref.Table)
		defer w.sample(ref.Sample)
	case *plan.QueryRef:
		implied = w.queryRef(ref)
	}
	name, renames := w.level.names[item], w.level.renames(item)
	if item.Naming().Written || name != implied || renames {
		w.text(" ", aliasName(name))
	}
	if renames {
		w.columnList(item, false)
	}
}

// aliasName quotes the one alias that, before JOIN, would be read as a keyword.
func aliasName(name string) string {
	if name == parser.AsOfAlias {
		return `"` + name + `"`
	}
	return parser.QuoteIdent(name)
}

// queryRef prints a view, a subquery, JSON_TABLE or MATCH_RECOGNIZE, and returns the name that it has
// with no alias.
func (w *printer) queryRef(ref *plan.QueryRef) (implied string) {
	switch {
	case ref.View != nil:
		w.tableName(ref.View)
		return ref.View.Name
	case ref.Query.Match != nil:
		w.matchRecognize(ref.Query)
		return ""
	case ref.Spelling != nil:
		w.lateral(ref.Lateral || w.readsSibling(ref.Spelling))
		w.expr(ref.Spelling)
		return "json_table"
	}
	w.lateral(ref.Lateral)
	w.wrapped(true, func() { w.query(ref.Query, nil, true) })
	return ""
}

func (w *printer) sample(sample *plan.Sample) {
	if sample == nil {
		return
	}
	w.call(" TABLESAMPLE "+sample.Method+" ", withoutImplicitCasts(sample.Percent))
	if sample.Seed != nil {
		w.call(" REPEATABLE ", withoutImplicitCasts(sample.Seed))
	}
}

// readsSibling reports whether e reads a column of an item of this query's FROM.
func (w *printer) readsSibling(e plan.Expr) bool {
	return slices.ContainsFunc(w.level.items, func(item plan.FromItem) bool { return plan.SetOf(columnsOf(item)).ReadBy(e) })
}

func (w *printer) lateral(is bool) {
	if is {
		w.text("LATERAL ")
	}
}

func (w *printer) columnList(item plan.FromItem, typed bool) {
	w.definitions(columnsOf(item), w.level.columns[item], typed)
}

func (w *printer) definitions(columns []*plan.Column, names columnNames, typed bool) {
	w.wrapped(true, func() {
		list(w, columns, func(column *plan.Column) {
			w.name(names[column])
			if typed {
				w.text(" ", w.typeName(column.Of, column.Mod))
			}
		})
	})
}

func (w *printer) tableFunction(ref *plan.FunctionRef) {
	calls, lateral := ref.Scan.Calls, ref.Lateral
	var unnested []plan.Expr
	for _, call := range calls {
		lateral = lateral || w.readsSibling(call.Expr)
		if e, ok := call.Expr.(*plan.Call); ok && e.Function.BuiltinName() == "unnest" && !call.Defined {
			unnested = append(unnested, e.Args...)
		}
	}
	w.lateral(lateral)
	single := len(calls) == 1 && (ref.Scan.Ordinality == nil || !calls[0].Defined)
	switch {
	case single:
		w.tableCall(calls[0].Expr)
	case len(unnested) == len(calls):
		w.call("UNNEST", unnested...)
	default:
		w.text("ROWS FROM(")
		list(w, calls, func(call plan.TableCall) {
			w.tableCall(call.Expr)
			if call.Defined {
				w.text(" AS ")
				w.definitions(call.Columns, w.level.columns[ref], true)
			}
		})
		w.text(")")
	}
	if ref.Scan.Ordinality != nil {
		w.text(" WITH ORDINALITY")
	}
	w.text(" ", aliasName(w.level.names[ref]))
	w.columnList(ref, single && calls[0].Defined)
}

// tableCall prints an expression in FROM, where it must look like a call.
func (w *printer) tableCall(e plan.Expr) {
	looksLikeCall := false
	switch e := withoutHiddenCasts(e).(type) {
	case *plan.Call:
		looksLikeCall = !e.Function.IsOperator()
	case *plan.Form:
		looksLikeCall = e.Kind == plan.Coalesce || e.Kind == plan.Greatest || e.Kind == plan.Least
	case *plan.Comparison:
		looksLikeCall = e.Kind == plan.NullIf
	case *plan.Cast:
		call, ok := e.Args[0].(*plan.Call)
		looksLikeCall = ok && call.Keyword != "" && !e.Explicit
	}
	if looksLikeCall {
		w.expr(e)
		return
	}
	w.text("CAST(")
	w.expr(e)
	w.text(" AS ", w.typeName(e.Type(), plan.ModOf(e)), ")")
}

func (w *printer) join(join *plan.JoinRef) {
	if join.Written { // Inside, the sides have their own names.
		w.expose(join.Left)
		w.expose(join.Right)
		defer w.expose(join)
	}
	w.wrapped(!w.pretty || join.Written, func() {
		w.fromItem(join.Left)
		keyword := " " + strings.ToUpper(join.Kind.String()) + " JOIN "
		switch {
		case join.Kind != plan.InnerJoin:
		case join.Condition == nil:
			keyword = " CROSS JOIN "
		default:
			keyword = " JOIN "
		}
		if join.AsOf != nil {
			keyword = " ASOF" + keyword
		}
		w.clause(keyword, itemIndent)
		_, nested := join.Right.(*plan.JoinRef)
		w.wrapped(w.pretty && nested && !join.Right.Naming().Written, func() { w.fromItem(join.Right) })
		switch {
		case len(join.Using) > 0:
			w.text(" USING ")
			w.wrapped(true, func() {
				list(w, join.Using, func(key plan.UsingKey) { w.name(w.level.columns[join][key.Output]) })
			})
			if join.UsingAlias != "" {
				w.text(" AS ", parser.QuoteIdent(w.level.usingAliases[join]))
			}
		case join.Condition != nil:
			w.text(" ON ")
			w.wrapped(!w.pretty, func() { w.expr(join.Condition) })
		case join.Kind != plan.InnerJoin:
			w.text(" ON TRUE")
		}
	})
}
