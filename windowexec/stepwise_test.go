package windowexec

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// stepwiseSum returns a sum of integers with the traits of a user's aggregate that has no combine function.
func stepwiseSum(withInverse bool) *function.Aggregate {
	sum := &function.Aggregate{
		NewStates: func(*function.AggregateCall) function.States { return new(sums) },
		Stepwise:  true, Unmergeable: true,
	}
	if withInverse {
		sum.NewMovingStates = func() function.MovingStates { return new(sums) }
	}
	return sum
}

// sums keeps the values that it was given, so that it can tell when it is used against its contract.
type sums struct{ values [][]int64 }

func valueOrZero(args []*vector.Vector, row int) int64 {
	if args[0].IsNull(row) {
		return 0
	}
	return args[0].Ints[row]
}

func (s *sums) Grow(n int) {
	for len(s.values) < n {
		s.values = append(s.values, nil)
	}
}

func (s *sums) Clear(slot int) { s.values[slot] = nil }

func (s *sums) Footprint() int { return 0 }

func (s *sums) Add(slots []int32, args []*vector.Vector) error {
	for row, slot := range slots {
		s.values[slot] = append(s.values[slot], valueOrZero(args, row))
	}
	return nil
}

func (s *sums) AddRange(slot int, args []*vector.Vector, lo, hi int) error {
	for row := lo; row < hi; row++ {
		s.values[slot] = append(s.values[slot], valueOrZero(args, row))
	}
	return nil
}

func (s *sums) Merge(slot int, from function.States, fromSlot int) error {
	other, ok := from.(*sums)
	if !ok || len(s.values[slot]) > 0 {
		return errors.New("merged into a state that has rows")
	}
	s.values[slot] = slices.Clone(other.values[fromSlot])
	return nil
}

// Remove gives up on some values, as an inverse function may.
func (s *sums) Remove(slot int, args []*vector.Vector, row int) (bool, error) {
	value := valueOrZero(args, row)
	if len(s.values[slot]) == 0 || s.values[slot][0] != value {
		return false, errors.New("removed a row that was not added first")
	}
	s.values[slot] = s.values[slot][1:]
	return value%7 != 0, nil
}

func (s *sums) Result(slot int, out *vector.Vector) error {
	var sum int64
	for _, value := range s.values[slot] {
		sum += value
	}
	out.AppendInt(sum)
	return nil
}
