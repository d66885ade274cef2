package dml

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// followParent deletes or updates the children of keys that have gone, as a statement of its own.
// It must reach all children, so at REPEATABLE READ it fails if one is outside the snapshot.
func (s *Access) followParent(ctx *eval.Context, w *keyWork) error {
	found, err := w.children(ctx, s.View)
	if err != nil || len(found) == 0 {
		return err
	}
	node, input, err := s.planAction(w)
	if err != nil {
		return err
	}
	m, err := s.newModifier(ctx, node, input)
	if err != nil {
		return err
	}
	defer m.result.release()
	m.rows.holds = func(before, now *vector.Batch) (bool, error) { return w.sameChildKey(before, now), nil }
	if s.Txn.RepeatableRead() {
		m.inSnapshot, err = s.childrenInSnapshot(ctx, w)
		if err != nil {
			return err
		}
	}
	return m.run(flow.Generate(func(emit flow.Emit) error {
		for some := range slices.Chunk(found, kv.SegmentRows) {
			ids, keys := make([]int64, len(some)), make([]int32, len(some))
			for i, c := range some {
				ids[i], keys[i] = c.id, c.key
			}
			rows, err := s.View.Fetch(w.child.Storage(), ids, append(w.child.StoredColumns(), kv.RowID))
			if err != nil {
				return err
			}
			var parents vector.Batch
			parents.Gather(&w.keys.rows, keys)
			rows.Columns = append(rows.Columns, parents.Columns[len(w.types):]...)
			if err := flow.Split(rows, emit); err != nil {
				return err
			}
		}
		return nil
	}))
}

// sameChildKey reports whether two rows of the child refer to the same key.
func (k *foreignKey) sameChildKey(a, b *vector.Batch) bool {
	ours, _ := newKeyReader(k.types, pick(k.child, a, k.Columns).Columns).at(0)
	theirs, _ := newKeyReader(k.types, pick(k.child, b, k.Columns).Columns).at(0)
	return bytes.Equal(ours, theirs)
}

func (s *Access) childrenInSnapshot(ctx *eval.Context, w *keyWork) (map[int64]bool, error) {
	snapshot := s.Txn.View()
	defer snapshot.Release()
	if _, err := s.locker(ctx, snapshot, w.child); err != nil {
		return nil, err // The table has been altered since.
	}
	found, err := w.children(ctx, snapshot)
	ids := make(map[int64]bool, len(found))
	for _, c := range found {
		ids[c.id] = true
	}
	return ids, err
}

// planAction returns the write that an action amounts to. Its input is a child's row, its id, and
// the parent's new key if that was changed.
func (s *Access) planAction(w *keyWork) (node *plan.Modify, input []*plan.Column, err error) {
	node = &plan.Modify{Table: s.Catalog.Describe(w.child), RowID: &plan.Column{Of: types.Int8, Mod: types.NoMod}}
	if node.Rules, err = s.Planner.Rules(node.Table); err != nil {
		return nil, nil, err
	}
	node.Old = node.Rules.Row
	input = append(slices.Clone(node.Old), node.RowID)
	deleted := w.cause == parentDeleted
	if deleted && w.action == catalog.Cascade {
		node.Actions = []plan.Action{{Kind: plan.Delete}}
		return node, input, nil
	}
	values := make([]plan.Expr, len(node.Old))
	for i, column := range node.Old {
		values[i] = column
	}
	for i, id := range w.Columns {
		ordinal, newKey := w.child.Ordinal(id), &plan.Column{Of: w.types[i], Mod: types.NoMod}
		if !deleted {
			input = append(input, newKey)
		} else if sets := w.References.DeleteSets; len(sets) > 0 && !slices.Contains(sets, id) {
			continue
		}
		switch column := node.Table.Columns[ordinal]; w.action {
		case catalog.Cascade:
			values[ordinal], err = s.Planner.Assign(newKey, column.Type, column.Mod)
		case catalog.SetDefault:
			values[ordinal], err = s.Planner.Default(node.Table, ordinal)
		default:
			values[ordinal] = plan.Null(column.Type)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	node.Actions = []plan.Action{{Kind: plan.Update, Values: values}}
	return node, input, nil
}
