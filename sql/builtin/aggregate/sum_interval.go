package aggregate

import (
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// intervalSum keeps the infinities apart, as both together fail only when the result is asked for.
type intervalSum struct {
	count        int64
	finite       datetime.Interval
	above, below bool
}

func (s *intervalSum) add(args []*vector.Vector, row int) error {
	iv := args[0].Intervals[row]
	if iv.IsFinite() {
		return s.merge(&intervalSum{count: 1, finite: iv})
	}
	return s.merge(&intervalSum{count: 1, above: iv.Micros > 0, below: iv.Micros < 0})
}

func (s *intervalSum) merge(from *intervalSum) (err error) {
	s.count, s.above, s.below = s.count+from.count, s.above || from.above, s.below || from.below
	s.finite, err = s.finite.Add(from.finite)
	return err
}

func (s *intervalSum) result(out *vector.Vector, mean bool) (err error) {
	result := s.finite
	switch {
	case s.count == 0:
		return null(out)
	case s.above && s.below:
		return datetime.ErrIntervalRange
	case s.above:
		result = datetime.IntervalInfinity
	case s.below:
		result = datetime.IntervalMinusInfinity
	case mean:
		if result, err = result.Div(float64(s.count)); err != nil {
			return err
		}
	}
	out.AppendInterval(result)
	return nil
}

func registerIntervalSums(r *function.Registry) {
	for _, name := range []string{"sum", "avg"} {
		define(r, name, types.Interval, rules[intervalSum]{
			add:    (*intervalSum).add,
			merge:  (*intervalSum).merge,
			result: func(s *intervalSum, out *vector.Vector) error { return s.result(out, name == "avg") },
		}.newStates, types.Interval).OrderFree = true
	}
}
