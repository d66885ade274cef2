package aggregate

import (
	"cmp"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// exactMoments holds the sums of integers or numerics, and of their squares.
type exactMoments struct{ values, squares decimalSum }

func (s *exactMoments) add(args []*vector.Vector, row int) error {
	const largestRoot = 3_037_000_499 // Its square fits 64 bits.
	v := args[0]
	var value numeric.Value
	if v.Layout() != vector.Int {
		value = v.Numeric(row)
	} else if n := v.Ints[row]; n < -largestRoot || n > largestRoot {
		value = numeric.FromScaled(n, v.Scale)
	} else {
		s.values.count++
		s.values.addScaled(widen(n), v.Scale)
		s.squares.addScaled(widen(n*n), 2*v.Scale)
		return nil
	}
	s.values.add(value)
	s.squares.add(numeric.MulExact(value, value))
	return nil
}

func exactSpread(spread moments.Spread) constructor {
	return rules[exactMoments]{
		add: (*exactMoments).add,
		merge: func(s, from *exactMoments) error {
			return cmp.Or(s.values.merge(&from.values), s.squares.merge(&from.squares))
		},
		result: func(s *exactMoments, out *vector.Vector) error {
			count, sum := s.values.totals()
			if spread.Divisor(count) <= 0 {
				return null(out)
			}
			_, squares := s.squares.totals()
			result, err := spread.Exact(count, sum, squares)
			return appendNumeric(out, result, err)
		},
	}.newStates
}

func floatSpread(spread moments.Spread) constructor {
	return rules[moments.Floats]{
		add:   func(s *moments.Floats, args []*vector.Vector, row int) error { return s.Add(args[0].Floats[row]) },
		merge: mergeFloats,
		result: func(s *moments.Floats, out *vector.Vector) error {
			result, ok := spread.Float(s)
			return floatOrNull(out, result, ok)
		},
	}.newStates
}

func registerSpreads(r *function.Registry) {
	for name, spread := range moments.Spreads {
		for _, t := range []*types.Type{types.Int2, types.Int4, types.Int8, types.Numeric} {
			define(r, name, types.Numeric, exactSpread(spread), t).OrderFree = true
		}
		define(r, name, types.Float8, floatSpread(spread), types.Float4)
		define(r, name, types.Float8, floatSpread(spread), types.Float8)
	}
}

func registerRegressions(r *function.Registry) {
	for name, statistic := range moments.Regressions {
		define(r, name, types.Float8, rules[moments.Pairs]{
			add: func(s *moments.Pairs, args []*vector.Vector, row int) error {
				return s.Add(args[0].Floats[row], args[1].Floats[row])
			},
			merge: func(s, from *moments.Pairs) error { return s.Merge(*from) },
			result: func(s *moments.Pairs, out *vector.Vector) error {
				result, ok := statistic(s)
				return floatOrNull(out, result, ok && s.X.Count > 0)
			},
		}.newStates, types.Float8, types.Float8)
	}
}
