package number

import (
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Random is a session's generator. It is PostgreSQL's, xoroshiro128**, so that a script that calls
// setseed draws the same numbers. The zero Random seeds itself. It is not for concurrent use.
type Random function.RandomState

var errBoundsOrder = pgerr.New(pgerr.InvalidParameterValue, "lower bound must be less than or equal to upper bound")

func registerRandom(r *function.Registry) {
	add := func(name string, args []*types.Type, result *types.Type, kernel function.Kernel, argNames ...string) *function.Function {
		f := r.Scalar(name, args, result, kernel)
		f.Volatility, f.ArgNames = function.Volatile, argNames
		return f
	}
	add("setseed", function.Args(types.Float8), types.Void, function.Lift(setSeed))
	add("random", nil, types.Float8, randomFloats)
	add("random", function.Args(types.Int4, types.Int4), types.Int4, function.Lift(randomInteger), "min", "max")
	add("random", function.Args(types.Int8, types.Int8), types.Int8, function.Lift(randomInteger), "min", "max")
	add("random", function.Args(types.Numeric, types.Numeric), types.Numeric, function.Lift(randomNumeric), "min", "max")
	add("random_normal", function.Args(types.Float8, types.Float8), types.Float8, function.Lift(randomNormal), "mean", "stddev").
		Defaults = []string{"0", "1"}
}

func generator(c *function.Call) *Random {
	g := function.Scratch[Random](c)
	if c.Session != nil {
		g = (*Random)(c.Session.Random())
	}
	if *g == (Random{}) {
		g.seed(rand.Uint64())
	}
	return g
}

// seed spreads a seed over the state with SplitMix64.
func (g *Random) seed(seed uint64) {
	for _, half := range [...]*uint64{&g.S0, &g.S1} {
		seed += 0x9E3779B97F4A7C15
		mixed := (seed ^ seed>>30) * 0xBF58476D1CE4E5B9
		mixed = (mixed ^ mixed>>27) * 0x94D049BB133111EB
		*half = mixed ^ mixed>>31
	}
}

func (g *Random) next() uint64 {
	result, mixed := bits.RotateLeft64(g.S0*5, 7)*9, g.S0^g.S1
	g.S0, g.S1 = bits.RotateLeft64(g.S0, 24)^mixed^mixed<<16, bits.RotateLeft64(mixed, 37)
	return result
}

// fraction draws from [0, 1).
func (g *Random) fraction() float64 { return float64(g.next()>>12) / (1 << 52) }

// upTo draws from [0, limit].
func (g *Random) upTo(limit uint64) uint64 {
	for limit > 0 {
		if drawn := g.next() >> bits.LeadingZeros64(limit); drawn <= limit {
			return drawn
		}
	}
	return 0
}

func setSeed(c *function.Call, row int) (string, error) {
	seed := c.Args[0].Floats[row]
	if !(-1 <= seed && seed <= 1) {
		text := types.Float8.Codec.Format(&types.Env{ExtraFloatDigits: -9}, nil, c.Args[0], row)
		return "", pgerr.New(pgerr.InvalidParameterValue, "setseed parameter %s is out of allowed range [-1,1]", text)
	}
	if c.Session == nil {
		return "", pgerr.Unsupported("setseed outside a session")
	}
	generator(c).seed(uint64(int64(seed * (1<<52 - 1))))
	return "", nil
}

func randomFloats(c *function.Call) error {
	g, out := generator(c), c.InPlace().Floats
	for i := range out {
		out[i] = g.fraction()
	}
	return nil
}

// randomNormal is the Box-Muller transform.
func randomNormal(c *function.Call, row int) (float64, error) {
	g := generator(c)
	radius := math.Sqrt(-2 * libmLog.of(1-float64(g.fraction())))
	standard := radius * libmSin.of(2*math.Pi*(1-float64(g.fraction())))
	return float64(c.Args[1].Floats[row]*standard) + c.Args[0].Floats[row], nil
}

func randomInteger(c *function.Call, row int) (int64, error) {
	lo, hi := c.Args[0].Ints[row], c.Args[1].Ints[row]
	if lo > hi {
		return 0, errBoundsOrder
	}
	return lo + int64(generator(c).upTo(uint64(hi-lo))), nil
}

func randomNumeric(c *function.Call, row int) (numeric.Value, error) {
	for i, name := range [...]string{"lower", "upper"} {
		if bound := c.Args[i].Numeric(row); bound.IsNaN() {
			return bound, pgerr.New(pgerr.InvalidParameterValue, "%s bound cannot be NaN", name)
		} else if bound.IsInf() {
			return bound, pgerr.New(pgerr.InvalidParameterValue, "%s bound cannot be infinity", name)
		}
	}
	lo := c.Args[0].Numeric(row)
	span := numeric.Sub(c.Args[1].Numeric(row), lo)
	if span.Sign() < 0 {
		return span, errBoundsOrder
	}
	return numeric.Add(lo, numeric.FromBig(generator(c).upToBig(span.Coefficient(), int(span.Scale())), span.Scale())), nil
}

// upToBig draws from [0, limit] in the pieces that PostgreSQL's groups of four digits, which are
// aligned at the point, give: the first four groups, then four at a time, then one at a time.
func (g *Random) upToBig(limit *big.Int, scale int) *big.Int {
	padding := -scale & 3
	tail := max((len(limit.String())+padding+3)/4*4-16-padding, 0)
	head := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(tail)), nil)
	head.Quo(limit, head)
	for {
		drawn := new(big.Int).SetUint64(g.upTo(head.Uint64()))
		add := func(digits, base uint64) {
			drawn.Mul(drawn, new(big.Int).SetUint64(base)).Add(drawn, new(big.Int).SetUint64(digits))
		}
		left := tail
		for ; left >= 16; left -= 16 {
			for i, groups := 0, g.upTo(1e16-1); i < 4; i, groups = i+1, groups/1e4 {
				add(groups%1e4, 1e4)
			}
		}
		for ; left > 0; left -= 4 {
			base, _ := numeric.Pow10(int32(min(left, 4)))
			add(g.upTo(uint64(base-1)), uint64(base))
		}
		if drawn.Cmp(limit) <= 0 {
			return drawn
		}
	}
}
