package kv

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/sql/vector"
)

// Found is the result of a lookup.
type Found struct {
	// Rows holds the stored rows, and Keys, for each, which of the keys it has.
	Rows *vector.Batch
	Keys []int32
}

// Lookup returns some columns of the rows that have the given keys in an index, in the order of storage.
func (v *View) Lookup(id TableID, index IndexID, keys []*vector.Vector, columns []ColumnID) (Found, error) {
	t, err := v.table(id)
	if err != nil {
		return Found{}, err
	}
	var found Found
	var places []place
	err = v.store.probe(t, t.schema.keySet(t.schema.index(index), keys),
		func(_ int32, id int64) bool { return t.deleted.Has(id) },
		func(row int32, _ int64, at place) {
			found.Keys = append(found.Keys, row)
			places = append(places, at)
		})
	if err == nil {
		found.Rows, err = v.store.collect(t.schema, places, columns)
	}
	return found, err
}

// Fetch returns some columns of the rows with the given ids, in that order. All must exist.
func (v *View) Fetch(id TableID, ids []int64, columns []ColumnID) (*vector.Batch, error) {
	t, err := v.table(id)
	if err != nil {
		return nil, err
	}
	wanted := slices.Compact(slices.Sorted(slices.Values(ids)))
	places := make(map[int64]place, len(wanted))
	for _, seg := range slices.Backward(t.segments) {
		first, last := seg.idRange()
		lo, _ := slices.BinarySearch(wanted, first)
		hi, _ := slices.BinarySearch(wanted, last+1)
		if lo < hi && len(places) < len(wanted) {
			if err := v.store.locate(seg, wanted[lo:hi], places); err != nil {
				return nil, err
			}
		}
	}
	if len(places) < len(wanted) {
		return nil, damaged("%d rows of table %d are missing", len(wanted)-len(places), id)
	}
	ordered := make([]place, len(ids))
	for i, id := range ids {
		ordered[i] = places[id]
	}
	return v.store.collect(t.schema, ordered, columns)
}

// locate adds the places of those of some ids, which ascend, that a segment has.
func (s *Store) locate(seg *segment, wanted []int64, places map[int64]place) error {
	ids, err := s.chunkOf(seg, RowID)
	if err != nil {
		return err
	}
	if seg.column(RowID).sorted {
		for _, id := range wanted {
			at := sort.Search(seg.rows, func(row int) bool { return ids.Int(row) >= id })
			if at < seg.rows && ids.Int(at) == id {
				places[id] = place{seg, int32(at)}
			}
		}
		return nil
	}
	for row := range seg.rows {
		if _, found := slices.BinarySearch(wanted, ids.Int(row)); found {
			places[ids.Int(row)] = place{seg, int32(row)}
		}
	}
	return nil
}

// collect copies the rows at some places into one batch.
func (s *Store) collect(schema *Schema, places []place, columns []ColumnID) (*vector.Batch, error) {
	out := &vector.Batch{Columns: make([]*vector.Vector, len(columns)), Rows: len(places)}
	for i, id := range columns {
		out.Columns[i] = vector.New(schema.typeOf(id).Kind)
	}
	var positions []int32
	for len(places) > 0 {
		// Rows that ascend within one segment are read together.
		seg := places[0].segment
		positions = append(positions[:0], places[0].position)
		for _, next := range places[1:] {
			if next.segment != seg || next.position <= positions[len(positions)-1] {
				break
			}
			positions = append(positions, next.position)
		}
		for i, id := range columns {
			values, err := s.pickRows(schema, seg, id, positions)
			if err != nil {
				return nil, err
			}
			out.Columns[i].Append(values, 0, len(positions))
		}
		places = places[len(positions):]
	}
	return out, nil
}
