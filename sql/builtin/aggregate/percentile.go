package aggregate

import (
	"math"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/internal/overflow"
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

// sorted holds the values of a group that are not NULL, and its direct argument, all packed.
type sorted struct {
	packed []byte
	// starts has the place of each value in packed.
	starts []int
	// direct is nil before the first row.
	direct []byte
}

func (s *sorted) len() int { return len(s.starts) }

// appendTo appends the value at a position.
func (s *sorted) appendTo(out *vector.Vector, position int) {
	out.Unpack(s.packed[s.starts[position]:])
}

func (s *sorted) grow(buffers *overflow.Buffers, values, size int) (err error) {
	if s.starts, err = overflow.Grow(buffers, s.starts, values); err == nil {
		s.packed, err = overflow.Grow(buffers, s.packed, size)
	}
	return err
}

func (s *sorted) add(buffers *overflow.Buffers, args []*vector.Vector, row int) error {
	if s.direct == nil {
		s.direct = args[0].Pack(nil, row)
	}
	value := args[len(args)-1]
	if value.IsNull(row) {
		return nil
	}
	if err := s.grow(buffers, 1, value.PackedSizeAtMost(row)); err != nil {
		return err
	}
	s.starts = append(s.starts, len(s.packed))
	s.packed = value.Pack(s.packed, row)
	return nil
}

func (s *sorted) merge(buffers *overflow.Buffers, from *sorted) error {
	if s.direct == nil {
		s.direct = from.direct
	}
	if err := s.grow(buffers, from.len(), len(from.packed)); err != nil {
		return err
	}
	for _, start := range from.starts {
		s.starts = append(s.starts, len(s.packed)+start)
	}
	s.packed = append(s.packed, from.packed...)
	return nil
}

func newSorted(call *function.AggregateCall, result func(s *sorted, out *vector.Vector) error) function.States {
	buffers := call.Buffers
	return rules[sorted]{
		seesNulls: true,
		add:       func(s *sorted, args []*vector.Vector, row int) error { return s.add(buffers, args, row) },
		merge:     func(s, from *sorted) error { return s.merge(buffers, from) },
		result: func(s *sorted, out *vector.Vector) error {
			if s.direct == nil {
				return null(out)
			}
			return result(s, out)
		},
		held: func(s *sorted) int {
			return overflow.Footprint(buffers, s.packed) + overflow.Footprint(buffers, s.starts) + cap(s.direct)
		},
	}.newStates(call)
}

// picker appends the value that lies a fraction of the way through sorted values.
type picker func(values *sorted, fraction float64, out *vector.Vector) error

func discrete(values *sorted, fraction float64, out *vector.Vector) error {
	values.appendTo(out, max(int(math.Ceil(fraction*float64(values.len()))), 1)-1)
	return nil
}

func continuous(values *sorted, fraction float64, out *vector.Vector) error {
	exact := float64(fraction * float64(values.len()-1))
	position := int(exact)
	part := exact - float64(position)
	values.appendTo(out, position)
	if part == 0 {
		return nil
	}
	// The row that was appended is moved towards the next value.
	row, next := out.Len()-1, vector.Vector{Kind: out.Kind}
	values.appendTo(&next, position+1)
	if out.Kind == vector.Float {
		out.Floats[row] += float64(part * (next.Floats[0] - out.Floats[row]))
		return nil
	}
	step, err := next.Intervals[0].Sub(out.Intervals[row])
	if err == nil {
		step, err = step.Mul(part)
	}
	if err == nil {
		out.Intervals[row], err = step.Add(out.Intervals[row])
	}
	return err
}

// each appends the value for each of the fractions.
func (pick picker) each(values *sorted, fractions, out *vector.Vector) error {
	for i, fraction := range fractions.Floats {
		switch err := moments.CheckFraction(fraction); {
		case err != nil && !fractions.IsNull(i):
			return err
		case fractions.IsNull(i) || values.len() == 0:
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
		return newSorted(call, func(s *sorted, out *vector.Vector) error {
			direct.Reset()
			direct.Unpack(s.direct)
			if direct.Kind == vector.Float {
				return pick.each(s, direct, out)
			}
			if direct.IsNull(0) || s.len() == 0 {
				return null(out)
			}
			fractions.Unpack(types.Float8, direct.Bytes(0))
			picked.Reset()
			err := pick.each(s, &fractions.Elems, picked)
			if err == nil {
				out.EndBytes(types.PackArray(out.BeginBytes(), picked, fractions.Dims...))
			}
			return err
		})
	}
}

// modes finds the first of the longest runs of equal values.
func modes(call *function.AggregateCall) function.States {
	// Each value is compared with the one before, so some are unpacked at a time, with an overlap of one.
	const atOnce = 256
	some := vector.New(call.ArgTypes[0].Kind)
	var scratch vector.Vector
	return newSorted(call, func(s *sorted, out *vector.Vector) error {
		if s.len() == 0 {
			return null(out)
		}
		mode, longest, start := 0, 1, 0
		for first := 0; first < s.len()-1; first += some.Len() - 1 {
			some.Reset()
			for some.Len() < min(atOnce, s.len()-first) && (some.Len() < 2 || len(some.Data) < vector.BatchBytes) {
				s.appendTo(some, first+some.Len())
			}
			keys := call.ArgTypes[0].Comparable(some, &scratch)
			for row := 1; row < keys.Len(); row++ {
				if vector.Compare(keys, row-1, keys, row) != 0 {
					start = first + row
				} else if length := first + row - start + 1; length > longest {
					mode, longest = start, length
				}
			}
		}
		s.appendTo(out, mode)
		return nil
	})
}
