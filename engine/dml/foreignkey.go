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
// A child's writer shares a lock on each key before it looks for it, and a parent's writer takes the
// lock exclusively before it looks for children. Both look at the latest commits, so whichever comes
// second sees what the first did.
type foreignKey struct {
	*catalog.Constraint
	child, parent *catalog.Relation
	childSchema   string
	types         []*types.Type

	// unchecked are new keys of the child; orphans those of them that the parent did not have yet.
	unchecked                 vector.Batch
	orphans, deleted, changed keyList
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
		k.types = append(k.types, k.parent.Column(id).Type())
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
		keys = append(keys, slices.DeleteFunc(s.foreignKeysOf(child), func(k *foreignKey) bool { return k.parent != parent })...)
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
func (k *foreignKey) differing(a, b *vector.Batch) []int32 {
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
		return bytes.Equal(key, other)
	})
}

// noteKeys notes the keys that come and go when rows replace old. Either may be nil.
func (t *target) noteKeys(old, rows *vector.Batch) error {
	for _, k := range t.outgoing {
		if rows == nil {
			break
		}
		var before *vector.Batch
		if old != nil {
			before = pick(k.child, old, k.Columns)
		}
		if err := k.noteChildKeys(pick(k.child, rows, k.Columns), before); err != nil {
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
		gone := k.differing(before, after)
		if after != nil {
			before.Columns = append(before.Columns, after.Columns...)
		}
		if err := list.add(t.ctx, k.types, before, gone); err != nil {
			return err
		}
	}
	return nil
}

func (k *foreignKey) noteChildKeys(keys, before *vector.Batch) error {
	if k.References.MatchFull {
		reader := newKeyReader(k.types, keys.Columns)
		for row := range keys.Rows {
			if _, nulls := reader.at(row); nulls > 0 && nulls < len(k.types) {
				return k.badChild().WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
			}
		}
	}
	keys = only(keys, k.differing(keys, before))
	k.unchecked.Append(keys, 0, keys.Rows)
	return nil
}

// checkNewKeys looks for the new keys of each foreign key, so that a bulk load keeps only the missing.
func (t *target) checkNewKeys() error {
	for _, k := range t.outgoing {
		if k.unchecked.Rows == 0 {
			continue
		}
		if err := t.lockKeys(t.ctx, k, &k.unchecked, false); err != nil {
			return err
		}
		missing, err := t.missingKeys(k, &k.unchecked)
		if err == nil {
			err = k.orphans.add(t.ctx, k.types, &k.unchecked, missing)
		}
		if err != nil {
			return err
		}
		k.unchecked.Reset()
	}
	return nil
}

// inIndexOrder returns keys as the referenced index takes them.
func (k *foreignKey) inIndexOrder(keys *vector.Batch) (ordered []*vector.Vector) {
	for _, key := range k.parent.Index(k.Index).Keys {
		ordered = append(ordered, keys.Columns[slices.Index(k.References.Columns, key.Column)])
	}
	return ordered
}

func (s *Access) lockKeys(ctx *eval.Context, k *foreignKey, keys *vector.Batch, exclusive bool) error {
	writer, err := s.openWriter(s.Wait(ctx), s.View, k.parent, lock.RowShare)
	if err != nil {
		return err
	}
	return writer.LockKeys(kv.IndexID(k.Index), k.inIndexOrder(keys), exclusive)
}

// missingKeys returns the rows of keys that the parent does not have.
func (s *Access) missingKeys(k *foreignKey, keys *vector.Batch) ([]int32, error) {
	latest := s.Txn.Latest()
	defer latest.Release()
	found, err := latest.Lookup(k.parent.Storage(), kv.IndexID(k.Index), k.inIndexOrder(keys), nil)
	present := make([]bool, keys.Rows)
	for _, row := range found.Keys {
		present[row] = true
	}
	return slices.DeleteFunc(allRows(keys.Rows), func(row int32) bool { return present[row] }), err
}

// ValidateForeignKey checks all rows of a table against one of its foreign keys.
// The caller's locks keep writers away from both tables.
func (s *Access) ValidateForeignKey(ctx *eval.Context, child *catalog.Relation, constraint *catalog.Constraint) error {
	k := s.foreignKey(child, constraint)
	rows, err := s.View.Scan(kv.Scan{Table: child.Storage(), Columns: storedIDs(constraint.Columns)})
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
		if err := k.noteChildKeys(keys, nil); err != nil {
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
