package deparse

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

func withoutImplicitCasts(e plan.Expr) plan.Expr {
	for {
		cast, ok := e.(*plan.Cast)
		if !ok || cast.Explicit && !cast.Hidden || cast.Collate {
			return e
		}
		e = cast.Args[0]
	}
}

func withoutHiddenCasts(e plan.Expr) plan.Expr {
	for {
		cast, ok := e.(*plan.Cast)
		if !ok || !cast.Hidden {
			return e
		}
		e = cast.Args[0]
	}
}

func (w *printer) exprs(items []plan.Expr) { list(w, items, w.expr) }

func (w *printer) call(name string, args ...plan.Expr) {
	w.text(name, "(")
	w.exprs(args)
	w.text(")")
}

func (w *printer) expr(expr plan.Expr) {
	switch e := withoutHiddenCasts(expr).(type) {
	case *plan.Column:
		switch write := w.columns[e]; {
		case w.inline != nil:
			w.text(w.inline.Column(e))
		case write != nil:
			write()
		default:
			w.name(e.Name)
		}
	case *plan.Const:
		w.constant(e, true)
	case *plan.Param:
		w.param(e)
	case *plan.Call:
		w.function(e)
	case *plan.Cast:
		w.cast(e)
	case *plan.Form:
		w.form(e)
	case *plan.Case:
		w.caseWhen(e)
	case *plan.Comparison:
		w.comparison(e)
	case *plan.Row:
		w.row(e)
	case *plan.Field:
		_, chained := withoutHiddenCasts(e.Args[0]).(*plan.Field)
		if element, ok := withoutHiddenCasts(e.Args[0]).(*plan.Form); ok {
			chained = element.Kind == plan.Subscript
		}
		w.wrapped(!chained, func() { w.expr(e.Args[0]) })
		w.text(".", parser.QuoteIdent(e.Name))
	case *plan.Subquery:
		w.subquery(e)
	}
}

func (w *printer) row(e *plan.Row) {
	if e.Whole != "" && w.inline == nil && len(e.Args) > 0 {
		first, _ := e.Args[0].(*plan.Column)
		w.text(cmp.Or(w.relations[first], parser.QuoteIdent(e.Whole)), ".*")
		return
	}
	w.text("ROW(")
	list(w, e.Args, w.listed)
	w.text(")")
	if e.Composite != nil {
		w.text("::", w.typeName(e.Composite, types.NoMod))
	}
}

// listed prints an entry of a list in which a bare t.* would stand for its columns.
func (w *printer) listed(e plan.Expr) {
	w.expr(e)
	if row, ok := withoutPresence(withoutHiddenCasts(e)).(*plan.Row); ok && row.Whole != "" && w.inline == nil {
		w.text("::", w.typeName(row.Result, types.NoMod))
	}
}

// withoutPresence takes off the CASE that makes a whole row NULL where an outer join has made it up.
func withoutPresence(e plan.Expr) plan.Expr {
	if guard, ok := e.(*plan.Case); ok && len(guard.Args) == 3 {
		if presence, ok := guard.Args[0].(*plan.Column); ok && presence.Name == plan.PresenceName {
			return guard.Args[1]
		}
	}
	return e
}

func (w *printer) constant(e *plan.Const, labelled bool) {
	text, plain := "NULL", false
	if !e.Value.IsNull(0) {
		plain = e.Result == types.Unknown
		text = string(e.Result.Codec.Format(w.env, nil, e.Value, 0))
		switch {
		case e.Result == types.Bool:
			text, plain = strconv.FormatBool(e.Value.Bools[0]), true
		case (e.Result == types.Int4 || e.Result == types.Int8 && w.inline != nil) && e.Value.Ints[0] >= 0,
			e.Result == types.Numeric && text[0] >= '0' && text[0] <= '9' && strings.Contains(text, "."):
			plain = true
		default:
			text = parser.QuoteLiteral(text)
		}
	}
	if w.text(text); labelled && !plain {
		w.text("::", w.typeName(e.Result, e.Mod))
	}
}

func (w *printer) typeName(t *types.Type, mod types.Mod) string {
	return plan.TypeName(w.catalog, t, mod)
}

func (w *printer) cast(e *plan.Cast) {
	arg := e.Args[0]
	if e.Collate {
		w.wrapped(!w.pretty, func() {
			w.operand(arg, e)
			w.text(" COLLATE ", parser.QuoteIdent(e.Collation.String()))
		})
		return
	}
	arg = withoutHiddenCasts(arg)
	if call, ok := arg.(*plan.Call); ok && call.Keyword != "" && !e.Explicit {
		w.expr(call)
		return
	}
	if call, ok := arg.(*plan.Call); ok && e.Result == types.Bit && call.Function.BuiltinName() == "bit" {
		arg = call.Args[0]
	}
	if e.Result == types.Tid && arg.Type() == types.Int8 { // ctid
		w.expr(arg)
		return
	}
	constant, isConst := arg.(*plan.Const)
	switch {
	case isConst && constant.Result == e.Result && e.Mod == types.NoMod:
		w.expr(constant)
		return
	case isConst && constant.Result == e.Result && constant.Mod == types.NoMod:
		w.constant(constant, false)
	case arg.Type() == e.Result && e.Mod == plan.ModOf(arg):
		w.expr(arg)
		return
	default:
		w.wrapped(!w.pretty, func() { w.operand(arg, e) })
	}
	w.text("::", w.typeName(e.Result, e.Mod))
}

func isOperator(e plan.Expr) (*plan.Call, bool) {
	call, ok := e.(*plan.Call)
	return call, ok && call.Function.IsOperator()
}

// operand prints a part of parent, in parentheses if the pretty layout needs them there.
func (w *printer) operand(e, parent plan.Expr) {
	e = withoutHiddenCasts(e)
	w.wrapped(w.pretty && !bindsWithin(e, parent), func() { w.expr(e) })
}

func isConnective(e plan.Expr) (*plan.Form, bool) {
	form, ok := e.(*plan.Form)
	return form, ok && form.Kind <= plan.Not
}

// bindsWithin reports whether e can stand in parent with no parentheses.
func bindsWithin(e, parent plan.Expr) bool {
	outer, inConnective := isConnective(parent)
	switch e := e.(type) {
	case *plan.Call:
		if _, ok := isOperator(e); !ok && e.Function.BuiltinName() != "is_json" {
			return true
		}
		if outer, ok := isOperator(parent); ok {
			own, other := arithmeticLevel(e), arithmeticLevel(outer)
			return own > 0 && other > 0 && (own > other || own == other && withoutHiddenCasts(outer.Args[0]) == e)
		}
		return inConnective
	case *plan.Cast:
		return !e.Collate && (e.Method == plan.CastKernel || e.Mod != types.NoMod || bindsWithin(e.Args[0], e))
	case *plan.Form:
		if e.Kind <= plan.Not {
			return inConnective && (outer.Kind == plan.Or || outer.Kind == plan.And && e.Kind != plan.Or)
		}
		return e.Kind > plan.IsNotUnknown || inConnective
	case *plan.Comparison:
		return e.Kind == plan.NullIf || e.Kind == plan.IsDistinct && inConnective
	case *plan.Subquery:
		return inConnective
	}
	return true
}

func arithmeticLevel(call *plan.Call) int {
	if len(call.Args) == 2 {
		switch call.Function.Name {
		case "+", "-":
			return 1
		case "*", "/", "%":
			return 2
		}
	}
	return 0
}

// infix prints operands between words, of which there is one more.
func (w *printer) infix(e plan.Expr, words ...string) {
	w.wrapped(!w.pretty, func() {
		for i, operand := range e.Operands() {
			w.text(words[i])
			w.operand(operand, e)
		}
		w.text(words[len(words)-1])
	})
}

func (w *printer) form(e *plan.Form) {
	switch kind := e.Kind; {
	case kind == plan.Not:
		if all, ok := e.Args[0].(*plan.Subquery); ok && all.All && w.inline == nil {
			w.subquery(all)
			return
		}
		w.infix(e, "NOT ", "")
	case kind < plan.Not:
		words := make([]string, len(e.Args)+1)
		for i := 1; i < len(e.Args); i++ {
			words[i] = " " + kind.String() + " "
		}
		w.infix(e, words...)
	case kind <= plan.IsNotUnknown:
		w.infix(e, "", " "+kind.String())
	case kind == plan.MakeArray:
		w.text("ARRAY[")
		w.exprs(e.Args)
		if w.text("]"); len(e.Args) == 0 {
			w.text("::", w.typeName(e.Result, types.NoMod))
		}
	case kind == plan.Subscript || kind == plan.Slice:
		w.subscripts(e)
	default:
		w.call(kind.String(), e.Args...)
	}
}

// container prints an expression so that a subscript can follow it.
func (w *printer) container(e plan.Expr) {
	bare := false
	switch e := withoutHiddenCasts(e).(type) {
	case *plan.Field:
		bare = true
	case *plan.Column:
		bare = w.inline != nil || !w.level.isResult(e)
	}
	w.wrapped(!bare, func() { w.expr(e) })
}

func (w *printer) subscripts(e *plan.Form) {
	w.container(e.Args[0])
	for i, index := range e.Args[1:] {
		opening, closing := "[", "]"
		if e.Kind == plan.Slice {
			opening, closing = [2]string{"[", ""}[i%2], [2]string{":", "]"}[i%2]
		}
		w.text(opening)
		// An omitted bound of a slice stands as an extreme integer.
		if c, ok := index.(*plan.Const); !ok || c.Value.Ints[0] > math.MinInt32 && c.Value.Ints[0] < math.MaxInt32 || e.Kind != plan.Slice {
			w.expr(withoutImplicitCasts(index))
		}
		w.text(closing)
	}
}

func (w *printer) comparison(e *plan.Comparison) {
	switch e.Kind {
	case plan.NullIf:
		w.call("NULLIF", e.Args...)
	case plan.IsDistinct:
		w.infix(e, "", " IS DISTINCT FROM ", "")
	case plan.AnyElement:
		w.quantified(e, "ANY")
	case plan.AllElements:
		w.quantified(e, "ALL")
	}
}

func (w *printer) quantified(e *plan.Comparison, quantifier string) {
	closing := ")"
	// A subquery needs a cast to be read as one array, and not as a set of rows.
	if subquery, ok := withoutHiddenCasts(e.Args[1]).(*plan.Subquery); ok && subquery.Kind == plan.ScalarSubquery {
		closing = "::" + w.typeName(e.Args[1].Type(), types.NoMod) + ")"
	}
	w.infix(e, "", " "+w.operatorName(e.Operator)+" "+quantifier+" (", closing)
}

func (w *printer) caseWhen(e *plan.Case) {
	args := e.Args
	if guarded := withoutPresence(e); guarded != e {
		w.expr(guarded)
		return
	}
	w.line("CASE", 0, itemIndent, 0)
	if e.Subject != nil {
		w.text(" ")
		w.expr(args[0])
		args = args[1:]
	}
	for ; len(args) > 1; args = args[2:] {
		w.line("WHEN ", 0, 0, 0)
		condition := args[0]
		if test, ok := condition.(*plan.Call); ok && e.Subject != nil {
			condition = test.Args[1]
		}
		w.expr(withoutImplicitCasts(condition))
		w.text(" THEN ")
		w.expr(args[1])
	}
	w.line("ELSE ", 0, 0, 0)
	w.expr(args[0])
	w.line("END", -itemIndent, 0, 0)
}

func (w *printer) subquery(e *plan.Subquery) {
	if w.inline != nil {
		w.wrapped(true, func() {
			if len(e.Left) > 0 {
				w.exprs(e.Args[:len(e.Left)])
				w.text(" ", e.Operator, " ANY ")
			}
			w.text(w.inline.Subquery(e))
		})
		return
	}
	body := func() { w.wrapped(true, func() { w.query(e.Query, nil, false) }) }
	switch e.Kind {
	case plan.ScalarSubquery:
		body()
	case plan.ArraySubquery:
		w.text("ARRAY")
		body()
	case plan.ExistsSubquery:
		w.text("(EXISTS ")
		body()
		w.text(")")
	case plan.AnySubquery:
		w.text("(")
		w.wrapped(len(e.Left) > 1, func() { w.exprs(e.Args[:len(e.Left)]) })
		switch {
		case e.All:
			w.text(" ", e.Operator, " ALL ")
		case e.Operator == "=":
			w.text(" IN ")
		default:
			w.text(" ", e.Operator, " ANY ")
		}
		body()
		w.text(")")
	}
}
