package windowexec

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/fold"
	"github.com/orieldb/oriel/windowexec/internal/frame"
	"github.com/orieldb/oriel/windowexec/internal/holistic"
)

// algorithm is one way to evaluate a call.
type algorithm struct {
	name string
	// accepts and start are set for an algorithm that evaluates aggregates.
	accepts func(a *call.Aggregate, s Strategy) bool
	start   starter
}

// starter makes the evaluator of a call for one worker.
type starter func(c *block.Cursor, a *call.Aggregate, scratch *fold.Scratch) call.Evaluator

// algorithms are in order of preference. The first that accepts a call evaluates it.
var algorithms = []*algorithm{
	{"inverse", func(a *call.Aggregate, _ Strategy) bool {
		return !sorts(a) && a.NewMovingStates != nil && a.Frame.Start.Kind != frame.UnboundedPreceding
	}, alone(fold.FollowWithInverse)},
	{"running state", func(a *call.Aggregate, _ Strategy) bool {
		grows := a.Frame.Start.Kind == frame.UnboundedPreceding && a.Frame.Exclusion == frame.ExcludeNothing
		return !sorts(a) && a.Stepwise && grows && a.Frame.Monotone()
	}, alone(fold.Follow)},
	{"recomputed", func(a *call.Aggregate, _ Strategy) bool { return !sorts(a) && a.Unmergeable }, alone(fold.Follow)},
	{"collect", func(a *call.Aggregate, s Strategy) bool {
		return !sorts(a) && s != Naive && a.Collects && a.Frame.Monotone()
	}, alone(fold.Collect)},
	{"naive", func(a *call.Aggregate, s Strategy) bool {
		return !sorts(a) && (s == Naive || a.Collects)
	}, fold.Recompute},
	{"prefix counts", func(a *call.Aggregate, s Strategy) bool {
		return !sorts(a) && s == Auto && a.Kind == function.Count
	}, alone(fold.Count)},
	{"two stacks", func(a *call.Aggregate, s Strategy) bool {
		return !sorts(a) && s == Auto && a.Frame.Monotone()
	}, fold.Slide},
	{"segment tree", func(a *call.Aggregate, _ Strategy) bool { return !sorts(a) }, fold.Tree},

	{"sliding ranks", func(a *call.Aggregate, s Strategy) bool {
		return s == Auto && isPercentile(a) && a.Frame.Monotone() && holistic.HasOneFraction(a)
	}, alone(holistic.SlidingPercentile)},
	{"wavelet matrix", func(a *call.Aggregate, s Strategy) bool {
		return s != Naive && isPercentile(a)
	}, alone(holistic.Percentile)},
	{"wavelet matrix", func(a *call.Aggregate, s Strategy) bool {
		return s != Naive && a.Kind == function.MedianDeviation && !a.Distinct
	}, alone(holistic.MedianDeviation)},
	{"tournament", func(a *call.Aggregate, s Strategy) bool {
		return s != Naive && a.Kind == function.Mode
	}, alone(holistic.Mode)},
	{"wavelet matrix", func(a *call.Aggregate, s Strategy) bool {
		return s != Naive && a.Kind == function.Count && a.Frame.Exclusion == frame.ExcludeNothing &&
			(s == SegmentTree || !a.Frame.Monotone())
	}, alone(holistic.CountDistinct)},
	{"counted set", func(a *call.Aggregate, s Strategy) bool {
		return s != Naive && a.Kind == function.Count
	}, alone(holistic.SlidingCountDistinct)},
	{"value tree", func(a *call.Aggregate, s Strategy) bool {
		return s != Naive && !a.Collects && !a.Unmergeable && len(a.Direct) == 0
	}, alone(holistic.ValueTree)},
	{"sorted set", func(a *call.Aggregate, s Strategy) bool {
		return s != Naive && a.ReturnsRows()
	}, alone(holistic.CollectSorted)},
	{"naive", func(*call.Aggregate, Strategy) bool { return true }, alone(holistic.Resort)},
}

func choose(a *call.Aggregate, s Strategy) *algorithm {
	i := 0
	for !algorithms[i].accepts(a, s) {
		i++
	}
	return algorithms[i]
}

// sorts reports whether a call needs the values of its frame in sorted order.
func sorts(a *call.Aggregate) bool { return a.Distinct || len(a.OrderBy) > 0 }

func isPercentile(a *call.Aggregate) bool {
	return a.Kind == function.PercentileCont || a.Kind == function.PercentileDisc
}

// alone adapts an algorithm that shares no buffers with other calls.
func alone(start func(*block.Cursor, *call.Aggregate) call.Evaluator) starter {
	return func(c *block.Cursor, a *call.Aggregate, _ *fold.Scratch) call.Evaluator { return start(c, a) }
}
