package plan

import "slices"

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

// Defines implements Node.
func (s *SetOp) Defines() []*Column { return s.Columns }

// Prune implements Node.
func (s *SetOp) Prune(needed ColumnSet) Node {
	if s.Operator != Union {
		needed = SetOf(s.Columns) // Every column takes part in the comparison.
	}
	for i, branch := range s.Branches {
		s.Branches[i] = PruneTo(branch, pick(branch.Output(), s.Columns, needed))
	}
	s.Columns = needed.Only(s.Columns)
	return s
}

// Clone implements Node.
func (s *SetOp) Clone(r *Renaming) Node {
	clone := *s
	clone.Branches, clone.Columns = slices.Clone(s.Branches), r.Columns(s.Columns)
	return &clone
}
