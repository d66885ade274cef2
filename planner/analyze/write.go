package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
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
