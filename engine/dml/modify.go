package dml

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// modifier runs one plan.Modify.
type modifier struct {
	*target
	node    *plan.Modify
	actions []*action
	// rows is nil for an INSERT, and upsert unless that has ON CONFLICT.
	rows   *targetRows
	upsert *upserter
	keepAt []int
	result *spool
	// partitioned is set if the table is, and leaf if rows come through such a table.
	partitioned *partitionedWrite
	leaf        *leafWrite

	// updateStrength is the lock for a row whose new values are not known yet.
	updateStrength kv.RowLock
	// stepwise says that routines, which may read and write the table, run between its rows.
	stepwise bool
	// byID says that the rows of the input may be written in any order.
	byID bool
	// inSnapshot, if not nil, has the rows that may be written: any other fails with 40001.
	inSnapshot map[int64]bool

	// touched has a bit for each target row that the statement has dealt with.
	touched    map[int64]uint64
	singleRows int
}

type action struct {
	kind         plan.ActionKind
	when, values *eval.Program
	// setKeys are the ordinals of the columns of unique keys that an update may change.
	setKeys []int
}

const noAction = -1

// compileAction takes the columns of the input that hold the target row.
func (m *modifier) compileAction(input, old []*plan.Column, a plan.Action) *action {
	compiled := &action{kind: a.Kind, values: eval.Compile(m.ctx, input, a.Values...)}
	if a.When != nil {
		compiled.when = eval.CompileFilter(m.ctx, input, a.When)
	}
	for ordinal, value := range a.Values {
		if a.Kind == plan.Update && value != old[ordinal] && m.rules.isKey(ordinal) {
			compiled.setKeys = append(compiled.setKeys, ordinal)
			m.updateStrength = kv.ForUpdate
		}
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
	defer in.Close()
	m, err := s.newModifier(ctx, node, node.Input.Output())
	if err != nil {
		return nil, err
	}
	m.byID = node.RowID != nil && readsOneTable(node.Input)
	m.stepwise = plan.NodeRunsStatements(node)
	if err := m.run(in); err != nil {
		m.result.release()
		return nil, err
	}
	return m.result.source(), nil
}

func readsOneTable(node plan.Node) bool {
	switch node := node.(type) {
	case *plan.Filter:
		return readsOneTable(node.Input)
	case *plan.Project:
		return readsOneTable(node.Input)
	case *plan.Scan:
		return true
	}
	return false
}

func (s *Access) newModifier(ctx *eval.Context, node *plan.Modify, input []*plan.Column) (*modifier, error) {
	t, err := s.newTarget(ctx, node.Table, node.Rules)
	if err != nil {
		return nil, err
	}
	m := &modifier{
		target: t, node: node, keepAt: positions(input, node.Keep), result: &spool{query: ctx.Query},
		updateStrength: kv.ForNoKeyUpdate,
	}
	for _, a := range node.Actions {
		m.actions = append(m.actions, m.compileAction(input, node.Old, a))
	}
	if node.RowID != nil {
		m.touched = map[int64]uint64{}
		m.rows = newTargetRows(ctx, s, t.relation, input, node.RowID, node.Old, node.Recheck)
		m.rows.merge = node.Merge
	}
	switch {
	case t.relation.PartitionKey != nil:
		m.partitioned = &partitionedWrite{
			input: input, router: s.newRouter(ctx, t.relation), byLeaf: map[*catalog.Relation]*modifier{},
		}
		if node.RowID != nil {
			m.partitioned.all = s.Catalog.Leaves(t.relation)
		}
	case node.Conflict != nil:
		m.upsert = newUpserter(m)
	}
	return m, nil
}

func (m *modifier) run(in *flow.Source) error {
	if m.stepwise {
		if err := in.Each(m.rowByRow); err != nil {
			return err
		}
		return m.finish()
	}
	each := in.Each
	if m.rows == nil && m.node.Conflict == nil { // Nothing that an INSERT does can change what it reads.
		each = func(emit flow.Emit) error { return m.ctx.EachAhead(in, emit) }
	}
	// The rows of recent commits come in small batches, which are put in order together.
	var gathered vector.Batch
	dispatchGathered := func() error {
		if gathered.Rows == 0 {
			return nil
		}
		defer gathered.Reset()
		return m.dispatch(m.inLockOrder(&gathered))
	}
	err := each(func(b *vector.Batch) error {
		if err := m.ctx.Err(); err != nil {
			return err
		}
		if !m.byID || gathered.Rows == 0 && 2*b.Rows > vector.BatchRows {
			return m.dispatch(m.inLockOrder(b))
		}
		if gathered.Rows+b.Rows > vector.BatchRows || gathered.VariableBytes(0, gathered.Rows) > vector.BatchBytes {
			if err := dispatchGathered(); err != nil {
				return err
			}
		}
		gathered.Append(b, 0, b.Rows)
		return nil
	})
	if err == nil {
		err = dispatchGathered()
	}
	if err != nil {
		return err
	}
	return m.finish()
}

// rowByRow stores each row before the next is computed.
func (m *modifier) rowByRow(b *vector.Batch) error {
	for row := range int32(b.Rows) {
		err := m.ctx.Err()
		if err == nil {
			err = m.dispatch(only(b, []int32{row}))
		}
		if err == nil {
			err = m.flushAll()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// finish writes what is left.
func (m *modifier) finish() error {
	if m.partitioned != nil {
		return m.closeLeaves()
	}
	return m.close()
}

// inLockOrder sorts rows by id where their order is free. That is the order in which they were written,
// which is the same for all transactions, whereas each sees its own rows stored last.
func (m *modifier) inLockOrder(in *vector.Batch) *vector.Batch {
	if !m.byID || m.relation.ClusteredIndex() != nil || slices.IsSorted(m.rows.ids(in)) {
		return in
	}
	ids, rows := m.rows.ids(in), allRows(in.Rows)
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Compare(ids[a], ids[b]) })
	sorted := new(vector.Batch)
	sorted.Gather(in, rows)
	return sorted
}

// choose returns, for each row, the first action whose condition holds.
func (m *modifier) choose(in *vector.Batch) ([]int, error) {
	chosen, open := slices.Repeat([]int{noAction}, in.Rows), allRows(in.Rows)
	for i := 0; i < len(m.actions) && len(open) > 0; i++ {
		selected := allRows(len(open))
		if when := m.actions[i].when; when != nil {
			var err error
			selected, err = when.Select(only(in, open))
			if err != nil {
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

// dispatch gives each row to its action.
func (m *modifier) dispatch(in *vector.Batch) error {
	if len(m.actions) == 1 && m.actions[0].when == nil && m.actions[0].kind != plan.DoNothing {
		return m.apply(m.actions[0], in)
	}
	chosen, err := m.choose(in)
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(allRows(in.Rows), func(row int32) bool { return chosen[row] == noAction })
	in = only(in, wanted)
	// Rows are written in the order of the input, so each run with one action goes by itself.
	for lo, hi := 0, 0; lo < len(wanted) && err == nil; lo = hi {
		for hi < len(wanted) && chosen[wanted[hi]] == chosen[wanted[lo]] {
			hi++
		}
		err = m.apply(m.actions[chosen[wanted[lo]]], in.Slice(lo, hi))
	}
	return err
}

// apply does one action with all rows of in.
func (m *modifier) apply(a *action, in *vector.Batch) error {
	switch {
	case a.kind != plan.Insert && m.partitioned != nil:
		return m.changeInLeaves(a, in)
	case a.kind != plan.Insert:
		return m.change(a, in)
	case m.leaf != nil: // A row of a MERGE has lost its match, and may belong in any leaf.
		root := m.leaf.root
		return root.apply(root.actions[slices.Index(m.actions, a)], in)
	}
	values, err := evaluate(a.values, in)
	if err != nil {
		return err
	}
	if m.partitioned != nil {
		return m.route(in, values, a.kind)
	}
	return m.insertValues(in, values, a.kind)
}

// insertValues adds a row for each row of in. The result calls that by the given kind.
func (m *modifier) insertValues(in, values *vector.Batch, kind plan.ActionKind) error {
	if m.upsert != nil {
		return m.upsert.consume(in, values)
	}
	rows, err := m.insert(values)
	if err == nil && m.node.Merge && m.takeSingleRow() {
		err = m.flush() // It may wait for a key, which must come before the lock on the next row.
	}
	if err != nil {
		return err
	}
	return m.report(in, rows, kind)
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
	written := rows.Columns[:len(m.table.Columns)]
	if m.leaf != nil {
		written = permuted(written, m.leaf.toRoot)
		if old := rest[1:]; len(old) > 0 { // An upsert has the row as it was after the verb.
			rest = append(rest[:1:1], permuted(old, m.leaf.toRoot)...)
		}
	}
	columns := slices.Concat(columnsAt(in, m.keepAt).Columns, written, rest)
	return m.result.add(&vector.Batch{Columns: columns[:len(m.node.Output())], Rows: rows.Rows})
}
