package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// columnError says that a column is, or is not, something.
func columnError(code pgerr.Code, r *catalog.Relation, column *catalog.Column, what string) *pgerr.Error {
	return pgerr.New(code, "column \"%s\" of relation \"%s\" %s", column.Name, r.Name, what)
}

func addColumn(s *Command, f found, cmd *pg.AlterTableCmd) error {
	r, old, def := f.Relation, f.Clone(), cmd.Def.GetColumnDef()
	if existing := r.ColumnNamed(def.Colname); existing != nil {
		return s.orSkip(cmd.MissingOk, columnError(pgerr.DuplicateColumn, r, existing, "already exists"))
	}
	spec, err := declareColumn(s, r, def)
	if err == nil {
		err = defineValue(s, r, spec)
	}
	if err == nil {
		err = checkGenerated(r)
	}
	if err == nil {
		err = fillColumn(s, old, r, r.Column(spec.id))
	}
	if err != nil {
		return err
	}
	return addConstraints(s, r, spec.constraints)
}

// fillColumn gives the rows of old the value of a new column. One value for all touches no row.
func fillColumn(s *Command, old, r *catalog.Relation, column *catalog.Column) error {
	value, err := s.Planner.Default(s.Catalog.Describe(r), r.Ordinal(column.ID))
	if err != nil {
		return err
	}
	isDomain := s.Catalog.ColumnType(column).Base != nil
	if column.DefaultOID != 0 || column.Identity != 0 || isDomain {
		if err := checkRowsNotStored(s, r); err != nil {
			return err
		}
	}
	// A domain checks its value only if there is a row to get it.
	if column.Generated != nil || plan.IsVolatile(value) || isDomain && s.View.Rows(r.Storage()) == 0 {
		return rewrite(s, old, r, plan.RowOf(s.Catalog.Describe(old)), map[int]plan.Expr{column.ID: value})
	}
	constant, err := eval.Scalar(s.Context, value)
	if err != nil {
		return err
	}
	if !constant.IsNull(0) {
		column.Missing = constant.Pack(nil, 0)
	}
	return storeTable(s, r)
}

func dropColumn(s *Command, f found, cmd *pg.AlterTableCmd) error {
	column := f.ColumnNamed(cmd.Name)
	if column == nil {
		return s.orSkip(cmd.MissingOk, noColumn(f.Relation, cmd.Name))
	}
	return dropPart(s, f.Relation, object{columnKind, f.OID, column.ID}, modeOf(cmd.Behavior))
}

func changeDefault(s *Command, r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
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
	return setDefault(s, r, column, cmd.Def)
}

func setNotNull(s *Command, r *catalog.Relation, column *catalog.Column, _ *pg.AlterTableCmd) error {
	return addNotNull(s, r, column, "")
}

func dropNotNull(_ *Command, r *catalog.Relation, column *catalog.Column, _ *pg.AlterTableCmd) error {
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
func changeExpression(s *Command, r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if column.Generated == nil {
		return s.orSkip(cmd.MissingOk, columnError(pgerr.ObjectNotInPrerequisiteState, r, column, "is not a generated column"))
	}
	if cmd.Def == nil {
		column.Generated, column.DefaultOID = nil, 0
		return nil
	}
	if err := setGenerated(s, r, column, cmd.Def); err != nil {
		return err
	}
	if err := checkGenerated(r); err != nil {
		return err
	}
	return rewriteValues(s, r, r, plan.RowOf(s.Catalog.Describe(r)), nil)
}

func addIdentity(s *Command, r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	const code = pgerr.ObjectNotInPrerequisiteState
	switch {
	case r.NotNull(column.ID) == nil:
		return columnError(code, r, column, "must be declared NOT NULL before identity can be added")
	case column.Identity != 0:
		return columnError(code, r, column, "is already an identity column")
	case column.DefaultOID != 0:
		return columnError(code, r, column, "already has a default value")
	}
	return setIdentity(s, r, column, cmd.Def.GetConstraint())
}

func notIdentity(r *catalog.Relation, column *catalog.Column) *pgerr.Error {
	return columnError(pgerr.ObjectNotInPrerequisiteState, r, column, "is not an identity column")
}

func changeIdentity(s *Command, r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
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
	return changeIdentitySequence(s, column, options)
}

func changeIdentitySequence(s *Command, column *catalog.Column, options []*pg.Node) error {
	sequence, err := s.reopen(column.Sequence, lock.AccessExclusive)
	if err != nil {
		return err
	}
	return changeSequence(s, sequence, options)
}

func dropIdentity(s *Command, r *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if column.Identity == 0 {
		return s.orSkip(cmd.MissingOk, notIdentity(r, column))
	}
	sequence := column.Sequence
	column.Identity, column.Sequence = 0, 0
	return dropObjects(s, []object{relationObject(sequence)}, restrict)
}
