package radix

import (
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/simd"
)

const (
	// passBits is the most that one pass sorts on: its counters and the lines that it writes to
	// must stay in the nearest caches.
	passBits = 11
	// insertionRows and comparisonRows are the sizes up to which those sorts beat counting.
	insertionRows  = 24
	comparisonRows = 64
	// cachedRows is the size beyond which further passes over all words miss the cache.
	cachedRows = 1 << 17
)

type histogram [1 << passBits]uint32

// wordSorter sorts words that are already in order of their low bits.
type wordSorter struct{ counts *[3]histogram }

// sort orders words, which differ only below bit high and are in order below bit low.
// It returns words or spare, whichever holds the result.
//
// It counts on only as many of the top bits as tell nearly all rows apart, and then repairs the
// few places where they did not. So a wide key costs no more than a narrow one.
func (s *wordSorter) sort(words, spare []uint64, low, high int) []uint64 {
	n := len(words)
	switch {
	case high <= low:
		return words
	case n <= insertionRows:
		insertionSort(words)
		return words
	case n <= comparisonRows, n <= 4*comparisonRows && s.counts == nil: // A small query is spared the counters.
		slices.Sort(words)
		return words
	}
	if s.counts == nil {
		s.counts = new([3]histogram)
	}
	width, passes := min(passBits, bits.Len(uint(n))-1), 2
	if high-low <= width {
		width, passes = high-low, 1
	} else if n > cachedRows { // The repair then sorts each part within the cache.
		passes = 1
	} else if high-low <= 2*width {
		width = (high - low + 1) / 2
	}
	shifts := [3]int{high - width, max(high-2*width, 0), max(high-3*width, 0)}
	if passes == 1 {
		count(words, &s.counts[0], shifts[0], width)
	} else {
		countTwo(words, &s.counts[0], &s.counts[1], shifts[0], shifts[1], width)
		if shifts[1] > low && crowding(s.counts[0][:1<<width], n) > 1<<width/8 {
			passes = 3
			count(words, &s.counts[2], shifts[2], width)
		}
	}
	for pass := passes - 1; pass >= 0; pass-- {
		if scatter(spare, words, &s.counts[pass], shifts[pass], width) {
			words, spare = spare, words
		}
	}
	if sorted := shifts[passes-1]; sorted > low {
		s.repair(words, spare, low, uint(sorted))
	}
	return words
}

// repair sorts each run of words that agree from bit high up and are out of order.
func (s *wordSorter) repair(words, spare []uint64, low int, high uint) {
	for i := simd.Ascending(words, 0); i < len(words); i += simd.Ascending(words[i:], 0) {
		lo, hi := i-1, i+1
		top := words[i] >> high
		for lo > 0 && words[lo-1]>>high == top {
			lo--
		}
		for hi < len(words) && words[hi]>>high == top {
			hi++
		}
		if run := words[lo:hi]; len(run) <= insertionRows {
			insertionSort(run)
		} else {
			var varying uint64
			for _, word := range run {
				varying |= word ^ run[0]
			}
			copy(run, s.sort(run, spare[lo:hi], low, bits.Len64(varying)))
		}
		i = hi
	}
}

// crowding returns how many rows share a counter with the average row.
func crowding(counts []uint32, n int) int {
	total := 0
	for _, c := range counts {
		total += int(c) * int(c)
	}
	return total / n
}

func count(words []uint64, counts *histogram, shift, width int) {
	clear(counts[:1<<width])
	digit := (uint64(1)<<width - 1) & (1<<passBits - 1)
	for _, word := range words {
		counts[word>>(shift&63)&digit]++
	}
}

func countTwo(words []uint64, upper, lower *histogram, upperShift, lowerShift, width int) {
	clear(upper[:1<<width])
	clear(lower[:1<<width])
	digit := (uint64(1)<<width - 1) & (1<<passBits - 1)
	for _, word := range words {
		upper[word>>(upperShift&63)&digit]++
		lower[word>>(lowerShift&63)&digit]++
	}
}

// scatter is one stable counting pass. It does nothing, and says so, if all digits are equal.
func scatter(dst, src []uint64, counts *histogram, shift, width int) bool {
	digit := (uint64(1)<<width - 1) & (1<<passBits - 1)
	if int(counts[src[0]>>(shift&63)&digit]) == len(src) {
		return false
	}
	next := uint32(0)
	for i, c := range counts[:1<<width] {
		counts[i], next = next, next+c
	}
	for _, word := range src {
		slot := &counts[word>>(shift&63)&digit]
		at := *slot
		*slot = at + 1
		dst[at] = word
	}
	return true
}

func insertionSort(words []uint64) {
	for i := 1; i < len(words); i++ {
		word, j := words[i], i
		for ; j > 0 && words[j-1] > word; j-- {
			words[j] = words[j-1]
		}
		words[j] = word
	}
}

// SortWords orders words of the given width.
func SortWords(words []uint64, width int) {
	var s wordSorter
	copy(words, s.sort(words, make([]uint64, len(words)), 0, width))
}
