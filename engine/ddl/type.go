package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// typeHandlerOf returns the handler of a statement about a type, if it is one.
func typeHandlerOf(node *pg.Node) (h handler, ok bool) {
	switch n := node.Node.(type) {
	case *pg.Node_CreateEnumStmt:
		return handle("CREATE TYPE", createEnum, n.CreateEnumStmt), true
	case *pg.Node_AlterEnumStmt:
		return handle("ALTER TYPE", alterEnum, n.AlterEnumStmt), true
	case *pg.Node_CompositeTypeStmt:
		return handle("CREATE TYPE", createComposite, n.CompositeTypeStmt), true
	case *pg.Node_CreateRangeStmt:
		return handle("CREATE TYPE", createRange, n.CreateRangeStmt), true
	case *pg.Node_CreateDomainStmt:
		return handle("CREATE DOMAIN", createDomain, n.CreateDomainStmt), true
	case *pg.Node_AlterDomainStmt:
		return handle("ALTER DOMAIN", alterDomain, n.AlterDomainStmt), true
	case *pg.Node_CreateExtensionStmt:
		return handle("CREATE EXTENSION", createExtension, n.CreateExtensionStmt), true
	case *pg.Node_AlterTableStmt:
		return handle("ALTER TYPE", alterAttributes, n.AlterTableStmt), namesType(n.AlterTableStmt.Objtype)
	case *pg.Node_DropStmt:
		kind := n.DropStmt.RemoveType
		if kind == pg.ObjectType_OBJECT_EXTENSION {
			return handle("DROP EXTENSION", dropExtensions, n.DropStmt), true
		}
		return handle("DROP "+objectName(kind), dropTypes, n.DropStmt), namesType(kind)
	case *pg.Node_RenameStmt:
		switch kind := n.RenameStmt.RenameType; kind {
		case pg.ObjectType_OBJECT_ATTRIBUTE:
			return handle("ALTER TYPE", renameAttribute, n.RenameStmt), true
		case pg.ObjectType_OBJECT_DOMCONSTRAINT:
			return handle("ALTER DOMAIN", renameDomainConstraint, n.RenameStmt), true
		default:
			return handle("ALTER "+objectName(kind), renameType, n.RenameStmt), namesType(kind)
		}
	case *pg.Node_AlterObjectSchemaStmt:
		kind := n.AlterObjectSchemaStmt.ObjectType
		return handle("ALTER "+objectName(kind), setTypeSchema, n.AlterObjectSchemaStmt), namesType(kind)
	case *pg.Node_CommentStmt:
		if n.CommentStmt.Objtype == pg.ObjectType_OBJECT_EXTENSION {
			return handle("COMMENT", commentOnExtension, n.CommentStmt), true
		}
		if n.CommentStmt.Objtype == pg.ObjectType_OBJECT_DOMCONSTRAINT {
			return handle("COMMENT", commentOnDomainConstraint, n.CommentStmt), true
		}
		return handle("COMMENT", commentOnType, n.CommentStmt), namesType(n.CommentStmt.Objtype)
	}
	return handler{}, false
}

func namesType(kind pg.ObjectType) bool {
	return kind == pg.ObjectType_OBJECT_TYPE || kind == pg.ObjectType_OBJECT_DOMAIN
}

func typeNamed(parts []*pg.Node) *pg.TypeName { return &pg.TypeName{Names: parts, Location: -1} }

// unplaced returns an error without its position in the statement.
func unplaced(err error) error {
	bare := *pgerr.From(err)
	bare.Offset = 0
	return &bare
}

// lockType finds a type, and locks the object that it comes with, if there is one.
func (s *Command) lockType(name *pg.TypeName, as pg.ObjectType, mode lock.Mode) (*types.Type, error) {
	for locked := types.OID(0); ; {
		t, _, err := s.Planner.ResolveType(name)
		if err != nil {
			return nil, unplaced(err)
		}
		if as == pg.ObjectType_OBJECT_DOMAIN && t.Base == nil {
			return nil, pgerr.New(pgerr.WrongObjectType, "%s is not a domain", t)
		}
		owner := catalog.Get[catalog.Object](s.Catalog, t.OID)
		if owner == nil || owner.ID() == locked {
			return t, nil
		}
		locked = owner.ID()
		if mode == lock.AccessExclusive {
			if err := s.mayDrop(owner); err != nil {
				return nil, err
			}
		}
		if err := s.lock(s.session().ObjectLock(locked), mode); err != nil {
			return nil, err
		}
	}
}

// changeUserType locks a type that a user made, and puts it with a change. Of the arguments of change,
// the second is set for a composite type and the first for any other.
func changeUserType(s *Command, name *pg.TypeName, as pg.ObjectType,
	change func(*catalog.Type, *catalog.Relation) error,
) error {
	t, err := s.lockType(name, as, lock.AccessExclusive)
	if err != nil {
		return err
	}
	if t.Elem != nil && t.Base == nil {
		return pgerr.New(pgerr.WrongObjectType, "cannot alter array type %s", t).
			WithHint("You can alter type %s, which will alter the array type as well.", t.Elem)
	}
	if owner := catalog.Get[catalog.Object](s.Catalog, t.OID); owner != nil && !s.Catalog.Owns(owner) {
		return s.Catalog.RequireOwner(owner)
	}
	switch owner := catalog.Get[catalog.Object](s.Catalog, t.OID).(type) {
	case *catalog.Relation:
		if owner.Kind != plan.CompositeType {
			return pgerr.New(pgerr.WrongObjectType, "%s is a table's row type", t).WithHint("Use ALTER TABLE instead.")
		}
		changed := owner.Clone()
		if err = change(nil, changed); err == nil {
			s.put(changed)
		}
		return err
	case *catalog.Type:
		if owner.OID != t.OID || owner.Kind == catalog.Installed {
			break
		}
		changed := owner.Clone()
		if err = change(changed, nil); err == nil {
			s.putType(changed)
		}
		return err
	}
	return pgerr.Unsupported("changing type %s", t)
}

func (s *Command) putType(t *catalog.Type) {
	s.session().Put(s.Txn, t, s.Catalog.Schema(t.Schema).Temporary)
	s.refresh()
}

func typeTaken(name string) *pgerr.Error {
	return pgerr.New(pgerr.DuplicateObject, `type "%s" already exists`, name)
}

func (s *Command) hasUserType(schema types.OID, name string) bool {
	key := catalog.Name{Space: catalog.TypeNames, Schema: schema, Text: name}
	return catalog.FirstNamed[*catalog.Type](s.Catalog, key) != nil
}

// needTypeName takes the name of a type for this transaction. Relations take the same lock for theirs.
func (s *Command) needTypeName(schema types.OID, name string) error {
	if err := s.lock(s.session().NameLock(schema, name), lock.AccessExclusive); err != nil {
		return err
	}
	r := s.Catalog.InSchema(schema, name)
	if s.hasUserType(schema, name) || r != nil && r.Name == name && r.HasRowType() {
		return typeTaken(name)
	}
	return nil
}

// newTypeName claims a name, which may be qualified, for a type.
func (s *Command) newTypeName(parts []*pg.Node) (schema types.OID, name string, err error) {
	qualified, err := nameOf(parts)
	if err != nil {
		return 0, "", err
	}
	home, err := s.schemaFor(qualified, false)
	if err != nil {
		return 0, "", err
	}
	return home.OID, qualified.Relname, s.needTypeName(home.OID, qualified.Relname)
}

func (s *Command) newType(parts []*pg.Node, kind catalog.TypeKind) (*catalog.Type, error) {
	schema, name, err := s.newTypeName(parts)
	if err != nil {
		return nil, err
	}
	return &catalog.Type{OID: s.session().NewOID(), Schema: schema, Name: name, Kind: kind, Mod: types.NoMod}, nil
}

// useType keeps a type, and those inside it, as they are until an object in a schema has taken it up.
func (s *Command) useType(t *types.Type, schema types.OID) error {
	if err := s.requireUsage(t); err != nil {
		return err
	}
	owner := catalog.Get[catalog.Object](s.Catalog, t.OID)
	if owner == nil {
		return nil
	}
	if err := s.lock(s.session().ObjectLock(owner.ID()), lock.AccessShare); err != nil {
		return err
	}
	if catalog.Get[catalog.Object](s.Catalog, t.OID) != owner {
		return catalog.ErrStale
	}
	// What is temporary is not in the log, so nothing that is may need it.
	home := s.Catalog.Schema(schema)
	if strings.HasPrefix(t.Schema, "pg_temp") && home != nil && !home.Temporary {
		return pgerr.Unsupported("a permanent object of the temporary type %s", t)
	}
	for _, part := range t.Parts() {
		if err := s.useType(part, schema); err != nil {
			return err
		}
	}
	return nil
}

// typedColumn is a column of a relation.
type typedColumn struct {
	relation *catalog.Relation
	column   *catalog.Column
}

// columnsHolding returns the columns in whose values a type occurs, at any depth.
func columnsHolding(c *catalog.Catalog, oid types.OID) (list []typedColumn) {
	isIt := func(part *types.Type) bool { return part.OID == oid }
	users := []catalog.Object{catalog.Get[catalog.Object](c, oid)}
	for i := 0; i < len(users); i++ {
		for _, used := range catalog.OIDsOf(users[i]) {
			for _, user := range catalog.Dependents[catalog.Object](c, used) {
				if !slices.Contains(users, user) {
					users = append(users, user)
				}
			}
		}
		r, isRelation := users[i].(*catalog.Relation)
		if !isRelation {
			continue
		}
		for k := range r.Columns {
			if c.ColumnType(&r.Columns[k]).Contains(isIt) {
				list = append(list, typedColumn{r, &r.Columns[k]})
			}
		}
	}
	return list
}

func dropTypes(s *Command, stmt *pg.DropStmt) error {
	var doomed []object
	for _, node := range stmt.Objects {
		t, err := s.lockType(node.GetTypeName(), pg.ObjectType_OBJECT_TYPE, lock.AccessExclusive)
		if pgerr.Is(err, pgerr.UndefinedObject) || pgerr.Is(err, pgerr.InvalidSchemaName) {
			if err = s.orSkip(stmt.MissingOk, pgerr.From(err)); err == nil {
				continue
			}
		}
		if err != nil {
			return err
		}
		if stmt.RemoveType == pg.ObjectType_OBJECT_DOMAIN && t.Base == nil {
			return pgerr.New(pgerr.WrongObjectType, `"%s" is not a domain`, t)
		}
		o, err := typeToDrop(s, t)
		if err != nil {
			return err
		}
		doomed = append(doomed, o)
	}
	return dropObjects(s, doomed, modeOf(stmt.Behavior))
}

func typeToDrop(s *Command, t *types.Type) (object, error) {
	var whole object
	var needer string
	switch owner := catalog.Get[catalog.Object](s.Catalog, t.OID).(type) {
	case *catalog.Relation:
		whole = relationObject(owner.OID)
		if owner.Kind != plan.CompositeType {
			needer = describe(s, whole)
		}
	case *catalog.Type:
		whole = object{kind: standaloneKind, oid: owner.OID}
		if owner.Kind == catalog.Installed {
			needer = "extension " + owner.Name
		} else if owner.OID != t.OID {
			needer = describe(s, whole)
		}
	default:
		return whole, pgerr.New(pgerr.DependentObjectsStillExist,
			"cannot drop type %s because it is required by the database system", t)
	}
	if t.Elem != nil && t.Base == nil {
		needer = "type " + t.Elem.String()
	}
	if needer != "" {
		return whole, pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop type %s because %s requires it", t, needer).
			WithHint("You can drop %s instead.", needer)
	}
	return whole, nil
}

func renameType(s *Command, stmt *pg.RenameStmt) error {
	name := typeNamed(stmt.Object.GetList().Items)
	return changeUserType(s, name, stmt.RenameType, func(t *catalog.Type, r *catalog.Relation) error {
		if r != nil {
			r.Name = stmt.Newname
			return s.needRelationName(r.Schema, r.Name)
		}
		t.Name = stmt.Newname
		return s.needTypeName(t.Schema, t.Name)
	})
}

// needRelationName is needName for a relation, whose name no type may have.
func (s *Command) needRelationName(schema types.OID, name string) error {
	if err := s.needName(schema, name); err != nil {
		return err
	}
	return s.needTypeName(schema, name)
}

func setTypeSchema(s *Command, stmt *pg.AlterObjectSchemaStmt) error {
	parts := stmt.Object.GetList().Items
	name := lastName(parts)
	move := func(from *types.OID, claim func(types.OID, string) error) error {
		schema, err := s.schemaFor(&pg.RangeVar{Schemaname: stmt.Newschema, Relname: name, Location: -1}, false)
		switch {
		case err != nil:
			return err
		case schema.Temporary || s.Catalog.Schema(*from).Temporary:
			return pgerr.New(pgerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
		case schema.OID == *from:
			return nil
		}
		*from = schema.OID
		if err = claim(schema.OID, name); pgerr.Is(err, pgerr.DuplicateObject) || pgerr.Is(err, pgerr.DuplicateTable) {
			return pgerr.New(pgerr.DuplicateObject, `type "%s" already exists in schema "%s"`, name, schema.Name)
		}
		return err
	}
	return changeUserType(s, typeNamed(parts), stmt.ObjectType, func(t *catalog.Type, r *catalog.Relation) error {
		if r != nil {
			return move(&r.Schema, s.needRelationName)
		}
		return move(&t.Schema, s.needTypeName)
	})
}

func commentOnType(s *Command, stmt *pg.CommentStmt) error {
	return changeUserType(s, stmt.Object.GetTypeName(), stmt.Objtype, func(t *catalog.Type, r *catalog.Relation) error {
		if r != nil {
			r.Comment = stmt.Comment
		} else {
			t.Comment = stmt.Comment
		}
		return nil
	})
}
