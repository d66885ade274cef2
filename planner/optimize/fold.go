package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// foldAll folds every expression of a plan, in place.
func (o *optimizer) foldAll(n plan.Node) {
	for _, input := range n.Inputs() {
		o.foldAll(*input)
	}
	for _, e := range n.Exprs() {
		if *e != nil {
			*e = o.fold(*e)
		}
	}
}

func isConst(e plan.Expr) bool { _, ok := e.(*plan.Const); return ok }

func isNull(e plan.Expr) bool {
	constant, ok := e.(*plan.Const)
	return ok && constant.Value.IsNull(0)
}

// is reports whether e is this boolean constant.
func is(e plan.Expr, value bool) bool {
	constant, ok := e.(*plan.Const)
	return ok && !constant.Value.IsNull(0) && constant.Value.Bools[0] == value
}

// fold computes the parts of e that are the same in every statement. Like PostgreSQL, it leaves
// alone what a constant condition makes unreachable.
func (o *optimizer) fold(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Column, *plan.Const, *plan.Param:
		return e
	case *plan.Subquery:
		return plan.MapOperands(o.subquery(e), o.fold)
	case *plan.Case:
		return o.foldCase(e)
	case *plan.Form:
		switch e.Kind {
		case plan.And, plan.Or:
			return o.foldConnective(e, e.Kind == plan.Or)
		case plan.Coalesce:
			return o.foldCoalesce(e)
		}
	}
	e = plan.MapOperands(e, o.fold)
	if plan.ReturnsSet(e) {
		return e
	}
	if call, ok := e.(*plan.Call); ok && !call.Function.CalledOnNull && slices.ContainsFunc(call.Args, isNull) {
		return plan.Null(call.Result)
	}
	if call, ok := e.(*plan.Call); ok {
		if body := plan.Inline(call); body != nil {
			return o.fold(body)
		}
	}
	return o.compute(e)
}

// compute replaces an immutable operation on constants by its value.
func (o *optimizer) compute(e plan.Expr) plan.Expr {
	varies := func(e plan.Expr) bool { return !isConst(e) }
	if o.err != nil || plan.VolatilityOf(e) != function.Immutable || slices.ContainsFunc(e.Operands(), varies) {
		return e
	}
	value, err := o.Evaluate(e)
	if err != nil {
		o.err = err
		return e
	}
	return plan.NewConst(e.Type(), value)
}

// subquery returns e with its plan simplified. A plan that several expressions share is simplified once.
func (o *optimizer) subquery(e *plan.Subquery) *plan.Subquery {
	simplified := o.simplified[e.Plan]
	if simplified == nil {
		columns := e.Plan.Output()
		if e.Kind == plan.ExistsSubquery {
			columns = nil
		}
		simplified = o.simplify(e.Plan, columns)
		o.simplified[e.Plan], o.simplified[simplified] = simplified, simplified
	}
	result := *e
	result.Plan = simplified
	return &result
}

// refold folds a condition into which definitions have been substituted. What fails is left for the
// rows to decide, as there may be none.
func (o *optimizer) refold(condition plan.Expr) plan.Expr {
	if plan.HasSubquery(condition) {
		return condition
	}
	folded := o.fold(condition)
	o.err = nil
	return folded
}

// foldConnective simplifies AND (decisive false) and OR (decisive true).
func (o *optimizer) foldConnective(e *plan.Form, decisive bool) plan.Expr {
	var args []plan.Expr
	for _, arg := range e.Args {
		arg = o.fold(arg)
		if is(arg, decisive) {
			return arg
		}
		if !is(arg, !decisive) {
			args = append(args, arg)
		}
	}
	switch len(args) {
	case 0:
		return plan.Bool(!decisive)
	case 1:
		return args[0]
	}
	return plan.NewForm(e.Kind, types.Bool, args...)
}

// foldCoalesce drops the NULL arguments, and all those after a constant.
func (o *optimizer) foldCoalesce(e *plan.Form) plan.Expr {
	var args []plan.Expr
	for _, arg := range e.Args {
		arg = o.fold(arg)
		if isNull(arg) {
			continue
		}
		args = append(args, arg)
		if isConst(arg) {
			break
		}
	}
	switch len(args) {
	case 0:
		return plan.Null(e.Result)
	case 1:
		return args[0]
	}
	return plan.WithOperands(e, args)
}

// foldCase drops the arms that a constant condition rules out. The operands of a Case are its subject
// if it has one, a condition and a result for each arm, and the result of ELSE.
func (o *optimizer) foldCase(e *plan.Case) plan.Expr {
	folded, arms := &plan.Case{Operation: plan.Op(e.Result)}, e.Args
	var known map[*plan.Column]plan.Expr
	if e.Subject != nil {
		subject := o.fold(arms[0])
		arms = arms[1:]
		if isConst(subject) {
			known = map[*plan.Column]plan.Expr{e.Subject: subject}
		} else {
			folded.Subject, folded.Args = e.Subject, []plan.Expr{subject}
		}
	}
	otherwise := arms[len(arms)-1]
	for i := 0; i+1 < len(arms); i += 2 {
		condition := o.fold(plan.Substitute(arms[i], known))
		if is(condition, true) {
			otherwise = arms[i+1]
			break
		}
		if !isConst(condition) {
			folded.Args = append(folded.Args, condition, o.fold(arms[i+1]))
		}
	}
	otherwise = o.fold(otherwise)
	if len(folded.Args) < 2 {
		return otherwise
	}
	folded.Args = append(folded.Args, otherwise)
	return folded
}
