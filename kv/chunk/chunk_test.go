package chunk

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/vector"
)

type shape struct {
	name string
	kind vector.Kind
	// bits is the most that a row may take in a full chunk.
	bits float64
	add  func(v *vector.Vector, r *rand.Rand, row int64)
}

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func intShape(name string, bits float64, value func(r *rand.Rand, row int64) int64) shape {
	return shape{name, vector.Int, bits, func(v *vector.Vector, r *rand.Rand, row int64) { v.AppendInt(value(r, row)) }}
}

func floatShape(name string, bits float64, value func(r *rand.Rand) float64) shape {
	return shape{name, vector.Float, bits, func(v *vector.Vector, r *rand.Rand, _ int64) { v.AppendFloat(value(r)) }}
}

var shapes = []shape{
	intShape("counter", 0.1, func(_ *rand.Rand, row int64) int64 { return row }),
	intShape("falling", 4.1, func(r *rand.Rand, row int64) int64 { return -1000*row + r.Int64N(5) }),
	intShape("small", 10.1, func(r *rand.Rand, _ int64) int64 { return r.Int64N(1000) }),
	intShape("medium", 17.1, func(r *rand.Rand, _ int64) int64 { return r.Int64N(100_000) - 50_000 }),
	intShape("seconds", 27.2, func(r *rand.Rand, _ int64) int64 { return 757382400e6 + r.Int64N(1e8)*1e6 }),
	intShape("wide", 64.2, func(r *rand.Rand, _ int64) int64 { return int64(r.Uint64()) >> r.IntN(64) }),
	intShape("limits", 64.2, func(r *rand.Rand, _ int64) int64 { return oneOf[int64](r, math.MinInt64, math.MaxInt64) }),
	intShape("steep", 64.2, func(_ *rand.Rand, row int64) int64 { return math.MaxInt64 - row%1024*(1<<53+1) }),
	floatShape("prices", 20.1, func(r *rand.Rand) float64 { return float64(r.IntN(1e6)) / 100 }),
	floatShape("reals", 32.2, func(r *rand.Rand) float64 { return float64(r.Float32()) }),
	floatShape("special", 64.2, func(r *rand.Rand) float64 {
		return oneOf(r, 1.5, math.Copysign(0, -1), math.NaN(), math.Inf(-1), 1e300, 1<<53)
	}),
	floatShape("zeros", 64.2, func(r *rand.Rand) float64 { return oneOf(r, 0, math.Copysign(0, -1)) }),
	{"flags", vector.Bool, 1.1, func(v *vector.Vector, r *rand.Rand, _ int64) { v.AppendBool(r.IntN(2) == 0) }},
	{"amounts", vector.Numeric, 20.1, func(v *vector.Vector, r *rand.Rand, _ int64) { v.AppendNumeric(numeric.FromScaled(r.Int64N(1e6), 2)) }},
	{"scales", vector.Numeric, 64, func(v *vector.Vector, r *rand.Rand, _ int64) {
		v.AppendNumeric(numeric.FromScaled(r.Int64N(1000), r.Int32N(4)))
	}},
	{"intervals", vector.Interval, 24, func(v *vector.Vector, r *rand.Rand, _ int64) {
		v.AppendInterval(datetime.Interval{Micros: r.Int64N(100) * 1e6, Days: r.Int32N(60) - 30, Months: -r.Int32N(12)})
	}},
	{"labels", vector.Bytes, 11.2, func(v *vector.Vector, r *rand.Rand, _ int64) { v.AppendString(fmt.Sprint("sku-", r.IntN(1000))) }},
	{"names", vector.Bytes, 90, func(v *vector.Vector, r *rand.Rand, _ int64) { v.AppendString(fmt.Sprint(r.Uint32())[1:]) }},
}

func (s shape) vector(r *rand.Rand, rows int, nullShare float64) *vector.Vector {
	v := vector.New(s.kind)
	for row := range rows {
		if s.add(v, r, int64(row)); r.Float64() < nullShare {
			v.SetNull(row)
		}
	}
	return v
}

func TestAnyRangeComesBackExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var encoder Encoder
	var decoder Decoder
	for _, s := range shapes {
		for _, rows := range []int{1, 2, 7, 1023, 1024, 1025, 5000} {
			for _, nullShare := range []float64{0, 0.2, 1} {
				want := s.vector(r, rows, nullShare)
				c := encoder.Encode(want)
				lo := r.IntN(rows)
				for _, part := range [][2]int{{0, rows}, {lo, lo + 1}, {lo, lo + 1 + r.IntN(rows-lo)}} {
					got := decoder.Decode(c, part[0], part[1])
					for row := range part[1] - part[0] {
						if !bytes.Equal(got.Pack(nil, row), want.Pack(nil, part[0]+row)) {
							t.Fatalf("%s, %d rows: row %d of %v differs", s.name, rows, row, part)
						}
					}
				}
				if s.kind == vector.Int && !want.IsNull(lo) && c.Int(lo) != want.Ints[lo] {
					t.Fatalf("%s: Int(%d) = %d, want %d", s.name, lo, c.Int(lo), want.Ints[lo])
				}
			}
		}
	}
}

const fullRows = 1 << 16

func TestSizes(t *testing.T) {
	for _, s := range shapes {
		c := new(Encoder).Encode(s.vector(rand.New(rand.NewPCG(3, 4)), fullRows, 0))
		if bits := 8 * float64(len(c.Bytes())) / fullRows; bits > s.bits {
			t.Errorf("%s takes %.2f bits a row, want at most %.1f", s.name, bits, s.bits)
		}
	}
}

func TestShortChunksAreRefused(t *testing.T) {
	data := new(Encoder).Encode(shapes[2].vector(rand.New(rand.NewPCG(5, 6)), 2000, 0.1)).Bytes()
	for size := range data {
		if _, err := Parse(data[:size]); err == nil {
			t.Fatalf("the first %d of %d bytes parse", size, len(data))
		}
	}
}

func benchmarkShapes(b *testing.B, prepare func(v *vector.Vector) func()) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			work := prepare(s.vector(rand.New(rand.NewPCG(7, 8)), fullRows, 0))
			for b.Loop() {
				work()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*fullRows), "ns/row")
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	var encoder Encoder
	benchmarkShapes(b, func(v *vector.Vector) func() { return func() { encoder.Encode(v) } })
}

func BenchmarkDecode(b *testing.B) {
	var decoder Decoder
	benchmarkShapes(b, func(v *vector.Vector) func() {
		c := new(Encoder).Encode(v)
		return func() {
			for lo := 0; lo < fullRows; lo += vector.BatchRows {
				decoder.Decode(c, lo, lo+vector.BatchRows)
			}
		}
	})
}
