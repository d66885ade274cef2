package analyze

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (a *analyzer) setOperation(s *scope, stmt *pg.SelectStmt) {
	set := &plan.SetQuery{Operator: plan.Union + plan.SetOperator(stmt.Op-pg.SetOperation_SETOP_UNION), All: stmt.All}
	name := set.Operator.String()
	set.Left = a.unionTerm(s, stmt.Larg)
	if s.recursion != nil {
		s.recursion.seed = set.Left
	}
	set.Right = a.unionTerm(s, stmt.Rarg)
	left, right := set.Left.Output(), set.Right.Output()
	if len(left) != len(right) {
		panic(failure(start(targetNode(stmt.Rarg, 0)), pgerr.SyntaxError, "each %s query must have the same number of columns", name))
	}
	for i := range left {
		if common, clash := a.commonType([]*types.Type{left[i].Of, right[i].Of}); clash == nil {
			a.typeTarget(&set.Left.Targets[i], common)
			a.typeTarget(&set.Right.Targets[i], common)
		}
		pair := []plan.Expr{left[i], right[i]}
		common := a.unify(pair, name, []*pg.Node{targetNode(stmt.Larg, i), targetNode(stmt.Rarg, i)})
		if !set.All || set.Operator != plan.Union {
			requireOrder(common, "equality", nowhere)
		}
		set.LeftValues, set.RightValues = append(set.LeftValues, pair[0]), append(set.RightValues, pair[1])
		column := &plan.Column{
			Name: left[i].Name, Of: common, Mod: plan.CommonMod(pair), Fields: left[i].Fields,
			Collation: plan.CommonCollation(pair).AsColumn(),
		}
		if !set.All || set.Operator != plan.Union {
			a.keyCollation(column.Collation, start(targetNode(stmt.Rarg, i)))
		}
		set.Columns = append(set.Columns, column)
	}
	q := s.query
	q.SetOp = set
	a.exposeBody(s, "", set.Columns)
	if q.OrderBy = a.orderBy(s, stmt.SortClause, selectList); q.Hidden > 0 {
		panic(failure(start(stmt.SortClause[0].GetSortBy().Node), pgerr.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			detail("Only result column names can be used, not expressions or functions.").
			hint("Add the expression/function to every SELECT, or move the UNION into a FROM clause."))
	}
}

// targetNode returns where an output of a query was written, as far as that is plain to see.
func targetNode(stmt *pg.SelectStmt, i int) *pg.Node {
	if i >= len(stmt.TargetList) {
		return nil
	}
	return stmt.TargetList[i]
}
