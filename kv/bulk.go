package kv

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/sched"
	"github.com/orieldb/oriel/sql/vector"
)

// InsertSegments adds batches that each make a full segment to a table that has no unique index,
// and returns the first of their consecutive ids. Up to so many workers encode and write them.
//
// It does not wait for the disk, so the caller can make the next rows meanwhile. The segments become a part
// of the table in the next call, or in Settle, which must come before an Insert and the statement's end.
func (w *Writer) InsertSegments(batches []*vector.Batch, workers int) (first int64, err error) {
	starts := make([]int64, len(batches)+1)
	for i, rows := range batches {
		starts[i+1] = starts[i] + int64(rows.Rows)
	}
	total := starts[len(batches)]
	first = w.holder.shared.nextRow.Add(total) - total
	w.holder.noteInserted(idRange{first, first + total})

	for len(w.builders) < workers {
		w.builders = append(w.builders, &bulkBuilder{builder: builder{store: w.txn.store}})
	}
	tables := make([]table, len(batches))
	files := &ingestion{disk: w.txn.store.disk}
	err = sched.For(w.Wait.Context, len(batches), workers, func(worker, i int) error {
		b := w.builders[worker]
		b.ingestion, tables[i].schema = files, w.schema
		return b.addNumbered(&tables[i], batches[i], first+starts[i])
	})
	// The transaction retires the files that it does not commit, so it must know of them all.
	for _, b := range w.builders {
		w.txn.builder.written = append(w.txn.builder.written, b.written...)
		b.written = nil
	}
	if err := cmp.Or(err, w.Settle()); err != nil {
		return 0, files.finish(err)
	}
	ingested := make(chan error, 1)
	w.unsettled, w.ingested = tables, ingested
	w.txn.ingesting.Go(func() { ingested <- files.finish(nil) })
	return first, nil
}

// Settle waits until the segments of InsertSegments are on the disk, and adds them to the table.
func (w *Writer) Settle() error {
	tables := w.unsettled
	if tables == nil {
		return nil
	}
	w.unsettled = nil
	if err := <-w.ingested; err != nil {
		return err
	}
	own := w.own()
	for i := range tables {
		own = own.plus(&tables[i])
	}
	w.replaceOwn(own)
	return nil
}

// bulkBuilder is the buffers of one worker of InsertSegments.
type bulkBuilder struct {
	builder
	ids []int64
}

// addNumbered adds rows whose ids count up from first.
func (b *bulkBuilder) addNumbered(t *table, rows *vector.Batch, first int64) error {
	b.ids = alloc.Resize(b.ids, rows.Rows)
	for row := range b.ids {
		b.ids[row] = first + int64(row)
	}
	whole := &vector.Batch{Columns: append(slices.Clip(rows.Columns), vector.OfInts(b.ids...)), Rows: rows.Rows}
	return b.add(t, t.schema.inOrder(whole), false)
}

// ChecksKeys reports whether the table has indexes, so that rows must be added by Insert.
func (w *Writer) ChecksKeys() bool { return len(w.schema.Indexes) > 0 }
