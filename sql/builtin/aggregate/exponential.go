package aggregate

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerExponentials(r *function.Registry) {
	byRows := supplement(r, "ema", function.Smoothed, types.Float8, smoothed.newStates, types.Float8, types.Float8)
	byRows.NewRunningStates = func() function.RunningStates { return new(runningAverages) }
	for _, t := range []*types.Type{types.Date, types.Timestamp, types.TimestampTZ} {
		supplement(r, "ema", function.Decayed, types.Float8, decayed, types.Float8, t, types.Interval)
	}
	for _, t := range []*types.Type{types.Int8, types.Float8} {
		supplement(r, "ema", function.Decayed, types.Float8, decayed, types.Float8, t, types.Float8)
	}
}

var smoothed = rules[moments.Smoothed]{
	seesNulls: true, // A bad alpha is an error even where there is no value.
	add: func(s *moments.Smoothed, args []*vector.Vector, row int) error {
		if args[1].IsNull(row) {
			return nil
		}
		alpha := args[1].Floats[row]
		if !args[0].IsNull(row) {
			*s = s.Then(moments.Smooth(args[0].Floats[row], alpha))
		}
		return moments.CheckAlpha(alpha)
	},
	merge: func(s, from *moments.Smoothed) error {
		*s = s.Then(*from)
		return nil
	},
	result: func(s *moments.Smoothed, out *vector.Vector) error { return floatOrNull(out, s.Value, s.Seen) },
}

// runningAverages has, of each moments.Smoothed, only what it takes to go on.
type runningAverages struct{ slots []best[float64] }

func (c *runningAverages) Grow(n int) {
	c.slots = append(c.slots, make([]best[float64], max(n-len(c.slots), 0))...)
}

func (c *runningAverages) Clone() function.RunningStates {
	return &runningAverages{slices.Clone(c.slots)}
}

func (c *runningAverages) Footprint() int { return 16 * cap(c.slots) }

func (c *runningAverages) Run(slots []int32, args []*vector.Vector, out *vector.Vector) error {
	out.Resize(len(slots))
	values, alphas := args[0].Floats[:len(slots)], args[1].Floats[:len(slots)]
	if args[1].Constant && !args[0].MayHaveNulls() && !args[1].MayHaveNulls() {
		smoothAll(c.slots, slots, values, alphas[0], out.Floats)
		return moments.CheckAlpha(alphas[0])
	}
	for row, slot := range slots {
		s, alpha := &c.slots[slot], alphas[row]
		if !args[1].IsNull(row) {
			if err := moments.CheckAlpha(alpha); err != nil {
				return err
			}
			if !args[0].IsNull(row) {
				smooth(s, values[row], alpha)
			}
		}
		out.Floats[row] = s.value
		if !s.seen {
			out.SetNull(row)
		}
	}
	return nil
}

// smoothAll is not inlined, as its loop would then run short of registers.
//
//go:noinline
func smoothAll(states []best[float64], slots []int32, values []float64, alpha float64, results []float64) {
	values, results = values[:len(slots)], results[:len(slots)]
	for row, slot := range slots {
		results[row] = smooth(&states[slot], values[row], alpha)
	}
}

// smooth rounds as moments.Smoothed does.
func smooth(s *best[float64], x, alpha float64) float64 {
	if s.seen {
		x = float64(alpha*x) + float64((1-alpha)*s.value)
	}
	*s = best[float64]{x, true}
	return x
}

var (
	errHalfLife  = pgerr.New(pgerr.InvalidParameterValue, "the half-life of ema must be finite and greater than zero")
	errHalfLives = pgerr.New(pgerr.InvalidParameterValue, "the half-life of ema must be the same for all rows")
	errDecayTime = pgerr.New(pgerr.InvalidParameterValue, "the time of ema must be finite")
)

// HalfLife returns a row of the third argument of ema, in the units of a type of time.
func HalfLife(v *vector.Vector, row int, time *types.Type) (float64, error) {
	var length float64
	switch {
	case v.Kind == vector.Float:
		length = v.Floats[row]
	case v.Intervals[row].IsFinite():
		days, micros := v.Intervals[row].Span()
		length = float64(float64(days)*datetime.MicrosPerDay) + float64(micros)
	}
	if time == types.Date {
		length /= datetime.MicrosPerDay
	}
	if length > 0 && length <= math.MaxFloat64 {
		return length, nil
	}
	return 0, errHalfLife
}

// Decay returns the state of ema for one value, at a row of times.
func Decay(x float64, times *vector.Vector, row int, time *types.Type, halfLife float64) (moments.Decayed, error) {
	if times.Kind == vector.Float {
		if !(math.Abs(times.Floats[row]) <= math.MaxFloat64) {
			return moments.Decayed{}, errDecayTime
		}
		return moments.Decay(x, times.Floats[row], halfLife), nil
	}
	at := times.Ints[row]
	if time != types.Int8 && !datetime.IsFinite(at) || time == types.Date && !datetime.IsFiniteDate(at) {
		return moments.Decayed{}, errDecayTime
	}
	return moments.DecayAtInt(x, at, halfLife), nil
}

func decayed(call *function.AggregateCall) function.States {
	time := call.ArgTypes[1].Underlying()
	merge := func(s, from *moments.Decayed) error {
		if s.HalfLife != from.HalfLife && s.Weight > 0 && from.Weight > 0 {
			return errHalfLives
		}
		*s = s.Merge(*from)
		return nil
	}
	return rules[moments.Decayed]{
		add: func(s *moments.Decayed, args []*vector.Vector, row int) error {
			halfLife, err := HalfLife(args[2], row, time)
			if err != nil {
				return err
			}
			one, err := Decay(args[0].Floats[row], args[1], row, time, halfLife)
			if err != nil {
				return err
			}
			return merge(s, &one)
		},
		merge: merge,
		result: func(s *moments.Decayed, out *vector.Vector) error {
			return floatOrNull(out, s.Sum/s.Weight, s.Weight > 0)
		},
	}.newStates(call)
}
