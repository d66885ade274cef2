package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// candidates are the rows of an uncorrelated ANY subquery.
type candidates struct {
	rows *spool
	// keys is set if the test is all equalities. hasNulls says that some key is NULL.
	keys     *hash.Table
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

func (x *scope) loadCandidates(e *plan.Subquery, equi []plan.EquiKey) (c *candidates, err error) {
	c = new(candidates)
	stats := x.stats(e.Plan)
	if c.rows, err = x.materialise(e.Plan, stats); err != nil || equi == nil {
		return c, err
	}
	c.keys = hash.NewTable(plan.TypesOf(rightKeys(equi)))
	cursor, held := c.keys.Cursor(), x.newAccount(stats)
	return c, x.consume(x.project(c.rows.source(), e.Plan.Output(), rightKeys(equi)), func(b *vector.Batch) error {
		cursor.Add(b.Columns, b.Rows)
		c.hasNulls = c.hasNulls || slices.ContainsFunc(b.Columns, func(v *vector.Vector) bool { return slices.Contains(v.Nulls, true) })
		return held.must(c.keys.Footprint())
	})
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
	keys := eval.Compile(x.ctx, e.Left, leftKeys(equi)...)
	out := vector.New(vector.Bool)
	var cursor *hash.Cursor
	return func(args *vector.Batch) (*vector.Vector, error) {
		c, err := load()
		if err != nil {
			return nil, err
		}
		values, err := keys.Eval(args)
		if err != nil {
			return nil, err
		}
		if cursor == nil {
			cursor = c.keys.Cursor()
		}
		out.Resize(args.Rows)
		for row, id := range cursor.Find(values, args.Rows) {
			null := slices.ContainsFunc(values, func(v *vector.Vector) bool { return v.IsNull(row) })
			out.Bools[row] = id != hash.Missing && !null
			if out.Bools[row] || c.rows.rows == 0 || !null && !c.hasNulls {
				continue
			}
			if len(equi) > 1 {
				if result, err := scan(args.Slice(row, row+1)); err != nil {
					return nil, err
				} else if !result.IsNull(0) {
					continue
				}
			}
			out.SetNull(row)
		}
		return out, nil
	}
}
