package exec

import (
	"sync"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// sharedResult is a link in the chain of WITH results that a scope can see.
type sharedResult struct {
	result *plan.Shared
	rows   func() (*spool, error)
	parent *sharedResult
}

func (x *scope) sharing(result *plan.Shared, rows func() (*spool, error)) *scope {
	return x.newScope(x.ctx.Outer, &sharedResult{result, rows, x.shared})
}

// materialise runs a plan into a spool.
func (x *scope) materialise(node plan.Node, stats *flow.Stats) (*spool, error) {
	rows := x.newSpool(stats)
	_, err := rows.handOver(x.each(node, rows.add))
	return rows, err
}

func (x *scope) with(n *plan.With) (*flow.Source, error) {
	compute := func() (*spool, error) { return x.materialise(n.Definition, x.stats(n)) }
	rows := func() (*spool, error) { return once(x.Executor, n, compute) }
	var own *spool
	if n.Result.Varies {
		rows = sync.OnceValues(func() (_ *spool, err error) { own, err = compute(); return own, err })
	}
	if n.Always {
		if _, err := rows(); err != nil {
			return nil, err
		}
	}
	source, err := x.sharing(n.Result, rows).open(n.Input)
	if err != nil {
		return nil, err
	}
	return alsoReleasing(source, func() {
		if own != nil {
			own.close()
		}
	}), nil
}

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
	source := rows.source().Through(func() flow.Stage {
		out := vector.Batch{Columns: make([]*vector.Vector, len(n.Ordinals))}
		return func(b *vector.Batch, emit flow.Emit) error {
			for i, ordinal := range n.Ordinals {
				out.Columns[i] = b.Columns[ordinal]
			}
			out.Rows = b.Rows
			return emit(&out)
		}
	})
	source.Rows = rows.rows
	return source, nil
}

// recursive streams its rounds, so that a LIMIT above ends one that would go on for ever.
func (x *scope) recursive(n *plan.Recursive) *flow.Source {
	return flow.Generate(func(emit flow.Emit) error {
		stats := x.stats(n)
		working, next := x.newSpool(stats), x.newSpool(stats)
		seen := x.newSeen(n.Columns, stats)
		defer func() {
			working.close()
			next.close()
			seen.account.release()
		}()
		yield := func(b *vector.Batch) error {
			if err := next.add(b); err != nil {
				return err
			}
			return emit(b)
		}
		round := yield
		if !n.All {
			round = func(b *vector.Batch) error { return seen.onlyNew(b, yield) }
		}
		step := x.sharing(n.Working, func() (*spool, error) { return working, nil })
		err := x.each(n.Seed, round)
		for err == nil && next.rows > 0 {
			working.close()
			working, next = next, x.newSpool(stats)
			if err = working.flush(); err == nil {
				err = step.each(n.Step, round)
			}
		}
		return err
	})
}

// seen remembers whole rows, in memory.
type seen struct {
	table   *hash.Table
	cursor  *hash.Cursor
	account account
	scratch vector.Batch
}

func (x *scope) newSeen(columns []*plan.Column, stats *flow.Stats) *seen {
	table := hash.NewTable(plan.TypesOf(columns))
	return &seen{table: table, cursor: table.Cursor(), account: x.newAccount(stats)}
}

func (s *seen) onlyNew(b *vector.Batch, emit flow.Emit) error {
	_, fresh := s.cursor.Add(b.Columns, b.Rows)
	if err := s.account.must(s.table.Footprint()); err != nil {
		return err
	}
	return emitRows(b, fresh, &s.scratch, emit)
}
