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

// LockTables locks the tables that a plan writes or locks rows of, before any of it runs. At READ
// COMMITTED a statement must see what the last holder of such a lock committed, so it fails with
// catalog.ErrStale if its view may be too old. The next attempt has the locks already.
func (s *Access) LockTables(ctx *eval.Context, root plan.Node) error {
	var err error
	anyFresh := false
	take := func(table *plan.Table, mode lock.Mode) {
		if err == nil {
			var fresh bool
			fresh, err = s.Txn.Lock(s.Wait(ctx), s.Catalog.Session.ObjectLock(table.OID), mode)
			anyFresh = anyFresh || fresh
		}
	}
	plan.EachNode(root, func(node plan.Node) {
		switch node := node.(type) {
		case *plan.Modify:
			take(node.Table, lock.RowExclusive)
		case *plan.Lock:
			take(node.Table, lock.RowShare)
		}
	})
	if err == nil && anyFresh && !s.Txn.RepeatableRead() && s.View.Outdated() {
		return catalog.ErrStale
	}
	return err
}

// lockTable locks a table against DDL, and makes sure that it is still as the statement knows it.
func (s *Access) lockTable(ctx *eval.Context, r *catalog.Relation, mode lock.Mode) error {
	if _, err := s.Txn.Lock(s.Wait(ctx), s.Catalog.Session.ObjectLock(r.OID), mode); err != nil {
		return err
	}
	latest := s.Txn.Latest()
	defer latest.Release()
	if latest.Metadata() != s.View.Metadata() && s.Catalog.At(latest).ByOID(r.OID) != s.Catalog.ByOID(r.OID) {
		return s.stale()
	}
	return nil
}

// locker returns a locker for a table that the transaction has locked.
func (s *Access) locker(ctx *eval.Context, view *kv.View, r *catalog.Relation) (*kv.Locker, error) {
	locker, err := s.Txn.Locker(s.Wait(ctx), view, r.Storage())
	if errors.Is(err, kv.ErrAltered) {
		return nil, s.stale()
	}
	return locker, err
}

// errEnough stops an input of which no more rows are wanted.
var errEnough = errors.New("enough rows")

// selectLocker runs one plan.Lock.
type selectLocker struct {
	node   *plan.Lock
	locker *kv.Locker
	rows   *targetRows
	result *spool
	// wanted is how many rows the result may have.
	wanted int64
}

// Lock locks the rows of in, as SELECT … FOR UPDATE does, and closes in. All are locked before any is
// returned, as the transaction may do other things while a cursor reads them.
func (s *Access) Lock(ctx *eval.Context, node *plan.Lock, in *flow.Source) (*flow.Source, error) {
	defer in.Close()
	r, err := s.relation(node.Table.OID)
	if err != nil {
		return nil, err
	}
	if err := s.lockTable(ctx, r, lock.RowShare); err != nil {
		return nil, err
	}
	l := &selectLocker{node: node, result: &spool{query: ctx.Query}, wanted: math.MaxInt64}
	l.locker, err = s.locker(ctx, s.View, r)
	if err != nil {
		return nil, err
	}
	l.locker.Wait.Never = node.Wait != plan.Wait
	if node.Count != nil {
		count, err := eval.Scalar(ctx, node.Count)
		if err != nil {
			return nil, err
		}
		if !count.IsNull(0) {
			l.wanted = count.Ints[0]
		}
	}
	l.rows = newTargetRows(ctx, s, r, node.Input.Output(), node.RowID, node.Old, node.Recheck)
	err = in.Each(func(b *vector.Batch) error {
		if err := l.consume(b); err != nil {
			return err
		}
		return ctx.Err()
	})
	if err != nil && !errors.Is(err, errEnough) {
		l.result.release()
		return nil, err
	}
	return l.result.source(), nil
}

var rowLocks = [...]kv.RowLock{
	plan.ForKeyShare: kv.ForKeyShare, plan.ForShare: kv.ForShare,
	plan.ForNoKeyUpdate: kv.ForNoKeyUpdate, plan.ForUpdate: kv.ForUpdate,
}

func (l *selectLocker) consume(in *vector.Batch) error {
	strength := rowLocks[l.node.Strength]
	request := kv.LockRequest{Strength: strength, Newer: strength, WaitForFirst: true}
	ids := l.rows.ids(in)
	for lo := 0; ; {
		left := l.wanted - int64(l.result.rows)
		if left <= 0 {
			return errEnough
		}
		if lo == in.Rows {
			return nil
		}
		hi := lo + int(min(int64(in.Rows-lo), left))
		locked, err := l.locker.LockRows(ids[lo:hi], request)
		switch {
		case errors.Is(err, lock.ErrBusy) && l.node.Wait == plan.SkipLocked:
			lo++
			continue
		case errors.Is(err, lock.ErrBusy):
			return pgerr.New(pgerr.LockNotAvailable, "could not obtain lock on row in relation \"%s\"", l.node.Table.Name)
		case err != nil:
			return err
		}
		if err := l.yield(in.Slice(lo, lo+len(locked)), locked); err != nil {
			return err
		}
		lo += len(locked)
	}
}

// yield adds to the result those of some rows that were locked and still meet the condition.
func (l *selectLocker) yield(in *vector.Batch, locked []int64) error {
	if slices.Equal(locked, l.rows.ids(in)) {
		return l.result.add(in)
	}
	newer, err := l.rows.fetchNewer(in, locked)
	if err != nil {
		return err
	}
	current, err := l.rows.refresh(in, locked, newer)
	if err != nil || current.Rows == 0 {
		return err
	}
	return l.result.add(current)
}
