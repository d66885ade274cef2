package exec

import (
	"bytes"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// rowKeys turns the values of some expressions into bytes that are equal when the values are.
type rowKeys struct {
	program *eval.Program
	types   []*types.Type
	values  []*vector.Vector
	scratch []vector.Vector
}

func (x *scope) rowKeys(input []*plan.Column, keys []plan.Expr) *rowKeys {
	return &rowKeys{
		program: eval.Compile(x.ctx, input, keys...),
		types:   plan.TypesOf(keys),
		scratch: make([]vector.Vector, len(keys)),
	}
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
			current = keys.appendKey(current[:0], row)
			if !bytes.Equal(current, previous) {
				rows = append(rows, int32(row))
				previous, current = current, previous
			}
		}
		return emitRows(b, rows, &out, emit)
	}
}
