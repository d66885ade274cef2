package kv

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/vector"
)

// Scan says what to read of a table.
type Scan struct {
	Table   TableID
	Columns []ColumnID
	// Bounds and Keys let the scan skip rows. It may still return rows outside them.
	Bounds []Bound
	Keys   []Keys
	// Filters are applied exactly. Their positions are in Columns.
	Filters tablescan.Filters
	// Ordered asks for the order of the schema, and not that of storage.
	Ordered bool
}

// Comparison is how a column relates to the value of a Bound, as a set of outcomes.
type Comparison uint8

// The outcomes; <= is Less|Equal.
const (
	Less Comparison = 1 << iota
	Equal
	Greater
)

// Bound selects the rows where a column compares in some way with a value of the same kind.
type Bound struct {
	Column ColumnID
	Is     Comparison
	// Value has one row, which is not NULL.
	Value *vector.Vector
}

// tooLow and tooHigh report that a row, and so all before or after it in order, is outside b.
func (b Bound) tooLow(v *vector.Vector, row int) bool {
	order := vector.Compare(v, row, b.Value, 0)
	return b.Is&Less == 0 && (order < 0 || order == 0 && b.Is&Equal == 0)
}

func (b Bound) tooHigh(v *vector.Vector, row int) bool {
	order := vector.Compare(v, row, b.Value, 0)
	return b.Is&Greater == 0 && (order > 0 || order == 0 && b.Is&Equal == 0)
}

func (b Bound) excludes(seg *segment) bool {
	c := seg.column(b.Column)
	if c == nil || c.extremes == nil {
		return false
	}
	return c.extremes.IsNull(0) || b.tooHigh(c.extremes, 0) || b.tooLow(c.extremes, 1)
}

// narrow cuts a span down by the bounds on its sorted columns.
func (s *Store) narrow(rows span, bounds []Bound) (span, error) {
	for _, b := range bounds {
		if column := rows.column(b.Column); column == nil || !column.sorted {
			continue
		}
		c, err := s.chunkOf(rows.segment, b.Column)
		if err != nil {
			return rows, err
		}
		var d chunk.Decoder
		rows.lo = max(rows.lo, sort.Search(c.Rows, func(i int) bool { return !b.tooLow(d.Decode(c, i, i+1), 0) }))
		rows.hi = min(rows.hi, sort.Search(c.Rows, func(i int) bool { return b.tooHigh(d.Decode(c, i, i+1), 0) }))
	}
	return rows, nil
}

// Scan returns rows of a table, from the segments that the bounds leave.
// Unless it is ordered, they come in the order of their commits.
func (v *View) Scan(scan Scan) (*flow.Source, error) {
	t, err := v.table(scan.Table)
	if err != nil {
		return nil, err
	}
	if source, err := v.store.scanByIndex(t, scan); source != nil || err != nil {
		return source, err
	}
	segments, rows := t.segments, t.liveRows()
	if len(scan.Bounds)+len(scan.Keys)+len(scan.Filters) > 0 {
		rows = flow.UnknownRows
		segments = slices.DeleteFunc(slices.Clone(segments), func(seg *segment) bool {
			return slices.ContainsFunc(scan.Bounds, func(b Bound) bool { return b.excludes(seg) }) ||
				slices.ContainsFunc(scan.Keys, func(k Keys) bool { return k.excludes(seg) })
		})
	}
	var source *flow.Source
	if runs := runsOf(segments); scan.Ordered && len(runs) > 1 {
		source = scan.Filters.Apply(v.store.scanRuns(t, runs, scan))
	} else {
		source = v.store.scanSegments(t, segments, scan)
	}
	source.Rows = rows
	return source, nil
}

// A scan of few segments cuts them into wantedParts, so that several workers can share it,
// but into none of under leastPartRows.
const wantedParts = 32

var leastPartRows = tuning.Size("kv.leastPartRows", 2*vector.BatchRows, 1)

// partsOf divides segments into the parts of a scan. The pieces of a tail are too small to be parts of their own.
func partsOf(segments []*segment) (parts [][]span) {
	rows := 0
	for _, seg := range segments {
		rows += seg.rows
	}
	height := leastPartRows * max(rows/wantedParts/leastPartRows, 1)
	for i, seg := range segments {
		switch {
		case seg.resident && i > 0 && segments[i-1].resident:
			parts[len(parts)-1] = append(parts[len(parts)-1], fullSpan(seg))
		case seg.resident || len(segments) >= wantedParts:
			parts = append(parts, []span{fullSpan(seg)})
		default:
			for lo := 0; lo < seg.rows; lo += height {
				parts = append(parts, []span{{seg, lo, min(lo+height, seg.rows)}})
			}
		}
	}
	return parts
}

func (s *Store) scanSegments(t *table, segments []*segment, scan Scan) *flow.Source {
	parts := partsOf(segments)
	if len(scan.Bounds) > 0 && len(segments) == 1 { // It may well come down to a few rows.
		parts = [][]span{{fullSpan(segments[0])}}
	}
	return &flow.Source{Parts: len(parts), NewReader: func() flow.Reader {
		var read func(rows span, emit flow.Emit) error
		if len(scan.Filters) > 0 {
			read = s.newFilteredReader(t, scan.Columns, scan.Filters).emit
		} else {
			read = s.newReader(t.schema, scan.Columns, t.deleted).emit
		}
		return func(part int, emit flow.Emit) error {
			for _, all := range parts[part] {
				rows, err := s.narrow(all, scan.Bounds)
				if err == nil && rows.lo < rows.hi {
					err = read(rows, emit)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
	}}
}
