package plan

import "github.com/orieldb/oriel/sql/function"

// AsOf is the condition of an ASOF join, taken apart.
type AsOf struct {
	Keys []EquiKey
	// The join takes the nearest right row for which "Right Operator Left" holds.
	Right, Left Expr
	Operator    function.Comparison
	// OnLeft and OnRight are the conditions that read at most one side. They apply before the choice.
	OnLeft, OnRight Expr
}

// AsOfJoin is a sorted join that pairs each left row with at most one right row: of those that have its
// keys and lie within the one bound of Range, the nearest to that bound. Range sorts by one key, ascending.
// The join is inner or left, and has no Condition.
//
// It is a type of its own so that no rule for joins, which may reorder or take them apart, applies to it.
type AsOfJoin struct {
	Join
	// LeftSorted and RightSorted say that a side is sorted already by the keys and then the time.
	// If both are, the join merges them, and holds next to no rows.
	LeftSorted, RightSorted bool
}

// Prune implements Node.
func (j *AsOfJoin) Prune(needed ColumnSet) Node {
	j.Join.Prune(needed)
	return j
}

// Clone implements Node.
func (j *AsOfJoin) Clone(r *Renaming) Node {
	clone := *j
	clone.Join = *j.Join.Clone(r).(*Join)
	return &clone
}
