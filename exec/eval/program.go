// Package eval evaluates expressions over batches. It is a part of the server, not an API.
//
// An expression compiles to a tree of nodes, each with its own reused output vector. What SQL
// evaluates lazily (CASE, COALESCE, AND, OR) runs on a batch narrowed to the rows that reach it,
// so kernels only ever see dense vectors.
package eval

import (
	"fmt"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Context is what expressions can see besides their input.
type Context struct {
	*flow.Query
	// Session is handed to kernels.
	Session function.Session
	// Params holds the statement's parameters, one row each.
	Params []*vector.Vector
	// Outer holds the columns of enclosing queries.
	Outer *Binding
	// Subquery prepares a subquery for one worker. The result maps the values of its Args to its own.
	Subquery func(e *plan.Subquery) func(args *vector.Batch) (*vector.Vector, error)
}

// Binding gives columns the values of one row, for the time that a correlated plan runs.
type Binding struct {
	Columns []*plan.Column
	Values  []*vector.Vector
	Row     int
	Parent  *Binding
}

// Program evaluates a list of expressions. It belongs to one worker.
type Program struct {
	nodes   []node
	results []*vector.Vector
	filter  *filter
	// volatile programs have side effects, and so must not see a row twice.
	volatile bool
	meter    *meter
}

// node computes one expression. The result is valid until the next call, or until in changes.
type node func(in *vector.Batch) (*vector.Vector, error)

// Compile prepares expressions over batches that have the given columns.
func Compile(ctx *Context, input []*plan.Column, exprs ...plan.Expr) *Program {
	c := newCompiler(ctx, input)
	p := &Program{nodes: c.compileAll(exprs), results: make([]*vector.Vector, len(exprs)), meter: c.meter}
	p.interleave(exprs)
	return p
}

// interleave makes the volatile expressions run a row at a time if they hold several volatile calls,
// as those see each other: currval follows nextval, and a seeded random() deals its values along the row.
func (p *Program) interleave(exprs []plan.Expr) {
	var volatile []int
	calls := 0
	for i, e := range exprs {
		before := calls
		plan.Walk(e, func(e plan.Expr) { calls += count(plan.VolatilityOf(e) == function.Volatile) })
		if calls > before {
			volatile = append(volatile, i)
		}
	}
	p.volatile = calls > 0
	if calls < 2 {
		return
	}
	nodes, outs := make([]node, len(volatile)), make([]*vector.Vector, len(volatile))
	for k, i := range volatile {
		nodes[k], outs[k] = p.nodes[i], vector.New(exprs[i].Type().Kind)
		p.nodes[i] = func(*vector.Batch) (*vector.Vector, error) { return outs[k], nil }
	}
	var one vector.Batch
	// The first of them computes all.
	p.nodes[volatile[0]] = func(in *vector.Batch) (*vector.Vector, error) {
		for _, out := range outs {
			out.Reset()
		}
		for row := range in.Rows {
			one.View(in, row, row+1)
			for k, n := range nodes {
				value, err := n(&one)
				if err == nil {
					err = overflow.AffordCopy(value)
				}
				if err != nil {
					return nil, err
				}
				outs[k].AppendRow(value, 0)
			}
		}
		return outs[0], nil
	}
}

// Eval returns a vector for each expression, valid until the next call or until in changes.
func (p *Program) Eval(in *vector.Batch) ([]*vector.Vector, error) {
	return p.results, evalAll(p.nodes, in, p.results)
}

// Failure is the error that an expression raised on one row.
type Failure struct {
	Row int
	Err error
}

// EvalDeferred is Eval for a program of one expression whose errors count only if the row is used.
// A row that fails is NULL in the result, and listed, in order. Errors that are not about the
// data, such as a cancel, are returned at once.
func (p *Program) EvalDeferred(in *vector.Batch, kind vector.Kind) (*vector.Vector, []Failure, error) {
	if !p.volatile {
		result, err := p.nodes[0](in)
		if err == nil || !IsAboutData(err) {
			return result, nil, err
		}
	}
	out := vector.New(kind)
	var failures []Failure
	var bisect func(lo, hi int) error
	bisect = func(lo, hi int) error {
		result, err := p.nodes[0](in.Slice(lo, hi))
		switch {
		case err == nil:
			out.Append(result, 0, hi-lo)
		case !IsAboutData(err):
			return err
		case hi-lo == 1:
			out.AppendNull()
			failures = append(failures, Failure{lo, err})
		default:
			if err := bisect(lo, (lo+hi)/2); err != nil {
				return err
			}
			return bisect((lo+hi)/2, hi)
		}
		return nil
	}
	step := in.Rows
	if p.volatile {
		step = 1
	}
	for lo := 0; lo < in.Rows; lo += step {
		if err := bisect(lo, lo+step); err != nil {
			return nil, nil, err
		}
	}
	return out, failures, nil
}

// IsAboutData reports whether an error comes from the values of some row.
func IsAboutData(err error) bool {
	class := pgerr.From(err).Code[:2]
	return class == "21" || class == "22"
}

// CompileFilter prepares a condition for Select.
func CompileFilter(ctx *Context, input []*plan.Column, condition plan.Expr) *Program {
	c := newCompiler(ctx, input)
	return &Program{filter: c.filter(condition), meter: c.meter}
}

// Select returns, in order, the rows for which the condition is true, valid until the next call.
func (p *Program) Select(in *vector.Batch) ([]int32, error) { return p.filter.apply(in) }

// Given returns the value of a constant or a parameter, and nil for any other expression.
func Given(ctx *Context, e plan.Expr) *vector.Vector {
	switch e := e.(type) {
	case *plan.Const:
		return e.Value
	case *plan.Param:
		return ctx.Params[e.Index]
	}
	return nil
}

// Scalar evaluates an expression that reads no input. The result has one row, and can be kept.
func Scalar(ctx *Context, e plan.Expr) (*vector.Vector, error) {
	if given := Given(ctx, e); given != nil {
		return given, nil
	}
	result, err := newCompiler(ctx, nil).compile(e)(&vector.Batch{Rows: 1})
	if err == nil {
		err = overflow.AffordCopy(result)
	}
	if err != nil {
		return nil, err
	}
	return result.Clone(), nil
}

type compiler struct {
	ctx      *Context
	input    []*plan.Column
	position map[*plan.Column]int
	meter    *meter
}

// wideInput is the number of columns from which a map finds them faster than a search.
const wideInput = 16

func newCompiler(ctx *Context, input []*plan.Column) *compiler {
	outermost := compiler{ctx: ctx, meter: &meter{height: firstHeight}}
	return outermost.over(input)
}

// over returns a compiler for a part of the same program that has other input.
func (c *compiler) over(input []*plan.Column) *compiler {
	c = &compiler{ctx: c.ctx, input: input, meter: c.meter}
	if len(input) > wideInput {
		c.position = make(map[*plan.Column]int, len(input))
		for i, column := range input {
			c.position[column] = i
		}
	}
	return c
}

func (c *compiler) find(column *plan.Column) (int, bool) {
	if c.position != nil {
		i, ok := c.position[column]
		return i, ok
	}
	for i, candidate := range c.input {
		if candidate == column {
			return i, true
		}
	}
	return 0, false
}

func (c *compiler) compileAll(exprs []plan.Expr) []node {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.compile(e)
	}
	return nodes
}

func evalAll(nodes []node, in *vector.Batch, results []*vector.Vector) (err error) {
	for i, n := range nodes {
		results[i], err = n(in)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) compile(e plan.Expr) node {
	_, isColumn := e.(*plan.Column)
	if !isColumn && (e.Type().Kind == vector.Bytes || e.Type().Kind == vector.Numeric) {
		c.meter.builds = true
	}
	switch e := e.(type) {
	case *plan.Column:
		return c.column(e)
	case *plan.Const:
		return repeat(e.Value)
	case *plan.Param:
		return repeat(c.ctx.Params[e.Index])
	case *plan.Call:
		return c.eager(e, c.call(e))
	case *plan.Cast:
		return c.cast(e)
	case *plan.Form:
		return c.form(e)
	case *plan.Case:
		return c.caseWhen(e)
	case *plan.Comparison:
		return c.comparison(e)
	case *plan.Row:
		return c.eager(e, c.makeRow(e))
	case *plan.Field:
		return c.eager(e, c.readField(e))
	case *plan.Subquery:
		run := c.ctx.Subquery(e)
		return c.eager(e, func(args []*vector.Vector, rows int) (*vector.Vector, error) {
			return run(&vector.Batch{Columns: args, Rows: rows})
		})
	}
	panic(fmt.Sprintf("cannot evaluate %T", e))
}

// operation computes a vector from those of its operands.
type operation func(args []*vector.Vector, rows int) (*vector.Vector, error)

// eager evaluates all operands of e, and then op.
func (c *compiler) eager(e plan.Expr, op operation) node {
	nodes := c.compileAll(e.Operands())
	args := make([]*vector.Vector, len(nodes))
	return func(in *vector.Batch) (*vector.Vector, error) {
		if err := evalAll(nodes, in, args); err != nil {
			return nil, err
		}
		if err := c.ctx.Err(); err != nil {
			return nil, err
		}
		result, err := op(args, in.Rows)
		if err == nil {
			c.meter.observe(result)
		}
		return result, err
	}
}

func (c *compiler) column(column *plan.Column) node {
	if i, ok := c.find(column); ok {
		return func(in *vector.Batch) (*vector.Vector, error) { return in.Columns[i], nil }
	}
	for binding := c.ctx.Outer; binding != nil; binding = binding.Parent {
		for i, candidate := range binding.Columns {
			if candidate == column {
				out := vector.New(column.Of.Kind)
				return func(in *vector.Batch) (*vector.Vector, error) {
					out.Repeat(binding.Values[i], binding.Row, in.Rows)
					return out, nil
				}
			}
		}
	}
	panic(fmt.Sprintf("column %q is not in scope", column.Name))
}

// repeat yields a constant, filling its rows once.
func repeat(value *vector.Vector) node {
	var filled, view vector.Vector
	return func(in *vector.Batch) (*vector.Vector, error) {
		if filled.Len() < in.Rows || filled.Len() == 0 {
			filled.Repeat(value, 0, max(in.Rows, 1))
		}
		view.View(&filled, 0, in.Rows)
		return &view, nil
	}
}
