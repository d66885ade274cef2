package flow

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/invariants"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/internal/sched"
	"github.com/orieldb/oriel/internal/tuning"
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
	// Overflow takes the states and the values of aggregates that outgrow Memory. It may be nil.
	Overflow *overflow.Files
}

// Run is a temporary sequence of batches outside memory. Appends must not overlap each other;
// reads of batches already appended may be concurrent, and in any order.
type Run interface {
	// Append stores a copy of b as the next batch.
	Append(b *vector.Batch) error
	// Flush gives back the buffers and the file that appending holds, for a run that will not be read soon.
	Flush() error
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
var parallelRows = tuning.Size("flow.parallelRows", 1<<14, 1)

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

// ForEach runs n small tasks on the statement's workers, as sched.For does.
func (q *Query) ForEach(n int, do func(worker, task int) error) error {
	return sched.For(q.Context, n, q.Workers, do)
}

// errOvertaken stops a range once an earlier one has failed, whose error is the one to report.
var errOvertaken = errors.New("an earlier range of the input failed")

// Drain reads all of s, cut into the given number of contiguous ranges of parts. Each range goes into
// a sink of its own, so the sinks, taken in order, have seen the rows in order, and results do not
// depend on scheduling. There may be more ranges than workers: a worker that is idle takes the next.
func (q *Query) Drain(s *Source, ranges int, newSink func(index int) Emit) error {
	return q.DrainRanges(s, ranges, ranges, func(_, index int, read func(Emit) error) error {
		return read(newSink(index))
	})
}

// DrainRanges is Drain for a consumer that keeps buffers for each worker, or has work to do at the end
// of a range. consume calls read once. With s.Parts ranges, it suits one to which order does not matter.
func (q *Query) DrainRanges(
	s *Source, ranges, workers int, consume func(worker, index int, read func(Emit) error) error,
) error {
	readers := make([]Reader, max(min(workers, q.Workers), 1))
	var firstFailed atomic.Int64
	firstFailed.Store(int64(ranges))
	return sched.For(q.Context, ranges, len(readers), func(worker, index int) error {
		if readers[worker] == nil {
			readers[worker] = s.NewReader()
		}
		err := consume(worker, index, func(sink Emit) error {
			emit := func(b *vector.Batch) error {
				if firstFailed.Load() < int64(index) {
					return errOvertaken
				}
				if err := q.Err(); err != nil {
					return err
				}
				if invariants.Enabled {
					checkBatch(b)
				}
				return sink(b)
			}
			for part := s.Parts * index / ranges; part < s.Parts*(index+1)/ranges; part++ {
				if err := readers[worker](part, emit); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil && int64(index) < firstFailed.Load() {
			firstFailed.Store(int64(index))
		}
		return err
	})
}

// checkBatch asserts what Emit promises.
func checkBatch(b *vector.Batch) {
	invariants.Assert(b.Rows > 0, "an empty batch was emitted")
	for i, v := range b.Columns {
		if v == nil {
			continue
		}
		invariants.Assert(v.Len() == b.Rows, "column %d has %d of %d rows", i, v.Len(), b.Rows)
		invariants.Assert(!v.MayHaveNulls() || len(v.Nulls) == b.Rows, "column %d has a mask of another length", i)
		for row := 1; v.Constant && row < b.Rows; row++ {
			invariants.Assert(vector.Direction{}.Compare(v, 0, v, row) == 0, "column %d is not constant", i)
		}
	}
}
