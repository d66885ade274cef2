package exec

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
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

func (x *scope) filter(n *plan.Filter, in *flow.Source) *flow.Source {
	volatile := plan.IsVolatile(n.Condition)
	source := in.Through(func() flow.Stage {
		program := eval.CompileFilter(x.ctx, n.Input.Output(), n.Condition)
		var out vector.Batch
		return x.mapping(volatile, func(b *vector.Batch) (*vector.Batch, error) {
			rows, err := program.Select(b)
			if err != nil || len(rows) == b.Rows {
				return b, err
			}
			out.Gather(b, rows)
			return &out, nil
		})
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
	volatile := slices.ContainsFunc(exprs, plan.IsVolatile)
	source := in.Through(func() flow.Stage {
		program := eval.Compile(x.ctx, input, exprs...)
		var out vector.Batch
		return x.mapping(volatile, func(b *vector.Batch) (_ *vector.Batch, err error) {
			out.Columns, err = program.Eval(b)
			out.Rows = b.Rows
			return &out, err
		})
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

// rowKeys turns the values of some expressions into bytes that are equal when the values are.
type rowKeys struct {
	program *eval.Program
	types   []*types.Type
	values  []*vector.Vector
	scratch []vector.Vector
}

func (x *scope) rowKeys(input []*plan.Column, keys []plan.Expr) *rowKeys {
	return &rowKeys{program: eval.Compile(x.ctx, input, keys...), types: plan.TypesOf(keys), scratch: make([]vector.Vector, len(keys))}
}

func (k *rowKeys) load(b *vector.Batch) error {
	values, err := k.program.Eval(b)
	k.values = k.values[:0]
	for i := 0; err == nil && i < len(values); i++ {
		k.values = append(k.values, k.types[i].Comparable(values[i], &k.scratch[i]))
	}
	return err
}

func (k *rowKeys) appendKey(dst []byte, row int) []byte {
	for _, v := range k.values {
		dst = v.AppendKey(dst, row, vector.Direction{})
	}
	return dst
}

func (x *scope) distinct(n *plan.Distinct, in *flow.Source) *flow.Source {
	return x.serial(in, firstOfEachRun(x.rowKeys(n.Input.Output(), n.Keys)))
}

// firstOfEachRun is a stage that drops the rows whose keys equal those of the row before.
func firstOfEachRun(keys *rowKeys) flow.Stage {
	var previous, current []byte
	var rows []int32
	var out vector.Batch
	return func(b *vector.Batch, emit flow.Emit) error {
		if err := keys.load(b); err != nil {
			return err
		}
		rows = rows[:0]
		for row := range b.Rows {
			if current = keys.appendKey(current[:0], row); !bytes.Equal(current, previous) {
				rows, previous, current = append(rows, int32(row)), current, previous
			}
		}
		return emitRows(b, rows, &out, emit)
	}
}

// limitValue evaluates LIMIT or OFFSET; absent stands for no clause and for NULL.
func (x *scope) limitValue(e plan.Expr, absent int, negative *pgerr.Error) (int, error) {
	if e == nil {
		return absent, nil
	}
	value, err := eval.Scalar(x.ctx, e)
	switch {
	case err != nil || value.IsNull(0):
		return absent, err
	case value.Ints[0] < 0:
		return 0, negative
	}
	return int(min(value.Ints[0], unlimited)), nil
}

// unlimited is more rows than any query yields, and can be added to itself.
const unlimited = math.MaxInt / 2

var (
	errNegativeOffset = pgerr.New(pgerr.InvalidRowCountInResultOffsetClause, "OFFSET must not be negative")
	errNegativeLimit  = pgerr.New(pgerr.InvalidRowCountInLimitClause, "LIMIT must not be negative")
)

func (x *scope) limit(n *plan.Limit) (*flow.Source, error) {
	skip, err := x.limitValue(n.Offset, 0, errNegativeOffset)
	if err != nil {
		return nil, err
	}
	count, err := x.limitValue(n.Count, unlimited, errNegativeLimit)
	if err != nil || count == 0 {
		return flow.OfBatches(), err
	}
	in, err := x.openFirst(n, skip+count)
	if err != nil {
		return nil, err
	}
	var ties *rowKeys
	var last, current []byte
	if n.Ties != nil {
		ties = x.rowKeys(n.Input.Output(), n.Ties)
	}
	var out vector.Batch
	stop := newStop()
	limited := x.serial(in, func(b *vector.Batch, emit flow.Emit) error {
		lo := min(skip, b.Rows)
		hi := min(lo+count, b.Rows)
		skip, count = skip-lo, count-(hi-lo)
		done := count == 0
		if done && ties != nil {
			if err := ties.load(b); err != nil {
				return err
			}
			if last == nil {
				last = ties.appendKey(nil, hi-1)
			}
			for ; hi < b.Rows; hi++ {
				if current = ties.appendKey(current[:0], hi); !bytes.Equal(current, last) {
					break
				}
			}
			done = hi < b.Rows
		}
		if out.View(b, lo, hi); hi > lo {
			if err := emit(&out); err != nil {
				return err
			}
		}
		if done {
			return stop
		}
		return nil
	})
	source := flow.Generate(func(emit flow.Emit) error { return unlessStopped(limited.Each(emit), stop) })
	source.Release = in.Release
	return source, nil
}

func unlessStopped(err, stop error) error {
	if errors.Is(err, stop) {
		return nil
	}
	return err
}

// openFirst opens the input of a Limit, letting a Sort keep only the rows that can be asked for.
func (x *scope) openFirst(n *plan.Limit, rows int) (*flow.Source, error) {
	sort, ok := n.Input.(*plan.Sort)
	if !ok || n.Ties != nil || rows >= unlimited {
		return x.open(n.Input)
	}
	return x.Profile.observe(sort, func() (*flow.Source, error) {
		in, err := x.open(sort.Input)
		if err != nil {
			return nil, err
		}
		return x.sort(sort, in, rows)
	})
}
