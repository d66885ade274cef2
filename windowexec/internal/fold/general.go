package fold

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
)

// general is the algebra of any aggregate, through its own states.
type general struct {
	cursor   *block.Cursor
	call     *call.Aggregate
	rejected []bool
	kept     []int32
	// held is what was paid for the largest column of states.
	held int
}

// generalRows is the arguments of the rows that pass the filter.
type generalRows struct {
	args []*vector.Vector
	// before[i] counts those among the first i rows. It is empty if there is no filter.
	before []int32
}

func (g *general) load(_ rows, at int) (rows, int32, bool) {
	r := &generalRows{args: make([]*vector.Vector, len(g.call.Args))}
	g.rejected = g.call.Rejected(g.rejected, g.cursor, at, false)
	if len(g.rejected) > 0 {
		r.before, g.kept = make([]int32, len(g.rejected)+1), alloc.Resize(g.kept, len(g.rejected))
		for row, rejected := range g.rejected {
			g.kept[r.before[row]], r.before[row+1] = int32(row), r.before[row]+int32(block.Bit(!rejected))
		}
	}
	for i, op := range g.call.Args {
		r.args[i] = g.cursor.Values(op, at)
		if len(r.before) > 0 {
			kept := new(vector.Vector)
			kept.Gather(r.args[i], g.kept[:r.before[len(g.rejected)]])
			r.args[i] = kept
		}
	}
	return r, 0, true
}

func (g *general) newStates() states {
	return &generalStates{States: g.call.States(), algebra: g, orderFree: g.call.OrderFree}
}

func (g *general) results(s states, n int, _ int32, out *vector.Vector) {
	out.Reset()
	own := s.(*generalStates)
	for slot := range n {
		pgerr.Check(own.failures[slot])
		pgerr.Check(own.Result(slot, out))
	}
}

type generalStates struct {
	function.States
	algebra   *general
	orderFree bool
	// steps counts the states that were added to others.
	steps int
	// spare is the first of two slots beyond those in use.
	spare int
	// failures has the error of each state whose rows could not be added, such as an overflow. The algorithms
	// also fold ranges that are no frame, so it is raised only if the state becomes a part of a result.
	failures map[int]error
}

// Clear empties a state.
func (s *generalStates) Clear(slot int) {
	s.States.Clear(slot)
	if len(s.failures) > 0 {
		delete(s.failures, slot)
	}
}

// failed reports whether a state holds an error in place of its rows.
func (s *generalStates) failed(slot int) bool { return len(s.failures) > 0 && s.failures[slot] != nil }

// note keeps an error that the values caused with their state, and raises any other.
func (s *generalStates) note(slot int, err error) {
	if err == nil {
		return
	}
	if !pgerr.IsDataException(err) {
		pgerr.Abort(err)
	}
	if s.failures == nil {
		s.failures = map[int]error{}
	}
	s.failures[slot] = err
}

func (s *generalStates) resize(n int) {
	s.spare = n
	s.Grow(n + 2)
}

func (s *generalStates) clear(lo, hi int) {
	for slot := lo; slot < hi; slot++ {
		s.Clear(slot)
	}
}

func (s *generalStates) outliveRows() {}

func (s *generalStates) addRows(slot int, src source, lo, hi int32) {
	if lo == hi || s.failed(slot) {
		return
	}
	r := src.rows.(*generalRows)
	lo, hi = lo-src.start, hi-src.start
	if len(r.before) > 0 {
		lo, hi = r.before[lo], r.before[hi]
	}
	if lo < hi {
		s.note(slot, s.AddRange(slot, r.args, int(lo), int(hi)))
	}
}

func (s *generalStates) addState(slot int, other state) {
	if other.in == nil || s.failed(slot) {
		return
	}
	from := other.in.(*generalStates)
	if from.failed(int(other.slot)) {
		s.note(slot, from.failures[int(other.slot)])
		return
	}
	s.note(slot, s.Merge(slot, from.States, int(other.slot)))
	// A state can be large, as that of the maximum of arrays is, and each frame has a copy.
	s.steps++
	if c := s.algebra.cursor; s.steps%16 == 0 {
		c.Hold(&s.algebra.held, 2*s.Footprint())
		c.Poll()
	}
}

func (s *generalStates) add(slots []int32, src source, lo, hi []int32) {
	for i, slot := range slots {
		s.addRows(int(slot), src, lo[i], hi[i])
	}
}

func (s *generalStates) merge(slots []int32, from states, fromSlots []int32) {
	for i, slot := range slots {
		s.addState(int(slot), state{from, fromSlots[i]})
	}
}

func (s *generalStates) forward(first int, src source, seed state, anchor int32, hi []int32, onto bool) {
	s.Clear(s.spare)
	s.addState(s.spare, seed)
	for i, end := range hi {
		s.addRows(s.spare, src, anchor, end)
		anchor = end
		if !onto {
			s.Clear(first + i)
		}
		s.addState(first+i, state{s, int32(s.spare)})
	}
}

// backward takes one row at a time, so that floats associate as they do in typed states.
func (s *generalStates) backward(first int, src source, lo []int32, anchor int32, seed state) {
	for i := len(lo) - 1; i >= 0; i-- {
		for ; anchor > lo[i]+1 && !s.orderFree; anchor-- {
			slot := s.spare + int(anchor&1)
			s.Clear(slot)
			s.addRows(slot, src, anchor-1, anchor)
			s.addState(slot, seed)
			seed = state{s, int32(slot)}
		}
		s.Clear(first + i)
		s.addRows(first+i, src, lo[i], anchor)
		s.addState(first+i, seed)
		anchor, seed = lo[i], state{s, int32(first + i)}
	}
}

func (g *general) identity() any { return g }
