package ddl

import (
	"cmp"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// This file is ownership. A relation is checked when it is looked up, and whatever is dropped when that is
// done. All else that a statement has changed is checked when it ends, and what it has made gets its owner.

func (s *Command) role() types.OID { return s.Catalog.CurrentRole() }

func (s *Command) isSuperuser() bool { return s.Catalog.IsSuperuser(s.role()) }

func denied(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InsufficientPrivilege, format, args...)
}

// openWith is open for a statement that takes any of some privileges, and not ownership.
func (s *Command) openWith(wanted privilege.Set, name *pg.RangeVar, mode lock.Mode) (found, error) {
	defer s.settleFor(func(r *catalog.Relation) error { return s.Catalog.Require(r, wanted) })()
	return s.open(name, mode)
}

// requireUsage refuses a type that the role may not build on.
func (s *Command) requireUsage(t *types.Type) error {
	if o := s.Catalog.GuardOfType(t.OID); o != nil && !s.hasMade(o.ID()) {
		return s.Catalog.Require(o, privilege.Usage)
	}
	return nil
}

// settleFor replaces the check of the relations that are looked up, until the returned function is called.
func (s *Command) settleFor(check func(*catalog.Relation) error) (restore func()) {
	s.check = check
	return func() { s.check = nil }
}

func (s *Command) checkRelation(r *catalog.Relation) error {
	if s.hasMade(r.OID) {
		return nil
	}
	if s.check != nil {
		return s.check(r)
	}
	return s.Catalog.RequireOwner(r)
}

// mayDrop lets the owner of a schema drop all that is in it.
func (s *Command) mayDrop(o catalog.Object) error {
	if o == nil || s.hasMade(o.ID()) {
		return nil
	}
	if names := o.Names(); len(names) > 0 {
		if schema := s.Catalog.Schema(names[0].Schema); schema != nil && s.Catalog.Owns(schema) {
			return nil
		}
	}
	return s.Catalog.RequireOwner(o)
}

// hasMade reports whether the statement itself has made an object.
func (s *Command) hasMade(oid types.OID) bool {
	_, found := slices.BinarySearch(s.session().Journal.Made, oid)
	return found
}

// settleOwnership looks at the objects that the statement has put.
func (s *Command) settleOwnership() error {
	put := slices.Compact(slices.Sorted(slices.Values(s.session().Journal.Put)))
	if len(put) > 0 {
		s.refresh()
	}
	for _, oid := range put {
		o := catalog.Get[catalog.Object](s.Catalog, oid)
		var err error
		_, isRelation := o.(*catalog.Relation)
		_, isStatistics := o.(*catalog.Statistics) // It is checked when it is looked up, and changes with its table.
		switch {
		case o == nil || !catalog.HasOwner(o):
		case s.hasMade(oid):
			err = s.adopt(o)
		case !s.dropped && !isRelation && !isStatistics:
			err = s.Catalog.RequireOwner(o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// actAsOwner runs the routines that a relation's definition calls as its owner, who could have put anything in them.
func (s *Command) actAsOwner(r *catalog.Relation) (restore func()) {
	if owner := s.Catalog.RightsOf(r).Owner; owner != s.role() && !s.hasMade(r.OID) {
		return s.ActAs(owner)
	}
	return func() {}
}

// maintains lets the owner of a relation, and whoever has MAINTAIN, look after it.
func (s *Command) maintains(r *catalog.Relation) error {
	if s.Catalog.Owns(r) {
		return nil
	}
	return s.Catalog.Require(r, privilege.Maintain)
}

// adopt gives a new object its owner, and the grants that its owner has asked for by default.
func (s *Command) adopt(o catalog.Object) error {
	owner := s.role()
	if r, _ := o.(*catalog.Relation); isLinkedSequence(o) {
		owner = s.Catalog.RightsOf(s.Catalog.ByOID(r.Sequence.OwnerTable)).Owner
	}
	if schema, ok := o.(*catalog.Schema); ok && schema.Temporary {
		return nil
	}
	if s.newOwner != 0 {
		owner = s.newOwner
	}
	rights := s.Catalog.RightsOf(o).Clone()
	rights.Owner, rights.Grants = owner, s.defaultGrants(o, owner)
	if rights.OID != 0 || owner == catalog.Bootstrap && rights.Grants == nil {
		return nil
	}
	return s.putRights(o, rights)
}

func (s *Command) defaultGrants(o catalog.Object, owner types.OID) (grants privilege.List) {
	class, _, _ := catalog.ClassOf(o)
	of := func(holder catalog.Object) privilege.List {
		for _, d := range s.Catalog.RightsOf(holder).Defaults {
			if d.Creator == owner && d.Class == class.Letter {
				return d.Grants
			}
		}
		return nil
	}
	grants = of(s.Catalog.CurrentDatabase())
	schema := s.Catalog.Schema(o.Names()[0].Schema)
	if schema == nil {
		return grants
	}
	for _, g := range of(schema) {
		if grants == nil {
			grants = class.Usual(owner)
		}
		grants = grants.With(g)
	}
	return byGrantee(grants)
}

// byGrantee puts grants in the order that PostgreSQL gives to default ones.
func byGrantee(grants privilege.List) privilege.List {
	sorted := slices.Clone(grants)
	slices.SortFunc(sorted, func(a, b privilege.Grant) int { return cmp.Compare(a.Grantee, b.Grantee) })
	return sorted
}

// changeRights locks the rights on an object, and puts them with a change.
func (s *Command) changeRights(o catalog.Object, change func(*catalog.Rights) error) error {
	guard, rightsLock := s.session().ObjectLock(o.ID()), s.session().NameLock(o.ID(), "\x00rights")
	if _, shared := o.(*catalog.Database); shared {
		guard, rightsLock = catalog.DatabaseLock(o.ID()), lock.Object{ID: uint64(o.ID()), Name: "\x00rights"}
	}
	if err := s.lock(guard, lock.AccessShare); err != nil {
		return err
	}
	if err := s.lock(rightsLock, lock.AccessExclusive); err != nil {
		return err
	}
	if catalog.Get[catalog.Object](s.Catalog, o.ID()) == nil && s.Catalog.Schema(o.ID()) == nil {
		return catalog.ErrStale
	}
	rights := s.Catalog.RightsOf(o).Clone()
	if err := change(rights); err != nil {
		return err
	}
	return s.putRights(o, rights)
}

func (s *Command) putRights(o catalog.Object, rights *catalog.Rights) error {
	for _, role := range rights.Uses() {
		if err := s.keepRole(role); err != nil {
			return err
		}
	}
	if rights.OID == 0 {
		rights.OID = s.session().NewOID()
	}
	maps.DeleteFunc(rights.Columns, func(_ int, grants privilege.List) bool { return len(grants) == 0 })
	schema, isSchema := o.(*catalog.Schema)
	s.session().Put(s.Txn, rights, s.Catalog.IsTemporary(o.ID()) || isSchema && schema.Temporary)
	s.refresh()
	return nil
}

// isLinkedSequence reports whether an object is a sequence that belongs to a table, and so to its owner.
func isLinkedSequence(o catalog.Object) bool {
	r, ok := o.(*catalog.Relation)
	return ok && r.Sequence != nil && r.Sequence.OwnerTable != 0
}

// giveTo runs OWNER TO.
func (s *Command) giveTo(o catalog.Object, spec *pg.RoleSpec) error {
	owner, err := s.findRole(spec)
	if err != nil {
		return err
	}
	if err := s.Catalog.RequireOwner(o); err != nil || s.Catalog.RightsOf(o).Owner == owner.OID {
		return err
	}
	if err := s.requireSet(owner); err != nil {
		return err
	}
	switch o := o.(type) {
	case *catalog.Subscription:
		if !owner.Superuser {
			return pgerr.Unsupported("a subscription whose owner is no superuser")
		}
	case *catalog.Database:
		if !s.isSuperuser() && !s.Catalog.Role(s.role()).CreateDB {
			return denied("permission denied to change owner of database")
		}
	case *catalog.Schema:
		err = s.Catalog.Require(s.Catalog.CurrentDatabase(), privilege.Create)
	default:
		if r, _ := o.(*catalog.Relation); isLinkedSequence(o) {
			return pgerr.New(pgerr.FeatureNotSupported, `cannot change owner of sequence "%s"`, r.Name).
				WithDetail(`Sequence "%s" is linked to table "%s".`, r.Name, s.Catalog.ByOID(r.Sequence.OwnerTable).Name)
		}
		if schema := s.Catalog.Schema(o.Names()[0].Schema); !s.isSuperuser() && !s.Catalog.Holds(owner.OID, schema, privilege.Create) {
			return catalog.Denied(schema)
		}
	}
	if err != nil {
		return err
	}
	return s.transfer(o, owner.OID)
}

// makeFor names the owner of what the statement makes.
func (s *Command) makeFor(spec *pg.RoleSpec) (*catalog.Role, error) {
	owner, err := s.findRole(spec)
	if err != nil {
		return nil, err
	}
	s.newOwner = owner.OID
	return owner, s.requireSet(owner)
}

func (s *Command) requireSet(role *catalog.Role) error {
	if s.Catalog.Reaches(s.role(), role.OID, catalog.MaySet) {
		return nil
	}
	return denied(`must be able to SET ROLE "%s"`, role.Name)
}

// transfer changes the owner of an object, and of the sequences of a table.
func (s *Command) transfer(o catalog.Object, owner types.OID) error {
	for _, r := range catalog.Dependents[*catalog.Relation](s.Catalog, o.ID()) {
		if r.Sequence != nil && r.Sequence.OwnerTable == o.ID() {
			if err := s.transfer(r, owner); err != nil {
				return err
			}
		}
	}
	return s.changeRights(o, func(rights *catalog.Rights) error {
		if rights.Grants != nil {
			rights.Grants = rights.Grants.Replacing(rights.Owner, owner)
		}
		for id, grants := range rights.Columns {
			rights.Columns[id] = grants.Replacing(rights.Owner, owner)
		}
		rights.Owner = owner
		return nil
	})
}

func (s *Command) findOwned(kind pg.ObjectType, name *pg.Node) (catalog.Object, error) {
	switch text := name.GetString_().GetSval(); {
	case namesRoutine(kind):
		return findRoutine(s, kind, name.GetObjectWithArgs())
	case kind == pg.ObjectType_OBJECT_SCHEMA && s.Catalog.SchemaNamed(text) == nil:
		return nil, noSchema(text)
	case kind == pg.ObjectType_OBJECT_SCHEMA:
		return s.Catalog.SchemaNamed(text), nil
	case kind == pg.ObjectType_OBJECT_DATABASE && s.Catalog.DatabaseNamed(text) == nil:
		return nil, noDatabase(text)
	case kind == pg.ObjectType_OBJECT_DATABASE:
		return s.Catalog.DatabaseNamed(text), nil
	case kind != pg.ObjectType_OBJECT_TYPE && kind != pg.ObjectType_OBJECT_DOMAIN:
		return nil, pgerr.Unsupported("%s", s.tag)
	}
	t, _, err := s.Planner.ResolveType(&pg.TypeName{Names: name.GetList().Items, Typemod: -1, Location: -1})
	if err != nil {
		return nil, err
	}
	if kind == pg.ObjectType_OBJECT_DOMAIN && t.Base == nil {
		return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is not a domain`, t)
	}
	o := catalog.Get[catalog.Object](s.Catalog, t.OID)
	if o == nil {
		return nil, pgerr.Unsupported("%s for a built-in type", s.tag)
	}
	if class, _, _ := catalog.ClassOf(o); class != catalog.Types || t.Elem != nil && t.Base == nil {
		return nil, pgerr.New(pgerr.WrongObjectType, "%s is the type of a table's rows, or of an array", t)
	}
	return o, nil
}

func setOwner(s *Command, stmt *pg.AlterOwnerStmt) error {
	o, err := s.findOwned(stmt.ObjectType, stmt.Object)
	if err != nil {
		return err
	}
	return s.giveTo(o, stmt.Newowner)
}

// eachRightsOf visits the objects, of this database or of none, whose rights name one of some roles.
func (s *Command) eachRightsOf(specs []*pg.Node, visit func(o catalog.Object, role types.OID) error) error {
	for _, spec := range specs {
		role, err := s.findRole(spec.GetRoleSpec())
		switch {
		case err != nil:
			return err
		case !s.Catalog.Reaches(s.role(), role.OID, catalog.Inheriting):
			return denied("permission denied to %s objects", map[bool]string{true: "drop", false: "reassign"}[s.tag == "DROP OWNED"])
		case role.OID < catalog.FirstUserOID:
			return pgerr.New(pgerr.DependentObjectsStillExist,
				"the objects of role %s are required by the database system", role.Name)
		}
		for _, rights := range catalog.Dependents[*catalog.Rights](s.Catalog, role.OID) {
			if err := visit(s.Catalog.Subject(rights), role.OID); err != nil {
				return err
			}
		}
	}
	return nil
}

func reassignOwned(s *Command, stmt *pg.ReassignOwnedStmt) error {
	heir, err := s.findRole(stmt.Newrole)
	if err != nil {
		return err
	}
	if !s.Catalog.Reaches(s.role(), heir.OID, catalog.Inheriting) {
		return denied("permission denied to reassign objects")
	}
	return s.eachRightsOf(stmt.Roles, func(o catalog.Object, role types.OID) error {
		if s.Catalog.RightsOf(o).Owner != role || isLinkedSequence(o) {
			return nil
		}
		return s.giveTo(o, stmt.Newrole)
	})
}

func dropOwned(s *Command, stmt *pg.DropOwnedStmt) error {
	var doomed []object
	err := s.eachRightsOf(stmt.Roles, func(o catalog.Object, role types.OID) error {
		_, isDatabase := o.(*catalog.Database)
		if isDatabase || s.Catalog.RightsOf(o).Owner != role {
			return s.changeRights(o, func(rights *catalog.Rights) error {
				s.forget(o, rights, role)
				return nil
			})
		}
		switch o := o.(type) {
		case *catalog.Subscription:
			return pgerr.Unsupported("DROP OWNED of a subscription").WithHint(`Drop subscription "%s" first.`, o.Name)
		case *catalog.Schema:
			doomed = append(doomed, object{kind: schemaKind, oid: o.ID()})
		case *catalog.Relation:
			doomed = append(doomed, relationObject(o.ID()))
		default:
			doomed = append(doomed, object{kind: standaloneKind, oid: o.ID()})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return dropObjects(s, doomed, modeOf(stmt.Behavior))
}

// forget revokes all that a role holds on an object.
func (s *Command) forget(o catalog.Object, rights *catalog.Rights, role types.OID) {
	without := func(grants privilege.List) privilege.List {
		for _, g := range grants {
			if g.Grantee == role && role != rights.Owner || g.Grantor == role && role != rights.Owner {
				grants = grants.Without(g)
			}
		}
		return grants
	}
	if rights.Grants != nil {
		rights.Grants = s.rooted(rights, without(rights.Grants), nil)
	}
	for id, grants := range rights.Columns {
		rights.Columns[id] = s.rooted(rights, without(grants), rights.Grants)
	}
	var kept []catalog.DefaultGrants
	for _, d := range rights.Defaults {
		d.Grants = d.Grants.Without(privilege.Grant{Grantee: role, Grantor: d.Creator, Privileges: ^privilege.Set(0)})
		if d.Creator != role && !isNeedless(d, o) {
			kept = append(kept, d)
		}
	}
	rights.Defaults = kept
}
