package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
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

// StoredKey returns the columns in the store that make up the key of a unique index.
func (i *Index) StoredKey() []kv.ColumnID {
	ids := make([]kv.ColumnID, len(i.Keys))
	for n, key := range i.Keys {
		if ids[n] = kv.ColumnID(key.Column); i.Hidden != 0 {
			ids[n] = kv.ColumnID(hiddenBase + i.Hidden + n)
		}
	}
	return ids
}

// StorageSchema returns the shape of the relation's table: its columns, then the hidden ones.
func (r *Relation) StorageSchema() kv.Schema {
	schema := kv.Schema{Temporary: r.Temporary}
	for _, c := range r.Columns {
		schema.Columns = append(schema.Columns, kv.Column{ID: kv.ColumnID(c.ID), Type: cmp.Or(c.StoredAs, c.TypeOID), Missing: c.Missing})
	}
	for _, index := range r.Indexes {
		stored := index.StoredKey()
		if index.Unique {
			schema.Indexes = append(schema.Indexes, kv.Index{ID: kv.IndexID(index.OID), Columns: stored, NullsEqual: index.NullsEqual})
		}
		for n, key := range index.Keys {
			if index.Hidden != 0 {
				schema.Columns = append(schema.Columns, kv.Column{ID: stored[n], Type: cmp.Or(key.StoredAs, key.TypeOID)})
			}
			if index.Clustered {
				schema.Order = append(schema.Order, kv.OrderKey{Column: kv.ColumnID(key.Column), Descending: key.Descending, NullsFirst: key.NullsFirst})
			}
		}
	}
	return schema
}

// Describe returns a relation as the planner sees it. Its Uniques are the unique indexes, in order.
func (c *Catalog) Describe(r *Relation) *plan.Table {
	t := &plan.Table{
		OID: r.OID, Schema: c.Schema(r.Schema).Name, Name: r.Name, Kind: r.Kind,
		Temporary: r.Temporary, Definition: r.Definition, Rows: 1,
	}
	if r.Stored() {
		t.Rows = int64(c.view.Rows(r.Storage()))
	}
	for _, column := range r.Columns {
		t.Columns = append(t.Columns, plan.TableColumn{
			ID: column.ID, Name: column.Name, Type: c.ColumnType(&column), Mod: column.Mod,
			NotNull: r.NotNull(column.ID) != nil, Collation: collation.Named(column.Collation),
			Default: column.Default, Generated: column.Generated, Identity: column.Identity, Sequence: column.Sequence,
		})
	}
	for _, constraint := range r.Constraints {
		if constraint.Kind == Check {
			t.Checks = append(t.Checks, plan.Check{Name: constraint.Name, Condition: constraint.Condition})
		}
	}
	// PostgreSQL tries checks in the order of their names.
	slices.SortFunc(t.Checks, func(a, b plan.Check) int { return strings.Compare(a.Name, b.Name) })
	for _, index := range r.Indexes {
		unique := plan.Unique{Name: index.Name, Predicate: index.Predicate}
		if constraint := r.ConstraintOf(index.OID); constraint != nil {
			unique.Constraint, unique.Primary = true, constraint.Kind == PrimaryKey
		}
		for _, key := range index.Keys {
			unique.Keys = append(unique.Keys, plan.UniqueKey{ID: key.Column, Expr: key.Expr})
			if index.Clustered {
				direction := vector.Direction{Descending: key.Descending, NullsFirst: key.NullsFirst}
				t.Order = append(t.Order, plan.OrderColumn{ID: key.Column, Direction: direction})
			}
		}
		if index.Unique {
			t.Uniques = append(t.Uniques, unique)
		}
	}
	if t.Order == nil && t.Rows >= kv.SegmentRows {
		t.Order = c.arrivalOrder(r)
	}
	return t
}

// arrivalOrder returns the columns that each ascend as the rows happen to be stored, times first.
// A later write can end that, so a scan that is asked for this order checks it again.
func (c *Catalog) arrivalOrder(r *Relation) (order []plan.OrderColumn) {
	for _, times := range []bool{true, false} {
		for _, column := range r.Columns {
			if times == (c.ColumnType(&column).Category == types.CategoryDateTime) && c.view.Ascending(r.Storage(), kv.ColumnID(column.ID)) {
				order = append(order, plan.OrderColumn{ID: column.ID})
			}
		}
	}
	return order
}

func (c *Catalog) describeIndex(r *Relation, index *Index) *plan.Table {
	return &plan.Table{OID: index.OID, Schema: c.Schema(r.Schema).Name, Name: index.Name, Kind: plan.Index, Temporary: r.Temporary}
}
