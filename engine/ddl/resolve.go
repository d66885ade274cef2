package ddl

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// found is a relation that a name led to. For an index, Relation is its table.
type found struct {
	*catalog.Relation
	index *catalog.Index
}

func (f found) kind() plan.RelationKind {
	if f.index != nil {
		return plan.Index
	}
	return f.Kind
}

func (f found) name() string {
	if f.index != nil {
		return f.index.Name
	}
	return f.Name
}

var relationKinds = map[pg.ObjectType]plan.RelationKind{
	pg.ObjectType_OBJECT_TABLE: plan.OrdinaryTable, pg.ObjectType_OBJECT_VIEW: plan.View,
	pg.ObjectType_OBJECT_MATVIEW: plan.MaterializedView, pg.ObjectType_OBJECT_SEQUENCE: plan.Sequence,
	pg.ObjectType_OBJECT_INDEX: plan.Index,
}

func withArticle(kind plan.RelationKind) string {
	if kind == plan.Index {
		return "an index"
	}
	return "a " + catalog.KindName(kind)
}

func (f found) mustBe(kind plan.RelationKind) *pgerr.Error {
	if f.kind() == kind {
		return nil
	}
	return pgerr.New(pgerr.WrongObjectType, "\"%s\" is not %s", f.name(), withArticle(kind))
}

// unsuitable refuses an operation for this kind of relation.
func (f found) unsuitable(format string, args ...any) error {
	return pgerr.New(pgerr.WrongObjectType, format, args...).
		WithDetail("This operation is not supported for %s.", catalog.KindPlural(f.kind()))
}

func nameOf(parts []*pg.Node) (*pg.RangeVar, error) {
	names := parser.Names(parts)
	if len(names) > 3 {
		return nil, pgerr.New(pgerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(names, "."))
	}
	names = append(make([]string, 3-len(names)), names...)
	return &pg.RangeVar{Catalogname: names[0], Schemaname: names[1], Relname: names[2], Location: -1}, nil
}

func written(name *pg.RangeVar) string {
	return strings.TrimLeft(name.Catalogname+"."+name.Schemaname+".", ".") + name.Relname
}

func (s *Command) checkDatabase(name *pg.RangeVar) error {
	if name.Catalogname != "" && name.Catalogname != s.Catalog.Database() {
		return pgerr.New(pgerr.FeatureNotSupported, "cross-database references are not implemented: \"%s\"", written(name))
	}
	return nil
}

func noSchema(name string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidSchemaName, "schema \"%s\" does not exist", name)
}

// missing is the error for a name that leads to nothing.
func (s *Command) missing(name *pg.RangeVar) *pgerr.Error {
	if schema := name.Schemaname; schema != "" && s.Catalog.SchemaNamed(schema) == nil {
		return noSchema(schema)
	}
	return pgerr.New(pgerr.UndefinedTable, "relation \"%s\" does not exist", written(name))
}

// lookUp finds a relation and locks it, unless mode is 0. It returns a copy, or none if there is none.
func (s *Command) lookUp(name *pg.RangeVar, mode lock.Mode) (found, error) {
	if err := s.checkDatabase(name); err != nil {
		return found{}, err
	}
	if err := s.Catalog.CheckSchema(name.Schemaname); err != nil {
		return found{}, err
	}
	for locked := types.OID(0); ; {
		r, system := s.Catalog.Find(name.Schemaname, name.Relname)
		if system != nil {
			return found{}, pgerr.New(pgerr.InsufficientPrivilege, "permission denied: \"%s\" is a system catalog", name.Relname)
		}
		if r == nil {
			return found{}, nil
		}
		if err := s.checkRelation(r); err != nil {
			return found{}, err
		}
		if r.OID == locked || mode == 0 {
			r = r.Clone()
			return found{r, r.IndexNamed(name.Relname)}, s.Catalog.CheckAccess(r)
		}
		if err := s.lock(s.session().ObjectLock(r.OID), mode); err != nil {
			return found{}, err
		}
		locked = r.OID
	}
}

// open is lookUp for a relation that must exist.
func (s *Command) open(name *pg.RangeVar, mode lock.Mode) (found, error) {
	f, err := s.lookUp(name, mode)
	if err == nil && f.Relation == nil {
		err = s.missing(name)
	}
	return f, err
}

// openAltered is open for ALTER. It returns no relation if IF EXISTS skips the statement.
func (s *Command) openAltered(name *pg.RangeVar, as pg.ObjectType, ifExists bool) (found, error) {
	f, err := s.lookUp(name, lock.AccessExclusive)
	switch kind, known := relationKinds[as]; {
	case err != nil:
		return found{}, err
	case f.Relation == nil && ifExists:
		s.notice(pgerr.SuccessfulCompletion, "relation \"%s\" does not exist, skipping", name.Relname)
	case f.Relation == nil:
		return f, s.missing(name)
	case f.kind() == plan.CompositeType:
		return found{}, pgerr.New(pgerr.WrongObjectType, `"%s" is a composite type`, f.Name).
			WithHint("Use ALTER TYPE instead.")
	case known && kind != plan.OrdinaryTable && kind != f.kind():
		return found{}, f.mustBe(kind)
	}
	return f, nil
}

// reopen locks a relation that another refers to, and returns a copy of it, or nil if it has gone.
func (s *Command) reopen(oid types.OID, mode lock.Mode) (*catalog.Relation, error) {
	if err := s.lock(s.session().ObjectLock(oid), mode); err != nil || s.Catalog.ByOID(oid) == nil {
		return nil, err
	}
	return s.Catalog.ByOID(oid).Clone(), nil
}

// openSchema locks a schema. It returns nil if there is none.
func (s *Command) openSchema(name string, mode lock.Mode) (*catalog.Schema, error) {
	for locked := types.OID(0); ; {
		schema := s.Catalog.SchemaNamed(name)
		if schema == nil || schema.OID == locked {
			return schema, nil
		}
		if err := s.lock(s.session().ObjectLock(schema.OID), mode); err != nil {
			return nil, err
		}
		locked = schema.OID
	}
}

// schemaFor returns the schema for a new relation, and keeps it from being dropped.
func (s *Command) schemaFor(name *pg.RangeVar, temporary bool) (*catalog.Schema, error) {
	if err := s.checkDatabase(name); err != nil {
		return nil, err
	}
	wanted := name.Schemaname
	if wanted == "" && temporary {
		wanted = catalog.TempAlias
	} else if wanted == "" {
		if wanted = s.Catalog.CreationSchema(); wanted == "" {
			return nil, pgerr.New(pgerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Location)
		}
	}
	database := s.Catalog.CurrentDatabase()
	if wanted == catalog.TempAlias && s.Catalog.Require(database, privilege.Temporary) != nil {
		return nil, denied(`permission denied to create temporary tables in database "%s"`, database.Name)
	}
	if wanted == catalog.TempAlias && s.Catalog.SchemaNamed(wanted) == nil {
		s.session().PutSchema(s.Txn, &catalog.Schema{OID: s.session().NewOID(), Name: s.session().TempSchemaName(), Temporary: true})
		s.refresh()
	}
	schema, err := s.openSchema(wanted, lock.AccessShare)
	var refusal string
	switch {
	case err != nil:
		return nil, err
	case schema == nil:
		return nil, noSchema(wanted).At(name.Location)
	case schema.System():
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to create \"%s.%s\"", schema.Name, name.Relname).
			WithDetail("System catalog modifications are currently disallowed.")
	case schema.Temporary && schema.Name != s.session().TempSchemaName():
		refusal = "cannot create relations in temporary schemas of other sessions"
	case temporary && !schema.Temporary:
		refusal = "cannot create temporary relation in non-temporary schema"
	case schema.Temporary && name.Relpersistence == unlogged:
		refusal = "only temporary relations may be created in temporary schemas"
	case s.Catalog.Require(schema, privilege.Create) != nil:
		return nil, catalog.Denied(schema).At(name.Location)
	default:
		return schema, nil
	}
	return nil, pgerr.New(pgerr.InvalidTableDefinition, "%s", refusal).At(name.Location)
}

// The values of RangeVar.Relpersistence.
const (
	temporary = "t"
	unlogged  = "u"
)

// claimName takes a name in a schema for this transaction, and reports whether it is free.
func (s *Command) claimName(schema types.OID, name string) (free bool, err error) {
	if s.Catalog.InSchema(schema, name) != nil {
		return false, nil
	}
	err = s.lock(s.session().NameLock(schema, name), lock.AccessExclusive)
	return s.Catalog.InSchema(schema, name) == nil, err
}

func nameTaken(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateTable, "relation \"%s\" already exists", name)
}

func (s *Command) needName(schema types.OID, name string) error {
	free, err := s.claimName(schema, name)
	if err == nil && !free {
		return nameTaken(name)
	}
	return err
}

// newRelation starts the description of a relation. It returns nil if IF NOT EXISTS skips it.
func (s *Command) newRelation(name *pg.RangeVar, kind plan.RelationKind, ifNotExists bool) (*catalog.Relation, error) {
	schema, err := s.schemaFor(name, name.Relpersistence == temporary)
	if err != nil {
		return nil, err
	}
	if free, err := s.claimName(schema.OID, name.Relname); err != nil {
		return nil, err
	} else if !free {
		return nil, s.orSkip(ifNotExists, nameTaken(name.Relname))
	}
	if s.hasUserType(schema.OID, name.Relname) {
		return nil, typeTaken(name.Relname).WithHint("A relation has an associated type of the same name, " +
			"so you must use a name that doesn't conflict with any existing type.")
	}
	return &catalog.Relation{
		OID: s.session().NewOID(), Schema: schema.OID, Name: name.Relname, Kind: kind,
		Temporary: schema.Temporary, Unlogged: name.Relpersistence == unlogged,
	}, nil
}

// protect keeps what some SQL names from being dropped or altered before it commits.
func (s *Command) protect(sql *plan.StoredSQL) error {
	return s.protectObjects(catalog.AppendUses(nil, sql))
}

func (s *Command) protectObjects(used []types.OID) error {
	for _, oid := range used {
		before := catalog.Get[catalog.Object](s.Catalog, oid)
		if before == nil {
			continue
		}
		if err := s.lock(s.session().ObjectLock(before.ID()), lock.AccessShare); err != nil {
			return err
		}
		if catalog.Get[catalog.Object](s.Catalog, oid) != before {
			return catalog.ErrStale
		}
	}
	return nil
}

func noColumn(r *catalog.Relation, name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist", name, r.Name)
}
