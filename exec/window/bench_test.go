package window

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/flow/flowtest"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// BenchmarkWindow times the operator alone, on one worker, for profiles.
func BenchmarkWindow(b *testing.B) {
	const rows = 5_000_000
	in := new(relation)
	ints := func(t *types.Type, value func(i, hash int64) int64) *plan.Column {
		values := make([]int64, rows)
		for i := range int64(rows) {
			values[i] = value(i, (i*i%2147483647*48271+i*69621)%2147483647)
		}
		return in.add(t, vector.OfInts(values...))
	}
	arrival := ints(types.Int8, func(i, _ int64) int64 { return i })
	many := ints(types.Int4, func(_, hash int64) int64 { return hash % 50000 })
	few := ints(types.Int4, func(_, hash int64) int64 { return hash / 11 % 500 })
	shuffled := ints(types.Int8, func(i, _ int64) int64 { return i * 61803399 % 100000007 * 1000000 })
	tied := ints(types.Int4, func(i, _ int64) int64 { return i * 61803399 % 100000007 / 86400 })
	value := ints(types.Int4, func(_, hash int64) int64 { return hash / 17 % 1000 })
	floats := vector.New(vector.Float)
	for row, hash := range in.rows.Columns[3].Ints {
		floats.AppendFloat(float64(hash%999983) / 100)
		if hash%11 == 0 {
			in.rows.Columns[5].SetNull(row)
		}
	}
	float := in.add(types.Float8, floats)
	median := callOf("percentile_cont", types.Float8, around(plan.Rows, 100, 0, 0), &plan.Const{Operation: plan.Op(types.Float8), Value: vector.OfFloats(0.5)}, float)
	median.OrderBy = by(float)
	distinct := callOf("count", types.Int8, around(plan.Groups, 6, 0, 0), many)
	distinct.Distinct = true

	for _, c := range []struct {
		name string
		node *plan.Window
	}{
		{"rank", in.window(by(many), by(tied), callOf("rank", types.Int8, plan.DefaultFrame))},
		{"float_key", in.window(by(few), by(float), callOf("dense_rank", types.Int8, plan.DefaultFrame))},
		{"running", in.window(by(many), by(shuffled), callOf("sum", types.Int8, plan.DefaultFrame, value))},
		{"groups", in.window(by(few), by(tied), callOf("max", types.Int4, around(plan.Groups, 2, 2, plan.ExcludeGroup), value))},
		{"sliding", in.window(nil, by(shuffled), callOf("min", types.Float8, around(plan.Rows, 1000, 0, 0), float))},
		{"shrinking", in.window(nil, by(arrival), callOf("sum", types.Int8, shrinking, value))},
		{"range", in.window(by(few), by(shuffled), callOf("avg", types.Float8, around(plan.Range, 6e11, 0, 0), float))},
		{"spread", in.window(by(few), by(arrival), callOf("stddev", types.Float8, plan.DefaultFrame, float))},
		{"median", in.window(by(few), by(shuffled), median)},
		{"distinct", in.window(nil, by(tied), distinct)},
	} {
		b.Run(c.name, func(b *testing.B) {
			var parts []*vector.Batch
			for lo := 0; lo < rows; lo += 1 << 14 {
				parts = append(parts, in.rows.Slice(lo, min(lo+1<<14, rows)))
			}
			for b.Loop() {
				run(b, &eval.Context{Query: flowtest.NewQuery(b, 1, 4<<30)}, c.node, flow.OfBatches(parts...))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

// BenchmarkSmall times what a window over 100 rows costs to set up.
func BenchmarkSmall(b *testing.B) {
	r, in := rand.New(rand.NewPCG(1, 1)), new(relation)
	groups, keys := vector.New(vector.Bytes), vector.New(vector.Int)
	for range 100 {
		groups.AppendString(fmt.Sprint("group-", r.IntN(8)))
		keys.AppendInt(r.Int64N(1 << 30))
	}
	group, key := in.add(types.Text, groups), in.add(types.Int4, keys)
	node := in.window(by(group), by(key), callOf("sum", types.Int8, plan.DefaultFrame, key))
	ctx := &eval.Context{Query: flowtest.NewQuery(b, 2, 4<<30)}
	b.ReportAllocs()
	for b.Loop() {
		run(b, ctx, node, flow.OfBatches(in.rows))
	}
}

func run(b *testing.B, ctx *eval.Context, node *plan.Window, in *flow.Source) {
	out, err := Open(ctx, node, in, "auto", nil)
	if err == nil {
		err = out.Each(func(*vector.Batch) error { return nil })
		out.Close()
	}
	if err != nil {
		b.Fatal(err)
	}
}
