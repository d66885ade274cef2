package dml

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// target is a table that a statement writes. It checks rows as they come, and gathers them into
// whole segments, whose unique keys the store then checks.
type target struct {
	*Access
	ctx      *eval.Context
	relation *catalog.Relation
	table    *plan.Table
	writer   *kv.Writer
	rules    *rowRules
	// bounds checks the rows of a partition. It is made when it is first needed.
	bounds *router
	// shownOrder, if set, has the ordinals of the columns in the order in which messages list them.
	shownOrder []int
	// outgoing are the table's foreign keys, and incoming those that refer to it.
	outgoing, incoming []*foreignKey

	// buffer holds stored rows: the table's columns, then the hidden ones.
	buffer      vector.Batch
	bufferBytes int
	backlog     backlog
	// reserved is what the buffer has of the statement's memory.
	reserved int
	// replaces is nil, or has for each buffered row the id of the row that it replaces, or noRow.
	replaces []int64
	deletes  []int64
	// flushed counts the rows that have left the buffer.
	flushed int
	// firstID is the id of the first of them.
	firstID int64
}

const noRow int64 = -1

// minBufferBytes is what a write may buffer whether or not the budget has it, so that a statement that
// is short of memory does not make a file of each batch.
const minBufferBytes = 256 << 10

// RowError is the violation of a constraint, with the place of the row among all that were written.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

func (s *Access) newTarget(ctx *eval.Context, table *plan.Table, rules *plan.RowRules) (*target, error) {
	r, err := s.relation(table.OID)
	if err != nil {
		return nil, err
	}
	if err := s.lockTable(ctx, r, lock.RowExclusive); err != nil {
		return nil, err
	}
	t := &target{Access: s, ctx: ctx, relation: r, table: table, rules: compileRules(ctx, r, rules)}
	if r.PartitionKey != nil {
		return t, nil // Its leaves do the writing.
	}
	t.writer, err = s.Txn.Writer(s.Wait(ctx), s.View, r.Storage())
	if errors.Is(err, kv.ErrAltered) {
		return nil, s.stale()
	} else if err != nil {
		return nil, err
	}
	if !s.Replicating {
		t.outgoing, t.incoming = s.foreignKeysOf(r), s.foreignKeysTo(r)
	}
	return t, nil
}

// prepare completes new rows, and checks each by itself. If one fails, it returns the rows before it
// as well as the error.
func (t *target) prepare(values *vector.Batch) (*vector.Batch, error) {
	rows, err := t.rules.generate(values)
	if err != nil {
		return nil, err
	}
	good, violation, err := t.firstViolation(rows)
	if err != nil {
		return nil, err
	}
	if violation != nil {
		rows = rows.Slice(0, good)
		violation = &RowError{t.flushed + t.buffer.Rows + good, violation}
	}
	rows, err = t.rules.addHidden(rows)
	if err != nil {
		return nil, err
	}
	return rows, violation
}

// insert checks and adds new rows, and returns them as they are stored.
func (t *target) insert(values *vector.Batch) (*vector.Batch, error) {
	rows, violation := t.prepare(values)
	if rows == nil {
		return nil, violation
	}
	if err := t.write(rows, nil, nil); err != nil {
		return nil, err
	}
	return rows, t.afterEarlierRows(violation)
}

// afterEarlierRows returns a violation, which may be nil, unless a buffered row has a duplicate key:
// the first fault is the one to report.
func (t *target) afterEarlierRows(violation error) error {
	if violation == nil {
		return nil
	}
	if err := t.flushRows(); err != nil {
		return err
	}
	return violation
}

// write adds prepared rows or, if old is not nil, puts them in the place of the locked rows with those
// values and ids.
func (t *target) write(rows, old *vector.Batch, ids []int64) error {
	if err := t.noteKeys(old, rows, ids); err != nil {
		return err
	}
	return t.addInSegments(rows, ids, t.flush)
}

// addInSegments buffers rows, and calls flush whenever the buffer is a full segment that cannot wait in the
// backlog, or is as large as the budget allows.
func (t *target) addInSegments(rows *vector.Batch, ids []int64, flush func() error) error {
	store := t.Catalog.Session.Store()
	for lo := 0; lo < rows.Rows; {
		hi := lo + store.Fit(rows, lo, t.buffer.Rows, t.bufferBytes)
		var replaced []int64
		if ids != nil {
			replaced = ids[lo:hi]
		}
		t.add(rows.Slice(lo, hi), replaced)
		full := t.buffer.Rows >= store.SegmentRows() || t.bufferBytes >= store.SegmentBytes()
		var err error
		switch postponed := full && t.postpone(); {
		case postponed && t.isBacklogFull():
			err = t.storeBacklog()
		case full && !postponed, !t.reserve():
			err = flush()
		}
		if err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

// reserve counts the buffer in the statement's memory, and reports whether it may grow further.
func (t *target) reserve() bool {
	bytes := t.bufferBytes + t.backlog.bytes
	missing := kv.WriteCopies*bytes - t.reserved
	if bytes < minBufferBytes || missing <= 0 {
		return true
	}
	if !t.ctx.Memory.TryReserve(missing) {
		return false
	}
	t.reserved += missing
	return true
}

func (t *target) add(rows *vector.Batch, ids []int64) {
	if ids != nil || len(t.replaces) > 0 {
		missing := t.buffer.Rows + rows.Rows - len(t.replaces)
		t.replaces = append(t.replaces, slices.Repeat([]int64{noRow}, missing)...)
		copy(t.replaces[t.buffer.Rows:], ids)
	}
	t.buffer.Append(rows, 0, rows.Rows)
	t.bufferBytes += kv.DecodedSize(rows, 0, rows.Rows)
}

// remove deletes the locked rows with these values and ids.
func (t *target) remove(old *vector.Batch, ids []int64) error {
	t.deletes = append(t.deletes, ids...)
	if err := t.noteKeys(old, nil, ids); err != nil || len(t.deletes) < kv.SegmentRows {
		return err
	}
	return t.flush()
}

func (t *target) flush() error {
	if err := t.flushRows(); err != nil {
		return err
	}
	return t.checkNewKeys()
}

func (t *target) flushRows() error {
	err := t.store()
	if duplicate, ok := errors.AsType[*kv.DuplicateError](err); ok {
		return &RowError{t.flushed + duplicate.Row, t.uniqueViolation(duplicate)}
	}
	return err
}

// store empties the buffer, unless it fails.
func (t *target) store() error {
	t.writer.Delete(t.deletes)
	t.deletes = t.deletes[:0]
	if err := t.storeBacklog(); err != nil {
		return err
	}
	if err := t.writer.Settle(); err != nil || t.buffer.Rows == 0 {
		return err
	}
	first, err := t.writer.Insert(&t.buffer, t.replaces)
	if err != nil {
		return err
	}
	t.noteWritten(first)
	if t.flushed == 0 {
		t.firstID = first
	}
	t.flushed += t.buffer.Rows
	t.discard()
	return nil
}

// noteWritten remembers the lowest id that the statement has given a row of the table.
func (t *target) noteWritten(first int64) {
	if _, known := t.firstWritten[t.relation.Storage()]; known {
		return
	}
	if t.firstWritten == nil {
		t.firstWritten = map[kv.TableID]int64{}
	}
	t.firstWritten[t.relation.Storage()] = first
}

func (t *target) discard() {
	t.buffer.Reset()
	t.bufferBytes, t.replaces = 0, nil
}

// wrote reports whether some part of this statement wrote the row with an id.
func (t *target) wrote(id int64) bool {
	first, known := t.firstWritten[t.relation.Storage()]
	return known && id >= first && t.Txn.Inserted(t.relation.Storage(), id)
}

// close writes what is left. Foreign keys are settled by Finish.
func (t *target) close() error {
	if err := t.flush(); err != nil {
		return err
	}
	t.ctx.Memory.Release(t.reserved)
	for _, key := range slices.Concat(t.incoming, t.outgoing) {
		if err := key.keepUnchecked(t.ctx, allRows(key.unchecked.Rows)); err != nil {
			return err
		}
		t.pending = append(t.pending, key.work()...)
	}
	return nil
}

func evaluate(p *eval.Program, in *vector.Batch) (*vector.Batch, error) {
	columns, err := p.Eval(in)
	return &vector.Batch{Columns: columns, Rows: in.Rows}, err
}
