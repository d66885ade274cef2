package kv

import (
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// View is what one statement reads: a committed state, and what its transaction had written when
// the view was taken. It is safe for concurrent use, and stays valid after the transaction ends.
type View struct {
	store   *Store
	pin     *pin
	changes changes
	meta    *Metadata
	// repeatable says that the state is the transaction's snapshot.
	repeatable bool

	mu     sync.Mutex
	tables map[TableID]*table
}

// View returns a view for the next statement.
func (t *Txn) View() *View {
	if !t.repeatable {
		return t.Latest()
	}
	if t.snapshot == nil {
		t.snapshot = t.store.pinVisible()
	}
	return t.viewOf(t.snapshot.state)
}

// Latest returns a view of all commits so far, whatever the isolation level.
func (t *Txn) Latest() *View { return t.viewOf(nil) }

// viewOf returns a view of the transaction's snapshot, or of the visible state if that is nil.
func (t *Txn) viewOf(snapshot *state) *View {
	p := t.store.pin(&pin{state: snapshot, txn: t}, !t.changes.tables.Empty())
	t.meta.update(p.state.meta, t.changes.meta)
	return &View{store: t.store, pin: p, changes: t.changes, meta: t.meta.result, repeatable: snapshot != nil}
}

// Share returns a view of the same things, which is released by itself. v must not have been released.
func (v *View) Share() *View {
	second := *v.pin
	return &View{
		store: v.store, pin: v.store.pin(&second, false), changes: v.changes, meta: v.meta, repeatable: v.repeatable,
	}
}

// Release ends the view, whose scans must not be read afterwards. It can be called twice.
func (v *View) Release() { v.store.versions.unpin(v.pin) }

// Outdated reports whether anything was committed after the view's state.
func (v *View) Outdated() bool { return v.store.visible.Load() != v.pin.state }

// Metadata returns the metadata as the view sees it.
func (v *View) Metadata() *Metadata { return v.meta }

func (v *View) table(id TableID) (*table, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if t := v.tables[id]; t != nil {
		return t, nil
	}
	change := v.changes.tables.Get(id)
	t := change.over(v.pin.state.tables.Get(id))
	if t == nil {
		return nil, pgerr.Internal("table %d has no storage", id)
	}
	if v.repeatable {
		t = change.drift.undo(t)
	}
	if v.tables == nil {
		v.tables = map[TableID]*table{}
	}
	v.tables[id] = t
	return t, nil
}

// Stats describes a table's storage.
type Stats struct {
	Rows, DeletedRows int
	// Segments counts those on disk, and TailRows the rows that are in none of them yet.
	Segments, TailRows int
	// Bytes and IndexBytes are the size of the encoded chunks.
	Bytes      int64
	IndexBytes map[IndexID]int64
}

// Stats describes a table. It returns zeros if there is none.
func (v *View) Stats(id TableID) Stats {
	t, err := v.table(id)
	if err != nil {
		return Stats{}
	}
	stats := Stats{Rows: t.liveRows(), DeletedRows: t.deleted.Len(), IndexBytes: map[IndexID]int64{}}
	for _, seg := range t.segments {
		stats.Bytes += int64(seg.bytes)
		if seg.resident {
			stats.TailRows += seg.rows
		} else {
			stats.Segments++
		}
	}
	for index, entries := range t.indexes {
		for _, seg := range entries {
			stats.IndexBytes[index] += int64(seg.bytes)
		}
	}
	return stats
}

// Rows returns the number of rows in a table, or 0 if there is no such table.
func (v *View) Rows(id TableID) int {
	t, err := v.table(id)
	if err != nil {
		return 0
	}
	return t.liveRows()
}

// Ascending reports whether a column's values never fall in the order of storage, and are not NULL.
func (v *View) Ascending(id TableID, column ColumnID) bool {
	t, err := v.table(id)
	if err != nil {
		return false
	}
	var previous *vector.Vector
	for _, seg := range t.segments {
		c := seg.column(column)
		if c == nil || !c.sorted || c.extremes == nil {
			return false
		}
		if previous != nil && vector.Compare(previous, 1, c.extremes, 0) > 0 {
			return false
		}
		previous = c.extremes
	}
	return true
}
