package order

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/radix"
)

const (
	// maxFanOut keeps the cache lines that a scatter writes to, one for each bucket, within the
	// first-level cache, and a bucket's part of a chunk long enough to be copied quickly.
	maxFanOut = 512
	// samplesPerBucket keeps buckets within about a third of their intended size.
	samplesPerBucket = 24
	// maxCellBits is the most top bits of a digit that are looked up in a table.
	maxCellBits = 14
)

// splitters maps rows to buckets, as in a sample sort. It knows a row by its digit: the leading 64
// bits of its packed keys.
type splitters struct {
	packing *radix.Packing
	// bounds[n] is the highest digit of bucket n.
	bounds []uint64
	// Digits that differ only under innerMask belong to one group.
	innerMask uint64
	// cells[digit>>shift] is the first bucket that a digit with those top bits can be in.
	cells []uint16
	shift uint
	// widest is the most buckets that begin within one cell, and padded is bounds with room to search past their end.
	widest int
	padded []uint64
}

// withinGroup reports whether the border after bucket n may divide a group.
func (s *splitters) withinGroup(n int) bool { return s.bounds[n]&s.innerMask != s.innerMask }

// chooseSplitters cuts a sample of the digits into equal parts, and moves each cut to the border of a
// group unless the group is too large for one bucket. The low innerBits of a digit lie within a group.
func (j *job) chooseSplitters(t *table, b bucket, packing *radix.Packing, innerBits, workers int) (*splitters, error) {
	fanOut := min(b.rows/t.bucketRows+1, maxFanOut)
	digits, err := j.sampleDigits(t, b, packing, fanOut*samplesPerBucket, workers)
	if err != nil {
		return nil, err
	}
	// The largest bucket that is not split again would have this many rows in the sample. Two thirds
	// of that leave room for the sample's error, and for the neighbours that join a group in its bucket.
	largest := len(digits) * oversize * t.bucketRows / b.rows
	sample := sample{digits: digits, crowd: max(largest*2/3, 1)}

	s := &splitters{packing: packing, innerMask: 1<<innerBits - 1}
	for i := samplesPerBucket; i < len(digits); i += samplesPerBucket {
		digit := digits[i]
		if sample.isCrowded(digit, s.innerMask) {
			// A large group shares no bucket with others, and neither does a frequent digit within it.
			s.cutBefore(digit &^ s.innerMask)
			if sample.isCrowded(digit, 0) {
				s.cutBefore(digit)
			}
			s.cutAfter(digit)
			if next := i + samplesPerBucket; next < len(digits) && digits[next] <= digit|s.innerMask {
				continue
			}
		}
		s.cutAfter(digit | s.innerMask)
	}
	// Whatever the sample missed, the lowest digit is parted from the highest, so splitting ends.
	if middle := uint64(1)<<(packing.Bits-1) - 1; len(s.bounds) < 4 && !slices.Contains(s.bounds, middle) {
		s.bounds = append(s.bounds, middle)
		slices.Sort(s.bounds)
	}
	s.cutAfter(math.MaxUint64)
	s.fillCells()
	return s, nil
}

func (s *splitters) cutAfter(digit uint64) {
	if len(s.bounds) == 0 || digit > s.bounds[len(s.bounds)-1] {
		s.bounds = append(s.bounds, digit)
	}
}

func (s *splitters) cutBefore(digit uint64) {
	if digit > 0 {
		s.cutAfter(digit - 1)
	}
}

func (s *splitters) fillCells() {
	// 32 cells for each bucket leave about one row in 32 to be searched for.
	cellBits := min(s.packing.Bits, bits.Len(uint(len(s.bounds)))+5, maxCellBits)
	s.shift = uint(s.packing.Bits - cellBits)
	s.cells = make([]uint16, 1<<cellBits+1)
	n := 0
	for cell := range 1 << cellBits {
		for s.bounds[n] < uint64(cell)<<s.shift {
			n++
		}
		s.cells[cell] = uint16(n)
	}
	s.cells[1<<cellBits] = uint16(len(s.bounds) - 1)
	for cell := range 1 << cellBits {
		s.widest = max(s.widest, int(s.cells[cell+1]-s.cells[cell]))
	}
	s.padded = slices.Concat(s.bounds, slices.Repeat([]uint64{math.MaxUint64}, s.widest))
}

// classifiedRows is the most digits that are classified at once, so that they stay in the first-level cache.
const classifiedRows = 1024

// classify sets the bucket of each digit, and counts the rows of each bucket. No branch in it depends on a digit.
func (s *splitters) classify(buckets []uint16, digits []uint64, counts []int32) {
	bounds, cells := s.padded, s.cells
	shift := s.shift & 63
	buckets = buckets[:len(digits)]
	// beyond lists the rows that lie past the first bucket of their cell.
	var beyond [classifiedRows]uint16
	listed := uint64(0)
	for row, digit := range digits {
		n := cells[digit>>shift]
		buckets[row], beyond[listed%classifiedRows] = n, uint16(row)
		listed += isBelow(bounds[n], digit)
	}
	// Their binary searches go in step, so that the loads of one need not wait for those of another.
	for step := uint64(1) << bits.Len(uint(s.widest)) / 2; step > 0; step /= 2 {
		for _, row := range beyond[:listed] {
			n := uint64(buckets[row])
			buckets[row] = uint16(n + step*isBelow(bounds[n+step-1], digits[row]))
		}
	}
	for _, n := range buckets {
		counts[n]++
	}
}

// isBelow is 1 if a < b, and else 0.
func isBelow(a, b uint64) uint64 {
	_, borrow := bits.Sub64(a, b, 0)
	return borrow
}

// sample is the digits of some rows, sorted.
type sample struct {
	digits []uint64
	// crowd is how many of them stand for too many rows to share a bucket with others.
	crowd int
}

// isCrowded reports whether more than a crowd, or all, share all the bits above mask with a digit.
func (s sample) isCrowded(digit, mask uint64) bool {
	first, _ := slices.BinarySearch(s.digits, digit&^mask)
	last := first + s.crowd
	if first == 0 {
		last = min(last, len(s.digits)-1)
	}
	return last < len(s.digits) && s.digits[last] <= digit|mask
}

// sampleDigits returns the digits of count rows of b, sorted. Each is a cache miss, so workers share them.
func (j *job) sampleDigits(t *table, b bucket, packing *radix.Packing, count, workers int) ([]uint64, error) {
	const perTask = 512
	count = min(count, b.rows)
	rows := slices.AppendSeq(make([]piece, 0, count), sampleRows(b.pieces, b.rows, count))
	digits := make([]uint64, count)
	err := j.forEach((count+perTask-1)/perTask, workers, func(_, task int) error {
		var keys []radix.Key
		for i := task * perTask; i < min((task+1)*perTask, count); i++ {
			keys = t.radixKeys(keys, t.wordKeys(b.keys), rows[i])
			packing.Pack(digits[i:i+1], keys)
		}
		return nil
	})
	radix.SortWords(digits, packing.Bits)
	return digits, err
}

// sampleRows yields count of the n rows of some pieces, in order. They are evenly spread but for a
// fixed jitter, so that periodic data does not fool the sample.
func sampleRows(pieces []piece, n, count int) iter.Seq[piece] {
	const goldenRatio = 0x9E3779B97F4A7C15 // of 2^64: its multiples are spread well
	return func(yield func(piece) bool) {
		skipped := 0
		for i := range count {
			jitter := int(uint64(i+1) * goldenRatio >> 33)
			row := i*n/count + jitter%(n/count)
			for row-skipped >= pieces[0].len() {
				skipped += pieces[0].len()
				pieces = pieces[1:]
			}
			row += pieces[0].lo - skipped
			if !yield(piece{pieces[0].chunk, row, row + 1}) {
				return
			}
		}
	}
}
