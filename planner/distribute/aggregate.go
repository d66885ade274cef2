package distribute

import (
	"slices"

	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// aggregate groups within each task first where it can, so that states travel and not rows.
func (d *distributor) aggregate(original *plan.Aggregate, in fragment) fragment {
	if !in.spread {
		return d.onServer(original, in)
	}
	in = narrow(in, plan.UsesOf(original))
	sent, ok := d.forTasks(original)
	if !ok {
		return d.onServer(original, in)
	}
	n := sent.(*plan.Aggregate)
	shared := plan.ItemExprs(sharedKeys(n))
	switch {
	case in.keepsTogether(shared):
		return groupInPlace(n, in)
	case all(n.Calls, canSplit) && !hasUniqueKeys(n) && !addsInOrder(n):
		return d.inTwoPhases(n, in)
	case len(shared) > 0:
		return groupInPlace(n, d.byHash(in, shared))
	case n.Sets == nil && distinctValue(n.Calls) != nil:
		// No value is in two tasks, so their states can be merged as if there were no DISTINCT.
		return d.inTwoPhases(n, d.together(in, []plan.Expr{distinctValue(n.Calls)}))
	}
	return d.onServer(original, in)
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

// sharedKeys returns the keys that are in every grouping set.
func sharedKeys(n *plan.Aggregate) (keys []plan.Item) {
	for i, key := range n.Keys {
		if all(n.Sets, func(set []int) bool { return slices.Contains(set, i) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// hasUniqueKeys reports whether so few rows share a key that grouping twice would only cost.
// The planner takes a computed key for as varied as its columns, so its word on those does not count.
func hasUniqueKeys(n *plan.Aggregate) bool {
	return n.MaySort && all(n.Keys, func(key plan.Item) bool {
		_, isColumn := key.Expr.(*plan.Column)
		return isColumn
	})
}

// reorderRows is the size up to which the server adds floats in the order of their rows, and so must tasks.
const reorderRows = 1 << 18

func addsInOrder(n *plan.Aggregate) bool {
	rounds := func(call *plan.Invocation) bool { return (&plan.WindowCall{Invocation: *call}).Rounds() }
	return slices.ContainsFunc(n.Calls, rounds) && cost.LargestInput(n.Input) <= reorderRows
}

func splitOf(call *plan.Invocation, phase function.Phase) function.Split {
	return function.Split{Whole: call.Function, Phase: phase, Args: plan.TypesOf(call.Args), Result: call.Output.Of}
}

func canSplit(call *plan.Invocation) bool {
	return !call.Distinct && len(call.OrderBy) == 0 && splitOf(call, function.Partial).IsPossible()
}

// distinctValue returns the one column of which all calls with DISTINCT take the values, provided that the
// order of the rows matters to no call. Otherwise it returns nil.
func distinctValue(calls []*plan.Invocation) (value plan.Expr) {
	for _, call := range calls {
		if !call.Function.Aggregate.OrderFree || len(call.OrderBy) > 0 ||
			!splitOf(call, function.Partial).IsPossible() {
			return nil
		}
		if !call.Distinct {
			continue
		}
		if plan.CanFail(call.Args[0]) || value != nil && !plan.Equal(value, call.Args[0]) {
			return nil
		}
		value = call.Args[0]
	}
	return value
}

// groupInPlace takes rows that are hashed by some of the shared keys.
func groupInPlace(n *plan.Aggregate, in fragment) fragment {
	out := fragment{node: withInputs(n, in.node), spread: true}
	shared := sharedKeys(n)
	for _, key := range in.hashedBy {
		out.hashedBy = append(out.hashedBy, shared[indexOf(plan.ItemExprs(shared), key)].Column)
	}
	return out
}

// inTwoPhases groups by all keys in each task, and then merges the states of each group and grouping set.
func (d *distributor) inTwoPhases(n *plan.Aggregate, in fragment) fragment {
	partial := &plan.Aggregate{Unary: over(in.node)}
	final := &plan.Aggregate{Sets: n.Sets, Groupings: n.Groupings}
	for _, key := range n.Keys {
		column := new(*key.Column)
		partial.Keys = append(partial.Keys, plan.Item{Column: column, Expr: key.Expr})
		final.Keys = append(final.Keys, plan.Item{Column: key.Column, Expr: column})
	}
	for _, call := range n.Calls {
		state := &plan.Column{Name: call.Output.Name, Of: types.Bytea, Mod: types.NoMod}
		partial.Calls = append(partial.Calls, &plan.Invocation{
			Output: state, Function: splitOf(call, function.Partial).Function(),
			Args: call.Args, Filter: call.Filter, Distinct: call.Distinct,
		})
		final.Calls = append(final.Calls, &plan.Invocation{
			Output: call.Output, Function: splitOf(call, function.Final).Function(), Args: []plan.Expr{state},
		})
	}
	states := fragment{node: partial, spread: true}
	shared := plan.ItemExprs(sharedKeys(final))
	if len(shared) == 0 {
		return d.onServer(final, states)
	}
	return groupInPlace(final, d.byHash(states, shared))
}
