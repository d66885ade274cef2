package flow

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Query is what all operators of one running statement share.
type Query struct {
	// Context ends on cancel, timeout, disconnect and shutdown, with the error to report as its cause.
	Context context.Context
	Env     *types.Env
	// Workers is the most goroutines that an operator may keep busy.
	Workers int
	// Memory is closed with the statement.
	Memory *memory.Budget
	// NewRun starts a temporary run. Runs that are left open go away with the statement.
	NewRun func() (Run, error)
}

// Run is a temporary sequence of batches outside memory. Appends must not overlap each other;
// reads of batches already appended may be concurrent, and in any order.
type Run interface {
	// Append stores a copy of b as the next batch.
	Append(b *vector.Batch) error
	// Len returns the number of batches.
	Len() int
	// Read returns a batch, which the caller may keep but not change.
	Read(index int) (*vector.Batch, error)
	// Size returns the bytes written.
	Size() int64
	// Close deletes the run.
	Close()
}

// Stats is what an operator adds to its line in EXPLAIN ANALYZE.
type Stats struct {
	Partitions, Fallbacks, PeakMemory, SpilledBytes atomic.Int64
}

// Err returns why the statement must stop, or nil. Every loop that can run long calls it.
func (q *Query) Err() error {
	if q.Context.Err() == nil {
		return nil
	}
	return context.Cause(q.Context)
}

// parallelRows is the size from which a second worker repays its start.
var parallelRows = tuning.Size("flow.parallelRows", 1<<16, 1)

// WorkersFor returns how many workers should read s. A small query starts no goroutine.
func (q *Query) WorkersFor(s *Source) int {
	small := s.Rows < parallelRows
	if s.Rows == UnknownRows {
		small = s.Parts < 4
	}
	if small || s.Serial {
		return 1
	}
	return max(min(q.Workers, s.Parts), 1)
}

// Parallel runs work(0) to work(n-1) at once, the first on the calling goroutine, and waits for all.
// It returns the error of the lowest worker that failed; a panic becomes an error.
func Parallel(n int, work func(worker int) error) error {
	if n == 1 {
		return work(0)
	}
	errs := make([]error, n)
	run := func(worker int) {
		defer func() {
			if value := recover(); value != nil {
				errs[worker] = pgerr.Recovered(value)
			}
		}()
		errs[worker] = work(worker)
	}
	var group sync.WaitGroup
	for worker := 1; worker < n; worker++ {
		group.Go(func() { run(worker) })
	}
	run(0)
	group.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Drain reads all of s with the given number of workers. Each reads one contiguous range of parts
// into its own sink, so the sinks, taken in order, have seen the rows in order, and results do not
// depend on scheduling.
func (q *Query) Drain(s *Source, workers int, newSink func(worker int) Emit) error {
	var failed atomic.Bool
	return Parallel(workers, func(worker int) error {
		read, sink := s.NewReader(), newSink(worker)
		emit := func(b *vector.Batch) error {
			if err := q.Err(); err != nil {
				return err
			}
			return sink(b)
		}
		for part := s.Parts * worker / workers; part < s.Parts*(worker+1)/workers && !failed.Load(); part++ {
			if err := read(part, emit); err != nil {
				failed.Store(true)
				return err
			}
		}
		return nil
	})
}
