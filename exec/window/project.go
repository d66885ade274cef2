package window

import (
	"sync"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// faults numbers the errors with which arguments failed, so that rows can carry them as integers.
type faults struct {
	mu     sync.Mutex
	errors []error
	codes  map[string]int64
	// columns marks the columns of codes that hold any.
	columns map[int]bool
}

// maxMessages bounds the errors that are told apart by their text, which may quote the value.
const maxMessages = 1 << 16

// encode returns the column of codes for a batch of n rows.
func (f *faults) encode(column, n int, failures []eval.Failure) *vector.Vector {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.codes == nil {
		f.codes, f.columns = map[string]int64{}, map[int]bool{}
	}
	f.columns[column] = true
	codes := vector.OfNulls(vector.Int, n)
	for _, failure := range failures {
		key := string(pgerr.From(failure.Err).Code)
		if len(f.errors) < maxMessages {
			key += failure.Err.Error()
		}
		code, known := f.codes[key]
		if !known {
			code, f.errors = int64(len(f.errors)), append(f.errors, failure.Err)
			f.codes[key] = code
		}
		codes.Ints[failure.Row], codes.Nulls[failure.Row] = code, false
	}
	return codes
}

func (f *faults) errorOf(code int64) error { return f.errors[code] }

// project returns the carried columns of in. A column of fault codes is nil while it has none.
func (l *layout) project(ctx *eval.Context, in *flow.Source, input []*plan.Column, f *faults) *flow.Source {
	out := in.Through(func() flow.Stage {
		programs := make([]*eval.Program, len(l.carried))
		for i, c := range l.carried {
			programs[i] = eval.Compile(ctx, input, c.expr)
		}
		projected := &vector.Batch{Columns: make([]*vector.Vector, len(l.types))}
		return func(b *vector.Batch, emit flow.Emit) error {
			for i, c := range l.carried {
				values, failures, err := programs[i].EvalDeferred(b, l.types[c.column].Kind)
				projected.Columns[c.column] = values
				switch {
				case err != nil:
					return err
				case len(failures) > 0 && c.faults == noFaults:
					return failures[0].Err
				case len(failures) > 0:
					projected.Columns[c.faults] = f.encode(c.faults, b.Rows, failures)
				case c.faults != noFaults:
					projected.Columns[c.faults] = nil
				}
			}
			projected.Rows = b.Rows
			return emit(projected)
		}
	})
	out.Rows = in.Rows
	for _, c := range l.carried {
		out.Serial = out.Serial || plan.IsVolatile(c.expr)
	}
	return out
}
