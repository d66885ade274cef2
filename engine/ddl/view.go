package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// appendResult gives r the columns of a query, the first of them under other names.
func appendResult(s *Command, r *catalog.Relation, columns []*plan.Column, names []*pg.Node) error {
	for i, column := range columns {
		declared := catalog.Column{Name: column.Name, Mod: column.Mod}
		declared.SetType(column.Of)
		if i < len(names) {
			declared.Name = parser.Names(names)[i]
		}
		switch derived := column.Collation; {
		case derived.Strength == plan.Conflicting:
			return pgerr.New(pgerr.IndeterminateCollation, `no collation was derived for column "%s" with collatable type %s`,
				declared.Name, column.Of).WithHint("Use the COLLATE clause to set the collation explicitly.")
		case derived.Collation != nil && derived.Collation != column.Of.Collation:
			declared.Collation = derived.Collation.Name
		}
		if err := appendColumn(s, r, declared); err != nil {
			return err
		}
	}
	return nil
}

func defineView(s *Command) (*plan.StoredSQL, []*plan.Column, error) {
	definition, columns, err := s.Planner.DefineView(s.Source)
	if err != nil {
		return nil, nil, err
	}
	return definition, columns, s.protect(definition)
}

func usesTemporary(s *Command, definition *plan.StoredSQL) bool {
	return slices.ContainsFunc(definition.Relations, func(bound plan.BoundRelation) bool {
		r := s.Catalog.ByOID(bound.OID)
		return r != nil && r.Temporary
	})
}

func createView(s *Command, stmt *pg.ViewStmt) error {
	definition, columns, err := defineView(s)
	switch {
	case err != nil:
		return err
	case stmt.WithCheckOption > pg.ViewCheckOption_NO_CHECK_OPTION:
		return pgerr.Unsupported("WITH CHECK OPTION")
	case len(stmt.Aliases) > len(columns):
		return pgerr.New(pgerr.SyntaxError, "CREATE VIEW specifies more column names than columns")
	case stmt.View.Relpersistence == unlogged:
		return pgerr.New(pgerr.SyntaxError, "views cannot be unlogged because they do not have storage")
	}
	name := &pg.RangeVar{
		Catalogname: stmt.View.Catalogname, Schemaname: stmt.View.Schemaname, Relname: stmt.View.Relname,
		Relpersistence: stmt.View.Relpersistence, Location: -1,
	}
	if name.Relpersistence != temporary && usesTemporary(s, definition) {
		name.Relpersistence = temporary
		s.notice(pgerr.SuccessfulCompletion, "view \"%s\" will be a temporary view", name.Relname)
	}
	r, err := replacedView(s, name, stmt.Replace)
	if r != nil && err == nil {
		err = replaceColumns(s, r, columns, stmt.Aliases)
	} else if err == nil {
		if r, err = s.newRelation(name, plan.View, false); err == nil {
			r.RuleOID, err = s.session().NewOID(), appendResult(s, r, columns, stmt.Aliases)
		}
	}
	if err != nil {
		return err
	}
	r.Definition = definition
	if r.Options, err = setParameters(nil, viewParameters, stmt.Options, false); err == nil {
		s.put(r)
	}
	return err
}

// replacedView returns the view that OR REPLACE finds, if any.
func replacedView(s *Command, name *pg.RangeVar, replace bool) (*catalog.Relation, error) {
	if !replace {
		return nil, nil
	}
	schema, err := s.schemaFor(name, name.Relpersistence == temporary)
	if err != nil {
		return nil, err
	}
	if free, err := s.claimName(schema.OID, name.Relname); free || err != nil {
		return nil, err
	}
	old, err := s.lookUp(&pg.RangeVar{Schemaname: schema.Name, Relname: name.Relname}, lock.AccessExclusive)
	if err == nil && old.Relation != nil && old.kind() != plan.View {
		return nil, old.mustBe(plan.View)
	}
	return old.Relation, err
}

// replaceColumns lets a new query only add columns to a view.
func replaceColumns(s *Command, r *catalog.Relation, columns []*plan.Column, names []*pg.Node) error {
	replacement := &catalog.Relation{OID: r.OID, Schema: r.Schema, Name: r.Name, Kind: plan.View}
	if err := appendResult(s, replacement, columns, names); err != nil {
		return err
	}
	if len(columns) < len(r.Columns) {
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, old := range r.Columns {
		switch column := replacement.Columns[i]; {
		case column.Name != old.Name:
			return pgerr.New(pgerr.InvalidTableDefinition, "cannot change name of view column \"%s\" to \"%s\"", old.Name, column.Name).
				WithHint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.")
		case column.TypeOID != old.TypeOID || column.Mod != old.Mod:
			return pgerr.New(pgerr.InvalidTableDefinition, "cannot change data type of view column \"%s\" from %s to %s",
				old.Name, s.Catalog.TypeByOID(old.TypeOID).NameWith(old.Mod),
				s.Catalog.TypeByOID(column.TypeOID).NameWith(column.Mod))
		case column.Collation != old.Collation:
			return pgerr.New(pgerr.InvalidTableDefinition, `cannot change collation of view column "%s" from "%s" to "%s"`,
				old.Name, cmp.Or(old.Collation, "default"), cmp.Or(column.Collation, "default"))
		}
	}
	r.Columns, r.LastColumn = append(r.Columns, replacement.Columns[len(r.Columns):]...), replacement.LastColumn
	return nil
}

func selectInto(s *Command, node *pg.Node) error {
	stmt := &pg.CreateTableAsStmt{Query: proto.Clone(node).(*pg.Node), Into: firstBranch(node).IntoClause}
	firstBranch(stmt.Query).IntoClause = nil
	return createTableAs(s, stmt)
}

// createTableAs also serves CREATE MATERIALIZED VIEW.
func createTableAs(s *Command, stmt *pg.CreateTableAsStmt) error {
	into, kind := stmt.Into, plan.OrdinaryTable
	if stmt.Query.GetSelectStmt() == nil {
		return pgerr.Unsupported("CREATE TABLE AS EXECUTE")
	}
	var definition *plan.StoredSQL
	if stmt.Objtype == pg.ObjectType_OBJECT_MATVIEW {
		var err error
		if definition, err = defineMaterialized(s, into); err != nil {
			return err
		}
		kind = plan.MaterializedView
	}
	r, err := s.newRelation(into.Rel, kind, stmt.IfNotExists)
	if r == nil {
		return err
	}
	if err := setTableOptions(s, r, into); err != nil {
		return err
	}
	if definition != nil {
		r.Definition, r.RuleOID, r.Unpopulated = definition, s.session().NewOID(), into.SkipData
	}
	s.look(s.Txn.View()) // The query obeys the isolation level.
	query, err := s.Planner.Plan(s.Source, stmt.Query, s.Params)
	if err != nil {
		return err
	}
	if len(into.ColNames) > len(query.Columns) {
		return pgerr.New(pgerr.SyntaxError, "too many column names were specified")
	}
	if err := appendResult(s, r, query.Columns, into.ColNames); err != nil {
		return err
	}
	count, err := fillFrom(s, r, query, into.SkipData)
	if !into.SkipData {
		s.tag = selected(count)
	}
	return err
}

func defineMaterialized(s *Command, into *pg.IntoClause) (*plan.StoredSQL, error) {
	definition, _, err := defineView(s)
	switch {
	case err != nil:
		return nil, err
	case usesTemporary(s, definition):
		return nil, pgerr.New(pgerr.FeatureNotSupported, "materialized views must not use temporary tables or views")
	case into.Rel.Relpersistence == unlogged:
		return nil, pgerr.New(pgerr.FeatureNotSupported, "materialized views cannot be unlogged")
	}
	return definition, nil
}

func fillFrom(s *Command, r *catalog.Relation, query *plan.Plan, noData bool) (count int, err error) {
	rows := flow.OfBatches()
	if !noData {
		if rows, err = s.Open(query); err != nil {
			return 0, err
		}
	}
	if count, err = fillTable(s, r, rows); err == nil {
		err = s.Tables.Finish(s.Context)
	}
	return count, err
}

func refreshView(s *Command, stmt *pg.RefreshMatViewStmt) error {
	defer s.settleFor(s.maintains)()
	view, err := s.open(stmt.Relation, lock.Exclusive)
	if err != nil {
		return err
	}
	defer s.actAsOwner(view.Relation)()
	if view.kind() != plan.MaterializedView {
		if view.kind() != plan.OrdinaryTable {
			return pgerr.New(pgerr.WrongObjectType, "\"%s\" is not a table or materialized view", view.name())
		}
		return pgerr.New(pgerr.FeatureNotSupported, "\"%s\" is not a materialized view", view.name())
	}
	// Any refresh lets readers go on; CONCURRENTLY only has PostgreSQL's conditions checked.
	switch {
	case !stmt.Concurrent:
	case view.Unpopulated:
		return pgerr.New(pgerr.FeatureNotSupported, "CONCURRENTLY cannot be used when the materialized view is not populated")
	case stmt.SkipData:
		return pgerr.New(pgerr.SyntaxError, "REFRESH options CONCURRENTLY and WITH NO DATA cannot be used together")
	case !slices.ContainsFunc(view.Indexes, func(index catalog.Index) bool { return index.Unique && index.Hidden == 0 }):
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot refresh materialized view \"%s.%s\" concurrently", s.Catalog.Schema(view.Schema).Name, view.Name).
			WithHint("Create a unique index with no WHERE clause on one or more columns of the materialized view.")
	}
	s.look(s.Txn.View())
	query, err := s.Planner.PlanView(s.Catalog.Describe(view.Relation))
	if err == nil {
		view.Unpopulated = stmt.SkipData
		_, err = fillFrom(s, view.Relation, query, stmt.SkipData)
	}
	return err
}
