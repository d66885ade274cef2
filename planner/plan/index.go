package plan

import "slices"

// TableIndex is an index that can find the rows with given values of its first keys.
type TableIndex struct {
	Name   string
	Unique bool
	// Ordinals has one for each key. Those past Table.Columns are for Table.Computed.
	Ordinals []int
}

// ComputedKey is a key that is stored beside each row for an index with expressions, or for a unique
// one with a predicate. A scan can be asked for values of it, but does not yield it.
type ComputedKey struct {
	// StoredID is what the store calls it.
	StoredID int
	UniqueKey
	// Predicate, if not nil, selects the rows that have the key. It is NULL for the others.
	Predicate *StoredSQL
}

// IndexedBy reports whether some index starts with a column.
func (t *Table) IndexedBy(ordinal int) bool {
	return slices.ContainsFunc(t.Indexes, func(index TableIndex) bool { return index.Ordinals[0] == ordinal })
}

// InIndex reports whether a column is one of the keys of some index.
func (t *Table) InIndex(ordinal int) bool {
	return slices.ContainsFunc(t.Indexes, func(index TableIndex) bool { return slices.Contains(index.Ordinals, ordinal) })
}

// ScanKey says that only the rows are wanted in which a column has one of some values.
type ScanKey struct {
	// Ordinal is as in TableIndex.
	Ordinal int
	// Values read no column of the scan. Each has the column's vector kind and equality, or is an
	// array of such values if Array is set.
	Values []Expr
	Array  bool
	// Condition is what the key was made from, for EXPLAIN. The Filter above the scan applies it.
	Condition Expr
}

// PartitionOf is the private function that gives tableoid for a partitioned table. It takes the table's
// OID, and then its PartitionColumns.
const PartitionOf = "oriel_partition_of"
