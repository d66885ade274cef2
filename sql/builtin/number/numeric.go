package number

import (
	"math"
	"math/big"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerNumerics(r *function.Registry) {
	t := types.Numeric
	pair := function.Args(t, t)
	r.Scalar("+", pair, t, additive(addition, numeric.Add)).Failures = function.DecimalOverflow
	r.Scalar("-", pair, t, additive(subtraction, numeric.Sub)).Failures = function.DecimalOverflow
	r.Scalar("*", pair, t, multiplyNumerics).Failures = function.DecimalOverflow
	r.Scalar("/", pair, t, divideNumerics).Failures = function.DecimalOverflowOrZeroDivisor
	closed(r, t, 2, aligned(remainder, binary(numeric.Mod)), "%", "mod")
	closed(r, t, 2, binary(numeric.DivTrunc), "div")
	closed(r, t, 2, binary(checked(numeric.GCD)), "gcd")
	closed(r, t, 2, binary(numericLCM), "lcm")
	closed(r, t, 2, costly(binary(numeric.Power)), "^", "power", "pow")
	closed(r, t, 2, costly(binary(numeric.Log)), "log")

	closed(r, t, 1, identity, "+")
	closed(r, t, 1, numericSignChange(false, numeric.Value.Neg), "-")
	closed(r, t, 1, numericSignChange(true, numeric.Value.Abs), "@", "abs")
	closed(r, t, 1, unary(numericSign), "sign")
	closed(r, t, 1, cutting(-1, unary(numeric.Value.Floor)), "floor")
	closed(r, t, 1, cutting(1, unary(numeric.Value.Ceil)), "ceil", "ceiling")
	closed(r, t, 1, unary(func(v numeric.Value) numeric.Value { return v.Trunc(v.MinScale()) }), "trim_scale")
	closed(r, t, 1, costly(function.Lift1(numeric.Sqrt)), "sqrt")
	closed(r, t, 1, costly(function.Lift1(numeric.Exp)), "exp")
	closed(r, t, 1, costly(function.Lift1(numeric.Ln)), "ln")
	closed(r, t, 1, costly(function.Lift1(func(v numeric.Value) (numeric.Value, error) {
		return numeric.Log(numeric.FromInt(10), v)
	})), "log", "log10")

	for _, args := range [][]*types.Type{{t}, {t, types.Int4}} {
		r.Scalar("round", args, t, roundNumerics)
		r.Scalar("trunc", args, t, cutting(0, toScale(numeric.Value.Trunc)))
	}
	r.Scalar("scale", function.Args(t), types.Int4, scaleOf(numeric.Value.Scale))
	r.Scalar("min_scale", function.Args(t), types.Int4, scaleOf(numeric.Value.MinScale))
	r.Scalar("factorial", function.Args(types.Int8), t, costly(function.Lift1(factorial)))
}

// costly looks for cancellation between the rows of a kernel that can take milliseconds for one.
func costly(kernel function.Kernel) function.Kernel {
	const step = 4
	return func(c *function.Call) error {
		args, part := vector.Batch{Columns: c.Args}, *c
		var view vector.Batch
		for lo := 0; lo < c.Rows; lo += step {
			hi := min(lo+step, c.Rows)
			view.View(&args, lo, hi)
			part.Args, part.Rows = view.Columns, hi-lo
			if len(c.Nulls) > 0 {
				part.Nulls = c.Nulls[lo:hi]
			}
			if err := kernel(&part); err != nil {
				return err
			}
			if err := c.Context.Err(); err != nil {
				return err
			}
		}
		return nil
	}
}

func divideNumerics(c *function.Call) error {
	a, b := c.Args[0], c.Args[1]
	if a.Scale != vector.MixedScale && b.Scale != vector.MixedScale &&
		function.Scratch[vector.Divider](c).Divide(c.Out, a.Ints, a.Scale, b.Ints, b.Scale, c.Nulls) {
		return nil
	}
	return binary(numeric.Div)(c)
}

func unary(f func(numeric.Value) numeric.Value) function.Kernel {
	return function.Lift1(func(v numeric.Value) (numeric.Value, error) { return f(v).Checked() })
}

func binary(f func(a, b numeric.Value) (numeric.Value, error)) function.Kernel {
	return func(c *function.Call) error {
		a, b := c.Args[0], c.Args[1]
		small := a.Scale != vector.MixedScale && b.Scale != vector.MixedScale
		for row := range c.Rows {
			if c.IsNull(row) {
				c.Out.AppendNull()
				continue
			}
			result, err := f(a.Numeric(row), b.Numeric(row))
			if err != nil {
				return err
			}
			c.Out.AppendNumeric(result)
			if !small {
				if err := c.Interrupted(); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func checked(f func(a, b numeric.Value) numeric.Value) func(a, b numeric.Value) (numeric.Value, error) {
	return func(a, b numeric.Value) (numeric.Value, error) { return f(a, b).Checked() }
}

// onCoefficients tries to compute the batch as integers, and reports whether that worked.
func onCoefficients(c *function.Call, op integerOperator, a, b *vector.Vector, scale int32) bool {
	out := c.InPlace()
	out.Scale = scale
	return op.firstFailure(c, out.Ints, a.Ints, b.Ints) < 0
}

// aligned makes a kernel of an operation that works on coefficients of one scale.
func aligned(op integerOperator, general function.Kernel) function.Kernel {
	return func(c *function.Call) error {
		a, b, ok := types.AlignNumerics(c.Args[0], c.Args[1], function.Scratch[vector.Vector](c))
		if ok && onCoefficients(c, op, a, b, a.Scale) {
			return nil
		}
		c.Out.Reset()
		return general(c)
	}
}

func additive(op integerOperator, general func(a, b numeric.Value) numeric.Value) function.Kernel {
	return aligned(op, binary(checked(general)))
}

var multiplyAnyNumerics = binary(checked(numeric.Mul))

func multiplyNumerics(c *function.Call) error {
	a, b := c.Args[0], c.Args[1]
	if scale := a.Scale + b.Scale; a.Scale != vector.MixedScale && b.Scale != vector.MixedScale &&
		scale <= numeric.MaxScale && onCoefficients(c, multiplication, a, b, scale) {
		return nil
	}
	c.Out.Reset()
	return multiplyAnyNumerics(c)
}

func numericSignChange(onlyNegative bool, f func(numeric.Value) numeric.Value) function.Kernel {
	general := unary(f)
	return func(c *function.Call) error {
		if in := c.Args[0]; in.Scale != vector.MixedScale && changeSigns(c, c.InPlace().Ints, in.Ints, onlyNegative, math.MinInt64) {
			c.Out.Scale = in.Scale
			return nil
		}
		c.Out.Reset()
		return general(c)
	}
}

func numericSign(v numeric.Value) numeric.Value {
	if v.IsNaN() {
		return v
	}
	return numeric.FromInt(int64(v.Sign()))
}

// scaleArgument returns the optional second argument, within what can make a difference.
func scaleArgument(c *function.Call, row int) int32 {
	if len(c.Args) == 1 {
		return 0
	}
	return int32(max(min(c.Args[1].Ints[row], numeric.MaxScale), -numeric.MaxIntegerDigits-1))
}

func toScale(f func(numeric.Value, int32) numeric.Value) function.Kernel {
	return function.Lift(func(c *function.Call, row int) (numeric.Value, error) {
		return f(c.Args[0].Numeric(row), scaleArgument(c, row)).Checked()
	})
}

var roundAnyNumerics = toScale(numeric.Value.Rescale)

func roundNumerics(c *function.Call) error {
	if c.Rows > 0 && (len(c.Args) == 1 || c.Args[1].Constant) {
		in, scale := c.Args[0], scaleArgument(c, 0)
		if types.RoundNumerics(in, scale, c.Out) || roundStored(in, scale, c.Out) {
			c.Out.SetNulls(c.Nulls)
			return nil
		}
	}
	c.Out.Reset()
	return roundAnyNumerics(c)
}

// roundStored rounds stored forms, such as quotients, to scaled integers, unless one does not fit.
func roundStored(in *vector.Vector, scale int32, out *vector.Vector) bool {
	if _, ok := numeric.Pow10(scale); !ok || in.Scale != vector.MixedScale {
		return false
	}
	out.Resize(in.Len())
	out.Scale = scale
	for row := range out.Ints {
		coefficient, _, fits := numeric.FromStored(in.Bytes(row)).Rescale(scale).Scaled()
		if !fits && !in.IsNull(row) {
			return false
		}
		out.Ints[row] = coefficient
	}
	return true
}

// cutting drops digits from scaled integers, and leaves other batches to general.
// A value that loses digits and has the sign of away moves on by one, away from zero.
func cutting(away int64, general function.Kernel) function.Kernel {
	return func(c *function.Call) error {
		if c.Rows == 0 || len(c.Args) == 2 && !c.Args[1].Constant {
			return general(c)
		}
		in, scale := c.Args[0], scaleArgument(c, 0)
		factor, ok := numeric.Pow10(in.Scale - scale)
		if !ok || scale < 0 {
			return general(c)
		}
		out := c.InPlace().Ints
		c.Out.Scale = scale
		for i, n := range in.Ints[:len(out)] {
			if out[i] = n / factor; n%factor*away > 0 {
				out[i] += away
			}
		}
		return nil
	}
}

func scaleOf(f func(numeric.Value) int32) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		if v := c.Args[0].Numeric(row); v.IsFinite() {
			c.Out.AppendInt(int64(f(v)))
		} else {
			c.Out.AppendNull()
		}
		return nil
	})
}

func numericLCM(a, b numeric.Value) (numeric.Value, error) {
	divisor := numeric.GCD(a, b)
	if divisor.IsZero() {
		return divisor, nil
	}
	multiple, err := numeric.DivTrunc(a, divisor)
	if err != nil {
		return multiple, err
	}
	return numeric.Mul(multiple, b).Abs().Rescale(divisor.Scale()).Checked()
}

func factorial(n int64) (numeric.Value, error) {
	const largestThatFits = 32177
	if n < 0 {
		return numeric.Value{}, pgerr.New(pgerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	}
	if n > largestThatFits {
		return numeric.Value{}, numeric.ErrOverflow
	}
	return numeric.FromBig(new(big.Int).MulRange(1, n), 0), nil
}
