package holistic

import (
	"math/bits"

	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// wavelet is a wavelet matrix (Claude, Navarro and Ordóñez, "The wavelet matrix", 2015) over one
// number for each row that the aggregate sees.
//
// It answers questions about the order of the numbers in any ranges, in one step for each of their bits.
// A level holds one bit of every number, highest first, and orders the next level by it, stably.
type wavelet struct {
	levels []waveletLevel
	// before[row] counts the numbers of the rows before it.
	before []int32
}

type waveletLevel struct {
	words []rankedWord
	zeros int32
}

type rankedWord struct {
	bits       uint64
	onesBefore int32
}

func (l *waveletLevel) ones(before int32) int32 {
	word := l.words[before>>6]
	return word.onesBefore + int32(bits.OnesCount64(word.bits&(1<<(before&63)-1)))
}

// build takes a number for each row, of at most limit, or -1 for a row to leave out.
func (w *wavelet) build(byRow []int32, limit int) {
	numbers := make([]int32, 0, len(byRow))
	w.before = append(w.before[:0], 0)
	for _, number := range byRow {
		if number >= 0 {
			numbers = append(numbers, number)
		}
		w.before = append(w.before, int32(len(numbers)))
	}
	w.levels = make([]waveletLevel, bits.Len(uint(limit)))
	ones := make([]int32, len(numbers))
	for depth := range w.levels {
		words := make([]rankedWord, len(numbers)/64+1)
		shift := len(w.levels) - 1 - depth
		zeros := 0
		for i, number := range numbers {
			bit := int(number >> shift & 1)
			words[i>>6].bits |= uint64(bit) << (i & 63)
			numbers[zeros], ones[i-zeros] = number, number
			zeros += 1 - bit
		}
		copy(numbers[zeros:], ones)
		for i := 1; i < len(words); i++ {
			words[i].onesBefore = words[i-1].onesBefore + int32(bits.OnesCount64(words[i-1].bits))
		}
		w.levels[depth] = waveletLevel{words, int32(zeros)}
	}
}

// ranges is up to three ranges of numbers, each a start and an end.
type ranges struct {
	ends  [6]int32
	count int
	size  int32
}

// of returns the numbers in frame i, for a ranked range that starts at the given position.
func (w *wavelet) of(frames frame.Pieces, i int, start int32) (r ranges) {
	for _, piece := range frames {
		if lo, hi := w.before[piece.Lo[i]-start], w.before[piece.Hi[i]-start]; lo < hi {
			r.ends[r.count], r.ends[r.count+1] = lo, hi
			r.count, r.size = r.count+2, r.size+hi-lo
		}
	}
	return r
}

// kth returns the number that k others in the ranges are below.
func (w *wavelet) kth(r ranges, k int32) (number int32) {
	var ones [6]int32
	for depth := range w.levels {
		level, zeros := &w.levels[depth], int32(0)
		for e := 0; e < r.count; e += 2 {
			ones[e], ones[e+1] = level.ones(r.ends[e]), level.ones(r.ends[e+1])
			zeros += r.ends[e+1] - r.ends[e] - ones[e+1] + ones[e]
		}
		// takeZeros has all bits set if the number is among those with a 0 here, and else none.
		takeZeros := (k - zeros) >> 31
		for e := range r.count {
			r.ends[e] = (r.ends[e]-ones[e])&takeZeros | (level.zeros+ones[e])&^takeZeros
		}
		k, number = k-zeros&^takeZeros, 2*number+1+takeZeros
	}
	return number
}

// below counts the numbers [lo, hi) that are less than limit.
func (w *wavelet) below(lo, hi, limit int32) (count int32) {
	for depth := range w.levels {
		level := &w.levels[depth]
		onesLo, onesHi := level.ones(lo), level.ones(hi)
		if limit>>(len(w.levels)-1-depth)&1 == 0 {
			lo, hi = lo-onesLo, hi-onesHi
		} else {
			count += hi - lo - onesHi + onesLo
			lo, hi = level.zeros+onesLo, level.zeros+onesHi
		}
	}
	return count
}
