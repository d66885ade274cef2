package analyze

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// This file analyses calls of the routines that users define.

// completeRoutineCall is the end of apply for a user's routine, whose arguments are in their places.
func (a *analyzer) completeRoutineCall(c candidate, in instance, call *plan.Call, at int32) {
	f := c.function
	r := a.Catalog.Routine(f.OID)
	if a.recording == nil && !a.Printing {
		check(nowhere, a.Catalog.CheckRoutine(f.OID))
	}
	inputs := r.Inputs()
	last := len(inputs) - 1
	if f.Variadic && c.slots == nil && len(c.declared) > last && c.declared[last] == f.Args[last] {
		elements := slices.Clone(call.Args[last:])
		array := plan.NewForm(plan.MakeArray, arrayOf(elements[0].Type(), at), elements...)
		call.Args, call.Written = append(call.Args[:last], array), last+1
	}
	call.Spread = f.Variadic && call.Written > last
	for i, arg := range call.Args {
		if arg == nil {
			call.Args[i] = a.storedExpr(inputs[i].Default, nil, nil, func(e plan.Expr) plan.Expr {
				if inputs[i].Type.IsPolymorphic() && in.exact.element == nil && in.compatible.element == nil {
					return a.known(e)
				}
				return a.require(e, in.concrete(inputs[i].Type, at), "DEFAULT", nowhere)
			})
		}
	}
	oneRowTypedColumn := len(f.Columns) == 1 && call.Result != types.Record && call.Result.IsRow()
	if f.Columns != nil && !oneRowTypedColumn {
		call.Fields = slices.Clone(f.Columns)
		for i, field := range call.Fields {
			call.Fields[i].Type = in.concrete(field.Type, at)
		}
	}
	if r.Language != plan.Internal && !a.inline(r, call) && a.OnRoutine != nil {
		a.OnRoutine()
	}
}

// mostInlined bounds the bodies that one statement takes in, as each may call several others.
const mostInlined = 1000

// inline gives a call the body of its function, if that is one expression, and reports whether it has.
// A mistake in the body is left for the call to report, if it is ever made.
func (a *analyzer) inline(r *plan.Routine, call *plan.Call) bool {
	if a.inlined == nil {
		a.inlined = new(int)
	}
	if r.Language != plan.SQL || r.Scalar == nil || r.Procedure || r.SecurityDefiner || len(r.Settings) > 0 ||
		call.Result.Underlying().IsRow() || call.Result == types.Void ||
		slices.Contains(a.expanding, r.OID) || *a.inlined >= mostInlined {
		return false
	}
	*a.inlined++
	formals := make([]*plan.Column, len(call.Args))
	for i, arg := range call.Args {
		formals[i] = plan.NewColumn("", arg)
	}
	statements, body, err := ParseBody(r, plan.Exprs(formals))
	if err != nil || len(statements) != 1 {
		return false
	}
	expression := onlyExpression(statements[0].Node.GetSelectStmt())
	if expression == nil {
		return false
	}
	inner := a.newAnalyzer(statements[0].Syntax)
	inner.enterBody(body)
	inner.expanding, inner.inlined = append(slices.Clip(a.expanding), r.OID), a.inlined
	var e plan.Expr
	err = attempt(func() {
		s := newScope(nil)
		s.clause = clause{name: "an inlined function", stored: "an inlined function"}
		e = inner.coerce(inner.known(inner.expr(s, expression)), call.Result, types.NoMod, function.Assignment)
	})
	if err != nil || e == nil || plan.Contains(e, func(e plan.Expr) bool { return plan.VolatilityOf(e) > r.Volatility }) {
		return false
	}
	call.Body, call.Formals = e, formals
	return true
}

// onlyExpression returns the expression of a SELECT that has nothing else, or nil.
func onlyExpression(q *pg.SelectStmt) *pg.Node {
	if len(q.GetTargetList()) != 1 || q.FromClause != nil || q.WhereClause != nil || q.GroupClause != nil ||
		q.HavingClause != nil || q.WindowClause != nil || q.DistinctClause != nil || q.SortClause != nil ||
		q.LimitCount != nil || q.LimitOffset != nil || q.WithClause != nil || q.LockingClause != nil || q.IntoClause != nil {
		return nil
	}
	value := q.TargetList[0].GetResTarget().Val
	if endsInStar(value.GetColumnRef().GetFields()) {
		return nil
	}
	return value
}

// procedureCall analyses CALL, as a query of its arguments.
func (a *analyzer) procedureCall(node *pg.FuncCall) *plan.Query {
	s := newScope(nil)
	s.clause = clause{name: "CALL arguments", stored: "CALL argument"}
	site := a.newSite(s, node)
	args, names := a.arguments(s, site)
	var chosen candidate
	err := attempt(func() { chosen, _ = a.resolveCall(site, args, names) })
	if pgerr.Is(err, pgerr.UndefinedFunction) || pgerr.Is(err, pgerr.AmbiguousFunction) {
		renamed := *pgerr.From(err)
		renamed.Message = strings.Replace(renamed.Message, "function", "procedure", 1)
		renamed.Hint = strings.Replace(renamed.Hint, "function", "procedure", 1)
		err = &renamed
	}
	check(nowhere, err)
	if chosen.function == nil || !chosen.function.Procedure {
		panic(site.fail(pgerr.WrongObjectType, "%s is not a procedure", site.signature(args)).hint("To call a function, use SELECT."))
	}
	site.requirePlain()
	a.procedure = a.apply(chosen, args, node.Location)
	for _, arg := range a.procedure.Args {
		s.query.Targets = append(s.query.Targets, plan.Item{Column: plan.NewColumn("", arg), Expr: arg})
	}
	return s.query
}

func (c *callSite) signature(args []plan.Expr) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type().SQLName
	}
	return c.name + "(" + strings.Join(names, ", ") + ")"
}

// requireFunction refuses the routines that an expression cannot call.
func (c *callSite) requireFunction(f *function.Function, args []plan.Expr) {
	switch {
	case f.Procedure:
		panic(c.fail(pgerr.WrongObjectType, "%s is a procedure", c.signature(args)).hint("To call a procedure, use CALL."))
	case f.OID != 0 && (f.Result == types.Trigger || f.Result == types.EventTrigger):
		panic(failure(nowhere, pgerr.FeatureNotSupported, "trigger functions can only be called as triggers"))
	}
}

// bindSteps gives a call of a user's aggregate the expressions that compute it.
func (a *analyzer) bindSteps(call *plan.Invocation) {
	if call.Function.OID == 0 || call.Function.Aggregate == nil {
		return
	}
	r := a.Catalog.Routine(call.Function.OID)
	var declared []*types.Type
	for _, param := range r.Params {
		declared = append(declared, param.Type)
	}
	in, _ := a.instantiate(declared, plan.TypesOf(call.Args))
	call.Steps = a.stepsOf(r.Plain, in, call.Args)
	if r.Moving != nil {
		call.MovingSteps = a.stepsOf(r.Moving, in, call.Args)
	}
}

func (a *analyzer) stepsOf(method *plan.AggregateMethod, in instance, args []plan.Expr) *plan.AggregateSteps {
	state := in.concrete(a.Catalog.TypeByOID(method.StateType), nowhere)
	steps := &plan.AggregateSteps{
		State: &plan.Column{Of: state, Mod: types.NoMod}, Other: &plan.Column{Of: state, Mod: types.NoMod},
		Initial: plan.Null(state),
	}
	if method.Initial != nil {
		steps.Initial = plan.NewConst(state, a.parseValue([]byte(*method.Initial), state, types.NoMod, nowhere))
	}
	var extra []plan.Expr
	for _, arg := range args {
		steps.Args = append(steps.Args, plan.NewColumn("", arg))
		if method.FinalExtra {
			extra = append(extra, plan.Null(arg.Type()))
		}
	}
	step := func(support *plan.SupportFunction, rest ...plan.Expr) *plan.Call {
		if support == nil {
			return nil
		}
		operands := append([]plan.Expr{steps.State}, rest...)
		f := support.Resolve(a.Catalog, a.Functions)
		c, _ := fit(f, len(operands), nil, f.Variadic)
		return a.apply(c, operands, nowhere)
	}
	steps.Transition = step(method.Transition, plan.Exprs(steps.Args)...)
	steps.Inverse = step(method.Inverse, plan.Exprs(steps.Args)...)
	steps.Combine = step(method.Combine, steps.Other)
	steps.Final = step(method.Final, extra...)
	return steps
}

// SupportFunction finds the function of a name that takes values of some types as they are, for CREATE
// AGGREGATE. The types may be polymorphic, and so may the result that it returns.
func (env *Environment) SupportFunction(path []string, actual []*types.Type) (f *function.Function, result *types.Type, err error) {
	defer catch(&err)
	a := env.newAnalyzer(nil)
	schema, name := a.splitName(path, nowhere)
	// uuid stands in for the type that a call will choose: no other type casts to it or from it.
	standIns := map[*types.Type]*types.Type{
		types.AnyElement: types.UUID, types.AnyNonArray: types.UUID, types.AnyCompatible: types.UUID,
		types.AnyArray: types.UUID.Array, types.AnyCompatibleArray: types.UUID.Array,
	}
	var list []candidate
	for _, overload := range a.overloads(schema, name, "") {
		c, ok := fit(overload, len(actual), nil, overload.Variadic)
		if ok && len(overload.Args) == len(actual) && overload.Scalar != nil && !overload.Procedure {
			list = append(list, c)
		}
	}
	if exact := exactly(list, actual); exact != nil {
		return exact[0].function, exact[0].function.Result, nil
	}
	concrete := slices.Clone(actual)
	for i, t := range actual {
		if standIns[t] != nil {
			concrete[i] = standIns[t]
		}
	}
	list = a.best(list, concrete)
	if len(list) != 1 {
		return nil, nil, noSuchFunction(strings.Join(path, "."), actual, nil, false, nowhere).err.WithHint("")
	}
	in, _ := a.instantiate(list[0].declared, concrete)
	for i, t := range list[0].declared {
		if t == types.Any {
			continue
		}
		method, _, ok := a.castMethod(concrete[i].Underlying(), in.concrete(t, nowhere).Underlying(), function.Implicit)
		if !ok || method != plan.CastRelabel || concrete[i].Size != in.concrete(t, nowhere).Size {
			return nil, nil, pgerr.New(pgerr.DatatypeMismatch, "function %s requires run-time type coercion", name)
		}
	}
	result = in.concrete(list[0].function.Result, nowhere)
	for _, t := range actual {
		switch {
		case standIns[t] == result:
			return list[0].function, t, nil
		case standIns[t] != nil && result == types.UUID:
			result = types.AnyElement
		case standIns[t] != nil && result == types.UUID.Array && !slices.Contains(concrete, result):
			result = types.AnyArray
		}
	}
	return list[0].function, result, nil
}

// noteRoutinesOf tells OnRoutine if the checks of a domain may call one.
func (a *analyzer) noteRoutinesOf(domain *types.Type) {
	for t := domain; t.Base != nil && a.OnRoutine != nil; t = t.Base {
		for _, constraint := range a.Catalog.Domain(t).Checks {
			if len(constraint.Condition.Functions) > 0 {
				a.OnRoutine()
			}
		}
	}
}

// ParameterDefault binds the default of a parameter of some type.
func (env *Environment) ParameterDefault(stored *plan.StoredSQL, t *types.Type) (e plan.Expr, err error) {
	defer catch(&err)
	a := env.newAnalyzer(nil)
	return a.storedExpr(stored, nil, nil, func(e plan.Expr) plan.Expr {
		if t.IsPolymorphic() {
			return e
		}
		return a.require(e, t, "DEFAULT", nowhere)
	}), nil
}
