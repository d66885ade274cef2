package order

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
)

const (
	maxFanOut = 512
	// samplesPerBucket keeps buckets within about a third of their intended size.
	samplesPerBucket = 24
	// oversize is how many times its intended size a bucket, or a group, may be without being split.
	oversize = 6
)

// bucket is the rows of one range of keys, in their order of arrival.
type bucket struct {
	pieces []piece
	rows   int
	// keys are those that the rows must still be sorted by.
	keys      []Key
	continues bool
	// small marks the only bucket of a small sort.
	small bool
}

// bucketStarts returns the first row of each bucket, and then the number of rows.
func bucketStarts(buckets []bucket) []int {
	starts := make([]int, len(buckets)+1)
	for i, b := range buckets {
		starts[i+1] = starts[i] + b.rows
	}
	return starts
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
	sorted := make([]bool, len(pieces))
	for needed := range t.keys {
		err := j.forEach(len(pieces), workers, func(_, i int) error {
			sorted[i] = inOrder(t.keys[needed:], i)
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
	if b.rows <= oversize*j.bucketRows && (workers == 1 || b.rows < 4*j.bucketRows) {
		return []bucket{b}, nil
	}
	ranges, err := j.keyRanges(t, b.keys, b.pieces, workers)
	if err != nil {
		return nil, err
	}
	var packing radix.Packing
	if packing.Plan(ranges, 64); packing.Bits == 0 {
		return j.cutInOrder(b), nil
	}
	groupBits := 0
	for _, r := range ranges[:min(j.groupKeys, len(ranges))] {
		groupBits += r.Bits()
	}
	split := j.chooseSplitters(t, b, &packing, max(packing.Bits-groupBits, 0))

	borders := make([][]int32, len(b.pieces))
	dealers := make([]dealer, workers)
	err = j.forEach(len(b.pieces), workers, func(worker, i int) error {
		borders[i] = dealers[worker].deal(t, b.keys, b.pieces[i], &packing, split)
		return nil
	})
	for i := range dealers {
		dealers[i].release()
	}
	if err != nil {
		return nil, err
	}
	var buckets []bucket
	continues := b.continues
	for n := range split.bounds {
		part := bucket{keys: b.keys, continues: continues, pieces: make([]piece, 0, len(b.pieces))}
		for i, p := range b.pieces {
			if lo, hi := int(borders[i][n]), int(borders[i][n+1]); lo < hi {
				part.pieces, part.rows = append(part.pieces, piece{p.chunk, p.lo + lo, p.lo + hi}), part.rows+hi-lo
			}
		}
		if part.rows == 0 {
			continues = continues && split.withinGroup(n)
			continue
		}
		continues = split.withinGroup(n)
		parts, err := j.distribute(t, part, min(workers, part.rows/(oversize*j.bucketRows)+1))
		if err != nil {
			return nil, err
		}
		buckets = append(buckets, parts...)
	}
	return buckets, nil
}

// cutInOrder splits rows that need no sorting.
func (j *job) cutInOrder(b bucket) []bucket {
	var buckets []bucket
	for _, p := range b.pieces {
		if len(buckets) == 0 || buckets[len(buckets)-1].rows >= j.bucketRows {
			buckets = append(buckets, bucket{continues: len(buckets) > 0 || b.continues})
		}
		last := &buckets[len(buckets)-1]
		last.pieces, last.rows = append(last.pieces, p), last.rows+p.hi-p.lo
	}
	return buckets
}

func (j *job) keyRanges(t *table, keys []Key, pieces []piece, workers int) ([]radix.Range, error) {
	if t.ranges != nil && countRows(pieces) == t.rows {
		ranges := t.ranges[:len(keys)]
		t.ranges = nil // They may be loose, and only exact ones ensure that splitting ends.
		return ranges, nil
	}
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

// splitters maps digits to buckets.
type splitters struct {
	// bounds[n] is the highest digit of bucket n.
	bounds []uint64
	// Digits that differ only under innerMask belong to one group.
	innerMask uint64
	// cells[digit>>shift] is the first bucket that a digit with those top bits can be in.
	cells []uint16
	shift uint
}

// withinGroup reports whether the border after bucket n may divide a group.
func (s *splitters) withinGroup(n int) bool { return s.bounds[n]&s.innerMask != s.innerMask }

// chooseSplitters cuts a sample of the digits into equal parts, and moves each cut to the
// border of a group unless the group is too large for one bucket.
func (j *job) chooseSplitters(t *table, b bucket, packing *radix.Packing, innerBits int) *splitters {
	fanOut := min(b.rows/j.bucketRows+1, maxFanOut)
	sample := sampleDigits(t, b, packing, fanOut*samplesPerBucket)
	s := &splitters{innerMask: 1<<innerBits - 1}
	cutAfter := func(digit uint64) {
		if len(s.bounds) == 0 || digit > s.bounds[len(s.bounds)-1] {
			s.bounds = append(s.bounds, digit)
		}
	}
	// crowded reports whether too many rows share all the bits above mask with a digit.
	crowded := func(digit, mask uint64) bool {
		first, _ := slices.BinarySearch(sample, digit&^mask)
		last := first + max(len(sample)*oversize*j.bucketRows/b.rows*2/3, 1)
		return sample[min(last, len(sample)-1)] <= digit|mask && (last < len(sample) || first == 0)
	}
	isolate := func(digit, mask uint64) {
		if digit&^mask > 0 && crowded(digit, mask) {
			cutAfter(digit&^mask - 1)
		}
	}
	for i := samplesPerBucket; i < len(sample); i += samplesPerBucket {
		digit := sample[i]
		if crowded(digit, s.innerMask) {
			isolate(digit, s.innerMask)
			isolate(digit, 0)
			cutAfter(digit)
			if next := i + samplesPerBucket; next < len(sample) && sample[next] <= digit|s.innerMask {
				continue
			}
		}
		cutAfter(digit | s.innerMask)
	}
	// Whatever the sample missed, the lowest digit is parted from the highest, so splitting ends.
	if middle := uint64(1)<<(packing.Bits-1) - 1; len(s.bounds) < 4 && !slices.Contains(s.bounds, middle) {
		s.bounds = append(s.bounds, middle)
		slices.Sort(s.bounds)
	}
	cutAfter(math.MaxUint64)
	s.index(packing.Bits)
	return s
}

func (s *splitters) index(digitBits int) {
	cellBits := min(digitBits, 14)
	s.shift, s.cells = uint(digitBits-cellBits), make([]uint16, 1<<cellBits+1)
	n := 0
	for cell := range 1 << cellBits {
		for s.bounds[n] < uint64(cell)<<s.shift {
			n++
		}
		s.cells[cell] = uint16(n)
	}
	s.cells[1<<cellBits] = uint16(len(s.bounds) - 1)
}

// search finds the bucket of a digit that lies beyond the first bucket of its cell.
func (s *splitters) search(digit uint64) int {
	cell := digit >> s.shift
	n := int(s.cells[cell]) + 1
	for size := int(s.cells[cell+1]) - n + 1; size > 1; {
		half, step := size/2, 0
		if s.bounds[n+half-1] < digit {
			step = half
		}
		n, size = n+step, size-half
	}
	return n
}

func sampleDigits(t *table, b bucket, packing *radix.Packing, count int) []uint64 {
	sample := make([]uint64, min(count, b.rows))
	var keys []radix.Key
	pieces, skipped := b.pieces, 0
	for i := range sample {
		row := samplePosition(i, len(sample), b.rows)
		for row-skipped >= pieces[0].hi-pieces[0].lo {
			skipped, pieces = skipped+pieces[0].hi-pieces[0].lo, pieces[1:]
		}
		row += pieces[0].lo - skipped
		keys = t.radixKeys(keys, b.keys, piece{pieces[0].chunk, row, row + 1})
		packing.Pack(sample[i:i+1], keys)
	}
	slices.Sort(sample)
	return sample
}

// samplePosition returns the i-th of count ascending positions below n. They are evenly spread
// but for a fixed jitter, so that periodic data does not fool the sample.
func samplePosition(i, count, n int) int {
	jitter := int(uint64(i+1) * 0x9E3779B97F4A7C15 >> 33)
	return i*n/count + jitter%max(n/count, 1)
}

// dealer is the buffers with which one worker rearranges pieces.
type dealer struct {
	keys    []radix.Key
	digits  [1024]uint64
	targets []uint16
	spare   column
}

// deal groups the rows of p by bucket, and returns where each bucket starts.
func (d *dealer) deal(t *table, keys []Key, p piece, packing *radix.Packing, split *splitters) []int32 {
	rows := p.hi - p.lo
	d.targets = alloc.Resize(d.targets, rows)
	borders := make([]int32, len(split.bounds)+1)
	for lo := 0; lo < rows; lo += len(d.digits) {
		hi := min(lo+len(d.digits), rows)
		d.keys = t.radixKeys(d.keys, keys, piece{p.chunk, p.lo + lo, p.lo + hi})
		packing.Pack(d.digits[:hi-lo], d.keys)
		split.classify(d.targets[lo:hi], d.digits[:hi-lo], borders[1:])
	}
	for n := range split.bounds {
		if int(borders[n+1]) == rows && borders[n] == 0 {
			for n++; n < len(borders); n++ {
				borders[n] = int32(rows)
			}
			return borders
		}
		borders[n+1] += borders[n]
	}
	placeRows(d.targets, slices.Clone(borders))
	for c := range p.columns {
		col := &p.columns[c]
		if col.words != nil {
			permute(&wordBlocks, &col.words, &d.spare.words, p.lo, d.targets)
		}
		if len(col.nulls) > 0 {
			permute(&nullBlocks, &col.nulls, &d.spare.nulls, p.lo, d.targets)
		}
	}
	return borders
}

func (d *dealer) release() {
	wordBlocks.put(d.spare.words)
	nullBlocks.put(d.spare.nulls)
}

func (s *splitters) classify(buckets []uint16, digits []uint64, counts []int32) {
	bounds, cells, shift := s.bounds, s.cells, s.shift&63
	buckets = buckets[:len(digits)]
	for row, digit := range digits {
		n := int(cells[digit>>shift])
		if digit > bounds[n] {
			n = s.search(digit)
		}
		buckets[row] = uint16(n)
		counts[n]++
	}
}

// placeRows replaces each row's bucket by its place. A place in a chunk fits 16 bits.
func placeRows(targets []uint16, next []int32) {
	for row, n := range targets {
		at := next[n]
		targets[row], next[n] = uint16(at), at+1
	}
}

// permute moves the elements of *values from lo on to their targets.
func permute[T any](pool *blockPool[T], values, spare *[]T, lo int, targets []uint16) {
	*spare = pool.extend((*spare)[:0], len(targets), blockRows)
	src, dst := (*values)[lo:][:len(targets)], *spare
	for row, target := range targets {
		dst[target] = src[row]
	}
	if len(src) == len(*values) && cap(*values) == cap(dst) {
		*values, *spare = dst, *values
	} else {
		copy(src, dst)
	}
}
