package aggregate

import (
	"math/bits"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// wide is a 128-bit integer, which no count of int64s that can be added up overflows.
type wide struct {
	lo uint64
	hi int64
}

func (w wide) plus(other wide) wide {
	lo, carry := bits.Add64(w.lo, other.lo, 0)
	hi, _ := bits.Add64(uint64(w.hi), uint64(other.hi), carry)
	return wide{lo, int64(hi)}
}

func widen(n int64) wide { return wide{uint64(n), n >> 63} }

func sumOf(values []int64) (sum wide) {
	for _, value := range values {
		sum = sum.plus(widen(value))
	}
	return sum
}

// intSum is the count and sum of integers.
type intSum struct {
	count int64
	sum   wide
}

// addOne works on the fields in place, as a whole state that is loaded right after its parts were
// stored stalls the processor.
func (s *intSum) addOne(value int64) {
	lo, carry := bits.Add64(s.sum.lo, uint64(value), 0)
	s.sum.lo = lo
	s.sum.hi += value>>63 + int64(carry)
	s.count++
}

func (s *intSum) totals() (int64, numeric.Value) {
	return s.count, numeric.FromInt128(s.sum.hi, s.sum.lo, 0)
}

//go:noinline
func scatterSums(states []intSum, slots []int32, values []int64) {
	for i, value := range values[:len(slots)] {
		states[slots[i]].addOne(value)
	}
}

func intSums(result func(*intSum, *vector.Vector) error) constructor {
	return rules[intSum]{
		scatter: func(states []intSum, slots []int32, v *vector.Vector, lo, hi int) error {
			slots = slots[lo:hi]
			addTotal := func(slot int, count, sum int64) {
				states[slot].count += count
				states[slot].sum = states[slot].sum.plus(widen(sum))
			}
			if !tally(len(states), slots, v.Ints[lo:hi], addTotal) {
				scatterSums(states, slots, v.Ints[lo:hi])
			}
			return nil
		},
		addRun: func(s *intSum, v *vector.Vector, lo, hi int) error {
			s.count, s.sum = s.count+int64(hi-lo), s.sum.plus(sumOf(v.Ints[lo:hi]))
			return nil
		},
		merge: func(s, from *intSum) error {
			s.count, s.sum = s.count+from.count, s.sum.plus(from.sum)
			return nil
		},
		result: result,
	}.newStates
}

// isModerate reports whether w is within 2^125 of zero, so that adding two such cannot overflow.
func (w wide) isModerate() bool { return uint64(w.hi+1<<61) < 1<<62 }

// decimalSum is the count and sum of numerics. They go to sum, at the largest scale so far, as long as
// that stays moderate, and otherwise to rest.
type decimalSum struct {
	intSum
	scale int32
	rest  *numeric.Value
}

func (s *decimalSum) addScaled(coefficient wide, scale int32) {
	if scale == s.scale && coefficient.isModerate() && s.sum.isModerate() {
		s.sum = s.sum.plus(coefficient)
		return
	}
	value := numeric.FromInt128(coefficient.hi, coefficient.lo, scale)
	hi, lo, scale, fits := numeric.Add(numeric.FromInt128(s.sum.hi, s.sum.lo, s.scale), value).Int128()
	if sum := (wide{lo, hi}); fits && sum.isModerate() {
		s.sum, s.scale = sum, scale
	} else {
		s.addRest(value)
	}
}

func (s *decimalSum) addRest(value numeric.Value) {
	if s.rest == nil {
		s.rest = new(numeric.Value)
	}
	*s.rest = numeric.Add(*s.rest, value)
}

func (s *decimalSum) add(value numeric.Value) {
	s.count++
	if hi, lo, scale, ok := value.Int128(); ok {
		s.addScaled(wide{lo, hi}, scale)
	} else {
		s.addRest(value)
	}
}

func (s *decimalSum) merge(from *decimalSum) error {
	other := *from
	if other.rest != nil {
		s.addRest(*other.rest)
	}
	s.count += other.count
	s.addScaled(other.sum, other.scale)
	return nil
}

func (s *decimalSum) totals() (int64, numeric.Value) {
	sum := numeric.FromInt128(s.sum.hi, s.sum.lo, s.scale)
	if s.rest != nil {
		sum = numeric.Add(sum, *s.rest)
	}
	return s.count, sum
}

func decimalSums(result func(*decimalSum, *vector.Vector) error) constructor {
	return rules[decimalSum]{scatter: scatterDecimals, addRun: addDecimals, merge: (*decimalSum).merge, result: result}.newStates
}

func scatterDecimals(states []decimalSum, slots []int32, v *vector.Vector, lo, hi int) error {
	scale := v.Scale
	if scale == vector.MixedScale {
		for row := lo; row < hi; row++ {
			states[slots[row]].add(v.Numeric(row))
		}
		return nil
	}
	slots = slots[lo:hi]
	addTotal := func(slot int, count, sum int64) {
		states[slot].count += count
		states[slot].addScaled(widen(sum), scale)
	}
	if tally(len(states), slots, v.Ints[lo:hi], addTotal) {
		return nil
	}
	for i, value := range v.Ints[lo:hi] {
		s := &states[slots[i]]
		if s.scale != scale && s.count > 0 {
			s.count++
			s.addScaled(widen(value), scale)
			continue
		}
		s.scale = scale
		s.addOne(value)
	}
	return nil
}

func addDecimals(s *decimalSum, v *vector.Vector, lo, hi int) error {
	if v.Scale != vector.MixedScale {
		s.count += int64(hi - lo)
		s.addScaled(sumOf(v.Ints[lo:hi]), v.Scale)
		return nil
	}
	const fewRows = 32
	if hi-lo < fewRows || len(v.Codes) > 0 {
		for row := lo; row < hi; row++ {
			s.add(v.Numeric(row))
		}
		return nil
	}
	s.count += int64(hi - lo)
	s.addRest(numeric.SumStored(v.Data, v.Offsets[lo:hi+1]))
	return nil
}

type exactSum interface {
	totals() (count int64, sum numeric.Value)
}

func exactTotal[S exactSum](s S, out *vector.Vector) error {
	count, sum := s.totals()
	if count == 0 {
		return null(out)
	}
	sum, err := sum.Checked()
	return appendNumeric(out, sum, err)
}

func exactMean[S exactSum](s S, out *vector.Vector) error {
	count, sum := s.totals()
	if count == 0 {
		return null(out)
	}
	mean, err := moments.Mean(count, sum)
	return appendNumeric(out, mean, err)
}

func bigintTotal(s *intSum, out *vector.Vector) error {
	if s.sum != widen(int64(s.sum.lo)) {
		return errBigintRange
	}
	return intOrNull(out, int64(s.sum.lo), s.count > 0)
}

var errBigintRange = pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")

func registerExactSums(r *function.Registry) {
	for _, t := range []*types.Type{types.Int2, types.Int4} {
		define(r, "sum", types.Int8, intSums(bigintTotal), t).OrderFree = true
		define(r, "avg", types.Numeric, intSums(exactMean), t).OrderFree = true
	}
	define(r, "sum", types.Numeric, intSums(exactTotal), types.Int8).OrderFree = true
	define(r, "avg", types.Numeric, intSums(exactMean), types.Int8).OrderFree = true
	define(r, "sum", types.Numeric, decimalSums(exactTotal), types.Numeric).OrderFree = true
	define(r, "avg", types.Numeric, decimalSums(exactMean), types.Numeric).OrderFree = true
}
