package holistic

import (
	"math"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// rowSet is some rows of a ranked range.
type rowSet interface {
	// reset empties the set after the ranked range has moved.
	reset()
	add(lo, hi int32)
	remove(lo, hi int32)
}

// multiset is a rowSet that can tell its aggregate.
type multiset interface {
	rowSet
	result(out *vector.Vector)
}

// slider moves a multiset from frame to frame. If frames only advance, each row enters and leaves once.
type slider struct {
	*rankedRange
	multiset rowSet
	// held is the pieces of the frame that is in the multiset.
	held [3]struct{ lo, hi int32 }

	results, out vector.Vector
	moKeys       [2][]int64
	moSorter     radix.Sorter
	places       []int32
}

func slide(s *rankedRange, b multiset) call.Evaluator {
	sl := &slider{rankedRange: s, multiset: b}
	sl.results.Kind = s.call.Site.Result.Kind
	return func(frames frame.Pieces, _ int) *vector.Vector { return sl.evaluate(frames, b) }
}

// prepare ranks the rows of some frames, unless that is done.
func (s *slider) prepare(frames frame.Pieces) {
	if s.cover(frames) {
		s.multiset.reset()
		clear(s.held[:])
	}
}

func (s *slider) evaluate(frames frame.Pieces, rows multiset) *vector.Vector {
	s.prepare(frames)
	s.results.Reset()
	if s.call.Frame.Monotone() {
		for i := range frames.Len() {
			s.moveTo(frames, i)
			rows.result(&s.results)
		}
		return &s.results
	}
	s.places = alloc.Resize(s.places, frames.Len())
	for place, i := range s.moOrder(frames) {
		s.moveTo(frames, int(i))
		rows.result(&s.results)
		s.places[i] = int32(place)
	}
	s.out.Gather(&s.results, s.places)
	return &s.out
}

// moOrder orders arbitrary frames so that neighbours are alike (Mo's algorithm): by the band that
// they start in, and then by their end. q frames over n rows then take O(n√q) moves.
func (s *slider) moOrder(frames frame.Pieces) []int32 {
	n := frames.Len()
	band := (s.hi-s.lo)/int32(math.Sqrt(float64(n))) + 1
	bands, ends := alloc.Resize(s.moKeys[0], n), alloc.Resize(s.moKeys[1], n)
	for i, lo := range frames[0].Lo {
		bands[i] = int64(lo / band)
		ends[i] = int64(frames[len(frames)-1].Hi[i]) ^ -(bands[i] & 1)
	}
	s.moKeys = [2][]int64{bands, ends}
	return s.moSorter.Sort([]radix.Key{{Words: bands}, {Words: ends}}, n)
}

// moveTo makes the multiset hold frame i. Rows leave before any enter, as one may change its piece.
func (s *slider) moveTo(frames frame.Pieces, i int) {
	if i%16 == 0 {
		s.cursor.Poll()
	}
	for n := range frames {
		held := s.held[n]
		lo, hi := frames[n].Lo[i]-s.lo, frames[n].Hi[i]-s.lo
		if end := min(lo, held.hi); held.lo < end {
			s.multiset.remove(held.lo, end)
		}
		if start := max(hi, held.lo); start < held.hi {
			s.multiset.remove(start, held.hi)
		}
	}
	for n := range frames {
		held := &s.held[n]
		lo, hi := frames[n].Lo[i]-s.lo, frames[n].Hi[i]-s.lo
		if end := min(held.lo, hi); lo < end {
			s.multiset.add(lo, end)
		}
		if start := max(held.hi, lo); start < hi {
			s.multiset.add(start, hi)
		}
		held.lo, held.hi = lo, hi
	}
}
