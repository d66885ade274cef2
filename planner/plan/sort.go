package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/vector"
)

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

// Sort orders rows. Ties keep the order of its input, except in a small one, where they come out
// as they do in PostgreSQL.
type Sort struct {
	Unary
	Keys []SortKey
	// Presorted says that the input is in that order already, so the node only records the need.
	Presorted bool
}

// Exprs implements Node.
func (s *Sort) Exprs() []*Expr { return keyPointers(s.Keys) }

// Defines implements Node.
func (s *Sort) Defines() []*Column { return nil }

// Prune implements Node.
func (s *Sort) Prune(needed ColumnSet) Node {
	s.Input = Narrow(s.Input, needed.With(s))
	return s
}

// Clone implements Node.
func (s *Sort) Clone(*Renaming) Node {
	clone := *s
	clone.Keys = slices.Clone(s.Keys)
	return &clone
}

// Limit skips Offset rows and yields Count; either may be nil.
type Limit struct {
	Unary
	Count, Offset Expr
	// Ties are the keys of WITH TIES.
	Ties []Expr
}

// Exprs implements Node.
func (l *Limit) Exprs() []*Expr { return append(pointers(l.Ties), &l.Count, &l.Offset) }

// Defines implements Node.
func (l *Limit) Defines() []*Column { return nil }

// Prune implements Node.
func (l *Limit) Prune(needed ColumnSet) Node {
	l.Input = l.Input.Prune(needed.With(l))
	return l
}

// Clone implements Node.
func (l *Limit) Clone(*Renaming) Node {
	clone := *l
	clone.Ties = slices.Clone(l.Ties)
	return &clone
}

// Distinct keeps the first row for each value of Keys, by which its input is sorted.
type Distinct struct {
	Unary
	Keys []Expr
}

// Exprs implements Node.
func (d *Distinct) Exprs() []*Expr { return pointers(d.Keys) }

// Defines implements Node.
func (d *Distinct) Defines() []*Column { return nil }

// Prune implements Node.
func (d *Distinct) Prune(needed ColumnSet) Node {
	d.Input = d.Input.Prune(needed.With(d))
	return d
}

// Clone implements Node.
func (d *Distinct) Clone(*Renaming) Node {
	return &Distinct{Unary: d.Unary, Keys: slices.Clone(d.Keys)}
}
