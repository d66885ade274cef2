package numeric

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"testing"
)

// sample draws values around the sizes at which the representation changes.
func sample(r *rand.Rand) (Value, *big.Rat) {
	bits := []uint{1, 8, 32, 48, 63, 64, 65, 100, 126, 127, 128, 200}[r.IntN(12)]
	n := new(big.Int).Lsh(big.NewInt(1), bits)
	if r.IntN(3) > 0 {
		n.Mul(n, big.NewInt(r.Int64())).Rsh(n, 63)
	}
	if n.Add(n, big.NewInt(r.Int64N(3)-1)); r.IntN(2) == 0 {
		n.Neg(n)
	}
	scale := []int32{0, 0, 1, 2, 7, 19, 27, 40}[r.IntN(8)]
	return FromBig(n, scale), new(big.Rat).SetFrac(n, bigPow10(int(scale)))
}

func pair(a, b any) [2]any { return [2]any{a, b} }

func TestArithmeticAgreesWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		a, x := sample(r)
		b, y := sample(r)
		check := func(operation string, got Value, want *big.Rat, scale int32) {
			// FloatString rounds half away from zero too, but keeps the sign of a zero.
			want.SetString(want.FloatString(int(scale)))
			if text := want.FloatString(int(scale)); got.String() != text {
				t.Fatalf("%s %s %s = %s, want %s", a, operation, b, got, text)
			}
		}
		check("+", Add(a, b), new(big.Rat).Add(x, y), max(a.scale, b.scale))
		check("-", Sub(a, b), new(big.Rat).Sub(x, y), max(a.scale, b.scale))
		check("*", Mul(a, b), new(big.Rat).Mul(x, y), a.scale+b.scale)
		check("rescaled like", a.Rescale(b.scale), new(big.Rat).Set(x), b.scale)
		if quotient, err := Div(a, b); (err != nil) != b.IsZero() {
			t.Fatalf("%s / %s: error %v", a, b, err)
		} else if err == nil {
			if first, weight := a.leading(1); [2]any{first, weight} != pair(a.firstGroup()) {
				t.Fatalf("the first group of %s is %v, want %d and %d", a, pair(a.firstGroup()), first, weight)
			}
			check("/", quotient, new(big.Rat).Quo(x, y), DivScale(a, b))
		}
		if want := x.Cmp(y); Compare(a, b) != want || bytes.Compare(a.AppendKey(nil), b.AppendKey(nil)) != want {
			t.Fatalf("%s and %s do not order as %d", a, b, want)
		}
		if back := FromStored(a.AppendStored(nil)); back.String() != a.String() {
			t.Fatalf("%s came back from its stored form as %s", a, back)
		}
		if want, _ := x.Float64(); a.Float64() != want {
			t.Fatalf("%s as a float is %v, want %v", a, a.Float64(), want)
		}
	}
}

func TestSqrtAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 20000 {
		v, _ := sample(r)
		if v = v.Abs(); i%2 == 0 { // Around a perfect square.
			v = Add(Mul(v, v), FromScaled(r.Int64N(3)-1, 2*v.scale)).Abs()
		}
		scale := r.Int32N(25)
		want := FromBig(new(big.Int).Sqrt(v.Trunc(2*scale+2).Coefficient()), scale+1).Rescale(scale)
		if got, err := SqrtTo(v, scale); err != nil || got.String() != want.String() {
			t.Fatalf("the root of %s is %s, want %s, error %v", v, got, want, err)
		}
	}
}

func BenchmarkFunctions(b *testing.B) {
	v, divisor := mustParse(b, "1234.5678901234567890"), mustParse(b, "97.25")
	for name, f := range map[string]func(Value) (Value, error){
		"div": func(Value) (Value, error) { return Div(one, divisor) }, "sqrt": Sqrt, "ln": Ln,
		"power": func(v Value) (Value, error) { return Power(v, FromScaled(5, 1)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := f(v); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func mustParse(t testing.TB, text string) Value {
	v, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestStoredFormsDoNotChange(t *testing.T) {
	for _, c := range []struct{ text, stored, key string }{
		{"-Infinity", "\x02", "\x00"},
		{"-2.56", "\x09\x01\x00", "\x01\x7f\xff\xff\xe5\xc2\xff"},
		{"0.0", "\x04", "\x02"},
		{"0.010", "\x0c\x0a", "\x03\x7f\xff\xfe\x0b\x00"},
		{"Infinity", "\x0a", "\x04"},
		{"NaN", "\x0e", "\x05"},
	} {
		v := mustParse(t, c.text)
		if stored, key := v.AppendStored(nil), v.AppendKey(nil); string(stored) != c.stored || string(key) != c.key {
			t.Errorf("%s is stored as %q with key %q, want %q and %q", c.text, stored, key, c.stored, c.key)
		}
	}
}

func TestSmallValuesDoNotAllocate(t *testing.T) {
	buffer, input := make([]byte, 0, 128), []byte("123456789012345678901.25")
	allocations := testing.AllocsPerRun(10, func() {
		a, _ := Parse(input)
		quotient, _ := Div(Add(Mul(a, FromScaled(15, 1)), one), FromInt(7))
		buffer = quotient.AppendWire(quotient.AppendKey(quotient.AppendStored(quotient.Append(buffer[:0]))))
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func FuzzFormsRoundTrip(f *testing.F) {
	for _, seed := range []string{"0", "-1.50", "1e40", "0x7f", "nan", "-inf", ".000_1e-30", "170141183460469231731687303715884105728"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := Parse([]byte(text))
		if err != nil {
			return
		}
		received, err := FromWire(v.AppendWire(nil))
		for _, back := range []Value{received, FromStored(v.AppendStored(nil)), mustParse(t, v.String())} {
			if err != nil || back.String() != v.String() {
				t.Fatalf("%s came back as %s, error %v", v, back, err)
			}
		}
	})
}

func TestSumStoredAddsAsAddDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var data []byte
		var want Value
		offsets := []int{0}
		for range r.IntN(100) {
			coefficient := new(big.Int).Lsh(big.NewInt(r.Int64N(2001)-1000), r.UintN(130))
			v := FromBig(coefficient, []int32{0, 16, 20, 31, 32}[r.IntN(5)])
			if r.IntN(500) == 0 {
				v = Inf(1)
			}
			data, want = v.AppendStored(data), Add(want, v)
			offsets = append(offsets, len(data))
		}
		if got := SumStored(data, offsets); got.String() != want.String() {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
