package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// hiddenBase is above any attnum.
const hiddenBase = 10_000

// Storage returns the relation's table in the store.
func (r *Relation) Storage() kv.TableID { return kv.TableID(r.OID) }

// StoredColumns lists the relation's columns as the store knows them.
func (r *Relation) StoredColumns() []kv.ColumnID {
	ids := make([]kv.ColumnID, len(r.Columns))
	for i, column := range r.Columns {
		ids[i] = kv.ColumnID(column.ID)
	}
	return ids
}

// findsEqualKeys reports whether the index's method is one for equality.
func (i *Index) findsEqualKeys() bool { return i.Method == "btree" || i.Method == "hash" }

// NeedsHidden reports whether the index's keys must be stored in columns of their own. A partial
// index that is not unique needs none for its predicate: it simply has entries for all rows.
func (i *Index) NeedsHidden() bool {
	computes := slices.ContainsFunc(i.Keys, func(key IndexKey) bool { return key.Expr != nil })
	return i.findsEqualKeys() && computes || i.Unique && i.Predicate != nil
}

// storedKey returns the columns in the store by which the index finds rows, or nil if it is not built.
func (i *Index) storedKey() (ids []kv.ColumnID) {
	// The order of a clustered table serves in place of its index.
	if !i.findsEqualKeys() || i.Clustered && !i.Unique {
		return nil
	}
	for n, key := range i.Keys {
		switch {
		case i.Hidden != 0:
			ids = append(ids, kv.ColumnID(hiddenBase+i.Hidden+n))
		case key.Expr != nil:
			return ids // An index of format 1 has no hidden columns until it is rebuilt.
		default:
			ids = append(ids, kv.ColumnID(key.Column))
		}
	}
	return ids
}

// StorageSchema returns the shape of the relation's table: its columns, then the hidden ones.
func (r *Relation) StorageSchema() kv.Schema {
	schema := kv.Schema{Temporary: r.Temporary}
	for _, c := range r.Columns {
		stored := kv.Column{ID: kv.ColumnID(c.ID), Type: cmp.Or(c.StoredAs, c.TypeOID), Missing: c.Missing}
		schema.Columns = append(schema.Columns, stored)
	}
	for _, index := range r.Indexes {
		stored := index.storedKey()
		if stored != nil {
			schema.Indexes = append(schema.Indexes, kv.Index{
				ID: kv.IndexID(index.OID), Columns: stored,
				NullsEqual: index.Unique && index.NullsEqual, NonUnique: !index.Unique, Prefixed: len(stored) > 1,
			})
		}
		for n, key := range index.Keys {
			if index.Hidden != 0 {
				schema.Columns = append(schema.Columns, kv.Column{ID: stored[n], Type: cmp.Or(key.StoredAs, key.TypeOID)})
			}
			if index.Clustered {
				order := kv.OrderKey{Column: kv.ColumnID(key.Column), Descending: key.Descending, NullsFirst: key.NullsFirst}
				schema.Order = append(schema.Order, order)
			}
		}
	}
	return schema
}

// describeIndexes gives a table its Indexes and its Computed keys.
func describeIndexes(t *plan.Table, r *Relation) {
	for _, index := range r.Indexes {
		described := plan.TableIndex{Name: index.Name, Unique: index.Unique}
		for n, id := range index.storedKey() {
			key := index.Keys[n]
			if index.Hidden == 0 {
				described.Ordinals = append(described.Ordinals, r.Ordinal(key.Column))
				continue
			}
			described.Ordinals = append(described.Ordinals, len(r.Columns)+len(t.Computed))
			t.Computed = append(t.Computed, plan.ComputedKey{
				StoredID: int(id), UniqueKey: plan.UniqueKey{ID: key.Column, Expr: key.Expr}, Predicate: index.Predicate,
			})
		}
		if described.Ordinals != nil {
			t.Indexes = append(t.Indexes, described)
		}
	}
}

// buildMissingIndexes brings the storage of a table of format 1 up to date: that format has no indexes
// but unique ones, and those only for whole keys. Queries are right without the new ones, so a full
// disk only puts the work off until the next start.
func (c *Cluster) buildMissingIndexes(r *Relation) error {
	txn := c.Store.Begin()
	defer txn.Rollback()
	schema := r.StorageSchema()
	view := txn.View()
	current := view.HasIndexes(r.Storage(), schema.Indexes)
	view.Release()
	if current {
		return nil
	}
	err := txn.AlterTable(lock.Wait{Context: context.Background()}, r.Storage(), schema)
	if err == nil {
		err = txn.Commit()
	}
	// Damage, too, is for the statement that meets it to report: the other tables must stay in reach.
	if pgerr.Is(err, pgerr.DiskFull) || pgerr.Is(err, pgerr.DataCorrupted) {
		return nil
	}
	return err
}
