package aggregate

import (
	"math"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerExponentials(r *function.Registry) {
	supplement(r, "ema", function.Smoothed, types.Float8, smoothed.newStates, types.Float8, types.Float8)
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
