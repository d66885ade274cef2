package plan

import "slices"

// PruneTo drops the columns and calls that nothing reads, and yields exactly columns.
func PruneTo(n Node, columns []*Column) Node { return Exactly(n.Prune(SetOf(columns)), columns) }

// Narrow prunes the input of an operator that holds its rows, and so pays for every column.
func Narrow(n Node, needed ColumnSet) Node {
	n = n.Prune(needed)
	return Exactly(n, needed.Only(n.Output()))
}

// Exactly returns a plan that yields the given columns of n, in order.
func Exactly(n Node, columns []*Column) Node {
	if slices.Equal(n.Output(), columns) {
		return n
	}
	return &Project{Unary: Unary{Input: n}, Items: PassOn(columns)}
}

// pick returns the entries of list whose column is needed.
func pick[T any](list []T, columns []*Column, needed ColumnSet) []T {
	picked := make([]T, 0, len(list))
	for i, column := range columns {
		if needed[column] {
			picked = append(picked, list[i])
		}
	}
	return picked
}
