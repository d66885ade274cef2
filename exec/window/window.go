// Package window is the operator that evaluates a plan.Window. It is a part of the server, not an API.
//
// It computes the arguments, has them sorted into buckets of whole partitions, and yields a part
// for each bucket: whoever reads the part sorts the bucket, evaluates it and consumes the result,
// all within the cache. A partition too large for a bucket is sorted beforehand, and yields a part
// for each of its blocks. Input that is known to be sorted is evaluated as it passes (stream.go),
// and aggregates of whole partitions, or running ones, may need no sort at all (unsorted.go).
package window

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec"
)

var strategies = map[string]windowexec.Strategy{"segment_tree": windowexec.SegmentTree, "naive": windowexec.Naive}

// Open runs a Window over in, which it takes over. strategy is oriel.window_strategy, and stats may be nil.
func Open(
	ctx *eval.Context, node *plan.Window, in *flow.Source, strategy string, stats *flow.Stats,
) (*flow.Source, error) {
	return (&operator{ctx: ctx, strategy: strategies[strategy], stats: stats}).open(node, in)
}

func (o *operator) open(node *plan.Window, in *flow.Source) (*flow.Source, error) {
	if o.stats == nil {
		o.stats = new(flow.Stats)
	}
	o.memory = o.ctx.Memory.Child()
	if err := o.prepare(node, node.Input.Output()); err != nil {
		in.Close()
		return nil, err
	}
	if o.canStream() {
		return o.openStream(in)
	}
	return o.openSorting(in)
}

// fork returns an operator for the same node, with rows and faults of its own.
func (o *operator) fork() *operator {
	l := *o.layout
	l.wanted = slices.Clone(l.wanted)
	return &operator{
		layout: &l, ctx: o.ctx, strategy: o.strategy, top: o.top, stats: o.stats,
		memory: o.ctx.Memory.Child(), plan: o.plan, newConsumer: o.newConsumer,
	}
}

// openSorting takes over in.
func (o *operator) openSorting(in *flow.Source) (_ *flow.Source, err error) {
	o.sorted, err = order.Arrange(o.ctx.Query, o.project(o.ctx, in, &o.faults), o.sortSpec(), o.stats)
	if err != nil {
		return nil, err
	}
	// The plan was compiled before anything was known of the rows.
	o.rowBytes = o.sorted.RowBytes()
	if ranked := o.useRanks(o.sorted); ranked || o.rowBytes > 0 || len(o.faults.errors) > 0 {
		err = o.compile()
	}
	if err == nil {
		err = o.divide()
	}
	if err != nil {
		o.close()
		return nil, err
	}
	return &flow.Source{Parts: len(o.parts), Rows: o.sorted.Rows(), NewReader: o.newReader, Release: o.close}, nil
}

// prepare evaluates what is constant, and lays out the columns.
func (o *operator) prepare(node *plan.Window, input []*plan.Column) error {
	constants, err := newConstants(o.ctx, node, input)
	if err != nil {
		return err
	}
	o.layout = newLayout(node, input, constants.valueOf)
	if node.Top != nil {
		k, err := eval.Scalar(o.ctx, node.Top.K)
		if err != nil {
			return err
		}
		o.top = &windowexec.Top{Call: slices.Index(node.Calls, node.Top.Call)}
		if !k.IsNull(0) {
			o.top.K = k.Ints[0]
		}
	}
	return o.compile()
}

func (o *operator) compile() (err error) {
	w := o.describe(func(column int) bool { return o.faults.columns[column] })
	w.Strategy, w.Top = o.strategy, o.top
	w.Env, w.Fault = o.ctx.Env, o.faults.errorOf
	w.RowBytes = o.rowBytes
	for i, call := range o.node.Calls {
		w.Calls[i].Aggregate = eval.Aggregate(o.ctx, &call.Invocation)
	}
	o.plan, err = windowexec.Compile(w)
	return err
}

func (o *operator) sortSpec() order.Spec {
	spec := order.Spec{Columns: o.types, Keys: o.keys, GroupKeys: len(o.node.Partition), Stable: o.node.Stable}
	if o.top == nil || o.node.Top.LooksBeyond {
		return spec
	}
	call := o.node.Top.Call
	spec.Top = order.TopK{K: int(max(o.top.K, 1)), Keys: call.OrderKeys}
	switch {
	case call.Function.Window == function.DenseRank:
		spec.Top.Ties = order.CountTiesOnce
	case call.Function.Window == function.RowNumber && len(o.node.Calls) == 1 && call.OrderKeys == len(o.node.Order):
		spec.Top.Ties = order.DropTies
	}
	return spec
}

// Strategy names the algorithm that evaluates a call, for EXPLAIN.
func Strategy(node *plan.Window, call *plan.WindowCall, strategy string) string {
	if node.Unsorted && strategies[strategy] == windowexec.Auto {
		return "hash table"
	}
	input := node.Input.Output()
	// The choice depends on which operands are constant, but on no value other than a literal's.
	l := newLayout(node, input, func(e plan.Expr) *vector.Vector {
		start, end := call.Frame.Start, call.Frame.End
		offset := e == start.Offset && !start.PerRow || e == end.Offset && !end.PerRow
		if literal, ok := e.(*plan.Const); ok && !offset {
			return literal.Value
		}
		if !offset && readsRow(e, input) {
			return nil
		}
		zero := vector.OfNulls(e.Type().Kind, 1)
		zero.SetNulls(nil)
		return zero
	})
	w := l.describe(func(int) bool { return false })
	w.Calls, w.Strategy = w.Calls[slices.Index(node.Calls, call):][:1], strategies[strategy]
	w.Calls[0].Aggregate = eval.Aggregate(nil, &call.Invocation)
	compiled, err := windowexec.Compile(w)
	if err != nil {
		return "none"
	}
	return compiled.Algorithm(0)
}
