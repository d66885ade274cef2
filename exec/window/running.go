package window

import (
	"cmp"
	"slices"
	"sort"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/invariants"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// running evaluates frames that run from the start of their partition to the current row, over an input that is
// in the order of ORDER BY already, as a table of events tends to be. Each partition has a state in a hash table,
// and no row moves.
//
// The first reading adds all rows in their order, and keeps a copy of the states at the start of each range of
// parts. In the second, workers take a range each and go on from its copy. So every result is rounded exactly as
// if one worker had computed them all.
type running struct {
	*unsorted
	// order has the positions in the input of the order keys, which are integers.
	order []int
	// seesPeers says that some frame ends with the current row's last peer, and not with the row itself.
	seesPeers bool

	parts, rows int
	hasTies     bool
	checkpoints []checkpoint
}

// checkpoint is a runner's state at the start of a range.
type checkpoint struct {
	states  []function.RunningStates
	waiting *vector.Batch
}

// maxTiedRows is the most rows that may be equal in the order keys, whatever their partitions.
var maxTiedRows = tuning.Size("window.maxTiedRows", 1<<16, 8)

// rangesPerWorker lets a worker that is slowed down leave some of its part to the others.
const rangesPerWorker = 4

func (u *unsorted) newRunning() *running {
	r := &running{unsorted: u}
	for _, key := range u.node.Order {
		r.order = append(r.order, slices.Index(u.input, key.Expr.(*plan.Column)))
	}
	r.seesPeers = slices.ContainsFunc(u.node.Calls, func(c *plan.WindowCall) bool { return c.Frame.Mode != plan.Rows })
	return r
}

func (r *running) firstPart(index int) int { return r.parts * index / len(r.checkpoints) }

// survey is the first reading. An argument that fails is left to the sort, which knows whether that matters.
func (r *running) survey(in *flow.Source) error {
	r.parts = in.Parts
	r.partitions = hash.NewTable(plan.TypesOf(plan.KeyExprs(r.node.Partition)))
	r.checkpoints = make([]checkpoint, max(min(rangesPerWorker*r.ctx.Workers, in.Parts), 1))
	w := r.newRunner()
	for _, call := range r.node.Calls {
		w.states = append(w.states, call.Function.Aggregate.NewRunningStates())
	}
	read, last := in.NewReader(), make([]int64, len(r.order))
	add := func(b *vector.Batch) error {
		if !r.ascends(b, last) {
			return errMustSort
		}
		r.rows += b.Rows
		err := w.take(b, w.add)
		if err != nil || w.waiting.Rows > maxTiedRows || int64(w.waiting.Footprint()) > r.memory.Limit()/32 {
			return cmp.Or(r.ctx.Err(), errMustSort)
		}
		return r.ctx.Err()
	}
	for index := range r.checkpoints {
		r.checkpoints[index] = checkpoint{cloneStates(w.states), w.waiting.Clone()}
		if !r.memory.TryReserve(w.footprint()) {
			return errMustSort
		}
		for part := r.firstPart(index); part < r.firstPart(index+1); part++ {
			if err := read(part, add); err != nil {
				return err
			}
		}
	}
	if w.flush(w.add) != nil || r.rows <= minUnsortedRows {
		return errMustSort
	}
	return nil
}

// ascends reports whether no order key falls in a batch, or from the last row before it, and notes ties.
func (r *running) ascends(b *vector.Batch, last []int64) bool {
	allTie := true
	for i, position := range r.order {
		v := b.Columns[position]
		falls, ties := compareNeighbours(v.Ints)
		if r.rows > 0 {
			falls, ties = falls || v.Ints[0] < last[i], ties || v.Ints[0] == last[i]
		}
		if falls || simd.IndexTrue(v.Nulls) >= 0 {
			return false
		}
		allTie, last[i] = allTie && ties, v.Ints[b.Rows-1]
	}
	r.hasTies = r.hasTies || allTie
	return true
}

func compareNeighbours(values []int64) (falls, ties bool) {
	const signed = 1 << 63
	rest := values[simd.Ascending(values, signed)-1:]
	return !slices.IsSorted(rest), len(rest) > 1
}

func cloneStates(states []function.RunningStates) (clones []function.RunningStates) {
	for _, s := range states {
		clones = append(clones, s.Clone())
	}
	return clones
}

// results is the second reading.
func (r *running) results(in *flow.Source) *flow.Source {
	invariants.Assert(in.Parts == r.parts, "a second reading has %d parts, and not %d", in.Parts, r.parts)
	newReader := func() flow.Reader {
		w, read := r.newRunner(), in.NewReader()
		return func(index int, emit flow.Emit) error { return w.readRange(read, index, emit) }
	}
	return &flow.Source{Parts: len(r.checkpoints), NewReader: newReader}
}

// runner is one worker's state in either reading.
type runner struct {
	*running
	// program yields the partition keys, and then each call's arguments.
	program *eval.Program
	cursor  *hash.Cursor
	states  []function.RunningStates
	// waiting has the last rows, which all tie, until it is known that no more of their peers follow.
	waiting vector.Batch
	held    int

	lastPeers       []lastPeer
	ties            int
	sources         []int32
	values, settled []vector.Vector
	out             vector.Batch
}

// lastPeer is the last row that a partition has in a run of ties, which are numbered from 1.
type lastPeer struct{ ties, row int }

func (r *running) newRunner() *runner {
	exprs := plan.KeyExprs(r.node.Partition)
	for _, call := range r.node.Calls {
		exprs = append(exprs, call.Args...)
	}
	calls := len(r.node.Calls)
	return &runner{
		running: r, program: eval.Compile(r.ctx, r.input, exprs...), cursor: r.partitions.Cursor(),
		values: make([]vector.Vector, calls), settled: make([]vector.Vector, calls),
	}
}

func (w *runner) footprint() int {
	total := w.waiting.Footprint()
	for _, s := range w.states {
		total += s.Footprint()
	}
	return total
}

func (w *runner) isTie(a *vector.Batch, i int, b *vector.Batch, j int) bool {
	for _, position := range w.order {
		if a.Columns[position].Ints[i] != b.Columns[position].Ints[j] {
			return false
		}
	}
	return true
}

// take passes on the rows that wait and those of b. If frames see peers, no batch ends inside a run of ties.
func (w *runner) take(b *vector.Batch, pass flow.Emit) error {
	if !w.seesPeers {
		return pass(b)
	}
	head := 0
	if w.waiting.Rows > 0 {
		head = sort.Search(b.Rows, func(row int) bool { return !w.isTie(b, row, &w.waiting, 0) })
		w.waiting.Append(b, 0, head)
	}
	if head == b.Rows {
		return nil
	}
	if err := w.flush(pass); err != nil {
		return err
	}
	tail := sort.Search(b.Rows, func(row int) bool { return w.isTie(b, row, b, b.Rows-1) })
	w.waiting.Append(b, tail, b.Rows)
	if head == tail {
		return nil
	}
	return pass(b.Slice(head, tail))
}

func (w *runner) flush(pass flow.Emit) error {
	if w.waiting.Rows == 0 {
		return nil
	}
	defer w.waiting.Reset()
	return pass(&w.waiting)
}

// add adds rows to the states in the first reading, and pays for the partitions that they bring.
func (w *runner) add(b *vector.Batch) error {
	if _, err := w.run(b, true); err != nil {
		return err
	}
	size := w.partitions.Footprint() + w.footprint()
	if w.partitions.Len() > maxPartitions || size > w.held && !w.memory.TryReserve(size-w.held) {
		return errMustSort
	}
	w.held = max(w.held, size)
	return nil
}

// run sets values to each call's results up to each row, and returns the rows' partitions.
func (w *runner) run(b *vector.Batch, isFirstReading bool) (slots []int32, _ error) {
	values, err := w.program.Eval(b)
	if err != nil {
		return nil, err
	}
	keys, args := values[:len(w.node.Partition)], values[len(w.node.Partition):]
	if isFirstReading {
		slots, _ = w.cursor.Add(keys, b.Rows)
	} else {
		slots = w.cursor.Find(keys, b.Rows)
	}
	for i, call := range w.node.Calls {
		w.values[i].Kind = call.Output.Of.Kind
		w.states[i].Grow(w.partitions.Len())
		if err := w.states[i].Run(slots, args[:len(call.Args)], &w.values[i]); err != nil {
			return nil, err
		}
		args = args[len(call.Args):]
	}
	return slots, nil
}

// readRange leaves the rows that still wait at its end to the next range, whose checkpoint has them.
func (w *runner) readRange(read flow.Reader, index int, emit flow.Emit) error {
	start := w.checkpoints[index]
	w.states, w.waiting = start.states, *start.waiting
	evaluate := func(b *vector.Batch) error { return w.evaluate(b, emit) }
	take := func(b *vector.Batch) error { return w.take(b, evaluate) }
	for part := w.firstPart(index); part < w.firstPart(index+1); part++ {
		if err := read(part, take); err != nil {
			return err
		}
	}
	if index < len(w.checkpoints)-1 {
		return nil
	}
	return w.flush(evaluate)
}

func (w *runner) evaluate(b *vector.Batch, emit flow.Emit) error {
	slots, err := w.run(b, false)
	if err != nil {
		return err
	}
	w.out.Columns, w.out.Rows = w.out.Columns[:0], b.Rows
	for _, position := range w.keep {
		w.out.Columns = append(w.out.Columns, b.Columns[position])
	}
	settles := w.seesPeers && w.hasTies
	if settles {
		w.findLastPeers(b, slots)
	}
	for i, call := range w.node.Calls {
		result := &w.values[i]
		if settles && call.Frame.Mode != plan.Rows {
			w.settled[i].Gather(result, w.sources)
			result = &w.settled[i]
		}
		w.out.Columns = append(w.out.Columns, result)
	}
	return flow.Split(&w.out, emit)
}

// findLastPeers sets sources to the last peer of each row.
func (w *runner) findLastPeers(b *vector.Batch, slots []int32) {
	if w.lastPeers == nil {
		w.lastPeers = make([]lastPeer, w.partitions.Len())
	}
	w.sources = alloc.Resize(w.sources, b.Rows)
	for row := b.Rows - 1; row >= 0; row-- {
		if row == b.Rows-1 || !w.isTie(b, row, b, row+1) {
			w.ties++
		}
		last := &w.lastPeers[slots[row]]
		if last.ties != w.ties {
			*last = lastPeer{w.ties, row}
		}
		w.sources[row] = int32(last.row)
	}
}
