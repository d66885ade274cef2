package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/rowpattern"
)

// RowPattern is a PATTERN with the clauses around it.
//
// Definitions and Measures read no column of the input. They read the outputs of Navigations and
// Aggregates, which say on what rows of a match each column is read, and Number.
type RowPattern struct {
	Pattern   *rowpattern.Pattern
	Automaton *rowpattern.Automaton
	Variables []string
	Subsets   []VariableSet
	// Definitions has the condition of each variable, or nil for one that matches any row.
	Definitions []Expr
	Measures    []Item

	Navigations []Navigation
	Aggregates  []MatchAggregate
	// Classifier is, as if it were a column of the input, the variable that a row has matched.
	// Number counts the matches of a partition.
	Classifier, Number *Column

	Rows   rowpattern.RowsPerMatch
	Skip   rowpattern.Skip
	SkipTo VariableSet
	// Seek lets the match of a window start after the current row.
	Seek bool
}

// VariableSet is a variable, a SUBSET or, with no name, all rows of a match.
type VariableSet struct {
	Name string
	rowpattern.Set
}

// Navigation is the value of a column on one row, or NULL if there is no such row.
type Navigation struct {
	Output *Column
	// Source is a column of the input, or Classifier.
	Source Expr
	Place
}

// Place finds a row from a match: among the rows of Variables the last, or First, or the one so many
// Logical steps further in. From there it takes Physical steps through the partition.
type Place struct {
	Variables         VariableSet
	First             bool
	Logical, Physical int
	// Final looks at the whole match, and not only at the rows up to the current one.
	Final bool
}

// MatchAggregate is an aggregate over the rows of some variables. Its arguments read the input.
type MatchAggregate struct {
	Invocation
	Variables VariableSet
	Final     bool
}

// Exprs lists the expressions of the pattern.
func (p *RowPattern) Exprs() []*Expr {
	return slices.Concat(pointers(p.Definitions), itemPointers(p.Measures), p.RowExprs())
}

// RowExprs lists those expressions that read the input.
func (p *RowPattern) RowExprs() (list []*Expr) {
	for i := range p.Navigations {
		list = append(list, &p.Navigations[i].Source)
	}
	for i := range p.Aggregates {
		list = append(list, p.Aggregates[i].Exprs()...)
	}
	return list
}

// DropUnused drops the navigations and aggregates that no definition or measure reads.
func (p *RowPattern) DropUnused() {
	used := ColumnSet{}
	used.AddUses(p.Definitions...)
	used.AddUses(ItemExprs(p.Measures)...)
	p.Navigations = slices.DeleteFunc(p.Navigations, func(n Navigation) bool { return !used[n.Output] })
	p.Aggregates = slices.DeleteFunc(p.Aggregates, func(a MatchAggregate) bool { return !used[a.Output] })
}

// Copy returns a pattern whose expressions can be replaced.
func (p *RowPattern) Copy() RowPattern { return p.clone(new(Renaming)) }

func (p *RowPattern) clone(r *Renaming) RowPattern {
	clone := *p
	clone.Definitions, clone.Measures = slices.Clone(p.Definitions), r.Items(p.Measures)
	clone.Classifier, clone.Number = r.Column(p.Classifier), r.Column(p.Number)
	clone.Navigations, clone.Aggregates = slices.Clone(p.Navigations), slices.Clone(p.Aggregates)
	for i, navigation := range p.Navigations {
		clone.Navigations[i].Output = r.Column(navigation.Output)
	}
	for i := range p.Aggregates {
		clone.Aggregates[i].Invocation = p.Aggregates[i].clone(r)
	}
	return clone
}

// Measure is the function of an OverCall that stands for a measure of its window. Its Words are the
// measure's quoted name, and its Output is the measure's own column.
var Measure = &function.Function{Name: "measure", Private: true, Window: function.FirstValue}

// Match sorts its input, as a Window does, and looks for a pattern in each partition. It yields Keep,
// the measures and, for a pattern in a window, the columns of Frame. A row that stands for a whole match
// has the values of the first row.
type Match struct {
	Unary
	// Partition and Order are columns of the input. Sorted is how many of them it is already sorted by.
	Partition, Order []SortKey
	Sorted           int
	RowPattern
	Keep  []*Column
	Frame *MatchFrame
}

// MatchFrame is what a pattern in a window has besides. A Window above evaluates the calls, over the
// frames ROWS BETWEEN Start FOLLOWING AND End FOLLOWING.
type MatchFrame struct {
	// Following, if set, is how many rows after the current one the pattern can see.
	Following Expr
	// Start is greater than End if the row has no match, or an empty one.
	Start, End *Column
	// Position numbers the rows of a partition. As a last sort key it keeps ties in their order.
	Position *Column
}

func (f *MatchFrame) columns() []*Column {
	if f == nil {
		return nil
	}
	return []*Column{f.Start, f.End, f.Position}
}

// Keys returns the whole sort order.
func (m *Match) Keys() []SortKey { return slices.Concat(m.Partition, m.Order) }

// Output implements Node.
func (m *Match) Output() []*Column {
	return slices.Concat(m.Keep, ItemColumns(m.Measures), m.Frame.columns())
}

// Exprs implements Node.
func (m *Match) Exprs() []*Expr {
	list := slices.Concat(keyPointers(m.Partition), keyPointers(m.Order), m.RowPattern.Exprs())
	if m.Frame != nil {
		list = append(list, &m.Frame.Following)
	}
	return list
}

// Defines implements Node.
func (m *Match) Defines() []*Column {
	columns := append(m.Output()[len(m.Keep):], m.Classifier, m.Number)
	for _, navigation := range m.Navigations {
		columns = append(columns, navigation.Output)
	}
	for _, aggregate := range m.Aggregates {
		columns = append(columns, aggregate.Output)
	}
	return columns
}

// Prune implements Node.
func (m *Match) Prune(needed ColumnSet) Node {
	m.Measures = slices.DeleteFunc(m.Measures, func(measure Item) bool { return !needed[measure.Column] })
	if m.Frame != nil && len(needed.Only(m.Output()[len(m.Keep):])) == 0 {
		return m.Input.Prune(needed)
	}
	m.DropUnused()
	m.Input = Narrow(m.Input, needed.With(m))
	if m.Rows == rowpattern.OneRow {
		m.Keep = needed.Only(m.Keep)
	} else {
		m.Keep = needed.Only(m.Input.Output())
	}
	return m
}

// Clone implements Node.
func (m *Match) Clone(r *Renaming) Node {
	clone := *m
	clone.Partition, clone.Order = slices.Clone(m.Partition), slices.Clone(m.Order)
	clone.RowPattern, clone.Keep = m.clone(r), r.Columns(m.Keep)
	if f := m.Frame; f != nil {
		clone.Frame = &MatchFrame{f.Following, r.Column(f.Start), r.Column(f.End), r.Column(f.Position)}
	}
	return &clone
}
