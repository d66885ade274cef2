package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// columnError says that a column is, or is not, something.
func columnError(code pgerr.Code, r *catalog.Relation, column *catalog.Column, what string) *pgerr.Error {
	return pgerr.New(code, "column \"%s\" of relation \"%s\" %s", column.Name, r.Name, what)
}

func (s *Statement) addColumn(f found, cmd *pg.AlterTableCmd) error {
	r, old, def := f.Relation, f.Clone(), cmd.Def.GetColumnDef()
	if existing := r.ColumnNamed(def.Colname); existing != nil {
		return s.orSkip(cmd.MissingOk, columnError(pgerr.DuplicateColumn, r, existing, "already exists"))
	}
	spec, err := s.declareColumn(r, def)
	if err == nil {
		err = s.defineValue(r, spec)
	}
	if err == nil {
		err = checkGenerated(r)
	}
	if err == nil {
		err = s.fillColumn(old, r, r.Column(spec.id))
	}
	if err != nil {
		return err
	}
	return s.addConstraints(r, spec.constraints)
}

// fillColumn gives the rows of old the value of a new column. One value for all touches no row.
func (s *Statement) fillColumn(old, r *catalog.Relation, column *catalog.Column) error {
	value, err := s.Planner.Default(s.Catalog.Describe(r), r.Ordinal(column.ID))
	if err != nil {
		return err
	}
	if column.Generated != nil || plan.IsVolatile(value) {
		return s.rewrite(old, r, plan.RowOf(s.Catalog.Describe(old)), map[int]plan.Expr{column.ID: value})
	}
	constant, err := eval.Scalar(s.Context, value)
	if err != nil {
		return err
	}
	if !constant.IsNull(0) {
		column.Missing = constant.Pack(nil, 0)
	}
	return s.store(r)
}

func (s *Statement) dropColumn(f found, cmd *pg.AlterTableCmd) error {
	column := f.ColumnNamed(cmd.Name)
	if column == nil {
		return s.orSkip(cmd.MissingOk, noColumn(f.Relation, cmd.Name))
	}
	return s.dropPart(f.Relation, object{columnKind, f.OID, column.ID}, modeOf(cmd.Behavior))
}

func (s *Statement) changeDefault(r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	const hint = "Use ALTER TABLE ... ALTER COLUMN ... %s instead."
	switch {
	case column.Identity != 0 && cmd.Def == nil:
		return columnError(pgerr.SyntaxError, r, column, "is an identity column").WithHint(hint, "DROP IDENTITY")
	case column.Identity != 0:
		return columnError(pgerr.SyntaxError, r, column, "is an identity column")
	case column.Generated != nil && cmd.Def == nil:
		return columnError(pgerr.SyntaxError, r, column, "is a generated column").WithHint(hint, "DROP EXPRESSION")
	case column.Generated != nil:
		return columnError(pgerr.SyntaxError, r, column, "is a generated column").WithHint(hint, "SET EXPRESSION")
	}
	return s.setDefault(r, column, cmd.Def)
}

func (s *Statement) setNotNull(r *catalog.Relation, column *catalog.Column, _ *pg.AlterTableCmd) error {
	return s.addNotNull(r, column, "")
}

func (s *Statement) dropNotNull(r *catalog.Relation, column *catalog.Column, _ *pg.AlterTableCmd) error {
	if column.Identity != 0 {
		return columnError(pgerr.SyntaxError, r, column, "is an identity column")
	}
	if primary := r.PrimaryKey(); primary != nil && slices.Contains(primary.Columns, column.ID) {
		return pgerr.New(pgerr.InvalidTableDefinition, "column \"%s\" is in a primary key", column.Name)
	}
	if c := r.NotNull(column.ID); c != nil {
		removePart(r, object{constraintKind, r.OID, int(c.OID)})
	}
	return nil
}

// changeExpression is SET EXPRESSION and DROP EXPRESSION.
func (s *Statement) changeExpression(r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if column.Generated == nil {
		return s.orSkip(cmd.MissingOk, columnError(pgerr.ObjectNotInPrerequisiteState, r, column, "is not a generated column"))
	}
	if cmd.Def == nil {
		column.Generated, column.DefaultOID = nil, 0
		return nil
	}
	if err := s.setGenerated(r, column, cmd.Def); err != nil {
		return err
	}
	if err := checkGenerated(r); err != nil {
		return err
	}
	return s.rewriteValues(r, r, plan.RowOf(s.Catalog.Describe(r)), nil)
}

func (s *Statement) addIdentity(r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	const code = pgerr.ObjectNotInPrerequisiteState
	switch {
	case r.NotNull(column.ID) == nil:
		return columnError(code, r, column, "must be declared NOT NULL before identity can be added")
	case column.Identity != 0:
		return columnError(code, r, column, "is already an identity column")
	case column.DefaultOID != 0:
		return columnError(code, r, column, "already has a default value")
	}
	return s.setIdentity(r, column, cmd.Def.GetConstraint())
}

func notIdentity(r *catalog.Relation, column *catalog.Column) *pgerr.Error {
	return columnError(pgerr.ObjectNotInPrerequisiteState, r, column, "is not an identity column")
}

func (s *Statement) changeIdentity(r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if column.Identity == 0 {
		return notIdentity(r, column)
	}
	var options []*pg.Node
	for _, node := range cmd.Def.GetList().Items {
		if option := node.GetDefElem(); option.Defname == "generated" {
			column.Identity = plan.Identity(option.Arg.GetInteger().Ival)
		} else {
			options = append(options, node)
		}
	}
	return s.changeIdentitySequence(column, options)
}

func (s *Statement) changeIdentitySequence(column *catalog.Column, options []*pg.Node) error {
	sequence, err := s.reopen(column.Sequence, lock.AccessExclusive)
	if err != nil {
		return err
	}
	return s.changeSequence(sequence, options)
}

func (s *Statement) dropIdentity(r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if column.Identity == 0 {
		return s.orSkip(cmd.MissingOk, notIdentity(r, column))
	}
	sequence := column.Sequence
	column.Identity, column.Sequence = 0, 0
	return s.dropObjects([]object{relationObject(sequence)}, restrict)
}

// retyping is the changes of type in one statement, which all read the table as it was before it.
type retyping struct {
	old    *catalog.Relation
	row    []*plan.Column
	values map[int]plan.Expr
}

func (s *Statement) changeType(r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if s.retyping == nil {
		s.retyping = &retyping{r.Clone(), plan.RowOf(s.Catalog.Describe(r)), map[int]plan.Expr{}}
	}
	if s.retyping.values[column.ID] != nil {
		return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of column \"%s\" twice", column.Name)
	}
	table, def := s.Catalog.Describe(s.retyping.old), cmd.Def.GetColumnDef()
	if err := s.setType(column, def, nil); err != nil {
		return err
	}
	if err := checkColumnType(column.Name, column.Type()); err != nil {
		return err
	}
	value, err := s.convert(table, s.retyping.row, column, def.RawDefault)
	if err != nil {
		return err
	}
	if err := s.checkUnused(r, column); err != nil {
		return err
	}
	if column.Identity != 0 {
		if sequenceLimits[column.TypeOID] == 0 {
			return invalid("identity column type must be smallint, integer, or bigint")
		}
		as := pg.MakeSimpleDefElemNode("as", &pg.Node{Node: &pg.Node_TypeName{TypeName: def.TypeName}}, -1)
		if err := s.changeIdentitySequence(column, []*pg.Node{as}); err != nil {
			return err
		}
	}
	s.retyping.values[column.ID] = value
	return s.checkDefaultFits(table, column)
}

func (s *Statement) finishRetyping(r *catalog.Relation) error {
	change := s.retyping
	s.retyping = nil
	for i := range r.Indexes {
		for k := range r.Indexes[i].Keys {
			if err := s.setKeyType(r, &r.Indexes[i].Keys[k]); err != nil {
				return err
			}
		}
		if err := checkKeyTypes(&r.Indexes[i]); err != nil {
			return err
		}
	}
	return s.rewriteValues(change.old, r, change.row, change.values)
}

// convert returns a column's value in its new type, over a row of the table as it was.
func (s *Statement) convert(table *plan.Table, row []*plan.Column, column *catalog.Column, using *pg.Node) (value plan.Expr, err error) {
	t := column.Type()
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
func (s *Statement) checkDefaultFits(table *plan.Table, column *catalog.Column) error {
	if column.Default == nil {
		return nil
	}
	value, err := s.Planner.Default(table, table.Ordinal(column.ID))
	if err == nil {
		_, err = s.Planner.Assign(value, column.Type(), column.Mod)
	}
	if pgerr.Is(err, pgerr.DatatypeMismatch) {
		return pgerr.New(pgerr.DatatypeMismatch, "default for column \"%s\" cannot be cast automatically to type %s", column.Name, column.Type())
	}
	return err
}

func (s *Statement) checkUnused(r *catalog.Relation, column *catalog.Column) error {
	for _, d := range s.dependentsOf(object{columnKind, r.OID, column.ID}) {
		if d.kind == columnKind {
			return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of a column used by a generated column").
				WithDetail("Column \"%s\" is used by generated column \"%s\".", column.Name, s.Catalog.ByOID(d.oid).Column(d.part).Name)
		}
		if d.kind == relationKind && !d.automatic {
			return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
				WithDetail("rule _RETURN on %s depends on column \"%s\"", s.describe(d.object), column.Name)
		}
	}
	return nil
}

// rewriteValues is rewrite for changes that constraints may not survive, at either end of a foreign key.
func (s *Statement) rewriteValues(old, r *catalog.Relation, row []*plan.Column, values map[int]plan.Expr) error {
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
	for _, key := range keys {
		if key.References == nil {
			continue
		}
		for _, oid := range []types.OID{key.table.OID, key.References.Table} {
			if err := s.lock(s.session().ObjectLock(oid), lock.AccessExclusive); err != nil {
				return err
			}
		}
		if err := checkForeignKey(key.table, s.Catalog.ByOID(key.References.Table), &key.Constraint); err != nil {
			return err
		}
	}
	if err := s.rewrite(old, r, row, values); err != nil {
		return err
	}
	for _, key := range keys {
		if !key.NotValid {
			if err := s.validate(key.table, &key.Constraint); err != nil {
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
