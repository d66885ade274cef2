package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// candidates are the rows of an uncorrelated ANY subquery.
type candidates struct {
	rows  spools
	count int
	// keys is set if the test is all equalities. hasNulls says that some key is NULL.
	keys     *lookupTable
	hasNulls bool
}

// equalities returns the test of an ANY as keys of its left side and its rows, or nil.
func equalities(e *plan.Subquery) (keys []plan.EquiKey) {
	for _, condition := range plan.Conjuncts(e.Test) {
		key, ok := plan.AsEquality(condition)
		if !ok {
			return nil
		}
		keys = append(keys, key)
	}
	return keys
}

func (x *scope) loadCandidates(e *plan.Subquery, equi []plan.EquiKey) (*candidates, error) {
	stats := x.stats(e.Plan)
	rows, err := x.materialize(e.Plan, stats)
	if err != nil {
		return nil, err
	}
	c := &candidates{rows: rows, count: rows.source().Rows}
	if equi == nil {
		return c, nil
	}
	columns := e.Plan.Output()
	err = x.consume(x.project(rows.source(), columns, plan.RightKeys(equi)), func(b *vector.Batch) error {
		isNull := func(v *vector.Vector) bool { return slices.Contains(v.Nulls, true) }
		c.hasNulls = c.hasNulls || slices.ContainsFunc(b.Columns, isNull)
		return nil
	})
	if err == nil {
		c.keys, err = x.newLookupTable(rows.source(), columns, nil, equi, stats)
	}
	return c, err
}

// uncorrelatedAny hashes IN. Any other test, and a row with NULLs among several keys, scans the rows.
func (x *scope) uncorrelatedAny(e *plan.Subquery) subqueryFunc {
	equi := equalities(e)
	load := uncorrelated(x, e, func() (*candidates, error) { return x.loadCandidates(e, equi) })
	inner, binding := x.binding(e.Left)
	scan := memoized(e, binding, func(out *vector.Vector) error {
		c, err := load()
		if err != nil {
			return err
		}
		return inner.reduceAny(e, func(emit flow.Emit) error { return x.consume(c.rows.source(), emit) }, out)
	})
	if equi == nil {
		return scan
	}
	keys := eval.Compile(x.ctx, e.Left, plan.LeftKeys(equi)...)
	out := vector.New(vector.Bool)
	var contains func(keys []*vector.Vector, found []bool) error
	return func(args *vector.Batch) (*vector.Vector, error) {
		c, err := load()
		if err != nil {
			return nil, err
		}
		values, err := keys.Eval(args)
		if err != nil {
			return nil, err
		}
		if contains == nil {
			contains = c.keys.newMembership(x.Query)
		}
		out.Resize(args.Rows)
		if err := contains(values, out.Bools); err != nil {
			return nil, err
		}
		for row, found := range out.Bools {
			null := slices.ContainsFunc(values, func(v *vector.Vector) bool { return v.IsNull(row) })
			if found || c.count == 0 || !null && !c.hasNulls {
				continue
			}
			if len(equi) > 1 {
				result, err := scan(args.Slice(row, row+1))
				if err != nil {
					return nil, err
				}
				if !result.IsNull(0) {
					continue
				}
			}
			out.SetNull(row)
		}
		return out, nil
	}
}
