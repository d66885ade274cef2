package cost

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

const (
	// unknownShare is the share of rows that a condition keeps if nothing is known of it.
	unknownShare = 1.0 / 3
	// trustedMatches is the number of sampled rows from which their share is taken as it is.
	trustedMatches = 5
)

// filterShare returns the share of its input that a filter keeps.
func (m *Model) filterShare(n *plan.Filter) float64 {
	scan, _ := n.Input.(*plan.Scan)
	var sampled []plan.Expr
	share := 1.0
	for _, condition := range plan.Conjuncts(n.Condition) {
		if scan != nil && canSample(condition, scan) {
			sampled = append(sampled, condition)
		} else {
			share *= m.guessShare(n.Input, condition)
		}
	}
	if sampled == nil {
		return share
	}
	matches, size := m.trySample(scan, plan.Conjunction(sampled))
	m.matches[n] = matches
	if size > 0 && (len(matches) >= trustedMatches || int64(size) >= scan.Table.Rows) {
		return share * float64(len(matches)) / float64(size)
	}
	// The sample only bounds the share of a rare condition, to between about half of what it found and
	// half a row more. Within the bounds, the formulas say more.
	guess := 1.0
	for _, condition := range sampled {
		guess *= m.guessShare(scan, condition)
	}
	if size > 0 {
		found := float64(len(matches))
		guess = max(min(guess, (found+0.5)/float64(size)), (found-1)/2/float64(size))
	}
	return share * guess
}

// canSample reports whether a condition can be tried now, with no effect, and on a scan's columns alone.
func canSample(condition plan.Expr, scan *plan.Scan) bool {
	ok := !plan.IsVolatile(condition) && !plan.Contains(condition, func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Param, *plan.Subquery:
			return true
		case *plan.Call:
			return !e.Function.IsBuiltin()
		}
		return false
	})
	plan.EachUse(condition, func(column *plan.Column) { ok = ok && slices.Contains(scan.Columns, column) })
	return ok
}

// trySample returns the sampled rows that satisfy a condition, and the size of the sample, or else 0.
func (m *Model) trySample(scan *plan.Scan, condition plan.Expr) (matches []int32, size int) {
	uses := plan.ColumnSet{}
	uses.AddUses(condition)
	columns := uses.Only(scan.Columns)
	sample := new(vector.Batch)
	for _, statistics := range m.statistics(scan, columns) {
		sample.Columns = append(sample.Columns, statistics.Sample)
		sample.Rows = statistics.Sample.Len()
	}
	if sample.Rows == 0 {
		return nil, 0
	}
	matches, err := m.data.Select(condition, columns, sample)
	if err != nil {
		return nil, 0
	}
	return matches, sample.Rows
}

func (m *Model) guessShare(node plan.Node, condition plan.Expr) float64 {
	return Share(condition, func(e plan.Expr) Values { return m.Values(node, e) })
}

// Share returns a condition's selectivity, the share of rows that satisfy it, given a description of its operands.
func Share(condition plan.Expr, describe func(plan.Expr) Values) float64 {
	switch e := condition.(type) {
	case *plan.Call:
		if e.Function.Comparison != function.NoComparison {
			return comparisonShare(e.Function.Comparison, e.Args[0], e.Args[1], describe)
		}
	case *plan.Comparison:
		if e.Kind == plan.AnyElement && e.Operator.Comparison == function.Equal {
			return min(listLength(e.Args[1])/describe(e.Args[0]).Distinct, 1)
		}
	case *plan.Form:
		return formShare(e, describe)
	}
	return unknownShare
}

func formShare(e *plan.Form, describe func(plan.Expr) Values) float64 {
	// leastNulls allows for the NULLs that a sample has missed.
	const leastNulls = 0.001
	share := 1.0
	switch e.Kind {
	case plan.And:
		for _, arg := range e.Args {
			share *= Share(arg, describe)
		}
		return share
	case plan.Or:
		for _, arg := range e.Args {
			share *= 1 - Share(arg, describe)
		}
		return 1 - share
	case plan.Not, plan.IsNotTrue:
		return 1 - Share(e.Args[0], describe)
	case plan.IsNull:
		return max(describe(e.Args[0]).NullShare, leastNulls)
	case plan.IsNotNull:
		return 1 - describe(e.Args[0]).NullShare
	}
	return unknownShare
}

func comparisonShare(test function.Comparison, left, right plan.Expr, describe func(plan.Expr) Values) float64 {
	switch test {
	case function.Equal:
		return 1 / max(describe(left).Distinct, describe(right).Distinct)
	case function.NotEqual:
		return 1 - 1/max(describe(left).Distinct, describe(right).Distinct, 2)
	}
	if _, ok := integer(left); ok {
		left, right = right, left
		test = test.Commuted()
	}
	limit, ok := integer(right)
	if !ok {
		return unknownShare
	}
	seen := describe(left).seen
	if seen.length() == 0 {
		return unknownShare
	}
	// Among integers, x <= n is x < n+1, and x > n is its negation.
	if test == function.LessOrEqual || test == function.Greater {
		limit++
	}
	below := seen.intersect(interval{seen.low, limit}).length() / seen.length()
	if test == function.Less || test == function.LessOrEqual {
		return below
	}
	return 1 - below
}

// listLength returns the number of elements on the right of IN.
func listLength(e plan.Expr) float64 {
	const unknownLength = 10
	switch e := e.(type) {
	case *plan.Form:
		if e.Kind == plan.MakeArray {
			return float64(len(e.Args))
		}
	case *plan.Const:
		if !e.Value.IsNull(0) {
			var array types.Array
			array.Unpack(e.Result.Elem, e.Value.Bytes(0))
			return float64(array.Elems.Len())
		}
	}
	return unknownLength
}
