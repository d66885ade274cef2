package order

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// intake takes in the rows of a sort. The input is cut into ranges, each of which fills a share.
// The shares, and the runs of each, are in the order of arrival, which is what keeps the sort stable.
type intake struct {
	*job
	shares  []*share
	workers int
	// spilled says that some share has written a run, so that in the end all must.
	spilled atomic.Bool

	// complete lists shares whose range has ended, and whose rows are still in memory.
	// Whoever takes one off the list, under mu, may spill it.
	mu       sync.Mutex
	complete []*share
}

// share is one range of the input: the runs that were written of it, and the rows since.
type share struct {
	*collector
	runs []*run
	// held is the bytes reserved for the collector.
	held int
	// filter is nil unless rows can be dropped.
	filter *topFilter
	// seen counts all rows of the range, and seenBytes their wideBytes.
	seen, seenBytes int
}

// rangesPerWorker lets a worker that is slowed down leave some of its part to the others.
const rangesPerWorker = 8

func (j *job) newIntake(source *flow.Source, spec Spec) *intake {
	in := &intake{job: j, workers: j.q.WorkersFor(source)}
	// Dictionaries and top-k filters learn as they go, and each range would start afresh.
	learns := spec.Top.K > 0 || slices.ContainsFunc(j.columns, func(t *types.Type) bool {
		return t.Kind == vector.Bytes || t.Kind == vector.Interval
	})
	ranges := in.workers
	if ranges > 1 && !learns {
		ranges = min(rangesPerWorker*in.workers, source.Parts)
	}
	for range ranges {
		in.shares = append(in.shares, &share{
			collector: j.newCollector(),
			filter:    j.newTopFilter(spec, source.Rows/ranges),
		})
	}
	return in
}

func (in *intake) drain(source *flow.Source) error {
	var abandoned atomic.Bool
	err := in.q.DrainRanges(source, len(in.shares), in.workers, func(_, index int, read func(flow.Emit) error) error {
		s := in.shares[index]
		collect := func(b *vector.Batch) error { return in.collect(s, b) }
		err := read(func(b *vector.Batch) error {
			s.seen += b.Rows
			s.seenBytes += wideBytes(b, 0, b.Rows)
			if s.filter == nil {
				return collect(b)
			}
			if s.filter.offer(b) {
				return nil
			}
			abandoned.Store(true)
			return s.flushFilter(collect)
		})
		if err == nil && s.filter != nil {
			s.filter.finish()
			err = s.flushFilter(collect)
		}
		if err != nil {
			return err
		}
		in.mu.Lock()
		defer in.mu.Unlock()
		in.complete = append(in.complete, s)
		return nil
	})
	in.stats.Fallbacks.Add(int64(bit(abandoned.Load())))
	return err
}

// flushFilter passes on the rows that the filter holds, and ends its use.
func (s *share) flushFilter(collect flow.Emit) error {
	filter := s.filter
	s.filter = nil
	filter.release()
	return flow.Split(&filter.candidates, collect)
}

func (in *intake) rowsSeen() int {
	rows := 0
	for _, s := range in.shares {
		rows += s.seen
	}
	return rows
}

func (in *intake) rowBytes() int {
	total := 0
	for _, s := range in.shares {
		total += s.seenBytes
	}
	return total / max(in.rowsSeen(), 1)
}

// wideBytes returns the length of the text in rows [lo, hi). It leaves out the columns whose values
// are short, which it can often tell without a look at each row.
func wideBytes(b *vector.Batch, lo, hi int) int {
	const short = 32
	total := 0
	for _, v := range b.Columns {
		if v.VariableBytesAtMost(lo, hi) > short*(hi-lo) {
			total += v.VariableBytes(lo, hi)
		}
	}
	return total
}

func (in *intake) collect(s *share, b *vector.Batch) error {
	for lo := 0; lo < b.Rows; {
		hi := b.Fit(lo, min(lo+in.chunkRows, b.Rows), vector.BatchBytes)
		s.add(b, lo, hi)
		if err := in.reserve(s); err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

// reserve pays for what a share has collected, and spills if it cannot.
func (in *intake) reserve(s *share) error {
	more := s.footprint() - s.held
	for more > 0 && !in.tryHold(more) {
		// A run of less than a chunk costs more memory than it frees, so that much may go unpaid.
		if s.rows < in.chunkRows && more <= 32*in.chunkRows*len(in.columns) {
			return nil
		}
		in.spilled.Store(true)
		other := in.takeComplete()
		if other == nil {
			return s.spill()
		}
		if err := other.spill(); err != nil {
			return err
		}
	}
	s.held += max(more, 0)
	return nil
}

func (in *intake) takeComplete() *share {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.complete) == 0 {
		return nil
	}
	s := in.complete[0]
	in.complete = in.complete[1:]
	return s
}

// spill sorts the collected rows into a run.
func (s *share) spill() error {
	if s.rows == 0 {
		return nil
	}
	j := s.job
	t, err := j.seal([]*collector{s.collector}, 1)
	if err != nil {
		return err
	}
	defer t.release()
	buckets, err := j.bucketsOf(t, 1, false)
	if err != nil {
		return err
	}
	r, err := j.newRun()
	if err != nil {
		return err
	}
	s.runs = append(s.runs, r)
	if err := r.writeTable(t, buckets); err != nil {
		return err
	}
	j.memory.Release(s.held)
	s.collector, s.held = j.newCollector(), 0
	return nil
}
