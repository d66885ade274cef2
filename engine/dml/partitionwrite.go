package dml

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// A write to a partitioned table has a modifier for that table, which only chooses actions and hands
// rows on, and one for each leaf that a row reaches. A leaf's modifier runs the same plan, with the
// lists that have an entry for each column put into the order of the leaf's columns.

// partitionedWrite is what the modifier of a partitioned table has in place of a writer.
type partitionedWrite struct {
	input  []*plan.Column
	router *router
	// all is catalog.Leaves, for a write that reads the table.
	all []*catalog.Relation
	// opened has the modifiers of leaves, in the order in which they were needed.
	opened []*modifier
	byLeaf map[*catalog.Relation]*modifier
}

// leafWrite is what the modifier of a leaf has more.
type leafWrite struct {
	root *modifier
	// fromRoot has the root's ordinal for each of the leaf's columns, and toRoot the reverse.
	fromRoot, toRoot []int
}

func (m *modifier) leafModifier(leaf *catalog.Relation) (*modifier, error) {
	p := m.partitioned
	if opened := p.byLeaf[leaf]; opened != nil {
		return opened, nil
	}
	// The tables between have a say in where rows go.
	for above := m.Catalog.ParentOf(leaf); above != m.relation; above = m.Catalog.ParentOf(above) {
		if err := m.lockTable(m.ctx, above, lock.RowExclusive); err != nil {
			return nil, err
		}
	}
	own := &leafWrite{root: m, fromRoot: ordinalsIn(m.relation, leaf), toRoot: ordinalsIn(leaf, m.relation)}
	node, err := m.planForLeaf(leaf, own.fromRoot)
	if err != nil {
		return nil, err
	}
	opened, err := m.newModifier(m.ctx, node, p.input)
	if err != nil {
		return nil, err
	}
	opened.leaf, opened.shownOrder = own, own.toRoot
	opened.result, opened.byID = m.result, m.byID
	opened.stepwise = m.stepwise
	p.opened, p.byLeaf[leaf] = append(p.opened, opened), opened
	return opened, nil
}

func (m *modifier) planForLeaf(leaf *catalog.Relation, fromRoot []int) (*plan.Modify, error) {
	node := *m.node
	node.Table = m.Catalog.Describe(leaf)
	rules, err := m.Planner.Rules(node.Table)
	if err != nil {
		return nil, err
	}
	node.Rules, node.Old = rules, permuted(node.Old, fromRoot)
	node.Actions = slices.Clone(node.Actions)
	for i := range node.Actions {
		node.Actions[i].Values = permuted(node.Actions[i].Values, fromRoot)
	}
	if node.Conflict == nil {
		return &node, nil
	}
	conflict := *node.Conflict
	conflict.Existing, conflict.Excluded = permuted(conflict.Existing, fromRoot), permuted(conflict.Excluded, fromRoot)
	conflict.Action.Values = permuted(conflict.Action.Values, fromRoot)
	conflict.Arbiters = nil
	for i, unique := range node.Table.Uniques {
		// The leaf's index stands for one of the root's if its line of parents reaches that far.
		table, index := leaf, leaf.IndexNamed(unique.Name)
		for table != m.relation && index != nil {
			table = m.Catalog.ParentOf(table)
			index = table.Index(index.Parent)
		}
		isArbiter := func(arbiter int) bool { return index != nil && m.table.Uniques[arbiter].Name == index.Name }
		if node.Conflict.AnyIndex || slices.ContainsFunc(node.Conflict.Arbiters, isArbiter) {
			conflict.Arbiters = append(conflict.Arbiters, i)
		}
	}
	node.Conflict = &conflict
	return &node, nil
}

// eachLeaf calls do with the rows of each leaf. It keeps the order of all rows only if the result shows
// that, since it must then go run by run.
func eachLeaf[K comparable](leaves []K, inOrder bool, do func(leaf K, rows []int32) error) error {
	if !inOrder {
		for _, group := range groupRows(leaves) {
			if err := do(group.key, group.rows); err != nil {
				return err
			}
		}
		return nil
	}
	rows := allRows(len(leaves))
	for lo, hi := 0, 0; lo < len(leaves); lo = hi {
		for hi < len(leaves) && leaves[hi] == leaves[lo] {
			hi++
		}
		if err := do(leaves[lo], rows[lo:hi]); err != nil {
			return err
		}
	}
	return nil
}

// route adds rows to the leaves that take them. in has the row of the input for each, and kind says
// whether they are new or have left another leaf.
func (m *modifier) route(in, values *vector.Batch, kind plan.ActionKind) error {
	if err := m.checkBounds(values); err != nil {
		return err
	}
	leaves, err := m.partitioned.router.leaves(m.relation, values)
	if err != nil {
		return err
	}
	return eachLeaf(leaves, m.node.Returning, func(leaf *catalog.Relation, rows []int32) error {
		opened, err := m.leafModifier(leaf)
		if err != nil {
			return err
		}
		err = opened.insertValues(only(in, rows), columnsAt(only(values, rows), opened.leaf.fromRoot), kind)
		return withoutRowNumber(err)
	})
}

// withoutRowNumber is for the errors of a leaf, which counts only its own rows.
func withoutRowNumber(err error) error {
	if violation, ok := errors.AsType[*RowError](err); ok {
		return violation.Err
	}
	return err
}

// checkBounds fails unless all rows belong in the table, which may be a partition itself.
func (t *target) checkBounds(rows *vector.Batch) error {
	stray, err := t.strays(rows)
	if stray != nil {
		return t.outOfBounds(rows, slices.Index(stray, true))
	}
	return err
}

func (t *target) strays(rows *vector.Batch) ([]bool, error) {
	if t.relation.Bound == nil {
		return nil, nil
	}
	if t.bounds == nil {
		t.bounds = t.newRouter(t.ctx, t.relation)
	}
	return t.bounds.strays(t.relation, rows)
}

func (t *target) outOfBounds(rows *vector.Batch, row int) *pgerr.Error {
	err := pgerr.New(pgerr.CheckViolation, "new row for relation \"%s\" violates partition constraint", t.table.Name)
	err.Schema, err.Table = t.table.Schema, t.table.Name
	return err.WithDetail("Failing row contains (%s).", t.describeRow(rows, row))
}

// eachStoredLeaf calls do with the rows of in that each leaf stores, and their ids there.
func eachStoredLeaf(in *vector.Batch, idAt int, inOrder bool, do func(leaf int, in *vector.Batch) error) error {
	leaves, ids := make([]int, in.Rows), make([]int64, in.Rows)
	for row, id := range in.Columns[idAt].Ints {
		leaves[row], ids[row] = leafOfRow(id), idInLeaf(id)
	}
	in = withColumn(in, idAt, vector.OfInts(ids...))
	return eachLeaf(leaves, inOrder, func(leaf int, rows []int32) error { return do(leaf, only(in, rows)) })
}

// changeInLeaves has the leaves do an action that updates or deletes.
func (m *modifier) changeInLeaves(a *action, in *vector.Batch) error {
	return eachStoredLeaf(in, m.rows.idAt, m.node.Returning, func(leaf int, in *vector.Batch) error {
		opened, err := m.leafModifier(m.partitioned.all[leaf])
		if err != nil {
			return err
		}
		return opened.change(opened.actions[slices.Index(m.actions, a)], in)
	})
}

// updateOrMove updates the rows that stay in their leaf. The others are deleted, and inserted anew.
func (m *modifier) updateOrMove(a *action, in, values *vector.Batch) error {
	stray, err := m.strays(values)
	if err != nil {
		return err
	}
	if stray == nil {
		return m.update(a, in, values)
	}
	values = values.Clone() // A row that starts again reuses the same buffers.
	return eachLeaf(stray, m.node.Returning, func(moves bool, rows []int32) error {
		if !moves {
			return m.update(a, only(in, rows), only(values, rows))
		}
		return m.changeAll(&rowChanges{kind: plan.Delete, in: only(in, rows), moved: only(values, rows)})
	})
}

// move takes locked rows out of their leaf, and gives their new values to the root.
func (m *modifier) move(in, values *vector.Batch) error {
	old, ids := columnsAt(in, m.rows.oldAt), m.rows.ids(in)
	if err := m.noteKeys(old, nil, ids); err != nil {
		return err
	}
	m.writer.DeleteMoved(ids)
	return m.leaf.root.route(in, columnsAt(values, m.leaf.toRoot), plan.Update)
}

func (m *modifier) closeLeaves() error {
	for _, opened := range m.partitioned.opened {
		if err := opened.close(); err != nil {
			return withoutRowNumber(err)
		}
	}
	return nil
}

// flushAll stores the rows that the table, or any of its leaves, has buffered.
func (m *modifier) flushAll() error {
	if m.partitioned == nil {
		return m.flushRows()
	}
	for _, opened := range m.partitioned.opened {
		if err := opened.flushRows(); err != nil {
			return withoutRowNumber(err)
		}
	}
	return nil
}
