package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

const mostColumns = 1600

var (
	systemColumns = []string{"tableoid", "cmax", "xmax", "cmin", "xmin", "ctid"}
	serialTypes   = map[string]*types.Type{
		"smallserial": types.Int2, "serial2": types.Int2, "serial": types.Int4, "serial4": types.Int4,
		"bigserial": types.Int8, "serial8": types.Int8,
	}
)

// columnSpec is what remains to be done for a column that has been declared.
type columnSpec struct {
	id     int
	serial bool
	// value is the DEFAULT, IDENTITY or GENERATED clause, if any.
	value       *pg.Constraint
	constraints []constraintSpec
}

func checkColumnName(r *catalog.Relation, name string) error {
	if slices.Contains(systemColumns, name) && r.Kind != plan.View && r.Kind != plan.CompositeType {
		return pgerr.New(pgerr.DuplicateColumn, "column name \"%s\" conflicts with a system column name", name)
	}
	return nil
}

func isPseudo(t *types.Type) bool {
	return t.Category == types.CategoryPseudo || t == types.Unknown || t.Elem != nil && isPseudo(t.Elem)
}

// checkColumnType also keeps the type from being dropped.
func checkColumnType(s *Command, r *catalog.Relation, column *catalog.Column) error {
	t := s.Catalog.ColumnType(column)
	if isPseudo(t) {
		return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" has pseudo-type %s`, column.Name, t)
	}
	if t.Contains(func(part *types.Type) bool { return part.OID == r.OID|plan.CompanionBit }) {
		return pgerr.New(pgerr.InvalidTableDefinition, "composite type %s cannot be made a member of itself", r.Name)
	}
	return s.useType(t, r.Schema)
}

func appendColumn(s *Command, r *catalog.Relation, column catalog.Column) error {
	if r.ColumnNamed(column.Name) != nil {
		return pgerr.New(pgerr.DuplicateColumn, "column \"%s\" specified more than once", column.Name)
	}
	if r.LastColumn == mostColumns {
		return pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", mostColumns)
	}
	if err := checkColumnName(r, column.Name); err != nil {
		return err
	}
	if err := checkColumnType(s, r, &column); err != nil {
		return err
	}
	r.LastColumn++
	column.ID = r.LastColumn
	r.Columns = append(r.Columns, column)
	return nil
}

// setType gives a column the type and the collation of a definition.
func setType(s *Command, column *catalog.Column, def *pg.ColumnDef, t *types.Type) (err error) {
	if def.TypeName.Setof {
		return pgerr.New(pgerr.InvalidTableDefinition, "column \"%s\" cannot be declared SETOF", column.Name)
	}
	if column.Mod = types.NoMod; t == nil {
		if t, column.Mod, err = s.Planner.ResolveType(def.TypeName); err != nil {
			return err
		}
	}
	column.SetType(t)
	column.Collation, err = collationFor(t, def.CollClause)
	return err
}

// collationFor returns the name to keep for a COLLATE clause, which may be absent, on a value of type t.
func collationFor(t *types.Type, clause *pg.CollateClause) (string, error) {
	if clause == nil {
		return "", nil
	}
	named, err := planner.ResolveCollation(clause.Collname)
	switch {
	case err != nil:
		return "", pgerr.From(err).At(clause.Location)
	case !t.Collatable():
		return "", pgerr.New(pgerr.DatatypeMismatch, "collations are not supported by type %s", t).At(clause.Location)
	case named == nil && t.Collation != nil:
		return "", pgerr.Unsupported(`COLLATE "default" on type %s, which has a collation of its own`, t)
	case named == t.Collation:
		return "", nil
	}
	return named.Name, nil
}

// declareColumn adds a column with its name and type, and sorts out its clauses.
func declareColumn(s *Command, r *catalog.Relation, def *pg.ColumnDef) (*columnSpec, error) {
	var serial *types.Type
	if len(def.TypeName.Names) == 1 {
		serial = serialTypes[lastName(def.TypeName.Names)]
	}
	if serial != nil && len(def.TypeName.ArrayBounds) > 0 {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "array of serial is not implemented").At(def.TypeName.Location)
	}
	column := catalog.Column{Name: def.Colname}
	if err := setType(s, &column, def, serial); err != nil {
		return nil, err
	}
	if err := setColumnStorage(&column, s.Catalog.ColumnType(&column), def); err != nil {
		return nil, err
	}
	if err := appendColumn(s, r, column); err != nil {
		return nil, err
	}
	spec := &columnSpec{id: r.LastColumn, serial: serial != nil}
	return spec, spec.sortClauses(r, def)
}

var valueClauses = map[pg.ConstrType]string{
	pg.ConstrType_CONSTR_DEFAULT: "default", pg.ConstrType_CONSTR_IDENTITY: "identity", pg.ConstrType_CONSTR_GENERATED: "generation expression",
}

func (c *columnSpec) sortClauses(r *catalog.Relation, def *pg.ColumnDef) error {
	refuse := func(what string, location int32) error {
		return pgerr.New(pgerr.SyntaxError, "%s for column \"%s\" of table \"%s\"", what, def.Colname, r.Name).At(location)
	}
	notNull, nullable := c.serial, false
	location := int32(-1)
	for _, node := range def.Constraints {
		switch clause := node.GetConstraint(); clause.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable, location = true, clause.Location
		case pg.ConstrType_CONSTR_DEFAULT, pg.ConstrType_CONSTR_IDENTITY, pg.ConstrType_CONSTR_GENERATED:
			if c.value != nil {
				return refuse(valueConflict(c.value.Contype, clause.Contype), clause.Location)
			}
			if c.serial {
				return refuse(valueConflict(pg.ConstrType_CONSTR_DEFAULT, clause.Contype), -1)
			}
			c.value, notNull = clause, notNull || clause.Contype == pg.ConstrType_CONSTR_IDENTITY
		case pg.ConstrType_CONSTR_ATTR_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE,
			pg.ConstrType_CONSTR_ATTR_DEFERRED, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
			if err := c.setTiming(clause); err != nil {
				return err
			}
		default:
			if clause.Contype == pg.ConstrType_CONSTR_NOTNULL || clause.Contype == pg.ConstrType_CONSTR_PRIMARY {
				notNull, location = true, clause.Location
			}
			c.constraints = append(c.constraints, specOf(clause, def.Colname))
		}
		if notNull && nullable {
			return refuse("conflicting NULL/NOT NULL declarations", location)
		}
	}
	if notNull {
		c.constraints = append(c.constraints, specOf(&pg.Constraint{Contype: pg.ConstrType_CONSTR_NOTNULL}, def.Colname))
	}
	return nil
}

func valueConflict(a, b pg.ConstrType) string {
	switch {
	case a != b:
		return "both " + valueClauses[min(a, b)] + " and " + valueClauses[max(a, b)] + " specified"
	case a == pg.ConstrType_CONSTR_DEFAULT:
		return "multiple default values specified"
	case a == pg.ConstrType_CONSTR_IDENTITY:
		return "multiple identity specifications"
	default:
		return "multiple generation clauses specified"
	}
}

// setTiming applies DEFERRABLE or INITIALLY to the constraint before it.
func (c *columnSpec) setTiming(clause *pg.Constraint) error {
	words := map[pg.ConstrType]string{
		pg.ConstrType_CONSTR_ATTR_DEFERRABLE: "DEFERRABLE", pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE: "NOT DEFERRABLE",
		pg.ConstrType_CONSTR_ATTR_DEFERRED: "INITIALLY DEFERRED", pg.ConstrType_CONSTR_ATTR_IMMEDIATE: "INITIALLY IMMEDIATE",
	}
	if len(c.constraints) == 0 || c.constraints[len(c.constraints)-1].Contype < pg.ConstrType_CONSTR_PRIMARY {
		return pgerr.New(pgerr.SyntaxError, "misplaced %s clause", words[clause.Contype]).At(clause.Location)
	}
	last := &c.constraints[len(c.constraints)-1]
	last.deferred = last.deferred || clause.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRED
	last.deferrable = last.deferrable || last.deferred || clause.Contype == pg.ConstrType_CONSTR_ATTR_DEFERRABLE
	return nil
}

// defineValue gives a column its default, identity or generation expression.
func defineValue(s *Command, r *catalog.Relation, spec *columnSpec) error {
	column := r.Column(spec.id)
	switch {
	case spec.serial:
		sequence, err := newColumnSequence(s, r, column, nil, nil, false)
		if err != nil {
			return err
		}
		call, err := parser.Parse("SELECT nextval(" + parser.QuoteLiteral(qualifiedName(s, sequence, sequence.Name)) + "::regclass)")
		if err != nil {
			return err
		}
		return setDefault(s, r, column, call[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Val)
	case spec.value == nil:
		return nil
	case spec.value.Contype == pg.ConstrType_CONSTR_DEFAULT:
		return setDefault(s, r, column, spec.value.RawExpr)
	case spec.value.Contype == pg.ConstrType_CONSTR_GENERATED:
		return setGenerated(s, r, column, spec.value.RawExpr)
	default:
		return setIdentity(s, r, column, spec.value)
	}
}

// defineExpr checks an expression of a table, and returns it as the catalog keeps it.
func defineExpr(s *Command, r *catalog.Relation, node *pg.Node, purpose planner.Purpose, column *catalog.Column) (*plan.StoredSQL, error) {
	table := s.Catalog.Describe(r)
	var target *plan.TableColumn
	if column != nil {
		target = &table.Columns[table.Ordinal(column.ID)]
	}
	sql, err := s.Planner.DefineExpr(node, table, purpose, target)
	if err != nil {
		return nil, err
	}
	return sql, s.protect(sql)
}

// setDefault removes the default if node is nil, or says NULL and has no default of a domain to override.
func setDefault(s *Command, r *catalog.Relation, column *catalog.Column, node *pg.Node) (err error) {
	overrides := s.Catalog.ColumnType(column).Base != nil
	column.Default, column.DefaultOID = nil, 0
	if node != nil && (!node.GetAConst().GetIsnull() || overrides) {
		column.DefaultOID = s.session().NewOID()
		column.Default, err = defineExpr(s, r, node, planner.DefaultExpr, column)
	}
	return err
}

func setGenerated(s *Command, r *catalog.Relation, column *catalog.Column, node *pg.Node) (err error) {
	column.DefaultOID = s.session().NewOID()
	column.Generated, err = defineExpr(s, r, node, planner.GeneratedExpr, column)
	return err
}

func setIdentity(s *Command, r *catalog.Relation, column *catalog.Column, clause *pg.Constraint) error {
	sequence, err := newColumnSequence(s, r, column, clause.Options, nil, true)
	if err == nil {
		column.Identity, column.Sequence = plan.Identity(clause.GeneratedWhen[0]), sequence.OID
	}
	return err
}
