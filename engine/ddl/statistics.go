package ddl

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

const mostStatisticsKeys = 8

// statisticsHandlerOf returns the handler of a statement about a statistics object, if it is one.
func statisticsHandlerOf(node *pg.Node) (h handler, ok bool) {
	const kind = pg.ObjectType_OBJECT_STATISTIC_EXT
	alter := func(name *pg.Node, change func(*Command, *catalog.Statistics) error) func(*Command) error {
		return func(s *Command) error { return alterStatistics(s, name.GetList().GetItems(), false, change) }
	}
	switch n := node.Node.(type) {
	case *pg.Node_CreateStatsStmt:
		return handle("CREATE STATISTICS", createStatistics, n.CreateStatsStmt), true
	case *pg.Node_AlterStatsStmt:
		return handle("ALTER STATISTICS", setStatisticsTarget, n.AlterStatsStmt), true
	case *pg.Node_DropStmt:
		return handle("DROP STATISTICS", dropStatistics, n.DropStmt), n.DropStmt.RemoveType == kind
	case *pg.Node_RenameStmt:
		run := alter(n.RenameStmt.Object, func(s *Command, stats *catalog.Statistics) error {
			return moveStatistics(s, stats, stats.Schema, n.RenameStmt.Newname)
		})
		return handler{tag: "ALTER STATISTICS", run: run}, n.RenameStmt.RenameType == kind
	case *pg.Node_AlterObjectSchemaStmt:
		stmt := n.AlterObjectSchemaStmt
		run := alter(stmt.Object, func(s *Command, stats *catalog.Statistics) error {
			return setStatisticsSchema(s, stats, stmt.Newschema)
		})
		return handler{tag: "ALTER STATISTICS", run: run}, stmt.ObjectType == kind
	case *pg.Node_AlterOwnerStmt:
		run := alter(n.AlterOwnerStmt.Object, func(s *Command, stats *catalog.Statistics) error {
			return s.giveTo(stats, n.AlterOwnerStmt.Newowner)
		})
		return handler{tag: "ALTER STATISTICS", run: run}, n.AlterOwnerStmt.ObjectType == kind
	case *pg.Node_CommentStmt:
		run := alter(n.CommentStmt.Object, func(s *Command, stats *catalog.Statistics) error {
			stats.Comment = n.CommentStmt.Comment
			s.putStatistics(stats)
			return nil
		})
		return handler{tag: "COMMENT", run: run}, n.CommentStmt.Objtype == kind
	}
	return handler{}, false
}

func (s *Command) putStatistics(stats *catalog.Statistics) {
	s.session().Put(s.Txn, stats, s.Catalog.IsTemporary(stats.Table) || s.Catalog.Schema(stats.Schema).Temporary)
	s.refresh()
}

// claimStatisticsName takes a name for this transaction, and reports whether it is free.
func claimStatisticsName(s *Command, schema types.OID, name string) (free bool, err error) {
	err = s.lock(s.session().NameLock(schema, "\x00statistics "+name), lock.AccessExclusive)
	wanted := catalog.Name{Space: catalog.StatisticsNames, Schema: schema, Text: name}
	return catalog.FirstNamed[*catalog.Statistics](s.Catalog, wanted) == nil, err
}

func createStatistics(s *Command, stmt *pg.CreateStatsStmt) error {
	if len(stmt.Relations) != 1 {
		return pgerr.New(pgerr.FeatureNotSupported, "only a single relation is allowed in CREATE STATISTICS")
	}
	if stmt.Relations[0].GetRangeVar() == nil {
		return pgerr.New(pgerr.FeatureNotSupported, "CREATE STATISTICS only supports relation names in the FROM clause")
	}
	table, err := s.open(stmt.Relations[0].GetRangeVar(), lock.ShareUpdateExclusive)
	if err != nil {
		return err
	}
	if table.index != nil || !table.Stored() && table.PartitionKey == nil {
		return table.unsuitable(`cannot define statistics for relation "%s"`, table.name())
	}
	stats := &catalog.Statistics{Schema: table.Schema, Table: table.OID}
	if err := setStatisticsKeys(s, stats, table.Relation, stmt.Exprs); err != nil {
		return err
	}
	if err := setStatisticsKinds(stats, parser.Names(stmt.StatTypes)); err != nil {
		return err
	}
	if stmt.Defnames == nil {
		var words []string
		for _, node := range stmt.Exprs {
			words = append(words, cmp.Or(node.GetStatsElem().Name, "expr"))
		}
		return addUnnamedStatistics(s, stats, table.Name, words)
	}
	name, err := nameOf(stmt.Defnames)
	if err != nil {
		return err
	}
	schema, err := s.schemaFor(name, false)
	if err != nil {
		return err
	}
	free, err := claimStatisticsName(s, schema.OID, name.Relname)
	if err != nil {
		return err
	}
	if !free {
		taken := pgerr.New(pgerr.DuplicateObject, `statistics object "%s" already exists`, name.Relname)
		return s.orSkip(stmt.IfNotExists, taken)
	}
	stats.OID = s.session().NewOID()
	stats.Schema, stats.Name = schema.OID, name.Relname
	s.putStatistics(stats)
	return nil
}

// addUnnamedStatistics names an object after its table and its keys, and puts it.
func addUnnamedStatistics(s *Command, stats *catalog.Statistics, table string, keys []string) error {
	if err := s.Catalog.Require(s.Catalog.Schema(stats.Schema), privilege.Create); err != nil {
		return err
	}
	for attempt := 0; ; attempt++ {
		stats.Name = defaultName(table, keys, "stat", attempt)
		free, err := claimStatisticsName(s, stats.Schema, stats.Name)
		if err != nil {
			return err
		}
		if free {
			stats.OID = s.session().NewOID()
			s.putStatistics(stats)
			return nil
		}
	}
}

func setStatisticsKeys(s *Command, stats *catalog.Statistics, r *catalog.Relation, keys []*pg.Node) error {
	if len(keys) > mostStatisticsKeys {
		return pgerr.New(pgerr.TooManyColumns, "cannot have more than %d columns in statistics", mostStatisticsKeys)
	}
	var printed []string
	for _, node := range keys {
		key := node.GetStatsElem()
		name := key.Name
		if fields := key.Expr.GetColumnRef().GetFields(); len(fields) == 1 {
			name = lastName(fields)
		}
		if name != "" {
			if err := addStatisticsColumn(s, stats, r, name); err != nil {
				return err
			}
			continue
		}
		text, err := addStatisticsExpression(s, stats, r, key.Expr, len(keys) == 1)
		if err != nil {
			return err
		}
		if slices.Contains(printed, text) {
			return pgerr.New(pgerr.DuplicateColumn, "duplicate expression in statistics definition")
		}
		printed = append(printed, text)
	}
	if len(keys) == 1 && stats.Expressions == nil {
		return pgerr.New(pgerr.InvalidObjectDefinition, "extended statistics require at least 2 columns")
	}
	slices.Sort(stats.Columns)
	return nil
}

func addStatisticsColumn(s *Command, stats *catalog.Statistics, r *catalog.Relation, name string) error {
	column := r.ColumnNamed(name)
	switch {
	case checkColumnName(r, name) != nil:
		return pgerr.New(pgerr.FeatureNotSupported, "statistics creation on system columns is not supported")
	case column == nil:
		return pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name)
	case s.Catalog.ColumnType(column).Unordered:
		return pgerr.New(pgerr.FeatureNotSupported,
			`column "%s" cannot be used in statistics because its type %s has no default btree operator class`,
			name, s.Catalog.ColumnType(column))
	case slices.Contains(stats.Columns, column.ID):
		return pgerr.New(pgerr.DuplicateColumn, "duplicate column name in statistics definition")
	}
	stats.Columns = append(stats.Columns, column.ID)
	return nil
}

// addStatisticsExpression also returns the expression's text, by which a duplicate is known.
func addStatisticsExpression(s *Command, stats *catalog.Statistics, r *catalog.Relation, node *pg.Node, alone bool,
) (string, error) {
	stored, err := defineExpr(s, r, node, planner.StatisticsExpr, nil)
	if err != nil {
		return "", err
	}
	table := s.Catalog.Describe(r)
	bound, err := s.Planner.BindStored(stored, table, plan.RowOf(table))
	if err != nil {
		return "", err
	}
	if !alone && bound.Type().Unordered {
		return "", pgerr.New(pgerr.FeatureNotSupported, "expression cannot be used in multivariate statistics "+
			"because its type %s has no default btree operator class", bound.Type())
	}
	stats.Expressions = append(stats.Expressions, stored)
	return deparse.Expr(s.Planner, stored, table, false)
}

func setStatisticsKinds(stats *catalog.Statistics, names []string) error {
	if len(stats.Columns)+len(stats.Expressions) == 1 {
		if len(names) > 0 {
			return pgerr.New(pgerr.FeatureNotSupported,
				"when building statistics on a single expression, statistics kinds may not be specified")
		}
		return nil
	}
	unknown := slices.Clone(names)
	for _, kind := range catalog.StatisticsKinds {
		if len(names) == 0 || slices.Contains(names, kind.Name) {
			stats.Kinds += kind.Letter
		}
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return name == kind.Name })
	}
	if len(unknown) > 0 {
		return pgerr.New(pgerr.SyntaxError, `unrecognized statistics kind "%s"`, unknown[0])
	}
	return nil
}

// openStatistics locks an object, and returns it. It returns nil if IF EXISTS skips it.
func openStatistics(s *Command, parts []*pg.Node, ifExists bool) (*catalog.Statistics, error) {
	name, err := nameOf(parts)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.checkDatabase(name), s.Catalog.CheckSchema(name.Schemaname)); err != nil {
		return nil, err
	}
	for locked := types.OID(0); ; {
		stats := s.Catalog.FindStatistics(name.Schemaname, name.Relname)
		switch {
		case name.Schemaname != "" && s.Catalog.SchemaNamed(name.Schemaname) == nil:
			return nil, s.orSkip(ifExists, noSchema(name.Schemaname))
		case stats == nil:
			return nil, s.orSkip(ifExists, pgerr.New(pgerr.UndefinedObject, `statistics object "%s" does not exist`,
				written(name)))
		case stats.OID == locked:
			return stats, nil
		}
		locked = stats.OID
		if !s.Catalog.Owns(stats) && (s.tag != "DROP STATISTICS" || s.mayDrop(stats) != nil) {
			return nil, denied("must be owner of statistics object %s", written(name))
		}
		if err := s.lock(s.session().ObjectLock(locked), lock.AccessExclusive); err != nil {
			return nil, err
		}
	}
}

// alterStatistics hands a copy of a locked object to change, which puts it.
func alterStatistics(s *Command, name []*pg.Node, ifExists bool, change func(*Command, *catalog.Statistics) error,
) error {
	stats, err := openStatistics(s, name, ifExists)
	if stats == nil {
		return err
	}
	return change(s, stats.Clone())
}

func setStatisticsTarget(s *Command, stmt *pg.AlterStatsStmt) error {
	return alterStatistics(s, stmt.Defnames, stmt.MissingOk, func(s *Command, stats *catalog.Statistics) (err error) {
		stats.Target, err = statisticsTarget(s, stmt.Stxstattarget)
		if err == nil {
			s.putStatistics(stats)
		}
		return err
	})
}

func setStatisticsSchema(s *Command, stats *catalog.Statistics, name string) error {
	schema, err := s.schemaFor(&pg.RangeVar{Schemaname: name, Relname: stats.Name, Location: -1}, false)
	switch {
	case err != nil || schema.OID == stats.Schema:
		return err
	case schema.Temporary || s.Catalog.Schema(stats.Schema).Temporary:
		return pgerr.New(pgerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	return moveStatistics(s, stats, schema.OID, stats.Name)
}

func moveStatistics(s *Command, stats *catalog.Statistics, schema types.OID, name string) error {
	free, err := claimStatisticsName(s, schema, name)
	if err != nil {
		return err
	}
	if !free {
		return pgerr.New(pgerr.DuplicateObject, `statistics object "%s" already exists in schema "%s"`,
			name, s.Catalog.Schema(schema).Name)
	}
	stats.Schema, stats.Name = schema, name
	s.putStatistics(stats)
	return nil
}

func dropStatistics(s *Command, stmt *pg.DropStmt) error {
	var doomed []object
	for _, node := range stmt.Objects {
		stats, err := openStatistics(s, node.GetList().Items, stmt.MissingOk)
		if err != nil {
			return err
		}
		if stats != nil {
			doomed = append(doomed, object{kind: standaloneKind, oid: stats.OID})
		}
	}
	return dropObjects(s, doomed, modeOf(stmt.Behavior))
}

// statisticsDependents returns the object if it needs the target. It goes unasked with its table, or with
// any column that it reads.
func statisticsDependents(stats *catalog.Statistics, t target) []dependent {
	self := object{kind: standaloneKind, oid: stats.OID}
	reads := func(sql *plan.StoredSQL) bool { return slices.Contains(ownColumns(sql), t.part) }
	switch {
	case t.oid == stats.Table && t.kind == columnKind:
		if slices.Contains(stats.Columns, t.part) || slices.ContainsFunc(stats.Expressions, reads) {
			return []dependent{{self, true}}
		}
	case t.among(stats.Uses()):
		return []dependent{{self, t.oid == stats.Table}}
	}
	return nil
}

// restateStatistics defines anew the expressions of a table's statistics that read a retyped column.
func restateStatistics(s *Command, change *retyping, r *catalog.Relation) error {
	for _, stats := range catalog.Dependents[*catalog.Statistics](s.Catalog, r.OID) {
		if err := s.lock(s.session().ObjectLock(stats.OID), lock.AccessExclusive); err != nil {
			return err
		}
		stats = catalog.Get[*catalog.Statistics](s.Catalog, stats.OID)
		if stats == nil || stats.Table != r.OID {
			continue
		}
		stats = stats.Clone()
		for i := range stats.Expressions {
			if err := restate(s, change, r, &stats.Expressions[i], planner.StatisticsExpr); err != nil {
				return err
			}
		}
		s.putStatistics(stats)
	}
	return nil
}

// copyStatistics serves LIKE ... INCLUDING STATISTICS.
func copyStatistics(s *Command, r *catalog.Relation, like *likeSpec) error {
	for _, original := range catalog.Dependents[*catalog.Statistics](s.Catalog, like.source.OID) {
		if original.Table != like.source.OID {
			continue
		}
		stats := original.Clone()
		stats.Schema, stats.Table = r.Schema, r.OID
		stats.Target, stats.Comment = nil, like.comment(stats.Comment)
		stats.Columns = like.columns(stats.Columns)
		keys := columnNames(r, stats.Columns)
		for _, sql := range stats.Expressions {
			like.moved(sql)
			keys = append(keys, "expr")
		}
		if err := addUnnamedStatistics(s, stats, r.Name, keys); err != nil {
			return err
		}
	}
	return nil
}
