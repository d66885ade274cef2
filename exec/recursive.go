package exec

import (
	"cmp"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// recursive streams its rounds, so that a LIMIT above ends one that would go on for ever.
func (x *scope) recursive(n *plan.Recursive) *flow.Source {
	return flow.Generate(func(emit flow.Emit) error {
		stats := x.stats(n)
		working, next := x.newSpool(stats), x.newSpool(stats)
		seen := x.newSeenRows(n.Columns, stats)
		defer func() {
			working.close()
			next.close()
			seen.close()
		}()
		yield := func(b *vector.Batch) error {
			if err := next.add(b); err != nil {
				return err
			}
			return emit(b)
		}
		round := func(in *scope, node plan.Node) error {
			if n.All {
				return in.each(node, yield)
			}
			if err := in.each(node, func(b *vector.Batch) error { return seen.onlyNew(b, yield) }); err != nil {
				return err
			}
			return seen.endRound(yield)
		}
		step := x.sharing(n.Working, func() (spools, error) { return spools{working}, nil })
		err := round(x, n.Seed)
		for err == nil && next.rows > 0 {
			working.close()
			working, next = next, x.newSpool(stats)
			err = working.flush()
			if err == nil {
				err = round(step, n.Step)
			}
		}
		return err
	})
}

// seenRows is the rows that a recursive UNION has yielded: the first in a table, and those that did not
// fit there on disk. A row that the table lacks then has to wait for the end of its round, when all such
// rows are compared with those on disk at once.
type seenRows struct {
	*scope
	columns []*plan.Column
	table   *hash.Table
	cursor  *hash.Cursor
	account account
	// overflow and waiting are nil until the table is full.
	overflow, waiting *spool
	scratch           vector.Batch
}

func (x *scope) newSeenRows(columns []*plan.Column, stats *flow.Stats) *seenRows {
	table := hash.NewTable(plan.TypesOf(columns))
	return &seenRows{scope: x, columns: columns, table: table, cursor: table.Cursor(), account: x.newAccount(stats)}
}

func (s *seenRows) onlyNew(b *vector.Batch, emit flow.Emit) error {
	if s.overflow != nil {
		var unknown []int32
		for row, id := range s.cursor.Find(b.Columns, b.Rows) {
			if id == hash.Missing {
				unknown = append(unknown, int32(row))
			}
		}
		return emitRows(b, unknown, &s.scratch, s.waiting.add)
	}
	_, fresh := s.cursor.Add(b.Columns, b.Rows)
	// The next doubling is asked for while there is still a choice.
	if size := s.table.Footprint(); !s.account.try(2 * size) {
		if err := s.account.must(size); err != nil {
			return err
		}
		s.account.shrink(size)
		s.overflow, s.waiting = s.newSpool(s.account.stats), s.newSpool(s.account.stats)
		s.overflow.onDisk = true
	}
	return emitRows(b, fresh, &s.scratch, emit)
}

// endRound emits the waiting rows, except those that are on disk.
func (s *seenRows) endRound(emit flow.Emit) error {
	if s.overflow == nil || s.waiting.rows == 0 {
		return nil
	}
	waiting := s.waiting
	s.waiting = s.newSpool(s.account.stats)
	defer waiting.close()
	if err := cmp.Or(waiting.flush(), s.overflow.flush()); err != nil {
		return err
	}
	sides := [...]*flow.Source{leftSide: waiting.source(), rightSide: s.overflow.source()}
	except := &plan.SetOp{Operator: plan.Except, Columns: s.columns}
	open := func(side int) (*flow.Source, error) { return sides[side], nil }
	return s.match(except, s.account.stats, open, 0, func(b *vector.Batch) error {
		if err := s.overflow.add(b); err != nil {
			return err
		}
		return emit(b)
	})
}

func (s *seenRows) close() {
	s.account.release()
	if s.overflow != nil {
		s.overflow.close()
		s.waiting.close()
	}
}
