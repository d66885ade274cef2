package dml

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// foreignKey is a foreign key, with the keys that one write has added to its child table or taken from
// its parent.
//
// A child's writer locks each parent row FOR KEY SHARE. Whoever deletes that row or changes its key
// holds it FOR UPDATE, and then looks for children in the latest commits. So whichever comes second
// waits for the first, and sees what it did.
type foreignKey struct {
	*catalog.Constraint
	child, parent *catalog.Relation
	childSchema   string
	types         []*types.Type

	// unchecked are new keys of the child, as they came. They end in added, unless a bulk write finds
	// and locks their parents before that.
	unchecked               vector.Batch
	added, deleted, changed keyList
}

// keyList is distinct keys. For keys that were changed, the new values follow the old.
type keyList struct {
	rows  vector.Batch
	index map[string]int
}

func (s *Access) foreignKey(child *catalog.Relation, constraint *catalog.Constraint) *foreignKey {
	k := &foreignKey{Constraint: constraint, child: child, parent: s.Catalog.ByOID(constraint.References.Table)}
	k.childSchema = s.Catalog.Schema(child.Schema).Name
	for _, id := range constraint.References.Columns {
		k.types = append(k.types, s.Catalog.ColumnType(k.parent.Column(id)))
	}
	return k
}

func (s *Access) foreignKeysOf(child *catalog.Relation) (keys []*foreignKey) {
	for i := range child.Constraints {
		if child.Constraints[i].Kind == catalog.ForeignKey {
			keys = append(keys, s.foreignKey(child, &child.Constraints[i]))
		}
	}
	return keys
}

func (s *Access) foreignKeysTo(parent *catalog.Relation) (keys []*foreignKey) {
	for _, child := range s.Catalog.Referrers(parent.OID) {
		for _, k := range s.foreignKeysOf(child) {
			if k.parent == parent && child.Stored() { // Each leaf of a partitioned table has the key too.
				keys = append(keys, k)
			}
		}
	}
	slices.SortFunc(keys, func(a, b *foreignKey) int { return int(a.OID) - int(b.OID) })
	return keys
}

// add adds some rows, whose first columns are keys of the given types.
func (l *keyList) add(ctx *eval.Context, keyTypes []*types.Type, rows *vector.Batch, selected []int32) error {
	const perKey = 64
	if l.index == nil {
		l.index = map[string]int{}
	}
	keys, size := newKeyReader(keyTypes, rows.Columns), 0
	for _, row := range selected {
		key, _ := keys.at(int(row))
		if _, known := l.index[string(key)]; !known {
			l.index[string(key)] = l.rows.Rows
			l.rows.Append(rows, int(row), int(row)+1)
			size += perKey + 2*len(key)
		}
	}
	return ctx.Memory.Reserve(size)
}

// differing returns the rows of a whose key has no NULL, and is not the same in b, which may be nil.
// If anyway is not nil, it tells which rows count even if their key is the same.
func (k *foreignKey) differing(a, b *vector.Batch, anyway func(row int32) bool) []int32 {
	rows := allRows(a.Rows)
	for _, column := range a.Columns {
		if column.MayHaveNulls() {
			rows = slices.DeleteFunc(rows, func(row int32) bool { return column.Nulls[row] })
		}
	}
	if b == nil {
		return rows
	}
	ours, theirs := newKeyReader(k.types, a.Columns), newKeyReader(k.types, b.Columns)
	return slices.DeleteFunc(rows, func(row int32) bool {
		key, _ := ours.at(int(row))
		other, _ := theirs.at(int(row))
		return bytes.Equal(key, other) && (anyway == nil || !anyway(row))
	})
}

// noteKeys notes the keys that come and go when rows replace old, which have the given ids.
// Either batch may be nil.
func (t *target) noteKeys(old, rows *vector.Batch, ids []int64) error {
	for _, k := range t.outgoing {
		if rows == nil {
			break
		}
		var before *vector.Batch
		if old != nil {
			before = pick(k.child, old, k.Columns)
		}
		// A check is for the rows that the transaction has when it is made. So a row that the transaction
		// wrote is checked again when it is replaced, even by one with the same key.
		own := func(row int32) bool { return t.Txn.Inserted(k.child.Storage(), ids[row]) }
		if err := k.noteChildKeys(pick(k.child, rows, k.Columns), before, own); err != nil {
			return err
		}
	}
	for _, k := range t.incoming {
		if old == nil {
			break
		}
		before, list := pick(k.parent, old, k.References.Columns), &k.deleted
		var after *vector.Batch
		if rows != nil {
			after, list = pick(k.parent, rows, k.References.Columns), &k.changed
		}
		gone := k.differing(before, after, nil)
		if after != nil {
			before.Columns = append(before.Columns, after.Columns...)
		}
		if err := list.add(t.ctx, k.types, before, gone); err != nil {
			return err
		}
	}
	return nil
}

func (k *foreignKey) noteChildKeys(keys, before *vector.Batch, anyway func(row int32) bool) error {
	if k.References.MatchFull {
		reader := newKeyReader(k.types, keys.Columns)
		for row := range keys.Rows {
			if _, nulls := reader.at(row); nulls > 0 && nulls < len(k.types) {
				return k.badChild().WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
			}
		}
	}
	keys = only(keys, k.differing(keys, before, anyway))
	k.unchecked.Append(keys, 0, keys.Rows)
	return nil
}

// bulkKeys is how many new keys make it worth checking them before the end of the statement.
const bulkKeys = 4096

// checkNewKeys locks the parents of a bulk write's keys, so that it need not remember those. It waits
// for nothing: a key whose parent is missing or busy is left for the end of the statement.
func (t *target) checkNewKeys() error {
	for _, k := range t.outgoing {
		if k.unchecked.Rows < bulkKeys {
			continue
		}
		if _, err := t.Txn.Lock(t.Wait(t.ctx), t.Catalog.Session.ObjectLock(k.parent.OID), lock.RowShare); err != nil {
			return err
		}
		unsettled, err := t.lockFreeParents(k)
		if err == nil {
			err = k.keepUnchecked(t.ctx, unsettled)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lockFreeParents returns the rows of k.unchecked whose parents it could not lock.
func (t *target) lockFreeParents(k *foreignKey) ([]int32, error) {
	view := t.Txn.View()
	defer view.Release()
	locker, err := t.locker(t.ctx, view, k.parent)
	if err != nil {
		return nil, err
	}
	found, err := k.findParents(view, &k.unchecked)
	if err != nil {
		return nil, err
	}
	hasParent := make([]bool, k.unchecked.Rows)
	// parents counts those of each key that are not locked. REPEATABLE READ can see two.
	parents := make([]int8, k.unchecked.Rows)
	for _, row := range found.Keys {
		hasParent[row] = true
		parents[row]++
	}
	ids := idsOf(found.Rows)
	for lo := 0; lo < len(ids); lo++ {
		locked, err := locker.LockRows(ids[lo:min(lo+bulkKeys, len(ids))], keyShare)
		if err != nil {
			return nil, err
		}
		for i, id := range locked {
			if id == ids[lo+i] {
				parents[found.Keys[lo+i]]--
			}
		}
		lo += max(len(locked)-1, 0)
	}
	isSettled := func(row int32) bool { return hasParent[row] && parents[row] == 0 }
	return slices.DeleteFunc(allRows(len(parents)), isSettled), nil
}

var keyShare = kv.LockRequest{Strength: kv.ForKeyShare, Newer: kv.ForKeyShare}

// keepUnchecked leaves some of the unchecked keys for the end of the statement, and forgets the rest.
func (k *foreignKey) keepUnchecked(ctx *eval.Context, rows []int32) error {
	if k.unchecked.Rows == 0 {
		return nil
	}
	defer k.unchecked.Reset()
	return k.added.add(ctx, k.types, &k.unchecked, rows)
}

// findParents returns the ids of the parent's rows that have some keys.
func (k *foreignKey) findParents(view *kv.View, keys *vector.Batch) (kv.Found, error) {
	return view.Lookup(k.parent.Storage(), kv.IndexID(k.Index), k.inIndexOrder(keys), []kv.ColumnID{kv.RowID})
}

// inIndexOrder returns keys as the referenced index takes them.
func (k *foreignKey) inIndexOrder(keys *vector.Batch) (ordered []*vector.Vector) {
	for _, key := range k.parent.Index(k.Index).Keys {
		ordered = append(ordered, keys.Columns[slices.Index(k.References.Columns, key.Column)])
	}
	return ordered
}

// missingKeys returns the rows of keys that the parent does not have.
func (s *Access) missingKeys(k *foreignKey, keys *vector.Batch) ([]int32, error) {
	latest := s.Txn.Latest()
	defer latest.Release()
	found, err := k.findParents(latest, keys)
	present := make([]bool, keys.Rows)
	for _, row := range found.Keys {
		present[row] = true
	}
	return slices.DeleteFunc(allRows(keys.Rows), func(row int32) bool { return present[row] }), err
}

// ValidateForeignKey checks all rows of a table against one of its foreign keys.
// The caller's locks keep writers away from both tables.
func (s *Access) ValidateForeignKey(ctx *eval.Context, child *catalog.Relation, key *catalog.Constraint) error {
	k := s.foreignKey(child, key)
	rows, err := s.View.Scan(kv.Scan{Table: child.Storage(), Columns: storedIDs(key.Columns)})
	if err != nil {
		return err
	}
	defer rows.Close()
	check := func() error {
		if k.unchecked.Rows == 0 {
			return nil
		}
		defer k.unchecked.Reset()
		missing, err := s.missingKeys(k, &k.unchecked)
		if err == nil && len(missing) > 0 {
			return k.notPresent(ctx.Env, &k.unchecked, int(missing[0]))
		}
		return err
	}
	err = rows.Each(func(keys *vector.Batch) error {
		if err := k.noteChildKeys(keys, nil, nil); err != nil {
			return err
		}
		if k.unchecked.Rows >= kv.SegmentRows {
			return check()
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return check()
}
