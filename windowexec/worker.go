package windowexec

import (
	"context"
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/fold"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Budget grants the memory that a worker needs beyond a few blocks: TryReserve for what only
// saves time, and Reserve for what it cannot do without. A worker keeps what it was granted.
type Budget interface {
	TryReserve(bytes int) bool
	Reserve(bytes int) error
}

type unlimited struct{}

func (unlimited) TryReserve(int) bool { return true }
func (unlimited) Reserve(int) error   { return nil }

// Worker holds the buffers with which one goroutine evaluates a plan.
// After an error, it must not be used again.
type Worker struct {
	plan    *Plan
	cursor  *block.Cursor
	peers   []*block.Peers
	frames  map[framesKey]*frame.Frames
	scratch fold.Scratch

	calls   []evaluator
	results []*vector.Vector
}

type framesKey struct {
	frame.Clause
	orderKeys int
}

// evaluator computes one call: for the whole block, or, if its results are as large as its
// frames, for a slice of the block at a time.
type evaluator struct {
	whole func() *vector.Vector
	slice func(from, to int) *vector.Vector
	// frames is set with slice.
	frames       *frame.Frames
	result, view *vector.Vector
}

// NewWorker returns a worker that stops when ctx ends. budget may be nil.
func (p *Plan) NewWorker(ctx context.Context, budget Budget) *Worker {
	if budget == nil {
		budget = unlimited{}
	}
	w := &Worker{
		plan: p, cursor: block.NewCursor(ctx, budget, operands(p.window.Partition)),
		peers: make([]*block.Peers, len(p.window.Order)+1), frames: map[framesKey]*frame.Frames{},
		calls: make([]evaluator, len(p.calls)), results: make([]*vector.Vector, len(p.calls)),
	}
	w.cursor.Fault = p.window.Fault
	for i := range p.calls {
		if c := &p.calls[i]; c.algorithm.start == nil {
			w.calls[i].whole = w.startFunction(c)
		} else {
			w.calls[i] = w.startAggregate(c)
		}
		w.calls[i].view = new(vector.Vector)
	}
	if top := p.window.Top; top != nil {
		w.cursor.Unwanted = func(i int) bool { return w.calls[top.Call].result.Ints[i] > top.K }
	}
	return w
}

func (w *Worker) peersOf(c *plannedCall) *block.Peers {
	if w.peers[c.orderKeys] == nil {
		keys := make([]block.Operand, c.orderKeys)
		for i := range keys {
			keys[i] = w.plan.window.Order[i].op
		}
		w.peers[c.orderKeys] = block.NewPeers(w.cursor, keys)
	}
	return w.peers[c.orderKeys]
}

func (w *Worker) framesOf(c *plannedCall) *frame.Frames {
	id, window := framesKey{c.Frame, c.orderKeys}, &w.plan.window
	if w.frames[id] == nil {
		key := frame.Key{Zone: window.Env.Time.TimeZone()}
		if c.orderKeys > 0 {
			key.Operand, key.Direction = window.Order[0].op, window.Order[0].Direction
		}
		w.frames[id] = frame.New(w.cursor, c.Frame, func() *block.Peers { return w.peersOf(c) }, key)
	}
	return w.frames[id]
}

func (w *Worker) startFunction(c *plannedCall) func() *vector.Vector {
	evaluate := c.window.start(w, c)
	if f := c.Frame; f.Monotone() && (f.Mode != frame.Range || !f.Start.Offset.Present() && !f.End.Offset.Present()) {
		return evaluate
	}
	// Bounds that can fail do so even for a function that ignores its frame.
	frames := w.framesOf(c)
	return func() *vector.Vector {
		frames.Pieces()
		return evaluate()
	}
}

func (w *Worker) startAggregate(c *plannedCall) evaluator {
	a := &framed{cursor: w.cursor, call: &c.Aggregate, frames: w.framesOf(c), checkFaults: c.FaultCheck(w.cursor)}
	a.evaluate = c.algorithm.start(w.cursor, &c.Aggregate, &w.scratch)
	a.shares = w.plan.window.Strategy != Naive &&
		!slices.ContainsFunc(c.Direct, func(op block.Operand) bool { return op.Constant == nil })
	if c.Collects && !c.WithinGroup {
		return evaluator{slice: a.slice, frames: a.frames}
	}
	return evaluator{whole: func() *vector.Vector { return a.slice(0, w.cursor.Len()) }}
}

// framed applies an aggregate's algorithm to the frames of the current block.
type framed struct {
	cursor      *block.Cursor
	call        *call.Aggregate
	frames      *frame.Frames
	evaluate    call.Evaluator
	checkFaults func(frame.Pieces)
	// shares says that rows with equal frames can share their result.
	shares bool

	which  []int32
	spread vector.Vector
}

func (a *framed) slice(from, to int) *vector.Vector {
	if from == 0 {
		for _, op := range a.call.Direct {
			a.cursor.Use(op, nil)
		}
		if a.checkFaults != nil {
			a.checkFaults(a.frames.Pieces())
		}
	}
	var frames frame.Pieces
	var which []int32
	if a.shares {
		frames, which = a.frames.Distinct()
	}
	if len(which) == 0 {
		return a.evaluate(a.frames.Pieces().Slice(from, to), from)
	}
	which = which[from:to]
	first, last := which[0], which[len(which)-1]
	if from == 0 {
		first = 0
	} else {
		a.which = a.which[:0]
		for _, number := range which {
			a.which = append(a.which, number-first)
		}
		which = a.which
	}
	a.spread.Gather(a.evaluate(frames.Slice(int(first), int(last)+1), 0), which)
	return &a.spread
}

// Evaluate computes one block. It passes emit the results of the calls for rows [lo, hi) of the
// input, in order and in batches of at most vector.BatchRows, valid until emit returns.
func (w *Worker) Evaluate(b Block, emit func(lo, hi int, results []*vector.Vector) error) (err error) {
	defer pgerr.Catch(&err)
	c := w.cursor
	c.Seek(b.span, b.index)
	top := -1
	if t := w.plan.window.Top; t != nil {
		top = t.Call
		w.calls[top].result = w.calls[top].whole()
	}
	for i := range w.calls {
		if e := &w.calls[i]; e.whole != nil && i != top {
			c.Poll()
			e.result = e.whole()
		}
	}
	for to := 0; to < c.Len() && err == nil; {
		from := to
		to = w.sliceEnd(from)
		for i := range w.calls {
			if e := &w.calls[i]; e.whole != nil {
				e.view.View(e.result, from, to)
				w.results[i] = e.view
			} else {
				w.results[i] = e.slice(from, to)
			}
		}
		start := b.span.Start + int(c.Lo)
		err = emit(start+from, start+to, w.results)
	}
	return err
}

// sliceEnd returns where a batch should end, so that it holds a bounded number of collected rows.
func (w *Worker) sliceEnd(from int) int {
	const collectedRows = 1 << 18
	end := min(from+vector.BatchRows, w.cursor.Len())
	for _, e := range w.calls {
		if e.frames == nil {
			continue
		}
		frames, to := e.frames.Pieces(), from
		for rows := 0; to < end && rows < collectedRows; to++ {
			rows += frames.Size(to)
		}
		end = to
	}
	return end
}
