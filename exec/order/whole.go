package order

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// Source returns the rows in order, with a part for each bucket. Closing it closes s.
func (s *Sorted) Source() *flow.Source {
	return &flow.Source{Parts: s.Buckets(), Rows: s.Rows(), NewReader: s.newReader, Release: s.Close}
}

// WholeBytes returns about how much memory Whole would take. It cannot serve rows that have spilled.
func (s *Sorted) WholeBytes() (bytes int, ok bool) {
	if s.merge != nil {
		return 0, false
	}
	for _, e := range s.table.encodings[:len(s.job.columns)] {
		bytes += (8 + 1) * s.rows // a word, and perhaps a byte of the mask
		if e.holdsStrings() {
			// Its words become offsets, codes or intervals, and text is copied into a buffer that doubles.
			bytes += 16*s.rows + 2*e.copiedBytes + e.entries.Footprint()
		}
	}
	return bytes, true
}

// Whole returns all rows in order, as one batch that outlasts s. Workers sort the buckets straight into it.
func (s *Sorted) Whole() (*vector.Batch, error) {
	j, t := s.job, s.table
	workers := j.workersFor(s.rows)
	columns := make([]column, len(j.columns))
	err := j.forEach(len(columns), workers, func(_, c int) error {
		if e := &t.encodings[c]; !e.absent {
			columns[c].words = alloc.Make[int64](s.rows)
			columns[c].nulls = alloc.Make[bool](s.rows * bit(e.hasNulls))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	loaders := make([]loader, workers)
	err = j.forEach(len(s.buckets), workers, func(worker, i int) error {
		l, b := &loaders[worker], s.buckets[i]
		order := l.order(t, b)
		for c, all := range columns {
			if t.encodings[c].absent {
				continue
			}
			dst := all.slice(b.start, b.start+b.rows)
			if src, rows := l.source(t, b, c, order); rows != nil {
				dst.gather(src, rows)
			} else {
				copy(dst.words, src.words)
				copy(dst.nulls, src.nulls)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	whole := &vector.Batch{Columns: make([]*vector.Vector, len(columns)), Rows: s.rows}
	return whole, j.forEach(len(columns), workers, func(_, c int) error {
		whole.Columns[c] = new(vector.Vector)
		t.encodings[c].decode(whole.Columns[c], columns[c], s.rows)
		return nil
	})
}
