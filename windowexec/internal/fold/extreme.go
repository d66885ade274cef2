package fold

import (
	"math"
	"unsafe"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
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

// extremes is min and max of integers, and of floats other than -0, whose tie with 0 would show.
func extremes(isMax bool) *family[int64] {
	flip := -int64(block.Bit(isMax))
	lift := func(dst []int64, args []*vector.Vector, rejected []bool) bool {
		v := args[0]
		values := simd.Column{Words: v.Ints, Nulls: rejected, Float: v.Kind == vector.Float}
		if values.Float {
			values.Words = radix.FloatWords(v.Floats)
		}
		flipAll(dst, values, flip)
		low, high, _ := (&simd.Column{Words: values.Words, Nulls: rejected}).Range()
		if values.Float {
			return low != math.MinInt64 // These are the bits of -0.
		}
		return low > high || low^flip != none && high^flip != none
	}
	finish := func(states []int64, scale int32, out *vector.Vector) {
		words, best := out.Ints, simd.Column{Words: states}
		out.Scale = scale
		if out.Kind == vector.Float {
			words = radix.FloatWords(out.Floats)
		}
		flipAll(words, best, flip)
		low, high, _ := best.Range()
		if out.Kind == vector.Float && min(low^flip, high^flip) < 0 {
			for i, word := range words { // This undoes simd.FloatOrder.
				sign := word >> 63
				words[i] = (word ^ sign - sign) | sign&math.MinInt64
			}
		}
		if high == none {
			nulls := out.NullMask()[:len(states)]
			for i, s := range states {
				nulls[i] = s == none
			}
		}
	}
	return &family[int64]{kernels: extremeKernels, lift: lift, finish: finish}
}

// flipAll sets dst to the orders of the values, with the bits of flip inverted, or none for a NULL.
func flipAll(dst []int64, values simd.Column, flip int64) {
	clear(dst)
	values.Pack(unsafe.Slice((*uint64)(unsafe.Pointer(&dst[0])), len(dst)), &simd.Field{Flip: flip, Null: none})
}
