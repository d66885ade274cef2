package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// outputNamed returns the index of the output column with this name, or -1.
func (s *scope) outputNamed(name, construct string, at int32) int {
	q, found := s.query, -1
	for i, target := range q.Targets[:len(q.Targets)-q.Hidden] {
		switch {
		case target.Column.Name != name:
		case found < 0:
			found = i
		case !plan.Equal(q.Targets[found].Expr, target.Expr):
			panic(failure(at, pgerr.AmbiguousColumn, `%s "%s" is ambiguous`, construct, name))
		}
	}
	return found
}

// outputFor returns the index of the output that a key names, by name, by position or,
// if it is volatile, by being written alike. It is -1 if there is none.
func (a *analyzer) outputFor(s *scope, node *pg.Node, construct string) int {
	if ref := node.GetColumnRef(); len(ref.GetFields()) == 1 && !endsInStar(ref.Fields) {
		name := ref.Fields[0].GetString_().Sval
		if construct == "GROUP BY" && s.localColumn(name, ref.Location) != nil {
			return -1
		}
		return s.outputNamed(name, construct, ref.Location)
	}
	constant := node.GetAConst()
	if constant == nil {
		return a.volatileTarget(s, node)
	}
	if constant.GetIval() == nil {
		panic(failure(constant.Location, pgerr.SyntaxError, "non-integer constant in %s", construct))
	}
	position := int(constant.GetIval().Ival)
	if position < 1 || position > len(s.query.Targets)-s.query.Hidden {
		panic(failure(constant.Location, pgerr.InvalidColumnReference, "%s position %d is not in select list", construct, position))
	}
	return position - 1
}

// keyColumn returns the column of the target that a key of ORDER BY or DISTINCT ON means,
// adding a hidden one if need be.
func (a *analyzer) keyColumn(s *scope, node *pg.Node, c clause, construct string) *plan.Column {
	q := s.query
	i := a.outputFor(s, node, construct)
	if i < 0 {
		e := a.exprIn(s, c, node)
		if i = slices.IndexFunc(q.Targets, func(target plan.Item) bool { return plan.Equal(target.Expr, e) }); i < 0 {
			i = len(q.Targets)
			q.Targets = append(q.Targets, plan.Item{Column: plan.NewColumn("", e), Expr: e})
			q.Hidden++
		}
	}
	a.typeTarget(&q.Targets[i], nil)
	column := q.Targets[i].Column
	if key := a.ordered(column, start(node)); key != column {
		if q.Collated == nil {
			q.Collated = map[*plan.Column]*types.Type{}
		}
		q.Collated[column] = key.Type()
	}
	return column
}

func (a *analyzer) orderBy(s *scope, nodes []*pg.Node, c clause) (keys []plan.SortKey) {
	for _, node := range nodes {
		by := node.GetSortBy()
		keys = addKey(keys, a.sortKey(a.keyColumn(s, by.Node, c, "ORDER BY"), by))
	}
	return keys
}

func (a *analyzer) sortKey(e plan.Expr, by *pg.SortBy) plan.SortKey {
	requireOrder(e.Type(), "ordering", start(by.Node))
	key := plan.SortKey{Expr: e}
	key.Descending = by.SortbyDir == pg.SortByDir_SORTBY_DESC
	if by.SortbyDir == pg.SortByDir_SORTBY_USING {
		name := a.operatorName(by.UseOp, by.Location)
		if name != "<" && name != ">" {
			panic(failure(by.Location, pgerr.WrongObjectType, "operator %s is not a valid ordering operator", name))
		}
		key.Descending = name == ">"
	}
	key.NullsFirst = by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST ||
		key.Descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return key
}

func indexOfKey(keys []plan.SortKey, e plan.Expr) int {
	return slices.IndexFunc(keys, func(key plan.SortKey) bool { return plan.Equal(key.Expr, e) })
}

// addKey appends a key unless an earlier one has made it redundant.
func addKey(keys []plan.SortKey, key plan.SortKey) []plan.SortKey {
	if indexOfKey(keys, key.Expr) >= 0 {
		return keys
	}
	return append(keys, key)
}

func (a *analyzer) distinct(s *scope, stmt *pg.SelectStmt) {
	q, nodes := s.query, stmt.DistinctClause
	if len(nodes) == 0 {
		return
	}
	if nodes[0].Node == nil {
		q.Distinct = true
		for i, key := range q.OrderBy {
			if !slices.Contains(plan.Exprs(q.Output()), key.Expr) {
				panic(failure(start(stmt.SortClause[i].GetSortBy().Node), pgerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
			}
		}
		for _, column := range a.resolved(q).Output() {
			requireOrder(column.Of, "equality", nowhere)
		}
		return
	}
	var keys []plan.SortKey
	for _, node := range nodes {
		column := a.keyColumn(s, node, selectList, "DISTINCT ON")
		requireOrder(column.Of, "equality", start(node))
		keys = addKey(keys, plan.SortKey{Expr: column})
	}
	// The keys must be the first of ORDER BY, in any order, or else include all of it.
	for _, key := range q.OrderBy[:min(len(keys), len(q.OrderBy))] {
		if indexOfKey(keys, key.Expr) < 0 {
			panic(failure(start(nodes[0]), pgerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"))
		}
		q.DistinctOn = append(q.DistinctOn, key)
	}
	for _, key := range keys {
		q.DistinctOn = addKey(q.DistinctOn, key)
	}
}
