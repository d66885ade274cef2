package substrait

import (
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/types"
)

// typed is an expression with its Substrait type, which for decimals says more than the SQL type.
type typed struct {
	expr *pb.Expression
	dataType
}

func fieldRef(position int, t dataType) typed {
	segment := &pb.Expression_ReferenceSegment{ReferenceType: &pb.Expression_ReferenceSegment_StructField_{
		StructField: &pb.Expression_ReferenceSegment_StructField{Field: int32(position)},
	}}
	return typed{&pb.Expression{RexType: &pb.Expression_Selection{Selection: &pb.Expression_FieldReference{
		ReferenceType: &pb.Expression_FieldReference_DirectReference{DirectReference: segment},
		RootType:      &pb.Expression_FieldReference_RootReference_{RootReference: &pb.Expression_FieldReference_RootReference{}},
	}}}, t}
}

func arguments(args []typed) (list []*pb.FunctionArgument) {
	for _, arg := range args {
		list = append(list, &pb.FunctionArgument{ArgType: &pb.FunctionArgument_Value{Value: arg.expr}})
	}
	return list
}

func signature(args []typed) (names []string) {
	for _, arg := range args {
		names = append(names, arg.name)
	}
	return names
}

func (x *exporter) apply(function uint32, result dataType, args ...typed) typed {
	call := &pb.Expression_ScalarFunction{FunctionReference: function, Arguments: arguments(args), OutputType: x.protoType(result)}
	return typed{&pb.Expression{RexType: &pb.Expression_ScalarFunction_{ScalarFunction: call}}, result}
}

func (x *exporter) cast(e typed, to dataType) typed {
	if e.dataType == to {
		return e
	}
	if e.expr.GetLiteral().GetNull() != nil {
		return x.null(to)
	}
	return typed{castTo(e.expr, x.protoType(to)), to}
}

func castTo(e *pb.Expression, to *pb.Type) *pb.Expression {
	cast := &pb.Expression_Cast{Type: to, Input: e, FailureBehavior: pb.Expression_Cast_FAILURE_BEHAVIOR_THROW_EXCEPTION}
	return &pb.Expression{RexType: &pb.Expression_Cast_{Cast: cast}}
}

// unify casts expressions, in place, to one type.
func (x *exporter) unify(list []typed) []typed {
	common := list[0].dataType
	for _, e := range list[1:] {
		common = widest(common, e.dataType)
	}
	for i, e := range list {
		list[i] = x.cast(e, common)
	}
	return list
}

// alike is unify for values that reach the output, where a decimal's scale shows.
func (x *exporter) alike(list []typed) []typed {
	values := slices.DeleteFunc(slices.Clone(list), func(e typed) bool { return e.expr.GetLiteral().GetNull() != nil })
	if slices.ContainsFunc(values, func(e typed) bool { return e.scale != values[0].scale }) {
		panic(refusal("a numeric whose scale varies by row"))
	}
	return x.unify(list)
}

func (x *exporter) exprs(in *relation, list []plan.Expr) []typed {
	out := make([]typed, len(list))
	for i, e := range list {
		out[i] = x.expr(in, e)
	}
	return out
}

func (x *exporter) expr(in *relation, expr plan.Expr) typed {
	switch e := expr.(type) {
	case *plan.Column:
		position := slices.Index(in.columns, e)
		return fieldRef(position, in.types[position])
	case *plan.Const:
		return x.constant(e)
	case *plan.Cast:
		return x.conversion(x.expr(in, e.Args[0]), e)
	case *plan.Call:
		return x.call(e, x.exprs(in, e.Args))
	case *plan.Form:
		return x.form(e, x.exprs(in, e.Args))
	case *plan.Comparison:
		return x.comparison(in, e)
	case *plan.Case:
		args := e.Args
		if e.Subject != nil {
			args = nil
			for _, arg := range e.Args[1:] {
				args = append(args, plan.Substitute(arg, map[*plan.Column]plan.Expr{e.Subject: e.Args[0]}))
			}
		}
		return x.ifThen(x.exprs(in, args)...)
	case *plan.Param:
		panic(refusal("a parameter"))
	case *plan.Subquery:
		panic(refusal("a subquery in an expression"))
	}
	panic(refusal("type record"))
}

// ifThen takes pairs of condition and result, and then the result for all other rows.
func (x *exporter) ifThen(args ...typed) typed {
	var results []typed
	for i := 1; i < len(args); i += 2 {
		results = append(results, args[i])
	}
	results = x.alike(append(results, args[len(args)-1]))
	out := &pb.Expression_IfThen{Else: results[len(results)-1].expr}
	for i, result := range results[:len(results)-1] {
		out.Ifs = append(out.Ifs, &pb.Expression_IfThen_IfClause{If: args[2*i].expr, Then: result.expr})
	}
	return typed{&pb.Expression{RexType: &pb.Expression_IfThen_{IfThen: out}}, results[0].dataType}
}

// conversion allows only the casts on whose result all engines agree: none that rounds or formats.
func (x *exporter) conversion(from typed, e *plan.Cast) typed {
	to := mustTypeOf(e.Result, e.Mod)
	exact := from.asDecimal()
	switch {
	case e.Method == plan.CastRelabel && e.Mod == types.NoMod && e.Result == e.Args[0].Type():
		return from
	case to == unboundedExact && exact.isDecimal():
		return x.cast(from, exact)
	case e.Mod != types.NoMod && !to.isDecimal():
	case from.dataType == to, from.isInteger() && to.isInteger(), to.isDecimal() && exact.isDecimal() && exact.scale <= to.scale,
		to == fp64 && (exact.isDecimal() || exact == unboundedExact || from.isFloat()), to == fp32 && from.isInteger(),
		from.dataType == dateType && to == timestamp, from.dataType == timestamp && to == dateType:
		return x.cast(from, to)
	}
	panic(refusal("a cast from %s to %s", e.Args[0].Type(), e.Result.NameWith(e.Mod)))
}

var (
	comparisons = map[string]string{"=": "equal", "<>": "not_equal", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
	operations  = map[string]string{"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "modulus", "abs": "abs"}
	tests       = map[plan.FormKind]string{
		plan.IsNull: "is_null", plan.IsNotNull: "is_not_null", plan.IsUnknown: "is_null", plan.IsNotUnknown: "is_not_null",
		plan.IsTrue: "is_true", plan.IsNotTrue: "is_not_true", plan.IsFalse: "is_false", plan.IsNotFalse: "is_not_false",
	}
)

func (x *exporter) compare(name string, args ...typed) typed {
	if args[0].dataType == dateType && args[1].dataType == timestamp || args[0].dataType == timestamp && args[1].dataType == dateType {
		args = []typed{x.cast(args[0], timestamp), x.cast(args[1], timestamp)}
	}
	return x.apply(x.function(comparison, name, "any", "any"), boolType, x.unify(args)...)
}

func (x *exporter) not(e typed) typed {
	return x.apply(x.function(boolean, "not", "bool"), boolType, e)
}

func (x *exporter) call(e *plan.Call, args []typed) typed {
	name := e.Function.Name
	if !e.Function.IsBuiltin() {
		panic(refusal("the function %s.%s", e.Function.Schema, name))
	}
	operation := operations[name]
	if name == "-" && len(args) == 1 {
		operation = "negate"
	}
	all := func(is func(dataType) bool) bool {
		return !slices.ContainsFunc(args, func(arg typed) bool { return !is(arg.dataType) })
	}
	switch {
	case comparisons[name] != "":
		return x.compare(comparisons[name], args...)
	case name == "+" && len(args) == 1:
		return args[0]
	case operation != "" && (all(dataType.isInteger) || all(dataType.isFloat)):
		args = x.unify(args)
		out := x.apply(x.function(arithmetic, operation, signature(args)...), args[0].dataType, args...)
		if args[0].isInteger() {
			out.expr.GetScalarFunction().Options = []*pb.FunctionOption{{Name: "overflow", Preference: []string{"ERROR"}}}
		}
		return out
	case len(args) == 2 && all(dataType.isDecimal) && (name == "+" || name == "-" || name == "*"):
		a, b := args[0], args[1]
		scale := max(a.scale, b.scale)
		result := decimal(max(a.precision-a.scale, b.precision-b.scale)+scale+1, scale)
		if name == "*" {
			result = decimal(a.precision+b.precision+1, a.scale+b.scale)
		}
		if result.isDecimal() {
			return x.apply(x.function(decimals, operation, "dec", "dec"), result, args...)
		}
	case len(args) == 2 && (name == "+" || name == "-") && e.Result == types.Timestamp && (args[1].dataType == dayInterval || args[1].dataType == yearInterval):
		args[0] = x.cast(args[0], timestamp)
		return x.apply(x.function(datetimes, operation, signature(args)...), timestamp, args...)
	case name == "||" && all(func(t dataType) bool { return t == stringType }):
		// The standard concat may skip NULLs, where || gives NULL.
		isNull := func(e typed) typed { return x.apply(x.function(comparison, "is_null", "any"), boolType, e) }
		either := x.apply(x.function(boolean, "or", "bool"), boolType, isNull(args[0]), isNull(args[1]))
		return x.ifThen(either, x.null(stringType), x.apply(x.function(text, "concat", "str"), stringType, args...))
	case name == "~~" || name == "!~~":
		like := x.apply(x.function(text, "like", "str", "str"), boolType, args...)
		if name == "!~~" {
			return x.not(like)
		}
		return like
	}
	panic(refusal("%s%v", name, plan.TypesOf(e.Args)))
}

func (x *exporter) form(e *plan.Form, args []typed) typed {
	switch name := tests[e.Kind]; {
	case e.Kind == plan.Not:
		return x.not(args[0])
	case e.Kind == plan.And:
		return x.apply(x.function(boolean, "and", "bool"), boolType, args...)
	case e.Kind == plan.Or:
		return x.apply(x.function(boolean, "or", "bool"), boolType, args...)
	case e.Kind == plan.Coalesce:
		args = x.alike(args)
		return x.apply(x.function(comparison, "coalesce", "any"), args[0].dataType, args...)
	case name == "is_null" || name == "is_not_null":
		return x.apply(x.function(comparison, name, "any"), boolType, args...)
	case name != "":
		return x.apply(x.function(comparison, name, "bool"), boolType, args...)
	}
	panic(refusal("%s", e.Kind))
}

func (x *exporter) comparison(in *relation, e *plan.Comparison) typed {
	left := x.expr(in, e.Args[0])
	switch list, _ := e.Args[1].(*plan.Const); {
	case e.Kind == plan.IsDistinct:
		return x.compare("is_distinct_from", left, x.expr(in, e.Args[1]))
	case e.Kind == plan.NullIf:
		return x.ifThen(x.compare("equal", left, x.expr(in, e.Args[1])), x.null(left.dataType), left)
	case list != nil && !list.Value.IsNull(0) && e.Operator.Name == map[plan.ComparisonKind]string{plan.AnyElement: "=", plan.AllElements: "<>"}[e.Kind]:
		var array types.Array
		array.Unpack(list.Result.Elem, list.Value.Bytes(0))
		values := []typed{left}
		for i := range array.Elems.Len() {
			values = append(values, x.constant(plan.NewConst(list.Result.Elem, array.Elems.Slice(i, i+1))))
		}
		among := &pb.Expression_SingularOrList{Value: x.unify(values)[0].expr}
		for _, value := range values[1:] {
			among.Options = append(among.Options, value.expr)
		}
		found := typed{&pb.Expression{RexType: &pb.Expression_SingularOrList_{SingularOrList: among}}, boolType}
		if e.Kind == plan.AllElements {
			return x.not(found)
		}
		return found
	}
	panic(refusal("ANY or ALL over an array"))
}

// inUTC reports whether days and months have the same length for a timestamptz as for a timestamp.
func (x *exporter) inUTC() bool {
	zone := x.env.Time.TimeZone()
	return zone == datetime.UTC || zone.String() == "UTC"
}
