package lower

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

var one = plan.Int(types.Int8, 1)

// selection is one query's plan so far.
type selection struct {
	*lowerer
	q    *plan.Query
	root plan.Node
	// keys pairs each expression that is already a column, as it was analysed, with that column:
	// the keys of GROUP BY, and those of windows.
	keys []plan.Item
	// grouped maps the input columns that are keys of GROUP BY to the columns of the groups.
	grouped map[*plan.Column]plan.Expr
}

func (s *selection) input() plan.Unary { return plan.Unary{Input: s.root} }

// bind lowers an expression of the clauses that come after GROUP BY.
func (s *selection) bind(whole plan.Expr) plan.Expr {
	e := plan.Replace(whole, func(e plan.Expr) plan.Expr {
		if _, constant := e.(*plan.Const); constant && e != whole {
			return nil
		}
		for _, key := range s.keys {
			if plan.Equal(key.Expr, e) {
				return key.Column
			}
		}
		return nil
	})
	// Only now is it known which columns a subquery reads.
	return plan.Substitute(s.expr(e), s.grouped)
}

func (l *lowerer) body(q *plan.Query) plan.Node {
	s := &selection{lowerer: l, q: q}
	switch {
	case q.SetOp != nil:
		s.root = l.setOperation(q.SetOp)
	case q.Values != nil:
		values := &plan.Values{Columns: slices.Clone(q.Values.Columns)}
		for _, row := range q.Values.Rows {
			values.Rows = append(values.Rows, l.exprs(row))
		}
		s.root = values
	default:
		s.root = l.fromClause(q.From)
		s.root = filter(s.root, l.expr(q.Where))
	}
	if q.Write != nil {
		modify := q.Write.Modify
		modify.Input, modify.Keep = s.root, s.root.Output()
		s.root = l.lowered(modify)
	}
	if q.Grouped {
		s.group()
	}
	if q.Gaps != nil {
		s.fillGaps()
	}
	if q.Match != nil {
		s.matchRecognize()
	}
	s.windows()
	s.root = filter(s.root, s.bind(q.Qualify))
	s.finish()
	return s.root
}

func (s *selection) group() {
	q := s.q
	node := &plan.Aggregate{Groupings: q.Groupings}
	for _, set := range q.GroupingSets {
		// Columns that depend on a primary key are keys of every set.
		for i := range q.Dependent {
			set = append(slices.Clip(set), len(q.GroupBy)+i)
		}
		node.Sets = append(node.Sets, set)
	}
	var sets []plan.Item
	s.grouped = map[*plan.Column]plan.Expr{}
	for _, key := range slices.Concat(q.GroupBy, plan.Exprs(q.Dependent)) {
		column, e := plan.NewColumn("", key), s.expr(key)
		if source, ok := e.(*plan.Column); ok {
			column.Name, column.Relation, s.grouped[source] = source.Name, source.Relation, column
		}
		if plan.Contains(e, plan.ReturnsSet) {
			sets = append(sets, plan.Item{Column: plan.NewColumn("", e), Expr: e})
			e = sets[len(sets)-1].Column
		}
		node.Keys, s.keys = append(node.Keys, plan.Item{Column: column, Expr: e}), append(s.keys, plan.Item{Column: column, Expr: key})
	}
	for _, call := range q.Aggregates {
		lowered := invocation(call, s.expr)
		node.Calls = append(node.Calls, &lowered)
	}
	node.Input = extend(s.root, sets)
	for _, merged := range q.Regrouped {
		s.grouped[s.resolve(merged.Column)] = s.bind(merged.Expr)
	}
	results := splitByDirectArguments(node)
	s.root = filter(extend(node, results), s.bind(q.Having))
}

func invocation(call *plan.Invocation, bind func(plan.Expr) plan.Expr) plan.Invocation {
	lowered := *call
	lowered.Args, lowered.OrderBy = slices.Clone(call.Args), slices.Clone(call.OrderBy)
	for _, e := range lowered.Exprs() {
		*e = bind(*e)
	}
	return lowered
}

// finish lowers the select list, DISTINCT, ORDER BY, locking and LIMIT. An output that no key needs
// is computed last, as a volatile one must follow ORDER BY, and one past LIMIT must not fail.
func (s *selection) finish() {
	q := s.q
	order := slices.Clone(q.OrderBy)
	order = append(order, q.DistinctOn[min(len(order), len(q.DistinctOn)):]...)
	var early, late []plan.Item
	for _, target := range q.Targets {
		if q.Distinct || slices.ContainsFunc(order, func(key plan.SortKey) bool { return key.Expr == target.Column }) {
			early = append(early, target)
		} else {
			late = append(late, target)
		}
	}
	// Sets advance in step, so they are expanded together.
	// With no ORDER BY to wait for, they come before DISTINCT ON.
	if returnsSets(early) || returnsSets(late) && q.DistinctOn != nil && q.OrderBy == nil {
		early, late = q.Targets, nil
	}
	s.root = s.define(s.root, early, s.bind)
	if q.Distinct {
		s.root = s.distinct(s.root, q.Output())
	}
	for i := range order {
		order[i].Expr = s.sortColumn(order[i].Expr.(*plan.Column))
	}
	if len(order) > 0 {
		s.root = &plan.Sort{Unary: s.input(), Keys: order}
	}
	if q.DistinctOn != nil {
		s.root = &plan.Distinct{Unary: s.input(), Keys: s.exprs(plan.KeyExprs(q.DistinctOn))}
	}
	if q.Locks != nil {
		late = append(late, s.lock(early)...)
	}
	if returnsSets(late) {
		s.root, late = s.define(s.root, late, s.bind), nil
	}
	if q.Limit != nil || q.Offset != nil {
		limit := &plan.Limit{Unary: s.input(), Count: s.expr(q.Limit), Offset: s.expr(q.Offset)}
		if q.WithTies {
			limit.Ties = plan.KeyExprs(order[:len(q.OrderBy)])
		}
		s.root = limit
	}
	if q.Locks != nil {
		for i := range late {
			late[i].Expr = s.bind(late[i].Expr)
		}
		s.root = extend(s.root, late)
		return
	}
	s.root = s.define(s.root, late, s.bind)
}

// sortColumn returns the column by which an output is sorted: itself, or a relabelled one that has its collation.
func (s *selection) sortColumn(output *plan.Column) *plan.Column {
	collated := s.q.Collated[output]
	if collated == nil {
		return s.resolve(output)
	}
	value := plan.Relabel(s.resolve(output), collated)
	key := plan.NewColumn(output.Name, value)
	s.root = extend(s.root, []plan.Item{{Column: key, Expr: value}})
	return key
}

// lock adds the Locks. They may bring newer values, so it returns the computed keys to be computed again.
func (s *selection) lock(keys []plan.Item) (again []plan.Item) {
	for _, lock := range s.q.Locks {
		lock.Input, lock.Recheck = s.root, s.expr(lock.Recheck)
		if s.q.Offset == nil && !s.q.WithTies && len(s.q.Locks) == 1 {
			lock.Count = s.expr(s.q.Limit)
		}
		s.root = lock
	}
	for _, key := range keys {
		if _, plain := key.Expr.(*plan.Column); !plain && !plan.IsVolatile(key.Expr) {
			fresh := plan.NewColumn(key.Column.Name, key.Expr)
			s.aliases[key.Column] = fresh
			again = append(again, plan.Item{Column: fresh, Expr: key.Expr})
		}
	}
	return again
}

func returnsSets(items []plan.Item) bool {
	return slices.ContainsFunc(items, func(item plan.Item) bool { return plan.Contains(item.Expr, plan.ReturnsSet) })
}
