package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
)

// viewColumn is a column of a view, by its place.
type viewColumn struct {
	view    *plan.Table
	ordinal int
}

// addDefaults lets the defaults of the view that v reduces override those of the levels below it.
func (v *selection) addDefaults(view *plan.Table) {
	for i, column := range view.Columns {
		if column.Default == nil || v.ordinal(i) < 0 {
			continue
		}
		if v.defaults == nil {
			v.defaults = map[int]viewColumn{}
		}
		v.defaults[v.ordinal(i)] = viewColumn{view, i}
	}
}

// columnDefault is the default of a column of the table, as the relation that is written has it.
func (w *write) columnDefault(table *plan.Table, ordinal int) plan.Expr {
	if w.through != nil {
		own, found := w.through.defaults[ordinal]
		if found {
			return w.analyzer.columnDefault(own.view, own.ordinal)
		}
	}
	return w.analyzer.columnDefault(table, ordinal)
}

// idleMerge analyses a MERGE into a view whose actions are all DO NOTHING, as a query with no rows.
// Such a view need not be updatable. It returns nil for any other MERGE.
func (a *analyzer) idleMerge(stmt *pg.MergeStmt, s *scope) *plan.Query {
	writes := func(when *pg.Node) bool { return when.GetMergeWhenClause().CommandType != pg.CmdType_CMD_NOTHING }
	if s.parent != nil || stmt.ReturningList != nil || slices.ContainsFunc(stmt.MergeWhenClauses, writes) ||
		a.lookUp(stmt.Relation).table.Kind != plan.View {
		return nil
	}
	join := &pg.JoinExpr{
		Jointype: pg.JoinType_JOIN_INNER, Quals: stmt.JoinCondition,
		Larg: stmt.SourceRelation, Rarg: &pg.Node{Node: &pg.Node_RangeVar{RangeVar: stmt.Relation}},
	}
	a.idleCommand = "MERGE"
	return a.resolved(a.query(&pg.SelectStmt{
		Op: pg.SetOperation_SETOP_NONE, WithClause: stmt.WithClause,
		FromClause:  []*pg.Node{{Node: &pg.Node_JoinExpr{JoinExpr: join}}},
		LimitOption: pg.LimitOption_LIMIT_OPTION_COUNT, LimitCount: pg.MakeAConstIntNode(0, nowhere),
	}, s))
}
