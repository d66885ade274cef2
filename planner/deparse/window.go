package deparse

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

func (w *printer) invocation(call *plan.Invocation, ignoreNulls bool) {
	args, aggregate := call.Args, call.Function.Aggregate
	withinGroup := aggregate != nil && aggregate.WithinGroup
	if withinGroup {
		args = args[:len(args)-len(call.OrderBy)]
	}
	closing := ")"
	if call.Words != nil {
		w.spelled(call.Words, args)
		closing = call.Words[len(args)]
	} else {
		w.text(w.functionName(call.Function, call.Args), "(")
		if call.Distinct {
			w.text("DISTINCT ")
		}
		w.exprs(args)
	}
	if aggregate != nil && len(call.Args) == 0 {
		w.text("*")
	}
	if withinGroup {
		w.text(") WITHIN GROUP (ORDER BY ")
	} else if len(call.OrderBy) > 0 {
		w.text(strings.Repeat(" ", min(len(args), 1)), "ORDER BY ")
	}
	w.sortKeys(call.OrderBy, w.key)
	w.text(closing)
	if call.Filter != nil {
		w.text(" FILTER (WHERE ")
		w.expr(call.Filter)
		w.text(")")
	}
	if ignoreNulls {
		w.text(" IGNORE NULLS")
	}
}

// key prints a key of sorting or grouping so that it cannot be read as a position or a grouping set.
func (w *printer) key(e plan.Expr) {
	e = withoutHiddenCasts(e)
	switch key := e.(type) {
	case *plan.Const:
		w.constant(key, false)
		w.text("::", w.typeName(key.Result, key.Mod))
	case *plan.Column:
		isCall := w.level.isResult(key) && !slices.ContainsFunc(w.level.query.Groupings,
			func(g plan.Grouping) bool { return g.Output == key })
		w.wrapped(isCall, func() { w.expr(e) })
	case *plan.Call:
		_, operator := isOperator(e)
		w.wrapped(w.pretty || !operator, func() { w.expr(e) })
	case *plan.Cast:
		// In PostgreSQL a widening of a number is a call, though it is none here.
		widens := key.Result.Category == types.CategoryNumeric && key.Result != key.Args[0].Type().Underlying()
		w.wrapped(w.pretty || key.Method == plan.CastKernel && key.Entry != function.ToDomain || widens,
			func() { w.expr(e) })
	default:
		w.wrapped(w.pretty, func() { w.expr(e) })
	}
}

func (w *printer) sortKeys(keys []plan.SortKey, write func(plan.Expr)) {
	list(w, keys, func(key plan.SortKey) {
		if write(key.Expr); key.Descending {
			w.text(" DESC")
		}
		switch {
		case key.NullsFirst && !key.Descending:
			w.text(" NULLS FIRST")
		case !key.NullsFirst && key.Descending:
			w.text(" NULLS LAST")
		}
	})
}

func (w *printer) overCall(call *plan.OverCall) {
	w.invocation(&call.Invocation, call.IgnoreNulls)
	if w.text(" OVER "); call.Window.Name != "" {
		w.name(call.Window.Name)
	} else {
		w.window(call.Window)
	}
}

func (w *printer) window(clause *plan.WindowClause) {
	w.text("(")
	if clause.Base != "" {
		w.text(parser.QuoteIdent(clause.Base), " ")
	} else if len(clause.Partition) > 0 {
		w.text("PARTITION BY ")
		list(w, plan.KeyExprs(clause.Partition), w.key)
		w.text(" ")
	}
	if len(clause.Order) > 0 && !clause.InheritsOrder {
		w.text("ORDER BY ")
		w.sortKeys(clause.Order, w.key)
		w.text(" ")
	}
	var pattern patternPrinter
	if clause.Pattern != nil {
		pattern = w.enterPattern(clause.Pattern)
		pattern.measures()
	}
	if clause.HasFrame {
		w.frame(clause.Frame, clause.Between)
		w.text(" ")
	}
	if clause.Pattern != nil {
		pattern.clauses()
	}
	w.trimSpaces()
	w.text(")")
}

func (w *printer) frame(frame plan.Frame, between bool) {
	bound := func(b plan.Bound) {
		if b.Offset != nil {
			w.expr(withoutImplicitCasts(b.Offset))
			w.text(" ")
		}
		w.text(b.Kind.String())
	}
	w.text(frame.Mode.String(), " ")
	if between {
		w.text("BETWEEN ")
		bound(frame.Start)
		w.text(" AND ")
		bound(frame.End)
	} else {
		bound(frame.Start)
	}
	if frame.Exclusion != plan.ExcludeNothing {
		w.text(" EXCLUDE ", frame.Exclusion.String())
	}
}
