package kv

import (
	"fmt"
	"slices"

	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/sql/vector"
)

// DuplicateError says that a row has the key of another.
type DuplicateError struct {
	Index IndexID
	// Row is a row of Rows. For an insert those are the rows given; otherwise they hold just the key.
	Rows *vector.Batch
	Row  int
}

func (e *DuplicateError) Error() string { return fmt.Sprintf("duplicate key in index %d", e.Index) }

// BusyError says that whether a row's key is free depends on how another transaction ends.
type BusyError struct{ Row int }

func (e *BusyError) Error() string { return fmt.Sprintf("the key of row %d is being written", e.Row) }

// pendingRow is a row that waits for one of its keys. It already has the keys of the indexes before
// that one, and has already replaced its old version, as far as other writers can tell.
type pendingRow struct {
	keys     []*keySet
	replaces int64
}

// uniqueCheck finds the first of some new rows whose key is taken, or may be. It works under the
// table's mutex.
type uniqueCheck struct {
	*Writer
	rows int
	// keys has the rows' keys in each unique index, in the schema's order.
	keys     []*keySet
	replaces []int64
	replaced idset.Set
	// replacedBy is the inverse of replaces, made when it is first needed.
	replacedBy map[int64]int32
}

// keyConflict is the first row that cannot have its key, and the first index in which it cannot.
type keyConflict struct {
	row  int
	keys *keySet
	// undecided is the transaction on whose end the conflict depends, if any.
	undecided *holder
}

func (c *keyConflict) note(keys *keySet, row int32, undecided *holder) {
	if c.keys == nil || int(row) < c.row {
		*c = keyConflict{int(row), keys, undecided}
	}
}

// run returns nil once all keys are free. It waits only if there is just one row.
func (c *uniqueCheck) run() error {
	defer func() { c.holder.pending = nil }()
	for {
		var conflict keyConflict
		for _, keys := range c.keys {
			if err := c.check(keys, &conflict); err != nil {
				return err
			}
		}
		switch {
		case conflict.keys == nil:
			return nil
		case conflict.undecided == nil:
			return &DuplicateError{Index: conflict.keys.index.ID, Row: conflict.row}
		case c.rows > 1 || c.Wait.Never:
			return &BusyError{Row: conflict.row}
		}
		c.holder.pending = &pendingRow{keys: c.keys[:slices.Index(c.keys, conflict.keys)], replaces: Deleted}
		if c.replaces != nil {
			c.holder.pending.replaces = c.replaces[0]
		}
		if err := c.await(conflict.undecided); err != nil {
			return err
		}
	}
}

func (c *uniqueCheck) check(keys *keySet, conflict *keyConflict) error {
	own := c.own()
	free := func(row int32, id int64) bool { return own.deleted.Has(id) || c.vacated(row, id) }
	keys.eachRepeat(func(row int32) { conflict.note(keys, row, nil) })
	err := c.txn.store.probe(own, keys, free, func(row int32, _ int64, _ place) { conflict.note(keys, row, nil) })
	if err != nil {
		return err
	}
	return c.probeOthers(keys, free, func(row int32, undecided *holder) { conflict.note(keys, row, undecided) })
}

// probeOthers visits the rows of other transactions, committed or not, that have one of the keys and
// are not free. For a row that is being added or removed, it gives the transaction that is doing so.
func (w *Writer) probeOthers(
	keys *keySet, free func(row int32, id int64) bool, visit func(row int32, undecided *holder),
) error {
	if w.txn.changes.tables.Get(w.id).whole {
		return nil // The transaction has the table to itself, and all rows are in its own copy.
	}
	store := w.txn.store
	p := store.pinEverything()
	defer store.versions.unpin(p)
	others := w.holder.others()
	for _, other := range others {
		if other.pending != nil {
			for _, theirs := range other.pending.keys {
				keys.eachShared(theirs, func(row int32) { visit(row, other) })
			}
		}
		if other.added == nil {
			continue
		}
		// A row that its transaction has deleted again still counts: a savepoint can bring it back.
		err := store.probe(other.added, keys,
			func(int32, int64) bool { return false },
			func(row int32, _ int64, _ place) { visit(row, other) })
		if err != nil {
			return err
		}
	}
	committed := p.state.tables.Get(w.id)
	return store.probe(committed, keys,
		func(row int32, id int64) bool { return committed.deleted.Has(id) || free(row, id) },
		func(row int32, id int64, _ place) {
			var deleter *holder
			if at := slices.IndexFunc(others, func(h *holder) bool { return h.deletes(id) }); at >= 0 {
				deleter = others[at]
			}
			visit(row, deleter)
		})
}

// eachShared visits the rows whose key a row of other has too, if that is of the same index.
func (k *keySet) eachShared(other *keySet, visit func(row int32)) {
	if other.index.ID != k.index.ID {
		return
	}
	for i, hash := range other.hashes {
		lo, hi := k.within(hash, hash)
		for _, row := range k.rows[lo:hi] {
			if k.equals(row, other.columns, int(other.rows[i])) {
				visit(row)
			}
		}
	}
}

// vacated reports whether the stored row id is replaced by row, or by one before it. As in
// PostgreSQL, a key is checked as each row is written, and not at the end of the statement.
func (c *uniqueCheck) vacated(row int32, id int64) bool {
	if !c.replaced.Has(id) {
		return false
	}
	if c.replaces[row] == id {
		return true
	}
	if c.replacedBy == nil {
		c.replacedBy = make(map[int64]int32, len(c.replaces))
		for i, replaced := range c.replaces {
			c.replacedBy[replaced] = int32(i)
		}
	}
	return c.replacedBy[id] < row
}

// IndexKeys is the keys that some rows have in one index.
type IndexKeys struct {
	Index IndexID
	Keys  []*vector.Vector
}

// AwaitKeys returns how many of some rows, from the first on, meet no row that another transaction is
// adding or removing. It waits until that is at least one. A row's keys are tried in order, and one
// that meets a settled row is not followed by the rest.
func (w *Writer) AwaitKeys(rows int, indexes []IndexKeys) (int, error) {
	w.holder.shared.mu.Lock()
	defer w.holder.shared.mu.Unlock()
	for len(w.holder.shared.holders) > 1 {
		conflict, err := w.firstUndecided(rows, indexes)
		switch {
		case err != nil:
			return 0, err
		case conflict.keys == nil:
			return rows, nil
		case conflict.row > 0:
			return conflict.row, nil
		}
		if err := w.await(conflict.undecided); err != nil {
			return 0, err
		}
	}
	return rows, nil
}

func (w *Writer) firstUndecided(rows int, indexes []IndexKeys) (conflict keyConflict, err error) {
	own := w.own()
	removed := func(_ int32, id int64) bool { return own.deleted.Has(id) }
	settled := make([]bool, rows)
	for _, index := range indexes {
		keys := w.schema.keySet(w.schema.index(index.Index), index.Keys)
		err := w.txn.store.probe(own, keys, removed, func(row int32, _ int64, _ place) { settled[row] = true })
		if err != nil {
			return conflict, err
		}
		err = w.probeOthers(keys, removed, func(row int32, undecided *holder) {
			if undecided == nil {
				settled[row] = true
			} else if !settled[row] {
				conflict.note(keys, row, undecided)
			}
		})
		if err != nil {
			return conflict, err
		}
	}
	return conflict, nil
}
