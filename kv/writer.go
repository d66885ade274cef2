package kv

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/vector"
)

// Writer changes the rows of one table for one statement.
type Writer struct {
	*Locker
	// builders are those of InsertSegments, one for each worker.
	builders []*bulkBuilder
	// unsettled has the segments of its last call, and ingested will tell how writing them ended.
	unsettled []table
	ingested  <-chan error
}

// storageLock is shared by writers and compactions, and exclusive for whoever replaces the table.
func storageLock(id TableID) lock.Object { return lock.Object{ID: uint64(id), Name: "\x00storage"} }

// Writer returns a writer for a statement that reads through view, which must outlast it.
func (t *Txn) Writer(wait lock.Wait, view *View, id TableID) (*Writer, error) {
	if _, err := t.owner.Acquire(wait, storageLock(id), lock.AccessShare); err != nil {
		return nil, err
	}
	locker, err := t.Locker(wait, view, id)
	if err != nil {
		return nil, err
	}
	return &Writer{Locker: locker}, nil
}

// own returns what the transaction has added to the table.
func (w *Writer) own() *table {
	if own := w.txn.changes.tables.Get(w.id).table; own != nil {
		return own
	}
	return &table{schema: w.schema, shared: w.holder.shared}
}

// setOwn needs the table's mutex.
func (w *Writer) setOwn(own *table) {
	change := w.txn.changes.tables.Get(w.id)
	change.table = own
	w.txn.setChange(w.id, change)
	w.holder.added = own
}

func (w *Writer) replaceOwn(own *table) {
	w.holder.shared.mu.Lock()
	defer w.holder.shared.mu.Unlock()
	w.setOwn(own)
}

// Delete deletes rows that the transaction has locked FOR UPDATE.
func (w *Writer) Delete(ids []int64) {
	if len(ids) > 0 {
		w.replaceOwn(w.own().plus(&table{deleted: idset.Of(ids)}))
	}
}

// DeleteMoved is Delete for rows that go on in another table. Whoever waits for one of them cannot
// follow it there, and fails with 40001.
func (w *Writer) DeleteMoved(ids []int64) {
	w.Delete(ids)
	u := w.newUpdate(ids, moved)
	w.holder.shared.mu.Lock()
	defer w.holder.shared.mu.Unlock()
	w.txn.changes.updates, w.holder.updates = u, u
}

func (w *Writer) newUpdate(old []int64, first int64) *update {
	return &update{
		table: w.id, old: w.txn.builder.encoder.Encode(vector.OfInts(old...)), first: first,
		least: slices.Min(old), greatest: slices.Max(old), earlier: w.txn.changes.updates,
	}
}

// Insert adds rows that have the schema's columns, and returns the first of their consecutive ids.
// If replaces is not nil, each row is an update of the row with that id, which the transaction has
// locked, or of none if the id is negative.
//
// It waits for the transactions that are adding or removing an equal key, once the rows before that
// one are in. If it may not wait, it fails with a *BusyError. On an error, some of the rows may have
// been added.
func (w *Writer) Insert(rows *vector.Batch, replaces []int64) (first int64, err error) {
	end := w.holder.shared.nextRow.Add(int64(rows.Rows))
	first = end - int64(rows.Rows)
	w.holder.noteInserted(idRange{first, end})
	limit := w.txn.store.options.segment
	// Callers fill a buffer until it reaches the limit, and what it has over that is no segment's worth.
	limit.weight *= 2
	for lo, stop := 0, rows.Rows; lo < rows.Rows; {
		hi := min(lo+limit.fit(rows, lo), stop)
		var replaced []int64
		if replaces != nil {
			replaced = replaces[lo:hi]
		}
		err := w.insertSegment(rows.Slice(lo, hi), first+int64(lo), replaced)
		if busy, ok := errors.AsType[*BusyError](err); ok {
			if w.Wait.Never {
				return 0, &BusyError{Row: lo + busy.Row}
			}
			// Only a segment of one row waits, so go up to that row, and then take it alone.
			stop = lo + max(busy.Row, 1)
			continue
		}
		if duplicate, ok := errors.AsType[*DuplicateError](err); ok {
			duplicate.Rows, duplicate.Row = rows, lo+duplicate.Row
		}
		if err != nil {
			return 0, err
		}
		lo, stop = hi, rows.Rows
	}
	return first, nil
}

func (w *Writer) insertSegment(rows *vector.Batch, first int64, replaces []int64) error {
	ids := make([]int64, rows.Rows)
	for i := range ids {
		ids[i] = first + int64(i)
	}
	rows.Columns = append(rows.Columns, vector.OfInts(ids...))
	var gone idset.Builder
	for _, id := range replaces {
		if id >= 0 {
			gone.Add(id)
		}
	}
	b := &w.txn.builder
	added := &table{schema: w.schema, deleted: gone.Set()}
	resident := !size{rows.Rows, DecodedSize(rows, 0, rows.Rows)}.reaches(b.store.options.tail)
	if err := b.add(added, w.schema.inOrder(rows), resident); err != nil {
		return err
	}
	check := uniqueCheck{Writer: w, rows: rows.Rows, replaces: replaces, replaced: added.deleted}
	for i := range w.schema.Indexes {
		if index := &w.schema.Indexes[i]; !index.NonUnique {
			check.keys = append(check.keys, w.schema.keySet(index, w.schema.pick(rows, index.Columns)))
		}
	}
	var replacement *update
	if added.deleted.Len() > 0 {
		replacement = w.newUpdate(replaces, first)
	}
	if err := w.admit(&check, added, replacement); err != nil {
		return err
	}
	own, err := b.compactOwn(w.Wait.Context, w.own())
	if err == nil && own != w.own() {
		w.replaceOwn(own)
	}
	return err
}

// admit adds rows to the transaction, in one step with finding that their keys are free.
func (w *Writer) admit(check *uniqueCheck, added *table, replacement *update) error {
	w.holder.shared.mu.Lock()
	defer w.holder.shared.mu.Unlock()
	if err := check.run(); err != nil {
		return err
	}
	w.setOwn(w.own().plus(added))
	if replacement != nil {
		w.recordUpdate(replacement, check.replaces)
	}
	return nil
}

// recordUpdate links old rows to the new, which inherit the locks FOR KEY SHARE that others hold.
func (w *Writer) recordUpdate(u *update, old []int64) {
	if exclusive := w.holder.locks[ForUpdate]; len(exclusive) > 0 {
		u.exclusive = make([]bool, len(old))
		for i, id := range old {
			u.exclusive[i] = id >= 0 && exclusive.has(id)
		}
	}
	for _, other := range w.holder.others() {
		if len(other.locks[ForKeyShare]) == 0 {
			continue
		}
		for i, id := range old {
			if id < 0 {
				continue
			}
			if origin, held := other.keyShared(id); held {
				other.inherit(u.first+int64(i), origin)
			}
		}
	}
	w.txn.changes.updates = u
	w.holder.updates = u
}
