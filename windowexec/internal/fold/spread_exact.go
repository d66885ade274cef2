package fold

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// intSquares has 128 bits for the sum of the squares, which is enough if the sum fits 64.
type intSquares struct {
	sum, count           int64
	squaresHi, squaresLo uint64
}

func addSquares(a, b intSquares) intSquares {
	lo, carry := bits.Add64(a.squaresLo, b.squaresLo, 0)
	return intSquares{a.sum + b.sum, a.count + b.count, a.squaresHi + b.squaresHi + carry, lo}
}

var intSquaresKernels = &kernels[intSquares]{
	fold:     func(s intSquares, rows []intSquares) intSquares { return foldWith(s, rows, addSquares) },
	scan:     func(dst, rows []intSquares, s intSquares) { scanWith(dst, rows, s, addSquares) },
	scanBack: func(dst, rows []intSquares, s intSquares) { scanBackWith(dst, rows, s, addSquares) },
	zip:      func(dst, src []intSquares) { zipWith(dst, src, addSquares) },
	merge:    func(dst, src []intSquares, slots, from []int32) { mergeWith(dst, src, slots, from, addSquares) },
}

// exactSpreads is the variances and standard deviations of the values that exactSums takes.
func exactSpreads(c *block.Cursor, kind moments.Spread) *family[intSquares] {
	lift := func(dst []intSquares, args []*vector.Vector, rejected []bool) bool {
		for row, value := range args[0].Ints[:len(dst)] {
			magnitude := uint64(max(value, -value))
			hi, lo := bits.Mul64(magnitude, magnitude)
			dst[row] = intSquares{value, 1, hi, lo}
		}
		emptyRejected(dst, rejected)
		return sumFits(&simd.Column{Words: args[0].Ints, Nulls: rejected}, c.End())
	}
	finish := func(states []intSquares, scale int32, out *vector.Vector) {
		out.Reset()
		for _, s := range states {
			if kind.Divisor(s.count) <= 0 {
				out.AppendNull()
				continue
			}
			squares := numeric.FromInt128(int64(s.squaresHi), s.squaresLo, 2*scale)
			spread, err := kind.Exact(s.count, numeric.FromScaled(s.sum, scale), squares)
			pgerr.Check(err)
			out.AppendNumeric(spread)
		}
	}
	return &family[intSquares]{kernels: intSquaresKernels, lift: lift, finish: finish}
}
