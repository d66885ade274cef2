package number

import (
	"math"
	"math/rand/v2"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// registerSampling adds the test that TABLESAMPLE stands for. It takes the percentage and, for
// REPEATABLE, the seed and the row's identity. Neither form disturbs the numbers of setseed.
func registerSampling(r *function.Registry) {
	add := func(volatility function.Volatility, args ...*types.Type) {
		f := r.Scalar("is_sampled", args, types.Bool, function.Lift(isSampled))
		f.Private = true
		f.Volatility, f.CalledOnNull = volatility, true
	}
	add(function.Volatile, types.Float4)
	add(function.Immutable, types.Float4, types.Float8, types.Int8)
}

func isSampled(c *function.Call, row int) (bool, error) {
	percent := c.Args[0].Floats[row]
	switch {
	case c.Args[0].IsNull(row):
		return false, pgerr.New(pgerr.InvalidTablesampleArgument, "TABLESAMPLE parameter cannot be null")
	case !(0 <= percent && percent <= 100):
		return false, pgerr.New(pgerr.InvalidTablesampleArgument, "sample percentage must be between 0 and 100")
	case len(c.Args) == 1:
		return 100*rand.Float64() < percent, nil
	case c.Args[1].IsNull(row):
		return false, pgerr.New(pgerr.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null")
	}
	var g Random
	g.seed(math.Float64bits(c.Args[1].Floats[row]))
	g.seed(g.next() + uint64(c.Args[2].Ints[row]))
	return 100*g.fraction() < percent, nil
}
