package kv

import (
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/kv/lock"
)

// sharedTable is what all versions of a table, and all who write to it, have in common.
type sharedTable struct {
	nextRow    atomic.Int64
	compaction compactionState

	// mu guards the holders. It makes checking for a conflict and taking the lock or key one step.
	// The mutexes of the lock manager, the versions and the cache may be taken while it is held.
	mu      sync.Mutex
	holders []*holder
}

// holder shows other writers what one transaction has added to a table, and locked in it.
//
// A transaction leaves its holders only after its commit is visible. So whoever looks at the holders
// and then at the visible state, under the table's mutex, finds each write in at least one of them.
type holder struct {
	shared *sharedTable
	owner  *lock.Owner
	// added is the transaction's change to the table, and updates its chain of updates.
	added   *table
	updates *update
	// pending is the row that the transaction is waiting to add, if any.
	pending *pendingRow

	locks [ForUpdate + 1]lockSet
	// inherited leads from the later versions of a row to the one that was locked FOR KEY SHARE.
	// Those versions count as locked for as long as that one does.
	inherited map[int64]int64

	// waiters are those who wait for a row that the transaction has locked.
	waiters []*rowWaiter

	// inserted has the ids that the transaction was given, ascending. Only it uses them.
	inserted []idRange
}

// idRange is the ids from first up to but without end.
type idRange struct{ first, end int64 }

// lockSet has a bit for each row id, in words of 64. Ids are dense, so it takes less than a byte for
// each row of the table, however many of them are locked.
type lockSet map[int64]uint64

func lockBit(id int64) (word int64, bit uint64) { return id / 64, 1 << (id % 64) }

func (s lockSet) has(id int64) bool {
	word, bit := lockBit(id)
	return s[word]&bit != 0
}

func (t *Txn) holder(id TableID, shared *sharedTable) *holder {
	if h := t.holders[id]; h != nil {
		return h
	}
	h := &holder{shared: shared, owner: t.owner}
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.holders = append(shared.holders, h)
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

// others returns the table's other holders. It needs the table's mutex.
func (h *holder) others() []*holder {
	if len(h.shared.holders) == 1 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(h.shared.holders), func(other *holder) bool { return other == h })
}

// keyShared returns the version of a row on which h holds a lock FOR KEY SHARE that covers id.
func (h *holder) keyShared(id int64) (origin int64, held bool) {
	if origin, found := h.inherited[id]; found && h.locks[ForKeyShare].has(origin) {
		return origin, true
	}
	return id, h.locks[ForKeyShare].has(id)
}

func (h *holder) inherit(id, origin int64) {
	if h.inherited == nil {
		h.inherited = map[int64]int64{}
	}
	h.inherited[id] = origin
}

// blocks reports whether h has a lock on a row that excludes one of the given strength.
func (h *holder) blocks(id int64, wanted RowLock) bool {
	for held := ForKeyShare; held <= ForUpdate; held++ {
		if held.excludes(wanted) && h.locks[held].has(id) {
			return true
		}
	}
	if wanted != ForUpdate {
		return false
	}
	_, held := h.keyShared(id)
	return held
}

// deletes reports whether h has deleted or replaced a row, or is waiting to replace it.
func (h *holder) deletes(id int64) bool {
	return h.added != nil && h.added.deleted.Has(id) || h.pending != nil && h.pending.replaces == id
}

func (h *holder) noteInserted(ids idRange) {
	if last := len(h.inserted) - 1; last >= 0 && h.inserted[last].end == ids.first {
		h.inserted[last].end = ids.end
	} else {
		h.inserted = append(h.inserted, ids)
	}
}

func (h *holder) hasInserted(id int64) bool {
	at := sort.Search(len(h.inserted), func(i int) bool { return h.inserted[i].end > id })
	return at < len(h.inserted) && h.inserted[at].first <= id
}

// lockUndo is the locks of one strength that a transaction took in one table between two savepoints.
type lockUndo struct {
	holder   *holder
	strength RowLock
	// released says that the first of those savepoints is gone.
	released bool
	// Most statements lock within one word, and so need no map.
	word int64
	bits uint64
	more lockSet
}

func (u *lockUndo) add(word int64, bit uint64) {
	switch {
	case u.bits == 0 || u.word == word:
		u.word = word
		u.bits |= bit
	case u.more == nil:
		u.more = lockSet{word: bit}
	default:
		u.more[word] |= bit
	}
}

func (u *lockUndo) has(id int64) bool {
	word, bit := lockBit(id)
	return u.word == word && u.bits&bit != 0 || u.more.has(id)
}

func (u *lockUndo) apply() {
	u.holder.shared.mu.Lock()
	defer u.holder.shared.mu.Unlock()
	for _, waiter := range u.holder.waiters {
		if u.released && u.strength.excludes(waiter.strength) && u.has(waiter.id) {
			waiter.untilEnd = true
		}
	}
	set := u.holder.locks[u.strength]
	set[u.word] &^= u.bits
	for word, bits := range u.more {
		set[word] &^= bits
	}
}

// takeRowLock records a lock that nobody's lock excludes. It needs the table's mutex.
func (t *Txn) takeRowLock(h *holder, id int64, strength RowLock) {
	if h.locks[strength] == nil {
		h.locks[strength] = lockSet{}
	}
	word, bit := lockBit(id)
	bits := h.locks[strength][word]
	if bits&bit != 0 {
		return
	}
	h.locks[strength][word] = bits | bit
	at := len(t.lockUndo) - 1
	for at >= t.lockUndoSaved && (t.lockUndo[at].holder != h || t.lockUndo[at].strength != strength) {
		at--
	}
	if at < t.lockUndoSaved {
		at = len(t.lockUndo)
		t.lockUndo = append(t.lockUndo, lockUndo{holder: h, strength: strength})
	}
	t.lockUndo[at].add(word, bit)
}
