package kv

import (
	"slices"

	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The caller numbers tables, the columns of a table, and its indexes, and never reuses a number.
type (
	TableID  uint64
	ColumnID int
	IndexID  uint64
)

// RowID is the column of bigints that identify rows. An updated row gets a new one.
const RowID ColumnID = 0

// Schema is the shape of a table. It is not changed once it has been handed over.
type Schema struct {
	Columns []Column `json:"columns"`
	Indexes []Index  `json:"indexes,omitempty"`
	// Order, if set, is the order that the table's segments are kept in.
	Order []OrderKey `json:"order,omitempty"`
	// Temporary tables do not survive a restart, and their commits do not wait for the disk.
	Temporary bool `json:"-"`
}

// Column is a stored column.
type Column struct {
	ID   ColumnID  `json:"id"`
	Type types.OID `json:"type"`
	// Missing is the packed value of the rows that are older than the column; NULL if empty.
	Missing []byte `json:"missing,omitempty"`
}

// Index finds rows by the values of some columns.
type Index struct {
	ID      IndexID    `json:"id"`
	Columns []ColumnID `json:"columns"`
	// NullsEqual makes keys with NULLs conflict; otherwise they are not in the index.
	NullsEqual bool `json:"nullsEqual,omitempty"`
	NonUnique  bool `json:"nonUnique,omitempty"`
	// Prefixed lets an index of several columns be searched by its first ones. Format 1 has none such.
	Prefixed bool `json:"prefixed,omitempty"`
}

func (i Index) equal(other Index) bool {
	return i.ID == other.ID && slices.Equal(i.Columns, other.Columns) &&
		i.NullsEqual == other.NullsEqual && i.NonUnique == other.NonUnique && i.Prefixed == other.Prefixed
}

// OrderKey is one key of a sort order.
type OrderKey struct {
	Column     ColumnID `json:"column"`
	Descending bool     `json:"descending,omitempty"`
	NullsFirst bool     `json:"nullsFirst,omitempty"`
}

func (k OrderKey) direction() vector.Direction {
	return vector.Direction{Descending: k.Descending, NullsFirst: k.NullsFirst}
}

func (s *Schema) column(id ColumnID) Column {
	if id == RowID {
		return Column{ID: RowID, Type: types.Int8.OID}
	}
	return s.Columns[slices.IndexFunc(s.Columns, func(c Column) bool { return c.ID == id })]
}

func (s *Schema) typeOf(id ColumnID) *types.Type { return types.ByOID(s.column(id).Type) }

func (s *Schema) index(id IndexID) *Index {
	return &s.Indexes[slices.IndexFunc(s.Indexes, func(index Index) bool { return index.ID == id })]
}

// stored lists the columns of a whole row: those of the schema, then its id.
func (s *Schema) stored() []ColumnID {
	ids := make([]ColumnID, len(s.Columns)+1)
	for i, column := range s.Columns {
		ids[i] = column.ID
	}
	return ids
}

// pick returns some columns of whole rows.
func (s *Schema) pick(rows *vector.Batch, ids []ColumnID) []*vector.Vector {
	picked, stored := make([]*vector.Vector, len(ids)), s.stored()
	for i, id := range ids {
		picked[i] = rows.Columns[slices.Index(stored, id)]
	}
	return picked
}

func (s *Schema) orderColumns() []ColumnID {
	ids := make([]ColumnID, len(s.Order))
	for i, key := range s.Order {
		ids[i] = key.Column
	}
	return ids
}

// comparable returns the values of some columns in a form that orders as their types do.
func (s *Schema) comparable(ids []ColumnID, values []*vector.Vector) []*vector.Vector {
	keys := slices.Clone(values)
	for i, id := range ids {
		if t := s.typeOf(id); t.SortKey != nil {
			keys[i] = t.Comparable(values[i], new(vector.Vector))
		}
	}
	return keys
}
