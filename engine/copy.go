package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/copyformat"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
)

// copy runs COPY, and returns the number of rows.
func (r *run) copy(stmt *pg.CopyStmt) (int64, error) {
	options, err := r.copyOptions(stmt)
	if err != nil {
		return 0, err
	}
	defer r.progress(func(p *pgcatalog.CopyProgress) { *p = pgcatalog.CopyProgress{} })
	if stmt.Query != nil {
		return r.copyQuery(stmt.Query, nil, options)
	}
	table, ordinals, err := r.copyTarget(stmt)
	if err != nil {
		return 0, err
	}
	if stmt.IsFrom {
		need := &plan.Need{Table: table, Privilege: privilege.Insert}
		for _, ordinal := range ordinals {
			need.Columns = append(need.Columns, table.Columns[ordinal].ID)
		}
		if err := r.data.Catalog.Check(need); err != nil {
			return 0, err
		}
		return r.copyFrom(table, ordinals, stmt.WhereClause, options)
	}
	return r.copyQuery(selectColumns(table, ordinals), table, options)
}

func (r *run) progress(change func(*pgcatalog.CopyProgress)) {
	r.session.monitor.update(func(a *pgcatalog.Activity) { change(&a.Copy) })
}

// copyTarget returns the table that a COPY names, and the ordinals of the columns.
func (r *run) copyTarget(stmt *pg.CopyStmt) (table *plan.Table, ordinals []int, err error) {
	name := stmt.Relation
	if err := r.snapshot().Catalog.CheckSchema(name.Schemaname); err != nil {
		return nil, nil, err
	}
	table, err = r.snapshot().Catalog.Relation(name.Schemaname, name.Relname)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case name.Catalogname != "" && name.Catalogname != r.data.Catalog.Database():
		return nil, nil, pgerr.New(pgerr.FeatureNotSupported,
			`cross-database references are not implemented: "%s.%s.%s"`,
			name.Catalogname, name.Schemaname, name.Relname)
	case table == nil && name.Schemaname != "":
		return nil, nil, pgerr.New(pgerr.UndefinedTable, `relation "%s.%s" does not exist`, name.Schemaname,
			name.Relname)
	case table == nil:
		return nil, nil, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name.Relname)
	case !stmt.IsFrom && table.Partitioned:
		return nil, nil, pgerr.New(pgerr.WrongObjectType, `cannot copy from partitioned table "%s"`, table.Name).
			WithHint("Try the COPY (SELECT ...) TO variant.")
	case stmt.IsFrom && table.System:
		return nil, nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied for table %s", table.Name)
	case stmt.IsFrom && table.Kind != plan.OrdinaryTable:
		return nil, nil, pgerr.New(pgerr.WrongObjectType, `cannot copy to %s "%s"`, catalog.KindName(table.Kind),
			table.Name)
	case table.Kind != plan.OrdinaryTable && table.Kind != plan.MaterializedView:
		return nil, nil, pgerr.New(pgerr.WrongObjectType, `cannot copy from %s "%s"`, catalog.KindName(table.Kind),
			table.Name).
			WithHint("Try the COPY (SELECT ...) TO variant.")
	}
	ordinals, err = copyColumns(table, parser.Names(stmt.Attlist))
	return table, ordinals, err
}

func copyColumns(table *plan.Table, names []string) (ordinals []int, err error) {
	for _, name := range names {
		ordinal := table.OrdinalOf(name)
		switch {
		case ordinal < 0:
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name,
				table.Name)
		case table.Columns[ordinal].Generated != nil:
			return nil, pgerr.New(pgerr.InvalidColumnReference, `column "%s" is a generated column`, name).
				WithDetail("Generated columns cannot be used in COPY.")
		case slices.Contains(ordinals, ordinal):
			return nil, pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		ordinals = append(ordinals, ordinal)
	}
	for ordinal, column := range table.Columns {
		if len(names) == 0 && column.Generated == nil {
			ordinals = append(ordinals, ordinal)
		}
	}
	return ordinals, nil
}

// selectColumns returns the query that reads some columns of a table.
func selectColumns(table *plan.Table, ordinals []int) *pg.Node {
	query := &pg.SelectStmt{
		FromClause: []*pg.Node{pg.MakeFullRangeVarNode(table.Schema, table.Name, "t", -1)},
		Op:         pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT,
	}
	for _, ordinal := range ordinals {
		column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode(table.Columns[ordinal].Name)}, -1)
		query.TargetList = append(query.TargetList, pg.MakeResTargetNodeWithVal(column, -1))
	}
	return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: query}}
}

func omittedFrom(table *plan.Table, copied []copyformat.Column) (names []string) {
	for _, column := range table.Columns {
		if !slices.ContainsFunc(copied, func(c copyformat.Column) bool { return c.Name == column.Name }) {
			names = append(names, column.Name)
		}
	}
	return names
}
