package windowexec

import (
	"context"

	"github.com/orieldb/oriel/internal/sched"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// Input is whole partitions of sorted rows, which need not be in memory.
type Input interface {
	// Len returns the number of rows.
	Len() int
	// Read sets out to rows [lo, hi) of a column; the range is not empty. It may make out a view of
	// memory that does not change. Several goroutines call it at once.
	Read(column, lo, hi int, out *vector.Vector) error
}

// BatchInput returns the input that reads b.
func BatchInput(b *vector.Batch) Input { return batchInput{b} }

type batchInput struct{ *vector.Batch }

func (b batchInput) Len() int { return b.Rows }

func (b batchInput) Read(column, lo, hi int, out *vector.Vector) error {
	out.View(b.Columns[column], lo, hi)
	return nil
}

// Block is some thousands of consecutive rows of a prepared input.
// Any worker of the plan can evaluate it, independently of the other blocks.
type Block struct {
	span  *block.Span
	index int
}

// Rows returns the range of the input that b covers.
func (b Block) Rows() (lo, hi int) {
	lo = b.index * b.span.BlockRows
	return b.span.Start + lo, b.span.Start + min(lo+b.span.BlockRows, b.span.Rows)
}

// Prepare divides an input into blocks, in order. It reads each partition that has several blocks
// once, to summarize them, and shares that with the helpers, as far as cores are free.
func (w *Worker) Prepare(in Input, helpers ...*Worker) (blocks []Block, err error) {
	defer pgerr.Catch(&err)
	var long []Block
	var longSpans []*block.Span
	for _, span := range w.cursor.Divide(in) {
		first := len(blocks)
		for index := range w.cursor.BlocksOf(span) {
			blocks = append(blocks, Block{span, index})
		}
		if len(blocks) > first+1 && w.cursor.Summaries() > 0 {
			w.cursor.Allocate(span)
			long, longSpans = append(long, blocks[first:]...), append(longSpans, span)
		}
	}
	if len(long) == 0 {
		return blocks, nil
	}
	workers, summaries := append([]*Worker{w}, helpers...), w.cursor.Summaries()
	share(workers, len(long), func(c *block.Cursor, i int) { c.Summarize(long[i].span, long[i].index) })
	share(workers, len(longSpans)*summaries, func(c *block.Cursor, i int) {
		c.Link(longSpans[i/summaries], i%summaries)
	})
	return blocks, nil
}

// share does n tasks on the workers, and aborts if one does.
func share(workers []*Worker, n int, do func(c *block.Cursor, task int)) {
	pgerr.Check(sched.For(workers[0].cursor.Context, n, len(workers), func(worker, task int) (err error) {
		defer pgerr.Catch(&err)
		do(workers[worker].cursor, task)
		return nil
	}))
}

// Counts describes the block that was evaluated last: how many partitions start in it, and how many
// calls met values, such as NaN, that their fastest loops do not take.
func (w *Worker) Counts() (partitions, fallbacks int) {
	return len(w.cursor.Parts) * block.Bit(w.cursor.Block == 0), w.cursor.Fallbacks
}

// Evaluate returns a column for each call of a window, over rows that are sorted by its keys.
func Evaluate(ctx context.Context, window Window, sorted *vector.Batch) (*vector.Batch, error) {
	plan, err := Compile(window)
	if err != nil {
		return nil, err
	}
	worker, out := plan.NewWorker(ctx, nil), new(vector.Batch)
	blocks, err := worker.Prepare(BatchInput(sorted))
	for i := 0; i < len(blocks) && err == nil; i++ {
		err = worker.Evaluate(blocks[i], func(lo, hi int, results []*vector.Vector) error {
			out.Append(&vector.Batch{Columns: results, Rows: hi - lo}, 0, hi-lo)
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	for len(out.Columns) < len(window.Calls) {
		out.Columns = append(out.Columns, vector.New(plan.calls[len(out.Columns)].resultKind()))
	}
	return out, nil
}

func (c *plannedCall) resultKind() vector.Kind {
	switch {
	case c.Site != nil:
		return c.Site.Result.Kind
	case c.window.algorithm == lookup:
		return c.Args[0].Type.Kind
	case c.window.kind == function.PercentRank || c.window.kind == function.CumeDist:
		return vector.Float
	}
	return vector.Int
}
