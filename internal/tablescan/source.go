// Package tablescan is the contract between a query and whatever holds rows: a stored table, a sequence,
// a system relation. It is a part of the server, not an API.
package tablescan

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// Source is a relation as one statement sees it. Its columns, its order and its number of rows are
// in the plan.Table that names it, and columns are given by their ordinals there.
type Source interface {
	// Statistics describes some columns, for the planner. It returns nil if it knows nothing of them.
	Statistics(ordinals []int) ([]*Statistics, error)
	// Open reads rows. It may be called many times, and concurrently.
	Open(q *flow.Query, request Request) (*flow.Source, error)
}

// Computed is a Source whose rows are made when they are asked for. It has no statistics and no order.
type Computed func(ordinals []int) (*flow.Source, error)

// Statistics implements Source.
func (Computed) Statistics([]int) ([]*Statistics, error) { return nil, nil }

// Open implements Source.
func (compute Computed) Open(_ *flow.Query, request Request) (*flow.Source, error) {
	rows, err := compute(request.Ordinals)
	if err != nil {
		return nil, err
	}
	return request.Filters.Apply(rows), nil
}

// Request says what to read.
type Request struct {
	// Ordinals are the columns to read.
	Ordinals []int
	// Bounds and Keys let the source skip rows. It may still return rows outside them.
	Bounds []Bound
	Keys   []Keys
	// Filters must be applied. A source that cannot put off decoding calls Filters.Apply.
	Filters Filters
	// Ordered asks for the rows in the table's order.
	Ordered bool
}

// Bound says that only rows where "column Is Value" are wanted, by the order of the column's kind.
type Bound struct {
	Ordinal int
	Is      function.Comparison
	// Value has one row, which is not NULL.
	Value *vector.Vector
}

// Keys says that only rows are wanted in which a column equals one of some values, by the equality of
// its type. The values have the column's kind; they may repeat, and NULLs among them match nothing.
type Keys struct {
	// Ordinal may also be that of a computed key; see plan.TableIndex.
	Ordinal int
	Values  *vector.Vector
}

// Statistics describes the values of a column. All of it is approximate.
type Statistics struct {
	// Distinct is the number of different values, not counting NULL.
	Distinct float64
	// Low and High bound a column of the Int kind, if HasRange is set.
	Low, High int64
	HasRange  bool
	// Sample holds the values of rows that are spread over the table, in its order. They are the same
	// rows in all Statistics that one call returns.
	Sample *vector.Vector
	// NullShare is the share of the sample that is NULL, and Width the mean bytes of the others.
	NullShare, Width float64
}
