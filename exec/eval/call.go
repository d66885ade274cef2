package eval

import (
	"cmp"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/overflow"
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
	if e.Body == nil && e.Function.RunsStatements {
		op = copying(op)
		c.meter.stepwise = c.meter.stepwise || e.Function.Volatility == function.Volatile
	}
	if e.Function.Volatility == function.Volatile {
		return op
	}
	return onceIfConstant(op)
}

// copying wraps an operation that copies its arguments to the heap.
func copying(op operation) operation {
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		if !overflow.HoldsAny(args) {
			return op(args, rows)
		}
		copied, err := overflow.OnHeap(&vector.Batch{Columns: args, Rows: rows})
		if err != nil {
			return nil, err
		}
		return op(copied.Columns, rows)
	}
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
		return call.Out, overflow.Derive(call.Out, args, func() error { return kernel(call) })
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
		return out, overflow.Derive(out, args, func() error { return e.Result.Modifier.Apply(converted, e.Mod, e.Explicit, out) })
	}
}

func (c *compiler) castThroughText(from *types.Type, e *plan.Cast) operation {
	var text []byte
	env := c.ctx.Env
	if e.Result == types.Text {
		return c.rowByRow(vector.Bytes, func(args []*vector.Vector, row int, out *vector.Vector) error {
			if args[0].IsNull(row) {
				out.AppendNull()
			} else {
				out.EndBytes(from.Codec.Format(env, out.BeginBytes(), args[0], row))
			}
			return nil
		})
	}
	return copying(c.rowByRow(e.Result.Kind, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if args[0].IsNull(row) {
			out.AppendNull()
			return nil
		}
		text = from.Codec.Format(env, text[:0], args[0], row)
		return e.Result.Codec.Parse(env, text, types.NoMod, out)
	}))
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

// rowByRow makes an operation of a function that appends one row. Such rows can be costly,
// so after each it looks for a cancel.
func (c *compiler) rowByRow(kind vector.Kind, f rowFunc) operation {
	out, q := vector.New(kind), c.ctx.Query
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		out.Reset()
		return out, overflow.Derive(out, args, func() error {
			for row := range rows {
				if err := cmp.Or(f(args, row, out), q.Err()); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// perRow is rowByRow for rows that can be far larger than their arguments. After each it looks at the memory that is free.
func (c *compiler) perRow(kind vector.Kind, f rowFunc) operation {
	budget := c.ctx.Memory
	return c.rowByRow(kind, func(args []*vector.Vector, row int, out *vector.Vector) error {
		if err := f(args, row, out); err != nil || overflow.Holds(out.Data) {
			return err
		}
		return budget.Afford(len(out.Data))
	})
}
