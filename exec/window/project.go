package window

import (
	"sync"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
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

// projection computes the carried columns in one worker.
type projection struct {
	*layout
	faults   *faults
	programs []*eval.Program
	out      vector.Batch
}

func (l *layout) newProjection(ctx *eval.Context, f *faults) *projection {
	p := &projection{layout: l, faults: f, out: vector.Batch{Columns: make([]*vector.Vector, len(l.types))}}
	for _, c := range l.carried {
		p.programs = append(p.programs, eval.Compile(ctx, l.input, c.expr))
	}
	return p
}

// apply returns the carried columns of b. A column of fault codes is nil if it would hold none.
func (p *projection) apply(b *vector.Batch) (*vector.Batch, error) {
	for i, c := range p.carried {
		values, failures, err := p.programs[i].EvalDeferred(b, p.types[c.column].Kind)
		p.out.Columns[c.column] = values
		switch {
		case err != nil:
			return nil, err
		case len(failures) > 0 && c.faults == noFaults:
			return nil, failures[0].Err
		case len(failures) > 0:
			p.out.Columns[c.faults] = p.faults.encode(c.faults, b.Rows, failures)
		case c.faults != noFaults:
			p.out.Columns[c.faults] = nil
		}
	}
	p.out.Rows = b.Rows
	return &p.out, nil
}

// project returns the carried columns of in.
func (l *layout) project(ctx *eval.Context, in *flow.Source, f *faults) *flow.Source {
	out := in.Through(func() flow.Stage {
		p := l.newProjection(ctx, f)
		var stage flow.Stage = func(b *vector.Batch, emit flow.Emit) error {
			projected, err := p.apply(b)
			if err != nil {
				return err
			}
			return emit(projected)
		}
		for _, program := range p.programs {
			stage = program.Paced(stage)
		}
		return stage
	})
	out.Rows = in.Rows
	for _, c := range l.carried {
		out.Serial = out.Serial || plan.IsVolatile(c.expr)
	}
	return out
}
