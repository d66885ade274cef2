package optimize

import (
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// groupEarly is eager aggregation (Yan and Larson, 1995). Where the calls of an Aggregate read only the
// probing side of the joins below it, that side is first grouped by the columns that are used above it.
// The joins, and the keys that they bring, then see a row for each such group. Rows that agree on those
// columns meet the same rows in every join, so adding up the partial results gives the same answer.
func (o *optimizer) groupEarly(node plan.Node) plan.Node {
	a, ok := node.(*plan.Aggregate)
	if !ok || len(a.Keys) == 0 {
		return node
	}
	a = withoutProjection(a)
	if !hasPlainExprs(a) || !all(a.Calls, canSplit) {
		return node
	}
	var joins []*plan.Join
	var best earlyGrouping
	for join := keyedJoin(a.Input); join != nil; join = keyedJoin(join.Left) {
		joins = append(joins, join)
		candidate, ok := newEarlyGrouping(a, joins)
		if !ok {
			break
		}
		candidate.estimate(o.model)
		if candidate.saving > best.saving {
			best = candidate
		}
	}
	if best.saving == 0 {
		return node
	}
	return o.buildEarlyGrouping(best)
}

// withoutProjection returns a copy of a that computes the columns of a view over a join itself, or else a.
func withoutProjection(a *plan.Aggregate) *plan.Aggregate {
	project, ok := a.Input.(*plan.Project)
	if !ok || keyedJoin(project.Input) == nil {
		return a
	}
	fixed := plan.ColumnSet{}
	definitions := inlinable(project.Items, fixed)
	if len(fixed) > 0 {
		return a
	}
	direct := &plan.Aggregate{Unary: project.Unary, Keys: slices.Clone(a.Keys), Sets: a.Sets, Groupings: a.Groupings}
	for _, call := range a.Calls {
		own := *call
		own.Args, own.OrderBy = slices.Clone(call.Args), slices.Clone(call.OrderBy)
		direct.Calls = append(direct.Calls, &own)
	}
	for _, e := range direct.Exprs() {
		*e = plan.Substitute(*e, definitions)
	}
	return direct
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}

// keyedJoin returns node if it is a hash join whose output for a left row depends on that row alone.
func keyedJoin(node plan.Node) *plan.Join {
	join, ok := node.(*plan.Join)
	if !ok || join.Lateral || len(join.Keys) == 0 || join.Range != nil || !hasPlainExprs(join) {
		return nil
	}
	if !join.Kind.YieldsLeft() || join.Kind.KeepsRight() {
		return nil
	}
	return join
}

// earlyGrouping is one way to apply the rule.
type earlyGrouping struct {
	late *plan.Aggregate
	// joins lead down from late. The left side of the last is grouped by keys.
	joins []*plan.Join
	keys  []*plan.Column
	// groups is how many are expected, and saving the work that they spare.
	groups, saving float64
}

func (g *earlyGrouping) input() plan.Node { return g.joins[len(g.joins)-1].Left }

func newEarlyGrouping(late *plan.Aggregate, joins []*plan.Join) (g earlyGrouping, ok bool) {
	g = earlyGrouping{late: late, joins: joins}
	aggregated, used := plan.ColumnSet{}, plan.ColumnSet{}
	for _, call := range late.Calls {
		for _, e := range call.Exprs() {
			aggregated.AddUses(*e)
		}
	}
	for _, key := range late.Keys {
		used.AddUses(key.Expr)
	}
	for _, join := range joins {
		if len(aggregated.Only(join.Right.Output())) > 0 || aggregated[join.Mark] {
			return g, false
		}
		used = used.With(join)
	}
	g.keys = used.Only(g.input().Output())
	return g, len(g.keys) > 0 && all(g.keys, hasOneSpelling)
}

// hasOneSpelling reports whether equal values of a column are the same in every way. 1.0 and 1.00 are not.
func hasOneSpelling(column *plan.Column) bool {
	switch column.Of.Kind {
	case vector.Float, vector.Interval:
		return false
	case vector.Numeric:
		return column.Mod >= 0
	}
	return column.Of.SortKey == nil
}

// earlyMargin is how many times its cost the rule must save, as the number of groups is a guess.
var earlyMargin = float64(tuning.Size("optimize.earlyMargin", 2, 0))

func (g *earlyGrouping) estimate(model *cost.Model) {
	rows := model.Estimate(g.input()).Rows
	g.groups = model.Groups(g.input(), plan.Exprs(g.keys))
	lateWork := cost.GroupingWork(plan.ItemExprs(g.late.Keys), model.Estimate(g.late).Rows)
	for _, join := range g.joins {
		lateWork += cost.ProbingWork(len(plan.SetOf(join.Columns).Only(join.Right.Output())))
	}
	spared := rows * (lateWork - cost.GroupingWork(plan.Exprs(g.keys), g.groups))
	g.saving = spared - earlyMargin*g.groups*(cost.NewGroupWork+lateWork)
}

func (o *optimizer) buildEarlyGrouping(g earlyGrouping) plan.Node {
	early := &plan.Aggregate{Unary: over(g.input())}
	grouped := map[*plan.Column]plan.Expr{}
	for _, key := range g.keys {
		column := new(*key)
		early.Keys = append(early.Keys, plan.Item{Column: column, Expr: key})
		grouped[key] = column
	}
	late := &plan.Aggregate{Sets: g.late.Sets, Groupings: g.late.Groupings}
	for _, key := range g.late.Keys {
		late.Keys = append(late.Keys, plan.Item{Column: key.Column, Expr: plan.Substitute(key.Expr, grouped)})
	}
	results := plan.PassOn(g.late.Output())
	splitter := callSplitter{functions: o.Functions, early: early, late: late}
	for i, call := range g.late.Calls {
		results[len(late.Keys)+i].Expr = splitter.split(call)
	}
	late.Input = early
	share := g.groups / o.model.Estimate(g.input()).Rows
	for _, original := range slices.Backward(g.joins) {
		join := *original // The model remembers the original.
		join.Left, join.Keys = late.Input, slices.Clone(join.Keys)
		for _, e := range join.Exprs() {
			*e = plan.Substitute(*e, grouped)
		}
		if o.isWorthStreaming(&join, g.groups) {
			swapSides(&join)
		}
		join.Columns = join.Available()
		o.model.SetRows(&join, max(share*o.model.Estimate(original).Rows, 1))
		late.Input = &join
	}
	return &plan.Project{Unary: over(late), Items: results}
}

// isWorthStreaming reports whether a join's table is a whole relation that is too large for the cache, and
// not much smaller than the groups. Reading that in order beats fetching each of its columns at random.
func (o *optimizer) isWorthStreaming(join *plan.Join, groups float64) bool {
	const fewTimes = 3
	_, whole := join.Right.(*plan.Scan)
	rows := o.model.Estimate(join.Right).Rows
	return whole && join.Kind == plan.InnerJoin && rows > streamedRows && groups < fewTimes*rows
}

var streamedRows = float64(tuning.Size("optimize.streamedRows", 1<<16, 1))
