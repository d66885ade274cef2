package aggregate

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerRanges(r *function.Registry) {
	for _, t := range function.Args(types.AnyRange, types.AnyMultirange) {
		define(r, "range_agg", types.AnyMultirange, rangeUnions, t).Collects = true
		define(r, "range_intersect_agg", t, rangeIntersections, t)
	}
}

// packedRanges is a packed list of ranges, which is nil before the first row. In a union they may overlap.
type packedRanges struct {
	data []byte
	// merged is the length that data had when the overlaps were last taken out.
	merged int
}

// rangeRules completes the rules of an aggregate that takes in one packed value at a time.
func rangeRules(call *function.AggregateCall, take func(s *packedRanges, value []byte)) function.States {
	var cutter types.Cutter
	return rules[packedRanges]{
		add: func(s *packedRanges, args []*vector.Vector, row int) error {
			take(s, args[0].Bytes(row))
			return nil
		},
		merge: func(s, from *packedRanges) error {
			if from.data != nil {
				take(s, from.data)
			}
			return nil
		},
		result: func(s *packedRanges, out *vector.Vector) error {
			if s.data == nil {
				return null(out)
			}
			cutter.Reset()
			out.EndBytes(call.Result.Ranges.Pack(out.BeginBytes(), types.MergeRanges(cutter.Unpack(s.data))...))
			return nil
		},
		held: func(s *packedRanges) int { return cap(s.data) },
	}.newStates(call)
}

// rangeUnions merges a state each time that it has doubled, so that n rows cost O(n log n).
func rangeUnions(call *function.AggregateCall) function.States {
	var cutter types.Cutter
	family := call.Result.Ranges
	header := len(family.Pack(nil))
	return rangeRules(call, func(s *packedRanges, value []byte) {
		if s.data == nil {
			s.data = family.Pack(nil)
		}
		s.data = append(s.data, value[header:]...)
		if len(s.data) > 2*s.merged {
			cutter.Reset()
			s.data = family.Pack(s.data[:0], types.MergeRanges(cutter.Unpack(s.data))...)
			s.merged = len(s.data)
		}
	})
}

func rangeIntersections(call *function.AggregateCall) function.States {
	var cutter types.Cutter
	return rangeRules(call, func(s *packedRanges, value []byte) {
		cutter.Reset()
		cuts := cutter.Unpack(value)
		if s.data != nil {
			cuts = types.Intersection.Append(nil, cutter.Unpack(s.data), cuts)
		}
		s.data = call.Result.Ranges.Pack(s.data[:0], cuts...)
	})
}
