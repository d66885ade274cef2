package kv

import (
	"slices"

	"github.com/orieldb/oriel/internal/persistent"
	"github.com/orieldb/oriel/kv/lock"
)

// Txn is a transaction. It belongs to one goroutine at a time; its views can be shared.
type Txn struct {
	store *Store
	owner *lock.Owner
	// snapshot is taken by the first view of a transaction that is repeatable.
	repeatable bool
	snapshot   *pin
	changes    changes
	builder    builder
	// holders are the transaction's places in the tables that it writes or locks.
	holders map[TableID]*holder
	undo    []lockUndo
	// mustSync says that a sequence's advance is in the log, and not yet synced.
	mustSync bool
	// meta remembers the last metadata that a view was given.
	meta overlay
}

// changes is all that a transaction has written. Its maps are persistent,
// so a copy of it is a savepoint, or what one statement sees.
type changes struct {
	tables  persistent.Map[TableID, tableChange]
	meta    entries
	updates *update
	// sequences are the counters to remove on commit.
	sequences []uint64
}

type tableChange struct {
	// table holds additions to the committed table, unless whole is set.
	// Then it replaces that table, or drops it if it is nil.
	table *table
	whole bool
}

// over returns the table that the change makes of the committed one.
func (c tableChange) over(committed *table) *table {
	switch {
	case c.whole:
		return c.table
	case c.table == nil || committed == nil:
		return committed
	default:
		return committed.plus(c.table)
	}
}

// Begin starts a transaction at READ COMMITTED.
func (s *Store) Begin() *Txn {
	return &Txn{store: s, owner: s.locks.NewOwner(), builder: builder{store: s}}
}

// SetRepeatableRead makes all views, from the next on, see the same commits.
func (t *Txn) SetRepeatableRead(on bool) { t.repeatable = on }

// RepeatableRead reports what SetRepeatableRead set.
func (t *Txn) RepeatableRead() bool { return t.repeatable }

// Lock locks an object until the transaction ends. It reports whether the lock is new to it.
func (t *Txn) Lock(wait lock.Wait, object lock.Object, mode lock.Mode) (fresh bool, err error) {
	return t.owner.Acquire(wait, object, mode)
}

// SetMeta sets entries of the metadata, or removes those that are nil. The caller's locks must keep
// other transactions from setting the same names.
func (t *Txn) SetMeta(changes map[string]*Entry) {
	for name, entry := range changes {
		t.changes.meta = t.changes.meta.With(name, entry)
	}
}

func (t *Txn) setChange(id TableID, change tableChange) {
	t.changes.tables = t.changes.tables.With(id, change)
}

// Savepoint is a point that a transaction can return to, any number of times.
type Savepoint struct {
	changes           changes
	objects, rowLocks int
}

// Savepoint returns the present point. It costs nothing, and needs no release.
func (t *Txn) Savepoint() Savepoint { return Savepoint{t.changes, t.owner.Held(), len(t.undo)} }

// Undo takes back the writes since a savepoint, and keeps the locks.
func (t *Txn) Undo(to Savepoint) {
	t.changes = to.changes
	for id, h := range t.holders {
		h.shared.mu.Lock()
		h.added = t.changes.tables.Get(id).table
		h.shared.mu.Unlock()
	}
}

// RollbackTo takes back the writes and the locks since a savepoint.
func (t *Txn) RollbackTo(to Savepoint) {
	t.Undo(to)
	for _, undo := range slices.Backward(t.undo[to.rowLocks:]) {
		undo.apply()
	}
	t.undo = t.undo[:to.rowLocks]
	t.owner.ReleaseTo(to.objects)
}

// Rollback ends the transaction without its writes. After Commit it does nothing.
func (t *Txn) Rollback() {
	written := t.builder.written
	t.end()
	t.store.versions.retire(written)
}

func (t *Txn) end() {
	for _, h := range t.holders {
		h.leave()
	}
	if t.snapshot != nil {
		t.store.versions.unpin(t.snapshot)
	}
	t.owner.ReleaseTo(0)
	*t = Txn{store: t.store, owner: t.owner, builder: builder{store: t.store}}
}

// Commit ends the transaction. If it returns nil, the writes are on disk; otherwise they are gone.
func (t *Txn) Commit() error {
	if t.changes.tables.Empty() && t.changes.meta.Empty() && !t.mustSync {
		t.Rollback()
		return nil
	}
	added, err := t.store.commit(t.apply)
	// Other writers look at this transaction's segments until it has ended.
	t.builder.written = difference(t.builder.written, added)
	t.Rollback()
	return err
}

func (t *Txn) apply(e *edit) (err error) {
	for id, change := range t.changes.tables.All() {
		next := change.over(e.next.tables.Get(id))
		if next != nil && len(change.table.segments) > 0 {
			if next, err = t.builder.compactTail(id, next); err != nil {
				return err
			}
		}
		e.setTable(id, next)
	}
	e.setMeta(t.changes.meta)
	for _, id := range t.changes.sequences {
		e.set(numberedKey(sequencePrefix, id), nil)
	}
	if t.changes.updates != nil {
		e.next.updates = &updateLink{updates: t.changes.updates}
	}
	e.mustSync = t.mustSync
	return nil
}
