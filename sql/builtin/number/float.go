package number

import (
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var (
	errOverflow  = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	errUnderflow = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: underflow")
)

func registerFloats(r *function.Registry) {
	for _, t := range floatTypes {
		for _, other := range floatTypes {
			for _, op := range []floatOperator{'+', '-', '*', '/'} {
				r.Scalar(string(op), function.Args(t, other), wider(t, other), op.kernel)
			}
		}
		closed(r, t, 1, identity, "+")
		closed(r, t, 1, mapFloats(func(x float64) float64 { return -x }), "-")
		closed(r, t, 1, mapFloats(math.Abs), "@", "abs")
	}
	closed(r, types.Float8, 1, mapFloats(math.RoundToEven), "round")
	closed(r, types.Float8, 1, mapFloats(math.Trunc), "trunc")
	closed(r, types.Float8, 1, mapFloats(math.Floor), "floor")
	closed(r, types.Float8, 1, mapFloats(math.Ceil), "ceil", "ceiling")
	closed(r, types.Float8, 1, mapFloats(floatSign), "sign")
}

func isInf(x float64) bool { return math.IsInf(x, 0) }

// isOrdinary reports whether x is neither 0, infinite nor NaN, and so no sign of an error.
func isOrdinary(x float64) bool { return math.Float64bits(x)<<1-1 < 0x7FF<<53-1 }

func floatSign(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return 0
	}
	return math.Copysign(1, x)
}

func mapFloats(f func(float64) float64) function.Kernel {
	return func(c *function.Call) error {
		out := c.InPlace().Floats
		for i, x := range c.Args[0].Floats[:len(out)] {
			out[i] = f(x)
		}
		return nil
	}
}

// floatOperator is the symbol of an arithmetic operator.
type floatOperator byte

func (op floatOperator) kernel(c *function.Call) error {
	out := c.InPlace().Floats
	a, b := c.Args[0].Floats[:len(out)], c.Args[1].Floats[:len(out)]
	switch op {
	case '+':
		for i := range out {
			out[i] = a[i] + b[i]
		}
	case '-':
		for i := range out {
			out[i] = a[i] - b[i]
		}
	case '*':
		for i := range out {
			out[i] = a[i] * b[i]
		}
	default:
		for i := range out {
			out[i] = a[i] / b[i]
		}
	}
	if c.Result == types.Float4 { // A double has enough spare bits that rounding twice does no harm.
		for i, x := range out {
			out[i] = float64(float32(x))
		}
	}
	for i, x := range out {
		if !isOrdinary(x) && !c.IsNull(i) {
			if err := op.check(a[i], b[i], x); err != nil {
				return err
			}
		}
	}
	return nil
}

func (op floatOperator) check(a, b, result float64) error {
	switch {
	case op == '/' && b == 0 && !math.IsNaN(a):
		return numeric.ErrDivisionByZero
	case !isOrdinary(a) || !isOrdinary(b):
		return nil
	case isInf(result):
		return errOverflow
	case result == 0 && (op == '*' || op == '/'):
		return errUnderflow
	default:
		return nil
	}
}
