package substrait

import (
	"slices"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// window writes each call as an expression in a projection, the form that most consumers read.
func (x *exporter) window(n *plan.Window) *relation {
	in := x.relation(n.Input)
	// A GROUPS offset counts peer groups, so it is a RANGE offset over their dense_rank.
	groupNumbers := map[int]*plan.Column{}
	for _, call := range n.Calls {
		if countsGroups(call) && groupNumbers[call.OrderKeys] == nil {
			number := &plan.Column{Of: types.Int8}
			rank := x.over(in, n, resolved{function: x.function(arithmetic, "dense_rank"), result: i64}, x.sortFields(in, n.Order[:call.OrderKeys]))
			x.setFrame(rank, in, plan.DefaultFrame, i64)
			in = project(in, append(slices.Clip(in.columns), number), append(x.exprs(in, plan.Exprs(in.columns)), rank))
			groupNumbers[call.OrderKeys] = number
		}
	}
	values := x.exprs(in, plan.Exprs(n.Keep))
	for _, call := range n.Calls {
		order := n.Order[:call.OrderKeys]
		if countsGroups(call) {
			order = []plan.SortKey{{Expr: groupNumbers[call.OrderKeys]}}
		}
		values = append(values, x.windowCall(in, n, call, order))
	}
	return project(in, n.Output(), values)
}

func hasOffset(frame plan.Frame) bool { return frame.Start.Offset != nil || frame.End.Offset != nil }

func usesFrame(call *plan.WindowCall) bool {
	return !call.Function.IsWindow() || call.Function.Window.ReadsFrame()
}

func countsGroups(call *plan.WindowCall) bool {
	return call.Frame.Mode == plan.Groups && hasOffset(call.Frame) && usesFrame(call)
}

func (x *exporter) over(in *relation, n *plan.Window, f resolved, sorts []*pb.SortField) typed {
	call := &pb.Expression_WindowFunction{
		FunctionReference: f.function, Arguments: f.arguments(), OutputType: x.protoType(f.result), Sorts: sorts,
		Phase: pb.AggregationPhase_AGGREGATION_PHASE_INITIAL_TO_RESULT, Invocation: pb.AggregateFunction_AGGREGATION_INVOCATION_ALL,
	}
	for _, key := range n.Partition {
		call.Partitions = append(call.Partitions, x.expr(in, key.Expr).expr)
	}
	return typed{&pb.Expression{RexType: &pb.Expression_WindowFunction_{WindowFunction: call}}, f.result}
}

func (x *exporter) windowCall(in *relation, n *plan.Window, call *plan.WindowCall, order []plan.SortKey) typed {
	frame := call.Frame
	if !usesFrame(call) {
		frame = plan.DefaultFrame
	}
	switch {
	case frame.Exclusion != plan.ExcludeNothing:
		panic(refusal("EXCLUDE %s", frame.Exclusion))
	case call.Function.Supplemental:
		panic(refusal("the function %s", call.Function.Name))
	case call.IgnoreNulls:
		panic(refusal("IGNORE NULLS"))
	case call.OrderBy != nil:
		panic(refusal("ORDER BY or WITHIN GROUP in the window call %s", call.Function.Name))
	}
	if len(order) == 0 && frame.Mode != plan.Rows {
		// All rows are peers, and consumers refuse RANGE with no sort key.
		frame = plan.Frame{Mode: plan.Rows, End: plan.Bound{Kind: plan.UnboundedFollowing}}
	}
	sorts, offsetType := x.sortFields(in, order), i64
	if frame.Mode != plan.Rows && hasOffset(frame) {
		key := x.rangeKey(in, x.expr(in, order[0].Expr), frame)
		sorts, offsetType = []*pb.SortField{sortField(key, order[0])}, key.dataType
	}
	out := x.over(in, n, x.resolveWindow(in, call), sorts)
	out.expr.GetWindowFunction().Invocation = invocationOf(&call.Invocation)
	x.setFrame(out, in, frame, offsetType)
	return out
}

func (x *exporter) resolveWindow(in *relation, call *plan.WindowCall) resolved {
	args := x.exprs(in, call.Args)
	if call.Filter != nil {
		// A window function has no filter, but these aggregates skip NULLs.
		if len(args) == 0 {
			args = []typed{bigint(1)}
		}
		args[0] = x.ifThen(x.expr(in, call.Filter), args[0], x.null(args[0].dataType))
	}
	if !call.Function.IsWindow() {
		return x.resolveAggregate(&call.Invocation, args)
	}
	name := call.Function.Name
	if !call.Function.Window.ReturnsValue() {
		return resolved{function: x.function(arithmetic, name, signature(args)...), args: args, result: mustTypeOf(call.Output.Of, types.NoMod)}
	}
	if len(args) == 3 {
		pair := x.alike([]typed{args[0], args[2]})
		args[0], args[2] = pair[0], pair[1]
	}
	return resolved{function: x.function(arithmetic, name, []string{"any", "i32", "any"}[:len(args)]...), args: args, result: args[0].dataType}
}

// rangeKey casts the sort key to a type that the frame's offsets add to and subtract from.
func (x *exporter) rangeKey(in *relation, key typed, frame plan.Frame) typed {
	to := key.dataType
	switch {
	case key.isInteger():
		to = i64
	case key.isFloat():
		to = fp64
	case key.dataType == dateType:
		to = timestamp
	case key.dataType != timestamp && key.dataType != timestampTZ && !key.isDecimal():
		panic(refusal("a RANGE offset on a key of type %s", key.name))
	}
	for _, bound := range []plan.Bound{frame.Start, frame.End} {
		if bound.Offset == nil {
			continue
		}
		switch offset := x.expr(in, bound.Offset); {
		case to.isDecimal():
			to = widest(to, offset.dataType)
		case offset.dataType == anyInterval:
			panic(refusal("a RANGE offset that may mix months with days or hours"))
		case to == timestampTZ && !x.inUTC() && (offset.dataType == yearInterval || offset.expr.GetLiteral().GetIntervalDayToSecond().GetDays() != 0):
			panic(refusal("a RANGE offset of days or months in the session's time zone"))
		}
	}
	return x.cast(key, to)
}

func (x *exporter) setFrame(call typed, in *relation, frame plan.Frame, key dataType) {
	f := call.expr.GetWindowFunction()
	if f.BoundsType = pb.Expression_WindowFunction_BOUNDS_TYPE_RANGE; frame.Mode == plan.Rows {
		f.BoundsType = pb.Expression_WindowFunction_BOUNDS_TYPE_ROWS
	}
	f.LowerBound, f.UpperBound = x.bound(in, frame.Start, key), x.bound(in, frame.End, key)
}

func (x *exporter) bound(in *relation, b plan.Bound, key dataType) *pb.Expression_WindowFunction_Bound {
	out := new(pb.Expression_WindowFunction_Bound)
	constant, _ := b.Offset.(*plan.Const)
	switch {
	case b.Kind == plan.CurrentRow || constant != nil && isZeroOffset(constant):
		out.Kind = &pb.Expression_WindowFunction_Bound_CurrentRow_{CurrentRow: &pb.Expression_WindowFunction_Bound_CurrentRow{}}
		return out
	case b.Offset == nil:
		out.Kind = &pb.Expression_WindowFunction_Bound_Unbounded_{Unbounded: &pb.Expression_WindowFunction_Bound_Unbounded{}}
		return out
	}
	// An integer is written twice: older consumers read only the plain number.
	offset, plain := x.expr(in, b.Offset), int64(0)
	switch {
	case constant != nil && offset.isInteger():
		plain = constant.Value.Ints[0]
		offset = bigint(plain)
	case constant != nil && offset.isDecimal():
	case offset.isInteger() || offset.isDecimal():
		offset = x.cast(offset, key)
	}
	if b.Kind == plan.Preceding {
		out.Kind = &pb.Expression_WindowFunction_Bound_Preceding_{Preceding: &pb.Expression_WindowFunction_Bound_Preceding{Offset: plain, OffsetExpr: offset.expr}}
	} else {
		out.Kind = &pb.Expression_WindowFunction_Bound_Following_{Following: &pb.Expression_WindowFunction_Bound_Following{Offset: plain, OffsetExpr: offset.expr}}
	}
	return out
}

// isZeroOffset also refuses the constants that no frame may have.
func isZeroOffset(offset *plan.Const) bool {
	if offset.Value.IsNull(0) {
		pgerr.Abort(pgerr.New(pgerr.NullValueNotAllowed, "frame offset must not be null"))
	}
	zero := vector.New(offset.Value.Kind)
	zero.AppendNull() // which leaves a zero beneath it
	sign := vector.Compare(offset.Value, 0, zero, 0)
	if sign < 0 {
		pgerr.Abort(pgerr.New(pgerr.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function"))
	}
	return sign == 0
}
