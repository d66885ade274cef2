package number

import (
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
)

const centsPerUnit = 100

func registerMoney(r *function.Registry) {
	money := types.Money
	closed(r, money, 2, addition.kernel, "+")
	closed(r, money, 2, subtraction.kernel, "-")
	r.Scalar("/", function.Args(money, money), types.Float8, function.Lift2(func(a, b int64) (float64, error) {
		if b == 0 {
			return 0, numeric.ErrDivisionByZero
		}
		return float64(a) / float64(b), nil
	}))
	for _, t := range integerTypes {
		r.Scalar("*", function.Args(money, t), money, multiplication.kernel)
		r.Scalar("*", function.Args(t, money), money, multiplication.kernel)
		r.Scalar("/", function.Args(money, t), money, division.kernel)
	}
	for _, t := range floatTypes {
		r.Scalar("*", function.Args(money, t), money, scaleMoney('*', 0))
		r.Scalar("*", function.Args(t, money), money, scaleMoney('*', 1))
		r.Scalar("/", function.Args(money, t), money, scaleMoney('/', 0))
	}
	cast := func(from, to *types.Type, kernel function.Kernel) {
		r.AddCast(&function.Cast{From: from, To: to, Context: function.Assignment, Kernel: kernel})
	}
	cast(types.Int4, money, function.Lift1(integerToMoney))
	cast(types.Int8, money, function.Lift1(integerToMoney))
	cast(types.Numeric, money, function.Lift1(numericToMoney))
	cast(money, types.Numeric, function.Lift1(func(cents int64) (numeric.Value, error) {
		return numeric.FromScaled(cents, types.MoneyScale), nil
	}))
}

// scaleMoney multiplies or divides one argument, an amount, by the other, a float.
func scaleMoney(op floatOperator, amountArg int) function.Kernel {
	return function.Lift(func(c *function.Call, row int) (int64, error) {
		cents, factor := float64(c.Args[amountArg].Ints[row]), c.Args[1-amountArg].Floats[row]
		result := cents * factor
		if op == '/' {
			result = cents / factor
		}
		if err := op.check(cents, factor, result); err != nil {
			return 0, err
		}
		if result = math.RoundToEven(result); math.MinInt64 <= result && result < -math.MinInt64 {
			return int64(result), nil
		}
		return 0, errOutOfRange(types.Money)
	})
}

func integerToMoney(n int64) (int64, error) {
	if multiplication.fails(n, centsPerUnit) {
		return 0, errOutOfRange(types.Int8)
	}
	return n * centsPerUnit, nil
}

func numericToMoney(v numeric.Value) (int64, error) {
	return roundNumeric(numeric.Mul(v, numeric.FromInt(centsPerUnit)), types.Int8)
}
