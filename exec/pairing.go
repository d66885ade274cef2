package exec

import (
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// pairing gathers chosen columns from two sides into one batch.
type pairing struct {
	// sources has the position of each column among the left columns followed by the right.
	// A column of neither is mark, which the caller fills.
	sources  []int
	mark     vector.Vector
	gathered []vector.Vector
	out      vector.Batch
}

func newPairing(left, right, columns []*plan.Column) *pairing {
	p := &pairing{gathered: make([]vector.Vector, len(columns))}
	p.mark.Kind = vector.Bool
	both := slices.Concat(left, right)
	for _, column := range columns {
		p.sources = append(p.sources, slices.Index(both, column))
	}
	p.out.Columns = make([]*vector.Vector, len(columns))
	return p
}

// assemble pairs rows of left with rows of right, or, if rights is nil, with all of them in order.
func (p *pairing) assemble(left *vector.Batch, lefts []int32, right *vector.Batch, rights []int32) *vector.Batch {
	wholeLeft := len(lefts) == left.Rows && len(lefts) > 0 && lefts[0] == 0 && simd.Consecutive(lefts)
	for i, source := range p.sources {
		p.out.Columns[i] = &p.gathered[i]
		switch onRight := source - len(left.Columns); {
		case source < 0:
			p.out.Columns[i] = &p.mark
		case onRight >= 0 && rights == nil:
			p.out.Columns[i] = right.Columns[onRight]
		case onRight >= 0:
			p.gathered[i].Gather(right.Columns[onRight], rights)
		case wholeLeft:
			p.out.Columns[i] = left.Columns[source]
		default:
			p.gathered[i].Gather(left.Columns[source], lefts)
		}
	}
	p.out.Rows = len(lefts)
	return &p.out
}

// expansion builds batches in which each input row is repeated beside rows computed from it.
type expansion struct {
	pairs   *pairing
	origins []int32
	added   *vector.Batch
}

func newExpansion(input, added, output []*plan.Column) *expansion {
	return &expansion{pairs: newPairing(input, added, output), added: newBatch(added)}
}

// expand emits each row of in beside each of the rows that rowsFor adds for it.
func (e *expansion) expand(in *vector.Batch, emit flow.Emit, rowsFor func(row int, add flow.Emit) error) error {
	flush := func() error {
		if len(e.origins) == 0 {
			return nil
		}
		err := flow.Split(e.pairs.assemble(in, e.origins, e.added, nil), emit)
		e.origins = e.origins[:0]
		e.added.Reset()
		return err
	}
	var row int
	add := func(b *vector.Batch) error {
		e.added.Append(b, 0, b.Rows)
		for range b.Rows {
			e.origins = append(e.origins, int32(row))
		}
		if len(e.origins) < vector.BatchRows && e.added.VariableBytes(0, e.added.Rows) < vector.BatchBytes {
			return nil
		}
		return flush()
	}
	for row = range in.Rows {
		if err := rowsFor(row, add); err != nil {
			return err
		}
	}
	return flush()
}
