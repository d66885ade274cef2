package holistic

import (
	"math"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// interpolator turns a fraction into a value, given a way to find the k-th rank of a frame.
type interpolator struct {
	*rankedRange
	continuous bool
}

func newInterpolator(c *block.Cursor, a *call.Aggregate) interpolator {
	return interpolator{newRankedRange(c, a, true), a.Kind == function.PercentileCont}
}

// place returns the index of the value at a fraction of size values, and how far the result lies
// from it towards the next.
func (p interpolator) place(fraction float64, size int32) (index int32, part float64) {
	if !p.continuous {
		return max(int32(math.Ceil(fraction*float64(size))), 1) - 1, 0
	}
	position := float64(fraction * float64(size-1))
	return int32(position), position - float64(int32(position))
}

// appendBetween appends the value that lies part of the way from one rank to another.
func (p interpolator) appendBetween(out *vector.Vector, lowRank, highRank int32, part float64) {
	values := p.args[0]
	low, high := p.rowAt[lowRank], p.rowAt[highRank]
	switch {
	case part == 0:
		out.AppendRow(values, int(low))
	case values.Kind == vector.Float:
		out.AppendFloat(values.Floats[low] + float64(part*(values.Floats[high]-values.Floats[low])))
	default:
		gap, err := values.Intervals[high].Sub(values.Intervals[low])
		pgerr.Check(err)
		gap, err = gap.Mul(part)
		pgerr.Check(err)
		gap, err = gap.Add(values.Intervals[low])
		pgerr.Check(err)
		out.AppendInterval(gap)
	}
}

// HasOneFraction reports whether a percentile asks for the same valid fraction on every row.
func HasOneFraction(a *call.Aggregate) bool {
	v := a.Direct[0].Constant
	return v != nil && v.Kind == vector.Float && !v.IsNull(0) && moments.CheckFraction(v.Floats[0]) == nil
}

// SlidingPercentile evaluates one percentile over frames that only advance. It keeps a finger on
// the wanted rank, which each row that enters or leaves moves by one member at most.
func SlidingPercentile(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	p := &rankSet{interpolator: newInterpolator(c, a), fraction: a.Direct[0].Constant.Floats[0]}
	return slide(p.rankedRange, p)
}

type rankSet struct {
	interpolator
	fraction float64
	ranks    bitset
	// below counts the members before finger.
	size, finger, below int32
}

func (s *rankSet) reset() {
	s.ranks.reset(len(s.rowAt))
	s.size = 0
	s.finger = 0
	s.below = 0
}

func (s *rankSet) add(lo, hi int32) {
	for _, rank := range s.rankOf[lo:hi] {
		if rank >= 0 {
			s.ranks.set(rank)
			s.size, s.below = s.size+1, s.below+int32(block.Bit(rank < s.finger))
		}
	}
}

func (s *rankSet) remove(lo, hi int32) {
	for _, rank := range s.rankOf[lo:hi] {
		if rank >= 0 {
			s.ranks.unset(rank)
			s.size, s.below = s.size-1, s.below-int32(block.Bit(rank < s.finger))
		}
	}
}

func (s *rankSet) result(out *vector.Vector) {
	if s.size == 0 {
		out.AppendNull()
		return
	}
	index, part := s.place(s.fraction, s.size)
	for ; s.below > index; s.below-- {
		s.finger = s.ranks.previous(s.finger - 1)
	}
	for s.finger = s.ranks.next(s.finger); s.below < index; s.below++ {
		s.finger = s.ranks.next(s.finger + 1)
	}
	high := s.finger
	if part != 0 {
		high = s.ranks.next(high + 1)
	}
	s.appendBetween(out, s.finger, high, part)
}

// Percentile evaluates any percentiles over any frames, in O(log n) for each.
func Percentile(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	p := &percentiles{
		interpolator: newInterpolator(c, a),
		out:          vector.New(a.Site.Result.Kind), elements: vector.New(a.Args[0].Type.Kind),
	}
	return p.evaluate
}

type percentiles struct {
	interpolator
	matrix        wavelet
	fractions     types.Array
	out, elements *vector.Vector
}

func (p *percentiles) evaluate(frames frame.Pieces, first int) *vector.Vector {
	if p.cover(frames) {
		p.matrix.build(p.rankOf, len(p.rowAt))
	}
	direct := p.cursor.Values(p.call.Direct[0], p.cursor.Block)
	p.out.Reset()
	for i := range frames.Len() {
		r, row := p.matrix.of(frames, i, p.lo), first+i
		switch {
		case direct.Kind == vector.Float:
			p.appendOne(p.out, r, direct, row)
		case direct.IsNull(row) || r.size == 0:
			p.out.AppendNull()
		default:
			p.fractions.Unpack(types.Float8, direct.Bytes(row))
			p.elements.Reset()
			for n := range p.fractions.Elems.Len() {
				p.appendOne(p.elements, r, &p.fractions.Elems, n)
			}
			p.out.EndBytes(types.PackArray(p.out.BeginBytes(), p.elements, p.fractions.Dims...))
		}
	}
	return p.out
}

func (p *percentiles) appendOne(out *vector.Vector, r ranges, fractions *vector.Vector, n int) {
	if fractions.IsNull(n) || r.size == 0 {
		out.AppendNull()
		return
	}
	pgerr.Check(moments.CheckFraction(fractions.Floats[n]))
	index, part := p.place(fractions.Floats[n], r.size)
	low := p.matrix.kth(r, index)
	high := low
	if part != 0 {
		high = p.matrix.kth(r, index+1)
	}
	p.appendBetween(out, low, high, part)
}
