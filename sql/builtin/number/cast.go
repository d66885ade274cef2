package number

import (
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerCasts(r *function.Registry) {
	// A cast up this ladder is implicit, and one down it needs an assignment.
	ladder := function.Args(types.Int2, types.Int4, types.Int8, types.Numeric, types.Float4, types.Float8)
	for i, from := range ladder {
		for j, to := range ladder {
			if i == j {
				continue
			}
			cast := &function.Cast{From: from, To: to, Context: function.Assignment, Kernel: castKernel(from, to)}
			if i < j {
				cast.Context = function.Implicit
			}
			cast.Total = i < j && from != types.Numeric || to == types.Numeric
			r.AddCast(cast)
		}
	}
	r.AddCast(&function.Cast{
		From: types.Int4, To: types.Bool, Context: function.Explicit, Total: true,
		Kernel: function.Lift1(func(n int64) (bool, error) { return n != 0, nil }),
	})
	r.AddCast(&function.Cast{From: types.Bool, To: types.Int4, Context: function.Explicit, Total: true, Kernel: boolToInteger})
}

func castKernel(from, to *types.Type) function.Kernel {
	if from.Kind == to.Kind && from.Size < to.Size {
		return nil
	}
	return map[[2]vector.Kind]function.Kernel{
		{vector.Int, vector.Int}:       narrowInteger,
		{vector.Int, vector.Float}:     integerToFloat,
		{vector.Int, vector.Numeric}:   integerToNumeric,
		{vector.Float, vector.Int}:     floatToInteger,
		{vector.Float, vector.Float}:   narrowFloat,
		{vector.Float, vector.Numeric}: floatToNumeric,
		{vector.Numeric, vector.Int}:   numericToInteger,
		{vector.Numeric, vector.Float}: numericToFloat,
	}[[2]vector.Kind{from.Kind, to.Kind}]
}

func boolToInteger(c *function.Call) error {
	out := c.InPlace().Ints
	for i, b := range c.Args[0].Bools[:len(out)] {
		n := int64(0)
		if b {
			n = 1
		}
		out[i] = n
	}
	return nil
}

func narrowInteger(c *function.Call) error {
	copy(c.InPlace().Ints, c.Args[0].Ints)
	return checkRange(c, c.Out.Ints)
}

func integerToNumeric(c *function.Call) error {
	copy(c.InPlace().Ints, c.Args[0].Ints)
	return nil
}

func integerToFloat(c *function.Call) error {
	out := c.InPlace().Floats
	in := c.Args[0].Ints[:len(out)]
	if c.Result == types.Float4 {
		for i, n := range in {
			out[i] = float64(float32(n))
		}
		return nil
	}
	for i, n := range in {
		out[i] = float64(n)
	}
	return nil
}

func floatToInteger(c *function.Call) error {
	out, limit := c.InPlace().Ints, -float64(^largest(c.Result))
	for i, x := range c.Args[0].Floats[:len(out)] {
		if x = math.RoundToEven(x); -limit <= x && x < limit {
			out[i] = int64(x)
		} else if !c.IsNull(i) {
			return errOutOfRange(c.Result)
		}
	}
	return nil
}

func narrowFloat(c *function.Call) error {
	out := c.InPlace().Floats
	for i, x := range c.Args[0].Floats[:len(out)] {
		if out[i] = float64(float32(x)); !isOrdinary(out[i]) && !c.IsNull(i) {
			if err := checkFloatRange(x, out[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFloatRange refuses a result that is infinite or 0 although its argument is neither.
func checkFloatRange(argument, result float64) error {
	return floatOperator('*').check(argument, 1, result)
}

var floatToNumeric = function.Lift(func(c *function.Call, row int) (numeric.Value, error) {
	return numeric.FromFloat(c.Args[0].Floats[row], 8*int(c.ArgTypes[0].Size)), nil
})

func numericToInteger(c *function.Call) (err error) {
	out := c.InPlace().Ints
	for row := range out {
		if c.IsNull(row) {
			continue
		}
		if out[row], err = roundNumeric(c.Args[0].Numeric(row), c.Result); err != nil {
			return err
		}
	}
	return checkRange(c, out)
}

// roundNumeric rounds to 64 bits, on the way to a type that its errors name.
func roundNumeric(v numeric.Value, to *types.Type) (int64, error) {
	switch n, fits := v.Int64(); {
	case fits:
		return n, nil
	case v.IsNaN():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert NaN to %s", to)
	case v.IsInf():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert infinity to %s", to)
	default:
		return 0, errOutOfRange(to)
	}
}

func numericToFloat(c *function.Call) error {
	in := c.Args[0]
	if c.Result == types.Float8 && 0 <= in.Scale && in.Scale <= 22 {
		// Where both operands are exact, so is the rounding of their quotient.
		out, divisor := c.InPlace().Floats, math.Pow10(int(in.Scale))
		for i, n := range in.Ints[:len(out)] {
			if out[i] = float64(n) / divisor; uint64(n+1<<53) > 1<<54 {
				out[i] = in.Numeric(i).Float64()
			}
		}
		return nil
	}
	return anyNumericToFloat(c)
}

var anyNumericToFloat = function.PerRow(func(c *function.Call, row int) error {
	v := c.Args[0].Numeric(row)
	if c.Result == types.Float8 {
		if x := v.Float64(); isOrdinary(x) {
			c.Out.AppendFloat(x)
			return nil
		}
	}
	text := function.Scratch[[]byte](c)
	*text = v.Append((*text)[:0])
	return c.Result.Codec.Parse(c.Env, *text, types.NoMod, c.Out)
})
