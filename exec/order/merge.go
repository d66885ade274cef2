package order

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/vector"
)

// merge cuts runs into buckets. Sorting a bucket afresh is quicker than merging it through a heap,
// and lets workers take buckets independently. Equal rows come out in the order of their runs.
type merge struct {
	*job
	runs []*run
	// fences has those of all runs, one run after another.
	fences vector.Batch
	cuts   []cut
}

// cut is a border between buckets. It lies just before the first row of a batch, or, unless it
// is withinGroup, before the first row of that row's group.
type cut struct {
	// fence is that batch's row in merge.fences, or -1 at either end, and run its run.
	fence, run  int
	withinGroup bool
	// batches[r] is the number of batches of run r that start before the cut.
	batches []int
}

func (m *merge) close() {
	for _, r := range m.runs {
		r.close()
	}
}

var maxFanIn = tuning.Size("order.maxFanIn", 1024, 2)

// fanIn returns how many runs can be merged at once. A bucket has about three batches of each,
// which its worker holds twice, and all workers together should stay within 3/8 of the budget.
func (m *merge) fanIn() int {
	bytes, batches := 0, 0
	for _, r := range m.runs {
		bytes += r.bytes
		batches += r.fences.Rows
	}
	affordable := int(m.memory.Limit()) / 16 / max(m.q.Workers, 1) / (bytes/batches + 1)
	return min(max(affordable, 2), maxFanIn)
}

// reduceRuns merges neighbouring runs into longer ones, until they are few enough for one merge.
func (m *merge) reduceRuns() error {
	for fanIn := m.fanIn(); len(m.runs) > fanIn; {
		groups := slices.Collect(slices.Chunk(m.runs, min((len(m.runs)-1)/fanIn+1, fanIn)))
		err := m.q.ForEach(len(groups), func(_, i int) error {
			inputs := merge{job: m.job, runs: groups[i]}
			merged, err := inputs.intoOneRun()
			if err == nil {
				inputs.close()
				groups[i] = []*run{merged}
			}
			return err
		})
		m.runs = slices.Concat(groups...)
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *merge) intoOneRun() (*run, error) {
	merged, err := m.newRun()
	if err != nil {
		return nil, err
	}
	for _, r := range m.runs {
		for c := range m.columns {
			merged.present[c] = merged.present[c] || r.present[c]
			merged.varied[c] = merged.varied[c] || r.varied[c]
		}
	}
	m.plan()
	l := newLoader(len(m.columns), merged.present)
	for n := range len(m.cuts) - 1 {
		b, err := m.load(l, n)
		if err == nil {
			err = merged.write(b)
		}
		if err != nil {
			merged.close()
			return nil, err
		}
	}
	if err := merged.file.Flush(); err != nil {
		merged.close()
		return nil, err
	}
	return merged, nil
}

// plan chooses the cuts, from the order of the fences alone.
func (m *merge) plan() {
	var runOf []int
	for n, r := range m.runs {
		m.fences.Append(&r.fences, 0, r.fences.Rows)
		runOf = append(runOf, slices.Repeat([]int{n}, r.fences.Rows)...)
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

	// step is the batches in a bucket. A cut makes one batch of each run be read twice, so it is at
	// least two for each run. With few runs it is as many as make four buckets' rows, or their bytes.
	step := max(2*len(m.runs), min(4*m.bucketRows/m.runBatchRows(), m.batchesIn(4*m.bucketBytes)))
	passed := make([]int, len(m.runs))
	m.cuts = []cut{{fence: -1, batches: make([]int, len(m.runs))}}
	// The fences of the current group are [groupStart, nextGroup) of the order.
	var lastCut, groupStart, nextGroup int
	for at, fence := range order {
		if at == nextGroup {
			groupStart, nextGroup = at, groupEnd(at)
		}
		full, large := at-lastCut >= step, nextGroup-groupStart > step
		// A group that needs several buckets gets a cut on either side, to share none with others.
		atBorder := at == groupStart && at > 0 && (full || large || m.cuts[len(m.cuts)-1].withinGroup)
		if atBorder || large && full {
			m.cuts = append(m.cuts, cut{int(fence), runOf[fence], !atBorder, slices.Clone(passed)})
			lastCut = at
		}
		passed[runOf[fence]]++
	}
	m.cuts = append(m.cuts, cut{fence: -1, batches: passed})
}

// batchesIn returns how many average batches have so many bytes.
func (m *merge) batchesIn(bytes int) int {
	total := 0
	for _, r := range m.runs {
		total += r.bytes
	}
	return bytes / (total/m.fences.Rows + 1)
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

// load reads the rows between two cuts, and sorts them.
func (m *merge) load(l *loader, n int) (*vector.Batch, error) {
	from, to := m.cuts[n], m.cuts[n+1]
	c := m.newCollector()
	for column, varied := range m.runs[0].varied {
		if varied {
			c.moveToArena(column)
		}
	}
	b := &vector.Batch{Columns: make([]*vector.Vector, len(m.columns))}
	for i, r := range m.runs {
		for index := max(from.batches[i]-1, 0); index < to.batches[i]; index++ {
			if err := r.read(index, b); err != nil {
				return nil, err
			}
			lo, hi := 0, b.Rows
			if index < from.batches[i] {
				lo = m.rowsBefore(from, i, b)
			}
			if index == to.batches[i]-1 && to.fence >= 0 {
				hi = m.rowsBefore(to, i, b)
			}
			c.add(b, lo, hi)
		}
		if err := m.q.Err(); err != nil {
			return nil, err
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
	return l.load(t, bucket{pieces: t.pieces(), rows: t.rows, keys: t.keys}), nil
}
