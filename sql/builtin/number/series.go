package number

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

var errZeroStep = pgerr.New(pgerr.InvalidParameterValue, "step size cannot equal zero")

func registerSeries(r *function.Registry) {
	for _, t := range function.Args(types.Int4, types.Int8, types.Numeric) {
		kernel := integerSeries
		if t == types.Numeric {
			kernel = function.Yielding(numericSeries)
		}
		r.Add(&function.Function{
			Name: "generate_series", Args: function.Args(t, t), Result: t, Set: kernel, CountsUp: true,
		})
		r.Add(&function.Function{Name: "generate_series", Args: function.Args(t, t, t), Result: t, Set: kernel})
	}
}

func integerSeries(c *function.Call, row int, emit func(*vector.Batch) error) error {
	next, stop, step := c.Args[0].Ints[row], c.Args[1].Ints[row], int64(1)
	if len(c.Args) == 3 {
		step = c.Args[2].Ints[row]
	}
	// The rows after the first are counted, as the count of all of them can be 2^64.
	var further uint64
	switch {
	case step == 0:
		return errZeroStep
	case step > 0 && next <= stop:
		further = uint64(stop-next) / uint64(step)
	case step < 0 && next >= stop:
		further = uint64(next-stop) / uint64(-step)
	default:
		return nil
	}
	batch := function.Scratch[vector.Batch](c)
	if batch.Columns == nil {
		*batch = *vector.NewBatch(vector.Int)
	}
	height := uint64(vector.BatchRows)
	for ; c.Context.Err() == nil; further -= height {
		batch.Rows = int(min(further, height-1)) + 1
		batch.Columns[0].Resize(batch.Rows)
		out := batch.Columns[0].Ints
		for i := range out {
			out[i] = next
			next += step
		}
		if err := emit(batch); err != nil || further < height {
			return err
		}
	}
	return c.Context.Err()
}

func numericSeries(c *function.Call, row int, w *function.SetWriter) error {
	args := [3]numeric.Value{2: numeric.FromInt(1)}
	for i, arg := range c.Args {
		name := [...]string{"start value", "stop value", "step size"}[i]
		if args[i] = arg.Numeric(row); args[i].IsNaN() {
			return pgerr.New(pgerr.InvalidParameterValue, "%s cannot be NaN", name)
		} else if args[i].IsInf() {
			return pgerr.New(pgerr.InvalidParameterValue, "%s cannot be infinity", name)
		}
	}
	next, stop, step := args[0], args[1], args[2]
	if step.IsZero() {
		return errZeroStep
	}
	for ; numeric.Compare(next, stop) != step.Sign(); next = numeric.Add(next, step) {
		w.Columns[0].AppendNumeric(next)
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}
