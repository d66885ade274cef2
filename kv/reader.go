package kv

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/kv/idset"
	"github.com/orieldb/oriel/sql/vector"
)

// rowFilter tells a reader which rows to leave out.
type rowFilter interface {
	Has(id int64) bool
	// Count may be too high, but is zero only if the range has none.
	Count(first, last int64) int
}

var noRows rowFilter = idset.Set{}

// span is rows [lo, hi) of a segment.
type span struct {
	*segment
	lo, hi int
}

func fullSpan(seg *segment) span { return span{seg, 0, seg.rows} }

// reader decodes some columns of one segment after another, into buffers that it reuses.
type reader struct {
	store   *Store
	schema  *Schema
	columns []ColumnID
	skip    rowFilter

	segment  *segment
	chunks   []*chunk.Chunk
	decoders []chunk.Decoder
	// ids is nil unless the segment may have rows to skip.
	ids       *chunk.Chunk
	idDecoder chunk.Decoder
	selected  []int32
	all, kept vector.Batch
}

func (s *Store) newReader(schema *Schema, columns []ColumnID, skip rowFilter) *reader {
	n := len(columns)
	return &reader{
		store: s, schema: schema, columns: columns, skip: skip,
		chunks: make([]*chunk.Chunk, n), decoders: make([]chunk.Decoder, n),
		all: vector.Batch{Columns: make([]*vector.Vector, n)},
	}
}

func (r *reader) open(seg *segment) (err error) {
	if r.segment == seg {
		return nil
	}
	r.segment, r.ids = nil, nil
	for i, id := range r.columns {
		r.chunks[i], err = r.store.chunkOf(seg, id)
		if err != nil {
			return err
		}
	}
	if r.skip.Count(seg.idRange()) > 0 {
		r.ids, err = r.store.chunkOf(seg, RowID)
		if err != nil {
			return err
		}
	}
	r.segment = seg
	return nil
}

// read returns those of rows [lo, hi) of the open segment that are not skipped, which may be none.
func (r *reader) read(lo, hi int) *vector.Batch {
	r.all.Rows = hi - lo
	for i, c := range r.chunks {
		if c != nil {
			r.all.Columns[i] = r.decoders[i].Decode(c, lo, hi)
		} else {
			r.all.Columns[i] = r.schema.missing(r.columns[i], hi-lo)
		}
	}
	if r.ids == nil {
		return &r.all
	}
	r.selected = r.selected[:0]
	for row, id := range r.idDecoder.Decode(r.ids, lo, hi).Ints {
		if !r.skip.Has(id) {
			r.selected = append(r.selected, int32(row))
		}
	}
	if len(r.selected) == hi-lo {
		return &r.all
	}
	r.kept.Gather(&r.all, r.selected)
	return &r.kept
}

// missing returns the values of a column for rows that are older than it.
func (s *Schema) missing(id ColumnID, rows int) *vector.Vector {
	value, repeated := vector.New(s.typeOf(id).Kind), new(vector.Vector)
	if packed := s.column(id).Missing; len(packed) > 0 {
		value.Unpack(packed)
	} else {
		value.AppendNull()
	}
	repeated.Repeat(value, 0, rows)
	return repeated
}

func (r *reader) emit(rows span, emit flow.Emit) error {
	if err := r.open(rows.segment); err != nil {
		return err
	}
	for lo := rows.lo; lo < rows.hi; lo += vector.BatchRows {
		if b := r.read(lo, min(lo+vector.BatchRows, rows.hi)); b.Rows > 0 {
			if err := emit(b); err != nil {
				return err
			}
		}
	}
	return nil
}
