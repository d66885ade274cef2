package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/password"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// rolesLock is held by whoever changes any role, since memberships must never form a circle.
var rolesLock = lock.Object{Name: "\x00roles"}

func roleLock(role types.OID) lock.Object { return lock.Object{ID: uint64(role), Name: "\x00role"} }

// keepRole keeps a role from being dropped before the transaction ends.
func (s *Command) keepRole(role types.OID) error {
	if role < catalog.FirstUserOID {
		return nil
	}
	if err := s.lock(roleLock(role), lock.AccessShare); err != nil {
		return err
	}
	if s.Catalog.Role(role) == nil {
		return pgerr.New(pgerr.UndefinedObject, "role %d was concurrently dropped", role)
	}
	return nil
}

func (s *Command) findRole(spec *pg.RoleSpec) (*catalog.Role, error) {
	var r *catalog.Role
	switch spec.Roletype {
	case pg.RoleSpecType_ROLESPEC_PUBLIC:
		return nil, catalog.NoRole("public")
	case pg.RoleSpecType_ROLESPEC_CSTRING:
		r = s.Catalog.RoleNamed(spec.Rolename)
	case pg.RoleSpecType_ROLESPEC_SESSION_USER:
		r = s.Catalog.Role(s.SessionRole)
	default:
		r = s.Catalog.Role(s.role())
	}
	if r == nil {
		return nil, catalog.NoRole(spec.Rolename)
	}
	return r, nil
}

func roleSpec(name string) *pg.RoleSpec {
	return &pg.RoleSpec{Roletype: pg.RoleSpecType_ROLESPEC_CSTRING, Rolename: name}
}

// ownRole returns the current role's attributes. A role that has been dropped has none.
func (s *Command) ownRole() *catalog.Role {
	if r := s.Catalog.Role(s.role()); r != nil {
		return r
	}
	return new(catalog.Role)
}

// openRole returns a copy of a role that is to be changed.
func (s *Command) openRole(spec *pg.RoleSpec) (*catalog.Role, error) {
	if err := s.lock(rolesLock, lock.AccessExclusive); err != nil {
		return nil, err
	}
	r, err := s.findRole(spec)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(r.Name, "pg_") {
		return nil, reservedRole(r.Name)
	}
	return r.Clone(), nil
}

func (s *Command) putRole(r *catalog.Role) {
	s.session().Put(s.Txn, r, false)
	s.refresh()
}

func reservedRole(name string) error {
	return pgerr.New(pgerr.ReservedName, `role name "%s" is reserved`, name)
}

func (s *Command) needRoleName(name string) error {
	if err := s.lock(rolesLock, lock.AccessExclusive); err != nil {
		return err
	}
	if strings.HasPrefix(name, "pg_") {
		return reservedRole(name)
	}
	if r := s.Catalog.RoleNamed(name); r != nil && r.Name == name {
		return pgerr.New(pgerr.DuplicateObject, `role "%s" already exists`, name)
	}
	return nil
}

// mayManage refuses unless the current role may alter, rename or drop another.
func (s *Command) mayManage(r *catalog.Role, verb string) error {
	if s.isSuperuser() ||
		!r.Superuser && s.ownRole().CreateRole && s.Catalog.Administrator(s.role(), r.OID, catalog.AnyMember) != 0 {
		return nil
	}
	return denied("permission denied to %s role", verb)
}

func createRole(s *Command, stmt *pg.CreateRoleStmt) error {
	if !s.isSuperuser() && !s.ownRole().CreateRole {
		return denied("permission denied to create role")
	}
	if err := s.needRoleName(stmt.Role); err != nil {
		return err
	}
	r := &catalog.Role{
		OID: s.session().NewOID(), Name: stmt.Role, Inherit: true, ConnectionLimit: -1,
		Login: stmt.StmtType == pg.RoleStmtType_ROLESTMT_USER,
	}
	options, err := setRoleOptions(s, r, stmt.Options)
	if err != nil {
		return err
	}
	s.putRole(r)
	if !s.isSuperuser() {
		creator := s.ownRole().Clone()
		creator.MemberOf = append(creator.MemberOf,
			catalog.Membership{OID: s.session().NewOID(), Role: r.OID, Grantor: catalog.Bootstrap, Admin: true})
		s.putRole(creator)
	}
	for _, group := range options["addroleto"].GetArg().GetList().GetItems() {
		if err := (joining{Command: s}).add(group.GetRoleSpec(), roleSpec(r.Name)); err != nil {
			return err
		}
	}
	for _, list := range []string{"rolemembers", "adminmembers"} {
		for _, member := range options[list].GetArg().GetList().GetItems() {
			j := joining{Command: s, options: map[string]bool{"admin": list == "adminmembers"}}
			if err := j.add(roleSpec(r.Name), member.GetRoleSpec()); err != nil {
				return err
			}
		}
	}
	return nil
}

func setRoleOptions(s *Command, r *catalog.Role, list []*pg.Node) (map[string]*pg.DefElem, error) {
	options, err := optionsByName(list)
	if err != nil {
		return nil, err
	}
	flagsOf := func(r *catalog.Role) map[string]*bool {
		return map[string]*bool{
			"superuser": &r.Superuser, "inherit": &r.Inherit, "createrole": &r.CreateRole, "createdb": &r.CreateDB,
			"canlogin": &r.Login, "isreplication": &r.Replication, "bypassrls": &r.BypassRLS,
		}
	}
	for name, option := range options {
		switch flag := flagsOf(r)[name]; {
		case flag != nil:
			on := option.Arg.GetBoolean().Boolval
			if on != *flag && name != "inherit" && name != "canlogin" && !s.isSuperuser() && !*flagsOf(s.ownRole())[name] {
				return nil, denied("permission denied to %s", strings.ToLower(s.tag))
			}
			*flag = on
		case name == "connectionlimit":
			r.ConnectionLimit = int(option.Arg.GetInteger().Ival)
			if r.ConnectionLimit < -1 {
				err = pgerr.New(pgerr.InvalidParameterValue, "invalid connection limit: %d", r.ConnectionLimit)
			}
		case name == "validUntil":
			value := vector.New(vector.Int)
			err = types.TimestampTZ.Codec.Parse(s.Context.Env, []byte(optionText(option)), types.NoMod, value)
			if err == nil {
				r.ValidUntil = &value.Ints[0]
			}
		case name == "password":
			err = setPassword(r, option.Arg.GetString_().GetSval())
		}
		if err != nil {
			return nil, err
		}
	}
	if r.OID == catalog.Bootstrap && (!r.Superuser || !r.Login || r.ValidUntil != nil) {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "postgres must stay a superuser that can log in")
	}
	return options, nil
}

func setPassword(r *catalog.Role, secret string) error {
	switch {
	case secret == "":
		r.Verifier = ""
		return nil
	case r.OID == catalog.Bootstrap:
		return pgerr.Unsupported("setting the password of postgres in SQL").WithHint("The server is given it when it starts.")
	case len(secret) == len("md5")+32 && strings.HasPrefix(secret, "md5"):
		return pgerr.Unsupported("an MD5 password")
	}
	verifier, isVerifier := password.ParseVerifier(secret)
	if !isVerifier {
		var err error
		verifier, err = password.NewVerifier(password.Prepare(secret), password.NewSalt())
		if err != nil {
			return err
		}
	}
	r.Verifier = verifier.String()
	return nil
}

func alterRole(s *Command, stmt *pg.AlterRoleStmt) error {
	var first *pg.DefElem
	if len(stmt.Options) == 1 {
		first = stmt.Options[0].GetDefElem()
	}
	if first.GetDefname() == "rolemembers" { // ALTER GROUP
		return joining{Command: s}.each(stmt.Action > 0, stmt.Role, first.Arg.GetList().Items)
	}
	r, err := s.openRole(stmt.Role)
	if err != nil {
		return err
	}
	if r.OID != s.role() || first.GetDefname() != "password" {
		if err := s.mayManage(r, "alter"); err != nil {
			return err
		}
	}
	if _, err := setRoleOptions(s, r, stmt.Options); err != nil {
		return err
	}
	s.putRole(r)
	return nil
}

func renameRole(s *Command, from, to string) error {
	r, err := s.openRole(roleSpec(from))
	switch {
	case err != nil:
		return err
	case r.OID == s.role() || r.OID == s.SessionRole || r.OID == catalog.Bootstrap:
		return pgerr.New(pgerr.FeatureNotSupported, "neither postgres nor the session's own role can be renamed")
	}
	if err := s.mayManage(r, "rename"); err != nil {
		return err
	}
	if err := s.needRoleName(to); err != nil {
		return err
	}
	r.Name = to
	s.putRole(r)
	return nil
}

func commentOnRole(s *Command, name, comment string) error {
	r, err := s.openRole(roleSpec(name))
	if err == nil {
		err = s.mayManage(r, "comment on")
	}
	if err == nil {
		r.Comment = comment
		s.putRole(r)
	}
	return err
}

func alterRoleSettings(s *Command, stmt *pg.AlterRoleSetStmt) error {
	if stmt.Role == nil && stmt.Database == "" {
		return pgerr.Unsupported("ALTER ROLE ALL SET for all databases")
	}
	if stmt.Role == nil {
		return alterDatabaseSettings(s, &pg.AlterDatabaseSetStmt{Dbname: stmt.Database, Setstmt: stmt.Setstmt})
	}
	r, err := s.openRole(stmt.Role)
	if err == nil && r.OID != s.role() {
		err = s.mayManage(r, "alter")
	}
	if err != nil {
		return err
	}
	var in types.OID
	if stmt.Database != "" {
		database := s.Catalog.DatabaseNamed(stmt.Database)
		if database == nil {
			return noDatabase(stmt.Database)
		}
		in = database.OID
	}
	if r.Settings == nil {
		r.Settings = map[types.OID][]string{}
	}
	r.Settings[in], err = changeSettings(s, r.Settings[in], stmt.Setstmt)
	if err == nil {
		s.putRole(r)
	}
	return err
}

func alterDatabaseSettings(s *Command, stmt *pg.AlterDatabaseSetStmt) error {
	database, err := openDatabase(s, stmt.Dbname)
	switch {
	case err != nil:
		return err
	case database == nil:
		return noDatabase(stmt.Dbname)
	}
	database.Settings, err = changeSettings(s, slices.Clone(database.Settings), stmt.Setstmt)
	if err == nil {
		s.session().Put(s.Txn, database, false)
	}
	return err
}

func dropRoles(s *Command, stmt *pg.DropRoleStmt) error {
	if !s.isSuperuser() && !s.ownRole().CreateRole {
		return denied("permission denied to drop role")
	}
	if err := s.lock(rolesLock, lock.AccessExclusive); err != nil {
		return err
	}
	for _, node := range stmt.Roles {
		if node.GetRoleSpec().Roletype != pg.RoleSpecType_ROLESPEC_CSTRING {
			return pgerr.New(pgerr.InvalidParameterValue, "cannot use special role specifier in DROP ROLE")
		}
		r, err := s.findRole(node.GetRoleSpec())
		if err != nil {
			err = s.orSkip(stmt.MissingOk, pgerr.From(err))
		} else {
			err = dropRole(s, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func dropRole(s *Command, r *catalog.Role) error {
	switch {
	case r.OID == s.role() || r.OID == s.SessionRole:
		return pgerr.New(pgerr.ObjectInUse, "current user cannot be dropped")
	case r.OID < catalog.FirstUserOID:
		return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop role %s because it is required by the database system", r.Name)
	}
	if err := s.mayManage(r, "drop"); err != nil {
		return err
	}
	if err := s.lock(roleLock(r.OID), lock.AccessExclusive); err != nil {
		return err
	}
	if uses := usesOfRole(s, r.OID); uses != nil {
		return pgerr.New(pgerr.DependentObjectsStillExist, `role "%s" cannot be dropped because some objects depend on it`, r.Name).
			WithDetail("%s", strings.Join(uses[:min(len(uses), 100)], "\n"))
	}
	isOf := func(m catalog.Membership) bool { return m.Role == r.OID }
	for _, member := range s.Catalog.Roles() {
		if slices.ContainsFunc(member.MemberOf, isOf) {
			member = member.Clone()
			member.MemberOf = slices.DeleteFunc(member.MemberOf, isOf)
			s.putRole(member)
		}
	}
	defer s.refresh()
	return s.session().Remove(s.Txn, s.wait(), r)
}

// usesOfRole describes all that needs a role, in any database.
func usesOfRole(s *Command, role types.OID) (uses []string) {
	for _, rights := range catalog.Dependents[*catalog.Rights](s.Catalog, role) {
		o := s.Catalog.Subject(rights)
		_, noun, name := catalog.ClassOf(o)
		uses = append(uses, map[bool]string{true: "owner of ", false: "privileges for "}[rights.Owner == role]+noun+" "+name)
	}
	for _, database := range s.Catalog.Databases() {
		names := func(rights *catalog.Rights) bool { return slices.Contains(rights.Uses(), role) }
		if database.OID != s.session().DatabaseOID() && slices.ContainsFunc(catalog.AllIn[*catalog.Rights](s.Catalog, database.OID), names) {
			uses = append(uses, "objects in database "+database.Name)
		}
	}
	for _, member := range s.Catalog.Roles() {
		if slices.ContainsFunc(member.MemberOf, func(m catalog.Membership) bool { return m.Grantor == role && m.Role != role }) {
			uses = append(uses, "privileges for a membership of role "+member.Name)
		}
	}
	return uses
}
