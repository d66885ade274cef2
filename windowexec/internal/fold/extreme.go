package fold

import (
	"math"

	"github.com/orieldb/oriel/sql/radix"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// none is the state of min and max over no rows. Values are mapped so that the least is the best.
const none = math.MaxInt64

func least(a, b int64) int64 { return min(a, b) }

var extremeKernels = &kernels[int64]{
	empty:    none,
	fold:     func(s int64, rows []int64) int64 { return foldWith(s, rows, least) },
	scan:     func(dst, rows []int64, s int64) { scanWith(dst, rows, s, least) },
	scanBack: func(dst, rows []int64, s int64) { scanBackWith(dst, rows, s, least) },
	zip:      func(dst, src []int64) { zipWith(dst, src, least) },
	merge:    func(dst, src []int64, slots, from []int32) { mergeWith(dst, src, slots, from, least) },
}

// orderBits maps the bits of a float to an integer in the same order. It is its own inverse.
func orderBits(word int64) int64 { return word ^ int64(uint64(word>>63)>>1) }

// extremes is min and max of integers, and of floats other than NaN and -0, whose ties show.
func extremes(isMax bool) *family[int64] {
	flip := -int64(block.Bit(isMax))
	lift := func(dst []int64, v *vector.Vector, rejected []bool) bool {
		const infinityBits = 0x7FF << 52
		unfit := 0
		if v.Kind == vector.Float {
			for row, word := range radix.FloatWords(v.Floats)[:len(dst)] {
				dst[row] = orderBits(word) ^ flip
				unfit |= block.Bit(word == math.MinInt64) | block.Bit(word&math.MaxInt64 > infinityBits)
			}
		} else {
			for row, value := range v.Ints[:len(dst)] {
				dst[row], unfit = value^flip, unfit|block.Bit(value^flip == none)
			}
		}
		for row, isRejected := range rejected {
			drop := -int64(block.Bit(isRejected))
			dst[row] = dst[row]&^drop | none&drop
		}
		return unfit == 0
	}
	finish := func(states []int64, scale int32, out *vector.Vector) {
		worst := int64(math.MinInt64)
		if out.Scale = scale; out.Kind == vector.Float {
			words := radix.FloatWords(out.Floats)[:len(states)]
			for i, s := range states {
				words[i], worst = orderBits(s^flip), max(worst, s)
			}
		} else {
			values := out.Ints[:len(states)]
			for i, s := range states {
				values[i], worst = s^flip, max(worst, s)
			}
		}
		if worst == none {
			nulls := out.NullMask()[:len(states)]
			for i, s := range states {
				nulls[i] = s == none
			}
		}
	}
	return &family[int64]{kernels: extremeKernels, lift: lift, finish: finish}
}
