package numeric

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// int128 is a two's-complement integer above -2^127, so that it can always be negated.
type int128 struct{ hi, lo uint64 }

// maxSmallDigits is the number of digits that always fit an int128.
const maxSmallDigits = 38

var minusOne = int128{math.MaxUint64, math.MaxUint64}

var powers = func() (table [maxSmallDigits + 1]int128) {
	table[0].lo = 1
	for i := 1; i < len(table); i++ {
		table[i], _ = table[i-1].mul(int128{lo: 10})
	}
	return table
}()

var bigPowers = func() (table [128]*big.Int) {
	table[0] = big.NewInt(1)
	for i := 1; i < len(table); i++ {
		table[i] = new(big.Int).Mul(table[i-1], big.NewInt(10))
	}
	return table
}()

// Pow10 returns 10^n, if that fits.
func Pow10(n int32) (power int64, ok bool) {
	if n < 0 || n > 18 {
		return 0, false
	}
	return int64(powers[n].lo), true
}

// bigPow10 returns 10^n, which the caller must not change.
func bigPow10(n int) *big.Int {
	if n < len(bigPowers) {
		return bigPowers[n]
	}
	return new(big.Int).Exp(bigPowers[1], big.NewInt(int64(n)), nil)
}

func (a int128) negative() bool { return int64(a.hi) < 0 }

// minus subtracts modulo 2^128.
func (a int128) minus(b int128) int128 {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return int128{a.hi - b.hi - borrow, lo}
}

func (a int128) neg() int128 { return int128{}.minus(a) }

// negIf and abs have no branch, as the signs in a column follow no pattern.
func (a int128) negIf(negate bool) int128 {
	var mask uint64
	if negate {
		mask = math.MaxUint64
	}
	return int128{a.hi ^ mask, a.lo ^ mask}.minus(int128{mask, mask})
}

func (a int128) abs() int128 {
	mask := uint64(int64(a.hi) >> 63)
	return int128{a.hi ^ mask, a.lo ^ mask}.minus(int128{mask, mask})
}

func (a int128) compare(b int128) int {
	if a.hi != b.hi {
		return cmp.Compare(int64(a.hi), int64(b.hi))
	}
	return cmp.Compare(a.lo, b.lo)
}

func (a int128) add(b int128) (sum int128, ok bool) {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	sum = int128{a.hi + b.hi + carry, lo}
	return sum, int64((sum.hi^a.hi)&(sum.hi^b.hi)) >= 0 && sum != int128{hi: 1 << 63}
}

func (a int128) mul(b int128) (product int128, ok bool) {
	x, y := a.abs(), b.abs()
	if y.hi != 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.lo, y.lo)
	overflow, cross := bits.Mul64(x.hi, y.lo)
	hi, carry := bits.Add64(hi, cross, 0)
	return int128{hi, lo}.negIf(a.negative() != b.negative()), y.hi|overflow|carry|hi>>63 == 0
}

// divMod divides a, which is not negative, by a positive b.
func (a int128) divMod(b int128) (quotient, remainder int128) {
	if b.hi == 0 {
		if a.hi >= b.lo {
			quotient.hi, a.hi = a.hi/b.lo, a.hi%b.lo
		}
		quotient.lo, remainder.lo = bits.Div64(a.hi, a.lo, b.lo)
		return quotient, remainder
	}
	// Dividing by the top 64 bits of b gives the quotient, or one more.
	spare := uint(bits.LeadingZeros64(b.hi))
	estimate, _ := bits.Div64(a.hi, a.lo, b.hi<<spare|b.lo>>(64-spare))
	quotient.lo = max(estimate>>(64-spare), 1) - 1
	product, _ := quotient.mul(b)
	if remainder = a.minus(product); remainder.compare(b) >= 0 {
		quotient.lo, remainder = quotient.lo+1, remainder.minus(b)
	}
	return quotient, remainder
}

// wrappingMul multiplies modulo 2^128.
func (a int128) wrappingMul(b int128) int128 {
	hi, lo := bits.Mul64(a.lo, b.lo)
	return int128{hi + a.hi*b.lo + a.lo*b.hi, lo}
}

func (a int128) float() float64 {
	magnitude := a.abs()
	return math.Copysign(float64(float64(magnitude.hi)*(1<<64))+float64(magnitude.lo), float64(int64(a.hi)))
}

// sqrtPadded returns the whole square root of a × 10^zeros, if it is below 2^84. A float gives the
// first 50 bits. What its square then misses by fits 128 bits, even where the square does not.
func (a int128) sqrtPadded(zeros int32) (root int128, ok bool) {
	if zeros < 0 || zeros > maxSmallDigits {
		return int128{}, false
	}
	estimate := math.Sqrt(a.float() * powers[zeros].float())
	if estimate < 1 || estimate >= 1<<84 {
		return int128{}, false
	}
	root.hi = uint64(estimate / (1 << 64))
	root.lo = uint64(estimate - float64(float64(root.hi)*(1<<64)))
	padded := a.wrappingMul(powers[zeros])
	excess := func(root int128) int128 { return padded.minus(root.wrappingMul(root)) }
	// Newton's step never ends below the root, and the margin covers the floats' own error.
	step := int64(math.Floor(excess(root).float()/(2*estimate) + 0.01))
	for root, _ = root.add(int128{uint64(step >> 63), uint64(step)}); excess(root).negative(); {
		root = root.minus(int128{lo: 1})
	}
	return root, true
}

// maxFives is the highest power of 5 that fits a word.
const maxFives = 27

// floatOver returns the float nearest to a / 10^scale, for a positive a and a scale up to maxFives.
// It finds 63 or 64 bits of a / 5^scale, and lets the last of them say whether more would follow.
func (a int128) floatOver(scale int32) float64 {
	fives := powers[scale].lo>>scale | powers[scale].hi<<(64-scale)
	up, down := 127-a.bitLen(), bits.LeadingZeros64(fives)
	if up >= 64 {
		a = int128{hi: a.lo << (up - 64)}
	} else {
		a = int128{a.hi<<up | a.lo>>(64-up), a.lo << up}
	}
	leading, rest := bits.Div64(a.hi, a.lo, fives<<down)
	return float64(leading|min(rest, 1)) * math.Float64frombits(uint64(1023+down-up-int(scale))<<52)
}

// bitLen and digits measure a value that is not negative.
func (a int128) bitLen() int {
	if a.hi != 0 {
		return 64 + bits.Len64(a.hi)
	}
	return bits.Len64(a.lo)
}

func (a int128) digits() int {
	count := a.bitLen() * 1233 >> 12 // 1233/4096 is just below log10(2).
	if a.compare(powers[count]) >= 0 {
		count++
	}
	return count
}

func (a int128) bytes() (bigEndian [16]byte) {
	binary.BigEndian.PutUint64(bigEndian[:], a.hi)
	binary.BigEndian.PutUint64(bigEndian[8:], a.lo)
	return bigEndian
}

func (a int128) big() *big.Int {
	magnitude := a.abs().bytes()
	result := new(big.Int).SetBytes(magnitude[:])
	if a.negative() {
		result.Neg(result)
	}
	return result
}

func int128FromBig(n *big.Int) int128 {
	var magnitude [16]byte
	n.FillBytes(magnitude[:])
	return int128{binary.BigEndian.Uint64(magnitude[:]), binary.BigEndian.Uint64(magnitude[8:])}.negIf(n.Sign() < 0)
}
