package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// Implies reports whether wanted is true of every row of which given is. Nil is always true. It knows
// AND, OR, IS NOT NULL and comparisons with constants, and says no where those prove nothing.
func Implies(given, wanted Expr) bool {
	if wanted == nil || Equal(given, wanted) {
		return true
	}
	if given == nil {
		return false
	}
	follows := func(part Expr) bool { return Implies(given, part) }
	suffices := func(part Expr) bool { return Implies(part, wanted) }
	if parts := formOperands(wanted, And); parts != nil {
		return holdsForAll(parts, follows)
	}
	if parts := formOperands(given, Or); parts != nil {
		return holdsForAll(parts, suffices)
	}
	return slices.ContainsFunc(formOperands(wanted, Or), follows) ||
		slices.ContainsFunc(formOperands(given, And), suffices) ||
		comparisonImplies(given, wanted)
}

func formOperands(e Expr, kind FormKind) []Expr {
	if form, ok := e.(*Form); ok && form.Kind == kind {
		return form.Args
	}
	return nil
}

func holdsForAll(list []Expr, test func(Expr) bool) bool {
	return !slices.ContainsFunc(list, func(e Expr) bool { return !test(e) })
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
	subject  Expr
	accepts  outcomes
	constant *Const
}

func asConstantComparison(e Expr) *constantComparison {
	call, ok := e.(*Call)
	if !ok || call.Function.Comparison == function.NoComparison {
		return nil
	}
	operator := call.Function.Comparison
	for side, arg := range slices.Backward(call.Args) {
		if constant, ok := arg.(*Const); ok && !constant.Value.IsNull(0) {
			return &constantComparison{call.Args[1-side], outcomesOf[operator], constant}
		}
		operator = operator.Commuted()
	}
	return nil
}

func comparisonImplies(given, wanted Expr) bool {
	known := asConstantComparison(given)
	if known == nil {
		return false
	}
	if tested := formOperands(wanted, IsNotNull); tested != nil {
		return Equal(tested[0], known.subject)
	}
	goal := asConstantComparison(wanted)
	if goal == nil || !Equal(known.subject, goal.subject) {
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
