package exec

import (
	"github.com/orieldb/oriel/exec/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

func (x *scope) setOperation(n *plan.SetOp) (*flow.Source, error) {
	if n.Operator != plan.Union {
		return x.intersectOrExcept(n), nil
	}
	sources := make([]*flow.Source, 0, len(n.Branches))
	for _, branch := range n.Branches {
		source, err := x.open(branch)
		if err != nil {
			concatenate(sources).Close()
			return nil, err
		}
		sources = append(sources, source)
	}
	return concatenate(sources), nil
}

// concatenate returns a source with the parts of all sources, which it takes over.
func concatenate(sources []*flow.Source) *flow.Source {
	all := new(flow.Source)
	for _, source := range sources {
		all.Parts += source.Parts
		all.Serial = all.Serial || source.Serial
		if all.Rows == flow.UnknownRows || source.Rows == flow.UnknownRows {
			all.Rows = flow.UnknownRows
		} else {
			all.Rows += source.Rows
		}
	}
	all.Release = func() {
		for _, source := range sources {
			source.Close()
		}
	}
	all.NewReader = func() flow.Reader {
		var read flow.Reader
		current, first := 0, 0
		return func(part int, emit flow.Emit) error {
			for part >= first+sources[current].Parts {
				current, first, read = current+1, first+sources[current].Parts, nil
			}
			if read == nil {
				read = sources[current].NewReader()
			}
			return read(part-first, emit)
		}
	}
	return all
}

// intersectOrExcept counts the rows of the right side, then streams the left past the counts.
func (x *scope) intersectOrExcept(n *plan.SetOp) *flow.Source {
	return flow.Generate(func(emit flow.Emit) error {
		rows := x.newSeen(n.Columns, x.stats(n))
		defer rows.account.release()
		var counts []int64
		number := func(b *vector.Batch) ([]int32, error) {
			ids, fresh, err := rows.add(b)
			counts = append(counts, make([]int64, len(fresh))...)
			return ids, err
		}
		err := x.each(n.Branches[1], func(b *vector.Batch) error {
			ids, err := number(b)
			for _, id := range ids {
				counts[id]++
			}
			return err
		})
		if err != nil {
			return err
		}
		var kept []int32
		return x.each(n.Branches[0], func(b *vector.Batch) error {
			ids, err := number(b)
			if err != nil {
				return err
			}
			kept = kept[:0]
			for row, id := range ids {
				matched := counts[id] > 0
				if matched == (n.Operator == plan.Intersect) {
					kept = append(kept, int32(row))
				}
				// ALL uses up one match; otherwise no later copy of the row may be kept.
				switch {
				case n.All:
					counts[id]--
				case n.Operator == plan.Intersect:
					counts[id] = 0
				default:
					counts[id] = 1
				}
			}
			return emitRows(b, kept, &rows.scratch, emit)
		})
	})
}
