package eval

import (
	"cmp"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// NewCall returns the call site that a kernel is given for e.
func NewCall(ctx *Context, e *plan.Call) *function.Call {
	call := newSite(ctx, plan.TypesOf(e.Args), e.Result)
	call.Columns, call.Spread = e.Fields, e.Spread
	return call
}

func newSite(ctx *Context, args []*types.Type, result *types.Type) *function.Call {
	return &function.Call{
		Context: ctx.Context, Env: ctx.Env, Memory: ctx.Memory, Session: ctx.Session,
		ArgTypes: args, Result: result, Out: vector.New(result.Kind),
	}
}

func (c *compiler) call(e *plan.Call) operation {
	op := invoke(NewCall(c.ctx, e), e.Function.Scalar, e.Function.CalledOnNull)
	if e.Body != nil {
		op = c.inlined(e)
	}
	if e.Body == nil && e.Function.RunsStatements && e.Function.Volatility == function.Volatile {
		c.meter.stepwise = true
	}
	if e.Function.Volatility == function.Volatile {
		return op
	}
	return onceIfConstant(op)
}

// invoke runs a kernel at one call site.
func invoke(call *function.Call, kernel function.Kernel, calledOnNull bool) operation {
	var nulls []bool
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		call.Args, call.Rows = args, rows
		if !calledOnNull {
			call.Nulls = anyNull(args, &nulls)
		}
		call.Out.Reset()
		return call.Out, kernel(call)
	}
}

// anyNull marks the rows where some vector is NULL, using scratch only if several have NULLs.
func anyNull(args []*vector.Vector, scratch *[]bool) []bool {
	var nulls []bool
	for _, arg := range args {
		switch {
		case !arg.MayHaveNulls():
		case nulls == nil:
			nulls = arg.Nulls
		default:
			*scratch = alloc.Resize(*scratch, len(nulls))
			simd.Or(*scratch, nulls, arg.Nulls)
			nulls = *scratch
		}
	}
	return nulls
}

// onceIfConstant computes one row, and repeats it, for a batch in which no argument varies.
// That serves parameters, outer columns and stable functions, which the planner cannot fold.
func onceIfConstant(op operation) operation {
	var firsts []*vector.Vector
	var out vector.Vector
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		for _, arg := range args {
			if !arg.Constant {
				return op(args, rows)
			}
		}
		if rows <= 1 {
			return op(args, rows)
		}
		for i, arg := range args {
			if i == len(firsts) {
				firsts = append(firsts, new(vector.Vector))
			}
			firsts[i].View(arg, 0, 1)
		}
		result, err := op(firsts, 1)
		if err != nil {
			return nil, err
		}
		out.Repeat(result, 0, rows)
		return &out, nil
	}
}

func (c *compiler) cast(e *plan.Cast) node {
	from := e.Args[0].Type()
	var convert operation
	switch e.Method {
	case plan.CastRelabel:
		if e.Mod == types.NoMod {
			return c.compile(e.Args[0])
		}
		convert = func(args []*vector.Vector, _ int) (*vector.Vector, error) { return args[0], nil }
	case plan.CastKernel:
		convert = invoke(newSite(c.ctx, []*types.Type{from}, e.Result), e.Entry.Kernel, false)
	case plan.CastText:
		convert = c.castThroughText(from, e)
	case plan.CastElements:
		return c.eager(e, onceIfConstant(c.castElements(e)))
	}
	if e.Mod != types.NoMod {
		convert = fitted(convert, e)
	}
	return c.eager(e, onceIfConstant(convert))
}

func fitted(convert operation, e *plan.Cast) operation {
	out := vector.New(e.Result.Kind)
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		converted, err := convert(args, rows)
		if err != nil {
			return nil, err
		}
		out.Reset()
		return out, e.Result.Modifier.Apply(converted, e.Mod, e.Explicit, out)
	}
}

func (c *compiler) castThroughText(from *types.Type, e *plan.Cast) operation {
	var text []byte
	out, env := vector.New(e.Result.Kind), c.ctx.Env
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		out.Reset()
		for row := range rows {
			switch {
			case args[0].IsNull(row):
				out.AppendNull()
			case e.Result == types.Text:
				out.EndBytes(from.Codec.Format(env, out.BeginBytes(), args[0], row))
			default:
				text = from.Codec.Format(env, text[:0], args[0], row)
				if err := e.Result.Codec.Parse(env, text, types.NoMod, out); err != nil {
					return nil, err
				}
			}
			if err := c.ctx.Err(); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
}

func (c *compiler) castElements(e *plan.Cast) operation {
	convert := c.over([]*plan.Column{e.ElementIn}).compile(e.Element)
	var array types.Array
	elements := vector.Batch{Columns: []*vector.Vector{&array.Elems}}
	return c.perRow(vector.Bytes, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if args[0].IsNull(row) {
			out.AppendNull()
			return nil
		}
		array.Unpack(e.ElementIn.Of, args[0].Bytes(row))
		elements.Rows = array.Elems.Len()
		converted, err := convert(&elements)
		if err == nil {
			out.EndBytes(types.PackArray(out.BeginBytes(), converted, array.Dims...))
		}
		return err
	})
}

// rowFunc appends the result for one row to out.
type rowFunc func(args []*vector.Vector, row int, out *vector.Vector) error

// perRow makes an operation of a function that appends one row. Such rows can be costly and large,
// so after each it looks for a cancel, and at the memory that is free.
func (c *compiler) perRow(kind vector.Kind, f rowFunc) operation {
	out, q := vector.New(kind), c.ctx.Query
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		out.Reset()
		for row := range rows {
			if err := f(args, row, out); err != nil {
				return nil, err
			}
			if err := cmp.Or(q.Err(), q.Memory.Afford(len(out.Data))); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
}
