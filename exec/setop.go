package exec

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
)

func (x *scope) setOperation(n *plan.SetOp) (*flow.Source, error) {
	if n.Operator != plan.Union {
		return x.intersectOrExcept(n), nil
	}
	sources := make([]*flow.Source, 0, len(n.Branches))
	for _, branch := range n.Branches {
		source, err := x.openToPass(branch)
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
		// A reader is given its parts in ascending order, so it never returns to an earlier source.
		current, first := 0, 0
		return func(part int, emit flow.Emit) error {
			for part >= first+sources[current].Parts {
				first += sources[current].Parts
				current++
				read = nil
			}
			if read == nil {
				read = sources[current].NewReader()
			}
			return read(part-first, emit)
		}
	}
	return all
}
