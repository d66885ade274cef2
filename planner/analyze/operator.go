package analyze

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// operatorName returns an operator's symbol. All operators are built in, but those of an extension
// may be named with its schema.
func (a *analyzer) operatorName(path []*pg.Node, at int32) string {
	names := parser.Names(path)
	name, builtin := builtinName(names)
	if !builtin && a.ofExtension(names[len(names)-2], a.Functions.Overloads(name)) == nil {
		panic(failure(at, pgerr.UndefinedFunction, "operator does not exist: %s", strings.Join(names, ".")))
	}
	return name
}

func (a *analyzer) findOperator(name string, actual []*types.Type, at int32) candidate {
	assumed := slices.Clone(actual)
	if i := slices.Index(actual, types.Unknown); i >= 0 {
		assumed[0] = actual[len(actual)-1-i].Underlying()
		assumed[len(assumed)-1] = assumed[0]
	}
	if f := a.Functions.Exact(name, assumed...); f != nil {
		return candidate{function: f, declared: f.Args}
	}
	list := a.best(a.candidates(a.Functions.Overloads(name), len(actual), nil, false), actual)
	if len(list) == 1 {
		return list[0]
	}
	written := name + " " + actual[len(actual)-1].SQLName
	if len(actual) == 2 {
		written = actual[0].SQLName + " " + written
	}
	if len(list) > 1 {
		panic(failure(at, pgerr.AmbiguousFunction, "operator is not unique: %s", written).
			hint("Could not choose a best candidate operator. You might need to add explicit type casts."))
	}
	missing := failure(at, pgerr.UndefinedFunction, "operator does not exist: %s", written)
	if len(actual) == 1 {
		panic(missing.hint("No operator matches the given name and argument type. You might need to add an explicit type cast."))
	}
	panic(missing.hint("No operator matches the given name and argument types. You might need to add explicit type casts."))
}

func (a *analyzer) operator(name string, at int32, args ...plan.Expr) *plan.Call {
	return a.apply(a.findOperator(name, plan.TypesOf(args), at), args, at)
}

// comparison is an operator that must yield a boolean, for the given construct.
func (a *analyzer) comparison(kind plan.ComparisonKind, construct string, left, right plan.Expr, at int32) *plan.Comparison {
	call := a.operator("=", at, left, right)
	if call.Result != types.Bool {
		panic(failure(at, pgerr.DatatypeMismatch, "%s requires = operator to yield boolean", construct))
	}
	return &plan.Comparison{Operation: call.Operation, Kind: kind, Operator: call.Function}
}

func not(e plan.Expr) plan.Expr { return plan.NewForm(plan.Not, types.Bool, e) }

func connect(kind plan.FormKind, list ...plan.Expr) plan.Expr {
	if len(list) == 1 {
		return list[0]
	}
	return plan.NewForm(kind, types.Bool, list...)
}

func (a *analyzer) operatorExpr(s *scope, e *pg.A_Expr) plan.Expr {
	at := e.Location
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return a.quantified(a.operatorName(e.Name, at), e.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL, a.expr(s, e.Lexpr),
			a.expr(s, e.Rexpr), at)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		distinct := a.isDistinct(a.expr(s, e.Lexpr), a.expr(s, e.Rexpr), at)
		if e.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT {
			return not(distinct)
		}
		return distinct
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		nullIf := a.comparison(plan.NullIf, "NULLIF", a.expr(s, e.Lexpr), a.expr(s, e.Rexpr), at)
		nullIf.Result = nullIf.Args[0].Type()
		return nullIf
	case pg.A_Expr_Kind_AEXPR_IN:
		return a.inList(a.operatorName(e.Name, at), a.expr(s, e.Lexpr), a.exprs(s, e.Rexpr.GetList().Items), at)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return a.between(s, e)
	}
	name := a.operatorName(e.Name, at)
	if e.Lexpr == nil {
		return a.operator(name, at, a.expr(s, e.Rexpr))
	}
	left := a.expr(s, e.Lexpr)
	if link := e.Rexpr.GetSubLink(); constructor(left) != nil && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		row, subquery := a.rowSubquery(s, link)
		fields := a.typedFields(name, constructor(left).Args, row.Args, at)
		sp := spell("(").addIf(len(fields) == 1, "ROW").add("(", commas(fields), ") ", name, " ", subquery, ")")
		return a.written(a.binary(name, left, row, at), sp)
	}
	return a.binary(name, left, a.expr(s, e.Rexpr), at)
}

// constructor returns e if it is a ROW(…), which compares field by field.
func constructor(e plan.Expr) *plan.Row {
	if row, ok := e.(*plan.Row); ok && row.Whole == "" && row.Result == types.Record && row.Composite == nil {
		return row
	}
	return nil
}

func (a *analyzer) binary(name string, left, right plan.Expr, at int32) plan.Expr {
	if l, r := constructor(left), constructor(right); l != nil && r != nil {
		return a.compareRows(name, l.Args, r.Args, at)
	}
	return a.operator(name, at, left, right)
}

func checkRowLengths(left, right []plan.Expr, at int32) {
	if len(left) != len(right) {
		panic(failure(at, pgerr.SyntaxError, "unequal number of entries in row expressions"))
	}
	if len(left) == 0 {
		panic(failure(at, pgerr.FeatureNotSupported, "cannot compare rows of zero length"))
	}
}

// typedFields returns the fields of a row with each literal typed by the field that it is compared with.
func (a *analyzer) typedFields(name string, fields, others []plan.Expr, at int32) []plan.Expr {
	checkRowLengths(fields, others, at)
	typed := slices.Clone(fields)
	for i, field := range fields {
		if field.Type() == types.Unknown {
			typed[i] = a.operator(name, at, field, others[i]).Args[0]
		}
	}
	return typed
}

// compareRows spells a comparison of rows in comparisons of their fields.
func (a *analyzer) compareRows(name string, left, right []plan.Expr, at int32) plan.Expr {
	checkRowLengths(left, right, at)
	compare := func(name string, i int) plan.Expr {
		call := a.operator(name, at, left[i], right[i])
		if call.Result != types.Bool {
			panic(failure(at, pgerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", call.Result))
		}
		return call
	}
	switch last := len(left) - 1; {
	case last == 0:
		return compare(name, 0)
	case name == "=" || name == "<>":
		fields := make([]plan.Expr, len(left))
		for i := range fields {
			fields[i] = compare(name, i)
		}
		if name == "=" {
			return connect(plan.And, fields...)
		}
		return connect(plan.Or, fields...)
	case name == "<" || name == "<=" || name == ">" || name == ">=":
		checkRepeatable(at, slices.Concat(left, right)...)
		result := compare(name, last)
		for i := last - 1; i >= 0; i-- {
			result = connect(plan.Or, compare(name[:1], i), connect(plan.And, compare("=", i), result))
		}
		sp := spell("(ROW(", commas(a.typedFields(name, left, right, at)), ") ", name)
		return a.written(result, sp.add(" ROW(", commas(a.typedFields(name, right, left, at)), "))"))
	}
	panic(failure(at, pgerr.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", name))
}

func isBareNull(e plan.Expr) bool {
	constant, ok := e.(*plan.Const)
	return ok && constant.Result == types.Unknown && constant.Value.IsNull(0)
}

func (a *analyzer) isDistinct(left, right plan.Expr, at int32) plan.Expr {
	if isBareNull(left) {
		left, right = right, left
	}
	if isBareNull(right) && !left.Type().Underlying().IsRow() {
		return plan.NewForm(plan.IsNotNull, types.Bool, left)
	}
	l, r := constructor(left), constructor(right)
	if l == nil || r == nil {
		return a.comparison(plan.IsDistinct, "IS DISTINCT FROM", left, right, at)
	}
	checkRowLengths(l.Args, r.Args, at)
	fields := make([]plan.Expr, len(l.Args))
	for i := range fields {
		fields[i] = a.comparison(plan.IsDistinct, "IS DISTINCT FROM", l.Args[i], r.Args[i], at)
	}
	return connect(plan.Or, fields...)
}

// maxRepeated bounds an operand that is written out more than once, as BETWEEN's is.
// Nesting such constructs would otherwise double the expression at each level.
const maxRepeated = 50_000

func checkRepeatable(at int32, operands ...plan.Expr) {
	if slices.ContainsFunc(operands, func(e plan.Expr) bool { return plan.Exceeds(e, maxRepeated) }) {
		panic(failure(at, pgerr.StatementTooComplex, "expression is too complex").
			detail("An operand of BETWEEN, IN or a row comparison may have %d parts.", maxRepeated))
	}
}

func (a *analyzer) between(s *scope, e *pg.A_Expr) plan.Expr {
	value, bounds := a.expr(s, e.Lexpr), a.exprs(s, e.Rexpr.GetList().Items)
	checkRepeatable(e.Location, value, bounds[0], bounds[1])
	above, below, both, either := ">=", "<=", plan.And, plan.Or
	if e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		above, below, both, either = "<", ">", plan.Or, plan.And
	}
	within := func(low, high plan.Expr) plan.Expr {
		return connect(both, a.binary(above, value, low, e.Location), a.binary(below, value, high, e.Location))
	}
	if e.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN {
		return within(bounds[0], bounds[1])
	}
	return connect(either, within(bounds[0], bounds[1]), within(bounds[1], bounds[0]))
}

// inList is IN (name "=") and NOT IN ("<>"). The items that read no column become one array.
func (a *analyzer) inList(name string, value plan.Expr, items []plan.Expr, at int32) plan.Expr {
	var fixed, varying, tests []plan.Expr
	for _, item := range items {
		if plan.Contains(item, isColumn) {
			varying = append(varying, item)
		} else {
			fixed = append(fixed, item)
		}
	}
	common := a.reachableCommonType(append([]*types.Type{value.Type()}, plan.TypesOf(fixed)...))
	if len(fixed) > 1 && common != nil && !common.IsRow() && common.Array != nil {
		for i, item := range fixed {
			fixed[i] = a.implicit(item, common)
		}
		tests = append(tests, a.quantified(name, name == "<>", value, plan.NewForm(plan.MakeArray, common.Array, fixed...), at))
		items = varying
	}
	if len(items) > 0 {
		checkRepeatable(at, value)
	}
	for _, item := range items {
		tests = append(tests, a.require(a.binary(name, value, item, at), types.Bool, "IN", at))
	}
	if name == "<>" {
		return connect(plan.And, tests...)
	}
	return connect(plan.Or, tests...)
}

// quantified is value op ANY (array), or ALL.
func (a *analyzer) quantified(name string, all bool, value, array plan.Expr, at int32) plan.Expr {
	var element plan.Expr = plan.Null(types.Unknown)
	if array.Type() != types.Unknown {
		elem := array.Type().Underlying().Elem
		if elem == nil {
			panic(failure(at, pgerr.WrongObjectType, "op ANY/ALL (array) requires array on right side"))
		}
		element = &plan.Column{Of: elem, Mod: types.NoMod, Collation: plan.CollationOf(array)}
	}
	call := a.operator(name, at, value, element)
	if call.Result != types.Bool {
		panic(failure(at, pgerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean"))
	}
	elem := call.Args[1].Type()
	array = a.implicit(array, arrayOf(elem.Uncollated(), at))
	if elem != elem.Uncollated() {
		array = collated(array, elem.Collation)
	}
	e := &plan.Comparison{Operation: plan.Op(types.Bool, call.Args[0], array), Kind: plan.AnyElement, Operator: call.Function}
	if all {
		e.Kind = plan.AllElements
	}
	return e
}
