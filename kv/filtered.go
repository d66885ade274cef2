package kv

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/vector"
)

// filteredReader is a reader that materializes late: it decodes a column only for the rows that have
// passed the filters so far, and fetches a chunk only if some row needs it.
type filteredReader struct {
	*reader
	selector *tablescan.Selector
	pickers  []chunk.Picker
	// block is the rows being filtered.
	block span
	live  []int32
}

func (s *Store) newFilteredReader(t *table, columns []ColumnID, filters tablescan.Filters) *filteredReader {
	return &filteredReader{
		reader:   s.newReader(t.schema, columns, t.deleted),
		selector: filters.NewSelector(),
		pickers:  make([]chunk.Picker, len(columns)),
	}
}

// Column implements tablescan.Block.
func (r *filteredReader) Column(position int, rows []int32) (*vector.Vector, error) {
	if r.chunks[position] == nil {
		c, err := r.store.chunkOf(r.block.segment, r.columns[position])
		if err != nil {
			return nil, err
		}
		if c == nil {
			return r.schema.missing(r.columns[position], len(rows)), nil
		}
		r.chunks[position] = c
	}
	return r.pickers[position].Pick(r.chunks[position], r.block.lo, r.block.hi, rows), nil
}

func (r *filteredReader) emit(rows span, emit flow.Emit) (err error) {
	clear(r.chunks)
	r.ids = nil
	if r.skip.Count(rows.idRange()) > 0 {
		r.ids, err = r.store.chunkOf(rows.segment, RowID)
	}
	for lo := rows.lo; lo < rows.hi && err == nil; lo += vector.BatchRows {
		r.block = span{rows.segment, lo, min(lo+vector.BatchRows, rows.hi)}
		err = r.emitBlock(emit)
	}
	return err
}

func (r *filteredReader) emitBlock(emit flow.Emit) error {
	var live []int32
	if r.ids != nil {
		live = r.live[:0]
		for row, id := range r.idDecoder.Decode(r.ids, r.block.lo, r.block.hi).Ints {
			if !r.skip.Has(id) {
				live = append(live, int32(row))
			}
		}
		r.live = live
		if len(live) == 0 {
			return nil
		}
	}
	rows, err := r.selector.Select(r, r.block.hi-r.block.lo, live)
	if err != nil || len(rows) == 0 {
		return err
	}
	for position := range r.columns {
		r.all.Columns[position], err = r.Column(position, rows)
		if err != nil {
			return err
		}
	}
	r.all.Rows = len(rows)
	return emit(&r.all)
}
