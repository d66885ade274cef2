package dml

import (
	"errors"
	"math"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// rowLocker knows where the rows of a table are in an input, and brings them up to date after a wait.
type rowLocker struct {
	statement *Access
	relation  *catalog.Relation
	idAt      int
	oldAt     []int
	recheck   *eval.Program
}

func newRowLocker(ctx *eval.Context, s *Access, r *catalog.Relation, input []*plan.Column, id *plan.Column, old []*plan.Column, recheck plan.Expr) *rowLocker {
	if recheck == nil {
		recheck = plan.Bool(true)
	}
	return &rowLocker{s, r, slices.Index(input, id), positions(input, old), eval.CompileFilter(ctx, input, recheck)}
}

func (l *rowLocker) holds(row *vector.Batch) (bool, error) {
	selected, err := l.recheck.Select(row)
	return len(selected) > 0, err
}

// refresh returns in with the newer versions that LockRows found. A row that was deleted, or no longer
// meets the condition, is dropped; in a MERGE its source row stays, as one that has no match.
func (l *rowLocker) refresh(in *vector.Batch, locked []int64, merge bool) (*vector.Batch, error) {
	ids := in.Columns[l.idAt].Ints
	var newer []int64
	for row, id := range locked {
		if id >= 0 && id != ids[row] {
			newer = append(newer, id)
		}
	}
	var fetched *vector.Batch
	if len(newer) > 0 {
		latest := l.statement.Txn.Latest()
		defer latest.Release()
		var err error
		if fetched, err = latest.Fetch(l.relation.Storage(), newer, append(l.relation.StoredColumns(), kv.RowID)); err != nil {
			return nil, err
		}
	}
	out, next := in.Slice(0, 0).Clone(), 0
	for row, id := range locked {
		before := in.Slice(row, row+1)
		if id == ids[row] || id == kv.Written || id == kv.Skipped {
			out.Append(before, 0, 1)
			continue
		}
		var after *vector.Batch
		if id != kv.Deleted {
			after, next = l.withTarget(before, fetched.Slice(next, next+1)), next+1
		}
		after, err := l.decide(before, after, merge)
		if err != nil {
			return nil, err
		}
		if after != nil {
			out.Append(after, 0, 1)
		}
	}
	return out, nil
}

// decide returns what becomes of one row whose target has changed, or was deleted if after is nil.
func (l *rowLocker) decide(before, after *vector.Batch, merge bool) (*vector.Batch, error) {
	if merge {
		// A target row that no source row matched has no condition to meet.
		if matched, err := l.holds(before); err != nil || !matched {
			return after, err
		}
	}
	if after != nil {
		if holds, err := l.holds(after); err != nil || holds {
			return after, err
		}
	}
	if merge {
		return l.withTarget(before, nil), nil
	}
	return nil, nil
}

// withTarget returns one row of the input with other values and id for its target, or with NULLs.
func (l *rowLocker) withTarget(row, target *vector.Batch) *vector.Batch {
	changed := &vector.Batch{Columns: slices.Clone(row.Columns), Rows: 1}
	for i, at := range append(slices.Clone(l.oldAt), l.idAt) {
		if at >= 0 && target != nil {
			changed.Columns[at] = target.Columns[i]
		} else if at >= 0 {
			changed.Columns[at] = vector.OfNulls(row.Columns[at].Kind, 1)
		}
	}
	return changed
}

// errEnough stops an input of which no more rows are wanted.
var errEnough = errors.New("enough rows")

// Lock locks the rows of in, as SELECT … FOR UPDATE does, and closes in. All are locked before any is
// returned, as the transaction may do other things while a cursor reads them.
func (s *Access) Lock(ctx *eval.Context, node *plan.Lock, in *flow.Source) (*flow.Source, error) {
	defer in.Close()
	r, err := s.relation(node.Table.OID)
	if err != nil {
		return nil, err
	}
	writer, err := s.openWriter(s.Wait(ctx), s.View, r, lock.RowShare)
	if err != nil {
		return nil, err
	}
	writer.Wait.Never = node.Wait == plan.NoWait
	wanted := int64(math.MaxInt64)
	if node.Count != nil {
		count, err := eval.Scalar(ctx, node.Count)
		if err != nil {
			return nil, err
		}
		if !count.IsNull(0) {
			wanted = count.Ints[0]
		}
	}
	rows := newRowLocker(ctx, s, r, node.Input.Output(), node.RowID, node.Old, node.Recheck)
	result := &spool{query: ctx.Query}
	err = in.Each(func(b *vector.Batch) error {
		for lo := 0; lo < b.Rows && int64(result.rows) < wanted; {
			hi := lo + int(min(int64(b.Rows-lo), wanted-int64(result.rows)))
			locked, err := rows.lock(writer, node, b.Slice(lo, hi))
			if err == nil && locked.Rows > 0 {
				err = result.add(locked)
			}
			if err != nil {
				return err
			}
			lo = hi
		}
		if int64(result.rows) >= wanted {
			return errEnough
		}
		return ctx.Err()
	})
	if errors.Is(err, lock.ErrBusy) {
		err = pgerr.New(pgerr.LockNotAvailable, "could not obtain lock on row in relation \"%s\"", r.Name)
	}
	if err != nil && !errors.Is(err, errEnough) {
		result.release()
		return nil, err
	}
	return result.source(), nil
}

func (l *rowLocker) lock(writer *kv.Writer, node *plan.Lock, in *vector.Batch) (*vector.Batch, error) {
	ids := in.Columns[l.idAt].Ints
	locked, err := writer.LockRows(ids, node.Exclusive, node.Wait == plan.SkipLocked)
	if err != nil || slices.Equal(locked, ids) {
		return in, err
	}
	passed := func(id int64) bool { return id == kv.Skipped || id == kv.Written }
	in = only(in, slices.DeleteFunc(allRows(in.Rows), func(row int32) bool { return passed(locked[row]) }))
	return l.refresh(in, slices.DeleteFunc(locked, passed), false)
}
