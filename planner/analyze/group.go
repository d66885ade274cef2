package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// PostgreSQL's limits on grouping sets.
const (
	maxCubeElements = 12
	maxGroupingSets = 4096
)

func (a *analyzer) groupBy(s *scope, stmt *pg.SelectStmt) {
	q := s.query
	sets, plain := [][]int{{}}, true
	if stmt.GroupClause != nil {
		q.GroupDistinct, q.KeyOutputs = stmt.GroupDistinct, map[int]int{}
	}
	s.groupingSets = slices.ContainsFunc(stmt.GroupClause,
		func(node *pg.Node) bool { return node.GetGroupingSet() != nil })
	for _, node := range stmt.GroupClause {
		element := a.groupElement(s, node)
		q.GroupClause = append(q.GroupClause, element)
		plain = plain && element.Keyword == ""
		own := expandElement(element)
		if len(sets)*len(own) > maxGroupingSets {
			panic(failure(start(node), pgerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets))
		}
		var product [][]int
		for _, set := range sets {
			for _, more := range own {
				product = append(product, slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, more)))))
			}
		}
		sets = product
	}
	if plain {
		return
	}
	for _, set := range sets {
		if !stmt.GroupDistinct || !slices.ContainsFunc(q.GroupingSets, func(other []int) bool { return slices.Equal(set, other) }) {
			q.GroupingSets = append(q.GroupingSets, set)
		}
	}
}

func (a *analyzer) groupElement(s *scope, node *pg.Node) (element plan.GroupElement) {
	if row := node.GetRowExpr(); row != nil && row.RowFormat == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		for _, arg := range row.Args {
			element.Keys = append(element.Keys, a.groupElement(s, arg).Keys...)
		}
		return element
	}
	set := node.GetGroupingSet()
	if set == nil {
		return plan.GroupElement{Keys: []int{a.groupKey(s, node)}}
	}
	switch set.Kind {
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		element.Keyword = "ROLLUP"
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if element.Keyword = "CUBE"; len(set.Content) > maxCubeElements {
			panic(failure(set.Location, pgerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements))
		}
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		element.Keyword = "GROUPING SETS"
	}
	for _, content := range set.Content {
		element.Elements = append(element.Elements, a.groupElement(s, content))
	}
	return element
}

// expandElement returns the grouping sets that one element stands for.
func expandElement(element plan.GroupElement) (sets [][]int) {
	parts := element.Elements
	keysOf := func(included func(i int) bool) (keys []int) {
		for i, part := range parts {
			if included(i) {
				keys = append(keys, part.Keys...)
			}
		}
		return keys
	}
	switch element.Keyword {
	case "ROLLUP":
		for length := len(parts); length >= 0; length-- {
			sets = append(sets, keysOf(func(i int) bool { return i < length }))
		}
	case "CUBE":
		for omitted := range 1 << len(parts) {
			sets = append(sets, keysOf(func(i int) bool { return omitted>>(len(parts)-1-i)&1 == 0 }))
		}
	case "GROUPING SETS":
		for _, part := range parts {
			sets = append(sets, expandElement(part)...)
		}
	default:
		sets = [][]int{element.Keys}
	}
	return sets
}

func indexOf(list []plan.Expr, e plan.Expr) int {
	return slices.IndexFunc(list, func(other plan.Expr) bool { return plan.Equal(other, e) })
}

// groupKey returns the index in GroupBy of one key, adding it if it is new.
func (a *analyzer) groupKey(s *scope, node *pg.Node) int {
	q := s.query
	var key plan.Expr
	output := a.outputFor(s, node, "GROUP BY")
	if output < 0 {
		key = a.known(a.exprIn(s, groupByClause, node))
		output = indexOf(plan.ItemExprs(q.Targets[:len(q.Targets)-q.Hidden]), key)
	} else {
		a.typeTarget(&q.Targets[output], nil)
		key = q.Targets[output].Expr
		plan.EachUse(key, func(c *plan.Column) {
			switch d := a.definitions[c]; {
			case d.scope == s && d.role == aggregateResult:
				panic(failure(a.locationOf(c, 0), pgerr.GroupingError, "aggregate functions are not allowed in GROUP BY"))
			case d.scope == s && d.role == windowResult:
				panic(failure(a.locationOf(c, 0), pgerr.WindowingError, "window functions are not allowed in GROUP BY"))
			}
		})
	}
	requireOrder(key.Type(), "equality", start(node))
	for i := indexOf(q.GroupBy, key); i >= 0; i = indexOf(q.GroupBy, key) {
		if output < 0 || q.KeyOutputs[i] == output || !s.groupingSets && s.volatileTargets[output] == nil {
			return i
		}
		// Another output that is written alike is a key already. The two can differ, as each is NULL
		// in the sets that leave it out, or draws its own value. So this one is made to look different.
		key = plan.Relabel(key, key.Type())
		q.Targets[output].Expr, q.Positional = key, true
	}
	if output >= 0 {
		q.KeyOutputs[len(q.GroupBy)] = output
	}
	q.GroupBy = append(q.GroupBy, key)
	return len(q.GroupBy) - 1
}

// locationOf returns where a column was first read since mark.
func (a *analyzer) locationOf(column *plan.Column, mark int) int32 {
	for _, u := range a.uses[mark:] {
		if u.column == column {
			return u.location
		}
	}
	return nowhere
}

// checkGrouping verifies that whatever is computed after grouping has one value in a group.
func (a *analyzer) checkGrouping(s *scope, mark int) {
	q := s.query
	for i, pending := range s.groupings {
		for j, arg := range pending.args {
			key := indexOf(q.GroupBy, arg)
			if key < 0 {
				panic(failure(start(pending.nodes[j]), pgerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level"))
			}
			q.Groupings[i].Keys = append(q.Groupings[i].Keys, key)
		}
	}
	list := append(plan.ItemExprs(q.Targets), q.Having, q.Qualify)
	for _, w := range q.Windows {
		list = slices.Concat(list, plan.KeyExprs(w.Partition), plan.KeyExprs(w.Order), []plan.Expr{w.Frame.Start.Offset, w.Frame.End.Offset})
		if w.Pattern != nil {
			for _, e := range w.Pattern.RowExprs() {
				list = append(list, *e)
			}
		}
	}
	for _, call := range q.WindowCalls {
		for _, e := range call.Exprs() {
			list = append(list, *e)
		}
	}
	for _, call := range q.Aggregates {
		if call.Function.Aggregate.WithinGroup {
			list = append(list, call.Args[:len(call.Args)-len(call.OrderBy)]...)
		}
	}
	for _, e := range list {
		a.checkGrouped(s, e, false, mark)
	}
}

func (a *analyzer) checkGrouped(s *scope, e plan.Expr, inSubquery bool, mark int) {
	q := s.query
	if e == nil || indexOf(q.GroupBy, e) >= 0 {
		return
	}
	column, ok := e.(*plan.Column)
	if !ok {
		subquery, _ := e.(*plan.Subquery)
		for i, operand := range e.Operands() {
			a.checkGrouped(s, operand, subquery != nil && i >= len(subquery.Left), mark)
		}
		return
	}
	if d := a.definitions[column]; d.scope != s || d.role != inputColumn || slices.Contains(q.Dependent, column) {
		return
	}
	if value := a.definitions[column].merged; value != nil {
		a.checkGrouped(s, value, inSubquery, mark)
		q.Regrouped = append(q.Regrouped, plan.Item{Column: column, Expr: value})
		return
	}
	if table := s.determining(column); table != nil {
		q.Dependent = append(q.Dependent, column)
		for i := 0; a.recording != nil && i < len(a.recording.Relations); i++ {
			if bound := &a.recording.Relations[i]; bound.OID == table.OID {
				bound.ByKey = true
			}
		}
		return
	}
	at := a.locationOf(column, mark)
	if inSubquery {
		panic(failure(at, pgerr.GroupingError, `subquery uses ungrouped column "%s.%s" from outer query`, column.Relation, column.Name))
	}
	panic(failure(at, pgerr.GroupingError, `column "%s.%s" must appear in the GROUP BY clause or be used in an aggregate function`, column.Relation, column.Name))
}

// determining returns the column's table if every grouping set has its primary key, or else nil.
func (s *scope) determining(column *plan.Column) *plan.Table {
	q := s.query
	for _, r := range s.all {
		ref, ok := r.item.(*plan.TableRef)
		if !ok || !slices.Contains(ref.Columns, column) && column != ref.Present {
			continue
		}
		ungrouped := func(key plan.UniqueKey) bool {
			position := slices.Index(ref.Ordinals, ref.Table.Ordinal(key.ID))
			if position < 0 {
				return true
			}
			i := indexOf(q.GroupBy, ref.Columns[position])
			return i < 0 || slices.ContainsFunc(q.GroupingSets, func(set []int) bool { return !slices.Contains(set, i) })
		}
		if slices.ContainsFunc(ref.Table.Uniques, func(u plan.Unique) bool { return u.Primary && !slices.ContainsFunc(u.Keys, ungrouped) }) {
			return ref.Table
		}
	}
	return nil
}
