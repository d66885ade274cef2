package kv

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// segment is an immutable set of rows. Its stored description is
//
//	uvarint rows, uvarint weight, uvarint bytes, 1 byte: resident, field first key, field last key
//	for each column: uvarint id, 1 byte kind, 1 byte: sorted, field extremes, field chunk
//
// where a field is a uvarint length and that many bytes, and the extremes are two packed values.
type segment struct {
	id   uint64
	rows int
	// weight is the size of the rows decoded, and bytes their size encoded.
	weight, bytes int
	// A resident segment is a piece of a table's tail. Its chunks stay in memory, and are stored
	// inside its description, so that a small insert is one write to the log.
	resident bool
	// first and last are the sort keys of the end rows, in a table that has an order.
	first, last []byte
	columns     []segmentColumn

	// The segment is in the states from the commit addedBy up to but without removedBy. Both are zero
	// until those commits are made, and are read only once the segment is retired.
	addedBy, removedBy uint64
	// compacting keeps commits from merging a piece that compaction is merging.
	compacting atomic.Bool
	// entries holds a resident segment's index entries, by IndexID, once they have been needed.
	entries sync.Map
}

type segmentColumn struct {
	id   ColumnID
	kind vector.Kind
	// sorted says that the values never fall, and that none is NULL.
	sorted bool
	// extremes holds the least and the greatest value: NULLs if there is none. It may be nil.
	extremes *vector.Vector
	chunk    *chunk.Chunk
}

// column returns nil for a column that is younger than the segment.
func (seg *segment) column(id ColumnID) *segmentColumn {
	for i := range slices.Backward(seg.columns) {
		if seg.columns[i].id == id {
			return &seg.columns[i]
		}
	}
	return nil
}

func (seg *segment) idRange() (first, last int64) {
	ids := seg.column(RowID).extremes.Ints
	return ids[0], ids[1]
}

// describe finds the extremes and the sortedness of a column that has been encoded.
func describe(id ColumnID, t *types.Type, v *vector.Vector, encoded *chunk.Chunk) segmentColumn {
	const longestExtreme = 64
	c := segmentColumn{id: id, kind: v.Kind, chunk: encoded}
	if t.SortKey != nil || t.Unordered {
		return c
	}
	var least, greatest int
	switch entries := encoded.Dictionary(); {
	case v.Layout() == vector.Int:
		least, greatest, c.sorted = numberExtremes(v.Ints, &simd.Column{Words: v.Ints, Nulls: v.Nulls})
	case v.Kind == vector.Float && !slices.ContainsFunc(v.Floats, math.IsNaN):
		words := &simd.Column{Words: radix.FloatWords(v.Floats), Nulls: v.Nulls, Float: true}
		least, greatest, c.sorted = numberExtremes(v.Floats, words)
	case entries != nil:
		// Entries are in the order of their first rows. A NULL counts as empty, which only widens the range.
		least, greatest, c.sorted = extremes(entries)
		if c.sorted {
			_, _, c.sorted = extremes(v)
		}
		v = entries
	default:
		least, greatest, c.sorted = extremes(v)
	}
	if v.Layout() == vector.Bytes && max(len(v.Bytes(least)), len(v.Bytes(greatest))) > longestExtreme {
		return c
	}
	c.extremes = vector.New(v.Kind)
	c.extremes.AppendRow(v, least)
	c.extremes.AppendRow(v, greatest)
	return c
}

func numberExtremes[T int64 | float64](values []T, words *simd.Column) (least, greatest int, sorted bool) {
	low, high, hasNulls := words.Range()
	if !hasNulls && slices.IsSorted(values) {
		return 0, len(values) - 1, true
	}
	return words.Index(low), words.Index(high), false
}

func extremes(v *vector.Vector) (least, greatest int, sorted bool) {
	least = max(slices.Index(v.Nulls, false), 0)
	greatest, sorted = least, true
	for row := range v.Len() {
		switch {
		case v.IsNull(row):
			sorted = false
		case vector.Compare(v, row, v, greatest) >= 0:
			greatest = row
		default:
			sorted = false
			if vector.Compare(v, row, v, least) < 0 {
				least = row
			}
		}
	}
	return least, greatest, sorted
}

func (seg *segment) marshal() []byte {
	var data []byte
	for _, number := range []int{seg.rows, seg.weight, seg.bytes} {
		data = binary.AppendUvarint(data, uint64(number))
	}
	data = chunk.AppendField(chunk.AppendField(append(data, boolByte(seg.resident)), seg.first), seg.last)
	for _, c := range seg.columns {
		var extremes, inline []byte
		if c.extremes != nil {
			extremes = c.extremes.Pack(c.extremes.Pack(nil, 0), 1)
		}
		if seg.resident {
			inline = c.chunk.Bytes()
		}
		data = append(binary.AppendUvarint(data, uint64(c.id)), byte(c.kind), boolByte(c.sorted))
		data = chunk.AppendField(chunk.AppendField(data, extremes), inline)
	}
	return data
}

func unmarshalSegment(id uint64, data []byte) (*segment, error) {
	in := chunk.NewReader(data)
	seg := &segment{id: id, rows: in.Count(), weight: int(in.Uvarint()), bytes: int(in.Uvarint())}
	seg.resident, seg.first, seg.last = in.Byte() != 0, in.Field(), in.Field()
	for in.More() {
		c := segmentColumn{id: ColumnID(in.Count()), kind: vector.Kind(in.Byte()), sorted: in.Byte() != 0}
		if extremes := in.Field(); len(extremes) > 0 {
			c.extremes = vector.New(c.kind)
			c.extremes.Unpack(c.extremes.Unpack(extremes))
		}
		if inline := in.Field(); seg.resident {
			var err error
			if c.chunk, err = chunk.Parse(inline); err != nil {
				return nil, err
			}
		}
		seg.columns = append(seg.columns, c)
	}
	return seg, in.Err()
}

// DecodedSize returns the size of rows [lo, hi) decoded, by which segments and buffers are limited.
func DecodedSize(rows *vector.Batch, lo, hi int) (weight int) {
	for _, v := range rows.Columns {
		weight += 8 * (hi - lo)
		switch {
		case v.Layout() != vector.Bytes || lo == hi:
		case len(v.Codes) == 0:
			weight += v.Offsets[hi] - v.Offsets[lo]
		default:
			for _, code := range v.Codes[lo:hi] {
				weight += v.Offsets[code+1] - v.Offsets[code]
			}
		}
	}
	return weight
}

// size measures segments.
type size struct{ rows, weight int }

func sizeOf(segments []*segment) (total size) {
	for _, seg := range segments {
		total.rows += seg.rows
		total.weight += seg.weight
	}
	return total
}

func (s size) reaches(limit size) bool { return s.rows >= limit.rows || s.weight >= limit.weight }

// fit returns how many rows from lo on it takes to reach the limit, or all that there are.
func (s size) fit(rows *vector.Batch, lo int) int {
	most := min(s.rows, rows.Rows-lo)
	if DecodedSize(rows, lo, lo+most) <= s.weight {
		return most
	}
	return 1 + sort.Search(most-1, func(n int) bool { return DecodedSize(rows, lo, lo+1+n) >= s.weight })
}

// Fit returns how many rows from lo on can join a buffer of some rows and bytes before that makes
// a full segment. It is at least one.
func (s *Store) Fit(rows *vector.Batch, lo, bufferRows, bufferBytes int) int {
	return size{max(s.SegmentRows()-bufferRows, 1), s.SegmentBytes() - bufferBytes}.fit(rows, lo)
}

// SegmentBytes returns the decoded size of a full segment.
func (s *Store) SegmentBytes() int { return s.options.segment.weight }

// SegmentRows returns the height of a full segment.
func (s *Store) SegmentRows() int { return s.options.segment.rows }
