package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Plan is a query or a write, ready to run. Running it does not change it.
type Plan struct {
	Root Node
	// Columns describes the result, and is the Output of Root.
	Columns []*Column
	// Params are the types of $1, $2 and so on, given or inferred.
	Params []*types.Type
	// Command is SELECT, INSERT, UPDATE, DELETE or MERGE. Root yields a row for each row written,
	// even with no RETURNING, so the number of rows is always the count of the command tag.
	Command string
	// ReturnsRows is false for a write with no RETURNING.
	ReturnsRows bool
	// Writes is set if any part of the statement writes or locks rows.
	Writes bool
}

// Node is a relational operator. Rewrites change nodes in place, through Inputs and Exprs.
type Node interface {
	// Output lists the columns of the node's batches, in order.
	Output() []*Column
	Inputs() []*Node
	// Exprs lists all expressions of the node itself. One may point at nil.
	Exprs() []*Expr
}

type leaf struct{}

func (leaf) Inputs() []*Node { return nil }
func (leaf) Exprs() []*Expr  { return nil }

// Unary is a node with one input, whose columns it passes on unless it says otherwise.
type Unary struct{ Input Node }

// Output implements Node.
func (u *Unary) Output() []*Column { return u.Input.Output() }

// Inputs implements Node.
func (u *Unary) Inputs() []*Node { return []*Node{&u.Input} }

// Exprs implements Node.
func (u *Unary) Exprs() []*Expr { return nil }

func pointers[T any](list []T) []*T {
	result := make([]*T, len(list))
	for i := range list {
		result[i] = &list[i]
	}
	return result
}

// Item defines a column. If Expr is the column itself, it is merely passed on.
type Item struct {
	Column *Column
	Expr   Expr
}

// ItemColumns returns the columns that items define.
func ItemColumns(items []Item) []*Column {
	columns := make([]*Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

// ItemExprs returns the expressions of items.
func ItemExprs(items []Item) []Expr {
	list := make([]Expr, len(items))
	for i, item := range items {
		list[i] = item.Expr
	}
	return list
}

// PassOn returns items that pass columns on unchanged.
func PassOn(columns []*Column) []Item {
	items := make([]Item, len(columns))
	for i, c := range columns {
		items[i] = Item{c, c}
	}
	return items
}

func itemPointers(items []Item) []*Expr {
	list := make([]*Expr, len(items))
	for i := range items {
		list[i] = &items[i].Expr
	}
	return list
}

// SortKey orders by an expression. In a Sort or a Window, that is always a column of the input.
type SortKey struct {
	Expr Expr
	vector.Direction
}

// EqualKeys reports whether two lists of keys are the same.
func EqualKeys(a, b []SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b SortKey) bool { return a.Direction == b.Direction && Equal(a.Expr, b.Expr) })
}

// KeyExprs returns the expressions of keys.
func KeyExprs(keys []SortKey) []Expr {
	list := make([]Expr, len(keys))
	for i, key := range keys {
		list[i] = key.Expr
	}
	return list
}

func keyPointers(keys []SortKey) []*Expr {
	list := make([]*Expr, len(keys))
	for i := range keys {
		list[i] = &keys[i].Expr
	}
	return list
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Unary
	Condition Expr
}

// Exprs implements Node.
func (f *Filter) Exprs() []*Expr { return []*Expr{&f.Condition} }

// Project computes columns.
type Project struct {
	Unary
	Items []Item
}

// Output implements Node.
func (p *Project) Output() []*Column { return ItemColumns(p.Items) }

// Exprs implements Node.
func (p *Project) Exprs() []*Expr { return itemPointers(p.Items) }

// ProjectSet repeats each row for the results of set-returning calls, which advance in step.
type ProjectSet struct {
	Unary
	Sets []Item
}

// Output implements Node.
func (p *ProjectSet) Output() []*Column { return slices.Concat(p.Input.Output(), ItemColumns(p.Sets)) }

// Exprs implements Node.
func (p *ProjectSet) Exprs() []*Expr { return itemPointers(p.Sets) }

// Sort orders rows, keeping ties in the order of its input.
type Sort struct {
	Unary
	Keys []SortKey
	// Presorted says that the input is in that order already, so the node only records the need.
	Presorted bool
}

// Exprs implements Node.
func (s *Sort) Exprs() []*Expr { return keyPointers(s.Keys) }

// Limit skips Offset rows and yields Count; either may be nil.
type Limit struct {
	Unary
	Count, Offset Expr
	// Ties are the keys of WITH TIES.
	Ties []Expr
}

// Exprs implements Node.
func (l *Limit) Exprs() []*Expr { return append(pointers(l.Ties), &l.Count, &l.Offset) }

// Distinct keeps the first row for each value of Keys, by which its input is sorted.
type Distinct struct {
	Unary
	Keys []Expr
}

// Exprs implements Node.
func (d *Distinct) Exprs() []*Expr { return pointers(d.Keys) }

// SetOperator names a set operation.
type SetOperator uint8

// The operations.
const (
	Union SetOperator = iota
	Intersect
	Except
)

func (o SetOperator) String() string { return [...]string{"UNION", "INTERSECT", "EXCEPT"}[o] }

// SetOp combines inputs whose columns match Columns by position. A Union has any number of
// inputs and is always ALL; the others have two.
type SetOp struct {
	Operator SetOperator
	All      bool
	Branches []Node
	Columns  []*Column
}

// Output implements Node.
func (s *SetOp) Output() []*Column { return s.Columns }

// Inputs implements Node.
func (s *SetOp) Inputs() []*Node { return pointers(s.Branches) }

// Exprs implements Node.
func (s *SetOp) Exprs() []*Expr { return nil }
