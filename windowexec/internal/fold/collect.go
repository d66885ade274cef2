package fold

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Collect evaluates array_agg and its relatives, over frames that only advance, at a cost that is
// proportional to the results. It sees only the rows that count: frames are ranges of their numbers,
// and one that has the same numbers as the frame before has its result too.
func Collect(c *block.Cursor, a *call.Aggregate) call.Evaluator {
	k := &collector{cursor: c, call: a, state: a.States(), args: make([]*vector.Vector, len(a.Args))}
	k.state.Grow(1)
	if states, ok := k.state.(function.SlicingStates); ok {
		k.slicer = states.NewSlicer()
	}
	for i, op := range a.Args {
		k.args[i] = vector.New(op.Type.Kind)
	}
	if a.SkipsNulls || a.Filter.Present() {
		var rejected []bool
		k.counted = block.NewMarks(c, func(flags []bool, at int) {
			rejected = rejected[:0]
			if a.SkipsNulls {
				rejected = append(rejected, c.Values(a.Args[0], at).Nulls...)
			}
			if a.Filter.Present() {
				rejected = call.Reject(rejected, c.Values(a.Filter, at))
			}
			block.Unrejected(flags, rejected)
		})
	}
	return k.evaluate
}

type collector struct {
	cursor *block.Cursor
	call   *call.Aggregate
	// counted is nil if all rows count.
	counted  *block.Marks
	numbered [3]frame.Piece

	// args has the rows with the numbers [lo, hi) of the span that the cursor had in this epoch.
	args        []*vector.Vector
	lo, hi      int32
	epoch, held int
	rows        []int32
	gathered    vector.Vector

	state function.States
	// slicer, if there is one, serves frames of one piece. loaded says that it has the rows of args.
	slicer function.Slicer
	loaded bool

	results call.SharedResults
}

func (k *collector) evaluate(frames frame.Pieces, _ int) *vector.Vector {
	if k.counted != nil {
		for n, piece := range frames {
			k.numbered[n].Lo = k.counted.Count(k.numbered[n].Lo, piece.Lo)
			k.numbered[n].Hi = k.counted.Count(k.numbered[n].Hi, piece.Hi)
		}
		frames = k.numbered[:len(frames)]
	}
	k.cover(frames[0].Lo[0], frames[len(frames)-1].Hi[frames.Len()-1])
	k.cursor.Poll()
	k.results.Reset(k.call.Site.Result.Kind)
	for i := range frames.Len() {
		if i == 0 || !frames.Equal(i-1, i) {
			if k.results.Full() {
				break
			}
			k.collect(frames, i)
		}
		k.results.Add()
	}
	return k.results.Vector()
}

func (k *collector) collect(frames frame.Pieces, i int) {
	if k.slicer != nil && len(frames) == 1 && frames[0].Lo[i] < frames[0].Hi[i] {
		if !k.loaded {
			k.slicer.Load(k.args)
			k.loaded = true
		}
		k.slicer.AppendResult(int(frames[0].Lo[i]-k.lo), int(frames[0].Hi[i]-k.lo), &k.results.Values)
		return
	}
	k.state.Clear(0)
	for _, piece := range frames {
		if lo, hi := piece.Lo[i], piece.Hi[i]; lo < hi {
			pgerr.Check(k.state.AddRange(0, k.args, int(lo-k.lo), int(hi-k.lo)))
		}
	}
	pgerr.Check(k.state.Result(0, &k.results.Values))
	k.cursor.Poll()
}

// cover makes args hold the rows with the numbers [lo, hi). It reads as far again ahead, so that
// each row is read a few times at most.
func (k *collector) cover(lo, hi int32) {
	c := k.cursor
	if k.epoch == c.Epoch() && k.lo <= lo && hi <= k.hi {
		return
	}
	end := []int32{c.End()}
	if k.counted != nil {
		k.counted.Count(end, end)
	}
	k.lo, k.epoch = lo, c.Epoch()
	k.loaded = false
	k.hi = int32(min(int(hi)+max(int(hi-lo), c.Size()), int(end[0])))
	if k.counted != nil {
		k.readCounted()
	} else if k.lo < k.hi {
		for i, op := range k.call.Args {
			c.Read(op, k.lo, k.hi, k.args[i])
		}
	}
	if c.Long() {
		// The rows, a frame's state and its result.
		c.Hold(&k.held, 2*int(k.hi-k.lo)*(8*len(k.args)+c.RowBytes))
	}
}

func (k *collector) readCounted() {
	c := k.cursor
	for _, arg := range k.args {
		arg.Reset()
	}
	for number := k.lo; number < k.hi; number += int32(len(k.rows)) {
		position := []int32{number}
		k.counted.Locate(position)
		at := c.BlockOf(position[0])
		marked, first := k.counted.In(at)
		start, _ := c.Bounds(at)
		k.rows = k.rows[:0]
		for _, position := range marked.Positions[number-first : min(int(k.hi-first), len(marked.Positions))] {
			k.rows = append(k.rows, position-start)
		}
		for i, op := range k.call.Args {
			k.gathered.Gather(c.Values(op, at), k.rows)
			k.args[i].Append(&k.gathered, 0, len(k.rows))
		}
		c.Poll()
	}
}
