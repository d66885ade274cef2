package order

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// sortedValues is the numbers of some values in their order, and which differ from the one before.
type sortedValues struct {
	ids     []int32
	differs []bool
}

// sortValues orders values that do not fit a word.
//
// Reading them in any order but their own misses the cache. So they are sorted as a table of two
// words each. That settles intervals and most numerics; only strings that tie there are read again.
func (j *job) sortValues(values valueList, typ *types.Type, workers int) (sortedValues, error) {
	switch {
	case typ.Kind == vector.Interval:
		return j.sortPairs(values.count, workers, nil, func(id int) (days, micros int64) {
			if value := values.at(id); value != nil {
				return intervalOf(value).Span()
			}
			return 0, 0
		})
	case typ.Kind == vector.Numeric:
		return j.sortNumerics(values, workers)
	case typ.SortKey != nil:
		return j.sortByKeys(values, typ.SortKey, workers)
	}
	return j.sortStrings(values, workers)
}

// sortNumerics compares 128-bit coefficients at the largest scale, if all values have one.
func (j *job) sortNumerics(values valueList, workers int) (sortedValues, error) {
	const widestScale = 38
	scales := make([]int32, j.stripes(values.count))
	err := j.forStripes(values.count, workers, func(stripe, lo, hi int) {
		largest := int32(0)
		for id := lo; id < hi; id++ {
			largest = max(largest, numeric.FromStored(values.at(id)).Scale())
		}
		scales[stripe] = largest
	})
	if err != nil {
		return sortedValues{}, err
	}
	if scale := slices.Max(scales); scale <= widestScale {
		var tooWide atomic.Bool
		sorted, err := j.sortPairs(values.count, workers, nil, func(id int) (int64, int64) {
			if tooWide.Load() {
				return 0, 0
			}
			high, low, _, fits := numeric.FromStored(values.at(id)).Rescale(scale).Int128()
			if !fits {
				tooWide.Store(true)
			}
			return high, int64(low) ^ math.MinInt64
		})
		if err != nil || !tooWide.Load() {
			return sorted, err
		}
	}
	appendKey := func(dst, value []byte) []byte { return numeric.FromStored(value).AppendKey(dst) }
	return j.sortByKeys(values, appendKey, workers)
}

// sortByKeys orders values as the bytes that appendKey makes of them.
func (j *job) sortByKeys(values valueList, appendKey func(dst, v []byte) []byte, workers int) (sortedValues, error) {
	keys := make([]hash.List, j.stripes(values.count))
	err := j.forStripes(values.count, workers, func(stripe, lo, hi int) {
		var own hash.List
		for id := lo; id < hi; id++ {
			key := alloc.Grow(own.Data, 64)
			if value := values.at(id); value != nil {
				key = appendKey(key, value)
			}
			own.End(key)
		}
		keys[stripe] = own
	})
	if err != nil {
		return sortedValues{}, err
	}
	shift := bits.TrailingZeros(uint(j.chunkRows))
	keyOf := func(id int) []byte { return keys[id>>shift].At(id & (j.chunkRows - 1)) }
	return j.sortStrings(valueList{values.count, keyOf}, workers)
}

func (j *job) sortStrings(s valueList, workers int) (sortedValues, error) {
	sorters := make([]radix.Sorter, workers)
	if s.count < j.bucketRows {
		sorted := sortedValues{make([]int32, s.count), make([]bool, s.count)}
		simd.Ramp(sorted.ids, 0, 1, 0, math.MaxInt32)
		sorters[0].SortStrings(s.at, sorted.ids, sorted.differs)
		return sorted, nil
	}
	shared, err := j.sharedLength(s, workers)
	if err != nil {
		return sortedValues{}, err
	}
	tied := make([]bool, s.count+1)
	sorted, err := j.sortPairs(s.count, workers, tied, func(id int) (int64, int64) {
		text := s.at(id)
		text = text[min(shared, len(text)):]
		return radix.StringWord(text), radix.StringWord(text[min(radix.Stride, len(text)):])
	})
	if err != nil {
		return sortedValues{}, err
	}
	return sorted, j.forEach((s.count-1)/j.bucketRows+1, workers, func(worker, stripe int) error {
		first, end := stripe*j.bucketRows, min((stripe+1)*j.bucketRows, s.count)
		for first < end && tied[first] { // This run belongs to the stripe in which it starts.
			first++
		}
		for at := first; at < end; at++ { // Apart from the comparisons, these misses can overlap.
			if tied[at] || tied[at+1] {
				simd.Prefetch(s.at(int(sorted.ids[at])))
			}
		}
		for lo := first; lo < end; lo++ {
			if !tied[lo] && tied[lo+1] {
				hi := lo + 1 + slices.Index(tied[lo+1:], false)
				sorters[worker].SortStrings(s.at, sorted.ids[lo:hi], sorted.differs[lo:hi])
			}
		}
		return nil
	})
}

// sharedLength returns the length of the prefix that all the strings have.
func (j *job) sharedLength(s valueList, workers int) (int, error) {
	prefixes := make([][]byte, j.stripes(s.count))
	err := j.forStripes(s.count, workers, func(stripe, lo, hi int) {
		var prefix []byte
		for id := lo; id < hi && (prefix == nil || len(prefix) > 0); id++ {
			prefix = radix.SharedPrefix(prefix, s.at(id))
		}
		prefixes[stripe] = prefix
	})
	var prefix []byte
	for _, own := range prefixes {
		prefix = radix.SharedPrefix(prefix, own)
	}
	return len(prefix), err
}

// sortPairs orders count values by two words each. If those are the leading words of strings,
// tied is not nil, and tied[i] is set where they do not tell whether string i equals the one before.
func (j *job) sortPairs(count, workers int, tied []bool, pairOf func(id int) (int64, int64)) (sortedValues, error) {
	// The table has the two words of each value, and its number.
	t := &table{
		encodings: slices.Repeat([]encoding{{kind: vector.Int}}, 3), keys: []Key{{Column: 0}, {Column: 1}},
		chunks: make([]*chunk, j.stripes(count)), rows: count, bucketRows: j.bucketRows,
	}
	defer t.release()
	err := j.forStripes(count, workers, func(stripe, lo, hi int) {
		first, second := wordBlocks.get(hi-lo), wordBlocks.get(hi-lo)
		ids := wordBlocks.get(hi - lo)
		for row := range ids {
			first[row], second[row] = pairOf(lo + row)
			ids[row] = int64(lo + row)
		}
		t.chunks[stripe] = &chunk{columns: []column{{words: first}, {words: second}, {words: ids}}, rows: hi - lo}
	})
	if err != nil {
		return sortedValues{}, err
	}
	// With both words as the group, a bucket continues the one before only among equal pairs.
	byWords := *j
	byWords.groupKeys = len(t.keys)
	buckets, err := byWords.distribute(t, bucket{pieces: t.pieces(), rows: t.rows, keys: t.keys}, workers)
	if err != nil {
		return sortedValues{}, err
	}
	loaders := make([]*loader, workers)
	for i := range loaders {
		loaders[i] = newLoader(len(t.encodings), nil)
	}
	sorted := sortedValues{alloc.Make[int32](count), make([]bool, count)}
	return sorted, j.forEach(len(buckets), workers, func(worker, n int) error {
		columns := loaders[worker].load(t, buckets[n]).Columns
		first, second := columns[0].Ints, columns[1].Ints
		for row, id := range columns[2].Ints {
			same := buckets[n].continues
			if row > 0 {
				same = first[row] == first[row-1] && second[row] == second[row-1]
			}
			at := buckets[n].start + row
			sorted.ids[at], sorted.differs[at] = int32(id), !same
			if tied != nil {
				tied[at] = same && radix.HasMore(second[row])
			}
		}
		return nil
	})
}
