package dml

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/vector"
)

// keyWork is keys of one foreign key that children may have although the parent does not.
type keyWork struct {
	*foreignKey
	keys   *keyList
	cause  keyCause
	action catalog.Action
	// deferred says that other statements have run since the keys were written.
	deferred bool
}

type keyCause uint8

const (
	parentDeleted keyCause = iota
	parentChanged
	childWritten
)

func (k *foreignKey) work() []*keyWork {
	work := []*keyWork{
		{foreignKey: k, keys: &k.deleted, cause: parentDeleted, action: k.References.OnDelete},
		{foreignKey: k, keys: &k.changed, cause: parentChanged, action: k.References.OnUpdate},
		{foreignKey: k, keys: &k.added, cause: childWritten, action: catalog.NoAction},
	}
	return slices.DeleteFunc(work, func(w *keyWork) bool { return w.keys.rows.Rows == 0 })
}

// enforce checks a foreign key, or does its action. It locks the other table, and then works on the
// tables as they are by then, definitions included.
func (s *Access) enforce(ctx *eval.Context, work *keyWork) error {
	follows := work.action != catalog.NoAction && work.action != catalog.Restrict
	other, mode := work.child, lock.RowShare
	if work.cause == childWritten {
		other = work.parent
	} else if follows {
		mode = lock.RowExclusive
	}
	if _, err := s.Txn.Lock(s.Wait(ctx), s.Catalog.Session.ObjectLock(other.OID), mode); err != nil {
		return err
	}
	view, objects := s.View, s.Catalog
	latest := s.Txn.Latest()
	defer func() {
		latest.Release()
		s.View, s.Catalog = view, objects
	}()
	s.View, s.Catalog = latest, objects.At(latest)
	w := s.current(work)
	switch {
	case w == nil:
		return nil
	case w.cause == childWritten:
		return s.checkParents(ctx, w)
	case follows:
		// After SET DEFAULT comes a check, as a default may be the very key that has gone.
		if err := s.followParent(ctx, w); err != nil || w.action != catalog.SetDefault {
			return err
		}
	}
	return s.checkNoChildren(ctx, w)
}

// current returns some work with its foreign key as the catalog has it now. It returns nil if that has
// been dropped, or its columns have been given other types.
func (s *Access) current(work *keyWork) *keyWork {
	child := s.Catalog.ByOID(work.child.OID)
	if child == nil {
		return nil
	}
	for _, k := range s.foreignKeysOf(child) {
		if k.OID == work.OID && slices.Equal(k.types, work.types) {
			w := *work
			w.foreignKey = k
			return &w
		}
	}
	return nil
}

// checkParents locks the parent of each key, in order, and fails at the first that has none.
func (s *Access) checkParents(ctx *eval.Context, w *keyWork) error {
	rest := allRows(w.keys.rows.Rows)
	// A key matters only while one of the transaction's rows has it. Finding that out costs a look at
	// the children, so it is put off until a key causes trouble.
	narrowed := false
	for len(rest) > 0 {
		done, missing, err := s.lockParents(ctx, w, only(&w.keys.rows, rest), narrowed || !w.deferred)
		if err != nil {
			return err
		}
		rest = rest[done:]
		switch {
		case done > 0:
		case !narrowed:
			rest, err = s.keysInUse(ctx, w, rest)
			if err != nil {
				return err
			}
			narrowed = true
		case missing:
			return w.notPresent(ctx.Env, &w.keys.rows, int(rest[0]))
		}
	}
	return nil
}

// lockParents locks the parents of some keys, from the first on, and returns how many. If that is none,
// it reports whether the first has no parent; otherwise it would have had to wait.
func (s *Access) lockParents(
	ctx *eval.Context, w *keyWork, keys *vector.Batch, wait bool,
) (done int, missing bool, err error) {
	view := s.Txn.View()
	defer view.Release()
	locker, err := s.locker(ctx, view, w.parent)
	if err != nil {
		return 0, false, err
	}
	found, err := w.findParents(view, keys)
	if err != nil {
		return 0, false, err
	}
	ids := slices.Repeat([]int64{noRow}, keys.Rows)
	// REPEATABLE READ can see two parents: one that another has deleted, and its own. The older one counts.
	for i, row := range slices.Backward(found.Keys) {
		ids[row] = idsOf(found.Rows)[i]
	}
	if end := slices.Index(ids, noRow); end == 0 {
		return 0, true, nil
	} else if end > 0 {
		ids = ids[:end]
	}
	locked, err := locker.LockRows(ids, keyShare)
	for done < len(locked) && locked[done] == ids[done] {
		done++
	}
	if err != nil || done > 0 || !wait {
		return done, false, err
	}
	// One key at a time, so that those after a wait are looked up with what the other has committed.
	has, err := s.lockIfHasKey(locker, w.parent, ids[0], w.References.Columns, w, keys.Slice(0, 1))
	if has {
		return 1, false, err
	}
	return 0, true, err
}

// lockIfHasKey locks a row FOR KEY SHARE, and reports whether it still has a key after any wait.
func (s *Access) lockIfHasKey(
	locker *kv.Locker, r *catalog.Relation, id int64, columns []int, w *keyWork, key *vector.Batch,
) (bool, error) {
	request := keyShare
	request.WaitForFirst = true
	locked, err := locker.LockRows([]int64{id}, request)
	if err != nil || locked[0] < 0 {
		return false, err
	}
	if locked[0] == id {
		return true, nil
	}
	latest := s.Txn.Latest()
	defer latest.Release()
	newer, err := latest.Fetch(r.Storage(), locked, storedIDs(columns))
	if err != nil {
		return false, err
	}
	wanted, _ := newKeyReader(w.types, key.Columns).at(0)
	has, _ := newKeyReader(w.types, newer.Columns).at(0)
	return bytes.Equal(wanted, has), nil
}

// keysInUse returns those of some keys that a row which the transaction wrote still has.
func (s *Access) keysInUse(ctx *eval.Context, w *keyWork, keys []int32) ([]int32, error) {
	found, err := w.children(ctx, s.View)
	used := make([]bool, w.keys.rows.Rows)
	for _, c := range found {
		used[c.key] = used[c.key] || s.Txn.Inserted(w.child.Storage(), c.id)
	}
	return slices.DeleteFunc(keys, func(key int32) bool { return !used[key] }), err
}

// checkNoChildren fails if a key that has gone is still referred to. It waits for the transactions
// that are deleting such children.
func (s *Access) checkNoChildren(ctx *eval.Context, w *keyWork) error {
	gone := allRows(w.keys.rows.Rows)
	if w.action != catalog.Restrict {
		// Another row may have taken the key since.
		var err error
		gone, err = s.missingKeys(w.foreignKey, &w.keys.rows)
		if err != nil || len(gone) == 0 {
			return err
		}
	}
	latest := s.Txn.Latest()
	defer latest.Release()
	found, err := w.children(ctx, latest)
	if err != nil || len(found) == 0 {
		return err
	}
	locker, err := s.locker(ctx, latest, w.child)
	if err != nil {
		return err
	}
	for _, c := range found {
		if _, isGone := slices.BinarySearch(gone, c.key); !isGone {
			continue
		}
		key := w.keys.rows.Slice(int(c.key), int(c.key)+1)
		refers, err := s.lockIfHasKey(locker, w.child, c.id, w.Columns, w, key)
		if err != nil {
			return err
		}
		if refers {
			return w.stillReferenced(ctx.Env, key, 0, w.action == catalog.Restrict)
		}
	}
	return nil
}

// childRow is a row of the child, and which of the keys it has.
type childRow struct {
	key int32
	id  int64
}

// children returns the child's rows that have one of the keys, in order of key and then of id.
func (w *keyWork) children(ctx *eval.Context, view *kv.View) ([]childRow, error) {
	source, err := view.Scan(w.childScan())
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var found []childRow
	err = source.Each(func(b *vector.Batch) error {
		reader := newKeyReader(w.types, b.Columns)
		for row, id := range idsOf(b) {
			key, _ := reader.at(row)
			if at, wanted := w.keys.index[string(key)]; wanted {
				found = append(found, childRow{int32(at), id})
			}
		}
		return ctx.Err()
	})
	slices.SortFunc(found, func(a, b childRow) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.id, b.id))
	})
	return found, err
}

// childScan reads the child's key and row id, for at least the rows that have one of the keys.
func (w *keyWork) childScan() kv.Scan {
	scan := kv.Scan{Table: w.child.Storage(), Columns: append(storedIDs(w.Columns), kv.RowID)}
	for i, t := range w.types {
		values := w.keys.rows.Columns[i]
		scan.Keys = append(scan.Keys, kv.Keys{Column: scan.Columns[i], Values: values})
		if t.SortKey != nil {
			continue
		}
		rows := allRows(w.keys.rows.Rows)
		compare := func(a, b int32) int { return vector.Compare(values, int(a), values, int(b)) }
		least, greatest := int(slices.MinFunc(rows, compare)), int(slices.MaxFunc(rows, compare))
		scan.Bounds = append(scan.Bounds,
			kv.Bound{Column: scan.Columns[i], Is: kv.Greater | kv.Equal, Value: values.Slice(least, least+1)},
			kv.Bound{Column: scan.Columns[i], Is: kv.Less | kv.Equal, Value: values.Slice(greatest, greatest+1)})
	}
	return scan
}
