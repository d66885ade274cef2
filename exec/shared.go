package exec

import (
	"slices"
	"sync"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// sharedResult is a link in the chain of WITH results that a scope can see.
type sharedResult struct {
	result *plan.Shared
	rows   func() (spools, error)
	parent *sharedResult
}

// sharing returns a scope in which the scans of a result read rows.
func (x *scope) sharing(result *plan.Shared, rows func() (spools, error)) *scope {
	inner := x.newScope(x.ctx.Outer, &sharedResult{result, rows, x.shared})
	inner.filters, inner.passes = x.filters, x.passes
	return inner
}

// with computes a WITH result when it is first read, or at once if it must Always run. That is once for
// the statement, unless the result Varies: then each opening has its own, which goes when it is closed.
func (x *scope) with(n *plan.With) (*flow.Source, error) {
	compute := func() (spools, error) {
		source, err := x.openToPass(n.Definition)
		if err != nil {
			return nil, err
		}
		return x.spoolAll(source, x.stats(n))
	}
	rows := func() (spools, error) { return once(x.Executor, n, compute) }
	var own spools
	if n.Result.Varies {
		rows = sync.OnceValues(func() (_ spools, err error) {
			own, err = compute()
			return own, err
		})
	}
	if n.Always {
		if _, err := rows(); err != nil {
			return nil, err
		}
	}
	source, err := x.sharing(n.Result, rows).openToPass(n.Input)
	return closingAlso(source, err, func() { own.close() })
}

// alsoReleasing returns a source that, when it is closed, closes source and then calls release.
func alsoReleasing(source *flow.Source, release func()) *flow.Source {
	wrapped := *source
	wrapped.Release = func() {
		source.Close()
		release()
	}
	return &wrapped
}

func (x *scope) sharedScan(n *plan.SharedScan) (*flow.Source, error) {
	shared := x.shared
	for shared.result != n.Result {
		shared = shared.parent
	}
	rows, err := shared.rows()
	if err != nil {
		return nil, err
	}
	all := rows.source()
	source := all.Through(func() flow.Stage {
		out := vector.Batch{Columns: make([]*vector.Vector, len(n.Ordinals))}
		return func(b *vector.Batch, emit flow.Emit) error {
			for i, ordinal := range n.Ordinals {
				out.Columns[i] = b.Columns[ordinal]
			}
			out.Rows = b.Rows
			return emit(&out)
		}
	})
	source.Rows = all.Rows
	var filters tablescan.Filters
	for _, filtered := range n.RuntimeFilters {
		if values := x.runtimeFilter(filtered.Filter, all.Rows); values != nil {
			filters = append(filters, redundant(values.filter(slices.Index(n.Columns, filtered.Column))))
		}
	}
	return filters.Apply(source), nil
}
