// Package moments turns counts and sums into means and variances, with PostgreSQL's scales,
// roundings and errors. It is a part of the server, not an API.
package moments

import "github.com/orieldb/oriel/sql/numeric"

// Mean returns the avg of count integers or numerics, of which there is at least one.
func Mean(count int64, sum numeric.Value) (numeric.Value, error) {
	return numeric.Div(sum, numeric.FromInt(count))
}

// Spread names a member of the variance family.
type Spread struct {
	// Sample divides by one less than the count, and Root takes the square root.
	Sample, Root bool
}

// Spreads are the aggregates of the family, by name.
var Spreads = map[string]Spread{
	"var_pop": {}, "var_samp": {Sample: true}, "variance": {Sample: true},
	"stddev_pop": {Root: true}, "stddev_samp": {true, true}, "stddev": {true, true},
}

// Divisor returns the degrees of freedom of count values. Unless it is positive, the spread is NULL.
func (s Spread) Divisor(count int64) int64 {
	if s.Sample {
		return count - 1
	}
	return count
}

// Exact returns the spread of integers or numerics, for a count whose Divisor is positive.
func (s Spread) Exact(count int64, sum, squares numeric.Value) (numeric.Value, error) {
	if !sum.IsFinite() {
		return numeric.NaN(), nil
	}
	n := numeric.FromInt(count)
	numerator := numeric.Sub(numeric.MulExact(n, squares), numeric.MulExact(sum, sum))
	if numerator.Sign() <= 0 {
		return numeric.Value{}, nil
	}
	variance, err := numeric.Div(numerator, numeric.Mul(n, numeric.FromInt(s.Divisor(count))))
	if err != nil || !s.Root {
		return variance, err
	}
	return numeric.SqrtTo(variance, variance.Scale())
}
