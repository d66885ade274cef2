package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func newBatch(columns []*plan.Column) *vector.Batch {
	return vector.NewBatch(types.Kinds(plan.TypesOf(columns))...)
}

func (x *scope) values(n *plan.Values) *flow.Source {
	source := flow.Generate(func(emit flow.Emit) error {
		out := newBatch(n.Columns)
		for rows := range slices.Chunk(n.Rows, vector.BatchRows) {
			out.Reset()
			for _, row := range rows {
				for i, e := range row {
					value, err := eval.Scalar(x.ctx, e)
					if err != nil {
						return err
					}
					out.Columns[i].AppendRow(value, 0)
				}
			}
			out.Rows = len(rows)
			if err := emit(out); err != nil {
				return err
			}
		}
		return nil
	})
	source.Rows = len(n.Rows)
	return source
}

// mapping makes a stage of a computation on batches. If a row makes it fail, the rows before that one
// are still emitted, as a LIMIT above may be content with them. That takes computing them again,
// which a volatile computation cannot afford.
func (x *scope) mapping(volatile bool, compute func(*vector.Batch) (*vector.Batch, error)) flow.Stage {
	var stage flow.Stage
	stage = func(b *vector.Batch, emit flow.Emit) error {
		out, err := compute(b)
		switch {
		case err == nil && out.Rows == 0:
			// Nothing above will see a batch, and with it a chance to notice a cancel.
			return x.Query.Err()
		case err == nil:
			return emit(out)
		case b.Rows == 1 || volatile || !eval.IsAboutData(err):
			return err
		}
		if err := stage(b.Slice(0, b.Rows/2), emit); err != nil {
			return err
		}
		return stage(b.Slice(b.Rows/2, b.Rows), emit)
	}
	return stage
}

func (x *scope) filter(in *flow.Source, input []*plan.Column, condition plan.Expr) *flow.Source {
	volatile := plan.IsVolatile(condition)
	source := in.Through(func() flow.Stage {
		program := eval.CompileFilter(x.ctx, input, condition)
		var out vector.Batch
		return program.Paced(x.mapping(volatile, func(b *vector.Batch) (*vector.Batch, error) {
			rows, err := program.Select(b)
			if err != nil || len(rows) == b.Rows {
				return b, err
			}
			out.Gather(b, rows)
			return &out, nil
		}))
	})
	source.Serial = source.Serial || volatile
	return source
}

// emitRows emits some rows of b, which are ascending, gathering them into scratch unless they are all.
func emitRows(b *vector.Batch, rows []int32, scratch *vector.Batch, emit flow.Emit) error {
	switch len(rows) {
	case 0:
		return nil
	case b.Rows:
		return emit(b)
	}
	scratch.Gather(b, rows)
	return emit(scratch)
}

func (x *scope) project(in *flow.Source, input []*plan.Column, exprs []plan.Expr) *flow.Source {
	if slices.EqualFunc(exprs, input, func(e plan.Expr, c *plan.Column) bool { return e == plan.Expr(c) }) {
		return in
	}
	volatile := slices.ContainsFunc(exprs, plan.IsVolatile)
	source := in.Through(func() flow.Stage {
		program := eval.Compile(x.ctx, input, exprs...)
		var out vector.Batch
		return program.Paced(x.mapping(volatile, func(b *vector.Batch) (_ *vector.Batch, err error) {
			out.Columns, err = program.Eval(b)
			out.Rows = b.Rows
			return &out, err
		}))
	})
	source.Rows, source.Serial = in.Rows, in.Serial || volatile
	return source
}

// serial returns a source of one part, which reads all of in through a stage.
func (x *scope) serial(in *flow.Source, stage flow.Stage) *flow.Source {
	source := flow.Generate(func(emit flow.Emit) error {
		return x.Query.Drain(in, 1, func(int) flow.Emit {
			return func(b *vector.Batch) error { return stage(b, emit) }
		})
	})
	source.Release = in.Release
	return source
}
