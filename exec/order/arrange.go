package order

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// Sorted is the result of a sort: buckets of ascending keys, which can be loaded independently.
type Sorted struct {
	job  *job
	rows int
	// rowBytes is the average of what wideBytes counts in a row.
	rowBytes int

	// Either the rows are in memory,
	table   *table
	buckets []bucket
	// or they are in runs.
	merge *merge

	stores []*Store
}

// Arrange consumes and closes in, and returns its rows ready to be loaded in order.
func Arrange(q *flow.Query, in *flow.Source, spec Spec, stats *flow.Stats) (*Sorted, error) {
	j := newJob(q, spec, stats)
	s := &Sorted{job: j}
	input := j.newIntake(in, spec)
	err := input.drain(in)
	in.Close()
	s.rowBytes = input.rowBytes()
	if input.spilled.Load() {
		err = s.arrangeRuns(input, err)
	} else if err == nil {
		err = s.arrangeTable(input, !spec.Stable && input.rowsSeen() <= smallRows)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	// Readers' buffers are needed whatever the budget says, but others should know of them.
	// For each row, sorting and frames take about 128 bytes, and each column three copies.
	j.memory.TryReserve(min(s.rows, q.Workers*j.bucketRows) * (128 + 3*8*len(spec.Columns)))
	j.stats.PeakMemory.Add(j.memory.Peak())
	return s, nil
}

func (s *Sorted) arrangeTable(input *intake, small bool) (err error) {
	collectors := make([]*collector, len(input.shares))
	for i, share := range input.shares {
		collectors[i] = share.collector
		s.rows += share.rows
	}
	workers := s.job.workersFor(s.rows)
	s.table, err = s.job.seal(collectors, workers)
	if err == nil {
		s.buckets, err = s.job.bucketsOf(s.table, workers, small)
	}
	return err
}

// arrangeRuns writes what is still in memory, unless collecting failed with err.
func (s *Sorted) arrangeRuns(input *intake, err error) error {
	if err == nil {
		err = s.job.q.ForEach(len(input.shares), func(_, i int) error { return input.shares[i].spill() })
	}
	s.merge = &merge{job: s.job}
	for _, share := range input.shares {
		s.merge.runs = append(s.merge.runs, share.runs...)
	}
	if err == nil {
		err = s.merge.reduceRuns()
	}
	if err != nil {
		return err
	}
	for _, r := range s.merge.runs {
		s.rows += r.rows
	}
	s.merge.plan()
	return nil
}

// Rows returns the number of rows.
func (s *Sorted) Rows() int { return s.rows }

// RowBytes returns the average length of the text in a row of the input, or less if that is short.
// It does not depend on workers or memory.
func (s *Sorted) RowBytes() int { return s.rowBytes }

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

// Ranks returns a further column that can be wanted in place of a key, and is much cheaper to load
// and to compare: integers that, among rows that agree on the keys before, are equal where the key is.
// Not every key has one.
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
		s.table = nil
	}
	if s.merge != nil {
		s.merge.close()
		s.merge = nil
	}
	for _, store := range s.stores {
		store.close()
	}
	s.stores = nil
	s.job.memory.Close()
}
