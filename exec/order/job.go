package order

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/sched"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/types"
)

// job is what the steps of one sort share. It does not change once it is made.
type job struct {
	q      *flow.Query
	stats  *flow.Stats
	memory *memory.Budget

	columns   []*types.Type
	keys      []Key
	groupKeys int

	// chunkRows is the height of a full chunk, and a power of two.
	chunkRows int
	// bucketRows and bucketBytes are the intended size of a bucket. The bytes are those of its text.
	bucketRows, bucketBytes int
}

var (
	maxChunkRows = tuning.Size("order.chunkRows", blockRows, 4)
	// maxBucketRows lets a bucket's words, and their copy in a counting pass, fit a cache of 512 kB.
	maxBucketRows = tuning.Size("order.bucketRows", blockRows/4, 2)
)

const (
	minChunkRows   = 256
	maxBucketBytes = 4 << 20
)

func newJob(q *flow.Query, spec Spec, stats *flow.Stats) *job {
	if stats == nil {
		stats = new(flow.Stats)
	}
	// Workers' buffers cannot spill. So a chunk for each worker, at 8 bytes a value, is kept to 1/32
	// of the budget. A bucket's text gets half of that, as a bucket can be several times its size.
	share := int(q.Memory.Limit()) / 32 / max(q.Workers, 1)
	affordableRows := max(share/8/max(len(spec.Columns), 1), minChunkRows)
	chunkRows := min(1<<(bits.Len(uint(affordableRows))-1), maxChunkRows)
	return &job{
		q: q, stats: stats, memory: q.Memory.Child(),
		columns: spec.Columns, keys: spec.Keys, groupKeys: spec.GroupKeys,
		chunkRows:   chunkRows,
		bucketRows:  min(chunkRows, maxBucketRows),
		bucketBytes: min(max(share/2, 64*minChunkRows), maxBucketBytes),
	}
}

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

// workersFor returns how many workers should share work on so many rows: two buckets each, at least.
func (j *job) workersFor(rows int) int { return max(min(j.q.Workers, rows/(2*j.bucketRows)), 1) }

// tryHold reserves n more bytes, unless that would leave less free than the sort then holds:
// the operators above it need room too.
func (j *job) tryHold(n int) bool {
	return j.memory.Available() >= j.memory.Used()+2*int64(n) && j.memory.TryReserve(n)
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
