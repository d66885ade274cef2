package exec

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/vector"
)

// A hash table of millions of groups misses the cache for each row, and each worker has one, which must
// then be merged. Sorting the rows into buckets that fit the cache is several times quicker, so that is
// done where the planner expects many groups, and the first rows bear that out.

var (
	// leastSortedParts keeps the trial, which one worker makes, to a small share of the input.
	leastSortedParts = tuning.Size("exec.leastSortedParts", 8, 1)
	// A trial looks at up to mostTrialRows, and says nothing with fewer than leastTrialRows.
	leastTrialRows = tuning.Size("exec.leastTrialRows", 2048, 1)
)

const mostTrialRows = 1 << 16

// maySort reports whether groupBySort can serve the flattened input.
func (a *aggregation) maySort(in *flow.Source) bool {
	return a.node.MaySort && !in.Serial && in.Parts >= leastSortedParts
}

// trial reads the first part of in, and reports whether three in four of its rows have a key of their own.
// It takes over in, and returns a source of the same rows.
func (a *aggregation) trial(in *flow.Source) (_ *flow.Source, varied bool, _ error) {
	keys := len(a.node.Keys)
	table := hash.NewTable(a.flat[:keys])
	cursor, first := table.Cursor(), a.newSpool(a.stats)
	tried := 0
	err := in.NewReader()(0, func(b *vector.Batch) error {
		if tried < mostTrialRows {
			cursor.Add(b.Columns[:keys], b.Rows)
			tried += b.Rows
		}
		if err := a.Query.Err(); err != nil {
			return err
		}
		return first.add(b)
	})
	head, err := first.handOver(err)
	if err != nil {
		in.Close()
		return nil, false, err
	}
	// The parts stay as they were, and so do the ranges of the workers.
	same := &flow.Source{Parts: in.Parts, Rows: in.Rows, Release: in.Release, NewReader: func() flow.Reader {
		read := in.NewReader()
		return func(part int, emit flow.Emit) error {
			if part == 0 {
				return head.Each(emit)
			}
			return read(part, emit)
		}
	}}
	return alsoReleasing(same, head.Close), tried >= leastTrialRows && 4*table.Len() >= 3*tried, nil
}

// groupBySort takes over in. It yields a part for each bucket, with the groups that start in it.
// The rows of a group keep their order, so any aggregate gives what one worker would.
func (a *aggregation) groupBySort(in *flow.Source, set []int) (*flow.Source, error) {
	spec := order.Spec{Columns: a.flat, GroupKeys: len(set), Stable: true}
	for _, key := range set {
		spec.Keys = append(spec.Keys, order.Key{Column: a.originals[key]})
	}
	sorted, err := order.Arrange(a.Query, a.withoutRepeats(in), spec, a.stats)
	if err != nil {
		return nil, err
	}
	// The groups of a bucket come and go, and would add up to a peak that never was.
	unmeasured := *a
	unmeasured.stats = new(flow.Stats)
	newReader := func() flow.Reader {
		r := &bucketGrouper{aggregation: &unmeasured, set: set, sorted: sorted, load: a.newLoader(sorted)}
		return r.read
	}
	return &flow.Source{Parts: sorted.Buckets(), Rows: flow.UnknownRows, NewReader: newReader, Release: sorted.Close}, nil
}

// withoutRepeats takes over in, and leaves out the columns that repeat others, so that the sort moves each once.
func (a *aggregation) withoutRepeats(in *flow.Source) *flow.Source {
	out := in.Through(func() flow.Stage {
		once := vector.Batch{Columns: make([]*vector.Vector, len(a.flat))}
		return func(b *vector.Batch, emit flow.Emit) error {
			for _, original := range a.originals {
				once.Columns[original] = b.Columns[original]
			}
			once.Rows = b.Rows
			return emit(&once)
		}
	})
	out.Rows = in.Rows
	return out
}

// newLoader returns a function that sorts a bucket, and puts back what withoutRepeats has left out.
func (a *aggregation) newLoader(sorted *order.Sorted) func(bucket int) (*vector.Batch, error) {
	wanted := make([]bool, len(a.flat))
	for _, original := range a.originals {
		wanted[original] = true
	}
	load, whole := sorted.NewLoader(wanted), new(vector.Batch)
	return func(bucket int) (*vector.Batch, error) {
		b, err := load(bucket)
		if err != nil {
			return nil, err
		}
		whole.Columns, whole.Rows = pick(whole.Columns, b, a.originals), b.Rows
		return whole, nil
	}
}

// bucketGrouper is the buffers with which one worker groups sorted buckets.
type bucketGrouper struct {
	*aggregation
	set    []int
	sorted *order.Sorted
	load   func(bucket int) (*vector.Batch, error)
	// last has the key of one row, or no rows.
	last          vector.Batch
	starts        []bool
	firsts, slots []int32
}

// read emits the groups that start in a bucket. Text that repeats is in the bucket once, but in the states
// once for each row, so the groups are made a batch's bytes at a time.
func (r *bucketGrouper) read(bucket int, emit flow.Emit) error {
	b, err := r.loadOwnRows(bucket)
	for err == nil && b.Rows > 0 {
		end := b.Fit(0, b.Rows, vector.BatchBytes)
		r.noteLastKey(b.Slice(0, end))
		end += r.rowsOfLastKey(b.Slice(end, b.Rows))
		some, rest := b.Slice(0, end), b.Slice(end, b.Rows)
		g := r.newGroups(r.set, maxSpillDepth)
		err = r.add(g, some, r.admitRuns(g, some))
		if err == nil && rest.Rows == 0 {
			err = r.completeLastGroup(g, bucket)
		}
		if err != nil {
			g.close()
			return err
		}
		b, err = rest, r.finishInto(partialGroups{g}, emit)
	}
	return err
}

func (r *bucketGrouper) add(g *groups, b *vector.Batch, slots []int32) error {
	if err := g.addToCalls(b, slots); err != nil {
		return err
	}
	return g.account.must(g.footprint())
}

// loadOwnRows returns a bucket without the rows of a group that started in an earlier one.
func (r *bucketGrouper) loadOwnRows(bucket int) (*vector.Batch, error) {
	r.last.Reset()
	for earlier := bucket - 1; r.sorted.Continues(bucket) && earlier >= 0 && r.last.Rows == 0; earlier-- {
		b, err := r.load(earlier)
		if err != nil {
			return nil, err
		}
		r.noteLastKey(b)
	}
	b, err := r.load(bucket)
	if err != nil {
		return nil, err
	}
	return b.Slice(r.rowsOfLastKey(b), b.Rows), nil
}

// completeLastGroup adds the rows that the last group of a bucket, whose key is in r.last, has in later ones.
func (r *bucketGrouper) completeLastGroup(g *groups, bucket int) error {
	for later := bucket + 1; later < r.sorted.Buckets() && r.sorted.Continues(later); later++ {
		b, err := r.load(later)
		if err != nil {
			return err
		}
		rows := r.rowsOfLastKey(b)
		if rows > 0 {
			err = r.add(g, b.Slice(0, rows), sequence(rows, int32(g.keys.Len()-1), 0))
		}
		if err != nil || rows < b.Rows {
			return err
		}
	}
	return nil
}

func (r *bucketGrouper) keysOf(b *vector.Batch) *vector.Batch {
	return &vector.Batch{Columns: pick(nil, b, r.set), Rows: b.Rows}
}

func (r *bucketGrouper) noteLastKey(b *vector.Batch) {
	r.last.Reset()
	if b.Rows > 0 {
		r.last.Append(r.keysOf(b), b.Rows-1, b.Rows)
	}
}

// rowsOfLastKey returns how many of the first rows of b have the key in r.last.
func (r *bucketGrouper) rowsOfLastKey(b *vector.Batch) int {
	if r.last.Rows == 0 {
		return 0
	}
	var lastKey, rowKey vector.Vector
	return sort.Search(b.Rows, func(row int) bool {
		for i, key := range r.set {
			last := r.flat[key].Comparable(r.last.Columns[i], &lastKey)
			own := r.flat[key].Comparable(b.Columns[key].Slice(row, row+1), &rowKey)
			if (vector.Direction{}).Compare(last, 0, own, 0) != 0 {
				return true
			}
		}
		return false
	})
}

// admitRuns makes a group of each run of equal keys, and returns the slot of each row.
func (r *bucketGrouper) admitRuns(g *groups, b *vector.Batch) []int32 {
	keys := r.keysOf(b)
	if slices.ContainsFunc(keys.Columns, func(key *vector.Vector) bool { return key.Kind != vector.Int }) {
		return g.admit(keys)
	}
	r.starts = alloc.Resize(r.starts, b.Rows)
	clear(r.starts)
	for _, key := range keys.Columns {
		(&simd.Column{Words: key.Ints, Nulls: key.Nulls}).MarkChanges(r.starts)
	}
	r.starts[0] = true
	r.firsts, r.slots = alloc.Resize(r.firsts, b.Rows), alloc.Resize(r.slots, b.Rows)
	count := int32(0)
	for row, starts := range r.starts {
		r.firsts[count] = int32(row)
		if starts {
			count++
		}
		r.slots[row] = count - 1
	}
	g.appendGroups(keys, r.firsts[:count])
	return r.slots
}
