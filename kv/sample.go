package kv

import (
	"math"
	"math/rand/v2"

	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

const (
	// sampleRows sees a condition that one row in a thousand meets about four times.
	sampleRows = 4096
	// sampleSegments bounds the work on a column, whatever the size of the table.
	sampleSegments = 32
	// longestSampled is the length past which a sampled value counts as NULL, so that samples stay small.
	longestSampled = 256
)

// sample is the part of a table from which its statistics are taken: distinct values are counted in
// segments that are spread evenly over it, and rows are drawn from those.
type sample struct {
	store    *Store
	table    *table
	segments []*segment
	// rows has, for each of segments, the positions of the rows drawn. None is deleted.
	rows [][]int32
}

// drawSample depends on nothing but the table's segments and deletions.
func (s *Store) drawSample(t *table) (*sample, error) {
	drawn := &sample{store: s, table: t, segments: spreadSegments(t.segments)}
	// One row comes from each stratum, at random, so that no period in the data can hide from it.
	stratum := max(float64(sizeOf(drawn.segments).rows)/sampleRows, 1)
	random := rand.New(rand.NewPCG(1, 1))
	strata, first := 0.0, 0
	next := 0
	for _, seg := range drawn.segments {
		ids, err := s.chunkOf(seg, RowID)
		if err != nil {
			return nil, err
		}
		var rows []int32
		for next < first+seg.rows {
			if !t.deleted.Has(ids.Int(next - first)) {
				rows = append(rows, int32(next-first))
			}
			strata++
			next = max(int((strata+random.Float64())*stratum), next+1)
		}
		drawn.rows = append(drawn.rows, rows)
		first += seg.rows
	}
	return drawn, nil
}

// spreadSegments returns segments that lie at even distances, in rows.
func spreadSegments(segments []*segment) []*segment {
	total := sizeOf(segments).rows
	if len(segments) <= sampleSegments || total <= sampleRows {
		return segments
	}
	var chosen []*segment
	before := 0
	for _, seg := range segments {
		after := before + seg.rows
		if after*sampleSegments/total > before*sampleSegments/total {
			chosen = append(chosen, seg)
		}
		before = after
	}
	return chosen
}

func (s *sample) describe(id ColumnID) (*tablescan.Statistics, error) {
	t := s.table.schema.typeOf(id)
	statistics := &tablescan.Statistics{Sample: vector.New(t.Kind)}
	r := s.store.newReader(s.table.schema, []ColumnID{id}, noRows)
	hasher := rowhash.New([]*types.Type{t})
	var distinct distinctCounter
	var half float64
	nulls, bytes := 0, 0
	for i, seg := range s.segments {
		if i == len(s.segments)/2 {
			half = distinct.estimate()
		}
		if err := r.open(seg); err != nil {
			return nil, err
		}
		values := r.read(0, seg.rows).Columns[0]
		if !t.Unordered {
			distinct.add(hasher.Hash([]*vector.Vector{values}, seg.rows), values)
		}
		for _, row := range s.rows[i] {
			width := widthOf(t, values, int(row))
			bytes += width
			if values.IsNull(int(row)) {
				nulls++
			}
			if width > longestSampled {
				statistics.Sample.AppendNull()
			} else {
				statistics.Sample.AppendRow(values, int(row))
			}
		}
	}
	drawn := statistics.Sample.Len()
	statistics.NullShare = float64(nulls) / float64(max(drawn, 1))
	statistics.Width = float64(bytes) / float64(max(drawn-nulls, 1))
	statistics.Distinct = s.extrapolate(distinct.estimate(), half)
	statistics.Distinct = min(statistics.Distinct, math.Round(float64(s.table.liveRows())*(1-statistics.NullShare)))
	if t.Kind == vector.Int {
		s.findRange(id, statistics)
	}
	return statistics, nil
}

func widthOf(t *types.Type, v *vector.Vector, row int) int {
	switch {
	case v.IsNull(row):
		return 0
	case t.Size > 0:
		return int(t.Size)
	case v.Layout() == vector.Bytes:
		return len(v.Bytes(row)) + 1
	}
	return 8
}

// extrapolate scales the distinct values of the sampled segments to the whole table. It takes them to
// grow as a power of the rows, and reads the power off the growth from the first half of the segments
// to all: 0 for a column whose values have all been seen, 1 for a key.
func (s *sample) extrapolate(whole, half float64) float64 {
	scale := float64(sizeOf(s.table.segments).rows) / float64(max(sizeOf(s.segments).rows, 1))
	if scale <= 1 || half == 0 {
		return whole
	}
	power := min(max(math.Log2(whole/half), 0), 1)
	return math.Round(whole * math.Pow(scale, power))
}

// findRange takes the bounds of an integer column from the extremes of all segments.
func (s *sample) findRange(id ColumnID, statistics *tablescan.Statistics) {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, seg := range s.table.segments {
		column := seg.column(id)
		if column == nil || column.extremes == nil {
			return
		}
		if !column.extremes.IsNull(0) {
			low, high = min(low, column.extremes.Ints[0]), max(high, column.extremes.Ints[1])
		}
	}
	if low <= high {
		statistics.Low, statistics.High = low, high
		statistics.HasRange = true
		statistics.Distinct = min(statistics.Distinct, float64(high)-float64(low)+1)
	}
}

// distinctCounter counts distinct hashes by adaptive sampling: it keeps those whose top level bits are
// zero, and raises the level when it has too many. It is exact up to keptHashes, and within about 2% beyond.
type distinctCounter struct {
	// slots is a hash set with linear probing, in which 0 is an empty slot.
	slots [2 * keptHashes]uint64
	count int
	level uint
}

const keptHashes = 4096

func (c *distinctCounter) add(hashes []uint64, values *vector.Vector) {
	for row, hash := range hashes {
		if hash <= math.MaxUint64>>c.level && !values.IsNull(row) {
			c.insert(hash | 1)
		}
	}
}

func (c *distinctCounter) insert(hash uint64) {
	i := hash >> 16 % uint64(len(c.slots))
	for ; c.slots[i] != 0; i = (i + 1) % uint64(len(c.slots)) {
		if c.slots[i] == hash {
			return
		}
	}
	c.slots[i] = hash
	c.count++
	if c.count > keptHashes {
		c.halve()
	}
}

func (c *distinctCounter) halve() {
	kept := c.slots
	*c = distinctCounter{level: c.level + 1}
	for _, hash := range kept {
		if hash != 0 && hash <= math.MaxUint64>>c.level {
			c.insert(hash)
		}
	}
}

func (c *distinctCounter) estimate() float64 { return math.Ldexp(float64(c.count), int(c.level)) }
