package window

import (
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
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
	rowBytes int
	// newConsumer is set if something else than calls is computed from the partitions.
	newConsumer func() Consumer

	plan   *windowexec.Plan
	sorted *order.Sorted
	parts  []part
}

// part is a bucket of whole partitions or, if store is set, one block of those, or for a consumer all.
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
	for to := 0; to < o.sorted.Buckets(); {
		from := to
		for to++; to < o.sorted.Buckets() && o.sorted.Continues(to); {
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
		if o.newConsumer != nil {
			o.parts = append(o.parts, part{store: store})
			continue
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
	if o.sorted != nil {
		o.sorted.Close()
	}
	o.memory.Close()
}

// evaluator is the buffers with which one worker produces rows.
type evaluator struct {
	keep   []int
	stats  *flow.Stats
	worker *windowexec.Worker
	kept   []vector.Vector
	out    vector.Batch
	// consume, if set, takes the place of the worker.
	consume Consumer
}

func (o *operator) newEvaluator() *evaluator {
	if o.newConsumer != nil {
		return &evaluator{keep: o.keep, consume: o.newConsumer()}
	}
	return &evaluator{
		keep: o.keep, stats: o.stats, worker: o.newWorker(), kept: make([]vector.Vector, len(o.keep)),
		out: vector.Batch{Columns: make([]*vector.Vector, len(o.keep)+len(o.node.Calls))},
	}
}

func (o *operator) newReader() flow.Reader {
	e, load := o.newEvaluator(), o.sorted.NewLoader(o.wanted)
	return func(n int, emit flow.Emit) error {
		p := o.parts[n]
		if p.store != nil && e.consume != nil {
			return e.consume(Partitions{Input: p.store, keep: e.keep}, emit)
		}
		if p.store != nil {
			return e.evaluate(p.store, p.block, emit)
		}
		b, err := load(p.bucket)
		if err != nil {
			return err
		}
		return e.evaluateAll(b, emit)
	}
}

func (e *evaluator) evaluateAll(b *vector.Batch, emit flow.Emit) error {
	in := windowexec.BatchInput(b)
	if e.consume != nil {
		return e.consume(Partitions{Input: in, InMemory: true, keep: e.keep}, emit)
	}
	blocks, err := e.worker.Prepare(in)
	for i := 0; i < len(blocks) && err == nil; i++ {
		err = e.evaluate(in, blocks[i], emit)
	}
	return err
}

func (e *evaluator) evaluate(in windowexec.Input, block windowexec.Block, emit flow.Emit) error {
	first, end := block.Rows()
	for i, column := range e.keep {
		if err := in.Read(column, first, end, &e.kept[i]); err != nil {
			return err
		}
	}
	err := e.worker.Evaluate(block, func(lo, hi int, results []*vector.Vector) error {
		for i := range e.kept {
			e.out.Columns[i] = e.kept[i].Slice(lo-first, hi-first)
		}
		copy(e.out.Columns[len(e.kept):], results)
		e.out.Rows = hi - lo
		return flow.Split(&e.out, emit)
	})
	partitions, fallbacks := e.worker.Counts()
	e.stats.Partitions.Add(int64(partitions))
	e.stats.Fallbacks.Add(int64(fallbacks))
	return err
}
