// Package number holds the operators, casts and functions of the integers, the floats and numeric.
// It is a part of the server, not an API.
package number

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

var (
	integerTypes = function.Args(types.Int2, types.Int4, types.Int8)
	floatTypes   = function.Args(types.Float4, types.Float8)
)

// Register adds the family to r.
func Register(r *function.Registry) {
	registerIntegers(r)
	registerFloats(r)
	registerNumerics(r)
	registerMoney(r)
	registerCasts(r)
	registerFloatMath(r)
	registerBuckets(r)
	registerSeries(r)
	registerRandom(r)
	registerSampling(r)
}

// closed registers, under each name, a function whose arguments and result have one type.
func closed(r *function.Registry, t *types.Type, arity int, kernel function.Kernel, names ...string) {
	for _, name := range names {
		r.Scalar(name, function.Args(t, t, t)[:arity], t, kernel)
	}
}

func wider(a, b *types.Type) *types.Type {
	if a.Size < b.Size {
		return b
	}
	return a
}

func identity(c *function.Call) error {
	c.Out.Append(c.Args[0], 0, c.Rows)
	return nil
}
