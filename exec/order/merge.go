package order

import (
	"sort"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/sql/vector"
)

// run is sorted rows outside memory.
type run struct {
	flow.Run
	rows int
	// present lists the columns that were written; the others are all NULL.
	present []int
	// varied lists those whose strings seldom repeat within a bucket.
	varied []int
	// fences holds the keys of the first row of each batch.
	fences vector.Batch
}

func (r *run) write(s *Sorted) error {
	j := s.job
	wanted := make([]bool, len(j.columns))
	for c := range wanted {
		if wanted[c] = !s.table.forms[c].absent; wanted[c] {
			r.present = append(r.present, c)
		}
		if f := &s.table.forms[c]; f.kind == vector.Bytes && (f.loose || f.ranks == 0 && f.len() > j.bucketRows) {
			r.varied = append(r.varied, c)
		}
	}
	load := s.NewLoader(wanted)
	for n := range s.buckets {
		b, err := load(n)
		if err != nil {
			return err
		}
		batches := (b.Rows-1)/j.runBatchRows() + 1
		for i := range batches {
			lo, hi := b.Rows*i/batches, b.Rows*(i+1)/batches
			part := vector.Batch{Rows: hi - lo}
			for _, c := range r.present {
				part.Columns = append(part.Columns, b.Columns[c].Slice(lo, hi))
			}
			if err := r.Append(&part); err != nil {
				return err
			}
			r.fences.Append(j.keysOf(b, lo), 0, 1)
		}
	}
	r.rows = s.rows
	j.stats.SpilledBytes.Add(r.Size())
	return nil
}

func (j *job) runBatchRows() int { return min(j.bucketRows/2, vector.BatchRows) }

// keysOf returns the keys of one row, in the form in which they compare.
func (j *job) keysOf(b *vector.Batch, row int) *vector.Batch {
	keys := &vector.Batch{Rows: 1, Columns: make([]*vector.Vector, len(j.keys))}
	for i, key := range j.keys {
		keys.Columns[i] = j.columns[key.Column].Comparable(b.Columns[key.Column].Slice(row, row+1), new(vector.Vector))
	}
	return keys
}

// compareKeys orders two rows of keys by the first n of them.
func (j *job) compareKeys(n int, a *vector.Batch, i int, b *vector.Batch, k int) int {
	for c, key := range j.keys[:n] {
		if order := key.Compare(a.Columns[c], i, b.Columns[c], k); order != 0 {
			return order
		}
	}
	return 0
}

// merge cuts runs into buckets. Sorting a bucket afresh is quicker than merging it through a heap,
// and lets workers take buckets independently.
type merge struct {
	*job
	runs   []*run
	fences vector.Batch
	cuts   []cut
}

// cut is a border between buckets. It lies just before the first row of a batch, or, unless it
// is withinGroup, before the first row of that row's group.
type cut struct {
	// fence is the row in merge.fences, or -1 at either end.
	fence, run  int
	withinGroup bool
	// batches[r] is the number of batches of run r that start before the cut.
	batches []int
}

func (m *merge) plan() {
	var runOf []int
	for n, r := range m.runs {
		m.fences.Append(&r.fences, 0, r.fences.Rows)
		for range r.fences.Rows {
			runOf = append(runOf, n)
		}
		r.fences = vector.Batch{}
	}
	var sorter radix.Sorter
	keys := make([]radix.Key, len(m.keys))
	for i, key := range m.keys {
		keys[i] = sorter.KeyOf(m.fences.Columns[i], key.Direction)
	}
	order := sorter.Sort(keys, m.fences.Rows)
	groupEnd := func(at int) int {
		group := keys[:m.groupKeys]
		return at + sort.Search(len(order)-at, func(i int) bool {
			return radix.Compare(group, int(order[at]), group, int(order[at+i])) != 0
		})
	}

	// A cut makes one batch of each run be read twice, so cuts are kept further apart than that.
	step := max(2*len(m.runs), 4*m.bucketRows/m.runBatchRows())
	passed := make([]int, len(m.runs))
	m.cuts = []cut{{fence: -1, batches: make([]int, len(m.runs))}}
	last, groupStart, nextGroup := 0, 0, 0
	for at, fence := range order {
		if at == nextGroup {
			groupStart, nextGroup = at, groupEnd(at)
		}
		large := nextGroup-groupStart > step
		atBorder := at == groupStart && at > 0 && (at-last >= step || large || m.cuts[len(m.cuts)-1].withinGroup)
		if atBorder || large && at-last >= step {
			batches := append([]int(nil), passed...)
			m.cuts, last = append(m.cuts, cut{int(fence), runOf[fence], !atBorder, batches}), at
		}
		passed[runOf[fence]]++
	}
	m.cuts = append(m.cuts, cut{fence: -1, batches: passed})
}

// rowsBefore returns how many rows of a run's last batch to start before a cut lie before it.
func (m *merge) rowsBefore(c cut, run int, b *vector.Batch) int {
	keys, tiesBefore := m.groupKeys, false
	if c.withinGroup {
		keys, tiesBefore = len(m.keys), run <= c.run
	}
	return sort.Search(b.Rows, func(row int) bool {
		order := m.compareKeys(keys, m.keysOf(b, row), 0, &m.fences, c.fence)
		return order > 0 || order == 0 && !tiesBefore
	})
}

func (m *merge) load(l *loader, n int) (*vector.Batch, error) {
	from, to := m.cuts[n], m.cuts[n+1]
	c := m.newCollector()
	for _, column := range m.runs[0].varied {
		c.loosen(column)
	}
	b := &vector.Batch{Columns: make([]*vector.Vector, len(m.columns))}
	for i, r := range m.runs {
		clear(b.Columns)
		for index := max(from.batches[i]-1, 0); index < to.batches[i]; index++ {
			stored, err := r.Read(index)
			if err != nil {
				return nil, err
			}
			for at, column := range r.present {
				b.Columns[column] = stored.Columns[at]
			}
			b.Rows = stored.Rows
			lo, hi := 0, b.Rows
			if index < from.batches[i] {
				lo = m.rowsBefore(from, i, b)
			}
			if index == to.batches[i]-1 && to.fence >= 0 {
				hi = m.rowsBefore(to, i, b)
			}
			c.add(b, lo, hi)
		}
	}
	if c.rows == 0 {
		return new(vector.Batch), nil
	}
	t, err := m.seal([]*collector{c}, 1)
	if err != nil {
		return nil, err
	}
	// With a key to sort by, the loader copies every column and the table can go.
	if len(t.keys) > 0 {
		defer t.release()
	}
	return l.load(t, bucket{pieces: t.pieces(), rows: t.rows, keys: t.keys}), m.q.Err()
}
