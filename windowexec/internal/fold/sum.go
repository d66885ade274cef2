package fold

import (
	"math"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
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
		f.finish = new(exactMeans).finish
	}
	f.lift = func(dst []intSum, args []*vector.Vector, rejected []bool) bool {
		values := simd.Column{Words: args[0].Ints, Nulls: rejected}
		values.Pair(wordsOf(dst), 1, 0)
		return sumFits(&values, c.End())
	}
	return f
}

// sumFits reports whether a sum of so many of the values fits 64 bits.
func sumFits(values *simd.Column, count int32) bool {
	limit := math.MaxInt64 / int64(count)
	low, high, _ := values.Range()
	return low > -limit && high < limit
}

func exactTotals(states []intSum, scale int32, out *vector.Vector) {
	out.Scale = scale
	if !simd.Unpair(out.Ints, out.NullMask(), wordsOf(states)) {
		out.SetNulls(nil)
	}
}

// exactMeans is the buffers with which sums are divided by their counts.
type exactMeans struct {
	sums, counts []int64
	empty        []bool
	divider      vector.Divider
}

func (m *exactMeans) finish(states []intSum, scale int32, out *vector.Vector) {
	m.sums, m.counts = alloc.Resize(m.sums, len(states)), alloc.Resize(m.counts, len(states))
	m.empty = alloc.Resize(m.empty, len(states))
	if !simd.Unpair(m.sums, m.empty, wordsOf(states)) {
		m.empty = m.empty[:0]
	}
	for i, s := range states {
		m.counts[i] = s.count
	}
	if m.divider.Divide(out, m.sums, scale, m.counts, 0, m.empty) {
		return
	}
	out.Reset()
	for _, s := range states {
		if s.count == 0 {
			out.AppendNull()
			continue
		}
		mean, err := moments.Mean(s.count, numeric.FromScaled(s.sum, scale))
		pgerr.Check(err)
		out.AppendNumeric(mean)
	}
}

// truths is bool_or or else bool_and, from the number of true values.
func truths(some bool) *family[intSum] {
	lift := func(dst []intSum, args []*vector.Vector, rejected []bool) bool {
		for row, value := range args[0].Bools[:len(dst)] {
			dst[row] = intSum{int64(block.Bit(value)), 1}
		}
		emptyRejected(dst, rejected)
		return true
	}
	finish := func(states []intSum, _ int32, out *vector.Vector) {
		results := out.Bools[:len(states)]
		for i, s := range states {
			results[i] = s.sum == s.count
			if some {
				results[i] = s.sum > 0
			}
			if s.count == 0 {
				out.SetNull(i)
			}
		}
	}
	return &family[intSum]{kernels: intSumKernels, lift: lift, finish: finish}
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
	finish := func(states []floatSum, _ int32, out *vector.Vector) {
		results := out.Floats[:len(states)]
		for i, s := range states {
			if mean {
				s.sum = (s.sum + 0) / s.count // An avg starts from +0.
			}
			results[i] = s.sum
			if s.count == 0 {
				out.SetNull(i)
			}
		}
	}
	return &family[floatSum]{kernels: floatSumKernels, lift: liftFloats, finish: finish}
}

// oneBits is the bits of the float 1.
const oneBits = 1023 << 52

func liftFloats(dst []floatSum, args []*vector.Vector, rejected []bool) bool {
	values := simd.Column{Words: radix.FloatWords(args[0].Floats), Nulls: rejected, Float: true}
	values.Pair(wordsOf(dst), oneBits, math.MinInt64)
	return areOrdinary(&values)
}
