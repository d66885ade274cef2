package kv

import "github.com/orieldb/oriel/kv/idset"

// drift is how the committed rows of a table differ from those in a transaction's snapshot.
//
// Altering a table makes a copy of its newest version, and from then on the transaction reads that
// copy. At REPEATABLE READ the drift is what turns the copy's rows back into the snapshot's. The rows
// that were deleted since are all still stored, as the snapshot has kept them from being purged.
type drift struct{ inserted, deleted idset.Set }

// driftOf compares a table in the transaction's snapshot with its newest version, which the
// transaction must have locked. It returns nil if they have the same rows.
func (t *Txn) driftOf(id TableID) (*drift, error) {
	newest := t.store.visible.Load().tables.Get(id)
	if t.snapshot == nil || newest == nil {
		return nil, nil
	}
	seen := t.snapshot.state.tables.Get(id)
	if seen == nil {
		seen = new(table)
	}
	// Compaction moves rows to new segments, and keeps their ids.
	arrived, err := t.store.idsIn(difference(newest.segments, seen.segments))
	if err != nil {
		return nil, err
	}
	moved, err := t.store.idsIn(difference(seen.segments, newest.segments))
	if err != nil {
		return nil, err
	}
	inserted := arrived.Without(moved)
	deleted := newest.deleted.Without(seen.deleted).Without(inserted)
	if inserted.Len()+deleted.Len() == 0 {
		return nil, nil
	}
	return &drift{inserted: inserted, deleted: deleted}, nil
}

func (s *Store) idsIn(segments []*segment) (idset.Set, error) {
	var ids idset.Builder
	for _, seg := range segments {
		c, err := s.chunkOf(seg, RowID)
		if err != nil {
			return idset.Set{}, err
		}
		for row := range seg.rows {
			ids.Add(c.Int(row))
		}
	}
	return ids.Set(), nil
}

// undo returns t with the rows that the snapshot has.
func (d *drift) undo(t *table) *table {
	if d == nil {
		return t
	}
	seen := *t
	seen.deleted = t.deleted.Without(d.deleted).Union(d.inserted)
	return &seen
}

// Drifted reports whether other transactions have committed changes to a table's rows that this one
// does not see. The caller's lock must keep writers away.
func (t *Txn) Drifted(id TableID) (bool, error) {
	if change := t.changes.tables.Get(id); change.whole {
		return change.drift != nil, nil
	}
	d, err := t.driftOf(id)
	return d != nil, err
}
