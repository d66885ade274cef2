package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
)

// EquiKey is an equality that can be decided by hashing: both sides have one vector kind and order.
type EquiKey struct {
	Left, Right Expr
	// NullsMatch is set for IS NOT DISTINCT FROM.
	NullsMatch bool
}

// LeftKeys returns the left side of each key.
func LeftKeys(keys []EquiKey) (list []Expr) {
	for _, key := range keys {
		list = append(list, key.Left)
	}
	return list
}

// RightKeys returns the right side of each key.
func RightKeys(keys []EquiKey) (list []Expr) {
	for _, key := range keys {
		list = append(list, key.Right)
	}
	return list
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

// Defines implements Node.
func (l *Lookup) Defines() []*Column { return nil }

// Prune implements Node.
func (l *Lookup) Prune(needed ColumnSet) Node {
	l.Input = Narrow(l.Input, needed.With(l))
	return l
}

// Clone implements Node.
func (l *Lookup) Clone(*Renaming) Node { return &Lookup{Unary: l.Unary, Keys: slices.Clone(l.Keys)} }

// JoinKind says which rows a join keeps.
type JoinKind uint8

// The kinds. The first four yield pairs. The others yield each row of one side at most once: a semi
// join if it has a match, an anti join if it has none, and a mark join always, with a column that says which.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin
	RightSemiJoin
	AntiJoin
	RightAntiJoin
	MarkJoin
	RightMarkJoin
)

func (k JoinKind) String() string {
	return [...]string{
		"Inner", "Left", "Right", "Full", "Semi", "Right Semi", "Anti", "Right Anti", "Mark", "Right Mark",
	}[k]
}

// Mirrored returns the kind that gives the same rows with the sides swapped.
func (k JoinKind) Mirrored() JoinKind {
	return [...]JoinKind{
		InnerJoin, RightJoin, LeftJoin, FullJoin,
		RightSemiJoin, SemiJoin, RightAntiJoin, AntiJoin, RightMarkJoin, MarkJoin,
	}[k]
}

// KeepsLeft reports whether left rows with no match are kept.
func (k JoinKind) KeepsLeft() bool {
	return k == LeftJoin || k == FullJoin || k == AntiJoin || k == MarkJoin
}

// KeepsRight reports whether right rows with no match are kept.
func (k JoinKind) KeepsRight() bool { return k.Mirrored().KeepsLeft() }

// YieldsPairs reports whether the output has columns of both sides.
func (k JoinKind) YieldsPairs() bool { return k <= FullJoin }

// YieldsLeft reports whether the output has columns of the left side.
func (k JoinKind) YieldsLeft() bool {
	return k.YieldsPairs() || k == SemiJoin || k == AntiJoin || k == MarkJoin
}

// YieldsRight reports whether the output has columns of the right side.
func (k JoinKind) YieldsRight() bool { return k.Mirrored().YieldsLeft() }

// Join matches the rows whose Keys are equal, that lie in Range, and that satisfy Condition.
// It builds a table of Right, and probes that with Left.
//
// Until the optimizer has ordered the joins, all that decides a match is in Condition and Keys.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []EquiKey
	Condition   Expr
	// Range is set for a sorted join.
	Range *JoinRange
	// Alternatives is set for a join with no Keys whose Condition implies that one of several lists
	// of keys is equal.
	Alternatives [][]EquiKey

	// Mark is the column of a mark join.
	Mark *Column
	// NullAware is set for a MarkJoin on one key and nothing else, which then has the value of IN:
	// Mark is NULL where no right row matches, but comparing with one gives NULL.
	NullAware bool

	// RuntimeFilters are made from the table, for the scans in Left.
	RuntimeFilters []*RuntimeFilter
	// Reuse says that the join runs many times with the same Right, which is read only once.
	Reuse bool
	// Lateral joins run Right for each left row, with Outer bound to the values of Args.
	// Their condition is a filter inside Right.
	Lateral bool
	Outer   []*Column
	Args    []Expr
	// Columns is the output: those of Available that are needed.
	Columns []*Column
}

// JoinRange sorts the right rows of each key, so that a left row finds its matches by bisection.
type JoinRange struct {
	// Order has expressions over Right.
	Order []SortKey
	// Bounds compare the first of Order with expressions over Left.
	Bounds []JoinBound
	// Limit, unless it is 0, keeps only so many matches for each left row: the first in Order.
	Limit int64
}

// JoinBound is the condition "sort key Operator Value". Both sides have one vector kind and order.
type JoinBound struct {
	// Operator is one of the four inequalities.
	Operator function.Comparison
	Value    Expr
}

// RuntimeFilter is the set of values that one of a join's Keys has in its table.
type RuntimeFilter struct{ Key int }

// FilteredColumn says that only the rows whose Column is in Filter are wanted.
type FilteredColumn struct {
	Column *Column
	Filter *RuntimeFilter
}

// Output implements Node.
func (j *Join) Output() []*Column { return j.Columns }

// Available lists the columns that the join can yield.
func (j *Join) Available() (columns []*Column) {
	if j.Kind.YieldsLeft() {
		columns = append(columns, j.Left.Output()...)
	}
	if j.Kind.YieldsRight() {
		columns = append(columns, j.Right.Output()...)
	}
	if j.Mark != nil {
		columns = append(columns, j.Mark)
	}
	return columns
}

// Inputs implements Node.
func (j *Join) Inputs() []*Node { return []*Node{&j.Left, &j.Right} }

// Exprs implements Node.
func (j *Join) Exprs() []*Expr {
	list := slices.Concat(equiPointers(j.Keys), pointers(j.Args), []*Expr{&j.Condition})
	for _, keys := range j.Alternatives {
		list = append(list, equiPointers(keys)...)
	}
	if j.Range != nil {
		list = append(list, keyPointers(j.Range.Order)...)
		for i := range j.Range.Bounds {
			list = append(list, &j.Range.Bounds[i].Value)
		}
	}
	return list
}

// Defines implements Node. The right side of a lateral join is a scope of its own, so its columns
// enter this one here.
func (j *Join) Defines() []*Column {
	switch {
	case j.Lateral:
		return j.Right.Output()
	case j.Mark != nil:
		return []*Column{j.Mark}
	}
	return nil
}

// Prune implements Node.
func (j *Join) Prune(needed ColumnSet) Node {
	if j.Kind == MarkJoin && !needed[j.Mark] {
		return j.Left.Prune(needed)
	}
	j.Left = j.Left.Prune(needed.With(j))
	// The table holds the keys apart from the columns.
	j.Right = j.Right.Prune(needed.With(j))
	j.Columns = needed.Only(j.Available())
	return j
}

// Clone implements Node.
func (j *Join) Clone(r *Renaming) Node {
	clone := *j
	clone.Keys, clone.Args = slices.Clone(j.Keys), slices.Clone(j.Args)
	clone.Columns, clone.Outer = r.Columns(j.Columns), r.Columns(j.Outer)
	clone.Mark, clone.Alternatives = r.Column(j.Mark), nil
	for _, keys := range j.Alternatives {
		clone.Alternatives = append(clone.Alternatives, slices.Clone(keys))
	}
	if j.Range != nil {
		clone.Range = &JoinRange{slices.Clone(j.Range.Order), slices.Clone(j.Range.Bounds), j.Range.Limit}
	}
	return &clone
}
