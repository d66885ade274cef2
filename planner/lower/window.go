package lower

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// windows adds a Window for each clause in use. The optimizer merges those that can share a sort.
func (s *selection) windows() {
	clauses := s.activeWindows()
	s.defineKeys(clauses)
	for _, w := range clauses {
		node := &plan.Window{Partition: s.bindKeys(w.Partition), Order: s.bindKeys(w.Order)}
		var frame plan.Frame
		if w.Pattern == nil {
			frame = s.frame(w)
		} else {
			var position plan.SortKey
			frame, position = s.matchInWindow(w)
			node.Order = append(node.Order, position)
		}
		for _, call := range s.q.WindowCalls {
			if call.Window == w && call.Function != plan.Measure {
				node.Calls = append(node.Calls, &plan.WindowCall{
					Invocation: invocation(&call.Invocation, s.bindArgument), IgnoreNulls: call.IgnoreNulls,
					OrderKeys: len(w.Order), Frame: frame,
				})
			}
		}
		if node.Calls != nil {
			node.Input, node.Keep = s.root, s.root.Output()
			s.root = node
		}
	}
}

// defineKeys makes columns of the keys of windows, so a volatile one has the value that it was sorted by.
func (s *selection) defineKeys(clauses []*plan.WindowClause) {
	var keys []plan.Item
	for _, w := range clauses {
		for _, key := range slices.Concat(w.Partition, w.Order) {
			if !slices.ContainsFunc(keys, func(item plan.Item) bool { return plan.Equal(item.Expr, key.Expr) }) {
				keys = append(keys, plan.Item{Column: plan.NewColumn("", key.Expr), Expr: key.Expr})
			}
		}
	}
	s.root = s.define(s.root, keys, s.bind)
	for _, key := range keys {
		if _, plain := key.Expr.(*plan.Column); !plain || s.aliases[key.Column] == nil {
			s.keys = append(s.keys, key)
		}
	}
}

func (s *selection) bindKeys(list []plan.SortKey) []plan.SortKey {
	list = slices.Clone(list)
	for i := range list {
		list[i].Expr = s.bind(list[i].Expr)
	}
	return list
}

func (s *selection) frame(w *plan.WindowClause) plan.Frame {
	// PostgreSQL drops the frame of a window that only ranks, and so never checks its offsets.
	if !slices.ContainsFunc(s.q.WindowCalls, func(call *plan.OverCall) bool { return call.Window == w && !ranksRows(call) }) {
		return plan.DefaultFrame
	}
	frame := w.Frame
	for _, bound := range []*plan.Bound{&frame.Start, &frame.End} {
		if bound.PerRow {
			bound.Offset = s.bind(bound.Offset)
		} else {
			bound.Offset = s.expr(bound.Offset)
		}
	}
	return frame
}

func ranksRows(call *plan.OverCall) bool {
	return call.Function.IsWindow() && !call.Function.Window.ReturnsValue()
}

// bindArgument leaves a constant a constant, even if it is also a key.
func (s *selection) bindArgument(e plan.Expr) plan.Expr {
	if _, constant := e.(*plan.Const); constant {
		return e
	}
	return s.bind(e)
}

// activeWindows returns the clauses that have calls, in the order in which PostgreSQL runs them,
// which shows in the order of the rows and among ties. It numbers the sort expressions as it first
// meets them, runs the highest first, and a longer order before its prefix.
func (s *selection) activeWindows() []*plan.WindowClause {
	q := s.q
	if len(q.WindowCalls) == 0 {
		return nil
	}
	var numbered []plan.Expr
	targetsOf := func(columns []plan.Expr) {
		for _, column := range columns {
			i := slices.IndexFunc(q.Targets, func(target plan.Item) bool { return target.Column == column })
			numbered = append(numbered, q.Targets[i].Expr)
		}
	}
	targetsOf(plan.KeyExprs(q.OrderBy))
	numbered = append(numbered, q.GroupBy...)
	if targetsOf(plan.KeyExprs(q.DistinctOn)); q.Distinct {
		targetsOf(plan.Exprs(q.Output()))
	}
	var active []*plan.WindowClause
	for _, w := range q.Windows {
		numbered = slices.Concat(numbered, plan.KeyExprs(w.Order), plan.KeyExprs(w.Partition))
		if slices.ContainsFunc(q.WindowCalls, func(call *plan.OverCall) bool { return call.Window == w }) {
			active = append(active, w)
		}
	}
	ranks := func(w *plan.WindowClause) (list []int) {
		for _, key := range slices.Concat(w.Partition, w.Order) {
			rank := 4 * slices.IndexFunc(numbered, func(e plan.Expr) bool { return plan.Equal(e, key.Expr) })
			if key.Descending {
				rank += 2
			}
			if key.NullsFirst {
				rank++
			}
			if !slices.Contains(list, rank) {
				list = append(list, rank)
			}
		}
		return list
	}
	slices.SortStableFunc(active, func(a, b *plan.WindowClause) int { return slices.CompareFunc(ranks(b), ranks(a), cmp.Compare) })
	return active
}
