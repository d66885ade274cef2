package kv

import (
	"cmp"
	"context"
	"slices"

	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// lockStorage waits until the transaction has a table to itself, and returns it, or nil if there is none.
func (t *Txn) lockStorage(wait lock.Wait, id TableID) (*table, error) {
	if _, err := t.owner.Acquire(wait, storageLock(id), lock.AccessExclusive); err != nil {
		return nil, err
	}
	return t.changes.tables.Get(id).over(t.store.visible.Load().tables.Get(id)), nil
}

// ResetTable creates a table, or replaces it with an empty one. Views keep seeing what they saw.
func (t *Txn) ResetTable(wait lock.Wait, id TableID, schema Schema) error {
	old, err := t.lockStorage(wait, id)
	if err != nil {
		return err
	}
	shared := new(sharedTable)
	if old != nil {
		shared = old.shared
	}
	t.setChange(id, tableChange{table: &table{schema: &schema, shared: shared}, whole: true})
	return nil
}

// DropTable drops a table.
func (t *Txn) DropTable(wait lock.Wait, id TableID) error {
	_, err := t.lockStorage(wait, id)
	if err == nil {
		t.setChange(id, tableChange{whole: true})
	}
	return err
}

// AlterTable gives a table another schema. Adding and dropping columns touches no row. A new index is
// built, or fails with a *DuplicateError; a new order is brought about.
func (t *Txn) AlterTable(wait lock.Wait, id TableID, schema Schema) error {
	old, err := t.lockStorage(wait, id)
	if err != nil {
		return err
	}
	if old == nil {
		return pgerr.Internal("table %d has no storage", id)
	}
	change := t.changes.tables.Get(id)
	if !change.whole {
		change.whole = true
		change.drift, err = t.driftOf(id)
		if err != nil {
			return err
		}
	}
	altered := &table{schema: &schema, shared: old.shared, segments: old.segments, deleted: old.deleted}
	for i, index := range schema.Indexes {
		if slices.ContainsFunc(old.schema.Indexes, index.equal) {
			altered.setIndex(index.ID, old.indexes[index.ID])
			continue
		}
		altered, err = t.builder.buildIndex(wait.Context, altered, &schema.Indexes[i])
		if err != nil {
			return err
		}
	}
	if len(schema.Order) > 0 && !slices.Equal(schema.Order, old.schema.Order) {
		dead := altered.deleted
		if change.drift != nil {
			// Its rows stay even if they are deleted, so that it goes on describing the table.
			dead = dead.Without(change.drift.deleted).Without(change.drift.inserted)
		}
		altered, err = t.builder.sortTable(wait.Context, altered, dead)
		if err != nil {
			return err
		}
	}
	change.table = altered
	t.setChange(id, change)
	return nil
}

// HasIndexes reports whether a table has exactly the given indexes.
func (v *View) HasIndexes(id TableID, indexes []Index) bool {
	t, err := v.table(id)
	return err == nil && slices.EqualFunc(t.schema.Indexes, indexes, Index.equal)
}

// buildIndex adds the segments of t, one after another, to a table that has the index.
// Deleted rows get entries too, as the transaction's snapshot may still see them.
func (b *builder) buildIndex(ctx context.Context, t *table, index *Index) (*table, error) {
	built := new(*t)
	built.segments = nil
	r := b.store.newReader(t.schema, append(slices.Clone(index.Columns), RowID), noRows)
	for _, seg := range t.segments {
		if err := cmp.Or(context.Cause(ctx), r.open(seg)); err != nil {
			return nil, err
		}
		rows := r.read(0, seg.rows)
		values, ids := rows.Columns[:len(index.Columns)], rows.Columns[len(index.Columns)].Ints
		keys := t.schema.entryKeys(index, values)
		if !index.NonUnique {
			if err := b.store.checkUnique(built, keys, values, ids); err != nil {
				return nil, err
			}
		}
		built.segments = append(built.segments, seg)
		if seg.resident {
			continue
		}
		err := b.addEntries(built, seg, keys)
		if err == nil {
			built, err = b.compactIndex(ctx, built, index)
		}
		if err != nil {
			return nil, err
		}
	}
	return built, nil
}

// checkUnique fails if one of a segment's rows has the key of an earlier one, or of a row of t.
func (s *Store) checkUnique(t *table, keys *keySet, values []*vector.Vector, ids []int64) error {
	live := keys.without(func(row int32) bool {
		isNull := func(v *vector.Vector) bool { return v.IsNull(int(row)) }
		return t.deleted.Has(ids[row]) || !keys.index.NullsEqual && slices.ContainsFunc(values, isNull)
	})
	duplicate := len(ids)
	live.eachRepeat(func(row int32) { duplicate = min(duplicate, int(row)) })
	err := s.probe(t, live,
		func(_ int32, id int64) bool { return t.deleted.Has(id) },
		func(row int32, _ int64, _ place) { duplicate = min(duplicate, int(row)) })
	if err == nil && duplicate < len(ids) {
		rows := &vector.Batch{Columns: values, Rows: len(ids)}
		return &DuplicateError{Index: keys.index.ID, Rows: rows, Row: duplicate}
	}
	return err
}

// sortTable is an external merge sort: each segment is sorted, and then the runs are merged.
// Only the last merge writes index entries.
func (b *builder) sortTable(ctx context.Context, t *table, dead idset.Set) (*table, error) {
	bare := &Schema{Columns: t.schema.Columns, Order: t.schema.Order}
	sorted := &table{schema: bare}
	r := b.store.newReader(bare, bare.stored(), dead)
	for _, seg := range t.segments {
		if err := r.open(seg); err != nil {
			return nil, err
		}
		if rows := r.read(0, seg.rows); rows.Rows > 0 {
			if err := b.add(sorted, bare.inOrder(rows), seg.resident); err != nil {
				return nil, err
			}
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	for len(runsOf(sorted.segments)) > maxMergeRuns {
		m, err := b.mergeRows(ctx, sorted, fewRuns(sorted.segments), idset.Set{})
		if err != nil {
			return nil, err
		}
		sorted = m.applyTo(sorted)
	}
	result, err := b.rewrite(ctx, t.schema, sorted.segments, noRows)
	if err != nil {
		return nil, err
	}
	result.shared = t.shared
	result.deleted = t.deleted.Without(dead)
	return result, nil
}
