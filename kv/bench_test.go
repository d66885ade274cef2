package kv

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// BenchmarkScan sums a cached column of 17-bit integers, and compares that with summing a slice.
func BenchmarkScan(b *testing.B) {
	s, values := newStore(b, Options{fs: vfs.NewMem()}), make([]int64, 10_000_000)
	for i := range values {
		values[i] = rand.Int64N(100_000)
	}
	rows, txn := &vector.Batch{Columns: []*vector.Vector{vector.OfInts(values...)}, Rows: len(values)}, s.Begin()
	check(txn.ResetTable(patient, testTable, Schema{Columns: []Column{{ID: 1, Type: types.Int4.OID}}}))
	check(write(txn, testTable, func(w *Writer) error {
		_, err := w.Insert(rows, nil)
		return err
	}))
	check(txn.Commit())
	view := s.Begin().View()
	defer view.Release()
	sum := func(source *flow.Source, spent *time.Duration) (total int64) {
		start := time.Now()
		check(source.Each(func(batch *vector.Batch) error {
			var part int64
			for _, value := range batch.Columns[0].Ints {
				part += value
			}
			total += part
			return nil
		}))
		*spent += time.Since(start)
		return total
	}
	var scanning, plain time.Duration
	for b.Loop() {
		if sum(must(view.Scan(Scan{Table: testTable, Columns: []ColumnID{1}})), &scanning) != sum(flow.OfBatches(rows), &plain) {
			b.Fatal("the sums differ")
		}
	}
	b.ReportMetric(float64(scanning)/float64(b.N*len(values)), "ns/row")
	b.ReportMetric(float64(scanning)/float64(plain), "×slice")
}

// BenchmarkSingleRows commits one row at a time, with two unique indexes, compaction at work and no
// wait for a disk. It reports what the rows have become.
func BenchmarkSingleRows(b *testing.B) {
	s := newStore(b, Options{fs: vfs.NewMem()})
	for key := int64(0); b.Loop(); key++ {
		check(commitRows(s, numbered(key, key+1)))
	}
	compactFully(s)
	b.ReportMetric(float64(statsOf(s).Segments), "segments")
	b.ReportMetric(float64(statsOf(s).TailRows), "tail-rows")
}
