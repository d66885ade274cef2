package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Statement is a query or a write, ready to run. Running it does not change it.
type Statement struct {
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
	// Relations are the tables and views that the statement uses.
	Relations []*Table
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
	// Bounds let the scan skip rows. A Filter above applies them exactly.
	Bounds []ScanBound
	// Ordered asks for the rows in Table.Order, and not as they are stored.
	Ordered bool
}

// ScanBound says that only rows where "column Operator Value" are wanted.
type ScanBound struct {
	Ordinal int
	// Operator is one of = < <= > >=, by the order of the column's type.
	Operator string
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
	return list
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

// TableCall is a function in FROM. A record result is spread over Columns if Expand is set.
type TableCall struct {
	Expr    Expr
	Columns []*Column
	Expand  bool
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

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Unary
	Condition Expr
}

// Exprs implements Node.
func (f *Filter) Exprs() []*Expr { return []*Expr{&f.Condition} }

// EquiKey is an equality that can be decided by hashing: both sides have one vector kind and order.
type EquiKey struct {
	Left, Right Expr
	// NullsMatch is set for IS NOT DISTINCT FROM.
	NullsMatch bool
}

func equiPointers(keys []EquiKey) (list []*Expr) {
	for i := range keys {
		list = append(list, &keys[i].Left, &keys[i].Right)
	}
	return list
}

// Lookup serves a plan that runs many times. It reads Input, which is the same every time, once
// into a hash table, and yields the rows whose Left keys equal the Right ones, which read only
// outer columns. With no keys it yields all rows.
type Lookup struct {
	Unary
	Keys []EquiKey
}

// Exprs implements Node.
func (l *Lookup) Exprs() []*Expr { return equiPointers(l.Keys) }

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

// JoinKind says which rows a join keeps.
type JoinKind uint8

// The kinds. FullJoin is LeftJoin | RightJoin.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
)

func (k JoinKind) String() string {
	return [...]string{"Inner", "Left", "Right", "Full"}[k]
}

// KeepsLeft reports whether left rows with no match are kept.
func (k JoinKind) KeepsLeft() bool { return k&LeftJoin != 0 }

// KeepsRight reports whether right rows with no match are kept.
func (k JoinKind) KeepsRight() bool { return k&RightJoin != 0 }

// Join pairs rows whose Keys are equal and that satisfy Condition. It holds Right in memory.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []EquiKey
	Condition   Expr
	// Reuse says that the join runs many times with the same Right, which is read only once.
	Reuse bool
	// Lateral joins run Right for each left row, with Outer bound to the values of Args.
	// Their condition is a filter inside Right.
	Lateral bool
	Outer   []*Column
	Args    []Expr
	// Columns is the output: those columns of both sides that are needed.
	Columns []*Column
}

// Output implements Node.
func (j *Join) Output() []*Column { return j.Columns }

// Inputs implements Node.
func (j *Join) Inputs() []*Node { return []*Node{&j.Left, &j.Right} }

// Exprs implements Node.
func (j *Join) Exprs() []*Expr {
	return slices.Concat(equiPointers(j.Keys), pointers(j.Args), []*Expr{&j.Condition})
}

// Invocation is what calls of aggregates and window functions have in common.
type Invocation struct {
	Output   *Column
	Function *function.Function
	// Args of an ordered-set aggregate are its direct arguments, then the expressions of OrderBy.
	Args     []Expr
	Filter   Expr
	Distinct bool
	OrderBy  []SortKey
}

// Exprs lists the expressions of the call.
func (c *Invocation) Exprs() []*Expr {
	return slices.Concat(pointers(c.Args), keyPointers(c.OrderBy), []*Expr{&c.Filter})
}

// Same reports whether two calls compute the same thing.
func (c *Invocation) Same(other *Invocation) bool {
	return c.Function == other.Function && c.Distinct == other.Distinct && EqualLists(c.Args, other.Args) &&
		Equal(c.Filter, other.Filter) && EqualKeys(c.OrderBy, other.OrderBy)
}

// AggregateCall describes the call to the aggregate's states.
func (c *Invocation) AggregateCall(env *types.Env) *function.AggregateCall {
	call := &function.AggregateCall{Env: env, ArgTypes: TypesOf(c.Args), Result: c.Output.Of}
	for _, key := range c.OrderBy {
		call.Order = append(call.Order, key.Direction)
	}
	return call
}

// Grouping is a call of GROUPING: a bit for each of Keys, set where the grouping set leaves it out.
type Grouping struct {
	Output *Column
	Keys   []int
}

// Aggregate yields a row for each group: its keys, then Calls, then Groupings.
type Aggregate struct {
	Unary
	Keys []Item
	// Sets lists grouping sets as indexes into Keys. nil is the one set of all keys.
	Sets      [][]int
	Calls     []*Invocation
	Groupings []Grouping
}

// Output implements Node.
func (a *Aggregate) Output() []*Column {
	columns := ItemColumns(a.Keys)
	for _, call := range a.Calls {
		columns = append(columns, call.Output)
	}
	for _, grouping := range a.Groupings {
		columns = append(columns, grouping.Output)
	}
	return columns
}

// Exprs implements Node.
func (a *Aggregate) Exprs() []*Expr {
	list := itemPointers(a.Keys)
	for _, call := range a.Calls {
		list = append(list, call.Exprs()...)
	}
	return list
}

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

// Shared names a result that several scans read.
type Shared struct {
	Name string
	// Rows estimates its size.
	Rows float64
	// Varies is set if it can differ within a statement: it is correlated, or a working table.
	Varies bool
}

// With computes Definition at most once for all the SharedScans of Result in Input.
type With struct {
	Unary
	Result     *Shared
	Definition Node
	// Always is set for a write, which happens whether or not it is read.
	Always bool
}

// Inputs implements Node.
func (w *With) Inputs() []*Node { return []*Node{&w.Definition, &w.Input} }

// SharedScan reads the result of a With, or the working table of a Recursive.
type SharedScan struct {
	leaf
	Result  *Shared
	Working bool
	Columns []*Column
	// Ordinals says, for each of Columns, its index in the result.
	Ordinals []int
}

// Output implements Node.
func (s *SharedScan) Output() []*Column { return s.Columns }

// Recursive yields Seed, then runs Step on the rows of the previous round until there are none.
type Recursive struct {
	Seed, Step Node
	Working    *Shared
	All        bool
	Columns    []*Column
}

// Output implements Node.
func (r *Recursive) Output() []*Column { return r.Columns }

// Inputs implements Node.
func (r *Recursive) Inputs() []*Node { return []*Node{&r.Seed, &r.Step} }

// Exprs implements Node.
func (r *Recursive) Exprs() []*Expr { return nil }
