package substrait

import (
	"slices"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The exporter writes every type as nullable. But a call's output type must be the one that its
// declaration derives, which for most scalar functions mirrors the arguments. This pass follows
// nullability from the reads up to the root, and corrects the types on the way.

// neverNull lists the functions that are declared with an output that is not nullable.
var neverNull = []string{
	"count", "first_value", "last_value", "is_null", "is_not_null", "is_true", "is_not_true", "is_false",
	"is_not_false", "is_distinct_from", "is_not_distinct_from",
}

// fields says which columns of a relation are nullable.
type fields []bool

func setNullable(t *pb.Type, nullable bool) bool {
	value := pb.Type_NULLABILITY_REQUIRED
	if nullable {
		value = pb.Type_NULLABILITY_NULLABLE
	}
	wrapper := t.ProtoReflect()
	kind := wrapper.Get(wrapper.WhichOneof(wrapper.Descriptor().Oneofs().Get(0))).Message()
	kind.Set(kind.Descriptor().Fields().ByName("nullability"), protoreflect.ValueOfEnum(value.Number()))
	return nullable
}

func allNullable(count int) fields { return slices.Repeat(fields{true}, count) }

func (x *exporter) deriveRelation(rel *pb.Rel) fields {
	switch r := rel.RelType.(type) {
	case *pb.Rel_Read:
		return x.deriveRead(r.Read)
	case *pb.Rel_Filter:
		in := x.deriveRelation(r.Filter.Input)
		x.derive(in, r.Filter.Condition)
		return in
	case *pb.Rel_Sort:
		in := x.deriveRelation(r.Sort.Input)
		x.deriveSorts(in, r.Sort.Sorts)
		return in
	case *pb.Rel_Fetch:
		x.derive(nil, r.Fetch.OffsetExpr, r.Fetch.CountExpr)
		return x.deriveRelation(r.Fetch.Input)
	case *pb.Rel_Project:
		return x.deriveProject(r.Project)
	case *pb.Rel_Cross:
		return slices.Concat(x.deriveRelation(r.Cross.Left), x.deriveRelation(r.Cross.Right))
	case *pb.Rel_Join:
		return x.deriveJoin(r.Join)
	case *pb.Rel_Aggregate:
		return x.deriveAggregate(r.Aggregate)
	}
	return x.deriveSet(rel.GetSet())
}

// deriveRead makes the rows of a virtual table match its schema, in which all is nullable.
func (x *exporter) deriveRead(read *pb.ReadRel) fields {
	for _, row := range read.GetVirtualTable().GetExpressions() {
		for i, cell := range row.Fields {
			switch {
			case cell.GetLiteral() != nil:
				cell.GetLiteral().Nullable = true
			case !x.derive(nil, cell):
				row.Fields[i] = castTo(cell, read.BaseSchema.Struct.Types[i])
			}
		}
	}
	return allNullable(len(read.BaseSchema.Struct.Types))
}

func (x *exporter) deriveProject(project *pb.ProjectRel) (out fields) {
	in := x.deriveRelation(project.Input)
	all := slices.Clone(in)
	for _, e := range project.Expressions {
		all = append(all, x.derive(in, e))
	}
	for _, position := range project.Common.GetEmit().OutputMapping {
		out = append(out, all[position])
	}
	return out
}

func (x *exporter) deriveJoin(join *pb.JoinRel) fields {
	left, right := x.deriveRelation(join.Left), x.deriveRelation(join.Right)
	x.derive(slices.Concat(left, right), join.Expression)
	if join.Type == pb.JoinRel_JOIN_TYPE_RIGHT || join.Type == pb.JoinRel_JOIN_TYPE_OUTER {
		left = allNullable(len(left))
	}
	if join.Type == pb.JoinRel_JOIN_TYPE_LEFT || join.Type == pb.JoinRel_JOIN_TYPE_OUTER {
		right = allNullable(len(right))
	}
	return slices.Concat(left, right)
}

func (x *exporter) deriveAggregate(aggregate *pb.AggregateRel) (out fields) {
	in := x.deriveRelation(aggregate.Input)
	for i, key := range aggregate.GroupingExpressions {
		sometimesAbsent := slices.ContainsFunc(aggregate.Groupings, func(set *pb.AggregateRel_Grouping) bool {
			return !slices.Contains(set.ExpressionReferences, uint32(i))
		})
		out = append(out, x.derive(in, key) || sometimesAbsent)
	}
	for _, measure := range aggregate.Measures {
		call := measure.Measure
		x.derive(in, measure.Filter)
		x.deriveArguments(in, call.Arguments)
		x.deriveSorts(in, call.Sorts)
		out = append(out, setNullable(call.OutputType, x.canBeNull(call.FunctionReference)))
	}
	if len(aggregate.Groupings) > 1 {
		out = append(out, false) // The number of the grouping set.
	}
	return out
}

func (x *exporter) deriveSet(set *pb.SetRel) fields {
	out := x.deriveRelation(set.Inputs[0])
	for _, input := range set.Inputs[1:] {
		for i, nullable := range x.deriveRelation(input) {
			switch set.Op {
			case pb.SetRel_SET_OP_UNION_ALL:
				out[i] = out[i] || nullable
			case pb.SetRel_SET_OP_INTERSECTION_MULTISET, pb.SetRel_SET_OP_INTERSECTION_MULTISET_ALL:
				out[i] = out[i] && nullable
			}
		}
	}
	return out
}

// derive corrects the types in expressions, which may be nil, and reports whether any is nullable.
func (x *exporter) derive(in fields, exprs ...*pb.Expression) (nullable bool) {
	for _, e := range exprs {
		nullable = x.deriveOne(in, e) || nullable
	}
	return nullable
}

func (x *exporter) deriveOne(in fields, expr *pb.Expression) bool {
	switch e := expr.GetRexType().(type) {
	case *pb.Expression_Literal_:
		return e.Literal.Nullable
	case *pb.Expression_Selection:
		return in[e.Selection.GetDirectReference().GetStructField().Field]
	case *pb.Expression_Cast_:
		return setNullable(e.Cast.Type, x.derive(in, e.Cast.Input))
	case *pb.Expression_SingularOrList_:
		nullable := x.derive(in, e.SingularOrList.Value)
		return x.derive(in, e.SingularOrList.Options...) || nullable
	case *pb.Expression_IfThen_:
		nullable := x.derive(in, e.IfThen.Else)
		for _, clause := range e.IfThen.Ifs {
			x.derive(in, clause.If)
			nullable = x.derive(in, clause.Then) || nullable
		}
		return nullable
	case *pb.Expression_ScalarFunction_:
		call := e.ScalarFunction
		return setNullable(call.OutputType, x.deriveArguments(in, call.Arguments) && x.canBeNull(call.FunctionReference))
	case *pb.Expression_WindowFunction_:
		call := e.WindowFunction
		x.deriveArguments(in, call.Arguments)
		x.deriveSorts(in, call.Sorts)
		x.derive(in, call.Partitions...)
		for _, bound := range []*pb.Expression_WindowFunction_Bound{call.LowerBound, call.UpperBound} {
			x.derive(in, bound.GetPreceding().GetOffsetExpr(), bound.GetFollowing().GetOffsetExpr())
		}
		return setNullable(call.OutputType, x.canBeNull(call.FunctionReference))
	}
	return false
}

func (x *exporter) deriveArguments(in fields, args []*pb.FunctionArgument) (nullable bool) {
	for _, arg := range args {
		nullable = x.derive(in, arg.GetValue()) || nullable
	}
	return nullable
}

func (x *exporter) deriveSorts(in fields, sorts []*pb.SortField) {
	for _, field := range sorts {
		x.derive(in, field.Expr)
	}
}

func (x *exporter) canBeNull(function uint32) bool {
	name, _, _ := strings.Cut(x.plan.Extensions[function-1].GetExtensionFunction().Name, ":")
	return !slices.Contains(neverNull, name)
}
