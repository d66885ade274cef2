package window

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/flow/flowtest"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/sql/vector/vectortest"
	"github.com/orieldb/oriel/windowexec"
)

// relation stands in for the node below a Window.
type relation struct {
	plan.Node
	columns []*plan.Column
	rows    *vector.Batch
}

func (r *relation) Output() []*plan.Column { return r.columns }

func (r *relation) add(t *types.Type, v *vector.Vector) *plan.Column {
	if r.rows == nil {
		r.rows = &vector.Batch{Rows: v.Len()}
	}
	r.columns, r.rows.Columns = append(r.columns, &plan.Column{Of: t}), append(r.rows.Columns, v)
	return r.columns[len(r.columns)-1]
}

func (r *relation) window(partition, order []plan.SortKey, calls ...*plan.WindowCall) *plan.Window {
	for _, call := range calls {
		call.OrderKeys = len(order)
	}
	return &plan.Window{Unary: plan.Unary{Input: r}, Partition: partition, Order: order, Calls: calls}
}

func by(columns ...*plan.Column) (keys []plan.SortKey) {
	for _, column := range columns {
		keys = append(keys, plan.SortKey{Expr: column})
	}
	return keys
}

func callOf(name string, result *types.Type, frame plan.Frame, args ...plan.Expr) *plan.WindowCall {
	f := builtin.Registry().Exact(name, plan.TypesOf(args)...)
	if f == nil {
		f = builtin.Registry().Overloads(name)[0]
	}
	return &plan.WindowCall{Invocation: plan.Invocation{Output: &plan.Column{Of: result}, Function: f, Args: args}, Frame: frame}
}

func around(mode plan.FrameMode, before, after int64, exclusion plan.Exclusion) plan.Frame {
	return plan.Frame{
		Mode: mode, Exclusion: exclusion,
		Start: plan.Bound{Kind: plan.Preceding, Offset: plan.Int(types.Int8, before)},
		End:   plan.Bound{Kind: plan.Following, Offset: plan.Int(types.Int8, after)},
	}
}

var shrinking = plan.Frame{Mode: plan.Rows, Start: plan.Bound{Kind: plan.CurrentRow}, End: plan.Bound{Kind: plan.UnboundedFollowing}}

// The library is tested against a model. Here the operator must give what the library gives on
// plainly sorted rows, to the bit, whatever the memory, the workers and the order of arrival.
func TestOperatorAgreesWithLibrary(t *testing.T) {
	spills := 0
	for seed := range 48 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 3))
			n, in := vectortest.Pick(r, 6, 17000, 40000), new(relation)
			column := func(choices ...*types.Type) *plan.Column {
				typ := vectortest.Pick(r, choices...)
				return in.add(typ, vectortest.Column(r, typ, n))
			}
			group, key, text := column(types.Int8, types.Text, types.Bool, types.Numeric, types.Interval, types.Bpchar), column(types.Int4), column(types.Text)
			floats := vector.New(vector.Float)
			for range n {
				floats.AppendFloat(r.NormFloat64())
			}
			float := in.add(types.Float8, floats)
			node := in.window(by(group), by(key),
				callOf("rank", types.Int8, plan.DefaultFrame),
				callOf("sum", types.Float8, plan.DefaultFrame, float),
				callOf("avg", types.Float8, around(plan.Range, 300, 5, plan.ExcludeTies), float),
				callOf("sum", types.Numeric, shrinking, column(types.Numeric)),
				callOf("max", types.Text, around(plan.Groups, 2, 20000, plan.ExcludeGroup), text),
				callOf("lead", types.Text, plan.DefaultFrame, text, plan.Int(types.Int4, 17000)))
			node.Keep = []*plan.Column{text}
			strategy := vectortest.Pick(r, "auto", "auto", "segment_tree")
			sorted := vectortest.Sorted(in.rows, plan.TypesOf(in.columns), make([]vector.Direction, 2))
			want := evaluateSorted(t, node, in.columns, sorted, strategy)
			if seed%2 == 0 {
				in.rows, node.Sorted = sorted, 2
			}

			q := flowtest.NewQuery(t, 1+r.IntN(3), vectortest.Pick[int64](r, 1<<20, 8<<20, 1<<30))
			var stats flow.Stats
			out, err := Open(&eval.Context{Query: q}, node, flowtest.Source(in.rows, vectortest.Pick(r, 300, 3000)), strategy, &stats)
			if err != nil {
				t.Fatal(err)
			}
			got, err := flowtest.Collect(q, out)
			if difference := vectortest.Difference(got, want); err != nil || difference != "" {
				t.Fatal(err, difference)
			}
			spills += min(int(stats.SpilledBytes.Load()), 1)
		})
	}
	if spills == 0 {
		t.Error("no trial spilled")
	}
}

func evaluateSorted(t *testing.T, node *plan.Window, input []*plan.Column, sorted *vector.Batch, strategy string) *vector.Batch {
	operand := func(e plan.Expr, _ bool) windowexec.Operand {
		switch e := e.(type) {
		case *plan.Const:
			return windowexec.Constant(e.Value, e.Type())
		case *plan.Column:
			return windowexec.Column(slices.Index(input, e), e.Of)
		}
		return windowexec.Operand{}
	}
	w := windowexec.Window{
		Partition: []windowexec.Operand{operand(node.Partition[0].Expr, false)},
		Order:     []windowexec.Key{{Operand: operand(node.Order[0].Expr, false)}},
		Strategy:  strategies[strategy],
	}
	for _, call := range node.Calls {
		w.Calls = append(w.Calls, describeCall(call, 1, operand))
	}
	results, err := windowexec.Evaluate(t.Context(), w, sorted)
	if err != nil {
		t.Fatal(err)
	}
	results.Columns = slices.Insert(results.Columns, 0, sorted.Columns[slices.Index(input, node.Keep[0])])
	return results
}
