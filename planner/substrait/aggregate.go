package substrait

import (
	"slices"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"github.com/orieldb/oriel/planner/plan"
)

// resolved is the implementation that an aggregate or window call maps to.
type resolved struct {
	function uint32
	args     []typed
	result   dataType
	// choice is the value of an enumeration that comes before args, if the function takes one.
	choice string
}

func (f resolved) arguments() []*pb.FunctionArgument {
	if f.choice == "" {
		return arguments(f.args)
	}
	return slices.Insert(arguments(f.args), 0, &pb.FunctionArgument{ArgType: &pb.FunctionArgument_Enum{Enum: f.choice}})
}

func invocationOf(call *plan.Invocation) pb.AggregateFunction_AggregationInvocation {
	if call.Distinct {
		return pb.AggregateFunction_AGGREGATION_INVOCATION_DISTINCT
	}
	return pb.AggregateFunction_AGGREGATION_INVOCATION_ALL
}

var spreads = map[string]string{
	"stddev": "std_dev", "stddev_samp": "std_dev", "stddev_pop": "std_dev", "variance": "variance", "var_samp": "variance", "var_pop": "variance",
}

// resolveAggregate casts arguments so that the standard function has PostgreSQL's result type.
// Every aggregate that it knows skips NULLs and ignores order.
func (x *exporter) resolveAggregate(call *plan.Invocation, args []typed) resolved {
	name := call.Function.Name
	if !call.Function.IsBuiltin() || call.Function.Supplemental {
		panic(refusal("the aggregate %s.%s", call.Function.Schema, name))
	}
	if name == "count" {
		return resolved{function: x.function(generic, name, slices.Repeat([]string{"any"}, len(args))...), args: args, result: i64}
	}
	arg := args[0]
	use := func(urn, name string, input, result dataType) resolved {
		return resolved{function: x.function(urn, name, input.name), args: []typed{x.cast(arg, input)}, result: result}
	}
	switch exact, extreme := arg.asDecimal(), name == "min" || name == "max"; {
	case name == "sum" && (arg.dataType == i16 || arg.dataType == i32):
		return use(arithmetic, name, arg.dataType, i64)
	case name == "sum" && exact.isDecimal():
		return use(decimals, name, exact, decimal(maxPrecision, exact.scale))
	case name == "sum" && arg.dataType == fp64, name == "avg" && arg.isFloat():
		return use(arithmetic, name, fp64, fp64)
	case name == "avg" && arg.isInteger():
		return use(own, name, i64, unboundedExact)
	case name == "avg" && arg.isDecimal():
		return use(own, name, arg.dataType, unboundedExact)
	case extreme && (arg.isInteger() || arg.isFloat()):
		return use(arithmetic, name, arg.dataType, arg.dataType)
	case extreme && arg.isDecimal():
		return use(decimals, name, arg.dataType, arg.dataType)
	case extreme && slices.Contains([]dataType{dateType, timeType, timestamp, timestampTZ}, arg.dataType):
		return use(datetimes, name, arg.dataType, arg.dataType)
	case extreme && arg.dataType == stringType:
		return use(own, name, stringType, stringType)
	case name == "bool_and" || name == "bool_or" || name == "every":
		return use(boolean, strings.Replace(name, "every", "bool_and", 1), boolType, boolType)
	case spreads[name] != "" && arg.isFloat():
		spread := resolved{
			function: x.function(arithmetic, spreads[name], "req", fp64.name),
			choice:   "SAMPLE", args: []typed{x.cast(arg, fp64)}, result: fp64,
		}
		if strings.HasSuffix(name, "_pop") {
			spread.choice = "POPULATION"
		}
		return spread
	}
	panic(refusal("the aggregate %s%v", name, plan.TypesOf(call.Args)))
}

func (x *exporter) aggregate(n *plan.Aggregate) *relation {
	if n.Groupings != nil {
		panic(refusal("GROUPING"))
	}
	in := x.relation(n.Input)
	node := &pb.AggregateRel{Input: in.rel}
	out := &relation{rel: &pb.Rel{RelType: &pb.Rel_Aggregate{Aggregate: node}}, columns: n.Output()}
	all := new(pb.AggregateRel_Grouping)
	for i, key := range x.exprs(in, plan.ItemExprs(n.Keys)) {
		node.GroupingExpressions, out.types = append(node.GroupingExpressions, key.expr), append(out.types, key.dataType)
		all.ExpressionReferences = append(all.ExpressionReferences, uint32(i))
	}
	if n.Sets == nil {
		node.Groupings = append(node.Groupings, all)
	}
	for _, set := range n.Sets {
		grouping := new(pb.AggregateRel_Grouping)
		for _, key := range set {
			grouping.ExpressionReferences = append(grouping.ExpressionReferences, uint32(key))
		}
		node.Groupings = append(node.Groupings, grouping)
	}
	for _, call := range n.Calls {
		f := x.resolveAggregate(call, x.exprs(in, call.Args))
		measure := &pb.AggregateRel_Measure{Measure: &pb.AggregateFunction{
			FunctionReference: f.function, Arguments: f.arguments(), OutputType: x.protoType(f.result),
			Phase: pb.AggregationPhase_AGGREGATION_PHASE_INITIAL_TO_RESULT, Invocation: invocationOf(call), Sorts: x.sortFields(in, call.OrderBy),
		}}
		if call.Filter != nil {
			measure.Filter = x.expr(in, call.Filter).expr
		}
		node.Measures, out.types = append(node.Measures, measure), append(out.types, f.result)
	}
	if len(n.Sets) > 1 {
		// Substrait adds a column that says which set a row belongs to.
		out.columns, out.types = append(out.columns, nil), append(out.types, i32)
	}
	return x.only(out, n.Output())
}
