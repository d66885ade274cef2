package exec

import (
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// The sides of INTERSECT and EXCEPT, as indexes into their branches.
const (
	leftSide = iota
	rightSide
)

// matching runs INTERSECT or EXCEPT: it counts the rows of the right side, then streams the left past
// the counts. Once its table may not grow, rows that the table lacks are spilled, and matched afterwards.
type matching struct {
	*scope
	node *plan.SetOp
	// depth counts how often the rows were spilled.
	depth int

	table   *hash.Table
	cursor  *hash.Cursor
	counts  []int64
	account account

	// spilled is set when the table is full.
	spilled [2]*partitioner
	rows    []int32
	scratch vector.Batch
}

func (x *scope) intersectOrExcept(n *plan.SetOp) *flow.Source {
	return flow.Generate(func(emit flow.Emit) error {
		open := func(side int) (*flow.Source, error) { return x.open(n.Branches[side]) }
		return x.match(n, x.stats(n), open, 0, emit)
	})
}

// match runs a set operation on two sides, and then, by calling itself, on each partition that it has spilled.
func (x *scope) match(
	n *plan.SetOp, stats *flow.Stats, open func(side int) (*flow.Source, error), depth int, emit flow.Emit,
) error {
	table := hash.NewTable(plan.TypesOf(n.Columns))
	m := &matching{scope: x, node: n, depth: depth, table: table, cursor: table.Cursor(), account: x.newAccount(stats)}
	defer m.close()
	read := func(side int, take flow.Emit) error {
		source, err := open(side)
		if err != nil {
			return err
		}
		return x.consume(source, take)
	}
	if err := read(rightSide, m.count); err != nil {
		return err
	}
	if err := read(leftSide, func(b *vector.Batch) error { return m.pass(b, emit) }); err != nil || !m.full() {
		return err
	}
	m.account.release()
	m.table, m.cursor = nil, nil
	m.counts = nil
	for i := range fanOut {
		piece := func(side int) (*flow.Source, error) { return m.spilled[side].partitions[i].handOver(nil) }
		if err := x.match(n, stats, piece, depth+1, emit); err != nil {
			return err
		}
	}
	return nil
}

func (m *matching) full() bool { return m.spilled[leftSide] != nil }

func (m *matching) close() {
	m.account.release()
	if m.full() {
		m.spilled[leftSide].close()
		m.spilled[rightSide].close()
	}
}

// number returns each row's entry in the table, or hash.Missing for a row that it has spilled.
func (m *matching) number(b *vector.Batch, side int) ([]int32, error) {
	if m.full() {
		ids := m.cursor.Find(b.Columns, b.Rows)
		m.rows = m.rows[:0]
		for row, id := range ids {
			if id == hash.Missing {
				m.rows = append(m.rows, int32(row))
			}
		}
		return ids, emitRows(b, m.rows, &m.scratch, m.spilled[side].add)
	}
	ids, fresh := m.cursor.Add(b.Columns, b.Rows)
	m.counts = append(m.counts, make([]int64, len(fresh))...)
	// The next doubling is asked for while there is still a choice.
	size := m.table.Footprint() + 8*cap(m.counts)
	if m.depth < maxSpillDepth && len(m.node.Columns) > 0 && !m.account.try(2*size) {
		key := spillKey{types: plan.TypesOf(m.node.Columns)}
		for position := range key.types {
			key.positions = append(key.positions, position)
		}
		for side := range m.spilled {
			m.spilled[side] = m.newPartitioner(key, m.depth, m.account.stats)
		}
	}
	return ids, m.account.must(size)
}

func (m *matching) count(b *vector.Batch) error {
	ids, err := m.number(b, rightSide)
	for _, id := range ids {
		if id != hash.Missing {
			m.counts[id]++
		}
	}
	return err
}

func (m *matching) pass(b *vector.Batch, emit flow.Emit) error {
	ids, err := m.number(b, leftSide)
	if err != nil {
		return err
	}
	intersects := m.node.Operator == plan.Intersect
	m.rows = m.rows[:0]
	for row, id := range ids {
		if id == hash.Missing {
			continue
		}
		if matched := m.counts[id] > 0; matched == intersects {
			m.rows = append(m.rows, int32(row))
		}
		// ALL uses up one match; otherwise no later copy of the row may be kept.
		switch {
		case m.node.All:
			m.counts[id]--
		case intersects:
			m.counts[id] = 0
		default:
			m.counts[id] = 1
		}
	}
	return emitRows(b, m.rows, &m.scratch, emit)
}
