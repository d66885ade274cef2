package aggregate

import (
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/internal/tuning"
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

// union is the packed cuts of ranges that may overlap: runs, each of which is a multirange, and then the latest rows.
type union struct {
	cuts []byte
	// runs has the end of each run in cuts. No more than unionRunBytes follow the last.
	runs []int
	// merged is the length that cuts had when it was last made one run.
	merged int
	seen   bool
}

// unionRunBytes is the most cuts that are sorted at once, for which they take some twenty times as much.
var unionRunBytes = tuning.Size("aggregate.unionRunBytes", 256<<10, 16)

// unionMaker has the buffers for the unions of one call.
type unionMaker struct {
	family  *types.RangeFamily
	buffers *overflow.Buffers
	// header is what comes before the cuts of a multirange.
	header []byte
	cutter types.Cutter
	spare  []byte
}

// take adds cuts, which must be those of a multirange if they are longer than unionRunBytes.
// It merges a state each time that it has doubled, so that n rows cost O(n log n).
func (m *unionMaker) take(s *union, cuts []byte) (err error) {
	isRun := len(cuts) > unionRunBytes
	if isRun {
		m.endRun(s)
	}
	if s.cuts, err = overflow.Grow(m.buffers, s.cuts, len(cuts)); err != nil {
		return err
	}
	s.cuts, s.seen = append(s.cuts, cuts...), true
	if isRun {
		s.runs = append(s.runs, len(s.cuts))
	}
	if len(s.cuts) > 2*s.merged {
		return m.merge(s)
	}
	if len(s.cuts)-s.endOfRuns() > unionRunBytes {
		m.endRun(s)
	}
	return nil
}

func (m *unionMaker) takeAll(s, from *union) error {
	if !from.seen {
		return nil
	}
	for _, run := range from.splitRuns() {
		if err := m.take(s, run); err != nil {
			return err
		}
	}
	return m.take(s, from.cuts[from.endOfRuns():])
}

func (s *union) splitRuns() [][]byte {
	runs, start := make([][]byte, len(s.runs)), 0
	for i, end := range s.runs {
		runs[i], start = s.cuts[start:end], end
	}
	return runs
}

func (s *union) endOfRuns() int {
	if len(s.runs) == 0 {
		return 0
	}
	return s.runs[len(s.runs)-1]
}

// endRun makes a run of the latest rows, in their place.
func (m *unionMaker) endRun(s *union) {
	if start := s.endOfRuns(); start < len(s.cuts) {
		m.cutter.Reset()
		latest := m.cutter.UnpackCuts(m.family.Subtype.Storage(), s.cuts[start:])
		s.cuts = types.PackCuts(s.cuts[:start], types.MergeRanges(latest))
		s.runs = append(s.runs, len(s.cuts))
	}
}

// merge makes all of a state one run.
func (m *unionMaker) merge(s *union) (err error) {
	if len(s.cuts) <= unionRunBytes {
		s.runs = s.runs[:0]
	}
	m.endRun(s)
	if len(s.runs) > 1 {
		if m.spare, err = overflow.Grow(m.buffers, m.spare[:0], len(s.cuts)); err != nil {
			return err
		}
		s.cuts = append(s.cuts[:0], m.family.AppendUnion(m.spare, s.splitRuns())...)
		s.runs = append(s.runs[:0], len(s.cuts))
	}
	s.merged = len(s.cuts)
	if s.merged > types.MaxValueBytes {
		return function.ErrTooLarge
	}
	return nil
}

func (m *unionMaker) result(s *union, out *vector.Vector) error {
	if !s.seen {
		return null(out)
	}
	if err := m.merge(s); err != nil {
		return err
	}
	return m.buffers.AppendResult(out, len(m.header)+len(s.cuts), func(dst []byte) ([]byte, error) {
		return append(append(dst, m.header...), s.cuts...), nil
	})
}

func rangeUnions(call *function.AggregateCall) function.States {
	m := &unionMaker{family: call.Result.Ranges, buffers: call.Buffers, header: call.Result.Ranges.Pack(nil)}
	return rules[union]{
		add: func(s *union, args []*vector.Vector, row int) error {
			return m.take(s, args[0].Bytes(row)[len(m.header):])
		},
		merge:  m.takeAll,
		result: m.result,
		held:   func(s *union) int { return overflow.Footprint(m.buffers, s.cuts) + 8*cap(s.runs) },
	}.newStates(call)
}

// rangeIntersections keeps a packed range or multirange, which is nil before the first row.
func rangeIntersections(call *function.AggregateCall) function.States {
	var cutter types.Cutter
	take := func(s *[]byte, value []byte) {
		cutter.Reset()
		cuts := cutter.Unpack(value)
		if *s != nil {
			cuts = types.Intersection.Append(nil, cutter.Unpack(*s), cuts)
		}
		*s = call.Result.Ranges.Pack((*s)[:0], cuts...)
	}
	return rules[[]byte]{
		add: func(s *[]byte, args []*vector.Vector, row int) error {
			take(s, args[0].Bytes(row))
			return nil
		},
		merge: func(s, from *[]byte) error {
			if *from != nil {
				take(s, *from)
			}
			return nil
		},
		result: func(s *[]byte, out *vector.Vector) error {
			if *s == nil {
				return null(out)
			}
			out.AppendBytes(*s)
			return nil
		},
		held: func(s *[]byte) int { return cap(*s) },
	}.newStates(call)
}
