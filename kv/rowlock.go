package kv

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
)

// RowLock is the strength of a lock on a row, as PostgreSQL defines it.
type RowLock uint8

// The strengths, from the weakest. A foreign key holds its parent FOR KEY SHARE. An update takes
// FOR NO KEY UPDATE, or FOR UPDATE if it changes a unique key; so does a delete.
const (
	ForKeyShare RowLock = iota
	ForShare
	ForNoKeyUpdate
	ForUpdate
)

// excludes reports whether two locks conflict. Each strength excludes one more of the others than the
// last, starting from the strongest.
func (l RowLock) excludes(other RowLock) bool { return l+other >= ForUpdate }

// What LockRows gives for a row that it did not lock.
const (
	// Deleted is a row that another transaction deleted.
	Deleted int64 = -1 - iota
	// Written is a row that this transaction has already updated or deleted.
	Written
	// moved is what replaces a row that went to another table.
	moved
)

// ErrAltered says that a table is not what a view saw: the statement must start again.
var ErrAltered = errors.New("the table was altered by another transaction")

// Locker locks the rows of one table for one statement.
type Locker struct {
	// Wait applies to each wait for a row or a key.
	Wait lock.Wait

	txn    *Txn
	view   *View
	id     TableID
	schema *Schema
	holder *holder
}

// Locker returns a locker for a statement that reads through view, which must outlast it.
// The caller's lock on the table must keep its rows from being rewritten.
func (t *Txn) Locker(wait lock.Wait, view *View, id TableID) (*Locker, error) {
	seen, err := view.table(id)
	if err != nil {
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
	return &Locker{Wait: wait, txn: t, view: view, id: id, schema: seen.schema, holder: t.holder(id, seen.shared)}, nil
}

// Contended reports whether another transaction is writing to the table, or has locked rows in it.
func (l *Locker) Contended() bool {
	l.holder.shared.mu.Lock()
	defer l.holder.shared.mu.Unlock()
	return len(l.holder.shared.holders) > 1
}

// Inserted reports whether the transaction wrote the row with an id.
func (t *Txn) Inserted(table TableID, id int64) bool {
	h := t.holders[table]
	return h != nil && h.hasInserted(id)
}

// LockRequest says how to lock rows.
type LockRequest struct {
	// Strength is for a row as the view sees it, and Newer for a later version of it.
	Strength, Newer RowLock
	// WaitForFirst waits for the first row, if another transaction holds it.
	WaitForFirst bool
	// OnlyLocks says that the rows are not about to be written.
	OnlyLocks bool
}

// LockRows locks rows until the transaction ends, in order, and stops before one that it would have to
// wait for. So a caller can finish its work on earlier rows first, and never waits while it holds later
// ones: transactions that take rows in the same order cannot deadlock.
//
// For each row that it got to, it returns the id that it locked, or Deleted or Written. That id is of a
// newer version if another transaction has updated the row; at REPEATABLE READ that fails with 40001.
// FOR KEY SHARE takes no notice of updates that keep the key.
func (l *Locker) LockRows(ids []int64, request LockRequest) ([]int64, error) {
	l.holder.shared.mu.Lock()
	defer l.holder.shared.mu.Unlock()
	locked := make([]int64, 0, len(ids))
	pass := l.newLockPass(request)
	for len(locked) < len(ids) {
		id, blocked, err := pass.lock(ids[len(locked)])
		switch {
		case err == nil && blocked == nil:
			locked = append(locked, id)
		case len(locked) > 0 || !request.WaitForFirst:
			return locked, nil
		case err != nil:
			return nil, err
		default:
			if err := l.awaitRow(blocked); err != nil {
				return nil, err
			}
			pass = l.newLockPass(request)
		}
	}
	return locked, nil
}

// blockedRow is a version of a row that others hold against a lock of some strength.
type blockedRow struct {
	id       int64
	strength RowLock
}

// rowWaiter is a wait for one transaction.
type rowWaiter struct {
	blockedRow
	// untilEnd is set once the lock was given back after its savepoint had been released. PostgreSQL's
	// waiter has by then gone on to wait for the whole transaction.
	untilEnd bool
}

// awaitRow waits for each of the transactions that are in the way now. Only then does it matter what
// any of them has done to the row.
func (l *Locker) awaitRow(row *blockedRow) error {
	isClear := func(other *holder) bool { return !other.blocks(row.id, row.strength) }
	for _, other := range slices.DeleteFunc(l.holder.others(), isClear) {
		if err := l.awaitHolder(other, &rowWaiter{blockedRow: *row}); err != nil {
			return err
		}
	}
	return nil
}

func (l *Locker) awaitHolder(other *holder, waiter *rowWaiter) error {
	other.waiters = append(other.waiters, waiter)
	defer func() {
		other.waiters = slices.DeleteFunc(other.waiters, func(w *rowWaiter) bool { return w == waiter })
	}()
	for slices.Contains(other.shared.holders, other) && (waiter.untilEnd || other.blocks(waiter.id, waiter.strength)) {
		if err := l.await(other); err != nil {
			return err
		}
	}
	return nil
}

// await gives up the table's mutex until another holder releases something.
func (l *Locker) await(other *holder) error {
	turn := other.owner.NextRelease()
	l.holder.shared.mu.Unlock()
	defer l.holder.shared.mu.Lock()
	return l.txn.owner.Await(l.Wait, turn)
}

// lockPass is what decides about locks, for as long as the table's mutex is not given up.
type lockPass struct {
	*Locker
	request LockRequest
	others  []*holder
	own     tableChange
	latest  *state
	// committed is nil for a table that this transaction has created.
	committed *table
}

func (l *Locker) newLockPass(request LockRequest) *lockPass {
	latest := l.txn.store.visible.Load()
	return &lockPass{
		Locker: l, request: request, others: l.holder.others(),
		own: l.txn.changes.tables.Get(l.id), latest: latest, committed: latest.tables.Get(l.id),
	}
}

// lock locks the newest committed version of a row, or returns the version that others hold.
func (p *lockPass) lock(seen int64) (result int64, blocked *blockedRow, err error) {
	newest, strength := seen, p.request.Strength
	changed := false
	for p.committed != nil && p.committed.deleted.Has(newest) {
		next := p.successor(newest)
		if strength != ForKeyShare || !next.keepsKey {
			if p.txn.repeatable {
				if blocked := p.blockedBeforeFailing(newest, strength); blocked != nil {
					return 0, blocked, nil
				}
				return 0, nil, concurrentChange(next.id == Deleted && strength == ForUpdate)
			}
			changed, strength = true, p.request.Newer
		}
		if next.id == Deleted {
			return Deleted, nil, nil
		}
		if next.id == moved {
			return 0, nil, errMoved
		}
		newest = next.id
	}
	if p.own.removes(newest) {
		return Written, nil, nil
	}
	if blocked := p.blocked(newest, strength); blocked != nil {
		return 0, blocked, nil
	}
	if strength == ForKeyShare {
		if blocked := p.shareUncommittedVersions(newest); blocked != nil {
			return 0, blocked, nil
		}
	}
	p.txn.takeRowLock(p.holder, newest, strength)
	if changed {
		return newest, nil, nil
	}
	if seen != newest {
		p.txn.takeRowLock(p.holder, seen, ForKeyShare)
	}
	return seen, nil, nil
}

// successor returns what replaced a row that is deleted in the latest state.
func (p *lockPass) successor(id int64) version {
	return p.view.pin.state.updates.follow(p.id, id, p.latest.updates)
}

// blocked returns nil unless another transaction holds a version against a lock.
func (p *lockPass) blocked(id int64, strength RowLock) *blockedRow {
	for _, other := range p.others {
		if other.blocks(id, strength) {
			return &blockedRow{id, strength}
		}
	}
	return nil
}

// blockedBeforeFailing returns what REPEATABLE READ waits for before it fails on a stale version. While a
// lock FOR KEY SHARE from before the update remains on that, PostgreSQL takes the row to be still changing.
func (p *lockPass) blockedBeforeFailing(stale int64, strength RowLock) *blockedRow {
	sharesKey := func(h *holder) bool {
		_, held := h.keyShared(stale)
		return held
	}
	if !slices.ContainsFunc(p.holder.shared.holders, sharesKey) {
		return nil
	}
	if blocked := p.blocked(stale, strength); blocked != nil || !p.request.OnlyLocks || p.Wait.Never {
		return blocked
	}
	newest := stale
	for newest >= 0 && p.committed.deleted.Has(newest) {
		newest = p.successor(newest).id
	}
	if newest < 0 {
		return nil
	}
	// It looks at the lockers of later versions in the order in which they began, and stops at its own lock.
	for _, h := range p.holder.shared.holders {
		if h == p.holder && sharesKey(h) {
			break
		}
		if h != p.holder && h.blocks(newest, strength) {
			return &blockedRow{newest, strength}
		}
	}
	return nil
}

// shareUncommittedVersions extends a lock FOR KEY SHARE to the versions of a row that another
// transaction has made and not committed. It returns the version whose key that has taken away.
func (p *lockPass) shareUncommittedVersions(id int64) *blockedRow {
	for _, other := range p.others {
		if !other.locks[ForNoKeyUpdate].has(id) {
			continue
		}
		for next := other.updates.successor(p.id, id); next.id >= 0; next = other.updates.successor(p.id, next.id) {
			if other.blocks(next.id, ForKeyShare) {
				return &blockedRow{next.id, ForKeyShare}
			}
			p.holder.inherit(next.id, id)
		}
	}
	return nil
}

var errMoved = pgerr.New(pgerr.SerializationFailure,
	"tuple to be locked was already moved to another partition due to concurrent update")

func concurrentChange(deleted bool) error {
	verb := "update"
	if deleted {
		verb = "delete"
	}
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent %s", verb)
}

// ErrConcurrentUpdate is the failure of a REPEATABLE READ write that meets a row outside its snapshot.
var ErrConcurrentUpdate = concurrentChange(false)
