package fold

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// folder is what the algorithms share: the choice of algebra for the span, its rows and states.
type folder struct {
	cursor         *block.Cursor
	call           *call.Aggregate
	typed, general algebra
	scratch        *Scratch

	// algebra, scale and work are those of the current span.
	algebra algebra
	scale   int32
	*work
	blocks *block.Cache[loaded]
	totals *block.Summary[total]

	out     vector.Vector
	pending pending
}

// Scratch holds the buffers that the calls of one worker take turns to use,
// so that a dozen aggregates need no more of the cache than one.
type Scratch struct{ byAlgebra map[any]*work }

// work is the buffers of one algebra.
type work struct {
	// frames has a state for each frame, and spare holds what is to be merged into those.
	frames, spare states
	// short is the only block of a short span.
	short loaded
}

// loaded is one block, ready to be folded.
type loaded struct {
	source
	tree      tree
	treeBuilt bool
}

// total is the fold of one block of a long span. Once linked, the first also speaks for the span.
type total struct {
	state states
	typed bool
	scale int32
	// before has the fold of all rows before each block, and before the end.
	before states
	// tree is over the totals of the blocks.
	tree tree
}

func newFolder(c *block.Cursor, a *call.Aggregate, scratch *Scratch) *folder {
	f := &folder{cursor: c, call: a, scratch: scratch, general: &general{cursor: c, call: a}}
	f.out.Kind = a.Site.Result.Kind
	f.blocks = block.NewCache(c, func(l *loaded, at int) int {
		l.rows, _, _ = f.algebra.load(l.rows, at)
		l.start, _ = c.Bounds(at)
		l.treeBuilt = false
		return 48 * c.Size() // The largest typed state has six words.
	})
	return f
}

// newMerger returns a folder that knows the totals of blocks, and uses typed states where it can.
func newMerger(c *block.Cursor, a *call.Aggregate, scratch *Scratch) *folder {
	f := newFolder(c, a, scratch)
	f.typed = typedAlgebra(c, a)
	f.totals = block.NewSummary(c, f.totalOf, f.link)
	return f
}

func (f *folder) use(a algebra) {
	f.algebra = a
	if f.scratch.byAlgebra == nil {
		f.scratch.byAlgebra = map[any]*work{}
	}
	f.work = f.scratch.byAlgebra[a.identity()]
	if f.work == nil {
		f.work = &work{frames: a.newStates(), spare: a.newStates()}
		f.scratch.byAlgebra[a.identity()] = f.work
	}
}

// loadAlone loads a block into the shared buffer, with the given algebra if its values are fit.
func (f *folder) loadAlone(a algebra, at int) (ok bool) {
	if a == nil {
		return false
	}
	f.use(a)
	f.short.rows, f.scale, ok = a.load(f.short.rows, at)
	f.short.start, _ = f.cursor.Bounds(at)
	f.short.treeBuilt = false
	return ok
}

// begin chooses the algebra, and makes room for n frames.
func (f *folder) begin(n int) {
	switch {
	case !f.cursor.Long():
		if !f.loadAlone(f.typed, 0) {
			f.loadAlone(f.general, 0)
		}
	case f.totals != nil && f.totals.Get()[0].typed:
		f.use(f.typed)
		f.scale = f.totals.Get()[0].scale
	default:
		f.use(f.general)
	}
	f.cursor.Fallbacks += block.Bit(f.typed != nil && f.algebra != f.typed)
	f.frames.resize(n)
}

func (f *folder) finish(n int) *vector.Vector {
	f.algebra.results(f.frames, n, f.scale, &f.out)
	return &f.out
}

func (f *folder) block(at int) *loaded {
	if !f.cursor.Long() {
		return &f.short
	}
	return f.blocks.Get(at)
}

// blockOf returns the block of a position. The end of the span lies in an empty block of its own.
func (f *folder) blockOf(position int32) int {
	if position == f.cursor.End() {
		return f.cursor.Blocks()
	}
	return f.cursor.BlockOf(position)
}

// runs reports whether the first piece of each frame starts with its partition.
func (f *folder) runs() bool { return f.call.Frame.Start.Kind == frame.UnboundedPreceding }

func (f *folder) totalOf(at int) total {
	typed := f.loadAlone(f.typed, at)
	if !typed {
		f.loadAlone(f.general, at)
	}
	return total{state: f.foldAlone(at), typed: typed, scale: f.scale}
}

func (f *folder) foldAlone(at int) states {
	s := f.algebra.newStates()
	s.resize(1)
	s.clear(0, 1)
	lo, hi := f.cursor.Bounds(at)
	s.add([]int32{0}, f.short.source, []int32{lo}, []int32{hi})
	s.outliveRows()
	return s
}

func (f *folder) link(totals []total) []total {
	span := total{typed: true, scale: totals[0].scale}
	for _, t := range totals {
		span.typed = span.typed && t.typed && t.scale == span.scale
	}
	a := f.general
	if span.typed {
		a = f.typed
	}
	for at, t := range totals {
		if t.typed != span.typed {
			f.cursor.Poll()
			f.loadAlone(a, at)
			totals[at].state = f.foldAlone(at)
		}
	}
	span.tree.overBlocks(a, totals)
	if f.runs() {
		span.before = f.carries(a, totals)
	}
	return []total{span}
}

// carries folds the blocks from the left: row by row if the order of the rows can show.
func (f *folder) carries(a algebra, totals []total) states {
	before := a.newStates()
	before.resize(len(totals) + 1)
	before.clear(0, len(totals)+1)
	for at, t := range totals {
		next := []int32{int32(at + 1)}
		before.merge(next, before, []int32{int32(at)})
		if !f.orderMatters() {
			before.merge(next, t.state, []int32{0})
			continue
		}
		f.cursor.Poll()
		f.loadAlone(a, at)
		lo, hi := f.cursor.Bounds(at)
		before.add(next, f.short.source, []int32{lo}, []int32{hi})
	}
	return before
}

// orderMatters reports whether merging can give another result than adding row by row.
// That takes rounding, which only aggregates with a float result do.
func (f *folder) orderMatters() bool {
	picksValue := f.call.Kind == function.Min || f.call.Kind == function.Max || f.call.Kind == function.Picked
	return f.out.Kind == vector.Float && !f.call.OrderFree && !picksValue
}
