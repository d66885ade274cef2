package deparse

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
)

// query prints a query. names, if given, are those of its outputs; visible says whether they matter.
func (w *printer) query(q *plan.Query, names []string, visible bool) {
	indent := w.indent
	w.enter(q)
	defer func() { w.level, w.indent = w.level.parent, indent }()
	w.with(q.With)
	if q.SetOp != nil {
		w.setOperation(q.SetOp, names, visible)
	} else {
		w.selectClauses(q, names, visible)
	}
	if len(q.OrderBy) > 0 {
		w.clause(" ORDER BY ", 1)
		w.sortKeys(q.OrderBy, func(column plan.Expr) { w.outputKey(q, column, names) })
	}
	if q.Offset != nil {
		w.clause(" OFFSET ", 0)
		w.expr(withoutImplicitCasts(q.Offset))
	}
	switch constant, _ := q.Limit.(*plan.Const); {
	case q.Limit == nil:
	case q.WithTies:
		w.clause(" FETCH FIRST (", 0)
		w.expr(withoutImplicitCasts(q.Limit))
		w.text(") ROWS WITH TIES")
	case constant != nil && constant.Value.IsNull(0):
		w.clause(" LIMIT ALL", 0)
	default:
		w.clause(" LIMIT ", 0)
		w.expr(withoutImplicitCasts(q.Limit))
	}
	for _, item := range w.level.items {
		if locking := item.Naming().Locking; locking != "" {
			w.clause(" "+fmt.Sprintf(locking, parser.QuoteIdent(w.level.names[item])), 0)
		}
	}
}

// outputKey prints the target that a key of ORDER BY or DISTINCT ON refers to.
func (w *printer) outputKey(q *plan.Query, column plan.Expr, names []string) {
	outputs := q.Targets[:len(q.Targets)-q.Hidden]
	i := slices.IndexFunc(q.Targets, func(target plan.Item) bool { return target.Column == column })
	if q.SetOp != nil || q.Positional && i < len(outputs) {
		w.text(strconv.Itoa(i + 1))
		return
	}
	// A bare name would mean an output column, if there is one of that name.
	e := q.Targets[i].Expr
	if source, ok := withoutHiddenCasts(e).(*plan.Column); ok && !w.level.results[source] {
		bare := w.captured(func() { w.expr(source) })
		for j, target := range outputs {
			if name := outputName(target, names, j); parser.QuoteIdent(name) == bare && target.Expr != e {
				defer func(qualify bool) { w.level.qualify, w.avoided = qualify, "" }(w.level.qualify)
				w.level.qualify, w.avoided = true, name
			}
		}
	}
	w.key(e)
}

func outputName(target plan.Item, names []string, i int) string {
	if i < len(names) {
		return names[i]
	}
	return target.Column.Name
}

func (w *printer) with(ctes []*plan.CTE) {
	if len(ctes) == 0 {
		return
	}
	w.indent += clauseIndent
	if w.text(" WITH "); slices.ContainsFunc(ctes, func(cte *plan.CTE) bool { return cte.Recursive }) {
		w.text("RECURSIVE ")
	}
	list(w, ctes, func(cte *plan.CTE) {
		if w.name(cte.Name); len(cte.ColumnNames) > 0 {
			w.wrapped(true, func() { list(w, cte.ColumnNames, w.name) })
		}
		w.text(" AS ", strings.TrimLeft(cte.Keyword+" (", " "))
		w.line("", 0, 0, 0)
		w.query(cmp.Or(cte.Written, cte.Query), nil, true)
		w.line(")", 0, 0, 0)
		if cte.Tracking != nil {
			w.expr(cte.Tracking)
		}
	})
	w.line("", -clauseIndent, 0, 0)
}

func hasOwnClauses(q *plan.Query) bool {
	return q.With != nil || q.OrderBy != nil || q.Limit != nil || q.Offset != nil || q.Locks != nil
}

func (w *printer) setOperation(set *plan.SetQuery, names []string, visible bool) {
	side := func(q *plan.Query, visible bool) {
		if q.SetOp != nil && !hasOwnClauses(q) {
			w.setOperation(q.SetOp, names, visible)
		} else {
			w.wrapped(hasOwnClauses(q), func() { w.query(q, names, visible) })
		}
	}
	nested := func(q *plan.Query) bool { return q.SetOp != nil && !hasOwnClauses(q) }
	if left := set.Left; nested(left) && (left.SetOp.Operator != set.Operator || left.SetOp.All != set.All) {
		w.text("(")
		w.line("", clauseIndent, 0, 0)
		side(left, visible)
		w.line(") ", -clauseIndent, 0, 0)
	} else {
		side(left, visible)
		w.line("", 0, 0, 0)
	}
	if w.text(set.Operator.String(), " "); set.All {
		w.text("ALL ")
	}
	if !nested(set.Right) {
		w.line("", 0, 0, 0)
		side(set.Right, false)
		return
	}
	w.text("(")
	w.line("", clauseIndent, 0, 0)
	side(set.Right, false)
	w.line(")", -clauseIndent, 0, 0)
}

func (w *printer) selectClauses(q *plan.Query, names []string, visible bool) {
	w.indent += clauseIndent
	if q.Values != nil {
		w.text(" VALUES ")
		list(w, q.Values.Rows, func(row []plan.Expr) {
			for i, e := range row {
				w.text([2]string{"(", ","}[min(i, 1)])
				w.listed(withoutImplicitCasts(e))
			}
			w.text(")")
		})
		return
	}
	switch w.text(" SELECT"); {
	case q.DistinctOn != nil:
		w.text(" DISTINCT ON (")
		list(w, plan.KeyExprs(q.DistinctOn), func(column plan.Expr) { w.outputKey(q, column, names) })
		w.text(")")
	case q.Distinct:
		w.text(" DISTINCT")
	}
	for i, target := range q.Targets[:len(q.Targets)-q.Hidden] {
		w.text([2]string{" ", ", "}[min(i, 1)])
		w.listItem(i, func() { w.target(target, outputName(target, names, i), visible) })
	}
	for i, item := range q.From {
		if i == 0 {
			w.clause(" FROM ", 2)
		} else {
			w.text(", ")
		}
		w.listItem(i, func() { w.fromItem(item) })
	}
	w.condition(" WHERE ", 1, q.Where)
	if q.GroupClause != nil {
		w.clause(" GROUP BY ", 1)
		if q.GroupDistinct {
			w.text("DISTINCT ")
		}
		list(w, q.GroupClause, func(element plan.GroupElement) { w.groupElement(q, element, true) })
	}
	w.condition(" HAVING ", 0, q.Having)
	if named := slices.DeleteFunc(slices.Clone(q.Windows), func(c *plan.WindowClause) bool { return c.Name == "" }); len(named) > 0 {
		w.clause(" WINDOW ", 1)
		list(w, named, func(clause *plan.WindowClause) {
			w.name(clause.Name)
			w.text(" AS ")
			w.window(clause)
		})
	}
	w.condition(" QUALIFY ", 0, q.Qualify)
}

// listItem prints an item of the select list or of FROM: after the first, on a line of its own.
func (w *printer) listItem(i int, write func()) {
	switch text := w.captured(write); {
	case strings.HasPrefix(text, "\n"):
		w.trimSpaces()
		w.text(text)
	case i > 0:
		w.clause(text, itemIndent)
	default:
		w.text(text)
	}
}

func (w *printer) target(target plan.Item, name string, visible bool) {
	written := w.captured(func() { w.listed(target.Expr) })
	w.text(written)
	named := visible || name != "?column?"
	if column, ok := withoutHiddenCasts(target.Expr).(*plan.Column); ok && !w.level.results[column] {
		own := strings.TrimPrefix(written, w.relations[column]+".")
		named = own != parser.QuoteIdent(name)
	}
	if named {
		w.text(" AS ")
		w.name(name)
	}
}

func (w *printer) condition(keyword string, plus int, e plan.Expr) {
	if e != nil {
		w.clause(keyword, plus)
		w.expr(e)
	}
}

func (w *printer) groupElement(q *plan.Query, element plan.GroupElement, bare bool) {
	switch element.Keyword {
	case "":
		w.wrapped(!bare || len(element.Keys) != 1,
			func() { list(w, element.Keys, func(key int) { w.groupKey(q, key) }) })
		return
	case "GROUPING SETS":
		w.text("GROUPING SETS (")
	default:
		w.text(element.Keyword, "(")
	}
	list(w, element.Elements, func(inner plan.GroupElement) { w.groupElement(q, inner, element.Keyword != "GROUPING SETS") })
	w.text(")")
}

func (w *printer) groupKey(q *plan.Query, key int) {
	if output, isOutput := q.KeyOutputs[key]; isOutput && q.Positional {
		w.text(strconv.Itoa(output + 1))
		return
	}
	w.key(q.GroupBy[key])
}
