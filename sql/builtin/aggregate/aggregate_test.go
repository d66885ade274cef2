package aggregate

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

var env = &types.Env{ExtraFloatDigits: 1}

// samples hold ties that print differently. The floats add exactly, so their order cannot matter.
var samples = map[*types.Type][]string{
	types.Int2:     {"1", "-7", "300"},
	types.Int4:     {"1", "-2147483648", "2147483647"},
	types.Int8:     {"5", "9223372036854775807", "-9223372036854775808", "4000000000"},
	types.Float4:   {"0", "-0", "1.5", "-2"},
	types.Float8:   {"0", "-0", "0.25", "8", "-3", "Infinity", "NaN"},
	types.Numeric:  {"1.0", "1.00", "-2.125", "0.0000", "123456789012345678901234567890.5", "7"},
	types.Interval: {"1 mon", "30 days", "-1 hour"},
	types.Text:     {"", "a", "zz"},
	types.Bpchar:   {"a", "a  ", "b"},
	types.Bool:     {"t", "f"},
}

func randomColumn(t *testing.T, typ *types.Type, rows int) *vector.Vector {
	v := vector.New(typ.Kind)
	texts := samples[typ][rand.IntN(len(samples[typ])):]
	texts = texts[:1+rand.IntN(len(texts))]
	for nulls := rand.IntN(3); v.Len() < rows; {
		if rand.IntN(4) < nulls {
			v.AppendNull()
		} else if err := typ.Codec.Parse(env, []byte(texts[rand.IntN(len(texts))]), types.NoMod, v); err != nil {
			t.Fatal(err)
		}
	}
	return v
}

// TestWaysOfAddingAgree feeds the same rows by slot, by range, and by merging two parts.
// The regression cases compare the values themselves with PostgreSQL's.
func TestWaysOfAddingAgree(t *testing.T) {
	r := function.NewRegistry()
	Register(r)
	for _, name := range r.Names() {
		for _, f := range r.Overloads(name) {
			call := &function.AggregateCall{Env: env, Result: f.Result}
			for _, arg := range f.Args {
				if arg == types.Any || arg == types.AnyElement || arg == types.AnyNonArray {
					arg = types.Numeric
				}
				if samples[arg] != nil {
					call.ArgTypes = append(call.ArgTypes, arg)
				}
			}
			if f.Result == types.AnyElement {
				call.Result = types.Numeric
			}
			if len(call.ArgTypes) < len(f.Args) || f.Aggregate.WithinGroup {
				continue
			}
			t.Run(fmt.Sprint(name, f.Args), func(t *testing.T) {
				for range 100 {
					compareWays(t, name, f.Aggregate.NewStates, call)
				}
			})
		}
	}
}

func compareWays(t *testing.T, name string, newStates constructor, call *function.AggregateCall) {
	rows := rand.IntN(12)
	var args []*vector.Vector
	for _, typ := range call.ArgTypes {
		args = append(args, randomColumn(t, typ, rows))
	}
	states, other := newStates(call), newStates(call)
	states.Grow(3)
	other.Grow(1)
	cut, out := rand.IntN(rows+1), vector.New(call.Result.Kind)
	for _, err := range []error{
		states.Add(make([]int32, rows), args),
		states.AddRange(1, args, 0, rows),
		states.AddRange(2, args, 0, cut), other.AddRange(0, args, cut, rows), states.Merge(2, other, 0),
		states.Result(0, out), states.Result(1, out), states.Result(2, out),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for way := 1; way <= 2; way++ {
		same := bytes.Equal(out.Pack(nil, 0), out.Pack(nil, way))
		if out.Kind == vector.Float && !out.IsNull(0) && !out.IsNull(way) {
			a, b := out.Floats[0], out.Floats[way]
			rounds := way == 2 && name != "sum" && name != "min" && name != "max"
			same = fmt.Sprint(a) == fmt.Sprint(b) || rounds && max(a-b, b-a) < 1e-9
		}
		if !same {
			t.Fatalf("way %d differs when %d rows are cut at %d: %+v", way, rows, cut, out)
		}
	}
}
