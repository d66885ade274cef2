package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// setCall is one worker's instance of a set-returning call. A plain expression is a set of one.
type setCall struct {
	plan.TableCall
	program *eval.Program
	values  []*vector.Vector
	// function and site are nil for a plain expression.
	function *function.Function
	site     *function.Call
	shaped   *vector.Batch
	record   types.Row
}

func (x *scope) newSetCall(input []*plan.Column, call plan.TableCall) *setCall {
	s := &setCall{TableCall: call, shaped: newBatch(call.Columns)}
	if !plan.ReturnsSet(call.Expr) {
		s.program = eval.Compile(x.ctx, input, call.Expr)
		return s
	}
	e := call.Expr.(*plan.Call)
	s.program = eval.Compile(x.ctx, input, e.Args...)
	s.function, s.site = e.Function, eval.NewCall(x.ctx, e)
	return s
}

func (s *setCall) load(b *vector.Batch) (err error) {
	s.values, err = s.program.Eval(b)
	if s.site != nil {
		s.site.Args, s.site.Rows = s.values, b.Rows
	}
	return err
}

// run emits the set for one row of the loaded batch, with a column for each of s.Columns.
func (s *setCall) run(row int, emit flow.Emit) error {
	if s.function == nil {
		return s.emitValues(&vector.Batch{Columns: []*vector.Vector{s.values[0].Slice(row, row+1)}, Rows: 1}, emit)
	}
	if !s.function.CalledOnNull && slices.ContainsFunc(s.values, func(v *vector.Vector) bool { return v.IsNull(row) }) {
		return nil
	}
	return s.function.Set(s.site, row, func(b *vector.Batch) error {
		switch {
		case b.Rows == 0:
			return nil
		case s.function.Result != types.Record && !s.function.YieldsFields:
			return s.emitValues(b, emit)
		case s.Expand:
			return s.emitFitted(b, emit)
		}
		s.shaped.Reset()
		for ; s.shaped.Rows < b.Rows; s.shaped.Rows++ {
			eval.AppendRow(s.shaped.Columns[0], s.site.Result, s.site.Columns, b.Columns, s.shaped.Rows)
		}
		return emit(s.shaped)
	})
}

// emitValues emits a batch of one column, spreading its records if that is wanted.
func (s *setCall) emitValues(b *vector.Batch, emit flow.Emit) error {
	if !s.Expand {
		return emit(b)
	}
	s.shaped.Reset()
	for row := range b.Rows {
		if b.Columns[0].IsNull(row) {
			padWithNulls(s.shaped, row+1)
			continue
		}
		s.record.Unpack(s.Expr.Type(), b.Columns[0].Bytes(row))
		sameType := func(f types.Field, c *plan.Column) bool { return f.Type.OID == c.Of.OID }
		if !slices.EqualFunc(s.record.Fields, s.Columns, sameType) {
			return pgerr.New(pgerr.DatatypeMismatch, "function return row and query-specified return row do not match")
		}
		for i, column := range s.shaped.Columns {
			column.AppendRow(&s.record.Values[i], 0)
		}
		s.shaped.Rows++
	}
	return s.emitFitted(s.shaped, emit)
}

// emitFitted applies the modifiers of a column definition list.
func (s *setCall) emitFitted(b *vector.Batch, emit flow.Emit) error {
	fitted := vector.Batch{Columns: slices.Clone(b.Columns), Rows: b.Rows}
	for i, column := range s.Columns {
		if column.Mod != types.NoMod {
			fitted.Columns[i] = vector.New(column.Of.Kind)
			if err := column.Of.Modifier.Apply(b.Columns[i], column.Mod, false, fitted.Columns[i]); err != nil {
				return err
			}
		}
	}
	return emit(&fitted)
}

func padWithNulls(b *vector.Batch, rows int) {
	for ; b.Rows < rows; b.Rows++ {
		for _, column := range b.Columns {
			column.AppendNull()
		}
	}
}

// setCalls are calls that advance in step.
type setCalls []*setCall

func (x *scope) newSetCalls(input []*plan.Column, list []plan.TableCall) setCalls {
	calls := make(setCalls, len(list))
	for i, call := range list {
		calls[i] = x.newSetCall(input, call)
	}
	return calls
}

func (calls setCalls) load(b *vector.Batch) error {
	for _, call := range calls {
		if err := call.load(b); err != nil {
			return err
		}
	}
	return nil
}

// runSets emits the sets of one row side by side, the shorter padded with NULLs. A lone set streams.
func (x *scope) runSets(calls setCalls, row int, emit flow.Emit) error {
	if len(calls) == 1 {
		return calls[0].run(row, emit)
	}
	held := x.newAccount(new(flow.Stats))
	defer held.release()
	var zipped vector.Batch
	sets := make([]*vector.Batch, len(calls))
	for i, call := range calls {
		set, before := newBatch(call.Columns), held.held
		err := call.run(row, func(b *vector.Batch) error {
			set.Append(b, 0, b.Rows)
			return held.must(before + set.Footprint())
		})
		if err != nil {
			return err
		}
		sets[i], zipped.Rows = set, max(zipped.Rows, set.Rows)
	}
	for _, set := range sets {
		padWithNulls(set, zipped.Rows)
		zipped.Columns = append(zipped.Columns, set.Columns...)
	}
	return flow.Split(&zipped, emit)
}

func (x *scope) functionScan(n *plan.FunctionScan) *flow.Source {
	return flow.Generate(func(emit flow.Emit) error {
		calls := x.newSetCalls(nil, n.Calls)
		if err := calls.load(&vector.Batch{Rows: 1}); err != nil {
			return err
		}
		if n.Ordinality == nil {
			return x.runSets(calls, 0, emit)
		}
		var out vector.Batch
		ordinals, count := vector.New(vector.Int), int64(0)
		return x.runSets(calls, 0, func(b *vector.Batch) error {
			ordinals.Resize(b.Rows)
			for i := range ordinals.Ints {
				count++
				ordinals.Ints[i] = count
			}
			out.Columns, out.Rows = append(append(out.Columns[:0], b.Columns...), ordinals), b.Rows
			return emit(&out)
		})
	})
}

func (x *scope) projectSet(n *plan.ProjectSet, in *flow.Source) *flow.Source {
	list := make([]plan.TableCall, len(n.Sets))
	for i, set := range n.Sets {
		list[i] = plan.TableCall{Expr: set.Expr, Columns: []*plan.Column{set.Column}}
	}
	source := in.Through(func() flow.Stage {
		calls := x.newSetCalls(n.Input.Output(), list)
		out := newExpansion(n.Input.Output(), plan.ItemColumns(n.Sets), n.Output())
		return func(b *vector.Batch, emit flow.Emit) error {
			if err := calls.load(b); err != nil {
				return err
			}
			return out.expand(b, emit, func(row int, add flow.Emit) error { return x.runSets(calls, row, add) })
		}
	})
	source.Serial = source.Serial || slices.ContainsFunc(plan.ItemExprs(n.Sets), plan.IsVolatile)
	return source
}
