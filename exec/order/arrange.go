package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// Sorted is the result of a sort: buckets of ascending keys, which can be loaded independently.
type Sorted struct {
	job  *job
	rows int

	// Either the rows are in memory,
	table   *table
	buckets []bucket
	// or they are in runs.
	merge *merge

	stores []*Store
}

// Arrange consumes and closes in, and returns its rows ready to be loaded in order.
func Arrange(q *flow.Query, in *flow.Source, spec Spec, stats *flow.Stats) (*Sorted, error) {
	s := &Sorted{job: newJob(q, spec, stats)}
	intakes := make([]intake, q.WorkersFor(in))
	for i := range intakes {
		intakes[i].collector = s.job.newCollector()
	}
	err := q.Drain(in, len(intakes), func(worker int) flow.Emit { return intakes[worker].take })
	in.Close()
	if slices.ContainsFunc(intakes, func(in intake) bool { return len(in.runs) > 0 }) {
		err = s.finishRuns(intakes, err)
	} else if err == nil {
		collectors := make([]*collector, len(intakes))
		for i := range intakes {
			collectors[i], s.rows = intakes[i].collector, s.rows+intakes[i].rows
		}
		err = s.arrange(collectors, s.job.workersFor(s.rows), s.rows <= smallRows)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	// Readers' buffers are needed whatever the budget says, but others should know of them.
	s.job.memory.TryReserve(min(s.rows, q.Workers*s.job.bucketRows) * (128 + 24*len(spec.Columns)))
	s.job.stats.PeakMemory.Add(s.job.memory.Peak())
	return s, nil
}

func (s *Sorted) arrange(collectors []*collector, workers int, small bool) (err error) {
	j := s.job
	if s.table, err = j.seal(collectors, workers); err != nil {
		return err
	}
	if !small {
		err = j.prune(s.table, s.rows, workers)
	}
	if err != nil || s.table.rows == 0 {
		return err
	}
	s.rows = s.table.rows
	all := bucket{pieces: s.table.pieces(), rows: s.rows}
	if all.keys, err = j.unsortedKeys(s.table, workers); err != nil {
		return err
	}
	if small && len(all.keys) > 0 {
		all.keys, all.small = s.table.keys, true
		s.buckets = []bucket{all}
		return nil
	}
	s.buckets, err = j.distribute(s.table, all, workers)
	return err
}

// finishRuns writes what is still in memory, unless collecting failed.
func (s *Sorted) finishRuns(intakes []intake, err error) error {
	if err == nil {
		err = s.job.q.ForEach(len(intakes), func(_, i int) error { return intakes[i].spill() })
	}
	s.merge = &merge{job: s.job}
	for _, in := range intakes {
		s.merge.runs = append(s.merge.runs, in.runs...)
	}
	for _, r := range s.merge.runs {
		s.rows += r.rows
	}
	if err == nil {
		s.merge.plan()
	}
	return err
}

// Rows returns the number of rows.
func (s *Sorted) Rows() int { return s.rows }

// Buckets returns the number of buckets.
func (s *Sorted) Buckets() int {
	if s.merge != nil {
		return len(s.merge.cuts) - 1
	}
	return len(s.buckets)
}

// Continues reports whether a bucket may begin in the middle of a group.
func (s *Sorted) Continues(bucket int) bool {
	if s.merge != nil {
		return s.merge.cuts[bucket].withinGroup
	}
	return s.buckets[bucket].continues
}

// Ranks returns a further column that can be wanted in place of a key: integers that are in its
// order, equal where it is, and much cheaper to load and to compare. Not every key has one.
func (s *Sorted) Ranks(key int) (column int, ok bool) {
	if s.merge != nil {
		return 0, false
	}
	column = s.table.keys[key].Column
	return column, column >= len(s.job.columns)
}

// NewLoader returns one worker's function to sort a bucket. The batch is valid until its next
// call, and may be empty. It has only the wanted columns, and nil for the others; nil wants all.
func (s *Sorted) NewLoader(wanted []bool) func(bucket int) (*vector.Batch, error) {
	l := newLoader(max(len(s.job.columns), len(wanted)), wanted)
	if s.merge != nil {
		return func(bucket int) (*vector.Batch, error) { return s.merge.load(l, bucket) }
	}
	return func(bucket int) (*vector.Batch, error) { return l.load(s.table, s.buckets[bucket]), s.job.q.Err() }
}

// Close gives back memory and runs.
func (s *Sorted) Close() {
	if s.table != nil {
		s.table.release()
	}
	if s.merge != nil {
		for _, r := range s.merge.runs {
			r.Close()
		}
	}
	for _, store := range s.stores {
		store.close()
	}
	s.table, s.merge, s.stores = nil, nil, nil
	s.job.memory.Close()
}

// intake is one worker's part of the input: the runs that it has written, and the rows since.
type intake struct {
	*collector
	runs []*run
	held int
}

func (in *intake) take(b *vector.Batch) error {
	for lo := 0; lo < b.Rows; lo += in.chunkRows {
		in.add(b, lo, min(lo+in.chunkRows, b.Rows))
		more := in.footprint() - in.held
		switch {
		case more <= 0:
		case in.tryHold(more):
			in.held += more
		case in.rows >= in.chunkRows || more > 32*in.chunkRows*len(in.columns):
			if err := in.spill(); err != nil {
				return err
			}
		}
	}
	return nil
}

// spill sorts the collected rows into a run.
func (in *intake) spill() error {
	if in.rows == 0 {
		return nil
	}
	j := in.job
	sorted := &Sorted{job: j, rows: in.rows}
	if err := sorted.arrange([]*collector{in.collector}, 1, false); err != nil {
		return err
	}
	file, err := j.q.NewRun()
	if err != nil {
		return err
	}
	r := &run{Run: file}
	in.runs = append(in.runs, r)
	if err := r.write(sorted); err != nil {
		return err
	}
	sorted.table.release()
	j.memory.Release(in.held)
	in.collector, in.held = j.newCollector(), 0
	return nil
}
