package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
)

// RowID is the ordinal, in a Scan, of the bigint that identifies a row.
const RowID = -1

// Scan reads a table.
type Scan struct {
	leaf
	Table   *Table
	Alias   string
	Columns []*Column
	// Ordinals says, for each of Columns, its index in Table.Columns, or RowID.
	Ordinals []int
	// Bounds and Keys let the scan skip rows. A Filter above applies them exactly.
	Bounds []ScanBound
	Keys   []ScanKey
	// Ordered asks for the rows in Table.Order, and not as they are stored.
	Ordered bool
	// RuntimeFilters drop rows that a join above would drop.
	RuntimeFilters []FilteredColumn
}

// ScanBound says that only rows where "column Operator Value" are wanted.
type ScanBound struct {
	Ordinal int
	// Operator is any comparison but NotEqual, by the order of the column's type.
	Operator function.Comparison
	// Value reads no column of the scan, and has the column's vector kind.
	Value Expr
}

// Output implements Node.
func (s *Scan) Output() []*Column { return s.Columns }

// Exprs implements Node.
func (s *Scan) Exprs() (list []*Expr) {
	for i := range s.Bounds {
		list = append(list, &s.Bounds[i].Value)
	}
	for _, key := range s.Keys {
		list = append(list, pointers(key.Values)...)
	}
	return list
}

// Defines implements Node.
func (s *Scan) Defines() []*Column { return s.Columns }

// Prune implements Node.
func (s *Scan) Prune(needed ColumnSet) Node {
	s.Ordinals, s.Columns = pick(s.Ordinals, s.Columns, needed), needed.Only(s.Columns)
	return s
}

// Clone implements Node.
func (s *Scan) Clone(r *Renaming) Node {
	clone := *s
	clone.Columns, clone.Ordinals = r.Columns(s.Columns), slices.Clone(s.Ordinals)
	clone.Bounds, clone.RuntimeFilters = slices.Clone(s.Bounds), r.filteredColumns(s.RuntimeFilters)
	clone.Keys = slices.Clone(s.Keys)
	for i, key := range s.Keys {
		clone.Keys[i].Values = slices.Clone(key.Values)
	}
	return &clone
}

// Values yields the given rows.
type Values struct {
	leaf
	Columns []*Column
	Rows    [][]Expr
}

// Output implements Node.
func (v *Values) Output() []*Column { return v.Columns }

// Exprs implements Node.
func (v *Values) Exprs() (list []*Expr) {
	for _, row := range v.Rows {
		list = append(list, pointers(row)...)
	}
	return list
}

// Defines implements Node.
func (v *Values) Defines() []*Column { return v.Columns }

// Prune implements Node.
func (v *Values) Prune(ColumnSet) Node { return v }

// Clone implements Node.
func (v *Values) Clone(r *Renaming) Node {
	clone := &Values{Columns: r.Columns(v.Columns)}
	for _, row := range v.Rows {
		clone.Rows = append(clone.Rows, slices.Clone(row))
	}
	return clone
}

// TableCall is a function in FROM. A record result is spread over Columns if Expand is set.
type TableCall struct {
	Expr    Expr
	Columns []*Column
	Expand  bool
	// Defined says that the text gave the columns their types.
	Defined bool
}

// FunctionScan yields the results of functions side by side, padded with NULLs.
type FunctionScan struct {
	leaf
	Calls      []TableCall
	Ordinality *Column
}

// Output implements Node.
func (f *FunctionScan) Output() (columns []*Column) {
	for _, call := range f.Calls {
		columns = append(columns, call.Columns...)
	}
	if f.Ordinality != nil {
		columns = append(columns, f.Ordinality)
	}
	return columns
}

// Exprs implements Node.
func (f *FunctionScan) Exprs() (list []*Expr) {
	for i := range f.Calls {
		list = append(list, &f.Calls[i].Expr)
	}
	return list
}

// Defines implements Node.
func (f *FunctionScan) Defines() []*Column { return f.Output() }

// Prune implements Node.
func (f *FunctionScan) Prune(ColumnSet) Node { return f }

// Clone implements Node.
func (f *FunctionScan) Clone(r *Renaming) Node {
	clone := &FunctionScan{Ordinality: r.Column(f.Ordinality)}
	for _, call := range f.Calls {
		call.Columns = r.Columns(call.Columns)
		clone.Calls = append(clone.Calls, call)
	}
	return clone
}
