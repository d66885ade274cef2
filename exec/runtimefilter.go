package exec

import (
	"math/bits"
	"sync"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// runtimeFilter is a link in the chain of the filters that the joins above a scope have made.
type runtimeFilter struct {
	name   *plan.RuntimeFilter
	parent *runtimeFilter
	// keys has the values of the key in the join's table.
	keys *vector.Vector
	// values makes the set of them, when a scan first finds that worth doing.
	values func() valueSet
}

// withRuntimeFilters returns the scope for the left side of a join. A table that is spilled, and so nil,
// gives no filters: the scans do without those that they do not find.
func (x *scope) withRuntimeFilters(j *join, table *joinTable) *scope {
	if table == nil || len(j.node.RuntimeFilters) == 0 {
		return x
	}
	inner := *x
	for _, name := range j.node.RuntimeFilters {
		keys := table.rows.Columns[j.right.key.positions[name.Key]]
		t := j.right.key.types[name.Key]
		values := sync.OnceValue(func() valueSet { return newValueSet(t, keys) })
		inner.filters = &runtimeFilter{name: name, parent: inner.filters, keys: keys, values: values}
	}
	return &inner
}

// runtimeFilter returns the set of a filter, or nil if it is not there or would cost more to make than
// it can save on so many rows.
func (x *scope) runtimeFilter(name *plan.RuntimeFilter, rows int) valueSet {
	for f := x.filters; f != nil; f = f.parent {
		if f.name == name && f.keys.Len() <= 2*rows {
			return f.values()
		}
	}
	return nil
}

// valueSet has all values that it was made of, and may have others.
type valueSet interface {
	// filter tests the column at a position.
	filter(position int) tablescan.Filter
	// bounds returns the range of a set of integers.
	bounds() (low, high int64, ok bool)
}

func newValueSet(t *types.Type, values *vector.Vector) valueSet {
	if values.Kind == vector.Int {
		low, high := hash.Range(values)
		// A bitmap is exact and needs no hashing, and is taken unless it is both large and sparse.
		// It may take 1 MB, or 16 bytes a value if that is more; but for few values, 512 bytes for each.
		const alwaysBits, bitsPerValue = 1 << 23, 128
		if uint64(high-low) < uint64(min(max(alwaysBits, bitsPerValue*values.Len()), 4096*(values.Len()+64))) {
			return newIntegerSet(values, low, high)
		}
	}
	return newBloomFilter(t, values)
}

// integerSet is the integers from low to high or, if there is a bitmap, those of them that it has.
type integerSet struct {
	low, high int64
	// bitmap has a bit for each distance from low, and one more that is 0, for all that are out of range.
	bitmap []uint64
}

func newIntegerSet(values *vector.Vector, low, high int64) *integerSet {
	s := &integerSet{low: low, high: high, bitmap: make([]uint64, (uint64(high-low)+1)/64+1)}
	members := uint64(0)
	for row, value := range values.Ints {
		if !values.IsNull(row) {
			distance := uint64(value - low)
			members += ^s.bitmap[distance/64] >> (distance % 64) & 1
			s.bitmap[distance/64] |= 1 << (distance % 64)
		}
	}
	if members == uint64(high-low)+1 {
		s.bitmap = nil
	}
	return s
}

func (s *integerSet) filter(position int) tablescan.Filter {
	return tablescan.Filter{Columns: []int{position}, Cost: 1, NewTest: func() tablescan.Test {
		var rows []int32
		return func(b *vector.Batch) ([]int32, error) {
			rows = alloc.Resize(rows, b.Rows)
			return withoutNulls(s.members(b.Columns[0].Ints, rows), b.Columns[0]), nil
		}
	}}
}

// members returns the positions of the values that are in s, in the memory of rows.
func (s *integerSet) members(values []int64, rows []int32) []int32 {
	span := uint64(s.high - s.low)
	if s.bitmap == nil {
		return rows[:simd.SelectRange(rows, values, s.low, span)]
	}
	return rows[:simd.SelectMembers(rows, values, s.low, span, s.bitmap)]
}

func withoutNulls(rows []int32, v *vector.Vector) []int32 {
	if !v.MayHaveNulls() {
		return rows
	}
	return simd.KeepFalse(rows, v.Nulls)
}

// bloomFilter sets three bits of one word for each value, so a test reads one cache line.
// With 16 bits or more for each value, about one in a hundred other values passes.
type bloomFilter struct {
	types     []*types.Type
	words     []uint64
	low, high int64
}

func newBloomFilter(t *types.Type, values *vector.Vector) *bloomFilter {
	f := &bloomFilter{types: []*types.Type{t}, words: make([]uint64, 1<<bits.Len(uint(values.Len()/4)))}
	if values.Kind == vector.Int {
		f.low, f.high = hash.Range(values)
	}
	hasher := rowhash.New(f.types)
	for lo := 0; lo < values.Len(); lo += vector.BatchRows {
		piece := values.Slice(lo, min(lo+vector.BatchRows, values.Len()))
		for _, hash := range hasher.Hash([]*vector.Vector{piece}, piece.Len()) {
			word, mask := f.place(hash)
			*word |= mask
		}
	}
	return f
}

// place picks the word by the bits of a hash from 14 up, and the three bits by its top 18, six for each.
func (f *bloomFilter) place(hash uint64) (word *uint64, mask uint64) {
	return &f.words[hash>>14&uint64(len(f.words)-1)], 1<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63)
}

func (f *bloomFilter) filter(position int) tablescan.Filter {
	const hashing = 4
	return tablescan.Filter{Columns: []int{position}, Cost: hashing, NewTest: func() tablescan.Test {
		hasher := rowhash.New(f.types)
		var rows []int32
		return func(b *vector.Batch) ([]int32, error) {
			rows = alloc.Resize(rows, b.Rows)
			n := 0
			for row, hash := range hasher.Hash(b.Columns, b.Rows) {
				rows[n] = int32(row)
				if word, mask := f.place(hash); *word&mask == mask {
					n++
				}
			}
			return rows[:n], nil
		}
	}}
}

func (s *integerSet) bounds() (low, high int64, ok bool) { return s.low, s.high, true }

func (f *bloomFilter) bounds() (low, high int64, ok bool) {
	return f.low, f.high, f.types[0].Kind == vector.Int
}
