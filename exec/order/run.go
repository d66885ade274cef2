package order

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// run is sorted rows outside memory.
type run struct {
	*job
	file flow.Run
	rows int
	// present marks the columns that are written; the others are all NULL.
	present []bool
	// varied marks those whose strings seldom repeat within a bucket, or are very long.
	varied []bool
	// fences holds the keys of the first row of each batch, and held is the memory reserved for them.
	fences vector.Batch
	held   int
	// bytes is the size of all batches, once they are read.
	bytes int
}

func (j *job) newRun() (*run, error) {
	file, err := j.q.NewRun()
	return &run{job: j, file: file, present: make([]bool, len(j.columns)), varied: make([]bool, len(j.columns))}, err
}

func (r *run) close() {
	r.file.Close()
	r.memory.Release(r.held)
}

func (j *job) runBatchRows() int { return min(j.bucketRows/2, vector.BatchRows) }

// longEntry is the mean length from which a merge makes no dictionary, which would hold a bucket's text thrice.
const longEntry = 4 << 10

func (r *run) writeTable(t *table, buckets []bucket) error {
	for c := range r.columns {
		e := &t.encodings[c]
		r.present[c] = !e.absent
		many := e.ranks == 0 && e.entries.Len() > r.bucketRows
		r.varied[c] = e.kind == vector.Bytes && (e.inArena || many || len(e.entries.Data) > longEntry*e.entries.Len())
	}
	l := newLoader(len(r.columns), r.present)
	for _, b := range buckets {
		if err := r.write(l.load(t, b)); err != nil {
			return err
		}
	}
	return r.file.Flush()
}

// write appends sorted rows. b has the columns that are present, and nil for the others.
func (r *run) write(b *vector.Batch) error {
	before := r.file.Size()
	for lo := 0; lo < b.Rows; {
		fence := r.keysOf(b, lo)
		r.fences.Append(fence, 0, 1)
		// Batches of equal height leave no short one at the end.
		batches := (b.Rows-lo-1)/r.runBatchRows() + 1
		// A merge holds a few batches of every run, so they are small; but it also holds every fence,
		// so a batch is at least 16 times as large as its own.
		limit := max(r.bucketBytes/8, min(16*fence.VariableBytes(0, 1), 4*vector.BatchBytes))
		hi := b.Fit(lo, lo+(b.Rows-lo)/batches, limit)
		part := vector.Batch{Rows: hi - lo}
		for _, v := range b.Columns {
			if v != nil {
				part.Columns = append(part.Columns, v.Slice(lo, hi))
			}
		}
		if err := r.file.Append(&part); err != nil {
			return err
		}
		r.bytes += 8*part.Rows*len(part.Columns) + part.VariableBytes(0, part.Rows)
		lo = hi
	}
	r.rows += b.Rows
	r.stats.SpilledBytes.Add(r.file.Size() - before)
	// Fences of short keys are a few thousandths of the rows, and must not make a sort fail.
	if size := r.fences.VariableBytes(0, r.fences.Rows); size > max(r.held, r.bucketBytes) {
		if err := r.memory.Reserve(size - r.held); err != nil {
			return err
		}
		r.held = size
	}
	return r.q.Err()
}

// read sets b to one batch, with nil for the columns that are not present.
func (r *run) read(index int, b *vector.Batch) error {
	stored, err := r.file.Read(index)
	if err != nil {
		return err
	}
	next := 0
	for c, present := range r.present {
		b.Columns[c] = nil
		if present {
			b.Columns[c] = stored.Columns[next]
			next++
		}
	}
	b.Rows = stored.Rows
	return nil
}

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
