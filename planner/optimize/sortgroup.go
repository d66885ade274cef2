package optimize

import (
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// sortedGroups is the number of groups from which their hash table leaves the cache.
var sortedGroups = float64(tuning.Size("optimize.sortedGroups", 1<<18, 1))

// allowGroupingBySort marks an Aggregate that expects many groups of few rows, whose values fit words.
func (o *optimizer) allowGroupingBySort(node plan.Node) plan.Node {
	a, ok := node.(*plan.Aggregate)
	if !ok || len(a.Keys) == 0 || a.Sets != nil || !all(a.Keys, isIntegerKey) || !all(a.Calls, readsWords) {
		return node
	}
	// A sort holds every row, and a hash table only the groups.
	const mostRowsOfAGroup = 16
	rows := o.model.Estimate(a.Input).Rows
	a.MaySort = rows >= sortedGroups && o.model.Estimate(a).Rows >= max(sortedGroups, rows/mostRowsOfAGroup)
	return node
}

func isIntegerKey(key plan.Item) bool { return key.Column.Of.Kind == vector.Int }

func readsWords(call *plan.Invocation) bool {
	fitsWord := func(e plan.Expr) bool { return e.Type().Kind != vector.Bytes && e.Type().Kind != vector.Interval }
	return call.Function.IsBuiltin() && !call.Distinct && len(call.OrderBy) == 0 && all(call.Args, fitsWord)
}
