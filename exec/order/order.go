// Package order sorts rows. It is a part of the server, not an API.
//
// A sort has three steps. Workers collect the input into a table of words (table.go). The table
// is dealt into buckets of ascending keys, each small enough for the cache (distribute.go). And
// whoever reads a bucket sorts it (load.go), so the last step runs in the consumer's pipeline
// and its result is never written to main memory.
//
// Input beyond the memory budget is written as sorted runs. A bucket is then a range of keys
// cut out of every run (merge.go).
package order

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/sched"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Key is one sort key.
type Key struct {
	Column int
	vector.Direction
}

// Sort returns the rows of in, in the order of the keys; equal rows keep their order, unless
// there are few (ties.go). If limit is not negative, it returns that many at most.
// It consumes and closes in. stats may be nil.
func Sort(q *flow.Query, in *flow.Source, columns []*types.Type, keys []Key, limit int, stats *flow.Stats) (*flow.Source, error) {
	if limit >= 0 && limit <= topRows {
		return top(q, in, columns, keys, limit)
	}
	sorted, err := Arrange(q, in, Spec{Columns: columns, Keys: keys}, stats)
	if err != nil {
		return nil, err
	}
	out := &flow.Source{
		Parts: sorted.Buckets(), Rows: sorted.Rows(), Release: sorted.Close,
		NewReader: func() flow.Reader {
			load := sorted.NewLoader(nil)
			return func(part int, emit flow.Emit) error {
				b, err := load(part)
				if err != nil {
					return err
				}
				return flow.Split(b, emit)
			}
		},
	}
	if limit >= 0 && limit < out.Rows {
		return first(out, limit), nil
	}
	return out, nil
}

// Spec describes a sort.
type Spec struct {
	// Columns are the types of the input. A batch may have nil for a column that is all NULL.
	Columns []*types.Type
	Keys    []Key
	// Rows that agree on the first GroupKeys keys form a group, which stays in one bucket if it fits.
	GroupKeys int
	Best      Best
}

// Best allows a sort to drop the rows that are not among the first of their group. It keeps at
// least those that fewer than Rows others come before, on the first Keys keys after the group's.
// With Distinct, rows that tie count as one. The zero Best keeps all.
type Best struct {
	Rows, Keys int
	Distinct   bool
}

// job is what the steps of one sort share.
type job struct {
	q       *flow.Query
	columns []*types.Type
	keys    []Key
	stats   *flow.Stats
	memory  *memory.Budget

	groupKeys             int
	best                  Best
	chunkRows, bucketRows int
}

var (
	maxChunkRows  = tuning.Size("order.chunkRows", blockRows, 4)
	maxBucketRows = tuning.Size("order.bucketRows", blockRows/4, 2)
)

func newJob(q *flow.Query, spec Spec, stats *flow.Stats) *job {
	if stats == nil {
		stats = new(flow.Stats)
	}
	// A worker's buffers cannot spill, so they are kept to a small part of the budget.
	affordable := q.Memory.Limit() / int64(256*max(len(spec.Columns), 1)*max(q.Workers, 1))
	chunkRows := min(1<<(bits.Len64(uint64(max(affordable, 256)))-1), maxChunkRows)
	return &job{
		q: q, columns: spec.Columns, keys: spec.Keys, stats: stats, memory: q.Memory.Child(),
		groupKeys: spec.GroupKeys, best: spec.Best,
		chunkRows: chunkRows, bucketRows: min(chunkRows, maxBucketRows),
	}
}

// forEach does n tasks, each worker taking the next when it is free.
func (j *job) forEach(n, workers int, do func(worker, task int) error) error {
	return sched.For(j.q.Context, n, workers, do)
}

// forStripes works on n items in stripes of a chunk's height.
func (j *job) forStripes(n, workers int, do func(stripe, lo, hi int)) error {
	return j.forEach(j.stripes(n), workers, func(_, stripe int) error {
		do(stripe, stripe*j.chunkRows, min((stripe+1)*j.chunkRows, n))
		return nil
	})
}

func (j *job) stripes(n int) int { return (n + j.chunkRows - 1) / j.chunkRows }

// workersFor returns how many workers should share work on so many rows.
func (j *job) workersFor(rows int) int { return max(min(j.q.Workers, rows/(2*j.bucketRows)), 1) }

// tryHold reserves n more bytes, unless that would leave less free than the sort then holds:
// the operators above it need room too.
func (j *job) tryHold(n int) bool {
	return j.memory.Available() >= j.memory.Used()+2*int64(n) && j.memory.TryReserve(n)
}
