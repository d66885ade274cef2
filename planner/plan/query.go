package plan

import "github.com/orieldb/oriel/sql/types"

// Query is a statement after analysis: every name resolved and every expression typed, but still
// in the shape that the user wrote, so that it can be printed back.
//
// Its body is one of SetOp, Values, Write, or else the clauses of a SELECT. Expressions refer to
// the results of aggregates, GROUPING and window calls through their output columns.
type Query struct {
	With []*CTE

	SetOp  *SetQuery
	Values *Values
	Write  *Write

	From  []FromItem
	Where Expr
	// Match is set for MATCH_RECOGNIZE, which makes a query of the one item in From. It has no name or frame.
	Match *WindowClause
	// GroupBy lists each distinct key once, and GroupingSets indexes it.
	GroupBy      []Expr
	GroupingSets [][]int
	// GroupClause is GROUP BY as written.
	GroupClause []GroupElement
	// GroupDistinct is GROUP BY DISTINCT.
	GroupDistinct bool
	// KeyOutputs has, for each key of GroupBy that is an output, its index in Targets.
	KeyOutputs map[int]int
	// Positional says that some outputs are written alike but are not one value, so that only
	// positions tell them apart in GROUP BY and ORDER BY.
	Positional bool
	// Regrouped defines merged columns of joins that are no keys themselves, but follow from keys.
	Regrouped []Item
	// Dependent are columns that may be read in a group because its keys include their primary key.
	Dependent []*Column
	// Grouped is set if there is a GROUP BY, a HAVING or an aggregate.
	Grouped     bool
	Aggregates  []*Invocation
	Groupings   []Grouping
	Having      Expr
	Gaps        *Gaps
	Windows     []*WindowClause
	WindowCalls []*OverCall
	Qualify     Expr

	// Targets are the select list, or RETURNING, followed by Hidden keys that only the
	// clauses below need. Those clauses refer to the columns of Targets.
	Targets    []Item
	Hidden     int
	Distinct   bool
	DistinctOn []SortKey
	OrderBy    []SortKey
	// Collated has, for the keys of OrderBy and DistinctOn that a collation orders, the type that does so.
	Collated map[*Column]*types.Type

	Limit, Offset Expr
	WithTies      bool
	Locks         []*Lock
}

// Output returns the columns of the result.
func (q *Query) Output() []*Column { return ItemColumns(q.Targets[:len(q.Targets)-q.Hidden]) }

// GroupElement is one item of GROUP BY: keys (as indexes into GroupBy), or, if Keyword is ROLLUP,
// CUBE or GROUPING SETS, further elements.
type GroupElement struct {
	Keyword  string
	Keys     []int
	Elements []GroupElement
}

// SetQuery is UNION, INTERSECT or EXCEPT. Each side's values are converted to the types of Columns.
type SetQuery struct {
	Operator                SetOperator
	All                     bool
	Left, Right             *Query
	LeftValues, RightValues []Expr
	Columns                 []*Column
}

// CTE is one query of a WITH.
type CTE struct {
	Name        string
	ColumnNames []string
	Query       *Query
	// Recursive is set if Query reads itself.
	Recursive bool
	// Keyword is MATERIALIZED, NOT MATERIALIZED or empty.
	Keyword string
	// References counts the readers outside Query.
	References int
	// Written and Tracking are set in a query that is analysed for printing and has SEARCH or CYCLE:
	// Query without the columns that those add, and their Spelling.
	Written  *Query
	Tracking Expr
}

// Write is the part of INSERT, UPDATE, DELETE or MERGE that a SELECT lacks.
// The query's From and Where yield the rows, and Modify has no Input yet.
type Write struct {
	Command string
	Modify  *Modify
}

// WindowClause is a named window, or the inside of an OVER (…).
type WindowClause struct {
	// Name is set for one in the WINDOW clause, and Base for one that refines another.
	Name, Base string
	Partition  []SortKey
	Order      []SortKey
	// InheritsOrder says that Order came from Base.
	InheritsOrder bool
	Frame         Frame
	// HasFrame and Between say how the frame was written.
	HasFrame, Between bool
	// Pattern, if set, narrows each frame to a match.
	Pattern *RowPattern
}

// OverCall is a call with OVER.
type OverCall struct {
	Invocation
	IgnoreNulls bool
	Window      *WindowClause
}

// FromItem is one of *TableRef, *QueryRef, *CTERef, *FunctionRef and *JoinRef.
type FromItem interface{ Naming() *Alias }

// Alias is how a FROM item and its columns are called.
type Alias struct {
	Name string
	// Written says that the user gave Name, and ColumnsWritten names for columns too.
	Written, ColumnsWritten bool
	Columns                 []*Column
	// System has the system columns that are read, in a query that is analysed for printing.
	System []*Column
	// Locking is the item's FOR UPDATE clause, if any, with %s for its name.
	Locking string
	// Present, if set, is a column that is true on each row of the item, and so is NULL
	// exactly where an outer join made the row up.
	Present *Column
}

// Naming implements FromItem.
func (a *Alias) Naming() *Alias { return a }

// TableRef reads a stored table.
type TableRef struct {
	Alias
	Table *Table
	// Ordinals says, for each of Columns, its index in Table.Columns.
	Ordinals []int
	// RowID is set if the statement writes or locks the table.
	RowID *Column
	// Only leaves out the table's partitions.
	Only   bool
	Sample *Sample
}

// Sample is TABLESAMPLE. Seed may be nil, and Test selects the rows.
type Sample struct {
	Method              string
	Percent, Seed, Test Expr
}

// QueryRef is a subquery, or a view. Columns match the query's output by position.
type QueryRef struct {
	Alias
	Query *Query
	View  *Table
	// Ordinals says, for each of Columns, its index in the query's output.
	Ordinals []int
	Lateral  bool
	// Spelling, if set, is printed in place of the subquery.
	Spelling Expr
}

// CTERef reads a WITH query.
type CTERef struct {
	Alias
	CTE *CTE
	// Working is set for a recursive query's reference to itself.
	Working bool
}

// FunctionRef is one or more functions in FROM.
type FunctionRef struct {
	Alias
	Scan    FunctionScan
	Lateral bool
}

// JoinRef is a JOIN.
type JoinRef struct {
	Alias
	Kind        JoinKind
	Left, Right FromItem
	Condition   Expr
	// AsOf is set for an ASOF join, and says what Condition comes to.
	AsOf *AsOf
	// Using lists the columns of USING, or those that NATURAL found, and UsingAlias names that list.
	Using      []UsingKey
	UsingAlias string
	// Renamed has the names that the join's own alias gives to columns.
	Renamed map[*Column]string
	// Merged defines the USING columns that are not simply a column of one side.
	Merged []Item
}

// UsingKey is one name in USING.
type UsingKey struct {
	Name string
	// Output is Left, Right or a column of JoinRef.Merged.
	Left, Right, Output *Column
}

// PresenceName is the name of an Alias's Present column.
const PresenceName = "*"
