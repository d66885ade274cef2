package aggregate

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerDeviations(r *function.Registry) {
	supplement(r, "mad", function.MedianDeviation, types.Float8, deviations, types.Float8).Collects = true
	for _, t := range []*types.Type{types.Date, types.Time, types.Timestamp, types.TimestampTZ} {
		supplement(r, "mad", function.MedianDeviation, types.Interval, deviations, t).Collects = true
	}
}

// deviations keeps the values as they come, floats by their bits, and sorts them in place for a result.
func deviations(call *function.AggregateCall) function.States {
	t, buffers := call.ArgTypes[0], call.Buffers
	extend := func(s *[]int64, words ...int64) (err error) {
		if *s, err = overflow.Grow(buffers, *s, len(words)); err == nil {
			*s = append(*s, words...)
		}
		return err
	}
	return rules[[]int64]{
		add: func(s *[]int64, args []*vector.Vector, row int) error {
			if t.Kind == vector.Float {
				return extend(s, int64(math.Float64bits(args[0].Floats[row])))
			}
			return extend(s, args[0].Ints[row])
		},
		merge: func(s, from *[]int64) error { return extend(s, *from...) },
		result: func(s *[]int64, out *vector.Vector) error {
			values := vector.OfInts(*s...)
			if t.Kind == vector.Float {
				slices.SortFunc(*s, func(a, b int64) int { return cmp.Compare(simd.FloatOrder(a), simd.FloatOrder(b)) })
				values = vector.OfFloats(radix.WordFloats(*s)...)
			} else {
				slices.Sort(*s)
			}
			return AppendMedianDeviation(out, values, t, len(*s), func(k int) int { return k })
		},
		held: func(s *[]int64) int { return overflow.Footprint(buffers, *s) },
	}.newStates(call)
}

var errInfiniteDeviation = pgerr.New(pgerr.DatetimeFieldOverflow, "cannot take the mad of infinite dates or timestamps")

// AppendMedianDeviation appends the median distance from the median of n values of a type, of which
// rowOf finds the k-th smallest. It asks for O(log n) of them.
func AppendMedianDeviation(out, values *vector.Vector, t *types.Type, n int, rowOf func(k int) int) error {
	if n == 0 {
		return null(out)
	}
	if values.Kind == vector.Float {
		out.AppendFloat(medianDeviation(n, func(k int) float64 { return values.Floats[rowOf(k)] }))
		return nil
	}
	unit, isFinite := 1.0, datetime.IsFinite
	if t.Underlying() == types.Date {
		unit, isFinite = datetime.MicrosPerDay, datetime.IsFiniteDate
	}
	if !isFinite(values.Ints[rowOf(0)]) || !isFinite(values.Ints[rowOf(n-1)]) {
		return errInfiniteDeviation
	}
	// Counted from the middle, times up to 285 years away are exact as floats.
	middle := values.Ints[rowOf(n/2)]
	micros := math.RoundToEven(unit * medianDeviation(n, func(k int) float64 {
		value := values.Ints[rowOf(k)]
		if value < middle {
			return -float64(uint64(middle - value))
		}
		return float64(uint64(value - middle))
	}))
	if micros >= math.MaxInt64 {
		return datetime.ErrIntervalRange
	}
	days, rest := datetime.Split(int64(micros))
	out.AppendInterval(datetime.Interval{Days: int32(days), Micros: rest})
	return nil
}

// medianDeviation gives what percentile_cont(0.5) does, taken of the values and then of their distances.
// The values nearest to the median are consecutive in their order, so bisection finds where they start.
func medianDeviation(n int, kth func(k int) float64) float64 {
	halfway := func(low, high float64) float64 {
		if n%2 == 1 {
			return low
		}
		return low + float64(0.5*(high-low))
	}
	median := halfway(kth((n-1)/2), kth(n/2))
	if math.IsInf(median, 0) || math.IsNaN(median) {
		return math.NaN()
	}
	// distance orders as PostgreSQL orders floats, with NaN last.
	distance := func(k int) int64 { return vector.FloatKey(math.Abs(kth(k) - median)) }
	nearest := (n + 1) / 2
	first := sort.Search(n-nearest, func(k int) bool {
		return vector.FloatKey(kth(k+nearest)) > vector.FloatKey(median) && distance(k) <= distance(k+nearest)
	})
	low, high := max(distance(first), distance(first+nearest-1)), int64(math.MaxInt64)
	if first > 0 {
		high = distance(first - 1)
	}
	if first+nearest < n {
		high = min(high, distance(first+nearest))
	}
	// The key of a float that is not negative is its bits.
	return halfway(math.Float64frombits(uint64(low)), math.Float64frombits(uint64(high)))
}
