package analyze

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// This file records what names and literals mean when SQL is stored, and replays that when it is used.

// foundRelation is a relation with the columns that the text being analysed can see.
type foundRelation struct {
	table    *plan.Table
	names    []string
	ordinals []int
	// bound has an entry for each column while recording.
	bound []plan.BoundColumn
}

func (a *analyzer) lookUp(name *pg.RangeVar) foundRelation {
	path := slices.DeleteFunc([]string{name.Catalogname, name.Schemaname, name.Relname}, func(part string) bool { return part == "" })
	if name.Catalogname != "" {
		a.checkDatabase(name.Catalogname, path, name.Location)
	}
	a.checkUsage(name.Schemaname, name.Location)
	asWritten := func(r plan.BoundRelation) bool { return r.Schema == name.Schemaname && r.Name == name.Relname }
	var table *plan.Table
	var frozen []plan.BoundColumn
	var err error
	if a.frozen == nil {
		table, err = a.Catalog.Relation(name.Schemaname, name.Relname)
	} else if i := slices.IndexFunc(a.frozen.Relations, asWritten); i >= 0 {
		table, err = a.Catalog.RelationByOID(a.frozen.Relations[i].OID)
		frozen = a.frozen.Relations[i].Columns
	}
	check(name.Location, err)
	if table == nil {
		panic(failure(name.Location, pgerr.UndefinedTable, `relation "%s" does not exist`, strings.Join(path, ".")))
	}
	found := a.columnsOf(table, frozen)
	if a.recording != nil {
		i := slices.IndexFunc(a.recording.Relations, asWritten)
		if i < 0 {
			i = len(a.recording.Relations)
			a.recording.Relations = append(a.recording.Relations,
				plan.BoundRelation{Schema: name.Schemaname, Name: name.Relname, OID: table.OID, Columns: boundColumns(table)})
		}
		found.bound = a.recording.Relations[i].Columns
	}
	return found
}

func boundColumns(table *plan.Table) []plan.BoundColumn {
	bound := make([]plan.BoundColumn, len(table.Columns))
	for i, column := range table.Columns {
		bound[i] = plan.BoundColumn{ID: column.ID, Name: column.Name}
	}
	return bound
}

// columnsOf lists a table's columns: for stored SQL, those of frozen, by their old names.
// The ordinal of one that has been dropped is -1.
func (a *analyzer) columnsOf(table *plan.Table, frozen []plan.BoundColumn) foundRelation {
	found := foundRelation{table: table}
	if a.frozen == nil {
		for i, column := range table.Columns {
			found.names, found.ordinals = append(found.names, column.Name), append(found.ordinals, i)
		}
		return found
	}
	found.ordinals = []int{}
	for _, column := range frozen {
		found.names = append(found.names, column.Name)
		found.ordinals = append(found.ordinals, table.Ordinal(column.ID))
	}
	return found
}

// literal reads a string literal as a value of a type.
func (a *analyzer) literal(text []byte, t *types.Type, mod types.Mod, at int32) *vector.Vector {
	if a.frozen == nil && a.recording == nil || !t.Contains(meaningCanChange) {
		return a.parseValue(text, t, mod, at)
	}
	key := t.Name + " " + string(text)
	if !t.IsBuiltin() {
		key = fmt.Sprintf("%d %s", t.OID, text)
	}
	if a.frozen != nil && a.frozen.Literals[key] != nil {
		value := vector.New(t.Kind)
		value.Unpack(a.frozen.Literals[key])
		return value
	}
	value := a.parseValue(text, t, mod, at)
	if a.recording == nil {
		return value
	}
	if a.recording.Literals == nil {
		a.recording.Literals = map[string][]byte{}
	}
	a.recording.Literals[key] = value.Pack(nil, 0)
	switch t {
	case types.Regclass:
		a.recording.Relations = append(a.recording.Relations, plan.BoundRelation{OID: types.OID(value.Ints[0])})
	case types.Regtype:
		a.recording.Types = append(a.recording.Types, plan.BoundType{OID: types.OID(value.Ints[0])})
	}
	return value
}

// meaningCanChange reports whether what a literal of a type means depends on the session, or on names in the catalog.
func meaningCanChange(t *types.Type) bool {
	return t.Category == types.CategoryDateTime || t == types.Regclass || t == types.Regtype || !t.IsBuiltin()
}

// replay runs analyse on stored SQL. Its errors lose their position, which is not in the user's text.
func (a *analyzer) replay(stored *plan.StoredSQL, prefix string, analyse func(stmt *pg.Node)) {
	statements, err := stored.Grammar.Parse(prefix + stored.Text)
	if err != nil || len(statements) != 1 {
		panic(bailout{pgerr.Internal("stored SQL does not parse: %s", stored.Text)})
	}
	previous, mark := a.text, len(a.uses)
	a.text = text{stmt: statements[0], frozen: stored}
	func() {
		defer catch(&err)
		analyse(a.stmt.Node)
	}()
	if err != nil {
		unplaced := *pgerr.From(err)
		unplaced.Offset = 0
		panic(bailout{&unplaced})
	}
	a.text, a.uses = previous, a.uses[:mark]
}

func viewQuery(stmt *pg.Node) *pg.SelectStmt {
	if view := stmt.GetViewStmt(); view != nil {
		return view.Query.GetSelectStmt()
	}
	query := stmt.GetCreateTableAsStmt().GetQuery().GetSelectStmt()
	if query == nil {
		panic(unsupported(nowhere, "a view that is not a SELECT"))
	}
	return query
}

// view analyses a view's definition. It sees no enclosing query, but stands at the given depth.
func (a *analyzer) view(table *plan.Table, depth int) (q *plan.Query) {
	if slices.Contains(a.expanding, table.OID) {
		panic(failure(nowhere, pgerr.InvalidObjectDefinition, `infinite recursion detected in rules for relation "%s"`, table.Name))
	}
	a.expanding = append(a.expanding, table.OID)
	defer func(outside types.OID) { a.rights = outside }(a.rights)
	a.rights = rightsInside(table)
	a.replay(table.Definition, "", func(stmt *pg.Node) {
		s := newScope(nil)
		s.depth = depth
		q = a.resolved(a.query(viewQuery(stmt), s))
	})
	a.expanding = a.expanding[:len(a.expanding)-1]
	return q
}

// DefineView checks the query of CREATE [MATERIALIZED] VIEW, and returns it for storing, with its columns.
func (env *Environment) DefineView(stmt *parser.Statement) (stored *plan.StoredSQL, columns []*plan.Column, err error) {
	defer catch(&err)
	a := env.newAnalyzer(stmt)
	a.recording = &plan.StoredSQL{Text: stmt.Text, Grammar: parser.CurrentGrammar}
	query := viewQuery(stmt.Node)
	if query.IntoClause != nil {
		return nil, nil, pgerr.New(pgerr.FeatureNotSupported, "views must not contain SELECT INTO")
	}
	return a.recording, a.resolved(a.query(query, newScope(nil))).Output(), nil
}

// View analyses the stored query of a view or a materialized view.
func (env *Environment) View(table *plan.Table) (result *Result, err error) {
	defer catch(&err)
	a := env.newAnalyzer(nil)
	return a.result(a.view(table, 0)), nil
}
