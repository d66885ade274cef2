package number

import (
	"math"
	"math/bits"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func registerIntegers(r *function.Registry) {
	for _, t := range integerTypes {
		for _, other := range integerTypes {
			for name, op := range map[string]integerOperator{"+": addition, "-": subtraction, "*": multiplication, "/": division} {
				r.Scalar(name, function.Args(t, other), wider(t, other), op.kernel)
			}
		}
		closed(r, t, 2, remainder.kernel, "%", "mod")
		closed(r, t, 1, identity, "+")
		closed(r, t, 1, signChange(false), "-")
		closed(r, t, 1, signChange(true), "@", "abs")
		closed(r, t, 2, bitwise(func(a, b int64) int64 { return a & b }), "&")
		closed(r, t, 2, bitwise(func(a, b int64) int64 { return a | b }), "|")
		closed(r, t, 2, bitwise(func(a, b int64) int64 { return a ^ b }), "#")
		closed(r, t, 1, function.Lift1(func(a int64) (int64, error) { return ^a, nil }), "~")

		// The processor takes the distance modulo the width, and C shifts a smallint as an integer.
		mask, spare := int64(8*max(t.Size, 4)-1), 64-8*t.Size
		r.Scalar("<<", function.Args(t, types.Int4), t, bitwise(func(a, b int64) int64 { return a << (b & mask) << spare >> spare }))
		r.Scalar(">>", function.Args(t, types.Int4), t, bitwise(func(a, b int64) int64 { return a >> (b & mask) }))
		if t != types.Int2 {
			closed(r, t, 2, divisibility(gcd), "gcd")
			closed(r, t, 2, divisibility(lcm), "lcm")
		}
	}
}

func errOutOfRange(t *types.Type) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", t)
}

func largest(t *types.Type) int64 { return math.MaxInt64 >> (64 - 8*t.Size) }

// checkRange refuses results that do not fit c.Result.
func checkRange(c *function.Call, results []int64) error {
	if c.Result.Size == 8 {
		return nil
	}
	// Moved up by half the range, a value that fits has no bit above the type's width.
	half, seen := largest(c.Result)+1, uint64(0)
	for _, n := range results {
		seen |= uint64(n + half)
	}
	if seen < uint64(2*half) {
		return nil
	}
	for row, n := range results {
		if uint64(n+half) >= uint64(2*half) && !c.IsNull(row) {
			return errOutOfRange(c.Result)
		}
	}
	return nil
}

// integerOperator is an operation on 64 bits. Its loop has no branch for failure, and only says
// whether some row may have failed; then fails looks at the rows that are not NULL.
type integerOperator struct {
	loop  func(out, a, b []int64) (suspect bool)
	fails func(a, b int64) bool
}

// firstFailure runs the operator, and returns the first row on which it fails, or -1.
func (op integerOperator) firstFailure(c *function.Call, out, a, b []int64) int {
	if op.loop(out, a, b) {
		for row := range out {
			if op.fails(a[row], b[row]) && !c.IsNull(row) {
				return row
			}
		}
	}
	return -1
}

func (op integerOperator) kernel(c *function.Call) error {
	out, b := c.InPlace().Ints, c.Args[1].Ints
	switch row := op.firstFailure(c, out, c.Args[0].Ints, b); {
	case row < 0:
		return checkRange(c, out)
	case b[row] == 0:
		return numeric.ErrDivisionByZero
	default:
		return errOutOfRange(c.Result)
	}
}

var addition = integerOperator{
	loop: func(out, a, b []int64) bool {
		a, b = a[:len(out)], b[:len(out)]
		overflow := int64(0)
		for i := range out {
			sum := a[i] + b[i]
			overflow |= (sum ^ a[i]) & (sum ^ b[i])
			out[i] = sum
		}
		return overflow < 0
	},
	fails: func(a, b int64) bool { return (a+b > a) != (b > 0) },
}

var subtraction = integerOperator{
	loop: func(out, a, b []int64) bool {
		a, b = a[:len(out)], b[:len(out)]
		overflow := int64(0)
		for i := range out {
			difference := a[i] - b[i]
			overflow |= (a[i] ^ b[i]) & (difference ^ a[i])
			out[i] = difference
		}
		return overflow < 0
	},
	fails: func(a, b int64) bool { return (a-b < a) != (b > 0) },
}

var multiplication = integerOperator{
	loop: func(out, a, b []int64) bool {
		a, b = a[:len(out)], b[:len(out)]
		var aBits, bBits int64
		for i := range out {
			x, y := a[i], b[i]
			aBits, bBits, out[i] = aBits|(x^x>>63), bBits|(y^y>>63), x*y
		}
		return bits.Len64(uint64(aBits))+bits.Len64(uint64(bBits)) > 62
	},
	fails: func(a, b int64) bool {
		hi, lo := bits.Mul64(uint64(a), uint64(b))
		return int64(hi)-a>>63&b-b>>63&a != int64(lo)>>63
	},
}

var division = integerOperator{
	loop:  divideIntegers,
	fails: func(a, b int64) bool { return b == 0 || b == -1 && a == math.MinInt64 },
}

var remainder = integerOperator{
	loop: func(out, a, b []int64) bool {
		suspect := divideIntegers(out, a, b)
		a, b = a[:len(out)], b[:len(out)]
		for i, quotient := range out {
			out[i] = a[i] - quotient*b[i]
		}
		return suspect
	},
	fails: func(_, b int64) bool { return b == 0 },
}

// divideIntegers multiplies by a reciprocal while rows share a divisor. That is exact for
// operands of 32 bits, and several times faster than dividing.
func divideIntegers(out, a, b []int64) (suspect bool) {
	a, b = a[:len(out)], b[:len(out)]
	shared, reciprocal := int64(2), uint64(1<<63)
	if len(b) > 0 && 2 < b[0] && b[0] <= math.MaxUint32 {
		shared, reciprocal = b[0], math.MaxUint64/uint64(b[0])+1
	}
	for i := range out {
		switch x, y := a[i], b[i]; {
		case y == shared && uint64(x) <= math.MaxUint32:
			quotient, _ := bits.Mul64(reciprocal, uint64(x))
			out[i] = int64(quotient)
		case y == 0 || y == -1:
			out[i], suspect = -x, true
		default:
			out[i] = x / y
		}
	}
	return suspect
}

// changeSigns negates all values, or only the negative ones. It fails if a row that is not NULL
// holds smallest, which has no opposite.
func changeSigns(c *function.Call, out, in []int64, onlyNegative bool, smallest int64) bool {
	always := int64(-1)
	if onlyNegative {
		always = 0
	}
	for i, n := range in[:len(out)] {
		if n == smallest && !c.IsNull(i) {
			return false
		}
		flip := n>>63 | always
		out[i] = (n ^ flip) - flip
	}
	return true
}

func signChange(onlyNegative bool) function.Kernel {
	return func(c *function.Call) error {
		if !changeSigns(c, c.InPlace().Ints, c.Args[0].Ints, onlyNegative, ^largest(c.Result)) {
			return errOutOfRange(c.Result)
		}
		return nil
	}
}

func bitwise(f func(a, b int64) int64) function.Kernel {
	return func(c *function.Call) error {
		out := c.InPlace().Ints
		a, b := c.Args[0].Ints[:len(out)], c.Args[1].Ints[:len(out)]
		for i := range out {
			out[i] = f(a[i], b[i])
		}
		return nil
	}
}

// divisibility makes a kernel of a function of magnitudes, which may exceed the result's type.
func divisibility(f func(a, b uint64) uint64) function.Kernel {
	magnitude := func(n int64) uint64 { return uint64(max(n, -n)) }
	return function.Lift(func(c *function.Call, row int) (int64, error) {
		result := f(magnitude(c.Args[0].Ints[row]), magnitude(c.Args[1].Ints[row]))
		if result > uint64(largest(c.Result)) {
			return 0, errOutOfRange(c.Result)
		}
		return int64(result), nil
	})
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// lcm saturates.
func lcm(a, b uint64) uint64 {
	overflow, product := bits.Mul64(a/max(gcd(a, b), 1), b)
	if overflow != 0 {
		return math.MaxUint64
	}
	return product
}
