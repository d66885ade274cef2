package analyze

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// write is an INSERT, UPDATE, DELETE or MERGE in the middle of its analysis.
type write struct {
	*analyzer
	*plan.Modify
	scope *scope
	// target is the table as it was before the write.
	target *relation
}

func (a *analyzer) startWrite(s *scope, command string, with *pg.WithClause, name *pg.RangeVar) *write {
	a.with(s, with)
	a.writes = true
	found := a.lookUp(name)
	switch table := found.table; {
	case table.System:
		panic(failure(nowhere, pgerr.InsufficientPrivilege, "permission denied for table %s", table.Name))
	case table.Kind == plan.View && !isUpdatable(a.view(table, s.depth+1)):
		verb := map[string]string{"INSERT": "insert into", "UPDATE": "update", "DELETE": "delete from", "MERGE": "merge into"}[command]
		panic(failure(nowhere, pgerr.ObjectNotInPrerequisiteState, `cannot %s view "%s"`, verb, table.Name))
	case table.Kind == plan.View:
		panic(unsupported(name.Location, "%s on a view", command))
	case table.Kind == plan.MaterializedView:
		panic(failure(nowhere, pgerr.WrongObjectType, `cannot change materialized view "%s"`, table.Name))
	case table.Kind == plan.Sequence:
		panic(failure(nowhere, pgerr.WrongObjectType, `cannot change sequence "%s"`, table.Name))
	}
	w := &write{analyzer: a, scope: s, target: a.stored(s, name, found)}
	w.target.scanned = command != "INSERT"
	w.Modify = &plan.Modify{Table: found.table, Rules: a.rules(found.table), Verb: &plan.Column{Name: "merge_action", Of: types.Text, Mod: types.NoMod}}
	s.query.Write = &plan.Write{Command: command, Modify: w.Modify}
	return w
}

// isUpdatable reports whether a view's query has the plain form that PostgreSQL writes through.
func isUpdatable(q *plan.Query) bool {
	if len(q.From) != 1 || q.Distinct || q.DistinctOn != nil || q.Grouped || q.With != nil || q.Limit != nil || q.Offset != nil ||
		q.WindowCalls != nil || slices.ContainsFunc(q.Targets, returnsSets) {
		return false
	}
	if ref, ok := q.From[0].(*plan.QueryRef); ok {
		return ref.View != nil && isUpdatable(ref.Query)
	}
	_, isTable := q.From[0].(*plan.TableRef)
	return isTable
}

func rowID(ref *plan.TableRef) *plan.Column {
	if ref.RowID == nil {
		ref.RowID = &plan.Column{Name: "ctid", Of: types.Int8, Mod: types.NoMod, Relation: ref.Name}
	}
	return ref.RowID
}

// scanTarget analyses the rows that UPDATE or DELETE applies to.
func (w *write) scanTarget(from []*pg.Node, where *pg.Node) {
	s, q := w.scope, w.scope.query
	w.RowID, w.Old = rowID(w.target.item.(*plan.TableRef)), w.target.columns
	q.From, s.visible = []plan.FromItem{w.target.item}, []*relation{w.target}
	w.target.barred = "The target table cannot be referenced from this part of the query."
	w.fromClause(s, from)
	w.target.barred = ""
	q.Where = w.condition(s, whereClause, "WHERE", where)
	w.Recheck = q.Where
}

// standIn returns the target under a name, with other columns.
func (w *write) standIn(name string, columns []*plan.Column) *relation {
	for _, column := range columns {
		column.Relation = name
	}
	return w.declare(w.scope, &relation{name: name, schema: w.target.schema, names: w.target.names, columns: columns, item: &plan.TableRef{Table: w.Table}})
}

// returning analyses RETURNING, where the target's name means the row as it was written.
func (w *write) returning(nodes []*pg.Node) *plan.Query {
	s := w.scope
	if w.Returning = len(nodes) > 0; !w.Returning {
		return s.query
	}
	s.visible = slices.Clone(s.visible)
	s.visible[slices.Index(s.visible, w.target)] = w.standIn(w.target.name, w.Rules.Row)
	offer := func(name string, columns []*plan.Column, absent plan.ActionKind) {
		if !slices.ContainsFunc(s.visible, func(r *relation) bool { return r.name == name }) {
			exists := w.operator("<>", nowhere, w.Verb, textConstant(absent.String()))
			s.visible = append(s.visible, &relation{name: name, names: w.target.names, columns: columns, item: w.target.item, qualifiedOnly: true, exists: exists})
		}
	}
	switch {
	case w.Old != nil:
		offer("old", w.Old, plan.Insert)
	case w.Conflict != nil && w.Conflict.Existing != nil:
		offer("old", w.Conflict.Existing, plan.Insert)
	default:
		offer("old", w.Rules.Row, plan.Insert)
	}
	offer("new", w.Rules.Row, plan.Delete)
	w.targets(s, clause{name: "RETURNING"}, nodes)
	return w.resolved(s.query)
}

func (a *analyzer) delete(stmt *pg.DeleteStmt, s *scope) *plan.Query {
	w := a.startWrite(s, "DELETE", stmt.WithClause, stmt.Relation)
	w.scanTarget(stmt.UsingClause, stmt.WhereClause)
	w.Actions = []plan.Action{{Kind: plan.Delete}}
	return w.returning(stmt.ReturningList)
}

func (a *analyzer) update(stmt *pg.UpdateStmt, s *scope) *plan.Query {
	w := a.startWrite(s, "UPDATE", stmt.WithClause, stmt.Relation)
	w.scanTarget(stmt.FromClause, stmt.WhereClause)
	w.Actions = []plan.Action{{Kind: plan.Update, Values: w.setClause(stmt.TargetList, w.Old)}}
	return w.returning(stmt.ReturningList)
}

func (w *write) ordinal(target *pg.ResTarget) int {
	ordinal := w.Table.OrdinalOf(target.Name)
	if ordinal < 0 {
		panic(failure(target.Location, pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, target.Name, w.Table.Name))
	}
	return ordinal
}

// setClause returns the new value of every column.
func (w *write) setClause(nodes []*pg.Node, old []*plan.Column) []plan.Expr {
	defer w.scope.enter(clause{name: "UPDATE"})()
	values, whole := plan.Exprs(old), make([]bool, len(old))
	var pending []plan.Expr
	for _, node := range nodes {
		target := node.GetResTarget()
		ordinal := w.ordinal(target)
		column := &w.Table.Columns[ordinal]
		if multiple := target.Val.GetMultiAssignRef(); multiple == nil {
			pending = w.valuesOrDefaults([]*pg.Node{target.Val}, false)
		} else if multiple.Colno == 1 {
			pending = w.multipleValues(multiple)
		}
		value := pending[0]
		pending = pending[1:]
		if whole[ordinal] || target.Indirection == nil && values[ordinal] != old[ordinal] {
			panic(failure(nowhere, pgerr.SyntaxError, `multiple assignments to same column "%s"`, column.Name))
		}
		whole[ordinal] = target.Indirection == nil
		switch {
		case value == nil && whole[ordinal]:
			values[ordinal] = w.columnDefault(w.Table, ordinal)
		case column.Generated != nil || column.Identity == plan.IdentityAlways:
			panic(failure(nowhere, pgerr.GeneratedAlways, `column "%s" can only be updated to DEFAULT`, column.Name).detail("%s", whyGenerated(column)))
		case whole[ordinal]:
			values[ordinal] = w.assign(value, column, "expression", start(target.Val))
		default:
			values[ordinal] = w.assignElement(values[ordinal], value, column, target)
		}
	}
	return values
}

func whyGenerated(column *plan.TableColumn) string {
	if column.Generated != nil {
		return `Column "` + column.Name + `" is a generated column.`
	}
	return `Column "` + column.Name + `" is an identity column defined as GENERATED ALWAYS.`
}

// valuesOrDefaults analyses a list in which DEFAULT is allowed, and comes back as nil.
func (w *write) valuesOrDefaults(nodes []*pg.Node, expand bool) (list []plan.Expr) {
	for i, node := range nodes {
		switch {
		case node.GetSetToDefault() != nil:
			list = append(list, nil)
		case expand:
			list = append(list, w.expanded(w.scope, nodes[i:i+1])...)
		default:
			list = append(list, w.expr(w.scope, node))
		}
	}
	return list
}

// multipleValues analyses the right side of SET (a, b) = ….
func (w *write) multipleValues(multiple *pg.MultiAssignRef) (list []plan.Expr) {
	at := start(multiple.Source)
	switch row, link := multiple.Source.GetRowExpr(), multiple.Source.GetSubLink(); {
	case row != nil:
		list = w.valuesOrDefaults(row.Args, true)
	case link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK:
		list = w.rowSubquery(w.scope, link).Args
	default:
		panic(failure(at, pgerr.FeatureNotSupported, "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression"))
	}
	if len(list) != int(multiple.Ncolumns) {
		panic(failure(at, pgerr.SyntaxError, "number of columns does not match number of values"))
	}
	return list
}

func (w *write) assignElement(array, value plan.Expr, column *plan.TableColumn, target *pg.ResTarget) plan.Expr {
	if column.Type.Elem == nil || value == nil {
		panic(unsupported(target.Location, "this assignment to a part of a value of type %s", column.Type))
	}
	element := w.coerce(value, column.Type.Elem, column.Mod, function.Assignment)
	if element == nil {
		panic(failure(target.Location, pgerr.DatatypeMismatch, `subscripted assignment to "%s" requires type %s but expression is of type %s`,
			column.Name, column.Type.Elem, value.Type()).hint("You will need to rewrite or cast the expression."))
	}
	args := []plan.Expr{array, element}
	for _, step := range target.Indirection {
		if step.GetAIndices() == nil || step.GetAIndices().IsSlice {
			panic(unsupported(target.Location, "assignment to a slice or a field"))
		}
		args = append(args, w.index(w.scope, step.GetAIndices().Uidx))
	}
	return plan.NewForm(plan.AssignElement, column.Type, args...)
}

func (a *analyzer) merge(stmt *pg.MergeStmt, s *scope) *plan.Query {
	w := a.startWrite(s, "MERGE", stmt.WithClause, stmt.Relation)
	w.Merge, w.RowID, w.Old = true, rowID(w.target.item.(*plan.TableRef)), w.target.columns
	source, sourceNames := a.fromItem(s, stmt.SourceRelation)
	both := joinNamespaces(sourceNames, []*relation{w.target})
	s.visible = both
	join := &plan.JoinRef{Left: source.item, Right: w.target.item, Condition: a.condition(s, joinClause, "JOIN/ON", stmt.JoinCondition)}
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
			s.visible, conditions = []*relation{w.target}, []plan.Expr{test(plan.IsNull, presence(source.item))}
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

// locking analyses FOR UPDATE and its relatives.
func (a *analyzer) locking(s *scope, node *pg.LockingClause) {
	q := s.query
	name := "FOR " + strings.NewReplacer("LCS_FOR", "", "NO", "NO ", "KEY", "KEY ").Replace(node.Strength.String())
	for reason, applies := range map[string]bool{
		"UNION/INTERSECT/EXCEPT": q.SetOp != nil, "VALUES": q.Values != nil, "DISTINCT clause": q.Distinct || q.DistinctOn != nil,
		"GROUP BY clause": q.GroupBy != nil, "aggregate functions": q.Grouped && q.GroupBy == nil,
		"window functions": q.WindowCalls != nil, "set-returning functions in the target list": slices.ContainsFunc(q.Targets, returnsSets),
	} {
		if applies {
			panic(failure(nowhere, pgerr.FeatureNotSupported, "%s is not allowed with %s", name, reason))
		}
	}
	relations := s.all
	if node.LockedRels != nil {
		relations = nil
		for _, locked := range node.LockedRels {
			wanted := locked.GetRangeVar()
			i := slices.IndexFunc(s.all, func(r *relation) bool { return r.name == wanted.Relname })
			if i < 0 {
				panic(failure(wanted.Location, pgerr.UndefinedTable, `relation "%s" in %s clause not found in FROM clause`, wanted.Relname, name))
			}
			relations = append(relations, s.all[i])
		}
	}
	for _, r := range relations {
		switch ref := r.item.(type) {
		case *plan.QueryRef:
			panic(unsupported(nowhere, "%s through a view or a subquery (%s)", name, cmp.Or(r.name, "unnamed")))
		case *plan.TableRef:
			if r.nullable {
				panic(failure(nowhere, pgerr.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join", name))
			}
			if ref.Table.Kind != plan.OrdinaryTable || ref.Table.System || len(ref.Columns) != len(ref.Table.Columns) {
				panic(unsupported(nowhere, `%s on "%s"`, name, ref.Table.Name))
			}
			a.writes = true
			q.Locks = append(q.Locks, &plan.Lock{
				Table: ref.Table, RowID: rowID(ref), Old: ref.Columns, Recheck: q.Where,
				Exclusive: node.Strength >= pg.LockClauseStrength_LCS_FORNOKEYUPDATE,
				Wait:      plan.Wait + plan.LockWait(node.WaitPolicy-pg.LockWaitPolicy_LockWaitBlock),
			})
		}
	}
}

func returnsSets(item plan.Item) bool { return plan.Contains(item.Expr, plan.ReturnsSet) }
