// Package numeric implements PostgreSQL's exact decimal type, with its limits and result scales.
//
// A value is an integer coefficient and a scale. Coefficients below 2^127 need no allocation.
// It is a part of the server, not an API, except for what package vector exposes of it.
package numeric

import (
	"cmp"
	"math"
	"math/big"

	"github.com/orieldb/oriel/sql/pgerr"
)

// PostgreSQL's limits.
const (
	// MaxScale and MaxIntegerDigits bound the digits after and before the point.
	MaxScale         = 16383
	MaxIntegerDigits = 131072
	// MaxPrecision bounds a type modifier, and the scale of any inexact result.
	MaxPrecision = 1000
	// significantDigits is the least that an inexact result gets, so that it is no worse than a float.
	significantDigits = 16
)

// Errors that several operations share.
var (
	ErrOverflow       = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
	ErrDivisionByZero = pgerr.New(pgerr.DivisionByZero, "division by zero")
)

// class tells the special values apart. Its order is theirs, and its numbers are stored.
type class int8

const (
	minusInfinity class = iota - 1
	finite
	plusInfinity
	notANumber
)

// Value is an exact decimal with a display scale, NaN or an infinity. It is immutable.
// The zero Value is 0.
type Value struct {
	// The coefficient is large if that is set, which it is only where small cannot hold it.
	small int128
	large *big.Int
	scale int32
	class class
}

// FromInt returns n.
func FromInt(n int64) Value { return FromScaled(n, 0) }

// FromScaled returns coefficient / 10^scale, displayed with scale decimals.
func FromScaled(coefficient int64, scale int32) Value {
	return Value{small: int128{uint64(coefficient >> 63), uint64(coefficient)}, scale: scale}
}

// FromInt128 is FromScaled for the two's-complement coefficient hi × 2^64 + lo.
func FromInt128(hi int64, lo uint64, scale int32) Value {
	if hi == math.MinInt64 && lo == 0 {
		return Value{large: new(big.Int).Lsh(big.NewInt(-1), 127), scale: scale}
	}
	return Value{small: int128{uint64(hi), lo}, scale: scale}
}

// FromBig is FromScaled for any coefficient, which must not change afterwards.
func FromBig(coefficient *big.Int, scale int32) Value {
	if coefficient.BitLen() > 127 {
		return Value{large: coefficient, scale: scale}
	}
	return Value{small: int128FromBig(coefficient), scale: scale}
}

// NaN returns the value that is not a number.
func NaN() Value { return Value{class: notANumber} }

// Inf returns minus infinity if sign is negative, and otherwise plus infinity.
func Inf(sign int) Value {
	if sign < 0 {
		return Value{class: minusInfinity}
	}
	return Value{class: plusInfinity}
}

// Scaled is the inverse of FromScaled. It fails for values that do not fit, NaN and the infinities.
func (v Value) Scaled() (coefficient int64, scale int32, ok bool) {
	return int64(v.small.lo), v.scale, v.isSmall() && v.small.hi == uint64(int64(v.small.lo)>>63)
}

// Int128 is the inverse of FromInt128. It fails as Scaled does.
func (v Value) Int128() (hi int64, lo uint64, scale int32, ok bool) {
	return int64(v.small.hi), v.small.lo, v.scale, v.isSmall()
}

// Coefficient returns a finite v × 10^Scale. The caller must not change it.
func (v Value) Coefficient() *big.Int {
	if v.large != nil {
		return v.large
	}
	return v.small.big()
}

func (v Value) isSmall() bool { return v.large == nil && v.class == finite }

// Scale returns the number of decimals that v displays.
func (v Value) Scale() int32 { return v.scale }

// IsNaN reports whether v is NaN.
func (v Value) IsNaN() bool { return v.class == notANumber }

// IsInf reports whether v is either infinity.
func (v Value) IsInf() bool { return v.class == plusInfinity || v.class == minusInfinity }

// IsFinite reports whether v is neither NaN nor infinite.
func (v Value) IsFinite() bool { return v.class == finite }

// IsZero reports whether v is 0, at any scale.
func (v Value) IsZero() bool { return v.isSmall() && v.small == int128{} }

// Sign returns -1, 0 or 1. NaN, which sorts above everything, counts as positive.
func (v Value) Sign() int {
	switch {
	case v.class != finite:
		return min(int(v.class), 1)
	case v.large != nil:
		return v.large.Sign()
	default:
		return v.small.compare(int128{})
	}
}

// Neg returns -v.
func (v Value) Neg() Value {
	switch {
	case v.IsInf():
		v.class = -v.class
	case v.large != nil:
		v.large = new(big.Int).Neg(v.large)
	default:
		v.small = v.small.neg()
	}
	return v
}

// Abs returns the magnitude of v.
func (v Value) Abs() Value {
	if v.Sign() < 0 {
		return v.Neg()
	}
	return v
}

// Compare orders two values; their display scales play no part. NaN is above all others.
func Compare(a, b Value) int {
	if a.class != finite || b.class != finite {
		return cmp.Compare(a.class, b.class)
	}
	if a.scale != b.scale {
		a, b = align(a, b)
	}
	switch {
	case a.large != nil && b.large != nil:
		return a.large.Cmp(b.large)
	case a.large != nil:
		return a.large.Sign()
	case b.large != nil:
		return -b.large.Sign()
	default:
		return a.small.compare(b.small)
	}
}

// Checked returns v, or an error if it is too large for the type. Add, Sub, Mul and Rescale
// leave that to their caller, as an intermediate result may be larger.
func (v Value) Checked() (Value, error) {
	if v.large != nil && v.large.BitLen() > 3*MaxIntegerDigits && v.exponent() >= MaxIntegerDigits {
		return Value{}, ErrOverflow
	}
	return v, nil
}

// digits counts the digits of the coefficient: none for 0.
func (v Value) digits() int {
	if v.large == nil {
		return v.small.abs().digits()
	}
	count := int(float64(v.large.BitLen()-1)*math.Ln2/math.Ln10) + 1
	if v.large.CmpAbs(bigPow10(count)) >= 0 {
		count++
	}
	return count
}

// exponent returns the power of ten of the first digit of a value that is not 0.
func (v Value) exponent() int { return v.digits() - 1 - int(v.scale) }

// leading returns the first groups of the magnitude as one integer, and the weight of the first.
// A group is a digit in base 10000. PostgreSQL keeps numbers so, and picks result scales by them.
func (v Value) leading(groups int) (value int64, weight int) {
	if v.IsZero() {
		return 0, 0
	}
	weight = v.exponent() >> 2
	value, _, _ = v.Abs().shift(4 * (groups - 1 - weight)).Trunc(0).Scaled()
	return value, weight
}

// shift returns v × 10^n.
func (v Value) shift(n int) Value {
	if n <= int(v.scale) {
		v.scale -= int32(n)
		return v
	}
	v = v.pad(int32(n))
	v.scale = 0
	return v
}
