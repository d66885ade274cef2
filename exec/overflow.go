package exec

import (
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// The value of an aggregate may be too large for memory, and lie in a file. Streaming operators hand it on,
// and sorts and spools keep a token for it. All others would copy it, so their inputs are made Copyable.

// passesValues reports whether an operator with one input copies no value of it unasked.
func passesValues(node plan.Node) bool {
	switch node.(type) {
	case *plan.Filter, *plan.Project, *plan.ProjectSet, *plan.Sort, *plan.Aggregate:
		return true
	}
	return false
}

// Copyable takes over in, and returns a source whose values are all on the heap. It fails at one that does not fit.
func Copyable(in *flow.Source) *flow.Source {
	return in.Map(func(b *vector.Batch, emit flow.Emit) error {
		b, err := overflow.OnHeap(b)
		if err != nil {
			return err
		}
		return emit(b)
	})
}

// parked takes over the input of a sort, and parks its values but for the keys.
func parked(in *flow.Source, keys []order.Key, parking *overflow.Parking) *flow.Source {
	return in.Map(func(b *vector.Batch, emit flow.Emit) error {
		out := parking.Park(b)
		for i := 0; out != b && i < len(keys); i++ {
			key := b.Columns[keys[i].Column]
			if err := overflow.AffordCopy(key); err != nil {
				return err
			}
			out.Columns[keys[i].Column] = key
		}
		return emit(out)
	})
}

// restored takes over in, and puts back the values that were parked.
func restored(in *flow.Source, parking *overflow.Parking) *flow.Source {
	if parking.IsEmpty() {
		return in
	}
	return in.Map(func(b *vector.Batch, emit flow.Emit) error { return parking.Restore(b, emit) })
}

// onlyValue runs a scalar subquery of one column. A value that lies in a file stays there.
func (x *scope) onlyValue(e *plan.Subquery) (*vector.Vector, error) {
	rows, err := x.openToPass(e.Plan)
	if err != nil {
		return nil, err
	}
	var only *vector.Vector
	err = x.consume(rows, func(b *vector.Batch) error {
		if only != nil || b.Rows > 1 {
			return plan.ErrTooManyRows
		}
		only = overflow.Keep(b.Columns[0])
		return nil
	})
	if only == nil {
		only = vector.OfNulls(e.Result.Kind, 1)
	}
	return only, err
}
