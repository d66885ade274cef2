package engine

import (
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// runtime is the way to relations, for the executor and for the planner's estimates.
type runtime struct {
	*dml.Access
	run *run
}

// Source chooses among the kinds of relation that a scan can read.
func (rt runtime) Source(table *plan.Table) (tablescan.Source, error) {
	if table.System {
		return caller{rt.run}.SystemCatalog().Source(table), nil
	}
	if table.Kind == plan.External && table.Files == nil {
		return tablescan.Computed(func([]int) (*flow.Source, error) {
			return nil, pgerr.Unsupported("%s of a parameter in this statement", plan.ReadParquet)
		}), nil
	}
	if table.Kind == plan.External {
		return runFiles{rt.run}.source(table)
	}
	return rt.Access.Source(table)
}

// Select implements cost.Data.
func (rt runtime) Select(condition plan.Expr, columns []*plan.Column, rows *vector.Batch) ([]int32, error) {
	return eval.CompileFilter(rt.run.executor().Context(), columns, condition).Select(rows)
}
