package kv

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/vector"
)

// Writer changes the rows of one table for one statement.
type Writer struct {
	// Wait applies to each wait for a row or a key.
	Wait lock.Wait

	txn    *Txn
	view   *View
	id     TableID
	schema *Schema
	holder *holder
	// whole says that the transaction has the table to itself.
	whole bool
	saved map[lockSpace]lockSet
}

// ErrAltered says that a table is not what a view saw: the statement must start again.
var ErrAltered = errors.New("the table was altered by another transaction")

// storageLock is shared by writers and merges, and exclusive for whoever replaces the table.
func storageLock(id TableID) lock.Object { return lock.Object{ID: uint64(id), Name: "\x00storage"} }

// Writer returns a writer for a statement that reads through view, which must outlast it.
func (t *Txn) Writer(wait lock.Wait, view *View, id TableID) (*Writer, error) {
	seen, err := view.table(id)
	if err != nil {
		return nil, err
	}
	if _, err := t.owner.Acquire(wait, storageLock(id), lock.AccessShare); err != nil {
		return nil, err
	}
	change := t.changes.tables.Get(id)
	current := change.table
	if !change.whole {
		current = t.store.visible.Load().tables.Get(id)
	}
	if current == nil || current.schema != seen.schema {
		return nil, ErrAltered
	}
	return &Writer{
		Wait: wait, txn: t, view: view, id: id, schema: seen.schema,
		holder: t.holder(id, seen.shared), whole: change.whole, saved: map[lockSpace]lockSet{},
	}, nil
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
	w.txn.setChange(w.id, tableChange{own, w.whole})
	w.holder.added = own
}

func (w *Writer) replaceOwn(own *table) {
	w.holder.shared.mu.Lock()
	defer w.holder.shared.mu.Unlock()
	w.setOwn(own)
}

// Delete deletes rows that the transaction has locked exclusively.
func (w *Writer) Delete(ids []int64) {
	if len(ids) > 0 {
		w.replaceOwn(w.own().plus(&table{deleted: idset.Of(ids)}))
	}
}

// DuplicateError says that a row has the key of another.
type DuplicateError struct {
	Index IndexID
	// Row is a row of Rows. For an insert those are the rows given; otherwise they hold just the key.
	Rows *vector.Batch
	Row  int
}

func (e *DuplicateError) Error() string { return fmt.Sprintf("duplicate key in index %d", e.Index) }

// Insert adds rows that have the schema's columns, and returns the first of their consecutive ids.
// If replaces is not nil, each row is an update of the row with that id, which the transaction has
// locked exclusively, or of none if the id is negative.
//
// It waits for the transactions that are adding or removing an equal key. On an error, some of the
// rows may have been added.
func (w *Writer) Insert(rows *vector.Batch, replaces []int64) (first int64, err error) {
	first = w.holder.shared.nextRow.Add(int64(rows.Rows)) - int64(rows.Rows)
	limit := w.txn.store.options.segment
	for lo := 0; lo < rows.Rows; {
		hi := min(lo+limit.rows, rows.Rows)
		if DecodedSize(rows, lo, hi) > 2*limit.weight {
			hi = lo + 1 + sort.Search(hi-lo-1, func(n int) bool { return DecodedSize(rows, lo, lo+1+n) >= limit.weight })
		}
		var replaced []int64
		if replaces != nil {
			replaced = replaces[lo:hi]
		}
		err := w.insertSegment(rows.Slice(lo, hi), first+int64(lo), replaced)
		if duplicate, ok := errors.AsType[*DuplicateError](err); ok {
			duplicate.Rows, duplicate.Row = rows, lo+duplicate.Row
		}
		if err != nil {
			return 0, err
		}
		lo = hi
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
	b, added := &w.txn.builder, &table{schema: w.schema, deleted: gone.Set()}
	small := rows.Rows < b.store.options.tail.rows && DecodedSize(rows, 0, rows.Rows) < b.store.options.tail.weight
	if err := b.add(added, w.schema.inOrder(rows), small); err != nil {
		return err
	}
	check := uniqueCheck{Writer: w, replaces: replaces, replaced: added.deleted}
	for i := range w.schema.Indexes {
		index := &w.schema.Indexes[i]
		check.keys = append(check.keys, w.schema.keySet(index, w.schema.pick(rows, index.Columns)))
	}
	if err := check.admit(added); err != nil {
		return err
	}
	if added.deleted.Len() > 0 {
		old := b.encoder.Encode(vector.OfInts(replaces...))
		w.txn.changes.updates = &update{table: w.id, old: old, first: first, earlier: w.txn.changes.updates}
	}
	own, err := b.compactOwn(w.Wait.Context, w.own())
	if err == nil && own != w.own() {
		w.replaceOwn(own)
	}
	return err
}

// uniqueCheck finds the first of some new rows whose key is taken, or may be.
type uniqueCheck struct {
	*Writer
	keys     []*keySet
	replaces []int64
	replaced idset.Set
	// replacedBy is the inverse of replaces, made when it is first needed.
	replacedBy map[int64]int32

	conflict *DuplicateError
	// undecided is the transaction on whose end the conflict depends, if any.
	undecided *holder
}

// admit adds the rows to the transaction, once their keys are known to be free.
func (c *uniqueCheck) admit(added *table) error {
	c.holder.shared.mu.Lock()
	defer c.holder.shared.mu.Unlock()
	for {
		c.conflict, c.undecided = nil, nil
		for _, keys := range c.keys {
			if err := c.check(keys); err != nil {
				return err
			}
		}
		if c.conflict == nil {
			c.setOwn(c.own().plus(added))
			return nil
		}
		if c.undecided == nil {
			return c.conflict
		}
		if err := c.await(c.undecided); err != nil {
			return err
		}
	}
}

func (c *uniqueCheck) note(keys *keySet, row int32, undecided *holder) {
	if c.conflict == nil || int(row) < c.conflict.Row {
		c.conflict, c.undecided = &DuplicateError{Index: keys.index.ID, Row: int(row)}, undecided
	}
}

func (c *uniqueCheck) check(keys *keySet) error {
	store, own := c.txn.store, c.own()
	taken := func(row int32, _ int64, _ span) { c.note(keys, row, nil) }
	free := func(row int32, id int64) bool { return own.deleted.Has(id) || c.vacated(row, id) }
	keys.eachRepeat(func(row int32) { c.note(keys, row, nil) })
	if err := store.probe(own, keys, free, taken); err != nil || c.whole {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(c.holder.shared.holders), func(h *holder) bool { return h == c.holder || h.added == nil })
	for _, other := range others {
		// A row that its transaction has deleted again still counts: a savepoint can bring it back.
		err := store.probe(other.added, keys, func(int32, int64) bool { return false },
			func(row int32, _ int64, _ span) { c.note(keys, row, other) })
		if err != nil {
			return err
		}
	}
	committed := store.visible.Load().tables.Get(c.id)
	return store.probe(committed, keys,
		func(row int32, id int64) bool { return committed.deleted.Has(id) || free(row, id) },
		func(row int32, id int64, _ span) {
			var deleter *holder
			if at := slices.IndexFunc(others, func(h *holder) bool { return h.added.deleted.Has(id) }); at >= 0 {
				deleter = others[at]
			}
			c.note(keys, row, deleter)
		})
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
