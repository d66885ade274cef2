package catalog

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/types"
)

// A partitioned table is an ordinary table that has a PartitionKey, and no rows of its own. Each of its
// partitions is a table with a PartitionBound, and may be partitioned in turn; those that are not are
// its leaves. A partition has the columns of its parent by name, in any order, and a copy of each of
// its constraints and indexes, which names the original as its Parent.
//
// Whoever adds or removes a partition locks the parent exclusively and puts it again, so that a
// statement which has locked the parent knows its partitions.

// PartitionStrategy is pg_partitioned_table.partstrat.
type PartitionStrategy string

// The strategies.
const (
	ByRange PartitionStrategy = "r"
	ByList  PartitionStrategy = "l"
	ByHash  PartitionStrategy = "h"
)

func (s PartitionStrategy) String() string {
	return map[PartitionStrategy]string{ByRange: "range", ByList: "list", ByHash: "hash"}[s]
}

// PartitionKey says how a table's rows are divided.
type PartitionKey struct {
	Strategy PartitionStrategy `json:"strategy"`
	Keys     []IndexKey        `json:"keys"`
	// Collations has, for each key, the name of the collation that orders it; "" is the database's.
	Collations []string `json:"collations"`
}

// PartitionBound says which of its parent's rows a partition takes.
type PartitionBound struct {
	Parent types.OID `json:"parent"`
	// Default takes the rows that no other partition does.
	Default bool `json:"default,omitempty"`
	// A range is from From up to but without To. Each has a value for each key.
	From []BoundValue `json:"from,omitempty"`
	To   []BoundValue `json:"to,omitempty"`
	List []BoundValue `json:"list,omitempty"`
	// Modulus is not zero for a hash partition.
	Modulus   int `json:"modulus,omitempty"`
	Remainder int `json:"remainder,omitempty"`
}

// BoundValue is a value of a key, packed, or else MINVALUE or MAXVALUE. NULL has neither field.
type BoundValue struct {
	Packed []byte `json:"packed,omitempty"`
	// Infinite is -1 or 1.
	Infinite int `json:"infinite,omitempty"`
}

// IsNull reports whether the value is NULL.
func (v BoundValue) IsNull() bool { return v.Packed == nil && v.Infinite == 0 }

// ParentOf returns the table that r is a partition of, or nil.
func (c *Catalog) ParentOf(r *Relation) *Relation {
	if r.Bound == nil {
		return nil
	}
	return c.ByOID(r.Bound.Parent)
}

// PartitionsOf returns the partitions of a table, in order of OID.
func (c *Catalog) PartitionsOf(r *Relation) []*Relation {
	if r.PartitionKey == nil {
		return nil
	}
	return slices.DeleteFunc(Dependents[*Relation](c, r.OID), func(other *Relation) bool {
		return other.Bound == nil || other.Bound.Parent != r.OID
	})
}

// Tree returns a table and all below it, each before its partitions.
func (c *Catalog) Tree(r *Relation) []*Relation {
	tree := []*Relation{r}
	for _, partition := range c.PartitionsOf(r) {
		tree = append(tree, c.Tree(partition)...)
	}
	return tree
}

// Leaves returns the tables that hold the rows of r.
func (c *Catalog) Leaves(r *Relation) []*Relation {
	return slices.DeleteFunc(c.Tree(r), func(table *Relation) bool { return !table.Stored() })
}

// KeyColumns returns the IDs of the columns that the key reads.
func (k *PartitionKey) KeyColumns() (ids []int) {
	for _, key := range k.Keys {
		if key.Expr == nil {
			ids = append(ids, key.Column)
			continue
		}
		for _, column := range key.Expr.Own {
			ids = append(ids, column.ID)
		}
	}
	return ids
}

// KeyTypes returns the types by which the values of a table's partition key compare.
func (c *Catalog) KeyTypes(k *PartitionKey) []*types.Type {
	list := make([]*types.Type, len(k.Keys))
	for i, key := range k.Keys {
		list[i] = c.TypeByOID(key.TypeOID).Underlying()
		if k.Strategy == ByRange && list[i].Collatable() {
			order := collation.Named(k.Collations[i])
			if order == nil {
				order = c.Collation()
			}
			list[i] = list[i].Collated(order)
		}
	}
	return list
}

// describePartitions gives a partitioned table its size, and the columns that decide where a row goes.
func (c *Catalog) describePartitions(t *plan.Table, r *Relation) {
	t.Partitioned, t.Rows = true, 0
	for _, table := range c.Tree(r) {
		if table.PartitionKey == nil {
			t.Rows += int64(c.view.Rows(table.Storage()))
			continue
		}
		for _, id := range table.PartitionKey.KeyColumns() {
			// While a statement alters the tree, its tables may differ.
			ordinal := t.OrdinalOf(table.Column(id).Name)
			if ordinal >= 0 && !slices.Contains(t.PartitionColumns, ordinal) {
				t.PartitionColumns = append(t.PartitionColumns, ordinal)
			}
		}
	}
}

// InheritedIndex returns the index of a partition that stands for one of its parent's, or nil.
func (r *Relation) InheritedIndex(parent types.OID) *Index {
	return find(r.Indexes, func(index *Index) bool { return index.Parent == parent })
}

// InheritedConstraint is InheritedIndex for a constraint.
func (r *Relation) InheritedConstraint(parent types.OID) *Constraint {
	return find(r.Constraints, func(c *Constraint) bool { return c.Parent == parent })
}
