package analyze

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// implies reports whether wanted is true of every row of which given is. Nil is always true. It knows
// AND, OR, IS NOT NULL and comparisons with constants, and says no where those prove nothing.
func implies(given, wanted plan.Expr) bool {
	if wanted == nil || plan.Equal(given, wanted) {
		return true
	}
	if given == nil {
		return false
	}
	follows := func(part plan.Expr) bool { return implies(given, part) }
	suffices := func(part plan.Expr) bool { return implies(part, wanted) }
	if parts := operandsOf(wanted, plan.And); parts != nil {
		return every(parts, follows)
	}
	if parts := operandsOf(given, plan.Or); parts != nil {
		return every(parts, suffices)
	}
	return slices.ContainsFunc(operandsOf(wanted, plan.Or), follows) ||
		slices.ContainsFunc(operandsOf(given, plan.And), suffices) ||
		comparisonImplies(given, wanted)
}

func operandsOf(e plan.Expr, kind plan.FormKind) []plan.Expr {
	if form, ok := e.(*plan.Form); ok && form.Kind == kind {
		return form.Args
	}
	return nil
}

func every(list []plan.Expr, test func(plan.Expr) bool) bool {
	return !slices.ContainsFunc(list, func(e plan.Expr) bool { return !test(e) })
}

// outcomes is a set of the ways in which two values can compare.
type outcomes uint8

const (
	below outcomes = 1 << iota
	same
	above
)

var outcomesOf = map[function.Comparison]outcomes{
	function.Less: below, function.LessOrEqual: below | same, function.Equal: same,
	function.NotEqual: below | above, function.GreaterOrEqual: same | above, function.Greater: above,
}

// constantComparison is a condition of the form "subject operator constant".
type constantComparison struct {
	subject  plan.Expr
	accepts  outcomes
	constant *plan.Const
}

func asConstantComparison(e plan.Expr) *constantComparison {
	call, ok := e.(*plan.Call)
	if !ok || call.Function.Comparison == function.NoComparison {
		return nil
	}
	operator := call.Function.Comparison
	for side, arg := range slices.Backward(call.Args) {
		if constant, ok := arg.(*plan.Const); ok && !constant.Value.IsNull(0) {
			return &constantComparison{call.Args[1-side], outcomesOf[operator], constant}
		}
		operator = operator.Commuted()
	}
	return nil
}

func comparisonImplies(given, wanted plan.Expr) bool {
	known := asConstantComparison(given)
	if known == nil {
		return false
	}
	if tested := operandsOf(wanted, plan.IsNotNull); tested != nil {
		return plan.Equal(tested[0], known.subject)
	}
	goal := asConstantComparison(wanted)
	if goal == nil || !plan.Equal(known.subject, goal.subject) {
		return false
	}
	t := known.constant.Type()
	if t != goal.constant.Type() || t.SortKey != nil {
		return false
	}
	// possible is how the subject may compare with the goal's constant.
	possible := known.accepts
	if order := vector.Compare(known.constant.Value, 0, goal.constant.Value, 0); order != 0 {
		toward, away := below, above
		if order > 0 {
			toward, away = above, below
		}
		switch {
		case t.Kind == vector.Bytes && known.accepts == same: // The order of text depends on a collation.
			possible = below | above
		case t.Kind == vector.Bytes || known.accepts&away != 0:
			return false
		default:
			possible = toward
		}
	}
	return possible&^goal.accepts == 0
}
