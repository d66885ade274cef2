package kv

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/vector"
)

// Keys says that only the rows are wanted in which a column equals one of some values, by the equality
// of its type. The values have the column's kind; they may repeat, and NULLs among them match nothing.
type Keys struct {
	Column ColumnID
	Values *vector.Vector
}

// Whether an index pays is decided for each scan, from the number of entries that match. A row costs
// about a hundred times as much through an index as in a scan that rejects it.
var indexShare = tuning.Size("kv.indexShare", 128, 1)

const (
	// minIndexRows are worth an index in a table of any size.
	minIndexRows = 32
	// maxIndexRows bounds the memory of one index scan, which is about 48 bytes a row.
	maxIndexRows = 1 << 18
)

// indexBudget returns the most rows, and the most keys, that an index should be used for.
func (t *table) indexBudget() int {
	return min(max(sizeOf(t.segments).rows/indexShare, minIndexRows), maxIndexRows)
}

// indexPath is an index, with the values that a scan wants for its first columns.
type indexPath struct {
	index  *Index
	values []*vector.Vector
}

// rank is higher for a path that is likely to find fewer rows.
func (p indexPath) rank() int {
	if !p.index.NonUnique && len(p.values) == len(p.index.Columns) {
		return len(p.values) + 1<<10
	}
	return len(p.values)
}

// indexPaths returns the indexes that can serve some keys with at most limit lookups, the best first.
func (s *Schema) indexPaths(keys []Keys, limit int) (paths []indexPath) {
	for i := range s.Indexes {
		path := indexPath{index: &s.Indexes[i]}
		lookups := 1
		for _, id := range path.index.Columns {
			values := fewestValues(keys, id)
			if values == nil || values.Len() == 0 || lookups*values.Len() > limit {
				break
			}
			lookups *= values.Len()
			path.values = append(path.values, values)
		}
		if len(path.values) == len(path.index.Columns) || path.index.Prefixed && len(path.values) > 0 {
			paths = append(paths, path)
		}
	}
	slices.SortStableFunc(paths, func(a, b indexPath) int { return b.rank() - a.rank() })
	return paths
}

func fewestValues(keys []Keys, id ColumnID) (fewest *vector.Vector) {
	for _, k := range keys {
		if k.Column == id && (fewest == nil || k.Values.Len() < fewest.Len()) {
			fewest = k.Values
		}
	}
	return fewest
}

// combinations returns columns that have a row for each way of taking one value from each list.
func combinations(lists []*vector.Vector) []*vector.Vector {
	total := 1
	for _, list := range lists {
		total *= list.Len()
	}
	columns := slices.Clone(lists)
	stride := 1
	for i, list := range lists {
		if list.Len() < total {
			rows := make([]int32, total)
			for row := range rows {
				rows[row] = int32(row / stride % list.Len())
			}
			columns[i] = new(vector.Vector)
			columns[i].Gather(list, rows)
		}
		stride *= list.Len()
	}
	return columns
}

// scanByIndex returns the rows of a scan through an index, or nil if none would pay.
func (s *Store) scanByIndex(t *table, scan Scan) (*flow.Source, error) {
	if len(scan.Keys) == 0 || len(t.schema.Indexes) == 0 {
		return nil, nil
	}
	limit := t.indexBudget()
	for _, path := range t.schema.indexPaths(scan.Keys, limit) {
		keys := t.schema.keySet(path.index, combinations(path.values))
		found, err := s.candidates(t, keys, limit)
		if errors.Is(err, errTooMany) {
			continue
		} else if err != nil {
			return nil, err
		}
		var places []place
		err = s.confirm(t, keys, found,
			func(_ int32, id int64) bool { return t.deleted.Has(id) },
			func(_ int32, _ int64, at place) { places = append(places, at) })
		places = slices.Compact(places) // A key may have been given twice.
		if err == nil && scan.Ordered && len(t.schema.Order) > 0 && len(places) > 1 {
			places, err = s.inTableOrder(t.schema, places)
		}
		if err != nil {
			return nil, err
		}
		s.countIndexScan(path.index.ID)
		return scan.Filters.Apply(s.scanPlaces(t.schema, places, scan.Columns)), nil
	}
	return nil, nil
}

func (s *Store) countIndexScan(id IndexID) {
	count, ok := s.indexScans.Load(id)
	if !ok {
		count, _ = s.indexScans.LoadOrStore(id, new(atomic.Int64))
	}
	count.(*atomic.Int64).Add(1)
}

// IndexScans returns the number of scans that have used an index since the store was opened.
func (v *View) IndexScans(id IndexID) int64 {
	if count, ok := v.store.indexScans.Load(id); ok {
		return count.(*atomic.Int64).Load()
	}
	return 0
}

func (s *Store) inTableOrder(schema *Schema, places []place) ([]place, error) {
	keys, err := s.collect(schema, places, schema.orderColumns())
	if err != nil {
		return nil, err
	}
	sorted := make([]place, len(places))
	for i, row := range schema.sortKeysOf(keys.Columns).sorted() {
		sorted[i] = places[row]
	}
	return sorted, nil
}

// scanPlaces reads rows in parts of one batch each.
func (s *Store) scanPlaces(schema *Schema, places []place, columns []ColumnID) *flow.Source {
	var parts [][]place
	start, bytes := 0, 0
	for i, at := range places {
		bytes += at.segment.weight / at.segment.rows
		if i+1 == len(places) || i+1-start == vector.BatchRows || bytes >= vector.BatchBytes {
			parts = append(parts, places[start:i+1])
			start, bytes = i+1, 0
		}
	}
	read := func(part int, emit flow.Emit) error {
		rows, err := s.collect(schema, parts[part], columns)
		if err != nil {
			return err
		}
		return emit(rows)
	}
	return &flow.Source{Parts: len(parts), Rows: len(places), NewReader: func() flow.Reader { return read }}
}

// maxPruningKeys bounds the comparisons that are spent on ruling out one segment.
const maxPruningKeys = 256

// excludes reports whether the segment's least and greatest values rule out all of the keys.
func (k Keys) excludes(seg *segment) bool {
	c := seg.column(k.Column)
	if c == nil || c.extremes == nil || k.Values.Len() > maxPruningKeys {
		return false
	}
	if c.extremes.IsNull(0) {
		return true
	}
	for row := range k.Values.Len() {
		if !k.Values.IsNull(row) &&
			vector.Compare(k.Values, row, c.extremes, 0) >= 0 && vector.Compare(k.Values, row, c.extremes, 1) <= 0 {
			return false
		}
	}
	return true
}
