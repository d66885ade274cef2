package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/radix"
)

// oversize is how many times its intended size a bucket, or a group, may be without being split.
const oversize = 6

// bucket is the rows of one range of keys, in their order of arrival.
type bucket struct {
	pieces []piece
	// start counts the rows of the buckets before.
	start, rows int
	// keys are those that the rows must still be sorted by.
	keys []Key
	// continues says that the bucket may begin in the middle of a group.
	continues bool
	// small marks the only bucket of a small sort.
	small bool
}

// bucketsOf splits a whole table into buckets.
func (j *job) bucketsOf(t *table, workers int, small bool) ([]bucket, error) {
	if t.rows == 0 {
		return nil, nil
	}
	keys, err := j.unsortedKeys(t, workers)
	if err != nil {
		return nil, err
	}
	all := bucket{pieces: t.pieces(), rows: t.rows, keys: keys}
	if small && len(keys) > 0 {
		all.keys, all.small = t.keys, true
		return []bucket{all}, nil
	}
	buckets, err := j.distribute(t, all, workers)
	if err == nil && len(buckets) > 1 && len(keys) > 0 {
		err = j.regroupStrings(t, workers)
	}
	return buckets, err
}

// unsortedKeys returns the leading keys that a stable sort needs: it can leave out the last ones
// if the rows are in their order already.
func (j *job) unsortedKeys(t *table, workers int) ([]Key, error) {
	pieces := t.pieces()
	inOrder := func(keys []Key, i int) bool {
		own := t.radixKeys(nil, keys, pieces[i])
		if i > 0 && radix.Compare(t.radixKeys(nil, keys, pieces[i-1]), pieces[i-1].hi-1, own, 0) > 0 {
			return false
		}
		return radix.IsSorted(own, pieces[i].hi)
	}
	needed := 0
	if t.prefix != nil {
		needed = t.prefix.key + 1
	}
	sorted := make([]bool, len(pieces))
	for ; needed < len(t.keys); needed++ {
		// Rows that are out of order nearly always show it in the first chunk.
		sorted[0] = inOrder(t.keys[needed:], 0)
		if !sorted[0] {
			continue
		}
		err := j.forEach(len(pieces)-1, workers, func(_, i int) error {
			sorted[i+1] = inOrder(t.keys[needed:], i+1)
			return nil
		})
		if err != nil || !slices.Contains(sorted, false) {
			return t.keys[:needed], err
		}
	}
	return t.keys, nil
}

// distribute splits b into buckets that can be sorted within the cache. No row leaves its chunk:
// each piece is rearranged in place, and a bucket takes a part of each. A bucket that comes out
// too large is split again, on the bits that its own rows differ in.
func (j *job) distribute(t *table, b bucket, workers int) ([]bucket, error) {
	// One that could pass for a bucket is still split if that gives several workers something to do.
	if b.rows <= oversize*t.bucketRows && (workers == 1 || b.rows < 4*t.bucketRows) {
		return []bucket{b}, nil
	}
	keys := t.wordKeys(b.keys)
	ranges, err := j.keyRanges(t, keys, b.pieces, workers)
	if err != nil {
		return nil, err
	}
	var packing radix.Packing
	packing.Plan(ranges, 64)
	if packing.Bits == 0 && t.prefix != nil { // The prefixes are equal, but the rows may not be.
		return []bucket{b}, nil
	}
	if packing.Bits == 0 {
		return cutInOrder(b, t.bucketRows), nil
	}
	groupBits := 0
	for _, r := range ranges[:min(j.groupKeys, len(ranges))] {
		groupBits += r.Bits()
	}
	split, err := j.chooseSplitters(t, b, &packing, max(packing.Bits-groupBits, 0), workers)
	if err != nil {
		return nil, err
	}
	parts, err := j.scatter(t, b, split, workers)
	if err != nil {
		return nil, err
	}
	var buckets []bucket
	for _, part := range parts {
		own, err := j.distribute(t, part, min(workers, part.rows/(oversize*t.bucketRows)+1))
		if err != nil {
			return nil, err
		}
		buckets = append(buckets, own...)
	}
	return buckets, nil
}

// cutInOrder splits rows that need no sorting into buckets of one to five times the given height.
func cutInOrder(b bucket, height int) []bucket {
	var buckets []bucket
	start := b.start
	for _, p := range b.pieces {
		for lo := p.lo; lo < p.hi; lo += 4 * height {
			if len(buckets) == 0 || buckets[len(buckets)-1].rows >= height {
				buckets = append(buckets, bucket{start: start, continues: len(buckets) > 0 || b.continues})
			}
			last, part := &buckets[len(buckets)-1], piece{p.chunk, lo, min(lo+4*height, p.hi)}
			last.pieces = append(last.pieces, part)
			last.rows += part.len()
			start += part.len()
		}
	}
	return buckets
}

func (j *job) keyRanges(t *table, keys []Key, pieces []piece, workers int) ([]radix.Range, error) {
	// Known bounds may be wider than the data, and only exact ones ensure that splitting ends. So they serve once.
	if t.bounds != nil {
		ranges := make([]radix.Range, len(keys))
		for k, key := range keys {
			ranges[k] = t.bounds[key.Column]
		}
		if !slices.Contains(ranges, radix.Range{}) {
			return ranges, nil
		}
	}
	// Each worker has a range for each key. In the end, the first worker's take in the others'.
	ranges := make([]radix.Range, workers*len(keys))
	err := j.forEach(len(pieces), workers, func(worker, i int) error {
		for k, key := range t.radixKeys(nil, keys, pieces[i]) {
			own := &ranges[worker*len(keys)+k]
			*own = own.Union(key.Range())
		}
		return nil
	})
	for i := len(keys); i < len(ranges); i++ {
		ranges[i%len(keys)] = ranges[i%len(keys)].Union(ranges[i])
	}
	return ranges[:len(keys)], err
}
