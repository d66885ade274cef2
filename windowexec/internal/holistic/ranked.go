// Package holistic evaluates the aggregates that need the values of a frame in sorted order:
// DISTINCT, those with their own ORDER BY, percentiles and mode.
//
// All first sort a range of rows that covers the frames at hand, and from then on see only the
// ranks of the values. That range is a few times the width of a frame, and must fit in memory.
package holistic

import (
	"cmp"
	"math"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// rankedRange is rows [lo, hi) of the span, ranked. Rows count from lo.
type rankedRange struct {
	cursor    *block.Cursor
	call      *call.Aggregate
	skipNulls bool
	// needsRanks, if set, is asked once the keys are read whether they must be sorted.
	needsRanks func() bool

	lo, hi      int32
	epoch, held int
	args        []*vector.Vector
	// rowAt lists in order the rows that the aggregate sees, and rankOf is its inverse, or -1.
	rowAt, rankOf []int32
	// Once numbered, codeOf[row] is the number of a row's value, or -1, and the rows with the
	// value n have the ranks from firstRank[n] up to firstRank[n+1].
	codeOf, firstRank []int32
	// span, if it is not 0, is the number of codes that the values gave with no sort. There are then no ranks.
	span int

	sorter            radix.Sorter
	keys              []radix.Key
	partitions        []int64
	rejected, differs []bool
	sorted            simd.Column
	orderBy, sortKeys []vector.Vector
}

func newRankedRange(c *block.Cursor, a *call.Aggregate, skipNulls bool) *rankedRange {
	s := &rankedRange{cursor: c, call: a, skipNulls: skipNulls}
	for range a.Args {
		s.args = append(s.args, new(vector.Vector))
	}
	s.orderBy, s.sortKeys = make([]vector.Vector, len(a.OrderBy)), make([]vector.Vector, len(a.OrderBy)+len(a.Args))
	return s
}

// cover makes the ranked range hold all the frames, and reports whether it had to move.
func (s *rankedRange) cover(frames frame.Pieces) bool {
	c := s.cursor
	lo, hi := int32(0), c.End()
	if c.Long() {
		lo, hi = extent(frames)
	}
	if s.epoch == c.Epoch() && s.lo <= lo && hi <= s.hi {
		return false
	}
	// Reaching ahead by the width of a frame makes wide frames move the ranked range seldom.
	reach := max(int(hi-lo)-c.Size(), 0)
	if s.call.ReturnsRows() { // These come a slice of a block at a time.
		reach = max(int(hi-lo), c.Size())
	}
	if !s.call.Frame.Monotone() {
		lo = int32(max(int(lo)-reach, 0))
	}
	s.lo = min(lo, c.End()-1)
	s.hi = int32(min(int(hi)+reach+1, int(c.End())))
	s.epoch = c.Epoch()
	// For each row: its rank, its code and their inverses, and the words and order of the sort.
	const rankBytes, keyBytes = 56, 16
	if c.Long() && s.hi-s.lo > 4*int32(c.Size()) {
		c.Hold(&s.held, int(s.hi-s.lo)*(rankBytes+keyBytes*len(s.sortKeys)+c.RowBytes))
	}
	s.rank()
	return true
}

func extent(frames frame.Pieces) (lo, hi int32) {
	lo = math.MaxInt32
	for i, start := range frames[0].Lo {
		lo, hi = min(lo, start), max(hi, frames[len(frames)-1].Hi[i])
	}
	return lo, hi
}

func (s *rankedRange) rank() {
	c, a := s.cursor, s.call
	n := int(s.hi - s.lo)
	for i, op := range a.Args {
		c.Read(op, s.lo, s.hi, s.args[i])
	}
	s.keys = s.keys[:0]
	if len(c.Parts) > 1 { // Keeping each partition's ranks together keeps its frames dense.
		s.partitions = alloc.Resize(s.partitions, n)
		for number, part := range c.Parts {
			for row := part.Lo; row < part.Hi; row++ {
				s.partitions[row] = int64(number)
			}
		}
		s.keys = append(s.keys, radix.Key{Words: s.partitions})
	}
	for i, key := range a.OrderBy {
		c.Read(key.Operand, s.lo, s.hi, &s.orderBy[i])
		s.keys = append(s.keys, s.sorter.KeyOf(key.Type.Comparable(&s.orderBy[i], &s.sortKeys[i]), key.Direction))
	}
	for i := 0; a.Distinct && i < len(a.Args); i++ {
		values := a.Args[i].Type.Comparable(s.args[i], &s.sortKeys[len(a.OrderBy)+i])
		if a.Kind == function.Count {
			s.keys = append(s.keys, s.sorter.EqualityKeyOf(values))
		} else {
			s.keys = append(s.keys, s.sorter.KeyOf(values, vector.Direction{}))
		}
	}
	s.rejected = s.rejected[:0]
	if s.skipNulls {
		s.rejected = append(s.rejected, s.args[0].Nulls...)
	}
	if a.Filter.Present() {
		var condition vector.Vector
		c.Read(a.Filter, s.lo, s.hi, &condition)
		s.rejected = call.Reject(s.rejected, &condition)
	}
	s.span = 0
	if s.needsRanks == nil || s.needsRanks() {
		s.sort(n)
	}
}

func (s *rankedRange) sort(n int) {
	s.rowAt, s.rankOf = alloc.Resize(s.rowAt, n), alloc.Resize(s.rankOf, n)
	rank := int32(0)
	for _, row := range s.sorter.Sort(s.keys, n) {
		rejected := int32(block.Bit(int(row) < len(s.rejected) && s.rejected[row]))
		s.rowAt[rank], s.rankOf[row] = row, rank|-rejected
		rank += 1 - rejected
	}
	s.rowAt = s.rowAt[:rank]
}

// codeByValue spares the sort if the last key is integers that span at most so many values for each row.
func (s *rankedRange) codeByValue(perRow int) bool {
	key := s.keys[len(s.keys)-1]
	low, high, _ := (&simd.Column{Words: key.Words, Nulls: s.rejected}).Range()
	if key.Float || low > high || uint64(high-low) >= min(uint64(perRow*len(key.Words)), math.MaxInt32) {
		return false
	}
	s.span, s.codeOf = int(high-low)+1, alloc.Resize(s.codeOf, len(key.Words))
	first, sign := low, int64(1)
	if key.Descending {
		first, sign = high, -1
	}
	for row, word := range key.Words {
		s.codeOf[row] = int32((word - first) * sign)
	}
	for row, rejected := range s.rejected {
		s.codeOf[row] |= -int32(block.Bit(rejected))
	}
	return true
}

// number gives each value a code, unless it has one. With merge, equal values share theirs.
func (s *rankedRange) number(merge bool) {
	if s.span > 0 {
		return
	}
	s.firstRank = alloc.Resize(s.firstRank, len(s.rowAt)+1)
	s.codeOf = append(alloc.Resize(s.codeOf, len(s.rankOf))[:0], s.rankOf...)
	s.differs = alloc.Resize(s.differs, len(s.rowAt))
	if !merge {
		block.Unrejected(s.differs, nil) // Each row differs from the one before.
	} else if len(s.differs) > 0 {
		clear(s.differs)
		s.differs[0] = true
		for _, key := range s.keys {
			s.sorted.Words = radix.Gather(s.sorted.Words, key.Words, s.rowAt)
			s.sorted.Nulls, s.sorted.Float = s.sorted.Nulls[:0], key.Float
			if len(key.Nulls) > 0 {
				s.sorted.Nulls = radix.Gather(s.sorted.Nulls, key.Nulls, s.rowAt)
			}
			s.sorted.MarkChanges(s.differs)
		}
	}
	firstRank, codeOf := s.firstRank, s.codeOf
	differs, codes := s.differs[:len(s.rowAt)], 0
	for rank, row := range s.rowAt {
		firstRank[codes] = int32(rank)
		codes += block.Bit(differs[rank])
		codeOf[row] = int32(codes - 1)
	}
	s.firstRank = append(firstRank[:codes], int32(len(s.rowAt)))
}

func (s *rankedRange) codes() int { return cmp.Or(s.span, len(s.firstRank)-1) }
