package dml

import (
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// keyWork is keys of one foreign key that children may have although the parent does not.
type keyWork struct {
	*foreignKey
	keys   *keyList
	action catalog.Action
	// passed says that SET CONSTRAINTS has checked the keys. They are checked again at the commit,
	// as a savepoint may have taken back what made them pass.
	passed bool
}

func (k *foreignKey) work() []*keyWork {
	work := []*keyWork{
		{k, &k.deleted, k.References.OnDelete, false}, {k, &k.changed, k.References.OnUpdate, false}, {k, &k.orphans, catalog.NoAction, false},
	}
	return slices.DeleteFunc(work, func(w *keyWork) bool { return w.keys.rows.Rows == 0 })
}

// Deferred is the checks that one transaction has put off until it commits. The zero value is ready.
// A check looks at the tables as they are by then, so one that a savepoint took back does no harm.
type Deferred struct {
	work []*keyWork
	// settings says what SET CONSTRAINTS asked for, by constraint; 0 stands for ALL.
	settings map[types.OID]bool
}

func (d *Deferred) defers(w *keyWork) bool {
	if d == nil || !w.References.Deferrable || w.action != catalog.NoAction {
		return false
	}
	for _, oid := range []types.OID{w.OID, 0} {
		if deferred, set := d.settings[oid]; set {
			return deferred
		}
	}
	return w.References.Deferred
}

// Involves reports whether a table has checks that are put off.
func (d *Deferred) Involves(table types.OID) bool {
	return d != nil && slices.ContainsFunc(d.work, func(w *keyWork) bool {
		return !w.passed && (w.child.OID == table || w.parent.OID == table)
	})
}

// SetConstraints defers some constraints, or all if there are none, or else checks them now.
func (s *Access) SetConstraints(ctx *eval.Context, constraints []types.OID, deferred bool) error {
	d := s.Deferred
	if d == nil {
		return nil
	}
	if len(constraints) == 0 || d.settings == nil {
		d.settings = map[types.OID]bool{}
	}
	if len(constraints) == 0 {
		d.settings[0] = deferred
	}
	for _, oid := range constraints {
		d.settings[oid] = deferred
	}
	for _, w := range d.work {
		if d.defers(w) || !s.stillApplies(w) {
			continue
		}
		if err := s.settle(ctx, w); err != nil {
			return err
		}
		w.passed = true
	}
	return nil
}

// stillApplies reports whether a check's constraint is there, and its keys have the types that they had.
func (s *Access) stillApplies(w *keyWork) bool {
	child := s.Catalog.ByOID(w.child.OID)
	if child == nil {
		return false
	}
	return slices.ContainsFunc(s.foreignKeysOf(child), func(k *foreignKey) bool { return k.OID == w.OID && slices.Equal(k.types, w.types) })
}

// Pending reports whether any check is put off.
func (d *Deferred) Pending() bool { return d != nil && len(d.work) > 0 }

// Finish enforces foreign keys, and does their actions. It comes after all writes of a statement.
func (s *Access) Finish(ctx *eval.Context) error {
	for len(s.pending) > 0 {
		w := s.pending[0]
		s.pending = s.pending[1:]
		if w.keys != &w.orphans {
			if err := s.lockKeys(ctx, w.foreignKey, &w.keys.rows, true); err != nil {
				return err
			}
		}
		if s.Deferred.defers(w) {
			s.Deferred.work = append(s.Deferred.work, w)
		} else if err := s.settle(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

func (s *Access) settle(ctx *eval.Context, w *keyWork) error {
	if w.action != catalog.NoAction && w.action != catalog.Restrict {
		if err := s.followParent(ctx, w); err != nil || w.action != catalog.SetDefault {
			return err
		}
		// A default may be the very key that has gone.
	}
	suspects := allRows(w.keys.rows.Rows)
	if w.action != catalog.Restrict {
		var err error
		if suspects, err = s.missingKeys(w.foreignKey, &w.keys.rows); err != nil || len(suspects) == 0 {
			return err
		}
	}
	if _, err := s.openWriter(s.Wait(ctx), s.View, w.child, lock.RowShare); err != nil {
		return err
	}
	latest := s.Txn.Latest()
	defer latest.Release()
	_, keys, err := w.children(ctx, latest)
	if err != nil {
		return err
	}
	slices.Sort(keys)
	for _, row := range suspects {
		if _, referenced := slices.BinarySearch(keys, row); referenced && w.keys == &w.orphans {
			return w.notPresent(ctx.Env, &w.keys.rows, int(row))
		} else if referenced {
			return w.stillReferenced(ctx.Env, &w.keys.rows, int(row), w.action == catalog.Restrict)
		}
	}
	return nil
}

// children returns the ids of the child's rows that have one of the keys, and for each which key.
func (w *keyWork) children(ctx *eval.Context, view *kv.View) (ids []int64, keys []int32, err error) {
	scan := kv.Scan{Table: w.child.Storage(), Columns: append(storedIDs(w.Columns), kv.RowID)}
	for i, t := range w.types {
		if t.SortKey != nil {
			continue
		}
		values, rows := w.keys.rows.Columns[i], allRows(w.keys.rows.Rows)
		compare := func(a, b int32) int { return vector.Compare(values, int(a), values, int(b)) }
		least, greatest := int(slices.MinFunc(rows, compare)), int(slices.MaxFunc(rows, compare))
		scan.Bounds = append(scan.Bounds,
			kv.Bound{Column: scan.Columns[i], Is: kv.Greater | kv.Equal, Value: values.Slice(least, least+1)},
			kv.Bound{Column: scan.Columns[i], Is: kv.Less | kv.Equal, Value: values.Slice(greatest, greatest+1)})
	}
	source, err := view.Scan(scan)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	err = source.Each(func(b *vector.Batch) error {
		reader := newKeyReader(w.types, b.Columns)
		for row, id := range idsOf(b) {
			key, _ := reader.at(row)
			if at, found := w.keys.index[string(key)]; found {
				ids, keys = append(ids, id), append(keys, int32(at))
			}
		}
		return ctx.Err()
	})
	return ids, keys, err
}

// followParent deletes or updates the children of keys that have gone, as a statement of its own.
func (s *Access) followParent(ctx *eval.Context, w *keyWork) error {
	for {
		if done, err := s.tryFollowing(ctx, w); done || err != nil {
			return err
		}
	}
}

// tryFollowing gives up if another transaction changed a child while it was being locked.
func (s *Access) tryFollowing(ctx *eval.Context, w *keyWork) (done bool, err error) {
	latest := s.Txn.Latest()
	defer latest.Release()
	writer, err := s.openWriter(s.Wait(ctx), latest, w.child, lock.RowExclusive)
	if err != nil {
		return false, err
	}
	ids, keys, err := w.children(ctx, latest)
	if err != nil || len(ids) == 0 {
		return true, err
	}
	if locked, err := writer.LockRows(ids, true, false); err != nil || !slices.Equal(locked, ids) {
		return false, err
	}
	node, input, err := s.planAction(w)
	if err != nil {
		return false, err
	}
	children := flow.Generate(func(emit flow.Emit) error {
		for lo := 0; lo < len(ids); lo += kv.SegmentRows {
			hi := min(lo+kv.SegmentRows, len(ids))
			rows, err := latest.Fetch(w.child.Storage(), ids[lo:hi], append(w.child.StoredColumns(), kv.RowID))
			if err != nil {
				return err
			}
			var parents vector.Batch
			parents.Gather(&w.keys.rows, keys[lo:hi])
			rows.Columns = append(rows.Columns, parents.Columns[len(w.types):]...)
			if err := flow.Split(rows, emit); err != nil {
				return err
			}
		}
		return nil
	})
	result, err := s.modify(ctx, latest, node, input, children)
	if err == nil {
		result.Close()
	}
	return true, err
}

// planAction returns the write that an action amounts to. Its input is a child's row, its id, and
// the parent's new key if that was changed.
func (s *Access) planAction(w *keyWork) (node *plan.Modify, input []*plan.Column, err error) {
	node = &plan.Modify{Table: s.Catalog.Describe(w.child), RowID: &plan.Column{Of: types.Int8, Mod: types.NoMod}}
	if node.Rules, err = s.Planner.Rules(node.Table); err != nil {
		return nil, nil, err
	}
	node.Old = node.Rules.Row
	input = append(slices.Clone(node.Old), node.RowID)
	deleted := w.keys == &w.deleted
	if deleted && w.action == catalog.Cascade {
		node.Actions = []plan.Action{{Kind: plan.Delete}}
		return node, input, nil
	}
	values := make([]plan.Expr, len(node.Old))
	for i, column := range node.Old {
		values[i] = column
	}
	for i, id := range w.Columns {
		ordinal, newKey := w.child.Ordinal(id), &plan.Column{Of: w.types[i], Mod: types.NoMod}
		if !deleted {
			input = append(input, newKey)
		} else if sets := w.References.DeleteSets; len(sets) > 0 && !slices.Contains(sets, id) {
			continue
		}
		switch column := node.Table.Columns[ordinal]; w.action {
		case catalog.Cascade:
			values[ordinal], err = s.Planner.Assign(newKey, column.Type, column.Mod)
		case catalog.SetDefault:
			values[ordinal], err = s.Planner.Default(node.Table, ordinal)
		default:
			values[ordinal] = plan.Null(column.Type)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	node.Actions = []plan.Action{{Kind: plan.Update, Values: values}}
	return node, input, nil
}
