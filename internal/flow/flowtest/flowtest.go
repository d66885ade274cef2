// Package flowtest runs operators in tests, without a server. It is a part of the server, not an API.
package flowtest

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// NewQuery returns a query whose runs stay in memory. The test fails if it leaves one open,
// or memory reserved.
func NewQuery(t testing.TB, workers int, memoryLimit int64) *flow.Query {
	var open atomic.Int64
	q := &flow.Query{Context: t.Context(), Env: new(types.Env), Workers: workers, Memory: memory.NewBudget(memoryLimit)}
	q.NewRun = func() (flow.Run, error) {
		open.Add(1)
		return &run{open: &open}, nil
	}
	t.Cleanup(func() {
		if open.Load() != 0 || q.Memory.Used() != 0 {
			t.Errorf("%d runs and %d bytes were not released", open.Load(), q.Memory.Used())
		}
	})
	return q
}

type run struct {
	open    *atomic.Int64
	mu      sync.Mutex
	batches []*vector.Batch
	size    int64
}

func (r *run) Append(b *vector.Batch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	b = b.Clone()
	r.batches, r.size = append(r.batches, b), r.size+int64(b.Footprint())
	return nil
}

func (r *run) Read(index int) (*vector.Batch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.batches[index], nil
}

func (r *run) Flush() error { return nil }
func (r *run) Len() int     { return len(r.batches) }
func (r *run) Size() int64  { return r.size }
func (r *run) Close()       { r.open.Add(-1) }

// Source yields b in parts of the given height, every other one with a dictionary for its text.
// It does not tell its size, so even a small one is read by several workers.
func Source(b *vector.Batch, height int) *flow.Source {
	var parts []*vector.Batch
	for lo := 0; lo < b.Rows; lo += height {
		part := b.Slice(lo, min(lo+height, b.Rows)).Clone()
		for i, v := range part.Columns {
			if v.Kind == vector.Bytes && len(parts)%2 == 1 {
				part.Columns[i] = withDictionary(v)
			}
		}
		parts = append(parts, part)
	}
	s := flow.OfBatches(parts...)
	s.Rows = flow.UnknownRows
	return s
}

func withDictionary(v *vector.Vector) *vector.Vector {
	entries := vector.New(vector.Bytes)
	codes := map[string]int32{}
	rows := make([]int32, v.Len())
	for row := range rows {
		if _, known := codes[v.Text(row)]; !known {
			codes[v.Text(row)] = int32(entries.Len())
			entries.AppendBytes(v.Bytes(row))
		}
		rows[row] = codes[v.Text(row)]
	}
	coded := new(vector.Vector)
	coded.Gather(entries, rows)
	coded.SetNulls(v.Nulls)
	return coded
}

// Collect reads all of s, on all the query's workers, and closes it.
func Collect(q *flow.Query, s *flow.Source) (*vector.Batch, error) {
	defer s.Close()
	parts := make([]vector.Batch, q.Workers)
	err := q.Drain(s, len(parts), func(worker int) flow.Emit {
		return func(b *vector.Batch) error {
			parts[worker].Append(b, 0, b.Rows)
			return nil
		}
	})
	all := new(vector.Batch)
	for i := range parts {
		if parts[i].Rows > 0 {
			all.Append(&parts[i], 0, parts[i].Rows)
		}
	}
	return all, err
}
