package holistic

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// SlidingCountDistinct evaluates count(DISTINCT) with a count for each value.
func SlidingCountDistinct(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	s := &countedSet{rankedRange: newRankedRange(c, a, true)}
	// Clearing eight counters for each row is still quicker than a sort.
	s.needsRanks = func() bool { return !s.codeByValue(8) }
	return slide(s.rankedRange, s)
}

type countedSet struct {
	*rankedRange
	counts   []int32
	distinct int
}

func (s *countedSet) reset() {
	s.number(true)
	s.counts, s.distinct = alloc.Resize(s.counts, s.codes()), 0
	clear(s.counts)
}

func (s *countedSet) add(lo, hi int32) {
	counts, entered := s.counts, 0
	for _, code := range s.codeOf[lo:hi] {
		if code >= 0 {
			entered += block.Bit(counts[code] == 0)
			counts[code]++
		}
	}
	s.distinct += entered
}

func (s *countedSet) remove(lo, hi int32) {
	counts, left := s.counts, 0
	for _, code := range s.codeOf[lo:hi] {
		if code >= 0 {
			counts[code]--
			left += block.Bit(counts[code] == 0)
		}
	}
	s.distinct -= left
}

func (s *countedSet) result(out *vector.Vector) { out.AppendInt(int64(s.distinct)) }

// CountDistinct evaluates count(DISTINCT) over any frames of one piece, in O(log n) a row.
// It counts the rows whose value was last seen before the frame.
func CountDistinct(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	s, out := newRankedRange(c, a, true), vector.New(vector.Int)
	var matrix wavelet
	return func(frames frame.Pieces, _ int) *vector.Vector {
		if s.cover(frames) {
			s.number(true)
			seenUntil, previous := make([]int32, s.codes()), make([]int32, len(s.codeOf))
			for row, code := range s.codeOf {
				previous[row] = -1
				if code >= 0 {
					previous[row], seenUntil[code] = seenUntil[code], int32(row+1)
				}
			}
			matrix.build(previous, len(previous)+1)
		}
		out.Resize(frames.Len())
		for i, lo := range frames[0].Lo {
			r := matrix.of(frames, i, s.lo)
			out.Ints[i] = int64(matrix.below(r.ends[0], r.ends[1], lo-s.lo+1))
		}
		return out
	}
}
