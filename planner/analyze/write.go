package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// write is an INSERT, UPDATE, DELETE or MERGE in the middle of its analysis.
type write struct {
	*analyzer
	*plan.Modify
	scope *scope
	// target is the table as it was before the write.
	target *relation
	// scan reads the table. view and through are set if the statement names a view of it.
	scan    *plan.TableRef
	view    *plan.Table
	through *selection
	command string
	// viewQuery is the analysed query of view.
	viewQuery *plan.Query

	// reading and writing are what the statement needs on the relation that it names.
	reading *plan.Need
	writing map[privilege.Set]*plan.Need
}

func (a *analyzer) startWrite(s *scope, command string, with *pg.WithClause, name *pg.RangeVar) *write {
	a.with(s, with)
	a.writes = true
	found := a.lookUp(name)
	switch table := found.table; {
	case table.System:
		panic(failure(nowhere, pgerr.InsufficientPrivilege, "permission denied for table %s", table.Name))
	case table.Kind == plan.MaterializedView:
		panic(failure(nowhere, pgerr.WrongObjectType, `cannot change materialized view "%s"`, table.Name))
	case table.Kind == plan.Sequence:
		panic(failure(nowhere, pgerr.WrongObjectType, `cannot change sequence "%s"`, table.Name))
	}
	w := &write{analyzer: a, scope: s, command: command, writing: map[privilege.Set]*plan.Need{}}
	if view := found.table; view.Kind == plan.View {
		q := a.view(view, s.depth+1)
		checkWritable(view, q, command)
		w.view, w.through = view, reduce(q)
		w.viewQuery, w.through.barrier = q, w.through.barrier || view.SecurityBarrier
		w.through.addDefaults(view)
		if command != "DELETE" && command != "MERGE" && !slices.Contains(w.through.updatable(), true) {
			panic(notUpdatable(view, command, "that have no updatable columns"))
		}
		w.scan = w.through.base
		w.target = a.name(s, &plan.QueryRef{View: view}, name.Relname, found.names, w.viewColumns(w.scan.Columns), name.Alias)
		w.target.schema = view.Schema
	} else {
		w.target = a.stored(s, name, found)
		w.scan, w.target.scanned = w.target.item.(*plan.TableRef), command != "INSERT"
	}
	table := w.scan.Table
	w.Modify = &plan.Modify{Table: table, Rules: a.rules(table), Verb: &plan.Column{Name: "merge_action", Of: types.Text, Mod: types.NoMod}}
	w.watchTarget(w.target.item.Naming().Columns)
	s.query.Write = &plan.Write{Command: command, Modify: w.Modify}
	return w
}

// written returns the relation that the statement names.
func (w *write) written() *plan.Table {
	if w.through != nil {
		return w.view
	}
	return w.Table
}

// inView restricts a condition on the target's rows to those that the statement can see.
func (w *write) inView(condition plan.Expr) plan.Expr {
	if w.through == nil {
		return condition
	}
	return guarded(w.through.filter, condition, w.through.barrier)
}

// exposed returns the columns that the statement sees of a row of the table.
func (w *write) exposed(row []*plan.Column) []*plan.Column {
	if w.through == nil {
		return w.watchTarget(row)
	}
	return w.watchTarget(w.viewColumns(row))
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
	w.RowID, w.Old = rowID(w.scan), w.scan.Columns
	q.From, s.visible = []plan.FromItem{w.scan}, []*relation{w.target}
	w.target.barred = "The target table cannot be referenced from this part of the query."
	w.fromClause(s, from)
	w.target.barred = ""
	q.Where = w.inView(w.condition(s, whereClause, "WHERE", where))
	w.Recheck = q.Where
}

// standIn returns the target under a name, with other columns.
func (w *write) standIn(name string, columns []*plan.Column) *relation {
	for _, column := range columns {
		column.Relation = name
	}
	ref := &plan.TableRef{Table: w.written()}
	ref.Columns = columns
	return w.declare(w.scope, &relation{name: name, schema: w.target.schema, names: w.target.names, columns: w.exposed(columns), item: ref})
}

// returning analyses RETURNING, where the target's name means the row as it was written.
func (w *write) returning(nodes []*pg.Node) *plan.Query {
	s := w.scope
	for _, action := range w.Actions {
		w.needToWrite(actionPrivileges[action.Kind])
	}
	if w.Returning = len(nodes) > 0; !w.Returning {
		return s.query
	}
	s.visible = slices.Clone(s.visible)
	s.visible[slices.Index(s.visible, w.target)] = w.standIn(w.target.name, w.Rules.Row)
	offer := func(name string, columns []*plan.Column, absent plan.ActionKind) {
		if !slices.ContainsFunc(s.visible, func(r *relation) bool { return r.name == name }) {
			exists := w.operator("<>", nowhere, w.Verb, textConstant(absent.String()))
			s.visible = append(s.visible, &relation{name: name, names: w.target.names, columns: w.exposed(columns), item: w.target.item, qualifiedOnly: true, exists: exists})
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

// ordinal returns the column of the table that an entry of SET, or of an INSERT's list, means.
func (w *write) ordinal(target *pg.ResTarget, wanted privilege.Set) int {
	i := w.written().OrdinalOf(target.Name)
	if i < 0 {
		missing := failure(target.Location, pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, target.Name, w.written().Name)
		if target.Indirection != nil && target.Name == w.target.name {
			missing = missing.hint("SET target columns cannot be qualified with the relation name.")
		}
		panic(missing)
	}
	return w.ordinalAt(i, wanted)
}

// ordinalAt returns the column of the table for a column of the relation that the statement names.
func (w *write) ordinalAt(i int, wanted privilege.Set) int {
	need := w.needToWrite(wanted)
	need.Columns = append(need.Columns, w.written().Columns[i].ID)
	if w.through == nil {
		return i
	}
	ordinal := w.through.ordinal(i)
	if view := w.view; ordinal < 0 {
		panic(failure(nowhere, pgerr.FeatureNotSupported, `cannot %s column "%s" of view "%s"`, writeVerbs[w.command], view.Columns[i].Name, view.Name).
			detail("View columns that are not columns of their base relation are not updatable."))
	}
	return ordinal
}
