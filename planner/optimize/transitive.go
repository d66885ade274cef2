package optimize

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// equivalence maps each column to those that conditions say it equals, itself among them.
// Columns that are equal share one list.
type equivalence map[*plan.Column]*[]*plan.Column

// equalColumns returns the sides of a condition that says that two columns are equal, or else nil.
func equalColumns(condition plan.Expr) (left, right *plan.Column) {
	key, ok := plan.AsEquality(condition)
	if !ok || key.NullsMatch {
		return nil, nil
	}
	left, _ = plan.Unwrap(key.Left).(*plan.Column)
	right, _ = plan.Unwrap(key.Right).(*plan.Column)
	if left == nil || right == nil || left == right {
		return nil, nil
	}
	return left, right
}

func equivalenceOf(conditions []plan.Expr) equivalence {
	classes := equivalence{}
	for _, condition := range conditions {
		if left, right := equalColumns(condition); left != nil {
			classes.unite(left, right)
		}
	}
	return classes
}

func (q equivalence) unite(a, b *plan.Column) {
	for _, column := range []*plan.Column{a, b} {
		if q[column] == nil {
			q[column] = &[]*plan.Column{column}
		}
	}
	into, from := q[a], q[b]
	if into == from {
		return
	}
	*into = append(*into, *from...)
	for _, column := range *from {
		q[column] = into
	}
}

// carry returns conditions for the other columns of a class, from those that compare one with constants:
// a = b AND a < 5 gives b < 5. Such comparisons cannot tell equal values apart, and cannot fail.
func (q equivalence) carry(conditions []plan.Expr) (carried []plan.Expr) {
	if len(q) == 0 {
		return nil
	}
	for _, condition := range conditions {
		column := comparedColumn(condition)
		if q[column] == nil {
			continue
		}
		for _, other := range *q[column] {
			if other == column {
				continue
			}
			copied := plan.Substitute(condition, map[*plan.Column]plan.Expr{column: relabeled(other, column.Of)})
			carried = append(carried, copied)
		}
	}
	return carried
}

// relabeled returns a column as a type with which it is Hashable.
func relabeled(column *plan.Column, t *types.Type) plan.Expr {
	if column.Of == t {
		return column
	}
	return plan.Relabel(column, t)
}

// comparedColumn returns the column that a condition compares with constants or parameters, or nil.
func comparedColumn(condition plan.Expr) *plan.Column {
	subject, test, value := plan.AsComparison(condition)
	switch e := condition.(type) {
	case *plan.Comparison:
		if e.Kind == plan.AnyElement && plan.Hashable(e.Args[0].Type(), e.Args[1].Type().Elem) {
			subject, value = e.Args[0], e.Args[1]
			test = e.Operator.Comparison
		}
	case *plan.Form:
		if e.Kind == plan.And || e.Kind == plan.Or {
			column := comparedColumn(e.Args[0])
			if !slices.ContainsFunc(e.Args[1:], func(arg plan.Expr) bool { return comparedColumn(arg) != column }) {
				return column
			}
		}
	}
	if test == function.NoComparison || plan.CanFail(condition) || plan.IsVolatile(condition) {
		return nil
	}
	if readsOnly(subject, nil) {
		subject, value = value, subject
	}
	if !readsOnly(value, nil) {
		return nil
	}
	column, _ := plan.Unwrap(subject).(*plan.Column)
	return column
}
