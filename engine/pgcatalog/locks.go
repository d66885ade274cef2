package pgcatalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// An advisory lock is an object whose ID is the key. Its name gives the database, and the number of
// integers that the key was given as: the two forms do not conflict.
const (
	advisoryPrefix = "\x00advisory"
	advisoryName   = advisoryPrefix + " %d %d"
)

func (s *Snapshot) advisoryObject(a arguments) lock.Object {
	key := uint64(a.int(0))
	if len(a.Args) == 2 {
		key = key<<32 | uint64(uint32(a.int(1)))
	}
	return lock.Object{ID: key, Name: fmt.Sprintf(advisoryName, s.catalog.CurrentDatabase().OID, len(a.Args))}
}

// advisoryLock is one of the functions that take an advisory lock.
type advisoryLock struct {
	mode lock.Mode
	// try does not wait, and says whether it got the lock.
	try            bool
	forTransaction bool
}

func (l advisoryLock) take(s *Snapshot, a arguments) (any, error) {
	tables := s.session.Tables()
	wait := lock.Wait{Context: a.Context, Timeout: tables.LockTimeout, Never: l.try}
	// A session waits for one thing at a time, however many workers its statement has.
	s.locking.Lock()
	defer s.locking.Unlock()
	var err error
	if l.forTransaction {
		_, err = tables.Txn.Lock(wait, s.advisoryObject(a), l.mode)
	} else {
		err = tables.Txn.Session().Hold(wait, s.advisoryObject(a), l.mode)
	}
	if errors.Is(err, lock.ErrBusy) {
		return false, nil
	}
	if l.try {
		return true, err
	}
	return "", err
}

func (l advisoryLock) release(s *Snapshot, a arguments) (any, error) {
	s.locking.Lock()
	defer s.locking.Unlock()
	held := s.session.Tables().Txn.Session().Unhold(s.advisoryObject(a), l.mode)
	if !held {
		s.session.Warn(pgerr.New(pgerr.Warning, "you don't own a lock of type %s", l.mode))
	}
	return held, nil
}

func (r registry) addLockFunctions() {
	for _, key := range [][]*types.Type{{types.Int8}, {types.Int4, types.Int4}} {
		for suffix, mode := range map[string]lock.Mode{"": lock.Exclusive, "_shared": lock.Share} {
			for infix, forTransaction := range map[string]bool{"": false, "_xact": true} {
				name := "advisory" + infix + "_lock" + suffix
				r.volatile("pg_"+name, types.Void, advisoryLock{mode, false, forTransaction}.take, key...)
				r.volatile("pg_try_"+name, types.Bool, advisoryLock{mode, true, forTransaction}.take, key...)
			}
			r.volatile("pg_advisory_unlock"+suffix, types.Bool, advisoryLock{mode: mode}.release, key...)
		}
	}
	r.volatile("pg_advisory_unlock_all", types.Void, func(s *Snapshot, _ arguments) (any, error) {
		s.locking.Lock()
		defer s.locking.Unlock()
		s.session.Tables().Txn.Session().UnholdAll()
		return "", nil
	})
	r.volatile("pg_blocking_pids", types.Int4.Array, func(s *Snapshot, a arguments) (any, error) {
		pids := []int{}
		for _, id := range s.locks().Blockers(uint32(a.int(0))) {
			pids = append(pids, int(id))
		}
		return pids, nil
	}, types.Int4)
	r.volatile("pg_export_snapshot", types.Text, func(s *Snapshot, _ arguments) (any, error) {
		s.locking.Lock()
		defer s.locking.Unlock()
		return s.session.Tables().Txn.Export(s.view, uint64(s.catalog.CurrentDatabase().OID)), nil
	})
}

func (s *Snapshot) locks() *lock.Manager { return s.catalog.Session.Store().Locks() }

// fillLocks leaves out the locks that are internal: those on names and on storage. As in PostgreSQL,
// a lock on a row shows only as the wait of another session for its holder's transaction.
func (s *Snapshot) fillLocks(w *rowWriter) {
	for _, held := range s.locks().List() {
		if target := s.lockTarget(held); target != nil {
			w.add(target, row{
				"pid": int(held.Session), "virtualtransaction": fmt.Sprintf("%d/0", held.Session),
				"mode": held.Mode.String(), "granted": held.Granted, "fastpath": false,
			})
		}
	}
}

func (s *Snapshot) lockTarget(held lock.Status) row {
	high, low := types.OID(held.Object.ID>>32), types.OID(uint32(held.Object.ID))
	switch name := held.Object.Name; {
	case held.Behind != 0:
		return row{"locktype": "transactionid"}
	case strings.HasPrefix(name, advisoryPrefix):
		var database types.OID
		var integers int
		if _, err := fmt.Sscanf(name, advisoryName, &database, &integers); err != nil {
			return nil
		}
		return row{"locktype": "advisory", "database": database, "classid": high, "objid": low, "objsubid": integers}
	case name != "" || high == 0:
		return nil
	case high == s.catalog.CurrentDatabase().OID && s.catalog.Schema(low) != nil:
		return row{
			"locktype": "object", "database": high, "classid": classOID("pg_namespace"), "objid": low, "objsubid": 0,
		}
	default:
		return row{"locktype": "relation", "database": high, "relation": low}
	}
}

// lockWaits returns, for each session that waits for a lock, the kind of that.
func (s *Snapshot) lockWaits() map[uint32]any {
	waits := map[uint32]any{}
	for _, held := range s.locks().List() {
		if !held.Granted {
			waits[held.Session] = "object"
			if target := s.lockTarget(held); target != nil {
				waits[held.Session] = target["locktype"]
			}
		}
	}
	return waits
}
