package lower

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin/timeseries"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/rowpattern"
	"github.com/orieldb/oriel/sql/types"
)

// This file lowers the operators for ordered data: as-of joins, gap filling and row patterns.

func (l *lowerer) asOfJoin(kind plan.JoinKind, left, right plan.Node, asOf *plan.AsOf) plan.Node {
	time := asOf.Left
	if asOf.OnLeft != nil { // A row that fails the condition has no time, and so no match.
		time = &plan.Case{Operation: plan.Op(time.Type(), asOf.OnLeft, time, plan.Null(time.Type()))}
	}
	return l.lowered(&plan.AsOfJoin{Join: plan.Join{
		Kind: kind, Left: left, Right: filter(right, l.expr(asOf.OnRight)), Keys: slices.Clone(asOf.Keys),
		Columns: slices.Concat(left.Output(), right.Output()),
		Range: &plan.JoinRange{
			Order:  []plan.SortKey{{Expr: asOf.Right}},
			Bounds: []plan.JoinBound{{Operator: asOf.Operator, Value: time}},
			Limit:  1,
		},
	}})
}

// fillGaps follows grouping, when s.keys are just the keys of the groups.
func (s *selection) fillGaps() {
	gaps := s.q.Gaps
	bucket := s.q.GroupBy[gaps.Key].(*plan.Call)
	node := &plan.GapFill{Bucket: s.keys[gaps.Key].Column, Function: bucket.Function}
	for i, arg := range bucket.Args {
		if i == timeseries.TimeArgument {
			arg = plan.Null(arg.Type())
		}
		node.Args = append(node.Args, s.expr(arg))
	}
	bounds := func(written []plan.GapBound) (list []plan.GapBound) {
		for _, bound := range written {
			list = append(list, plan.GapBound{Value: s.expr(bound.Value), Inclusive: bound.Inclusive})
		}
		return list
	}
	node.Starts, node.Finishes = bounds(gaps.Starts), bounds(gaps.Finishes)
	var order []plan.SortKey
	for _, key := range slices.Delete(plan.ItemColumns(s.keys), gaps.Key, gaps.Key+1) {
		node.Series, order = append(node.Series, key), append(order, plan.SortKey{Expr: key})
	}
	var values []plan.Item
	for _, call := range gaps.Fills {
		if slices.ContainsFunc(s.keys, func(key plan.Item) bool { return plan.Equal(key.Expr, call) }) {
			continue
		}
		e := s.bind(call.Args[0])
		value, isColumn := e.(*plan.Column)
		if !isColumn || !slices.Contains(s.root.Output(), value) {
			value = plan.NewColumn("", e)
			values = append(values, plan.Item{Column: value, Expr: e})
		}
		fill := plan.Fill{Output: plan.NewColumn(call.Function.Name, call), Function: call.Function}
		fill.Args = append([]plan.Expr{value}, s.fillOptions(call, bucket.Result)...)
		node.Fills = append(node.Fills, fill)
		s.keys = append(s.keys, plan.Item{Column: fill.Output, Expr: call})
	}
	order = append(order, plan.SortKey{Expr: node.Bucket})
	node.Input = &plan.Sort{Unary: plan.Unary{Input: extend(s.root, values)}, Keys: order}
	s.root = node
}

// fillOptions returns the arguments of a fill after the first, with each point as its time and its value.
func (s *selection) fillOptions(call *plan.Call, time *types.Type) (options []plan.Expr) {
	for _, arg := range call.Args[1:] {
		_, isNull := arg.(*plan.Const)
		arg = s.bind(arg)
		switch {
		case call.Function.GapFill != function.Interpolate:
			options = append(options, arg)
		case isNull:
			options = append(options, plan.Null(time), plan.Null(call.Result))
		default:
			options = append(options,
				&plan.Field{Operation: plan.Op(time, arg), Name: "f1"},
				&plan.Field{Operation: plan.Op(call.Result, arg), Index: 1, Name: "f2"})
		}
	}
	return options
}

// matchRecognize lowers the whole clause, whose keys are not yet columns.
func (s *selection) matchRecognize() {
	w := s.q.Match
	s.defineKeys([]*plan.WindowClause{w})
	node := s.match(w)
	if node.Rows == rowpattern.OneRow {
		keys := plan.ColumnSet{}
		keys.AddUses(plan.KeyExprs(node.Partition)...)
		node.Keep = keys.Only(node.Keep)
	}
}

// match adds the Match of a clause whose keys are columns.
func (s *selection) match(w *plan.WindowClause) *plan.Match {
	node := &plan.Match{Partition: s.bindKeys(w.Partition), Order: s.bindKeys(w.Order), RowPattern: w.Pattern.Copy()}
	for _, e := range node.RowExprs() {
		*e = s.bindArgument(*e)
	}
	for i, e := range node.Definitions {
		node.Definitions[i] = s.expr(e)
	}
	for i, measure := range node.Measures {
		node.Measures[i].Expr = s.expr(measure.Expr)
	}
	var computed []plan.Item
	for i, n := range node.Navigations {
		if _, isColumn := n.Source.(*plan.Column); !isColumn {
			computed = append(computed, plan.Item{Column: plan.NewColumn("", n.Source), Expr: n.Source})
			node.Navigations[i].Source = computed[len(computed)-1].Column
		}
	}
	node.Input = extend(s.root, computed)
	node.Keep, s.root = node.Input.Output(), node
	return node
}

// matchInWindow adds the Match of a window. It returns the frame of the window's calls, and a last key
// for their sort.
func (s *selection) matchInWindow(w *plan.WindowClause) (plan.Frame, plan.SortKey) {
	count := func(name string) *plan.Column { return &plan.Column{Name: name, Of: types.Int8, Mod: types.NoMod} }
	found := &plan.MatchFrame{Start: count("match_start"), End: count("match_end"), Position: count("row_position")}
	switch w.Frame.End.Kind {
	case plan.CurrentRow:
		found.Following = plan.Int(types.Int8, 0)
	case plan.Following:
		found.Following = s.expr(w.Frame.End.Offset)
	}
	s.match(w).Frame = found
	frame := plan.Frame{
		Mode:  plan.Rows,
		Start: plan.Bound{Kind: plan.Following, Offset: found.Start, PerRow: true},
		End:   plan.Bound{Kind: plan.Following, Offset: found.End, PerRow: true},
	}
	return frame, plan.SortKey{Expr: found.Position}
}
