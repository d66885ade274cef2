package analyze

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// maxTargets is PostgreSQL's MaxTupleAttributeNumber.
const maxTargets = 1664

// query analyses a SELECT, VALUES or set operation in the new scope s. Literals in its output may
// still have no type, for an enclosing UNION or INSERT to give them one.
func (a *analyzer) query(stmt *pg.SelectStmt, s *scope) *plan.Query {
	if stmt.IntoClause != nil && s.parent != nil {
		panic(failure(stmt.IntoClause.Rel.Location, pgerr.SyntaxError, "SELECT ... INTO is not allowed here"))
	}
	q := s.query
	a.with(s, stmt.WithClause)
	switch {
	case stmt.Op != pg.SetOperation_SETOP_NONE:
		a.setOperation(s, stmt)
	case stmt.ValuesLists != nil:
		a.values(s, stmt.ValuesLists)
		q.OrderBy = a.orderBy(s, stmt.SortClause, clause{name: "ORDER BY of VALUES"})
	default:
		a.selectClauses(s, stmt)
	}
	q.Offset = a.limit(s, stmt.LimitOffset, "OFFSET")
	q.Limit = a.limit(s, stmt.LimitCount, "LIMIT")
	q.WithTies = stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES
	if q.WithTies && stmt.LimitCount.GetAConst().GetIsnull() {
		panic(failure(nowhere, pgerr.InvalidRowCountInLimitClause, "row count cannot be null in FETCH FIRST ... WITH TIES clause"))
	}
	for _, node := range stmt.LockingClause {
		a.locking(s, node.GetLockingClause())
	}
	a.settleAsOfs(s)
	return q
}

func (a *analyzer) selectClauses(s *scope, stmt *pg.SelectStmt) {
	q, mark := s.query, len(a.uses)
	a.fromClause(s, stmt.FromClause)
	qualify := a.namedWindows(s, stmt.WindowClause)
	a.targets(s, selectList, stmt.TargetList)
	q.Where = a.condition(s, whereClause, "WHERE", stmt.WhereClause)
	q.Having = a.condition(s, havingClause, "HAVING", stmt.HavingClause)
	s.qualifying = true
	q.Qualify = a.condition(s, qualifyClause, "QUALIFY", qualify)
	s.qualifying = false
	q.OrderBy = a.orderBy(s, stmt.SortClause, selectList)
	a.groupBy(s, stmt)
	a.distinct(s, stmt)
	q.Gaps = a.gaps(s)
	if q.Grouped = stmt.GroupClause != nil || q.Having != nil || len(q.Aggregates)+len(q.Groupings) > 0; q.Grouped {
		a.checkGrouping(s, mark)
	}
}

func (a *analyzer) targets(s *scope, c clause, nodes []*pg.Node) {
	defer s.enter(c)()
	q := s.query
	for _, node := range nodes {
		target := node.GetResTarget()
		list, ok := a.expandStar(s, target.Val)
		if !ok {
			volatiles := a.volatiles
			e, name := a.expr(s, target.Val), target.Name
			if a.volatiles > volatiles {
				a.noteVolatileTarget(s, target.Val)
			}
			if name == "" {
				name = columnName(target.Val, e)
			}
			list = []namedExpr{{name: name, expr: e}}
		}
		for _, entry := range list {
			q.Targets = append(q.Targets, plan.Item{Column: plan.NewColumn(entry.name, entry.expr), Expr: entry.expr})
		}
	}
	if len(q.Targets) > maxTargets {
		panic(failure(nowhere, pgerr.TooManyColumns, "target lists can have at most %d entries", maxTargets))
	}
}

// noteVolatileTarget remembers the syntax of the next output. Analysed again as a key, it would give
// a value of its own.
func (a *analyzer) noteVolatileTarget(s *scope, node *pg.Node) {
	if s.volatileTargets == nil {
		s.volatileTargets = map[int]*pg.Node{}
	}
	s.query.Positional = s.query.Positional || a.volatileTarget(s, node) >= 0
	s.volatileTargets[len(s.query.Targets)] = node
}

// volatileTarget returns the index of the first volatile output that is written as node is, or -1.
func (a *analyzer) volatileTarget(s *scope, node *pg.Node) int {
	for _, i := range slices.Sorted(maps.Keys(s.volatileTargets)) {
		if a.sameSyntax(s.volatileTargets[i].ProtoReflect(), node.ProtoReflect()) {
			return i
		}
	}
	return -1
}

// typeTarget gives an output that is an untyped literal a type: the given one, or if that is nil, text.
func (a *analyzer) typeTarget(target *plan.Item, t *types.Type) {
	switch {
	case target.Column.Of != types.Unknown:
		return
	case t == nil:
		target.Expr = a.known(target.Expr)
	default:
		target.Expr = a.coerce(target.Expr, t, types.NoMod, function.Assignment)
	}
	target.Column.Of, target.Column.Collation = target.Expr.Type(), plan.CollationOf(target.Expr)
}

// resolved makes text of the outputs that have no type yet.
func (a *analyzer) resolved(q *plan.Query) *plan.Query {
	for i := range q.Targets {
		a.typeTarget(&q.Targets[i], nil)
	}
	return q
}

func (a *analyzer) limit(s *scope, node *pg.Node, construct string) plan.Expr {
	if node == nil {
		return nil
	}
	e := a.require(a.exprIn(s, clause{name: construct}, node), types.Int8, construct, start(node))
	if a.readsRow(s, e) {
		panic(failure(start(node), pgerr.InvalidColumnReference, "argument of %s must not contain variables", construct))
	}
	return e
}
