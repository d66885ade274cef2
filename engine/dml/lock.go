package dml

import (
	"cmp"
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
	take := func(table *plan.Table, mode lock.Mode, reads bool) {
		tables := []*catalog.Relation{s.Catalog.ByOID(table.OID)}
		if reads && table.Partitioned {
			tables = s.Catalog.Tree(tables[0])
		}
		for i := 0; i < len(tables) && err == nil; i++ {
			var fresh bool
			fresh, err = s.Txn.Lock(s.Wait(ctx), s.Catalog.Session.ObjectLock(tables[i].OID), mode)
			anyFresh = anyFresh || fresh
		}
	}
	plan.EachNode(root, func(node plan.Node) {
		switch node := node.(type) {
		case *plan.Modify:
			take(node.Table, lock.RowExclusive, node.RowID != nil)
		case *plan.Lock:
			take(node.Table, lock.RowShare, true)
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
	current := s.Catalog
	if latest.Metadata() != s.View.Metadata() {
		current = current.At(latest)
		if current.ByOID(r.OID) != s.Catalog.ByOID(r.OID) {
			return s.stale()
		}
	}
	if mode == lock.RowExclusive && !s.Replicating {
		return current.CheckNotFollowed(r)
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
	access *Access
	ctx    *eval.Context
	node   *plan.Lock
	// table is the one that the plan names, and leaves are those that hold its rows.
	table  *catalog.Relation
	leaves []*catalog.Relation
	opened map[int]*lockedLeaf
	result *spool
	// wanted is how many rows the result may have.
	wanted int64
}

type lockedLeaf struct {
	locker *kv.Locker
	rows   *targetRows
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
	l := &selectLocker{
		access: s, ctx: ctx, node: node, table: r, leaves: s.Catalog.Leaves(r), opened: map[int]*lockedLeaf{},
		result: &spool{query: ctx.Query}, wanted: math.MaxInt64,
	}
	if node.Count != nil {
		count, err := eval.Scalar(ctx, node.Count)
		if err != nil {
			return nil, err
		}
		if !count.IsNull(0) {
			l.wanted = count.Ints[0]
		}
	}
	idAt := slices.Index(node.Input.Output(), node.RowID)
	err = in.Each(func(b *vector.Batch) error { return cmp.Or(eachStoredLeaf(b, idAt, true, l.consume), ctx.Err()) })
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

func (l *selectLocker) open(place int) (*lockedLeaf, error) {
	if leaf := l.opened[place]; leaf != nil {
		return leaf, nil
	}
	s, r := l.access, l.leaves[place]
	if err := s.lockTable(l.ctx, r, lock.RowShare); err != nil {
		return nil, err
	}
	locker, err := s.locker(l.ctx, s.View, r)
	if err != nil {
		return nil, err
	}
	locker.Wait.Never = l.node.Wait != plan.Wait
	old := permuted(l.node.Old, ordinalsIn(l.table, r))
	rows := newTargetRows(l.ctx, s, r, l.node.Input.Output(), l.node.RowID, old, l.node.Recheck)
	l.opened[place] = &lockedLeaf{locker, rows}
	return l.opened[place], nil
}

// consume locks rows of the leaf at some place.
func (l *selectLocker) consume(place int, in *vector.Batch) error {
	leaf, err := l.open(place)
	if err != nil {
		return err
	}
	// The output has the ids of the input, which tell the leaf.
	yield := func(rows *vector.Batch) error { return l.result.add(withLeaf(rows, leaf.rows.idAt, place)) }
	strength := rowLocks[l.node.Strength]
	request := kv.LockRequest{Strength: strength, Newer: strength, WaitForFirst: true, OnlyLocks: true}
	ids := leaf.rows.ids(in)
	for lo := 0; ; {
		left := l.wanted - int64(l.result.rows)
		if left <= 0 {
			return errEnough
		}
		if lo == in.Rows {
			return nil
		}
		hi := lo + int(min(int64(in.Rows-lo), left))
		locked, err := leaf.locker.LockRows(ids[lo:hi], request)
		switch {
		case errors.Is(err, lock.ErrBusy) && l.node.Wait == plan.SkipLocked:
			lo++
			continue
		case errors.Is(err, lock.ErrBusy):
			name := l.leaves[place].Name
			return pgerr.New(pgerr.LockNotAvailable, "could not obtain lock on row in relation \"%s\"", name)
		case err != nil:
			return err
		}
		if err := leaf.rows.emitLocked(in.Slice(lo, lo+len(locked)), locked, yield); err != nil {
			return err
		}
		lo += len(locked)
	}
}

// emitLocked emits those of some rows that were locked and still meet the condition.
func (t *targetRows) emitLocked(in *vector.Batch, locked []int64, emit flow.Emit) error {
	if slices.Equal(locked, t.ids(in)) {
		return emit(in)
	}
	newer, err := t.fetchNewer(in, locked)
	if err != nil {
		return err
	}
	current, err := t.refresh(in, locked, newer)
	if err != nil || current.Rows == 0 {
		return err
	}
	return emit(current)
}
