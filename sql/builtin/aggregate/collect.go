package aggregate

import (
	"encoding/binary"
	"slices"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerCollections(r *function.Registry) {
	define(r, "any_value", types.AnyElement, firstValueRules.newStates, types.AnyElement)
	for _, t := range []*types.Type{types.Text, types.Bytea} {
		aggregate := define(r, "string_agg", t, newStrings, t, t)
		aggregate.Collects, aggregate.SkipsNulls = true, true
	}
	define(r, "array_agg", types.AnyArray, newElements, types.AnyNonArray).Collects = true
	define(r, "array_agg", types.AnyArray, newStacks, types.AnyArray).Collects = true
}

// firstValueRules keep the first value, packed.
var firstValueRules = rules[[]byte]{
	add: func(s *[]byte, args []*vector.Vector, row int) error {
		if *s == nil {
			*s = args[0].Pack(nil, row)
		}
		return nil
	},
	merge: func(s, from *[]byte) error {
		if *s == nil {
			*s = *from
		}
		return nil
	},
	result: func(s *[]byte, out *vector.Vector) error {
		if *s == nil {
			return null(out)
		}
		out.Unpack(*s)
		return nil
	},
	held: func(s *[]byte) int { return cap(*s) },
}

// joined holds every value behind its delimiter. The first delimiter is needed only by a merge.
type joined struct {
	data  []byte
	start int
	seen  bool
}

var errStringTooLong = pgerr.New(pgerr.ProgramLimitExceeded,
	"string buffer exceeds maximum allowed length (%d bytes)", types.MaxValueBytes)

func (s *joined) append(buffers *overflow.Buffers, delimiter, value []byte) (err error) {
	size := len(delimiter) + len(value)
	if len(s.data)+size > types.MaxValueBytes {
		return errStringTooLong
	}
	if s.data, err = overflow.Grow(buffers, s.data, size); err != nil {
		return err
	}
	if !s.seen {
		s.start, s.seen = len(delimiter), true
	}
	s.data = append(append(s.data, delimiter...), value...)
	return nil
}

func newStrings(call *function.AggregateCall) function.States {
	buffers := call.Buffers
	return rules[joined]{
		seesNulls: true,
		add: func(s *joined, args []*vector.Vector, row int) error {
			switch {
			case args[0].IsNull(row):
				return nil
			case args[1].IsNull(row):
				return s.append(buffers, nil, args[0].Bytes(row))
			}
			return s.append(buffers, args[1].Bytes(row), args[0].Bytes(row))
		},
		merge: func(s, from *joined) error {
			if !from.seen {
				return nil
			}
			return s.append(buffers, from.data[:from.start], from.data[from.start:])
		},
		result: func(s *joined, out *vector.Vector) error {
			if !s.seen {
				return null(out)
			}
			value := s.data[s.start:]
			return buffers.AppendResult(out, len(value), func(dst []byte) ([]byte, error) { return append(dst, value...), nil })
		},
		held:  func(s *joined) int { return overflow.Footprint(buffers, s.data) },
		reset: func(s *joined) { s.data, s.seen = s.data[:0], false },

		newSlicer: newStringSlicer,
	}.newStates(call)
}

// elements holds count packed values, or the packed elements of count arrays.
type elements struct {
	packed []byte
	count  int32
}

var errArrayTooLarge = pgerr.New(pgerr.ProgramLimitExceeded,
	"array size exceeds the maximum allowed (%d)", types.MaxValueBytes)

func (s *elements) grow(buffers *overflow.Buffers, size int) (err error) {
	if len(s.packed) > types.MaxValueBytes-size {
		return errArrayTooLarge
	}
	s.packed, err = overflow.Grow(buffers, s.packed, size)
	return err
}

func (s *elements) add(buffers *overflow.Buffers, v *vector.Vector, row int) error {
	if err := s.grow(buffers, v.PackedSizeAtMost(row)); err != nil {
		return err
	}
	s.packed, s.count = v.Pack(s.packed, row), s.count+1
	return nil
}

func (s *elements) merge(buffers *overflow.Buffers, from *elements) error {
	if err := s.grow(buffers, len(from.packed)); err != nil {
		return err
	}
	s.packed, s.count = append(s.packed, from.packed...), s.count+from.count
	return nil
}

func (s *elements) appendArray(buffers *overflow.Buffers, out *vector.Vector, inner []types.Dim) error {
	if s.count == 0 {
		return null(out)
	}
	const mostHeaderBytes = 1 + 2*binary.MaxVarintLen32*maxDimensions
	var room [maxDimensions]types.Dim
	dims := append(append(room[:0], types.Dim{Length: s.count, Lower: 1}), inner...)
	return buffers.AppendResult(out, mostHeaderBytes+len(s.packed), func(dst []byte) ([]byte, error) {
		return append(types.PackDims(dst, dims...), s.packed...), nil
	})
}

func newElements(call *function.AggregateCall) function.States {
	buffers := call.Buffers
	return rules[elements]{
		seesNulls: true,
		add:       func(s *elements, args []*vector.Vector, row int) error { return s.add(buffers, args[0], row) },
		merge:     func(s, from *elements) error { return s.merge(buffers, from) },
		result:    func(s *elements, out *vector.Vector) error { return s.appendArray(buffers, out, nil) },
		held:      func(s *elements) int { return overflow.Footprint(buffers, s.packed) },
		reset:     func(s *elements) { s.packed, s.count = s.packed[:0], 0 },

		newSlicer: newElementSlicer,
	}.newStates(call)
}

const maxDimensions = 6

// stack holds arrays of one shape.
type stack struct {
	elements
	dims []types.Dim
}

func (s *stack) merge(buffers *overflow.Buffers, from *stack) error {
	switch {
	case from.count == 0:
	case s.count > 0:
		if !slices.Equal(s.dims, from.dims) {
			return pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
		}
	case len(from.dims) == 0:
		return pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate empty arrays")
	case len(from.dims) >= maxDimensions:
		return pgerr.New(pgerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(from.dims)+1, maxDimensions)
	default:
		s.dims = slices.Clone(from.dims)
	}
	return s.elements.merge(buffers, &from.elements)
}

func newStacks(call *function.AggregateCall) function.States {
	buffers := call.Buffers
	var one stack
	return rules[stack]{
		seesNulls: true,
		add: func(s *stack, args []*vector.Vector, row int) error {
			if args[0].IsNull(row) {
				return pgerr.New(pgerr.NullValueNotAllowed, "cannot accumulate null arrays")
			}
			one.dims, one.packed = types.UnpackDims(one.dims[:0], args[0].Bytes(row))
			one.count = 1
			return s.merge(buffers, &one)
		},
		merge:  func(s, from *stack) error { return s.merge(buffers, from) },
		result: func(s *stack, out *vector.Vector) error { return s.appendArray(buffers, out, s.dims) },
		held:   func(s *stack) int { return overflow.Footprint(buffers, s.packed) },
	}.newStates(call)
}
