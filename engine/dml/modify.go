package dml

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// modifier runs one plan.Modify.
type modifier struct {
	*target
	node    *plan.Modify
	actions []action
	rows    *rowLocker
	upsert  *upserter
	// touched has a bit for each target row that the statement has dealt with.
	touched map[int64]uint64
	keepAt  []int
	result  *spool
}

type action struct {
	kind         plan.ActionKind
	when, values *eval.Program
}

const noAction = -1

func compileAction(ctx *eval.Context, input []*plan.Column, a plan.Action) action {
	compiled := action{kind: a.Kind, values: eval.Compile(ctx, input, a.Values...)}
	if a.When != nil {
		compiled.when = eval.CompileFilter(ctx, input, a.When)
	}
	return compiled
}

func positions(input, columns []*plan.Column) []int {
	at := make([]int, len(columns))
	for i, column := range columns {
		at[i] = slices.Index(input, column)
	}
	return at
}

func columnsAt(b *vector.Batch, at []int) *vector.Batch {
	picked := &vector.Batch{Columns: make([]*vector.Vector, len(at)), Rows: b.Rows}
	for i, position := range at {
		picked.Columns[i] = b.Columns[position]
	}
	return picked
}

// Modify does all writes of an INSERT, UPDATE, DELETE or MERGE, and closes in.
func (s *Access) Modify(ctx *eval.Context, node *plan.Modify, in *flow.Source) (*flow.Source, error) {
	return s.modify(ctx, s.View, node, node.Input.Output(), in)
}

func (s *Access) modify(ctx *eval.Context, view *kv.View, node *plan.Modify, input []*plan.Column, in *flow.Source) (*flow.Source, error) {
	defer in.Close()
	t, err := s.newTarget(ctx, view, node.Table, node.Rules)
	if err != nil {
		return nil, err
	}
	m := &modifier{target: t, node: node, keepAt: positions(input, node.Keep), result: &spool{query: ctx.Query}}
	for _, a := range node.Actions {
		m.actions = append(m.actions, compileAction(ctx, input, a))
	}
	if node.RowID != nil {
		m.touched = map[int64]uint64{}
		m.rows = newRowLocker(ctx, s, t.relation, input, node.RowID, node.Old, node.Recheck)
	}
	if node.Conflict != nil {
		m.upsert = newUpserter(m)
	}
	err = in.Each(func(b *vector.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return m.consume(b)
	})
	if err == nil {
		err = t.close()
	}
	if err != nil {
		m.result.release()
		return nil, err
	}
	return m.result.source(), nil
}

// choose returns, for each row, the first action whose condition holds.
func (m *modifier) choose(in *vector.Batch) ([]int, error) {
	chosen, open := slices.Repeat([]int{noAction}, in.Rows), allRows(in.Rows)
	for i := 0; i < len(m.actions) && len(open) > 0; i++ {
		selected := allRows(len(open))
		if when := m.actions[i].when; when != nil {
			var err error
			if selected, err = when.Select(only(in, open)); err != nil {
				return nil, err
			}
		}
		for _, n := range selected {
			chosen[open[n]] = i
		}
		open = slices.DeleteFunc(open, func(row int32) bool { return chosen[row] != noAction })
	}
	for row, i := range chosen {
		if i != noAction && m.actions[i].kind == plan.DoNothing {
			chosen[row] = noAction
		}
	}
	return chosen, nil
}

func (m *modifier) consume(in *vector.Batch) error {
	if m.rows == nil && len(m.actions) == 1 && m.actions[0].when == nil && m.actions[0].kind == plan.Insert {
		return m.apply(0, in)
	}
	chosen, err := m.choose(in)
	if err == nil && m.rows != nil {
		in, chosen, err = m.lockTargets(in, chosen)
	}
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(allRows(in.Rows), func(row int32) bool { return chosen[row] == noAction })
	in = only(in, wanted)
	// Rows are written in the order of the input, so each stretch with one action goes by itself.
	for lo, hi := 0, 0; lo < len(wanted) && err == nil; lo = hi {
		for hi < len(wanted) && chosen[wanted[hi]] == chosen[wanted[lo]] {
			hi++
		}
		err = m.apply(chosen[wanted[lo]], in.Slice(lo, hi))
	}
	return err
}

// lockTargets locks the rows that are to be updated or deleted. If some have changed since they were
// read, it returns the input with their new values, and chooses their actions again.
func (m *modifier) lockTargets(in *vector.Batch, chosen []int) (*vector.Batch, []int, error) {
	for {
		ids := slices.Clone(in.Columns[m.rows.idAt].Ints)
		for row, i := range chosen {
			if i == noAction || m.actions[i].kind == plan.Insert {
				ids[row] = kv.Skipped
			}
		}
		locked, err := m.writer.LockRows(ids, true, false)
		if err != nil {
			return nil, nil, err
		}
		changed := false
		for row, id := range locked {
			changed = changed || id != ids[row] && id != kv.Written
		}
		if !changed {
			return in, chosen, m.dropRepeats(locked, chosen)
		}
		if in, err = m.rows.refresh(in, locked, m.node.Merge); err != nil {
			return nil, nil, err
		}
		if chosen, err = m.choose(in); err != nil || in.Rows == 0 {
			return in, chosen, err
		}
	}
}

func (m *modifier) dropRepeats(locked []int64, chosen []int) error {
	for row, id := range locked {
		if id == kv.Skipped {
			continue
		}
		if bit := uint64(1) << (id & 63); id != kv.Written && m.touched[id>>6]&bit == 0 {
			m.touched[id>>6] |= bit
			continue
		}
		if m.node.Merge {
			return pgerr.New(pgerr.CardinalityViolation, "MERGE command cannot affect row a second time").
				WithHint("Ensure that not more than one source row matches any one target row.")
		}
		chosen[row] = noAction
	}
	return nil
}

// apply does one action with all rows of in.
func (m *modifier) apply(i int, in *vector.Batch) error {
	if room := m.room(); in.Rows > room {
		if err := m.apply(i, in.Slice(0, room)); err != nil {
			return err
		}
		return m.apply(i, in.Slice(room, in.Rows))
	}
	a := m.actions[i]
	var old *vector.Batch
	var ids []int64
	if a.kind != plan.Insert {
		old, ids = columnsAt(in, m.rows.oldAt), in.Columns[m.rows.idAt].Ints
	}
	if a.kind == plan.Delete {
		if err := m.remove(old, ids); err != nil {
			return err
		}
		return m.report(in, old, a.kind)
	}
	values, err := evaluate(a.values, in)
	if err != nil {
		return err
	}
	if m.upsert != nil {
		return m.upsert.consume(in, values)
	}
	rows, err := m.write(values, old, ids)
	if err != nil {
		return err
	}
	return m.report(in, rows, a.kind)
}

// report adds written rows to the result, with the rows of the input that caused them.
func (m *modifier) report(in, rows *vector.Batch, kind plan.ActionKind) error {
	if !m.node.Returning {
		m.result.rows += rows.Rows
		return nil
	}
	verb := new(vector.Vector)
	verb.Repeat(vector.OfStrings(kind.String()), 0, rows.Rows)
	return m.yield(in, rows, verb)
}

// yield adds to the result those of the columns that the plan has in its output.
func (m *modifier) yield(in, rows *vector.Batch, rest ...*vector.Vector) error {
	columns := slices.Concat(columnsAt(in, m.keepAt).Columns, rows.Columns[:len(m.table.Columns)], rest)
	return m.result.add(&vector.Batch{Columns: columns[:len(m.node.Output())], Rows: rows.Rows})
}
