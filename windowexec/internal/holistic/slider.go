package holistic

import (
	"math"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// bag is a set of rows of a stretch that can tell its aggregate.
type bag interface {
	// reset empties the bag after the stretch has moved.
	reset()
	add(lo, hi int32)
	remove(lo, hi int32)
	result(out *vector.Vector)
}

// slider moves a bag from frame to frame. If frames only advance, each row enters and leaves once.
type slider struct {
	*stretch
	bag bag
	// held is the pieces of the frame that is in the bag.
	held [3]struct{ lo, hi int32 }

	results, out vector.Vector
	tourKeys     [2][]int64
	tourSorter   radix.Sorter
	places       []int32
}

func slide(s *stretch, b bag) call.Evaluator {
	sl := &slider{stretch: s, bag: b}
	sl.results.Kind = s.call.Site.Result.Kind
	return sl.evaluate
}

func (s *slider) evaluate(frames frame.Pieces, _ int) *vector.Vector {
	if s.cover(frames) {
		s.bag.reset()
		clear(s.held[:])
	}
	s.results.Reset()
	if s.call.Frame.Monotone() {
		for i := range frames.Len() {
			s.moveTo(frames, i)
			s.bag.result(&s.results)
		}
		return &s.results
	}
	s.places = alloc.Resize(s.places, frames.Len())
	for place, i := range s.tour(frames) {
		s.moveTo(frames, int(i))
		s.bag.result(&s.results)
		s.places[i] = int32(place)
	}
	s.out.Gather(&s.results, s.places)
	return &s.out
}

// tour orders arbitrary frames so that neighbours are alike (Mo's algorithm): by the band that
// they start in, and then by their end. q frames over n rows then take O(n√q) moves.
func (s *slider) tour(frames frame.Pieces) []int32 {
	n := frames.Len()
	band := (s.hi-s.lo)/int32(math.Sqrt(float64(n))) + 1
	bands, ends := alloc.Resize(s.tourKeys[0], n), alloc.Resize(s.tourKeys[1], n)
	for i, lo := range frames[0].Lo {
		bands[i] = int64(lo / band)
		ends[i] = int64(frames[len(frames)-1].Hi[i]) ^ -(bands[i] & 1)
	}
	s.tourKeys = [2][]int64{bands, ends}
	return s.tourSorter.Sort([]radix.Key{{Words: bands}, {Words: ends}}, n)
}

// moveTo makes the bag hold frame i. Rows leave before any enter, as one may change its piece.
func (s *slider) moveTo(frames frame.Pieces, i int) {
	if i%256 == 0 {
		s.cursor.Poll()
	}
	for n := range frames {
		held, lo, hi := s.held[n], frames[n].Lo[i]-s.lo, frames[n].Hi[i]-s.lo
		if end := min(lo, held.hi); held.lo < end {
			s.bag.remove(held.lo, end)
		}
		if start := max(hi, held.lo); start < held.hi {
			s.bag.remove(start, held.hi)
		}
	}
	for n := range frames {
		held, lo, hi := &s.held[n], frames[n].Lo[i]-s.lo, frames[n].Hi[i]-s.lo
		if end := min(held.lo, hi); lo < end {
			s.bag.add(lo, end)
		}
		if start := max(held.hi, lo); start < hi {
			s.bag.add(start, hi)
		}
		held.lo, held.hi = lo, hi
	}
}
