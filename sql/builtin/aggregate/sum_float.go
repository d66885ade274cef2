package aggregate

import (
	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// floatSum adds from left to right, in the precision of its type.
type floatSum[F float32 | float64] struct {
	sum  F
	seen bool
}

func (s *floatSum[F]) add(x F) error {
	before := s.sum
	if !s.seen { // Not 0 + x, which would lose the sign of -0.
		s.sum, s.seen = x, true
	} else if s.sum += x; moments.Overflowed(float64(s.sum), float64(before), float64(x)) {
		return moments.ErrOverflow
	}
	return nil
}

func (s *floatSum[F]) addRun(v *vector.Vector, lo, hi int) error {
	if !s.seen {
		s.sum, s.seen, lo = F(v.Floats[lo]), true, lo+1
	}
	sum := s.sum
	for _, x := range v.Floats[lo:hi] {
		sum += F(x)
	}
	if sum-sum == 0 {
		s.sum = sum
		return nil
	}
	for _, x := range v.Floats[lo:hi] { // Find out whether it overflowed.
		if err := s.add(F(x)); err != nil {
			return err
		}
	}
	return nil
}

func scatterFloats[F float32 | float64](states []floatSum[F], slots []int32, v *vector.Vector, lo, hi int) error {
	slots = slots[lo:hi]
	for i, x := range v.Floats[lo:hi] {
		s := &states[slots[i]]
		if sum := s.sum + F(x); s.seen && sum-sum == 0 {
			s.sum = sum
		} else if err := s.add(F(x)); err != nil {
			return err
		}
	}
	return nil
}

func floatSums[F float32 | float64]() constructor {
	return rules[floatSum[F]]{
		scatter: scatterFloats[F],
		addRun:  (*floatSum[F]).addRun,
		merge: func(s, from *floatSum[F]) error {
			if !from.seen {
				return nil
			}
			return s.add(from.sum)
		},
		result: func(s *floatSum[F], out *vector.Vector) error { return floatOrNull(out, float64(s.sum), s.seen) },
	}.newStates
}

func mergeFloats(s, from *moments.Floats) error { return s.Merge(*from) }

var floatMeanRules = rules[moments.Floats]{
	scatter: func(states []moments.Floats, slots []int32, v *vector.Vector, lo, hi int) (err error) {
		for row := lo; row < hi && err == nil; row++ {
			err = states[slots[row]].AddToMean(v.Floats[row])
		}
		return err
	},
	addRun: func(s *moments.Floats, v *vector.Vector, lo, hi int) error { return s.AddAllToMean(v.Floats[lo:hi]) },
	merge:  mergeFloats,
	result: func(s *moments.Floats, out *vector.Vector) error { return floatOrNull(out, s.Mean(), s.Count > 0) },
}

func registerFloatSums(r *function.Registry) {
	define(r, "sum", types.Float4, floatSums[float32](), types.Float4)
	define(r, "sum", types.Float8, floatSums[float64](), types.Float8)
	define(r, "avg", types.Float8, floatMeanRules.newStates, types.Float4)
	define(r, "avg", types.Float8, floatMeanRules.newStates, types.Float8)
}
