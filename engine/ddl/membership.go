package ddl

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// joining is a GRANT or a REVOKE of roles.
type joining struct {
	*Command
	// options has those of admin, inherit and set that were given.
	options   map[string]bool
	grantedBy *pg.RoleSpec
	cascades  bool
}

func grantRoles(s *Command, stmt *pg.GrantRoleStmt) error {
	j := joining{s, map[string]bool{}, stmt.Grantor, stmt.Behavior == pg.DropBehavior_DROP_CASCADE}
	for _, node := range stmt.Opt {
		option := node.GetDefElem()
		if !slices.Contains([]string{"admin", "inherit", "set"}, option.Defname) {
			return pgerr.New(pgerr.SyntaxError, `unrecognized role option "%s"`, option.Defname).At(option.Location)
		}
		j.options[option.Defname] = option.Arg.GetBoolean().GetBoolval()
	}
	for _, node := range stmt.GrantedRoles {
		if node.GetAccessPriv().Cols != nil {
			return pgerr.New(pgerr.InvalidGrantOperation, "column names cannot be included in GRANT/REVOKE ROLE")
		}
		if err := j.each(stmt.IsGrant, roleSpec(node.GetAccessPriv().PrivName), stmt.GranteeRoles); err != nil {
			return err
		}
	}
	return nil
}

func (j joining) each(adds bool, group *pg.RoleSpec, members []*pg.Node) error {
	change := j.remove
	if adds {
		change = j.add
	}
	for _, member := range members {
		if err := change(group, member.GetRoleSpec()); err != nil {
			return err
		}
	}
	return nil
}

// open finds the two roles, and the one in whose name the change is made. The member is a copy.
func (j joining) open(groupSpec, memberSpec *pg.RoleSpec) (group, member *catalog.Role, grantor types.OID, err error) {
	err = j.lock(rolesLock, lock.AccessExclusive)
	if err == nil {
		group, err = j.findRole(groupSpec)
	}
	if err == nil {
		member, err = j.findRole(memberSpec)
	}
	if err != nil {
		return nil, nil, 0, err
	}
	refusal := denied(`permission denied to grant or revoke role "%s"`, group.Name)
	grantor = j.Catalog.Administrator(j.role(), group.OID, catalog.Inheriting)
	if grantor == 0 || group.Superuser && !j.isSuperuser() {
		return nil, nil, 0, refusal
	}
	if j.grantedBy != nil {
		named, err := j.findRole(j.grantedBy)
		if err != nil {
			return nil, nil, 0, err
		}
		grantor = named.OID
		if !j.Catalog.Reaches(j.role(), grantor, catalog.Inheriting) || grantor != catalog.Bootstrap && !administers(named, group.OID) {
			return nil, nil, 0, refusal
		}
	}
	return group, member.Clone(), grantor, nil
}

func administers(r *catalog.Role, group types.OID) bool {
	return slices.ContainsFunc(r.MemberOf, func(m catalog.Membership) bool { return m.Role == group && m.Admin })
}

func membershipIn(member *catalog.Role, group, grantor types.OID) int {
	return slices.IndexFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Role == group && m.Grantor == grantor })
}

func (j joining) setOptions(m *catalog.Membership) {
	for name, flag := range map[string]*bool{"admin": &m.Admin, "inherit": &m.Inherit, "set": &m.Set} {
		if value, given := j.options[name]; given {
			*flag = value
		}
	}
}

func (j joining) add(groupSpec, memberSpec *pg.RoleSpec) error {
	group, member, grantor, err := j.open(groupSpec, memberSpec)
	switch {
	case err != nil:
		return err
	case group.OID == catalog.DatabaseOwner || member.OID == catalog.DatabaseOwner:
		return pgerr.New(pgerr.FeatureNotSupported, `role "pg_database_owner" cannot have explicit members, or be one`)
	case slices.Contains(j.Catalog.Reach(group.OID, catalog.AnyMember), member.OID):
		return pgerr.New(pgerr.InvalidGrantOperation, `role "%s" is a member of role "%s"`, group.Name, member.Name)
	case grantor == member.OID && j.options["admin"]:
		return pgerr.New(pgerr.InvalidGrantOperation, "ADMIN option cannot be granted back to your own grantor")
	}
	i := membershipIn(member, group.OID, grantor)
	if i < 0 {
		i = len(member.MemberOf)
		member.MemberOf = append(member.MemberOf, catalog.Membership{
			OID: j.session().NewOID(), Role: group.OID, Grantor: grantor, Inherit: member.Inherit, Set: true,
		})
	}
	j.setOptions(&member.MemberOf[i])
	j.putRole(member)
	return j.revokeGrantsBy(member, group.OID)
}

func (j joining) remove(groupSpec, memberSpec *pg.RoleSpec) error {
	group, member, grantor, err := j.open(groupSpec, memberSpec)
	if err != nil {
		return err
	}
	switch i := membershipIn(member, group.OID, grantor); {
	case i < 0:
		j.notice(pgerr.Warning, `role "%s" has not been granted membership in role "%s" by role "%s"`,
			member.Name, group.Name, j.Catalog.RoleName(grantor))
		return nil
	case len(j.options) > 0:
		j.setOptions(&member.MemberOf[i])
	default:
		member.MemberOf = slices.Delete(member.MemberOf, i, i+1)
	}
	j.putRole(member)
	return j.revokeGrantsBy(member, group.OID)
}

// revokeGrantsBy takes back the memberships that a role has given, if it may no longer give them.
func (j joining) revokeGrantsBy(grantor *catalog.Role, group types.OID) error {
	if grantor.OID == catalog.Bootstrap || administers(grantor, group) {
		return nil
	}
	for _, listed := range j.Catalog.Roles() {
		member := j.Catalog.Role(listed.OID).Clone()
		i := membershipIn(member, group, grantor.OID)
		if i < 0 {
			continue
		}
		if !j.cascades {
			return pgerr.New(pgerr.DependentObjectsStillExist, "dependent privileges exist").WithHint("Use CASCADE to revoke them too.")
		}
		member.MemberOf = slices.Delete(member.MemberOf, i, i+1)
		j.putRole(member)
		if err := j.revokeGrantsBy(member, group); err != nil {
			return err
		}
	}
	return nil
}
