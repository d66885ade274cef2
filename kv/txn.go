package kv

import (
	"slices"
	"sync"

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
	exported   []string
	changes    changes
	builder    builder
	// ingesting counts the groups of the builder's files that are still on their way to the disk.
	ingesting sync.WaitGroup
	// holders are the transaction's places in the tables that it writes or locks.
	holders map[TableID]*holder
	// lockUndo records the row locks. Its first lockUndoSaved entries are from before the last savepoint.
	lockUndo      []lockUndo
	lockUndoSaved int
	// undoActions are those given to OnUndo.
	undoActions []func()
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
	// drift is nil if there is none, as when whole is not set.
	drift *drift
}

// removes reports whether the transaction has deleted or replaced a row that it could see.
func (c tableChange) removes(id int64) bool {
	return c.table != nil && c.table.deleted.Has(id) && (c.drift == nil || !c.drift.deleted.Has(id))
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
func (s *Store) Begin() *Txn { return s.BeginIn(s.locks.NewSession(0)) }

// BeginIn is Begin for a session that may hold other locks as well.
func (s *Store) BeginIn(session *lock.Session) *Txn {
	return &Txn{store: s, owner: session.NewOwner(), builder: builder{store: s}}
}

// Locks returns the manager of the store's locks.
func (s *Store) Locks() *lock.Manager { return &s.locks }

// Session returns the session that the transaction began in.
func (t *Txn) Session() *lock.Session { return t.owner.Session() }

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
	changes changes
	// The rest are the lengths of the transaction's lists.
	objectLocks, rowLocks, undoActions int
}

// Savepoint returns the present point. It costs nothing, and need not be released.
func (t *Txn) Savepoint() Savepoint {
	t.lockUndoSaved = len(t.lockUndo)
	return Savepoint{
		changes: t.changes, objectLocks: t.owner.Held(), rowLocks: len(t.lockUndo), undoActions: len(t.undoActions),
	}
}

// Release says that the transaction will not return to a savepoint, but perhaps to an earlier one.
func (t *Txn) Release(point Savepoint) {
	for i := point.rowLocks; i < len(t.lockUndo); i++ {
		t.lockUndo[i].released = true
	}
	t.lockUndoSaved = len(t.lockUndo)
}

// OnUndo has an action called if the transaction returns to an earlier savepoint. It is for state
// that the caller keeps beside the transaction's.
func (t *Txn) OnUndo(action func()) { t.undoActions = append(t.undoActions, action) }

// Undo takes back the writes since a savepoint, and keeps the locks.
func (t *Txn) Undo(to Savepoint) {
	t.undoWrites(to)
	t.owner.ReleaseTo(t.owner.Held()) // Others may be waiting for keys that have now gone.
}

func (t *Txn) undoWrites(to Savepoint) {
	t.changes = to.changes
	for id, h := range t.holders {
		h.shared.mu.Lock()
		h.added = t.changes.tables.Get(id).table
		h.updates = t.changes.updates
		h.shared.mu.Unlock()
	}
	for _, action := range slices.Backward(t.undoActions[to.undoActions:]) {
		action()
	}
	t.undoActions = t.undoActions[:to.undoActions]
}

// RollbackTo takes back the writes and the locks since a savepoint.
func (t *Txn) RollbackTo(to Savepoint) {
	t.undoWrites(to)
	for i := to.rowLocks; i < len(t.lockUndo); i++ {
		t.lockUndo[i].apply()
	}
	t.lockUndo = t.lockUndo[:to.rowLocks]
	t.lockUndoSaved = to.rowLocks
	t.owner.ReleaseTo(to.objectLocks)
}

// Rollback ends the transaction without its writes. After Commit it does nothing.
func (t *Txn) Rollback() {
	t.ingesting.Wait()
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
	t.withdrawExports()
	t.owner.ReleaseTo(0)
	*t = Txn{store: t.store, owner: t.owner, builder: builder{store: t.store}}
}

// Commit ends the transaction. If it returns nil, the writes are on disk; otherwise they are gone.
func (t *Txn) Commit() error {
	if t.changes.tables.Empty() && t.changes.meta.Empty() && !t.mustSync {
		t.Rollback()
		return nil
	}
	if len(t.builder.written) > 0 {
		// Other writers look at these segments until the transaction has ended, by when a compaction
		// could have replaced them.
		p := t.store.pinEverything()
		defer t.store.versions.unpin(p)
	}
	added, err := t.store.commit(t.apply)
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
