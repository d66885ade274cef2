package analyze

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (a *analyzer) merge(stmt *pg.MergeStmt, s *scope) *plan.Query {
	if stmt.WithClause.GetRecursive() {
		panic(failure(nowhere, pgerr.SyntaxError, "WITH RECURSIVE is not supported for MERGE statement"))
	}
	idle := a.idleMerge(stmt, s)
	if idle != nil {
		return idle
	}
	w := a.startWrite(s, "MERGE", stmt.WithClause, stmt.Relation)
	w.Merge, w.RowID, w.Old = true, rowID(w.scan), w.scan.Columns
	source, sourceNames := a.fromItem(s, stmt.SourceRelation)
	both := joinNamespaces(sourceNames, []*relation{w.target})
	s.visible = both
	join := &plan.JoinRef{Left: source.item, Right: w.scan, Condition: w.inView(a.condition(s, joinClause, "JOIN/ON", stmt.JoinCondition))}
	s.query.From, w.Recheck = []plan.FromItem{join}, join.Condition
	test := func(kind plan.FormKind, column *plan.Column) plan.Expr { return plan.NewForm(kind, types.Bool, column) }
	settled := map[pg.MergeMatchKind]bool{}
	for _, node := range stmt.MergeWhenClauses {
		when := node.GetMergeWhenClause()
		if settled[when.MatchKind] {
			panic(failure(nowhere, pgerr.SyntaxError, "unreachable WHEN clause specified after unconditional WHEN clause"))
		}
		settled[when.MatchKind] = when.Condition == nil
		var conditions []plan.Expr
		switch when.MatchKind {
		case pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_TARGET:
			s.visible, conditions = sourceNames, []plan.Expr{test(plan.IsNull, w.RowID)}
			join.Kind |= plan.LeftJoin
		case pg.MergeMatchKind_MERGE_WHEN_NOT_MATCHED_BY_SOURCE:
			s.visible, conditions = []*relation{w.target}, []plan.Expr{w.inView(test(plan.IsNull, presence(source.item)))}
			join.Kind |= plan.RightJoin
		default:
			s.visible, conditions = both, []plan.Expr{test(plan.IsNotNull, w.RowID), test(plan.IsNotNull, presence(source.item))}
		}
		conditions = append(conditions, plan.Conjuncts(a.condition(s, clause{name: "MERGE WHEN conditions"}, "WHEN", when.Condition))...)
		action := plan.Action{Kind: plan.DoNothing, When: plan.Conjunction(conditions)}
		switch when.CommandType {
		case pg.CmdType_CMD_INSERT:
			s.clause = valuesClause
			into := w.insertColumns(when.TargetList, when.Override)
			action.Kind, action.Values = plan.Insert, into.complete(into.fit(w.valuesOrDefaults(when.Values, true), when.Values))
		case pg.CmdType_CMD_UPDATE:
			action.Kind, action.Values = plan.Update, w.setClause(when.TargetList, w.Old)
		case pg.CmdType_CMD_DELETE:
			action.Kind = plan.Delete
		}
		w.Actions = append(w.Actions, action)
	}
	s.visible, s.verb = both, w.Verb
	a.definitions[w.Verb] = definition{scope: s}
	return w.returning(stmt.ReturningList)
}
