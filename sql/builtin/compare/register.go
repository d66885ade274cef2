// Package compare holds the comparison operators of all types. It is a part of the server, not an API.
package compare

import (
	"strings"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// operator expresses each comparison by one of two tests, a = b and a < b.
type operator struct {
	equality, swapped, negated bool
}

var operators = []struct {
	function.Comparison
	operator
}{
	{function.Equal, operator{equality: true}},
	{function.NotEqual, operator{equality: true, negated: true}},
	{function.Less, operator{}},
	{function.GreaterOrEqual, operator{negated: true}},
	{function.Greater, operator{swapped: true}},
	{function.LessOrEqual, operator{swapped: true, negated: true}},
}

// holds applies the operator to the result of a three-way comparison of its swapped operands.
func (op operator) holds(order int) bool {
	if op.equality {
		return (order == 0) != op.negated
	}
	return (order < 0) != op.negated
}

// Register adds the family to r.
func Register(r *function.Registry) {
	for _, pair := range operandPairs() {
		for _, op := range operators {
			f := r.Scalar(op.String(), pair, types.Bool, op.kernel(pair[0]))
			f.Comparison = op.Comparison
			f.Private = pair[0].IsCitext()
			// Arrays and records can hold values that do not compare.
			f.Total = pair[0] != types.AnyArray && pair[0] != types.Record
		}
	}
	for _, op := range operators[2:] { // The pattern operators ignore the collation.
		for _, t := range function.Args(types.Text, types.Bpchar) {
			r.Scalar("~"+op.String()+"~", function.Args(t, t), types.Bool, op.kernel(t)).Total = true
		}
	}
	for name, null := range map[string]bool{"num_nulls": true, "num_nonnulls": false} {
		f := r.Scalar(name, function.Args(types.Any), types.Int4, countNulls(null))
		f.Variadic, f.CalledOnNull = true, true
	}
}

func operandPairs() [][]*types.Type {
	var pairs [][]*types.Type
	for _, t := range function.Args(
		types.AnyArray, types.Record, types.AnyEnum, types.AnyRange, types.AnyMultirange, types.Citext,
		types.UnicodeCitext,
	) {
		pairs = append(pairs, function.Args(t, t))
	}
	for _, t := range types.All() {
		if hasOwnOperators(t) {
			pairs = append(pairs, function.Args(t, t))
		}
	}
	families := [][]*types.Type{{types.Int2, types.Int4, types.Int8}, {types.Float4, types.Float8}, {types.Name, types.Text}}
	for _, family := range families {
		for _, left := range family {
			for _, right := range family {
				if left != right {
					pairs = append(pairs, function.Args(left, right))
				}
			}
		}
	}
	return pairs
}

// hasOwnOperators leaves out the types that compare through a cast or a polymorphic operator.
func hasOwnOperators(t *types.Type) bool {
	switch t.Category {
	case types.CategoryArray, types.CategoryPseudo, types.CategoryUnknown, types.CategoryRange:
		return false
	default:
		return !t.Unordered && t != types.Varchar && t != types.Cidr &&
			t != types.NodeTree && !strings.HasPrefix(t.Name, "reg")
	}
}

func countNulls(null bool) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		operands, ok := function.Scratch[function.Variadic](c).Operands(c, 0, row)
		if !ok {
			c.Out.AppendNull()
			return nil
		}
		count := int64(0)
		for _, operand := range operands {
			if operand.IsNull() == null {
				count++
			}
		}
		c.Out.AppendInt(count)
		return nil
	})
}
