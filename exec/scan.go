package exec

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/vector"
)

// filteredScan runs a Filter on a Scan. The source applies the conditions that cannot fail, and so
// need not decode the other columns of the rows that they reject.
func (x *scope) filteredScan(n *plan.Filter, scan *plan.Scan) (*flow.Source, error) {
	var early, rest []plan.Expr
	for _, condition := range plan.Conjuncts(n.Condition) {
		if plan.CanFail(condition) || plan.IsVolatile(condition) {
			rest = append(rest, condition)
		} else {
			early = append(early, condition)
		}
	}
	source, err := x.Profile.observe(scan, func() (*flow.Source, error) { return x.scan(scan, early) })
	if err != nil || rest == nil {
		return source, err
	}
	return x.filter(source, scan.Columns, plan.Conjunction(rest)), nil
}

// scan reads the rows that satisfy conditions, which cannot fail.
func (x *scope) scan(n *plan.Scan, conditions []plan.Expr) (*flow.Source, error) {
	request := tablescan.Request{Ordinals: n.Ordinals, Ordered: n.Ordered}
	for _, bound := range n.Bounds {
		value, err := eval.Scalar(x.ctx, bound.Value)
		if err != nil || value.IsNull(0) {
			return flow.OfBatches(), err
		}
		request.Bounds = append(request.Bounds,
			tablescan.Bound{Ordinal: bound.Ordinal, Is: bound.Operator, Value: value})
	}
	keys, none := x.scanKeys(n)
	if none {
		return flow.OfBatches(), nil
	}
	request.Keys = keys
	request.Filters = x.conditionFilters(n.Columns, conditions)
	for _, filtered := range n.RuntimeFilters {
		values := x.runtimeFilter(filtered.Filter, int(n.Table.Rows))
		if values == nil {
			continue
		}
		position := slices.Index(n.Columns, filtered.Column)
		request.Filters = append(request.Filters, redundant(values.filter(position)))
		if low, high, ok := values.bounds(); ok {
			ordinal := n.Ordinals[position]
			request.Bounds = append(request.Bounds,
				tablescan.Bound{Ordinal: ordinal, Is: function.GreaterOrEqual, Value: vector.OfInts(low)},
				tablescan.Bound{Ordinal: ordinal, Is: function.LessOrEqual, Value: vector.OfInts(high)})
		}
	}
	source, err := x.Runtime.Source(n.Table)
	if err != nil {
		return nil, err
	}
	return source.Open(x.Query, request)
}

func redundant(filter tablescan.Filter) tablescan.Filter {
	filter.Redundant = true
	return filter
}

// conditionFilters makes one test of all the comparisons of an integer column with constants and
// parameters, and a filter of each other condition.
func (x *scope) conditionFilters(columns []*plan.Column, conditions []plan.Expr) (filters tablescan.Filters) {
	ranges := make([]*integerSet, len(columns))
	for _, condition := range conditions {
		column, low, high := x.asIntegerRange(condition)
		position := slices.Index(columns, column)
		switch {
		case position >= 0 && ranges[position] == nil:
			ranges[position] = &integerSet{low: low, high: high}
			filters = append(filters, ranges[position].filter(position))
		case position >= 0 && low <= ranges[position].high && high >= ranges[position].low:
			set := ranges[position]
			set.low, set.high = max(set.low, low), min(set.high, high)
		default:
			filters = append(filters, x.conditionFilter(columns, condition))
		}
	}
	return filters
}

// asIntegerRange reads a condition as "column BETWEEN low AND high", which is not empty, or returns nil.
func (x *scope) asIntegerRange(condition plan.Expr) (column *plan.Column, low, high int64) {
	left, test, right := plan.AsComparison(condition)
	if eval.Given(x.ctx, left) != nil {
		left, right = right, left
		test = test.Commuted()
	}
	given := eval.Given(x.ctx, right)
	if given == nil || given.Kind != vector.Int || given.IsNull(0) {
		return nil, 0, 0
	}
	column, _ = plan.Unwrap(left).(*plan.Column)
	switch value := given.Ints[0]; {
	case test == function.Equal:
		return column, value, value
	case test == function.LessOrEqual:
		return column, math.MinInt64, value
	case test == function.GreaterOrEqual:
		return column, value, math.MaxInt64
	case test == function.Less && value > math.MinInt64:
		return column, math.MinInt64, value - 1
	case test == function.Greater && value < math.MaxInt64:
		return column, value + 1, math.MaxInt64
	}
	return nil, 0, 0
}

func (x *scope) conditionFilter(columns []*plan.Column, condition plan.Expr) tablescan.Filter {
	const perCall, perText = 3, 2
	uses := plan.ColumnSet{}
	uses.AddUses(condition)
	read := uses.Only(columns)
	filter := tablescan.Filter{Cost: float64(perCall * max(plan.Calls(condition), 1))}
	for _, column := range read {
		filter.Columns = append(filter.Columns, slices.Index(columns, column))
		if column.Of.Kind == vector.Bytes {
			filter.Cost += perText
		}
	}
	filter.NewTest = func() tablescan.Test { return eval.CompileFilter(x.ctx, read, condition).Select }
	return filter
}
