package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func createDomain(s *Command, stmt *pg.CreateDomainStmt) error {
	t, err := s.newType(stmt.Domainname, catalog.Domain)
	if err != nil {
		return err
	}
	base, mod, err := s.Planner.ResolveType(stmt.TypeName)
	if err != nil {
		return err
	}
	if isPseudo(base) {
		return pgerr.New(pgerr.DatatypeMismatch, `"%s" is not a valid base type for a domain`, base.Name).
			At(stmt.TypeName.Location)
	}
	if err := s.useType(base, t.Schema); err != nil {
		return err
	}
	t.Base, t.Mod = base.OID, mod
	if t.Collation, err = collationFor(base, stmt.CollClause); err != nil {
		return err
	}
	if base.Base != nil {
		t.Default = s.Catalog.DescribedType(base.OID).Default
	}
	if err := checkDomainClauses(stmt.Constraints); err != nil {
		return err
	}
	for _, node := range stmt.Constraints {
		switch clause := node.GetConstraint(); clause.Contype {
		case pg.ConstrType_CONSTR_DEFAULT:
			err = setDomainDefault(s, t, clause.RawExpr)
		case pg.ConstrType_CONSTR_CHECK, pg.ConstrType_CONSTR_NOTNULL:
			err = addDomainConstraint(s, t, clause)
		}
		if err != nil {
			return err
		}
	}
	s.putType(t)
	return nil
}

var clausesNotForDomains = map[pg.ConstrType]string{
	pg.ConstrType_CONSTR_UNIQUE: "unique", pg.ConstrType_CONSTR_PRIMARY: "primary key",
	pg.ConstrType_CONSTR_FOREIGN: "foreign key",
}

func checkDomainClauses(clauses []*pg.Node) error {
	seen := map[pg.ConstrType]bool{}
	for _, node := range clauses {
		clause := node.GetConstraint()
		code, refusal := pgerr.SyntaxError, ""
		switch kind := clause.Contype; kind {
		case pg.ConstrType_CONSTR_DEFAULT:
			if seen[kind] {
				refusal = "multiple default expressions"
			}
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_NOTNULL:
			if !seen[kind] && (seen[pg.ConstrType_CONSTR_NULL] || seen[pg.ConstrType_CONSTR_NOTNULL]) {
				refusal = "conflicting NULL/NOT NULL constraints"
			}
		case pg.ConstrType_CONSTR_CHECK:
			if clause.IsNoInherit {
				code, refusal = pgerr.InvalidObjectDefinition,
					"check constraints for domains cannot be marked NO INHERIT"
			}
		case pg.ConstrType_CONSTR_UNIQUE, pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_FOREIGN:
			refusal = clausesNotForDomains[kind] + " constraints not possible for domains"
		case pg.ConstrType_CONSTR_GENERATED, pg.ConstrType_CONSTR_IDENTITY:
			code, refusal = pgerr.FeatureNotSupported, "specifying GENERATED not supported for domains"
		default:
			code, refusal = pgerr.FeatureNotSupported, "specifying constraint deferrability not supported for domains"
		}
		if refusal != "" {
			return pgerr.New(code, "%s", refusal).At(clause.Location)
		}
		seen[clause.Contype] = true
	}
	return nil
}

func defineDomainExpr(s *Command, t *catalog.Type, node *pg.Node, purpose planner.Purpose) (*plan.StoredSQL, error) {
	table := s.Catalog.DescribeDomain(t)
	var target *plan.TableColumn
	if purpose == planner.DefaultExpr {
		target = new(table.Columns[0])
		target.Name = t.Name
	}
	sql, err := s.Planner.DefineExpr(node, table, purpose, target)
	if err != nil {
		return nil, unplaced(err)
	}
	return sql, s.protect(sql)
}

func setDomainDefault(s *Command, t *catalog.Type, node *pg.Node) (err error) {
	t.Default = nil
	if node != nil && !node.GetAConst().GetIsnull() {
		t.Default, err = defineDomainExpr(s, t, node, planner.DefaultExpr)
	}
	return err
}

func domainConstraintTaken(t *catalog.Type, name string) error {
	return pgerr.New(pgerr.DuplicateObject, `constraint "%s" for domain "%s" already exists`, name, t.Name)
}

func addDomainConstraint(s *Command, t *catalog.Type, clause *pg.Constraint) (err error) {
	c := catalog.Constraint{OID: s.session().NewOID(), Name: clause.Conname, Kind: catalog.NotNull}
	label := "not_null"
	if clause.Contype == pg.ConstrType_CONSTR_CHECK {
		c.Kind, label = catalog.Check, "check"
		c.NotValid = clause.SkipValidation
		if c.Condition, err = defineDomainExpr(s, t, clause.RawExpr, planner.CheckExpr); err != nil {
			return err
		}
	} else if t.NotNull() != nil {
		return nil
	}
	if t.ConstraintNamed(c.Name) != nil {
		return domainConstraintTaken(t, c.Name)
	}
	for attempt := 0; c.Name == "" || t.ConstraintNamed(c.Name) != nil; attempt++ {
		c.Name = defaultName(t.Name, nil, label, attempt)
	}
	t.Constraints = append(t.Constraints, c)
	if c.NotValid || catalog.Get[*catalog.Type](s.Catalog, t.OID) == nil {
		return nil
	}
	return validateDomain(s, t, &c)
}

func changeDomain(s *Command, name *pg.TypeName, change func(*catalog.Type) error) error {
	return changeUserType(s, name, pg.ObjectType_OBJECT_DOMAIN, func(t *catalog.Type, _ *catalog.Relation) error {
		return change(t)
	})
}

// The values of AlterDomainStmt.Subtype.
const (
	domainDefault        = "T"
	domainDropNotNull    = "N"
	domainSetNotNull     = "O"
	domainAddConstraint  = "C"
	domainDropConstraint = "X"
)

func alterDomain(s *Command, stmt *pg.AlterDomainStmt) error {
	return changeDomain(s, typeNamed(stmt.TypeName), func(t *catalog.Type) error {
		switch stmt.Subtype {
		case domainDefault:
			return setDomainDefault(s, t, stmt.Def)
		case domainSetNotNull:
			return addDomainConstraint(s, t, &pg.Constraint{Contype: pg.ConstrType_CONSTR_NOTNULL})
		case domainAddConstraint:
			return addDomainConstraint(s, t, stmt.Def.GetConstraint())
		case domainDropNotNull:
			if c := t.NotNull(); c != nil {
				removeDomainConstraint(t, c.OID)
			}
			return nil
		}
		c := t.ConstraintNamed(stmt.Name)
		switch {
		case c == nil:
			return s.orSkip(stmt.MissingOk,
				pgerr.New(pgerr.UndefinedObject, `constraint "%s" of domain "%s" does not exist`, stmt.Name, t.Name))
		case stmt.Subtype == domainDropConstraint:
			removeDomainConstraint(t, c.OID)
			return nil
		case c.Kind != catalog.Check:
			return pgerr.New(pgerr.WrongObjectType, `constraint "%s" of domain "%s" is not a check constraint`, c.Name,
				t.Name)
		}
		c.NotValid = false
		return validateDomain(s, t, c)
	})
}

func removeDomainConstraint(t *catalog.Type, oid types.OID) {
	t.Constraints = slices.DeleteFunc(t.Constraints, func(c catalog.Constraint) bool { return c.OID == oid })
}

// validateDomain checks all stored values of a domain against a constraint, and keeps their tables from changing.
func validateDomain(s *Command, t *catalog.Type, c *catalog.Constraint) error {
	for _, use := range columnsHolding(s.Catalog, t.OID) {
		if !use.relation.Stored() {
			continue
		}
		over := s.Catalog.ColumnType(use.column)
		for over != nil && over.OID != t.OID {
			over = over.Base
		}
		if over == nil {
			return pgerr.New(pgerr.FeatureNotSupported, `cannot alter type "%s" because column "%s.%s" uses it`,
				t.Name, use.relation.Name, use.column.Name)
		}
		r, err := s.reopen(use.relation.OID, lock.Share)
		if err != nil {
			return err
		}
		if r == nil || r.Column(use.column.ID) == nil || r.Column(use.column.ID).TypeOID != use.column.TypeOID {
			return catalog.ErrStale
		}
		if err := validateDomainColumn(s, t, c, r, use.column); err != nil {
			return err
		}
	}
	return nil
}

func validateDomainColumn(s *Command, t *catalog.Type, c *catalog.Constraint, r *catalog.Relation,
	column *catalog.Column,
) (err error) {
	domain := s.Catalog.DescribeDomain(t)
	value := plan.RowOf(domain)
	row := plan.RowOf(s.Catalog.Describe(r))
	row[r.Ordinal(column.ID)] = value[0]
	var tested plan.Expr = value[0]
	violation := pgerr.New(pgerr.NotNullViolation, `column "%s" of table "%s" contains null values`, column.Name,
		r.Name)
	if c.Kind == catalog.Check {
		violation = pgerr.New(pgerr.CheckViolation,
			`column "%s" of table "%s" contains values that violate the new constraint`, column.Name, r.Name)
		if tested, err = s.Planner.BindStored(c.Condition, domain, value); err != nil {
			return err
		}
	}
	violation.Schema, violation.Table = s.Catalog.Schema(r.Schema).Name, r.Name
	violation.Column = column.Name
	return testRows(s, r, row, tested, c.Kind, violation)
}

// changeDomainConstraint is changeDomain for one constraint, which must exist.
func changeDomainConstraint(s *Command, domain *pg.TypeName, name string,
	change func(*catalog.Type, *catalog.Constraint) error,
) error {
	return changeDomain(s, domain, func(t *catalog.Type) error {
		c := t.ConstraintNamed(name)
		if c == nil {
			return pgerr.New(pgerr.UndefinedObject, `constraint "%s" for domain %s does not exist`, name, t.Name)
		}
		return change(t, c)
	})
}

func renameDomainConstraint(s *Command, stmt *pg.RenameStmt) error {
	domain := typeNamed(stmt.Object.GetList().Items)
	return changeDomainConstraint(s, domain, stmt.Subname, func(t *catalog.Type, c *catalog.Constraint) error {
		if t.ConstraintNamed(stmt.Newname) != nil {
			return pgerr.New(pgerr.DuplicateObject, `constraint "%s" for domain %s already exists`, stmt.Newname,
				t.Name)
		}
		c.Name = stmt.Newname
		return nil
	})
}

func commentOnDomainConstraint(s *Command, stmt *pg.CommentStmt) error {
	parts := stmt.Object.GetList().Items
	domain, name := parts[0].GetTypeName(), parts[1].GetString_().Sval
	return changeDomainConstraint(s, domain, name, func(_ *catalog.Type, c *catalog.Constraint) error {
		c.Comment = stmt.Comment
		return nil
	})
}

// typeDependents returns what of a type needs the target: the whole of it, or only some constraints.
func typeDependents(user *catalog.Type, t target) (list []dependent) {
	bare := *user
	bare.Constraints = nil
	if user.OID != t.oid && t.among(bare.Uses()) {
		return []dependent{{object{kind: standaloneKind, oid: user.OID}, false}}
	}
	for _, c := range user.Constraints {
		if user.OID != t.oid && t.neededBy(c.Condition) {
			list = append(list, dependent{object{domainCheckKind, user.OID, int(c.OID)}, false})
		}
	}
	return list
}
