package kv

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// sharedTable is what all versions of a table, and all who write to it, have in common.
type sharedTable struct {
	nextRow    atomic.Int64
	compaction compactionState

	// mu guards the holders. It makes checking for a conflict and taking the lock or key one step.
	mu      sync.Mutex
	holders []*holder
}

// holder shows other writers what one transaction has added to a table, and locked in it.
type holder struct {
	shared *sharedTable
	owner  *lock.Owner
	added  *table
	locks  map[lockSpace]lockSet
}

// lockSpace is the locks of one strength on the rows, or else on the keys of one index.
type lockSpace struct {
	index     IndexID
	exclusive bool
}

// lockSet has a bit for each row id or key hash, in words of 64, so that locking a whole table is cheap.
type lockSet map[int64]uint64

func (s lockSet) has(n int64) bool { return s[n>>6]>>(n&63)&1 != 0 }

type lockUndo struct {
	shared *sharedTable
	set    lockSet
	word   int64
	bits   uint64
}

func (u lockUndo) apply() {
	u.shared.mu.Lock()
	defer u.shared.mu.Unlock()
	u.set[u.word] = u.bits
}

func (t *Txn) holder(id TableID, share *sharedTable) *holder {
	if h := t.holders[id]; h != nil {
		return h
	}
	h := &holder{shared: share, owner: t.owner, locks: map[lockSpace]lockSet{}}
	share.mu.Lock()
	defer share.mu.Unlock()
	share.holders = append(share.holders, h)
	if t.holders == nil {
		t.holders = map[TableID]*holder{}
	}
	t.holders[id] = h
	return h
}

func (h *holder) leave() {
	h.shared.mu.Lock()
	defer h.shared.mu.Unlock()
	h.shared.holders = slices.DeleteFunc(h.shared.holders, func(other *holder) bool { return other == h })
}

// blocker returns another holder whose lock on n excludes one in the given space.
func (h *holder) blocker(space lockSpace, n int64) *holder {
	for _, other := range h.shared.holders {
		if other != h && (other.locks[lockSpace{space.index, true}].has(n) ||
			space.exclusive && other.locks[lockSpace{space.index, false}].has(n)) {
			return other
		}
	}
	return nil
}

// locker takes locks in one space, while it holds the table's mutex.
type locker struct {
	*Writer
	space lockSpace
	set   lockSet
	// saved has the words of set whose earlier state this statement has recorded for a rollback.
	saved lockSet
}

func (w *Writer) startLocking(space lockSpace) *locker {
	w.holder.shared.mu.Lock()
	if w.holder.locks[space] == nil {
		w.holder.locks[space] = lockSet{}
	}
	if w.saved[space] == nil {
		w.saved[space] = lockSet{}
	}
	return &locker{w, space, w.holder.locks[space], w.saved[space]}
}

func (l *locker) done() { l.holder.shared.mu.Unlock() }

func (l *locker) take(n int64) {
	word, bit := n>>6, uint64(1)<<(n&63)
	bits := l.set[word]
	if bits&bit != 0 {
		return
	}
	if !l.saved.has(word) {
		l.saved[word>>6] |= 1 << (word & 63)
		l.txn.undo = append(l.txn.undo, lockUndo{l.holder.shared, l.set, word, bits})
	}
	l.set[word] = bits | bit
}

// await gives up the table's mutex until another holder releases something.
func (w *Writer) await(other *holder) error {
	turn := other.owner.NextRelease()
	w.holder.shared.mu.Unlock()
	defer w.holder.shared.mu.Lock()
	return w.txn.owner.Await(w.Wait, turn)
}

// What LockRows gives for a row that it did not lock.
const (
	// Deleted is a row that another transaction deleted.
	Deleted int64 = -1 - iota
	// Written is a row that this transaction has already updated or deleted.
	Written
	// Skipped is a row that another transaction holds.
	Skipped
)

// LockRows locks rows of the writer's view until the transaction ends. For each it returns the id of
// the row that it locked, which is a newer version if another transaction has updated it since the
// view; at REPEATABLE READ that fails with 40001.
func (w *Writer) LockRows(ids []int64, exclusive, skipLocked bool) ([]int64, error) {
	l := w.startLocking(lockSpace{exclusive: exclusive})
	defer l.done()
	locked, own := slices.Clone(ids), w.own()
	for i := 0; i < len(locked); {
		id, latest := locked[i], w.txn.store.visible.Load()
		switch other := w.holder.blocker(l.space, id); {
		case id < 0:
			i++
		case own.deleted.Has(id):
			locked[i] = Written
		case !w.whole && latest.tables.Get(w.id).deleted.Has(id):
			locked[i] = w.view.pin.state.updates.follow(w.id, id, latest.updates)
			if w.txn.repeatable {
				return nil, concurrentChange(locked[i] == Deleted)
			}
		case other == nil:
			l.take(id)
			i++
		case skipLocked:
			locked[i] = Skipped
		default:
			if err := w.await(other); err != nil {
				return nil, err
			}
		}
	}
	return locked, nil
}

func concurrentChange(deleted bool) error {
	verb := "update"
	if deleted {
		verb = "delete"
	}
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent %s", verb)
}

// LockKeys locks keys of an index, present or not, until the transaction ends. A foreign key shares
// the keys that it refers to, and whoever removes a key that may be referred to takes it exclusively.
func (w *Writer) LockKeys(index IndexID, keys []*vector.Vector, exclusive bool) error {
	hashes := w.schema.keySet(w.schema.index(index), keys).hashes
	l := w.startLocking(lockSpace{index, exclusive})
	defer l.done()
	for _, hash := range hashes {
		for other := w.holder.blocker(l.space, hash); other != nil; other = w.holder.blocker(l.space, hash) {
			if err := w.await(other); err != nil {
				return err
			}
		}
		l.take(hash)
	}
	return nil
}

// updateLink is the updates of one commit. Links point only forwards, so those that no view can
// reach any more are simply garbage.
type updateLink struct {
	updates *update
	next    atomic.Pointer[updateLink]
}

// update says that the rows in old were replaced by those with the ids from first on.
type update struct {
	table   TableID
	old     *chunk.Chunk
	first   int64
	earlier *update

	once      sync.Once
	positions map[int64]int32
}

func (u *update) successor(id int64) (int64, bool) {
	u.once.Do(func() {
		u.positions = make(map[int64]int32, u.old.Rows)
		for i := range u.old.Rows {
			u.positions[u.old.Int(i)] = int32(i)
		}
	})
	position, found := u.positions[id]
	return u.first + int64(position), found
}

// follow returns the row that replaced a row in one of the commits after l and up to last, or Deleted.
func (l *updateLink) follow(table TableID, id int64, last *updateLink) int64 {
	for l != last {
		l = l.next.Load()
		for u := l.updates; u != nil; u = u.earlier {
			if u.table != table || u.first < id {
				continue
			}
			if successor, found := u.successor(id); found {
				return successor
			}
		}
	}
	return Deleted
}
