package fold

import (
	"math"

	"github.com/orieldb/oriel/sql/moments"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/radix"
	"github.com/orieldb/oriel/sql/simd"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

type intSum struct{ sum, count int64 }

func addInts(a, b intSum) intSum { return intSum{a.sum + b.sum, a.count + b.count} }

var intSumKernels = &kernels[intSum]{
	fold:     func(s intSum, rows []intSum) intSum { return foldWith(s, rows, addInts) },
	scan:     func(dst, rows []intSum, s intSum) { scanWith(dst, rows, s, addInts) },
	scanBack: func(dst, rows []intSum, s intSum) { scanBackWith(dst, rows, s, addInts) },
	zip:      func(dst, src []intSum) { zipWith(dst, src, addInts) },
	merge:    func(dst, src []intSum, slots, from []int32) { mergeWith(dst, src, slots, from, addInts) },
}

// exactSums is sum and avg of integers and numerics so small that the whole span's sum fits 64 bits.
func exactSums(c *block.Cursor, mean bool) *family[intSum] {
	f := &family[intSum]{kernels: intSumKernels, finish: exactTotals}
	if mean {
		f.finish = exactMeans
	}
	f.lift = func(dst []intSum, v *vector.Vector, rejected []bool) bool {
		values, limit := simd.Column{Words: v.Ints, Nulls: rejected}, math.MaxInt64/int64(c.End())
		values.Pair(wordsOf(dst), 1, 0)
		low, high, _ := values.Range()
		return low > -limit && high < limit
	}
	return f
}

func exactTotals(states []intSum, scale int32, out *vector.Vector) {
	out.Scale = scale
	if !simd.Unpair(out.Ints, out.NullMask(), wordsOf(states)) {
		out.SetNulls(nil)
	}
}

func exactMeans(states []intSum, scale int32, out *vector.Vector) {
	out.Reset()
	for _, s := range states {
		if s.count == 0 {
			out.AppendNull()
			continue
		}
		mean, err := moments.Mean(s.count, numeric.FromScaled(s.sum, scale))
		block.Check(err)
		out.AppendNumeric(mean)
	}
}

type floatSum struct{ sum, count float64 }

func addFloats(a, b floatSum) floatSum { return floatSum{a.sum + b.sum, a.count + b.count} }

var floatSumKernels = &kernels[floatSum]{
	empty:    floatSum{sum: math.Copysign(0, -1)}, // Adding -0 changes nothing, not even -0.
	fold:     func(s floatSum, rows []floatSum) floatSum { return foldWith(s, rows, addFloats) },
	scan:     func(dst, rows []floatSum, s floatSum) { scanWith(dst, rows, s, addFloats) },
	scanBack: func(dst, rows []floatSum, s floatSum) { scanBackWith(dst, rows, s, addFloats) },
	zip:      func(dst, src []floatSum) { zipWith(dst, src, addFloats) },
	merge:    func(dst, src []floatSum, slots, from []int32) { mergeWith(dst, src, slots, from, addFloats) },
}

// floatSums is sum and avg of floats of an ordinary size.
func floatSums(mean bool) *family[floatSum] {
	return &family[floatSum]{kernels: floatSumKernels, lift: liftFloats, finish: func(states []floatSum, _ int32, out *vector.Vector) {
		results := out.Floats[:len(states)]
		for i, s := range states {
			if mean {
				s.sum = (s.sum + 0) / s.count // An avg starts from +0.
			}
			if results[i] = s.sum; s.count == 0 {
				out.SetNull(i)
			}
		}
	}}
}

const oneBits = 1023 << 52

func liftFloats(dst []floatSum, v *vector.Vector, rejected []bool) bool {
	values := simd.Column{Words: radix.FloatWords(v.Floats), Nulls: rejected, Float: true}
	values.Pair(wordsOf(dst), oneBits, math.MinInt64)
	return areOrdinary(&values)
}
