package aggregate

import (
	"math"
	"unsafe"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerPercentiles(r *function.Registry) {
	add := func(name string, result *types.Type, newStates constructor, args ...*types.Type) {
		aggregate := define(r, name, result, newStates, args...)
		aggregate.WithinGroup, aggregate.Collects, aggregate.DirectArgs = true, true, len(args)-1
	}
	for _, t := range []*types.Type{types.Float8, types.Interval} {
		add("percentile_cont", t, percentiles(continuous), types.Float8, t)
		add("percentile_cont", t.Array, percentiles(continuous), types.Float8.Array, t)
	}
	add("percentile_disc", types.AnyElement, percentiles(discrete), types.Float8, types.AnyElement)
	add("percentile_disc", types.AnyArray, percentiles(discrete), types.Float8.Array, types.AnyElement)
	add("mode", types.AnyElement, modes, types.AnyElement)
}

// sorted holds the values of a group that are not NULL, and its direct argument, packed.
type sorted struct {
	values *vector.Vector
	direct []byte
}

func sortedRules(result func(s *sorted, out *vector.Vector) error) rules[sorted] {
	return rules[sorted]{
		seesNulls: true,
		add: func(s *sorted, args []*vector.Vector, row int) error {
			value := args[len(args)-1]
			if s.values == nil {
				s.values, s.direct = vector.New(value.Kind), args[0].Pack(nil, row)
			}
			if !value.IsNull(row) {
				s.values.AppendRow(value, row)
			}
			return nil
		},
		merge: func(s, from *sorted) error {
			if from.values == nil {
				return nil
			}
			if s.values == nil {
				s.values, s.direct = vector.New(from.values.Kind), from.direct
			}
			s.values.Append(from.values, 0, from.values.Len())
			return nil
		},
		result: func(s *sorted, out *vector.Vector) error {
			if s.values == nil {
				return null(out)
			}
			return result(s, out)
		},
		held: func(s *sorted) int {
			if s.values == nil {
				return 0
			}
			return int(unsafe.Sizeof(*s.values)) + s.values.Footprint() + cap(s.direct)
		},
	}
}

// picker appends the value that lies a fraction of the way through sorted values.
type picker func(values *vector.Vector, fraction float64, out *vector.Vector) error

func discrete(values *vector.Vector, fraction float64, out *vector.Vector) error {
	out.AppendRow(values, max(int(math.Ceil(fraction*float64(values.Len()))), 1)-1)
	return nil
}

func continuous(values *vector.Vector, fraction float64, out *vector.Vector) error {
	position := float64(fraction * float64(values.Len()-1))
	row := int(position)
	part := position - float64(row)
	switch {
	case part == 0:
		out.AppendRow(values, row)
	case values.Kind == vector.Float:
		low, high := values.Floats[row], values.Floats[row+1]
		out.AppendFloat(low + float64(part*(high-low)))
	default:
		low := values.Intervals[row]
		result, err := values.Intervals[row+1].Sub(low)
		if err == nil {
			result, err = result.Mul(part)
		}
		if err == nil {
			result, err = result.Add(low)
		}
		if err != nil {
			return err
		}
		out.AppendInterval(result)
	}
	return nil
}

// each appends the value for each of the fractions.
func (pick picker) each(values, fractions, out *vector.Vector) error {
	for i, fraction := range fractions.Floats {
		switch err := moments.CheckFraction(fraction); {
		case err != nil && !fractions.IsNull(i):
			return err
		case fractions.IsNull(i) || values.Len() == 0:
			out.AppendNull()
		default:
			if err := pick(values, fraction, out); err != nil {
				return err
			}
		}
	}
	return nil
}

func percentiles(pick picker) constructor {
	return func(call *function.AggregateCall) function.States {
		direct, picked := vector.New(call.ArgTypes[0].Kind), vector.New(call.ArgTypes[1].Kind)
		var fractions types.Array
		return sortedRules(func(s *sorted, out *vector.Vector) error {
			direct.Reset()
			direct.Unpack(s.direct)
			if direct.Kind == vector.Float {
				return pick.each(s.values, direct, out)
			}
			if direct.IsNull(0) || s.values.Len() == 0 {
				return null(out)
			}
			fractions.Unpack(types.Float8, direct.Bytes(0))
			picked.Reset()
			err := pick.each(s.values, &fractions.Elems, picked)
			if err == nil {
				out.EndBytes(types.PackArray(out.BeginBytes(), picked, fractions.Dims...))
			}
			return err
		}).newStates(call)
	}
}

// modes finds the first of the longest runs of equal values.
func modes(call *function.AggregateCall) function.States {
	var scratch vector.Vector
	return sortedRules(func(s *sorted, out *vector.Vector) error {
		keys := call.ArgTypes[0].Comparable(s.values, &scratch)
		mode, longest := 0, 0
		for start, end := 0, 0; start < keys.Len(); start = end {
			for end < keys.Len() && vector.Compare(keys, start, keys, end) == 0 {
				end++
			}
			if end-start > longest {
				mode, longest = start, end-start
			}
		}
		if longest == 0 {
			return null(out)
		}
		out.AppendRow(s.values, mode)
		return nil
	}).newStates(call)
}
