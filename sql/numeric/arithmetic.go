package numeric

import (
	"math"
	"math/big"
	"math/bits"
)

// rounding says what happens to the digits that a result has no room for.
type rounding bool

const (
	towardZero   rounding = false
	halfFromZero rounding = true
)

// pad raises the scale of a finite value.
func (v Value) pad(scale int32) Value {
	zeros := int(scale - v.scale)
	if zeros == 0 || v.IsZero() {
		v.scale = scale
		return v
	}
	if v.large == nil && zeros < len(powers) {
		if product, ok := v.small.mul(powers[zeros]); ok {
			return Value{small: product, scale: scale}
		}
	}
	return FromBig(new(big.Int).Mul(v.Coefficient(), bigPow10(zeros)), scale)
}

func align(a, b Value) (Value, Value) {
	if a.scale < b.scale {
		return a.pad(b.scale), b
	}
	return a, b.pad(a.scale)
}

// Add returns a + b, at the larger of their scales.
func Add(a, b Value) Value {
	switch {
	case a.class == finite && b.class == finite:
	case a.class == finite:
		return b
	case b.class == finite || a.class == b.class:
		return a
	default:
		return NaN()
	}
	if a.scale != b.scale {
		a, b = align(a, b)
	}
	if sum, ok := a.small.add(b.small); ok && a.large == nil && b.large == nil {
		return Value{small: sum, scale: a.scale}
	}
	return FromBig(new(big.Int).Add(a.Coefficient(), b.Coefficient()), a.scale)
}

// Sub returns a - b, at the larger of their scales.
func Sub(a, b Value) Value { return Add(a, b.Neg()) }

// Mul returns a × b, at the sum of their scales or else at MaxScale.
func Mul(a, b Value) Value {
	if a.class != finite || b.class != finite {
		if a.IsNaN() || b.IsNaN() || a.IsZero() || b.IsZero() {
			return NaN()
		}
		return Inf(a.Sign() * b.Sign())
	}
	product := MulExact(a, b)
	if product.scale > MaxScale {
		return product.Rescale(MaxScale)
	}
	return product
}

// MulExact is Mul with no rounding, for a step on the way to a result. Its scale may exceed MaxScale.
func MulExact(a, b Value) Value {
	if a.class != finite || b.class != finite {
		return Mul(a, b)
	}
	if product, ok := a.small.mul(b.small); ok && a.large == nil && b.large == nil {
		return Value{small: product, scale: a.scale + b.scale}
	}
	return FromBig(new(big.Int).Mul(a.Coefficient(), b.Coefficient()), a.scale+b.scale)
}

// Div returns a / b, at the scale that PostgreSQL's operator picks.
func Div(a, b Value) (Value, error) {
	x, xScale, xFits := a.Scaled()
	if y, yScale, yFits := b.Scaled(); xFits && yFits {
		if result, ok := newDivisor(y, yScale).divide(x, xScale); ok {
			return result, nil
		}
	}
	return DivTo(a, b, DivScale(a, b))
}

// DivideAll sets dst to the Div of coefficients that have one scale on each side, except in the rows
// that skip marks. It reports false if some row needs the general way, as a division by zero does.
func DivideAll(dst []Value, a []int64, aScale int32, b []int64, bScale int32, skip []bool) bool {
	// A divisor often repeats: the total of a partition, or the count of a frame.
	d := newDivisor(b[0], bScale)
	for row := range dst {
		if row < len(skip) && skip[row] {
			continue
		}
		if b[row] != d.coefficient {
			d = newDivisor(b[row], bScale)
		}
		quotient, ok := d.divide(a[row], aScale)
		if !ok {
			return false
		}
		dst[row].small, dst[row].scale = quotient.small, quotient.scale
	}
	return true
}

// divisor is one that fits 64 bits, with its leading digits.
type divisor struct {
	coefficient, first int64
	weight             int
	scale              int32
}

func newDivisor(coefficient int64, scale int32) divisor {
	first, weight := firstGroup(uint64(max(coefficient, -coefficient)), scale)
	return divisor{coefficient, first, weight, scale}
}

// divide is Div for the operands that most divisions have. It gives up on the others.
func (d divisor) divide(a int64, aScale int32) (Value, bool) {
	dividend, by := uint64(max(a, -a)), uint64(max(d.coefficient, -d.coefficient))
	aFirst, aWeight := firstGroup(dividend, aScale)
	scale := quotientScale(aFirst, aWeight, d.first, d.weight, max(aScale, d.scale))
	zeros := uint(scale + d.scale - aScale)
	if by == 0 || zeros >= uint(len(powers)) {
		return Value{}, false
	}
	// The dividend is padded with zeros, and half of the divisor is added to round the quotient.
	hi, lo := bits.Mul64(dividend, powers[zeros].lo)
	overflow, cross := bits.Mul64(dividend, powers[zeros].hi)
	lo, carry := bits.Add64(lo, by/2, 0)
	hi, carry = bits.Add64(hi, cross, carry)
	var whole int128
	remainder := hi
	if hi >= by {
		whole.hi, remainder = hi/by, hi%by
	}
	whole.lo, _ = bits.Div64(remainder, lo, by)
	return Value{small: whole.negIf(a^d.coefficient < 0), scale: scale}, overflow|carry|hi>>63 == 0
}

// DivScale returns the scale of Div: enough for 16 significant digits, and for either operand.
func DivScale(a, b Value) int32 {
	aFirst, aWeight := a.firstGroup()
	bFirst, bWeight := b.firstGroup()
	return quotientScale(aFirst, aWeight, bFirst, bWeight, max(a.scale, b.scale))
}

func quotientScale(aFirst int64, aWeight int, bFirst int64, bWeight int, least int32) int32 {
	weight := aWeight - bWeight
	if aFirst <= bFirst {
		weight--
	}
	return min(max(int32(significantDigits-4*weight), least), MaxPrecision)
}

// firstGroup is leading(1), with a short cut.
func (v Value) firstGroup() (value int64, weight int) {
	magnitude := v.small.abs()
	switch {
	case v.large != nil:
		return v.leading(1)
	case magnitude.hi == 0:
		return firstGroup(magnitude.lo, v.scale)
	}
	weight = (magnitude.digits() - 1 - int(v.scale)) >> 2
	first, _ := magnitude.divMod(powers[int(v.scale)+4*weight])
	return int64(first.lo), weight
}

func firstGroup(magnitude uint64, scale int32) (value int64, weight int) {
	if magnitude == 0 {
		return 0, 0
	}
	digits := bitLength(magnitude) * 1233 >> 12               // As in int128.digits.
	_, isBelow := bits.Sub64(magnitude, powers[digits].lo, 0) // A branch here would be mispredicted.
	weight = (digits - int(isBelow) - int(scale)) >> 2
	below := int(scale) + 4*weight
	if below <= 0 {
		return int64(magnitude * powers[-below].lo), weight
	}
	first, _ := bits.Mul64(magnitude, reciprocals[below]) // This is the quotient, or one less.
	_, exact := bits.Sub64(magnitude-first*powers[below].lo, powers[below].lo, 0)
	return int64(first + 1 - exact), weight
}

// bitLength is bits.Len64 of a positive number, or one more for 1 and for those that round up to a power of two.
// It reads a float's exponent, as the instruction behind bits.Len64 is slow on AMD's processors.
func bitLength(n uint64) int { return int(math.Float64bits(float64(int64(n>>1|1)))>>52) - 1021 }

// reciprocals are 2^64 over the powers of ten, as multiplying is several times quicker than dividing.
var reciprocals = func() (table [20]uint64) {
	for i := range table {
		table[i] = math.MaxUint64 / powers[i].lo
	}
	return table
}()

// resultScale picks the scale of an inexact result that is about 10^exponent.
func resultScale(exponent int, a, b Value) int32 {
	return int32(min(max(significantDigits-exponent, int(a.scale), int(b.scale)), MaxPrecision))
}

// DivTo returns a / b, rounded to a scale that is not negative.
func DivTo(a, b Value, scale int32) (Value, error) { return divide(a, b, scale, halfFromZero) }

// DivTrunc returns the integer part of a / b.
func DivTrunc(a, b Value) (Value, error) { return divide(a, b, 0, towardZero) }

func divide(a, b Value, scale int32, mode rounding) (Value, error) {
	switch {
	case a.IsNaN() || b.IsNaN() || a.IsInf() && b.IsInf():
		return NaN(), nil
	case b.IsZero():
		return Value{}, ErrDivisionByZero
	case a.IsInf():
		return Inf(a.Sign() * b.Sign()), nil
	case b.IsInf():
		return Value{}, nil
	}
	if result, ok := longDivide(a, b, scale, mode); ok {
		return result, nil
	}
	if scale+b.scale >= a.scale {
		a = a.pad(scale + b.scale)
	} else {
		b = b.pad(a.scale - scale)
	}
	return quotient(a, b, scale, mode).Checked()
}

// longDivide serves a dividend that would outgrow 128 bits if it were padded to give the scale, where the
// quotient does not. It brings the zeros down in steps, as many at a time as fit beside the remainder.
func longDivide(a, b Value, scale int32, mode rounding) (_ Value, ok bool) {
	zeros := int(scale + b.scale - a.scale)
	dividend, divisor := a.small.abs(), b.small.abs()
	if a.large != nil || b.large != nil || zeros <= 0 || dividend.digits()+zeros <= maxSmallDigits {
		return Value{}, false
	}
	room := maxSmallDigits - divisor.digits()
	if room <= 0 || dividend.digits()+zeros-divisor.digits() >= maxSmallDigits {
		return Value{}, false
	}
	// Those checks rule out that any product or sum below overflows.
	whole, remainder := dividend.divMod(divisor)
	for ; zeros > 0; zeros -= room {
		power := powers[min(zeros, room)]
		var digits int128
		digits, remainder = remainder.wrappingMul(power).divMod(divisor)
		whole, _ = whole.wrappingMul(power).add(digits)
	}
	if mode == halfFromZero && remainder.compare(divisor.minus(remainder)) >= 0 {
		whole = whole.minus(minusOne)
	}
	return Value{small: whole.negIf(a.small.negative() != b.small.negative()), scale: scale}, true
}

// quotient divides the coefficient of a by that of b, and gives the result a scale.
func quotient(a, b Value, scale int32, mode rounding) Value {
	if a.large == nil && b.large == nil {
		divisor := b.small.abs()
		whole, remainder := a.small.abs().divMod(divisor)
		if mode == halfFromZero { // Which way a value rounds is a branch that no processor predicts.
			whole = whole.minus(int128{lo: remainder.minus(divisor.minus(remainder)).hi >> 63}).minus(minusOne)
		}
		return Value{small: whole.negIf(a.small.negative() != b.small.negative()), scale: scale}
	}
	divisor := b.Coefficient()
	whole, remainder := new(big.Int).QuoRem(a.Coefficient(), divisor, new(big.Int))
	if mode == halfFromZero && remainder.Lsh(remainder, 1).CmpAbs(divisor) >= 0 {
		whole.Add(whole, big.NewInt(int64(a.Sign()*b.Sign())))
	}
	return FromBig(whole, scale)
}

// Mod returns the remainder of DivTrunc, which has the sign of a.
func Mod(a, b Value) (Value, error) {
	switch {
	case a.IsNaN() || b.IsNaN():
		return NaN(), nil
	case b.IsZero():
		return Value{}, ErrDivisionByZero
	case a.IsInf():
		return NaN(), nil
	case b.IsInf():
		return a, nil
	}
	a, b = align(a, b)
	return Sub(a, MulExact(quotient(a, b, 0, towardZero), b)), nil
}

// GCD returns the greatest common divisor, at the larger of the scales.
func GCD(a, b Value) Value {
	if a.class != finite || b.class != finite {
		return NaN()
	}
	a, b = align(a, b)
	return FromBig(new(big.Int).GCD(nil, nil, a.Coefficient(), b.Coefficient()), a.scale)
}

// Rescale rounds v, half away from zero, or pads it, to a number of decimals.
// A negative scale rounds to tens, hundreds and so on.
func (v Value) Rescale(scale int32) Value { return v.round(scale, halfFromZero) }

// Trunc is Rescale that rounds toward zero.
func (v Value) Trunc(scale int32) Value { return v.round(scale, towardZero) }

func (v Value) round(scale int32, mode rounding) Value {
	if v.class != finite {
		return v
	}
	if scale >= v.scale {
		return v.pad(scale)
	}
	return quotient(v, powerOfTen(int(v.scale-scale)), scale, mode).pad(max(scale, 0))
}

func powerOfTen(n int) Value {
	if n < len(powers) {
		return Value{small: powers[n]}
	}
	return Value{large: bigPow10(n)}
}

// Floor returns the largest integer that is not above v.
func (v Value) Floor() Value {
	whole := v.Trunc(0)
	if v.Sign() < 0 && Compare(whole, v) != 0 {
		return Add(whole, FromInt(-1))
	}
	return whole
}

// Ceil returns the smallest integer that is not below v.
func (v Value) Ceil() Value { return v.Neg().Floor().Neg() }

// IsInteger reports whether v has no fraction. The infinities have none.
func (v Value) IsInteger() bool { return !v.IsNaN() && Compare(v.Trunc(0), v) == 0 }

// MinScale returns the fewest decimals that hold v exactly.
func (v Value) MinScale() int32 {
	if v.IsZero() {
		return 0
	}
	var buffer [40]byte
	digits, scale := v.appendDigits(buffer[:0]), v.scale
	for i := len(digits) - 1; scale > 0 && digits[i] == '0'; i-- {
		scale--
	}
	return scale
}

// Fit rounds v to a scale, and reports whether it then has at most precision digits.
// NaN always fits, and the infinities never do.
func (v Value) Fit(precision, scale int32) (fitted Value, ok bool) {
	if v.class != finite {
		return v, v.IsNaN()
	}
	v = v.Rescale(scale)
	return v, v.IsZero() || v.exponent() < int(precision-scale)
}

// Int64 rounds v to an integer. It fails if that does not fit, and for NaN and the infinities.
func (v Value) Int64() (n int64, ok bool) {
	n, _, ok = v.Rescale(0).Scaled()
	return n, ok
}
