package number

import (
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerBuckets(r *function.Registry) {
	floats := func(v *vector.Vector, row int) (nan, inf bool) {
		return math.IsNaN(v.Floats[row]), isInf(v.Floats[row])
	}
	numerics := func(v *vector.Vector, row int) (nan, inf bool) { return v.Numeric(row).IsNaN(), v.Numeric(row).IsInf() }
	r.Scalar("width_bucket", function.Args(types.Float8, types.Float8, types.Float8, types.Int4), types.Int4,
		widthBucket(floats, floatBucket))
	r.Scalar("width_bucket", function.Args(types.Numeric, types.Numeric, types.Numeric, types.Int4), types.Int4,
		widthBucket(numerics, numericBucket))
}

// widthBucket makes the kernel of width_bucket(operand, from, to, count). inside finds the bucket,
// counted from 0, of an operand between the bounds.
func widthBucket(classify func(*vector.Vector, int) (nan, inf bool), inside func(args []*vector.Vector, row int) int64) function.Kernel {
	invalid := func(message string) (int64, error) {
		return 0, pgerr.New(pgerr.InvalidArgumentForWidthBucketFunction, "%s", message)
	}
	return function.Lift(func(c *function.Call, row int) (int64, error) {
		operand, from, to, count := c.Args[0], c.Args[1], c.Args[2], c.Args[3].Ints[row]
		operandNaN, _ := classify(operand, row)
		fromNaN, fromInf := classify(from, row)
		toNaN, toInf := classify(to, row)
		switch direction := vector.Compare(to, row, from, row); {
		case count <= 0:
			return invalid("count must be greater than zero")
		case operandNaN || fromNaN || toNaN:
			return invalid("operand, lower bound, and upper bound cannot be NaN")
		case fromInf || toInf:
			return invalid("lower and upper bounds must be finite")
		case direction == 0:
			return invalid("lower bound cannot equal upper bound")
		case direction*vector.Compare(operand, row, from, row) < 0:
			return 0, nil
		case direction*vector.Compare(operand, row, to, row) < 0:
			return min(inside(c.Args, row)+1, count), nil
		case count == math.MaxInt32:
			return 0, errOutOfRange(types.Int4)
		default:
			return count + 1, nil
		}
	})
}

func floatBucket(args []*vector.Vector, row int) int64 {
	operand, from, to := args[0].Floats[row], args[1].Floats[row], args[2].Floats[row]
	if isInf(to - from) {
		operand, from, to = operand/2, from/2, to/2
	}
	return int64(float64(args[3].Ints[row]) * ((operand - from) / (to - from)))
}

func numericBucket(args []*vector.Vector, row int) int64 {
	from := args[1].Numeric(row)
	scaled := numeric.Mul(numeric.Sub(args[0].Numeric(row), from), numeric.FromInt(args[3].Ints[row]))
	// The bounds differ, and the quotient is below the count, so neither step can fail.
	quotient, _ := numeric.DivTrunc(scaled, numeric.Sub(args[2].Numeric(row), from))
	bucket, _ := quotient.Int64()
	return bucket
}
