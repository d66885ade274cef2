package plan

import (
	"slices"
)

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
