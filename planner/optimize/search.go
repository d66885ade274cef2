package optimize

import (
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
)

// rowsWorthSorting is the number of rows for each key from which bisecting them beats trying each.
var rowsWorthSorting = float64(tuning.Size("optimize.rowsWorthSorting", 32, 0))

// chooseSearch gives a join whose keys leave many pairs a way to find its matches without trying each:
// bisection for inequalities, or a table for each arm of an OR.
func (o *optimizer) chooseSearch(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.Lateral || n.Condition == nil || plan.IsVolatile(n.Condition) {
		return node
	}
	if n.Range != nil {
		if len(n.Range.Order) > 0 {
			takeBounds(n, n.Range.Order[0].Expr)
		}
		return n
	}
	// A left row can stop at its first match, where the right rows of a key would all have to be tried.
	if !n.Kind.YieldsLeft() && !n.Reuse && o.rowsPerKey(n.Right, plan.RightKeys(n.Keys)) >= rowsWorthSorting {
		swapSides(n)
	}
	if len(n.Keys) == 0 && findAlternatives(n) {
		return n
	}
	// A band is bisected from both ends only if its one value is in the table, and its ends in the probe.
	key, bounds := mostBounded(n, n.Right, n.Left)
	if otherKey, others := mostBounded(n, n.Left, n.Right); others > bounds && !n.Reuse && canSwap(n) {
		if o.rowsPerKey(n.Left, plan.LeftKeys(n.Keys)) >= rowsWorthSorting {
			swapSides(n)
			key = otherKey
		}
	}
	if key != nil && o.rowsPerKey(n.Right, plan.RightKeys(n.Keys)) >= rowsWorthSorting {
		n.Range = &plan.JoinRange{Order: []plan.SortKey{{Expr: key}}}
		takeBounds(n, key)
	}
	return n
}

func (o *optimizer) rowsPerKey(side plan.Node, keys []plan.Expr) float64 {
	return o.model.Estimate(side).Rows / o.model.Groups(side, keys)
}

// asJoinBound reads a condition as an inequality between an expression of table and one of probe.
func asJoinBound(n *plan.Join, condition plan.Expr, table, probe plan.Node) (plan.Expr, plan.JoinBound) {
	inTable, inProbe := plan.SetOf(table.Output()), plan.SetOf(probe.Output())
	subject, test, value := plan.AsComparison(condition)
	// The comparisons before Less are no inequalities.
	if test < function.Less || plan.HasSubquery(condition) {
		return nil, plan.JoinBound{}
	}
	if inTable.ReadBy(value) {
		subject, value = value, subject
		test = test.Commuted()
	}
	if !isOfSide(subject, inTable, inProbe) || !isOfSide(value, inProbe, inTable) {
		return nil, plan.JoinBound{}
	}
	// The table is sorted by the subject, whole and perhaps only once.
	if plan.CanFail(subject) || n.Reuse && !readsOnly(subject, inTable) {
		return nil, plan.JoinBound{}
	}
	return subject, plan.JoinBound{Operator: test, Value: value}
}

// mostBounded returns the expression of table that has the most bounds, and their number.
func mostBounded(n *plan.Join, table, probe plan.Node) (best plan.Expr, most int) {
	var subjects []plan.Expr
	for _, condition := range plan.Conjuncts(n.Condition) {
		subject, _ := asJoinBound(n, condition, table, probe)
		if subject == nil || len(subjects) == maxCompared {
			continue
		}
		count := 1
		for _, other := range subjects {
			if plan.Equal(subject, other) {
				count++
			}
		}
		subjects = append(subjects, subject)
		if count > most {
			best, most = subject, count
		}
	}
	return best, most
}

// takeBounds moves the inequalities on the first sort key from a join's Condition to its Range.
// One that can fail stays in the Condition too: the join computes it for all rows, ignores it for those
// on which it fails, and leaves it to the Condition to raise the error if such a row has a candidate.
func takeBounds(n *plan.Join, key plan.Expr) {
	var rest []plan.Expr
	for _, condition := range plan.Conjuncts(n.Condition) {
		subject, bound := asJoinBound(n, condition, n.Right, n.Left)
		bounds := subject != nil && plan.Equal(plan.Unwrap(subject), plan.Unwrap(key))
		if bounds {
			n.Range.Bounds = append(n.Range.Bounds, bound)
		}
		if !bounds || plan.CanFail(bound.Value) {
			rest = append(rest, condition)
		}
	}
	n.Condition = plan.Conjunction(rest)
}

// findAlternatives looks for an OR with keys in each of its arms. It stays in the Condition.
func findAlternatives(n *plan.Join) bool {
	// Each arm takes a table of its own.
	const mostArms = 16
	left, right := plan.SetOf(n.Left.Output()), plan.SetOf(n.Right.Output())
	for _, condition := range plan.Conjuncts(n.Condition) {
		arms := alternativesOf(condition)
		var alternatives [][]plan.EquiKey
		for _, arm := range arms[:min(len(arms), mostArms)] {
			var keys []plan.EquiKey
			for _, conjunct := range plan.Conjuncts(arm) {
				key, ok := equiKey(conjunct, left, right)
				if ok && !plan.CanFail(conjunct) && (!n.Reuse || readsOnly(key.Right, right)) {
					keys = append(keys, key)
				}
			}
			if keys != nil {
				alternatives = append(alternatives, keys)
			}
		}
		if len(alternatives) == len(arms) {
			n.Alternatives = alternatives
			return true
		}
	}
	return false
}

// alternativesOf returns the arms of an OR, or of x IN (a, b).
func alternativesOf(condition plan.Expr) []plan.Expr {
	in, ok := condition.(*plan.Comparison)
	if !ok || in.Kind != plan.AnyElement {
		return disjuncts(condition)
	}
	list, ok := in.Args[1].(*plan.Form)
	if !ok || list.Kind != plan.MakeArray || len(list.Args) == 0 || list.Args[0].Type().Elem != nil {
		return []plan.Expr{condition}
	}
	var arms []plan.Expr
	for _, element := range list.Args {
		arms = append(arms, &plan.Call{Operation: plan.Op(in.Result, in.Args[0], element), Function: in.Operator})
	}
	return arms
}
