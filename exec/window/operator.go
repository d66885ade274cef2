package window

import (
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/flow"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/sql/memory"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec"
)

type operator struct {
	*layout
	ctx      *eval.Context
	strategy windowexec.Strategy
	top      *windowexec.Top
	stats    *flow.Stats
	memory   *memory.Budget
	faults   faults

	plan   *windowexec.Plan
	sorted *order.Sorted
	parts  []part
}

// part is a bucket of whole partitions or, if store is set, one block of those.
type part struct {
	bucket int
	store  *order.Store
	block  windowexec.Block
}

// budget lets caches take memory only while more is free than they hold.
type budget struct{ *memory.Budget }

func (b budget) TryReserve(n int) bool { return b.Available() > b.Used() && b.Budget.TryReserve(n) }

func (o *operator) newWorker() *windowexec.Worker {
	return o.plan.NewWorker(o.ctx.Context, budget{o.memory})
}

// divide lists the parts. Buckets that share a partition are sorted into a store, and prepared.
func (o *operator) divide() error {
	var workers []*windowexec.Worker
	for from, to := 0, 0; from < o.sorted.Buckets(); from = to {
		for to = from + 1; to < o.sorted.Buckets() && o.sorted.Continues(to); {
			to++
		}
		if to == from+1 {
			o.parts = append(o.parts, part{bucket: from})
			continue
		}
		store, err := o.sorted.Store(from, to, o.wanted)
		if err != nil {
			return err
		}
		for len(workers) < max(o.ctx.Workers, 1) {
			workers = append(workers, o.newWorker())
		}
		blocks, err := workers[0].Prepare(store, workers[1:]...)
		if err != nil {
			return err
		}
		for _, block := range blocks {
			o.parts = append(o.parts, part{store: store, block: block})
		}
	}
	return nil
}

func (o *operator) close() {
	o.stats.PeakMemory.Add(o.memory.Peak())
	o.sorted.Close()
	o.memory.Close()
}

// reader is the buffers with which one worker produces parts.
type reader struct {
	*operator
	worker *windowexec.Worker
	load   func(bucket int) (*vector.Batch, error)
	kept   []vector.Vector
	out    vector.Batch
}

func (o *operator) newReader() flow.Reader {
	r := &reader{operator: o, worker: o.newWorker(), load: o.sorted.NewLoader(o.wanted)}
	r.kept, r.out.Columns = make([]vector.Vector, len(o.keep)), make([]*vector.Vector, len(o.keep)+len(o.node.Calls))
	return r.read
}

func (r *reader) read(n int, emit flow.Emit) error {
	p := r.parts[n]
	if p.store != nil {
		return r.evaluate(p.store, p.block, emit)
	}
	b, err := r.load(p.bucket)
	if err != nil {
		return err
	}
	in := windowexec.BatchInput(b)
	blocks, err := r.worker.Prepare(in)
	for i := 0; i < len(blocks) && err == nil; i++ {
		err = r.evaluate(in, blocks[i], emit)
	}
	return err
}

func (r *reader) evaluate(in windowexec.Input, block windowexec.Block, emit flow.Emit) error {
	first, end := block.Rows()
	for i, column := range r.keep {
		if err := in.Read(column, first, end, &r.kept[i]); err != nil {
			return err
		}
	}
	err := r.worker.Evaluate(block, func(lo, hi int, results []*vector.Vector) error {
		for i := range r.kept {
			r.out.Columns[i] = r.kept[i].Slice(lo-first, hi-first)
		}
		copy(r.out.Columns[len(r.kept):], results)
		r.out.Rows = hi - lo
		return emit(&r.out)
	})
	r.stats.Partitions.Add(int64(r.worker.Partitions()))
	return err
}
