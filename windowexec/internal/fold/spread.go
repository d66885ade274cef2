package fold

import (
	"math"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

type spread = moments.Floats

// addToSpread is moments.Floats.Add, the update of Youngs and Cramer, for an ordinary value or none.
// It multiplies by the row's count in place of a branch on NULL.
func addToSpread(s, row spread) spread {
	count, sum := s.Count+row.Count, s.Sum+row.Sum
	distance := (float64(row.Sum*count) - sum) * row.Count
	divisor := count * s.Count
	if divisor == 0 {
		divisor = 1
	}
	return spread{Count: count, Sum: sum, Squares: s.Squares + distance*distance/divisor}
}

// mergeSpreads is moments.Floats.Merge for ordinary values.
func mergeSpreads(a, b spread) spread {
	count, squares := a.Count+b.Count, a.Squares+b.Squares
	if pairs := a.Count * b.Count; pairs != 0 {
		gap := a.Sum/a.Count - b.Sum/b.Count
		squares += pairs * gap * gap / count
	}
	return spread{Count: count, Sum: a.Sum + b.Sum, Squares: squares}
}

var spreadKernels = &kernels[spread]{
	fold:     func(s spread, rows []spread) spread { return foldWith(s, rows, addToSpread) },
	scan:     func(dst, rows []spread, s spread) { scanWith(dst, rows, s, addToSpread) },
	scanBack: func(dst, rows []spread, s spread) { scanBackWith(dst, rows, s, mergeSpreads) },
	zip:      func(dst, src []spread) { zipWith(dst, src, mergeSpreads) },
	merge:    func(dst, src []spread, slots, from []int32) { mergeWith(dst, src, slots, from, mergeSpreads) },
}

// spreads is the variances and standard deviations of floats of an ordinary size.
func spreads(kind moments.Spread) *family[spread] {
	lost := float64(block.Bit(kind.Sample))
	finish := func(states []spread, _ int32, out *vector.Vector) {
		results := out.Floats[:len(states)]
		for i, s := range states {
			result := s.Squares / (s.Count - lost)
			if kind.Root {
				result = math.Sqrt(result)
			}
			results[i] = result
			if s.Count <= lost {
				out.SetNull(i)
			}
		}
	}
	return &family[spread]{kernels: spreadKernels, lift: liftSpreads, finish: finish}
}

func liftSpreads(dst []spread, args []*vector.Vector, rejected []bool) bool {
	v := args[0]
	for row, value := range v.Floats[:len(dst)] {
		dst[row] = spread{Count: 1, Sum: value}
	}
	for row, isRejected := range rejected {
		keep := uint64(block.Bit(isRejected)) - 1
		dst[row].Count = math.Float64frombits(oneBits & keep)
		dst[row].Sum = math.Float64frombits(math.Float64bits(dst[row].Sum) & keep)
	}
	return areOrdinary(&simd.Column{Words: radix.FloatWords(v.Floats), Nulls: rejected, Float: true})
}
