package fold

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// follower keeps one state, and moves it from each frame to the next, as PostgreSQL does: it adds the
// rows that enter and, if the aggregate has an inverse, takes out those that leave. Where it cannot,
// it starts again. So it never merges, and the steps of a user's aggregate see what they would there.
type follower struct {
	cursor *block.Cursor
	call   *call.Aggregate
	states function.States
	// inverse is states, or nil.
	inverse function.MovingStates
	// The state holds the rows [lo, hi) of the span with this epoch.
	lo, hi int32
	epoch  int

	args []*vector.Vector
	out  vector.Vector
}

// Follow takes O(1) a row over frames that only grow, and O(w) over others.
func Follow(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	return (&follower{cursor: c, call: a, states: a.States()}).start()
}

// FollowWithInverse takes O(1) a row over frames that never move back and exclude nothing.
func FollowWithInverse(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	states := a.NewMovingStates()
	return (&follower{cursor: c, call: a, states: states, inverse: states}).start()
}

func (f *follower) start() call.Evaluator {
	f.states.Grow(1)
	f.out.Kind = f.call.Site.Result.Kind
	f.args = make([]*vector.Vector, len(f.call.Args))
	return func(frames frame.Pieces, _ int) *vector.Vector {
		f.out.Reset()
		for i := range frames.Len() {
			f.cursor.Poll()
			f.moveTo(frames, i)
			pgerr.Check(f.states.Result(0, &f.out))
		}
		return &f.out
	}
}

func (f *follower) moveTo(frames frame.Pieces, i int) {
	lo, hi := frames[0].Lo[i], frames[0].Hi[i]
	continues := len(frames) == 1 && f.epoch == f.cursor.Epoch() && f.lo <= lo && lo < f.hi && f.hi <= hi
	if !continues || lo > f.lo && (f.inverse == nil || !f.remove(f.lo, lo)) {
		f.states.Clear(0)
		f.hi = lo
	}
	f.add(f.hi, hi)
	for _, piece := range frames[1:] {
		f.add(piece.Lo[i], piece.Hi[i])
	}
	f.lo, f.hi = lo, max(lo, hi)
	f.epoch = f.cursor.Epoch()
}

// visit sets f.args to the block of a position, and returns where that block starts and ends, and its filter.
func (f *follower) visit(position int32) (start, end int32, filter *vector.Vector) {
	at := f.cursor.BlockOf(position)
	for i, op := range f.call.Args {
		f.args[i] = f.cursor.Values(op, at)
	}
	if f.call.Filter.Present() {
		filter = f.cursor.Values(f.call.Filter, at)
	}
	start, end = f.cursor.Bounds(at)
	return start, end, filter
}

func passes(filter *vector.Vector, row int) bool {
	return filter == nil || filter.Bools[row] && !filter.IsNull(row)
}

func (f *follower) add(lo, hi int32) {
	for lo < hi {
		start, end, filter := f.visit(lo)
		stop := min(hi, end)
		if filter != nil {
			stop = lo + 1
		}
		if passes(filter, int(lo-start)) {
			pgerr.Check(f.states.AddRange(0, f.args, int(lo-start), int(stop-start)))
		}
		lo = stop
	}
}

// remove reports whether the inverse could take out all of some rows.
func (f *follower) remove(lo, hi int32) bool {
	for ; lo < hi; lo++ {
		start, _, filter := f.visit(lo)
		if !passes(filter, int(lo-start)) {
			continue
		}
		ok, err := f.inverse.Remove(0, f.args, int(lo-start))
		pgerr.Check(err)
		if !ok {
			return false
		}
	}
	return true
}
