package pgcatalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// This file lists roles, and what they own and have been granted.

func (s *Snapshot) roleName(oid types.OID) (name string, found bool) {
	name = s.catalog.RoleName(oid)
	return name, name != ""
}

func (s *Snapshot) roleOID(name string) (types.OID, error) {
	if r := s.catalog.RoleNamed(name); r != nil {
		return r.OID, nil
	}
	return 0, catalog.NoRole(name)
}

func (s *Snapshot) owner(o catalog.Object) types.OID { return s.catalog.RightsOf(o).Owner }

func (s *Snapshot) ownerName(o catalog.Object) string { return s.catalog.RoleName(s.owner(o)) }

// ownerOf is owner for what may be built in.
func (s *Snapshot) ownerOf(oid types.OID) types.OID {
	if o := catalog.Get[catalog.Object](s.catalog, oid); o != nil && oid >= catalog.FirstUserOID {
		return s.owner(o)
	}
	return catalog.Bootstrap
}

// may reports whether the current role has any of some privileges on an object.
func (s *Snapshot) may(o catalog.Object, wanted privilege.Set) bool {
	return s.catalog.Require(o, wanted) == nil
}

// concerns reports whether information_schema shows a relation to the current role.
func (s *Snapshot) concerns(r *catalog.Relation) bool {
	return s.catalog.Owns(r) || s.catalog.HoldsOnColumns(s.catalog.CurrentRole(), r, privilege.OfTable, nil)
}

// aclItems returns an aclitem[], or nil for nil.
func (s *Snapshot) aclItems(grants privilege.List) any {
	name := func(role types.OID) string {
		text := s.catalog.RoleName(role)
		if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
			return text
		}
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	items := []string{}
	for _, g := range grants {
		items = append(items, name(g.Grantee)+"="+g.Privileges.Letters(g.Options)+"/"+name(g.Grantor))
	}
	return when(grants != nil, items)
}

func (s *Snapshot) acl(o catalog.Object) any { return s.aclItems(s.catalog.RightsOf(o).Grants) }

func validUntil(r *catalog.Role) any {
	if r.ValidUntil == nil {
		return nil
	}
	return *r.ValidUntil
}

func (s *Snapshot) roleRow(r *catalog.Role) row {
	return row{
		"oid": r.OID, "rolname": s.catalog.RoleName(r.OID), "rolsuper": r.Superuser, "rolinherit": r.Inherit,
		"rolcreaterole": r.CreateRole, "rolcreatedb": r.CreateDB, "rolcanlogin": r.Login, "rolreplication": r.Replication,
		"rolconnlimit": r.ConnectionLimit, "rolbypassrls": r.BypassRLS, "rolvaliduntil": validUntil(r),
	}
}

func (s *Snapshot) fillRoles(w *rowWriter) {
	for _, r := range s.catalog.Roles() {
		w.add(s.roleRow(r), row{"rolpassword": "********", "rolconfig": when(len(r.Settings[0]) > 0, r.Settings[0])})
	}
}

func (s *Snapshot) fillAuthentication(w *rowWriter) {
	for _, r := range s.catalog.Roles() {
		w.add(s.roleRow(r), row{"rolpassword": when(r.Verifier != "", r.Verifier)})
	}
}

func (s *Snapshot) fillUsers(w *rowWriter) {
	for _, r := range s.catalog.Roles() {
		if r.Login {
			w.add(row{
				"usename": s.catalog.RoleName(r.OID), "usesysid": r.OID, "usecreatedb": r.CreateDB, "usesuper": r.Superuser,
				"userepl": r.Replication, "usebypassrls": r.BypassRLS, "passwd": "********", "valuntil": validUntil(r),
				"useconfig": when(len(r.Settings[0]) > 0, r.Settings[0]),
			})
		}
	}
}

func (s *Snapshot) fillMemberships(w *rowWriter) {
	for _, r := range s.catalog.Roles() {
		for _, m := range r.MemberOf {
			w.add(row{
				"oid": m.OID, "roleid": m.Role, "member": r.OID, "grantor": m.Grantor,
				"admin_option": m.Admin, "inherit_option": m.Inherit, "set_option": m.Set,
			})
		}
	}
}

func (s *Snapshot) fillRoleSettings(w *rowWriter) {
	for _, d := range s.catalog.Databases() {
		if len(d.Settings) > 0 {
			w.add(row{"setdatabase": d.OID, "setconfig": d.Settings})
		}
	}
	for _, r := range s.catalog.Roles() {
		for _, database := range slices.Sorted(maps.Keys(r.Settings)) {
			if len(r.Settings[database]) > 0 && (database == 0 || s.databaseExists(database)) {
				w.add(row{"setdatabase": database, "setrole": r.OID, "setconfig": r.Settings[database]})
			}
		}
	}
}

func (s *Snapshot) fillDefaultGrants(w *rowWriter) {
	add := func(holder catalog.Object, schema types.OID) {
		for _, d := range s.catalog.RightsOf(holder).Defaults {
			w.add(row{
				"oid": d.OID, "defaclrole": d.Creator, "defaclnamespace": schema, "defaclobjtype": d.Class,
				"defaclacl": s.aclItems(d.Grants),
			})
		}
	}
	add(s.catalog.CurrentDatabase(), 0)
	for _, schema := range s.catalog.Schemas() {
		add(schema, schema.OID)
	}
}

func (s *Snapshot) standardPrivileges(w *rowWriter) {
	isMine := func(role types.OID) bool { return s.catalog.Reaches(s.catalog.CurrentRole(), role, catalog.Inheriting) }
	for r := range s.relations(plan.OrdinaryTable, plan.View) {
		for _, g := range s.catalog.GrantsOn(r) {
			if g.Grantee != privilege.Public && !isMine(g.Grantee) && !isMine(g.Grantor) {
				continue
			}
			for _, word := range (g.Privileges &^ privilege.Maintain).Words() {
				w.add(s.named("table", r, r.Name), row{
					"grantor": s.catalog.RoleName(g.Grantor), "privilege_type": word, "with_hierarchy": yesOrNo(word == "SELECT"),
					"grantee":      either(g.Grantee == privilege.Public, "PUBLIC", s.catalog.RoleName(g.Grantee)),
					"is_grantable": yesOrNo(g.Grantee == s.owner(r) || g.Options&privilege.Named(word) != 0),
				})
			}
		}
	}
}

// maySee reports whether the current role may know what a session is doing.
func (s *Snapshot) maySee(a Activity) bool {
	role := s.catalog.CurrentRole()
	return s.catalog.Reaches(role, a.Role, catalog.Inheriting) || s.catalog.Reaches(role, catalog.ReadAllStats, catalog.Inheriting)
}

func signal(terminate bool) body {
	return func(s *Snapshot, a arguments) (any, error) {
		id, c, role := uint32(a.int(0)), s.catalog, s.catalog.CurrentRole()
		for _, other := range s.session.Activities() {
			allowed := c.Reaches(role, other.Role, catalog.Inheriting) || c.Reaches(role, catalog.SignalBackend, catalog.Inheriting)
			if other.ID == id && (!allowed || c.IsSuperuser(other.Role) && !c.IsSuperuser(role)) {
				return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to %s", either(terminate, "terminate process", "cancel query"))
			}
		}
		return s.session.Signal(id, terminate), nil
	}
}
