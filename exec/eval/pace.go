package eval

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// Expressions that build text can turn a batch of narrow rows into gigabytes: repeat(s, n), or a
// long constant joined to a number. A meter watches what they build, and sets the height of the
// next batch so that it takes about vector.BatchBytes. No row is ever evaluated twice for that.
type meter struct {
	// builds says that some expression builds values of varying length.
	builds bool
	// stepwise says that some expression runs statements, and so takes one row at a time. Those must see
	// what became of the rows before, and must not run for rows that a LIMIT never asks for.
	stepwise bool
	// built counts their bytes in the current batch.
	built int
	// height is the most rows to evaluate at once.
	height int
}

const (
	// firstHeight rows are tried before anything is known of their size.
	firstHeight = 8
	// maxGrowth limits how far the height is raised on the evidence of one batch.
	maxGrowth = 32
	// intermediates is how many times vector.BatchBytes all expressions together may build.
	intermediates = 4
)

// observe notes the result of an operation. One with codes refers to bytes that exist already.
func (m *meter) observe(result *vector.Vector) {
	if len(result.Codes) == 0 {
		m.built += result.VariableBytes(0, result.Len())
	}
}

// adjust sets the height after a batch of so many rows.
func (m *meter) adjust(rows int) {
	affordable := intermediates * vector.BatchBytes * rows / max(m.built, 1)
	m.height = max(min(affordable, max(m.height, maxGrowth*rows)), 1)
	m.built = 0
}

// Paced returns a stage that gives its input to stage, which evaluates p, in pieces that p can
// evaluate in little memory. What stage emits is cut to size too.
func (p *Program) Paced(stage flow.Stage) flow.Stage {
	m := p.meter
	if !m.builds && !m.stepwise {
		return stage
	}
	return func(in *vector.Batch, emit flow.Emit) error {
		split := func(out *vector.Batch) error { return flow.Split(out, emit) }
		for lo := 0; lo < in.Rows; {
			hi := in.Fit(lo, min(lo+m.height, in.Rows), vector.BatchBytes)
			if m.stepwise {
				hi = lo + 1
			}
			piece := in
			if hi-lo < in.Rows {
				piece = in.Slice(lo, hi)
			}
			if err := stage(piece, split); err != nil {
				return err
			}
			m.adjust(hi - lo)
			lo = hi
		}
		return nil
	}
}
