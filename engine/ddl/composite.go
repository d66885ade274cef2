package ddl

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

func createComposite(s *Command, stmt *pg.CompositeTypeStmt) error {
	r, err := s.newRelation(stmt.Typevar, plan.CompositeType, false)
	if pgerr.Is(err, pgerr.DuplicateTable) || pgerr.Is(err, pgerr.DuplicateObject) {
		return typeTaken(stmt.Typevar.Relname)
	}
	if err != nil {
		return err
	}
	for _, node := range stmt.Coldeflist {
		if err := addAttribute(s, r, node.GetColumnDef()); err != nil {
			return err
		}
	}
	s.put(r)
	return nil
}

func addAttribute(s *Command, r *catalog.Relation, def *pg.ColumnDef) error {
	column := catalog.Column{Name: def.Colname}
	if err := setType(s, &column, def, nil); err != nil {
		return err
	}
	return appendColumn(s, r, column)
}

func openComposite(s *Command, name *pg.RangeVar) (found, error) {
	f, err := s.open(name, lock.AccessExclusive)
	if err == nil && f.kind() != plan.CompositeType {
		return f, f.mustBe(plan.CompositeType)
	}
	return f, err
}

func alterAttributes(s *Command, stmt *pg.AlterTableStmt) error {
	f, err := openComposite(s, stmt.Relation)
	if err != nil {
		return err
	}
	for _, cmd := range inPasses(stmt.Cmds) {
		if err := alterAttribute(s, f, cmd.GetAlterTableCmd()); err != nil {
			return err
		}
		s.put(f.Relation)
	}
	return nil
}

func alterAttribute(s *Command, f found, cmd *pg.AlterTableCmd) error {
	r, def := f.Relation, cmd.Def.GetColumnDef()
	switch cmd.Subtype {
	case pg.AlterTableType_AT_DropColumn:
		return dropColumn(s, f, cmd)
	case pg.AlterTableType_AT_AddColumn:
		if existing := r.ColumnNamed(def.Colname); existing != nil {
			return columnError(pgerr.DuplicateColumn, r, existing, "already exists")
		}
		return addAttribute(s, r, def)
	}
	column := r.ColumnNamed(cmd.Name)
	if column == nil {
		return noColumn(r, cmd.Name)
	}
	if err := setType(s, column, def, nil); err != nil {
		return err
	}
	if err := checkColumnType(s, r, column); err != nil {
		return err
	}
	return checkUnused(s, r, column)
}

func renameAttribute(s *Command, stmt *pg.RenameStmt) error {
	f, err := openComposite(s, stmt.Relation)
	if err != nil {
		return err
	}
	if err = renameColumn(f, stmt.Subname, stmt.Newname); err == nil {
		s.put(f.Relation)
	}
	return err
}

// checkRowsNotStored refuses a change that would have to rewrite values of the row type of r.
func checkRowsNotStored(s *Command, r *catalog.Relation) error {
	for _, use := range columnsHolding(s.Catalog, r.OID|plan.CompanionBit) {
		switch {
		case !use.relation.Stored():
		case r.Kind == plan.CompositeType:
			return pgerr.New(pgerr.FeatureNotSupported, `cannot alter type "%s" because column "%s.%s" uses it`,
				r.Name, use.relation.Name, use.column.Name)
		default:
			return pgerr.New(pgerr.FeatureNotSupported,
				`cannot alter table "%s" because column "%s.%s" uses its row type`,
				r.Name, use.relation.Name, use.column.Name)
		}
	}
	return nil
}

// checkRowsNotKeys refuses to take a field from the row type of r while an index holds values of it.
// Those keep the field, by which the store would go on telling them apart.
func checkRowsNotKeys(s *Command, r *catalog.Relation) error {
	for _, use := range columnsHolding(s.Catalog, r.OID|plan.CompanionBit) {
		for i := range use.relation.Indexes {
			if index := &use.relation.Indexes[i]; indexUses(index, use.column.ID) {
				return pgerr.Unsupported(`dropping a field of type %s, which index "%s" holds`, r.Name, index.Name).
					WithHint("Drop the index first, and create it again afterwards.")
			}
		}
	}
	return nil
}
