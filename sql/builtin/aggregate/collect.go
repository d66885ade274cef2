package aggregate

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerCollections(r *function.Registry) {
	define(r, "any_value", types.AnyElement, firstValueRules.newStates, types.AnyElement)
	for _, t := range []*types.Type{types.Text, types.Bytea} {
		aggregate := define(r, "string_agg", t, stringRules.newStates, t, t)
		aggregate.Collects, aggregate.SkipsNulls = true, true
	}
	define(r, "array_agg", types.AnyArray, elementRules.newStates, types.AnyNonArray).Collects = true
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

func (s *joined) append(data []byte, start int) {
	if !s.seen {
		s.start, s.seen = start, true
	}
	s.data = append(s.data, data...)
}

var stringRules = rules[joined]{
	seesNulls: true,
	add: func(s *joined, args []*vector.Vector, row int) error {
		if args[0].IsNull(row) {
			return nil
		}
		if !args[1].IsNull(row) {
			delimiter := args[1].Bytes(row)
			s.append(delimiter, len(delimiter))
		}
		s.append(args[0].Bytes(row), 0)
		return nil
	},
	merge: func(s, from *joined) error {
		if from.seen {
			s.append(from.data, from.start)
		}
		return nil
	},
	result: func(s *joined, out *vector.Vector) error {
		if !s.seen {
			return null(out)
		}
		out.AppendBytes(s.data[s.start:])
		return nil
	},
	held:  func(s *joined) int { return cap(s.data) },
	reset: func(s *joined) { s.data, s.seen = s.data[:0], false },

	newSlicer: newStringSlicer,
}

// elements holds count packed values, or the packed elements of count arrays.
type elements struct {
	packed []byte
	count  int32
}

func (s *elements) merge(from *elements) error {
	s.packed, s.count = append(s.packed, from.packed...), s.count+from.count
	return nil
}

func (s *elements) appendArray(out *vector.Vector, inner []types.Dim) error {
	if s.count == 0 {
		return null(out)
	}
	var room [maxDimensions]types.Dim
	dims := append(append(room[:0], types.Dim{Length: s.count, Lower: 1}), inner...)
	out.EndBytes(append(types.PackDims(out.BeginBytes(), dims...), s.packed...))
	return nil
}

var elementRules = rules[elements]{
	seesNulls: true,
	add: func(s *elements, args []*vector.Vector, row int) error {
		s.packed, s.count = args[0].Pack(s.packed, row), s.count+1
		return nil
	},
	merge:  (*elements).merge,
	result: func(s *elements, out *vector.Vector) error { return s.appendArray(out, nil) },
	held:   func(s *elements) int { return cap(s.packed) },
	reset:  func(s *elements) { s.packed, s.count = s.packed[:0], 0 },

	newSlicer: newElementSlicer,
}

const maxDimensions = 6

// stack holds arrays of one shape.
type stack struct {
	elements
	dims []types.Dim
}

func (s *stack) merge(from *stack) error {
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
	return s.elements.merge(&from.elements)
}

func newStacks(call *function.AggregateCall) function.States {
	var array types.Array
	var header []byte
	return rules[stack]{
		seesNulls: true,
		add: func(s *stack, args []*vector.Vector, row int) error {
			if args[0].IsNull(row) {
				return pgerr.New(pgerr.NullValueNotAllowed, "cannot accumulate null arrays")
			}
			packed := args[0].Bytes(row)
			array.Unpack(call.ArgTypes[0].Elem, packed)
			header = types.PackDims(header[:0], array.Dims...)
			return s.merge(&stack{elements{packed[len(header):], 1}, array.Dims})
		},
		merge:  (*stack).merge,
		result: func(s *stack, out *vector.Vector) error { return s.appendArray(out, s.dims) },
		held:   func(s *stack) int { return cap(s.packed) },
	}.newStates(call)
}
