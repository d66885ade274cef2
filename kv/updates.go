package kv

import (
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/kv/chunk"
)

// updateLink is the updates of one commit. Links point only forwards, so those that no view can
// reach any more are simply garbage.
type updateLink struct {
	updates *update
	next    atomic.Pointer[updateLink]
}

// update says that the rows in old were replaced by those with the ids from first on, or moved.
// A transaction's updates form a list, the newest first.
type update struct {
	table TableID
	old   *chunk.Chunk
	// least and greatest bound the ids in old.
	least, greatest int64
	first           int64
	// exclusive says which of the rows were locked FOR UPDATE, as those whose keys change are.
	// It is nil if none was.
	exclusive []bool
	earlier   *update

	once      sync.Once
	positions map[int64]int32
}

// version is the row that replaced another.
type version struct {
	// id is Deleted if there is none.
	id int64
	// keepsKey says that a lock FOR KEY SHARE need not mind the update.
	keepsKey bool
}

// successor returns what replaced a row in u or in an earlier update of its list. u may be nil.
func (u *update) successor(table TableID, id int64) version {
	for ; u != nil; u = u.earlier {
		if u.table != table || id < u.least || id > u.greatest {
			continue
		}
		u.once.Do(u.findPositions)
		if position, found := u.positions[id]; found && u.first == moved {
			return version{id: moved}
		} else if found {
			return version{u.first + int64(position), u.exclusive == nil || !u.exclusive[position]}
		}
	}
	return version{id: Deleted}
}

func (u *update) findPositions() {
	u.positions = make(map[int64]int32, u.old.Rows)
	for i := range u.old.Rows {
		u.positions[u.old.Int(i)] = int32(i)
	}
}

// follow returns what replaced a row in one of the commits after l and up to last.
func (l *updateLink) follow(table TableID, id int64, last *updateLink) version {
	for l != last {
		l = l.next.Load()
		if next := l.updates.successor(table, id); next.id != Deleted {
			return next
		}
	}
	return version{id: Deleted}
}
