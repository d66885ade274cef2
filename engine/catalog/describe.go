package catalog

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Describe returns a relation as the planner sees it. Its Uniques are the unique indexes, in order.
func (c *Catalog) Describe(r *Relation) *plan.Table {
	t := &plan.Table{
		OID: r.OID, Schema: c.Schema(r.Schema).Name, Name: r.Name, Kind: r.Kind,
		Temporary: r.Temporary, Definition: r.Definition, Rows: 1,
		SecurityBarrier: r.hasOption("security_barrier"), SecurityInvoker: r.hasOption("security_invoker"),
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
		if index.Unique && !index.Incomplete {
			t.Uniques = append(t.Uniques, unique)
		}
	}
	describeIndexes(t, r)
	if r.PartitionKey != nil {
		c.describePartitions(t, r)
	}
	if t.Order == nil && t.Rows >= int64(arrivalRows) {
		t.Order = c.arrivalOrder(r)
	}
	return t
}

// arrivalRows is the size from which it is worth looking for an order that a table happens to have.
var arrivalRows = tuning.Size("catalog.arrivalRows", kv.SegmentRows, 1)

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

// hasOption reports whether a Boolean storage parameter is on. Its value has been checked, and can be a prefix.
func (r *Relation) hasOption(name string) bool {
	for _, option := range r.Options {
		if value, found := strings.CutPrefix(strings.ToLower(option), name+"="); found {
			value = strings.TrimSpace(value)
			return value == "on" || strings.IndexAny(value, "ty1") == 0
		}
	}
	return false
}
