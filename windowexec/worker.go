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

// evaluator computes one call.
type evaluator struct {
	// next returns the results for the rows of the current block from one on: for all of them or,
	// if results can be as large as frames, for at least one.
	next func(from int) *vector.Vector
	// result is what next returned last, for the rows from start on.
	result *vector.Vector
	start  int
	view   vector.Vector
}

// NewWorker returns a worker that stops when ctx ends. budget may be nil.
func (p *Plan) NewWorker(ctx context.Context, budget Budget) *Worker {
	if budget == nil {
		budget = unlimited{}
	}
	w := &Worker{
		plan: p, cursor: block.NewCursor(ctx, budget, operands(p.window.Partition), p.window.RowBytes),
		peers: make([]*block.Peers, len(p.window.Order)+1), frames: map[framesKey]*frame.Frames{},
		calls: make([]evaluator, len(p.calls)), results: make([]*vector.Vector, len(p.calls)),
	}
	w.cursor.Fault = p.window.Fault
	for i := range p.calls {
		if c := &p.calls[i]; c.algorithm.start == nil {
			w.calls[i].next = w.startFunction(c)
		} else {
			w.calls[i].next = w.startAggregate(c)
		}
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

func (w *Worker) startFunction(c *plannedCall) func(int) *vector.Vector {
	evaluate := c.window.start(w, c)
	if f := c.Frame; f.Monotone() && (f.Mode != frame.Range || !f.Start.Offset.Present() && !f.End.Offset.Present()) {
		return func(int) *vector.Vector { return evaluate() }
	}
	// Bounds that can fail do so even for a function that ignores its frame.
	frames := w.framesOf(c)
	return func(int) *vector.Vector {
		frames.Pieces()
		return evaluate()
	}
}

func (w *Worker) startAggregate(c *plannedCall) func(int) *vector.Vector {
	a := &framed{cursor: w.cursor, call: &c.Aggregate, frames: w.framesOf(c), checkFaults: c.FaultCheck(w.cursor)}
	a.evaluate = c.algorithm.start(w.cursor, &c.Aggregate, &w.scratch)
	a.shares = w.plan.window.Strategy != Naive && !c.ReturnsRows() &&
		!slices.ContainsFunc(c.Direct, func(op block.Operand) bool { return op.Constant == nil })
	return a.next
}

// framed applies an aggregate's algorithm to the frames of the current block.
type framed struct {
	cursor      *block.Cursor
	call        *call.Aggregate
	frames      *frame.Frames
	evaluate    call.Evaluator
	checkFaults func(frame.Pieces)
	// shares says that equal frames are evaluated once, and their result is then spread over the rows.
	shares bool
	spread vector.Vector
}

func (a *framed) next(from int) *vector.Vector {
	if from == 0 {
		for _, op := range a.call.Direct {
			a.cursor.Use(op, nil)
		}
		if a.checkFaults != nil {
			a.checkFaults(a.frames.Pieces())
		}
	}
	if a.shares {
		if frames, which := a.frames.Distinct(); len(which) > 0 {
			a.spread.Gather(a.evaluate(frames.Slice(0, int(which[len(which)-1])+1), 0), which)
			return &a.spread
		}
	}
	to := a.cursor.Len()
	if a.call.ReturnsRows() {
		to = min(to, from+vector.BatchRows)
	}
	return a.evaluate(a.frames.Pieces().Slice(from, to), from)
}

// Evaluate computes one block. It passes emit the results of the calls for rows [lo, hi) of the
// input, in order and in batches of at most vector.BatchRows, valid until emit returns.
func (w *Worker) Evaluate(b Block, emit func(lo, hi int, results []*vector.Vector) error) (err error) {
	defer pgerr.Catch(&err)
	c := w.cursor
	c.Seek(b.span, b.index)
	for i := range w.calls {
		w.calls[i].result = nil
	}
	if top := w.plan.window.Top; top != nil { // The others ask it which rows are wanted.
		w.calls[top.Call].advance(c, 0)
	}
	start := b.span.Start + int(c.Lo)
	for from := 0; from < c.Len(); {
		to := min(from+vector.BatchRows, c.Len())
		for i := range w.calls {
			to = min(to, w.calls[i].advance(c, from))
		}
		for i := range w.calls {
			e := &w.calls[i]
			e.view.View(e.result, from-e.start, to-e.start)
			w.results[i] = &e.view
		}
		if err := emit(start+from, start+to, w.results); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// advance sees to it that e.result has a row of the block, and returns the first that it lacks.
func (e *evaluator) advance(c *block.Cursor, row int) int {
	if e.result == nil || row == e.start+e.result.Len() {
		c.Poll()
		e.result, e.start = e.next(row), row
	}
	return e.start + e.result.Len()
}
