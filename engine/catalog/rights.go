package catalog

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// This file decides what a role may do. As it reads the catalog like all else, a plan that has passed
// its checks is kept only for as long as they would pass again.

// Rights says who owns an object, and who else may use it. It is removed with the object. One that
// belongs to postgres, and on which nothing was granted, needs no entry.
type Rights struct {
	// OID is 0 until the entry is first put.
	OID    types.OID `json:"oid"`
	Object types.OID `json:"object"`
	// Shared is set for a database.
	Shared bool      `json:"shared,omitempty"`
	Owner  types.OID `json:"owner"`
	// Grants is nil for the usual ones of the kind. Columns is by their IDs.
	Grants  privilege.List         `json:"grants"`
	Columns map[int]privilege.List `json:"columns,omitempty"`
	// Defaults are for the new objects of a schema or a database.
	Defaults []DefaultGrants `json:"defaults,omitempty"`
}

// DefaultGrants is a row of pg_default_acl. Those of a database replace the usual grants, and those of
// a schema add to them.
type DefaultGrants struct {
	OID     types.OID      `json:"oid"`
	Creator types.OID      `json:"creator"`
	Class   string         `json:"class"`
	Grants  privilege.List `json:"grants"`
}

// ID implements Object.
func (r *Rights) ID() types.OID { return r.OID }

// Names implements Object.
func (r *Rights) Names() []Name { return []Name{{Space: RightsNames, Schema: r.Object}} }

// Uses implements Object. It returns roles.
func (r *Rights) Uses() []types.OID {
	roles := append(r.Grants.Roles(), r.Owner)
	for _, grants := range r.Columns {
		roles = append(roles, grants.Roles()...)
	}
	for _, d := range r.Defaults {
		roles = append(append(roles, d.Creator), d.Grants.Roles()...)
	}
	return roles
}

func (r *Rights) storeIn(entry *record) {
	entry.Rights = r
	if r.Shared {
		entry.In = 0
	}
}

// Clone returns a copy that can be changed, and then put.
func (r *Rights) Clone() *Rights { return deepCopy(r) }

// Class is a kind of object, as far as privileges go.
type Class struct {
	// Letter is pg_default_acl.defaclobjtype.
	Letter      string
	All, Public privilege.Set
}

// The classes.
var (
	Tables    = Class{"r", privilege.OfTable, 0}
	Sequences = Class{"S", privilege.OfSequence, 0}
	Routines  = Class{"f", privilege.Execute, privilege.Execute}
	Types     = Class{"T", privilege.Usage, privilege.Usage}
	Schemas   = Class{"n", privilege.OfSchema, 0}
	Databases = Class{"d", privilege.OfDatabase, privilege.Temporary | privilege.Connect}
)

// Usual returns the grants on an object of which nothing else was said.
func (k Class) Usual(owner types.OID) privilege.List {
	return privilege.List{}.
		With(privilege.Grant{Grantee: privilege.Public, Grantor: owner, Privileges: k.Public}).
		With(privilege.Grant{Grantee: owner, Grantor: owner, Privileges: k.All})
}

// ClassOf returns the class of an object, and the noun and the name by which messages know it.
func ClassOf(o Object) (class Class, noun, name string) {
	switch o := o.(type) {
	case *Database:
		return Databases, "database", o.Name
	case *Schema:
		return Schemas, "schema", o.Name
	case *Subscription:
		return Class{}, "subscription", o.Name
	case *Statistics:
		return Class{}, "statistics object", o.Name
	case *Routine:
		noun := map[RoutineKind]string{Procedure: "procedure", Aggregate: "aggregate"}[o.Kind]
		if noun == "" {
			noun = "function"
		}
		return Routines, noun, o.Name
	case *Relation:
		switch o.Kind {
		case plan.Sequence:
			return Sequences, "sequence", o.Name
		case plan.CompositeType:
			return Types, "type", o.Name
		}
		return Tables, KindName(o.Kind), o.Name
	}
	return Types, "type", o.Names()[0].Text
}

// GuardOfType returns the object whose grants say who may use a type, or nil if anyone may. An array
// goes by its elements.
func (c *Catalog) GuardOfType(oid types.OID) Object {
	if o := Get[Object](c, oid); o != nil && oid >= FirstUserOID {
		if class, _, _ := ClassOf(o); class == Types {
			return o
		}
	}
	return nil
}

// HasOwner reports whether an object is of a kind that has rights.
func HasOwner(o Object) bool {
	switch o.(type) {
	case *Role, *Rights, *Progress:
		return false
	}
	return true
}

// Subject returns the object that some rights are on.
func (c *Catalog) Subject(r *Rights) Object {
	if schema := c.Schema(r.Object); schema != nil {
		return schema
	}
	return Get[Object](c, r.Object)
}

// RightsOf returns the rights on an object.
func (c *Catalog) RightsOf(o Object) *Rights {
	oid := o.ID()
	if stored := FirstNamed[*Rights](c, Name{Space: RightsNames, Schema: oid}); stored != nil {
		return stored
	}
	_, shared := o.(*Database)
	r := &Rights{Object: oid, Shared: shared, Owner: Bootstrap}
	if oid == PublicSchema {
		r.Owner = DatabaseOwner
	}
	if oid == PublicSchema || oid == CatalogSchema || oid == InformationSchema {
		r.Grants = Schemas.Usual(r.Owner).With(privilege.Grant{Grantor: r.Owner, Privileges: privilege.Usage})
	}
	return r
}

// GrantsOn returns the grants that are in force on an object as a whole.
func (c *Catalog) GrantsOn(o Object) privilege.List {
	r := c.RightsOf(o)
	if r.Grants != nil {
		return r.Grants
	}
	class, _, _ := ClassOf(o)
	return class.Usual(r.Owner)
}

// Held returns what a role may do to an object as a whole, and what of that it may pass on.
func (c *Catalog) Held(role types.OID, o Object) (privileges, options privilege.Set) {
	class, _, _ := ClassOf(o)
	if c.IsSuperuser(role) {
		return ^privilege.Set(0), ^privilege.Set(0)
	}
	if schema, ok := o.(*Schema); ok && schema.Name == c.Session.TempSchemaName() {
		if c.Holds(role, c.CurrentDatabase(), privilege.Temporary) {
			return privilege.OfSchema, 0
		}
		return privilege.Usage, 0
	}
	roles := c.Reach(role, Inheriting)
	privileges, options = c.GrantsOn(o).HeldBy(roles)
	if slices.Contains(roles, c.RightsOf(o).Owner) {
		options = class.All
	}
	for _, each := range roles {
		privileges |= implied(each, class) & class.All
	}
	return privileges, options
}

// implied returns what a predefined role may do to all objects of a class.
func implied(role types.OID, class Class) privilege.Set {
	switch {
	case class == Schemas && (role == ReadAllData || role == WriteAllData):
		return privilege.Usage
	case role == ReadAllData:
		return privilege.Select
	case role == WriteAllData:
		return privilege.Insert | privilege.Update | privilege.Delete
	case role == Maintainer:
		return privilege.Maintain
	}
	return 0
}

// Holds reports whether a role has any of some privileges on an object as a whole.
func (c *Catalog) Holds(role types.OID, o Object, wanted privilege.Set) bool {
	held, _ := c.Held(role, o)
	return held&wanted != 0
}

// HeldOnColumn is Held for one column, by its ID.
func (c *Catalog) HeldOnColumn(role types.OID, r *Relation, id int) (privileges, options privilege.Set) {
	privileges, options = c.Held(role, r)
	if grants := c.RightsOf(r).Columns[id]; grants != nil {
		more, moreOptions := grants.HeldBy(c.Reach(role, Inheriting))
		return privileges | more, options | moreOptions
	}
	return privileges, options
}

// HoldsOnColumns reports whether a role has a privilege on all of some columns or, if there are none, on any.
func (c *Catalog) HoldsOnColumns(role types.OID, r *Relation, wanted privilege.Set, ids []int) bool {
	holds := func(id int) bool {
		held, _ := c.HeldOnColumn(role, r, id)
		return held&wanted != 0
	}
	switch {
	case c.Holds(role, r, wanted):
		return true
	case len(ids) == 0:
		return slices.ContainsFunc(r.Columns, func(column Column) bool { return holds(column.ID) })
	}
	return !slices.ContainsFunc(ids, func(id int) bool { return !holds(id) })
}

// Denied is the error for a privilege that is lacking.
func Denied(o Object) *pgerr.Error {
	_, noun, name := ClassOf(o)
	return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for %s %s", noun, name)
}

// Require refuses unless the catalog's role has any of some privileges on an object.
func (c *Catalog) Require(o Object, wanted privilege.Set) error {
	if c.Holds(c.role, o, wanted) {
		return nil
	}
	return Denied(o)
}

// Owns reports whether the catalog's role can act as the owner of an object.
func (c *Catalog) Owns(o Object) bool {
	return c.IsSuperuser(c.role) || c.Reaches(c.role, c.RightsOf(o).Owner, Inheriting)
}

// RequireOwner refuses unless Owns.
func (c *Catalog) RequireOwner(o Object) error {
	if c.Owns(o) {
		return nil
	}
	_, noun, name := ClassOf(o)
	return pgerr.New(pgerr.InsufficientPrivilege, "must be owner of %s %s", noun, name)
}

// Check implements plan.Catalog.
func (c *Catalog) Check(need *plan.Need) error {
	role := c.role
	if view := c.ByOID(need.Through); need.Through != 0 && view != nil {
		role = c.RightsOf(view).Owner
	}
	if c.IsSuperuser(role) {
		return nil
	}
	if need.Table.Kind == plan.External {
		return c.RequireFiles(role, ReadServerFiles, "read files")
	}
	if table := need.Table; table.System {
		secret := table.Name == "pg_authid" || table.Name == "pg_shadow"
		if need.Privilege != privilege.Select || secret && !c.Reaches(role, ReadAllData, Inheriting) {
			return pgerr.New(pgerr.InsufficientPrivilege, "permission denied for table %s", table.Name)
		}
		return nil
	}
	r := c.ByOID(need.Table.OID)
	if c.Holds(role, r, need.Privilege) || !need.Whole && c.HoldsOnColumns(role, r, need.Privilege, need.Columns) {
		return nil
	}
	return Denied(r)
}

// CheckSchema implements plan.Catalog.
func (c *Catalog) CheckSchema(name string) error {
	if name == "" || c.IsSuperuser(c.role) || c.SchemaNamed(name) == nil {
		return nil
	}
	return c.Require(c.SchemaNamed(name), privilege.Usage)
}

// CheckRoutine implements plan.Catalog.
func (c *Catalog) CheckRoutine(oid types.OID) error {
	return c.Require(Get[*Routine](c, oid), privilege.Execute)
}

// CurrentRole returns the role whose rights the catalog checks.
func (c *Catalog) CurrentRole() types.OID { return c.role }

// As returns the catalog as a role sees it: the search path lacks the schemas that it may not use.
func (c *Catalog) As(role types.OID, searchPath []string) *Catalog {
	seen := c.Session.Catalog(c.view, searchPath)
	seen.role = role
	if !seen.IsSuperuser(role) {
		seen.searchPath = slices.DeleteFunc(slices.Clone(searchPath), func(name string) bool { return seen.CheckSchema(name) != nil })
	}
	return seen
}
