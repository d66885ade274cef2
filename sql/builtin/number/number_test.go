package number

import (
	"math"
	"math/big"
	"testing"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Results and messages are compared with PostgreSQL's in regress/. These tests reach what SQL
// cannot arrange: which values share a batch, and what lies under a NULL.

var registry = func() *function.Registry {
	r := function.NewRegistry()
	Register(r)
	return r
}()

func newCall(t testing.TB, f *function.Function, args ...*vector.Vector) *function.Call {
	return &function.Call{
		Context: t.Context(), ArgTypes: f.Args, Result: f.Result,
		Args: args, Rows: args[0].Len(), Out: vector.New(f.Result.Kind),
	}
}

var edges = []int64{
	0, 1, -1, 2, 3, -7, 181, 182, math.MaxInt16, math.MinInt16, 46341, math.MaxInt32, math.MinInt32,
	math.MaxUint32, math.MaxUint32 + 1, 3037000499, -3037000500, math.MaxInt64, math.MinInt64,
}

func TestIntegerArithmeticAgreesWithBigIntegers(t *testing.T) {
	exact := map[string]func(z, x, y *big.Int) *big.Int{
		"+": (*big.Int).Add, "-": (*big.Int).Sub, "*": (*big.Int).Mul, "/": (*big.Int).Quo, "%": (*big.Int).Rem,
	}
	for _, typ := range integerTypes {
		fits := func(n int64) bool { return ^largest(typ) <= n && n <= largest(typ) }
		for name, compute := range exact {
			f := registry.Exact(name, typ, typ)
			for i := range len(edges) * len(edges) {
				a, b := edges[i/len(edges)], edges[i%len(edges)]
				if !fits(a) || !fits(b) {
					continue
				}
				want, valid := new(big.Int), b != 0 || name != "/" && name != "%"
				valid = valid && compute(want, big.NewInt(a), big.NewInt(b)).IsInt64() && fits(want.Int64())
				c := newCall(t, f, vector.OfInts(a), vector.OfInts(b))
				if err := f.Scalar(c); (err == nil) != valid || valid && c.Out.Ints[0] != want.Int64() {
					t.Errorf("%s: %d %s %d = %d, error %v", typ, a, name, b, c.Out.Ints[0], err)
				}
			}
		}
	}
}

// hostile returns rows that make most operations fail.
func hostile(t *types.Type, stride int) *vector.Vector {
	floats := []float64{0, -1.5, 2, math.MaxFloat64, 1e-320, math.Inf(1), math.NaN()}
	v := vector.New(t.Kind)
	for i := range len(edges) * len(edges) {
		switch n := edges[i/stride%len(edges)]; t.Kind {
		case vector.Float:
			v.AppendFloat(floats[i/stride%len(floats)])
		case vector.Numeric:
			v.AppendNumeric(numeric.FromScaled(n, 2))
		default:
			v.AppendInt(n)
		}
	}
	return v
}

func TestValuesUnderNullsRaiseNoError(t *testing.T) {
	for _, name := range registry.Names() {
		for _, f := range registry.Overloads(name) {
			if f.Scalar == nil || len(f.Args) == 0 {
				continue
			}
			var args []*vector.Vector
			for i, typ := range f.Args {
				args = append(args, hostile(typ, 1+i%2*(len(edges)-1)))
			}
			c := newCall(t, f, args...)
			for row := range c.Rows {
				args[0].SetNull(row)
			}
			c.Nulls = args[0].Nulls
			if err := f.Scalar(c); err != nil || c.Out.Len() != c.Rows || !c.Out.IsNull(c.Rows-1) {
				t.Errorf("%s%v: %d rows of %d, error %v", name, f.Args, c.Out.Len(), c.Rows, err)
			}
		}
	}
}

func BenchmarkOperators(b *testing.B) {
	for _, typ := range function.Args(types.Int4, types.Int8, types.Float8, types.Numeric) {
		left, right := vector.New(typ.Kind), vector.New(typ.Kind)
		for i := range int64(vector.BatchRows) {
			if typ.Kind == vector.Float {
				left.AppendFloat(float64(i * 37))
				right.AppendFloat(7)
			} else {
				left.AppendInt(i * 37)
				right.AppendInt(7)
			}
		}
		for _, name := range []string{"+", "*", "/"} {
			b.Run(typ.Name+name, func(b *testing.B) {
				f := registry.Exact(name, typ, typ)
				c := newCall(b, f, left, right)
				for b.Loop() {
					c.Out.Reset()
					if err := f.Scalar(c); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(vector.BatchRows), "ns/row")
			})
		}
	}
}
