package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// retyping is the changes of type in one statement, which all read the table as it was before it.
type retyping struct {
	old    *catalog.Relation
	row    []*plan.Column
	values map[int]plan.Expr
}

func changeType(s *Command, r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if s.retyping == nil {
		s.retyping = &retyping{r.Clone(), plan.RowOf(s.Catalog.Describe(r)), map[int]plan.Expr{}}
	}
	if s.retyping.values[column.ID] != nil {
		return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of column \"%s\" twice", column.Name)
	}
	table, def := s.Catalog.Describe(s.retyping.old), cmd.Def.GetColumnDef()
	if err := setType(s, column, def, nil); err != nil {
		return err
	}
	if err := checkColumnType(s, r, column); err != nil {
		return err
	}
	value, err := convert(s, table, s.retyping.row, column, def.RawDefault)
	if err != nil {
		return err
	}
	if err := checkUnused(s, r, column); err != nil {
		return err
	}
	if column.Identity != 0 && r.Bound == nil {
		if sequenceLimits[column.TypeOID] == 0 {
			return invalid("identity column type must be smallint, integer, or bigint")
		}
		as := pg.MakeSimpleDefElemNode("as", &pg.Node{Node: &pg.Node_TypeName{TypeName: def.TypeName}}, -1)
		if err := changeIdentitySequence(s, column, []*pg.Node{as}); err != nil {
			return err
		}
	}
	s.retyping.values[column.ID] = value
	return checkDefaultFits(s, table, column)
}

func finishRetyping(s *Command, r *catalog.Relation) error {
	change := s.retyping
	s.retyping = nil
	for i := range r.Constraints {
		if err := restate(s, change, r, &r.Constraints[i].Condition, planner.CheckExpr); err != nil {
			return err
		}
	}
	for i := range r.Indexes {
		if err := restate(s, change, r, &r.Indexes[i].Predicate, planner.IndexPredicate); err != nil {
			return err
		}
		for k := range r.Indexes[i].Keys {
			if err := restate(s, change, r, &r.Indexes[i].Keys[k].Expr, planner.IndexExpr); err != nil {
				return err
			}
			if err := setKeyType(s, r, &r.Indexes[i].Keys[k]); err != nil {
				return err
			}
		}
		if err := checkKeyTypes(s, &r.Indexes[i]); err != nil {
			return err
		}
	}
	if err := restateStatistics(s, change, r); err != nil {
		return err
	}
	return rewriteValues(s, change.old, r, change.row, change.values)
}

// restate defines anew an expression that reads a retyped column. As in PostgreSQL, it is first
// printed with the casts that it had, so that a numeric n / 2 does not become an integer division.
func restate(s *Command, change *retyping, r *catalog.Relation, stored **plan.StoredSQL, purpose planner.Purpose) error {
	if !slices.ContainsFunc(ownColumns(*stored), func(id int) bool { return change.values[id] != nil }) {
		return nil
	}
	text, err := deparse.Expr(s.Planner, *stored, s.Catalog.Describe(change.old), false)
	if err != nil {
		return err
	}
	statements, err := parser.Parse("SELECT " + text)
	if err == nil {
		*stored, err = defineExpr(s, r, statements[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Val, purpose, nil)
	}
	if err != nil {
		return unplaced(err) // The position is not in the user's text.
	}
	return nil
}

// convert returns a column's value in its new type, over a row of the table as it was.
func convert(s *Command, table *plan.Table, row []*plan.Column, column *catalog.Column, using *pg.Node) (value plan.Expr, err error) {
	t := s.Catalog.ColumnType(column)
	if value = row[table.Ordinal(column.ID)]; using != nil {
		if value, err = s.Planner.BindExpr(using, table, row, planner.TransformExpr); err != nil {
			return nil, err
		}
	}
	switch value, err = s.Planner.Assign(value, t, column.Mod); {
	case !pgerr.Is(err, pgerr.DatatypeMismatch):
		return value, err
	case using != nil:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "result of USING clause for column \"%s\" cannot be cast automatically to type %s", column.Name, t).
			WithHint("You might need to add an explicit cast.")
	default:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column \"%s\" cannot be cast automatically to type %s", column.Name, t).
			WithHint("You might need to specify \"USING %s::%s\".", parser.QuoteIdent(column.Name), t.NameWith(column.Mod))
	}
}

// checkDefaultFits takes the table as it was before the column's type changed.
func checkDefaultFits(s *Command, table *plan.Table, column *catalog.Column) error {
	if column.Default == nil {
		return nil
	}
	value, err := s.Planner.Default(table, table.Ordinal(column.ID))
	if err == nil {
		_, err = s.Planner.Assign(value, s.Catalog.ColumnType(column), column.Mod)
	}
	if pgerr.Is(err, pgerr.DatatypeMismatch) {
		return pgerr.New(pgerr.DatatypeMismatch, "default for column \"%s\" cannot be cast automatically to type %s",
			column.Name, s.Catalog.ColumnType(column))
	}
	return err
}

func checkUnused(s *Command, r *catalog.Relation, column *catalog.Column) error {
	if err := checkRowsNotStored(s, r); err != nil {
		return err
	}
	for _, d := range dependentsOf(s, object{columnKind, r.OID, column.ID}) {
		if d.kind == columnKind && !d.automatic {
			return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of a column used by a generated column").
				WithDetail("Column \"%s\" is used by generated column \"%s\".", column.Name, s.Catalog.ByOID(d.oid).Column(d.part).Name)
		}
		if d.kind == relationKind && !d.automatic {
			return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
				WithDetail("rule _RETURN on %s depends on column \"%s\"", describe(s, d.object), column.Name)
		}
	}
	return nil
}

// rewriteValues is rewrite for changes that constraints may not survive, at either end of a foreign key.
func rewriteValues(s *Command, old, r *catalog.Relation, row []*plan.Column, values map[int]plan.Expr) error {
	s.put(r)
	var keys []tableConstraint
	for _, c := range r.Constraints {
		keys = append(keys, tableConstraint{r, c})
	}
	for _, child := range s.Catalog.Referrers(r.OID) {
		for _, c := range child.Constraints {
			if c.References != nil && c.References.Table == r.OID && child.OID != r.OID {
				keys = append(keys, tableConstraint{child, c})
			}
		}
	}
	changes := func(id int) bool { return values[id] != nil || r.Column(id).Generated != nil }
	// A foreign key whose columns keep their values needs no lock on its other table.
	keys = slices.DeleteFunc(keys, func(key tableConstraint) bool {
		to := key.References
		return to != nil && (key.table.OID != r.OID || !slices.ContainsFunc(key.Columns, changes)) &&
			(to.Table != r.OID || !slices.ContainsFunc(to.Columns, changes))
	})
	for _, key := range keys {
		if key.References == nil {
			continue
		}
		for _, oid := range []types.OID{key.table.OID, key.References.Table} {
			if err := s.lock(s.session().ObjectLock(oid), lock.AccessExclusive); err != nil {
				return err
			}
		}
		if err := checkForeignKey(s, key.table, s.Catalog.ByOID(key.References.Table), &key.Constraint); err != nil {
			return err
		}
	}
	if err := rewrite(s, old, r, row, values); err != nil {
		return err
	}
	for _, key := range keys {
		if !key.NotValid {
			if err := validate(s, key.table, &key.Constraint); err != nil {
				return err
			}
		}
	}
	return nil
}

type tableConstraint struct {
	table *catalog.Relation
	catalog.Constraint
}
