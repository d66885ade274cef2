package holistic

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// CollectSorted evaluates array_agg and its relatives with DISTINCT or their own ORDER BY. It keeps
// the set of the frame's values in order, so a frame costs its result and the rows that enter and leave.
func CollectSorted(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	s := &sortedSet{valueCounts: valueCounts{rankedRange: newRankedRange(c, a, a.SkipsNulls)}, state: a.States()}
	s.changed = s.update
	s.state.Grow(1)
	for range a.Args {
		s.gathered = append(s.gathered, new(vector.Vector))
	}
	s.slider = slider{rankedRange: s.rankedRange, multiset: s}
	return s.evaluate
}

type sortedSet struct {
	valueCounts
	slider slider
	// present has the codes that the frame holds, of which there are size.
	present bitset
	size    int
	// stale says that a row has entered or left since the last result.
	stale bool

	rows     []int32
	gathered []*vector.Vector
	state    function.States
	results  call.SharedResults
}

func (s *sortedSet) evaluate(frames frame.Pieces, _ int) *vector.Vector {
	s.slider.prepare(frames)
	s.results.Reset(s.call.Site.Result.Kind)
	for i := 0; i < frames.Len() && !s.results.Full(); i++ {
		s.slider.moveTo(frames, i)
		if i == 0 || s.stale {
			s.result(&s.results.Values)
		}
		s.results.Add()
	}
	return s.results.Vector()
}

func (s *sortedSet) reset() {
	s.resetCounts(s.call.Distinct)
	s.present.reset(s.codes())
	s.size = 0
}

func (s *sortedSet) update(code int32) {
	s.stale = true
	switch held := s.counts[code] > 0; {
	case held == s.present.has(code):
	case held:
		s.present.set(code)
		s.size++
	default:
		s.present.unset(code)
		s.size--
	}
}

func (s *sortedSet) result(out *vector.Vector) {
	s.stale = false
	s.rows = s.rows[:0]
	for code := int32(0); len(s.rows) < s.size; code++ {
		code = s.present.next(code)
		s.rows = append(s.rows, int32(s.firstRow(code)))
	}
	s.state.Clear(0)
	if s.size > 0 {
		for i, arg := range s.args {
			s.gathered[i].Gather(arg, s.rows)
		}
		pgerr.Check(s.state.AddRange(0, s.gathered, 0, s.size))
	}
	pgerr.Check(s.state.Result(0, out))
	s.cursor.Poll()
}
