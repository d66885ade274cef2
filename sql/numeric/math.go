package numeric

import (
	"math"
	"math/big"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Errors that the functions on floats share.
var (
	ErrNegativeRoot = pgerr.New(pgerr.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	ErrZeroPower    = pgerr.New(pgerr.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	ErrComplexPower = pgerr.New(pgerr.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
	ErrLogOfZero    = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	ErrNegativeLog  = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
)

const (
	// guardDigits are computed beyond a result's scale, so that it rounds as the exact value does.
	guardDigits = 20
	// maxExpArgument is where e^x is taken to overflow, and e^-x to vanish.
	maxExpArgument = 6000
	// log10E is as short as PostgreSQL's, since result scales depend on it.
	log10E = 0.434294481903252
)

var one = FromInt(1)

// Sqrt returns the square root, at the scale that PostgreSQL picks.
func Sqrt(v Value) (Value, error) {
	_, weight := v.firstGroup()
	return SqrtTo(v, resultScale(2*weight+1, v, v))
}

// SqrtTo returns the square root, rounded to a scale that is not negative.
func SqrtTo(v Value, scale int32) (Value, error) {
	if v.Sign() < 0 {
		return Value{}, ErrNegativeRoot
	}
	if v.class != finite {
		return v, nil
	}
	if root, ok := v.small.sqrtPadded(2*(scale+1) - v.scale); ok && v.large == nil {
		return Value{small: root, scale: scale + 1}.Rescale(scale), nil
	}
	root := new(big.Int).Sqrt(v.Trunc(2 * (scale + 1)).Coefficient())
	return FromBig(root, scale+1).Rescale(scale), nil
}

// Exp returns e^v.
func Exp(v Value) (Value, error) {
	if v.class == minusInfinity {
		return Value{}, nil
	}
	if v.class != finite {
		return v, nil
	}
	return expTo(v, resultScale(int(max(min(v.Float64()*log10E, 2*MaxPrecision), -2*MaxPrecision)), v, v))
}

func expTo(v Value, scale int32) (Value, error) {
	estimate := v.Float64()
	if estimate >= maxExpArgument {
		return Value{}, ErrOverflow
	}
	if estimate <= -maxExpArgument {
		return Value{scale: scale}, nil
	}
	p := precisionFor(int(scale) + max(int(estimate*log10E), 0))
	return p.value(p.exp(p.fixed(v)), scale), nil
}

func checkLogArgument(v Value) error {
	switch v.Sign() {
	case -1:
		return ErrNegativeLog
	case 0:
		return ErrLogOfZero
	default:
		return nil
	}
}

// Ln returns the natural logarithm.
func Ln(v Value) (Value, error) {
	if err := checkLogArgument(v); err != nil || v.class != finite {
		return v, err
	}
	return lnTo(v, resultScale(lnExponent(v), v, v)), nil
}

func lnTo(v Value, scale int32) Value {
	p := precisionFor(int(scale))
	return p.value(p.ln(v), scale)
}

// lnExponent estimates the power of ten of the logarithm of a positive value.
func lnExponent(v Value) int {
	if Compare(v, FromScaled(9, 1)) >= 0 && Compare(v, FromScaled(11, 1)) <= 0 {
		if distance := Sub(v, one); !distance.IsZero() {
			return distance.exponent()
		}
		return 0
	}
	groups, weight := v.leading(2)
	return int(log10(math.Abs(math.Log(float64(groups)) + float64(float64(4*(weight-1))*math.Ln10))))
}

// log10 is exact for powers of ten, where math.Log10 can fall just short.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

// Log returns the logarithm of v to a base.
func Log(base, v Value) (Value, error) {
	if base.IsNaN() || v.IsNaN() {
		return NaN(), nil
	}
	if (base.IsInf() || v.IsInf()) && (base.Sign() < 0 || v.Sign() < 0) {
		return Value{}, ErrNegativeLog
	}
	for _, argument := range [...]Value{base, v} {
		if err := checkLogArgument(argument); err != nil {
			return Value{}, err
		}
	}
	if base.IsInf() || v.IsInf() {
		return Div(v, base)
	}
	baseExponent := lnExponent(base)
	exponent := lnExponent(v) - baseExponent
	scale := resultScale(exponent, base, v)
	working := scale + int32(max(exponent, 0)+max(-baseExponent, 0)) + guardDigits
	return DivTo(lnTo(v, working), lnTo(base, working), scale)
}

// Power returns base^exponent.
func Power(base, exponent Value) (Value, error) {
	switch {
	case base.IsNaN() && exponent.IsZero(), exponent.IsNaN() && Compare(base, one) == 0:
		return one, nil
	case base.IsNaN() || exponent.IsNaN():
		return NaN(), nil
	case base.IsZero() && exponent.Sign() < 0:
		return Value{}, ErrZeroPower
	case base.Sign() < 0 && !exponent.IsInteger():
		return Value{}, ErrComplexPower
	}
	var result Value
	var err error
	switch n, fits := exponent.Int64(); {
	case base.IsInf() || exponent.IsInf():
		result = infinitePower(base.Abs(), exponent)
	case fits && n == int64(int32(n)) && exponent.IsInteger():
		result, err = integerPower(base.Abs(), n, exponent)
	case base.IsZero():
		result = Value{scale: significantDigits}
	default:
		result, err = realPower(base.Abs(), exponent)
	}
	if base.Sign() < 0 && exponent.IsFinite() && exponent.Trunc(0).Coefficient().Bit(0) == 1 {
		result = result.Neg()
	}
	return result, err
}

func infinitePower(base, exponent Value) Value {
	switch Compare(base, one) * exponent.Sign() {
	case 0:
		return one
	case 1:
		return Inf(1)
	default:
		return Value{}
	}
}

func integerPower(base Value, n int64, exponent Value) (Value, error) {
	if base.IsZero() {
		if n == 0 {
			base = one.pad(base.scale)
		}
		return base.Rescale(resultScale(0, base, exponent)), nil
	}
	groups, weight := base.leading(4)
	for weight -= 3; groups%10000 == 0; weight++ {
		groups /= 10000
	}
	magnitude := float64(float64(n) * (log10(float64(groups)) + float64(4*weight)))
	if magnitude > MaxIntegerDigits {
		return Value{}, ErrOverflow
	}
	if magnitude+1 < -MaxPrecision {
		return Value{scale: MaxPrecision}, nil
	}
	scale := resultScale(int(magnitude), base, exponent)

	// Square and multiply, keeping only the digits that can reach the result.
	keep := max(int(scale)+int(magnitude), 0) + 2*guardDigits
	shorten := func(v Value) Value {
		return v.Rescale(max(min(v.scale, int32(keep-v.exponent())), 0))
	}
	result := one
	for bits := max(n, -n); bits > 0; bits >>= 1 {
		if bits&1 == 1 {
			result = shorten(MulExact(result, base))
		}
		if bits > 1 {
			base = shorten(MulExact(base, base))
		}
	}
	if n < 0 {
		return DivTo(one, result, scale)
	}
	return result.Rescale(scale).Checked()
}

func realPower(base, exponent Value) (Value, error) {
	roughScale := int32(max(8-lnExponent(base), 0))
	estimate := MulExact(lnTo(base, roughScale), exponent).Rescale(roughScale).Float64()
	if estimate > maxExpArgument+20 {
		return Value{}, ErrOverflow
	}
	if estimate < -maxExpArgument-20 {
		return Value{scale: MaxPrecision}, nil
	}
	magnitude := int(estimate * log10E)
	scale := resultScale(magnitude, base, exponent)
	working := scale + guardDigits
	if Compare(base, one) != 0 {
		working += int32(max(magnitude, 0) + max(exponent.exponent(), 0))
	}
	return expTo(MulExact(lnTo(base, working), exponent), scale)
}

// precision is the number of bits after the point of the fixed-point integers that series run on.
type precision uint

func precisionFor(decimals int) precision { return precision((decimals+guardDigits)*10/3 + 32) }

func (p precision) one() *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(p)) }

func (p precision) fixed(v Value) *big.Int {
	x := new(big.Int).Lsh(v.Coefficient(), uint(p))
	return x.Quo(x, bigPow10(int(v.scale)))
}

func (p precision) value(x *big.Int, scale int32) Value {
	return quotient(FromBig(x, 0).pad(scale), FromBig(p.one(), 0), scale, halfFromZero)
}

// exp halves x until Taylor's series converges fast, and squares the sum as often.
func (p precision) exp(x *big.Int) *big.Int {
	halvings := uint(max(x.BitLen()-int(p)+8, 0))
	x = new(big.Int).Rsh(x, halvings)
	sum, term, product, divisor := p.one(), p.one(), new(big.Int), new(big.Int)
	for n := int64(1); term.BitLen() > 1; n++ {
		product.Mul(term, x)
		sum.Add(sum, term.Quo(product.Rsh(product, uint(p)), divisor.SetInt64(n)))
	}
	for range halvings {
		sum.Rsh(product.Mul(sum, sum), uint(p))
	}
	return sum
}

// lnSteps divides the range from 1/2 to 2 into the points whose logarithms are tabulated.
const lnSteps = 64

// ln writes a positive v as 2^k × step/lnSteps × m, with m so near 1 that its series converges fast.
func (p precision) ln(v Value) *big.Int {
	numerator, denominator := new(big.Int).Set(v.Coefficient()), new(big.Int).Set(bigPow10(int(v.scale)))
	k := numerator.BitLen() - denominator.BitLen()
	numerator.Mul(numerator.Lsh(numerator, uint(max(-k, 0))), big.NewInt(lnSteps))
	denominator.Lsh(denominator, uint(max(k, 0)))
	step := new(big.Int).Quo(numerator, denominator)
	result, ln2 := p.lnRatio(numerator, denominator.Mul(denominator, step)), p.lnStep(2*lnSteps)
	return result.Add(result.Add(result, p.lnStep(step.Int64())), ln2.Mul(ln2, big.NewInt(int64(k))))
}

// tablePrecision is more than most results need.
const tablePrecision precision = 384

var lnTable = sync.OnceValue(func() []*big.Int {
	table := make([]*big.Int, 2*lnSteps+1)
	for step := lnSteps / 2; step < len(table); step++ {
		table[step] = tablePrecision.lnRatio(big.NewInt(int64(step)), big.NewInt(lnSteps))
	}
	return table
})

// lnStep returns ln(step/lnSteps).
func (p precision) lnStep(step int64) *big.Int {
	if p > tablePrecision {
		return p.lnRatio(big.NewInt(step), big.NewInt(lnSteps))
	}
	return new(big.Int).Rsh(lnTable()[step], uint(tablePrecision-p))
}

// lnRatio sums ln(a/b) = 2(z + z³/3 + z⁵/5 + …), where z = (a-b)/(a+b).
func (p precision) lnRatio(a, b *big.Int) *big.Int {
	above, below := new(big.Int).Sub(a, b), new(big.Int).Add(a, b)
	power := new(big.Int).Lsh(above, uint(p))
	power.Quo(power, below)
	// At a high precision, z² is far cheaper to apply as a fraction, if its terms are short.
	asFraction := 16*below.BitLen() < int(p)
	if asFraction {
		above.Mul(above, above)
		below.Mul(below, below)
	} else {
		above.Rsh(above.Mul(power, power), uint(p))
	}
	sum, term, divisor := new(big.Int), new(big.Int), new(big.Int)
	for n := int64(1); power.BitLen() > 1; n += 2 {
		sum.Add(sum, term.Quo(power, divisor.SetInt64(n)))
		if term.Mul(power, above); asFraction {
			power.Quo(term, below)
		} else {
			power.Rsh(term, uint(p))
		}
	}
	return sum.Lsh(sum, 1)
}
