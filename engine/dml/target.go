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
	view     *kv.View
	writer   *kv.Writer
	rules    *rowRules
	// outgoing are the table's foreign keys, and incoming those that refer to it.
	outgoing, incoming []*foreignKey

	// buffer holds stored rows: the table's columns, then the hidden ones.
	buffer   vector.Batch
	weight   int
	replaces []int64
	deletes  []int64
	// flushed counts the rows that have left the buffer, and written has the ids that they got.
	flushed int
	written []idRange
}

type idRange struct{ first, end int64 }

// RowError is the violation of a constraint, with the place of the row among all that were written.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

func (s *Access) newTarget(ctx *eval.Context, view *kv.View, table *plan.Table, rules *plan.RowRules) (*target, error) {
	r, err := s.relation(table.OID)
	if err != nil {
		return nil, err
	}
	t := &target{Access: s, ctx: ctx, relation: r, table: table, view: view, rules: compileRules(ctx, r, rules)}
	if t.writer, err = s.openWriter(s.Wait(ctx), view, r, lock.RowExclusive); err != nil {
		return nil, err
	}
	t.outgoing, t.incoming = s.foreignKeysOf(r), s.foreignKeysTo(r)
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
		rows, violation = rows.Slice(0, good), &RowError{t.flushed + t.buffer.Rows + good, violation}
	}
	if rows, err = t.rules.addHidden(rows); err != nil {
		return nil, err
	}
	return rows, violation
}

// write inserts rows or, if old is not nil, puts them in the place of the locked rows with those
// values and ids. It returns the rows as they are stored.
func (t *target) write(values, old *vector.Batch, ids []int64) (*vector.Batch, error) {
	rows, violation := t.prepare(values)
	if rows == nil {
		return nil, violation
	}
	if violation != nil {
		// An earlier row may have a duplicate key, and the first fault is the one to report.
		t.add(rows, ids)
		if err := t.flushRows(); err != nil {
			return nil, err
		}
		return nil, violation
	}
	t.add(rows, ids)
	if err := t.noteKeys(old, rows); err != nil {
		return nil, err
	}
	if t.buffer.Rows >= kv.SegmentRows || t.weight >= kv.SegmentBytes {
		return rows, t.flush()
	}
	return rows, nil
}

func (t *target) add(rows *vector.Batch, ids []int64) {
	if ids != nil || len(t.replaces) > 0 {
		t.replaces = append(t.replaces, slices.Repeat([]int64{-1}, t.buffer.Rows+rows.Rows-len(t.replaces))...)
		copy(t.replaces[t.buffer.Rows:], ids)
	}
	t.buffer.Append(rows, 0, rows.Rows)
	t.weight += kv.DecodedSize(rows, 0, rows.Rows)
}

// room returns how many more rows make a full segment.
func (t *target) room() int { return kv.SegmentRows - t.buffer.Rows }

// remove deletes the locked rows with these values and ids.
func (t *target) remove(old *vector.Batch, ids []int64) error {
	t.deletes = append(t.deletes, ids...)
	if err := t.noteKeys(old, nil); err != nil || len(t.deletes) < kv.SegmentRows {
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
	if t.deletes = t.deletes[:0]; t.buffer.Rows == 0 {
		return nil
	}
	first, err := t.writer.Insert(&t.buffer, t.replaces)
	if err != nil {
		return err
	}
	t.written = append(t.written, idRange{first, first + int64(t.buffer.Rows)})
	t.flushed += t.buffer.Rows
	t.discard()
	return nil
}

func (t *target) discard() {
	t.buffer.Reset()
	t.weight, t.replaces = 0, nil
}

// wrote reports whether this statement wrote the row with an id.
func (t *target) wrote(id int64) bool {
	_, found := slices.BinarySearchFunc(t.written, id, func(r idRange, id int64) int {
		if id < r.first {
			return 1
		} else if id >= r.end {
			return -1
		}
		return 0
	})
	return found
}

// close writes what is left. Foreign keys are settled by Finish.
func (t *target) close() error {
	if err := t.flush(); err != nil {
		return err
	}
	for _, key := range slices.Concat(t.incoming, t.outgoing) {
		t.pending = append(t.pending, key.work()...)
	}
	return nil
}

// Inserter adds batches of rows to a table, for COPY.
type Inserter struct {
	target *target
	values *eval.Program
}

// NewInserter returns an inserter for batches that have the given columns of a table, already of their
// types and modifiers. The other columns get their defaults.
func (s *Access) NewInserter(ctx *eval.Context, table *plan.Table, ordinals []int) (*Inserter, error) {
	rules, err := s.Planner.Rules(table)
	if err != nil {
		return nil, err
	}
	input, values := make([]*plan.Column, len(ordinals)), make([]plan.Expr, len(table.Columns))
	for i, ordinal := range ordinals {
		input[i], values[ordinal] = rules.Row[ordinal], rules.Row[ordinal]
	}
	for ordinal, column := range table.Columns {
		if column.Generated != nil {
			values[ordinal] = plan.Null(column.Type)
		} else if values[ordinal] == nil {
			if values[ordinal], err = s.Planner.Default(table, ordinal); err != nil {
				return nil, err
			}
		}
	}
	t, err := s.newTarget(ctx, s.View, table, rules)
	if err != nil {
		return nil, err
	}
	return &Inserter{t, eval.Compile(ctx, input, values...)}, nil
}

// Insert adds rows. A violation is a *RowError, which may be about the rows of an earlier call.
func (i *Inserter) Insert(rows *vector.Batch) error {
	for lo := 0; lo < rows.Rows; {
		hi := min(rows.Rows, lo+i.target.room())
		values, err := evaluate(i.values, rows.Slice(lo, hi))
		if err == nil {
			_, err = i.target.write(values, nil, nil)
		}
		if err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

// Close writes the last rows, and can fail as Insert does. The statement's Finish comes after it.
// An inserter that is given up needs no Close.
func (i *Inserter) Close() error { return i.target.close() }

func evaluate(p *eval.Program, in *vector.Batch) (*vector.Batch, error) {
	columns, err := p.Eval(in)
	return &vector.Batch{Columns: columns, Rows: in.Rows}, err
}
