package catalog

import (
	"encoding/json"
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// The roles that always exist. Their OIDs are PostgreSQL's.
const (
	// Bootstrap is postgres. It owns all that has no other owner.
	Bootstrap       types.OID = 10
	Monitor         types.OID = 3373
	ReadAllSettings types.OID = 3374
	ReadAllStats    types.OID = 3375
	SignalBackend   types.OID = 4200
	DatabaseOwner   types.OID = 6171
	ReadAllData     types.OID = 6181
	WriteAllData    types.OID = 6182
	Maintainer      types.OID = 6337
)

// Role is a user or a group.
type Role struct {
	OID     types.OID `json:"oid"`
	Name    string    `json:"name"`
	Comment string    `json:"comment,omitempty"`

	Superuser  bool `json:"superuser,omitempty"`
	Inherit    bool `json:"inherit,omitempty"`
	CreateRole bool `json:"createRole,omitempty"`
	CreateDB   bool `json:"createDB,omitempty"`
	Login      bool `json:"login,omitempty"`
	// Replication and BypassRLS allow things that Oriel does not have.
	Replication bool `json:"replication,omitempty"`
	BypassRLS   bool `json:"bypassRLS,omitempty"`
	// ConnectionLimit is -1 for none.
	ConnectionLimit int `json:"connectionLimit"`
	// Verifier checks the role's password, until the timestamp ValidUntil if that is set.
	Verifier   string `json:"verifier,omitempty"`
	ValidUntil *int64 `json:"validUntil,omitempty"`

	MemberOf []Membership `json:"memberOf,omitempty"`
	// Settings has name=value for the start of a session, by database, and under 0 for all.
	Settings map[types.OID][]string `json:"settings,omitempty"`
}

// Membership is a row of pg_auth_members.
type Membership struct {
	OID     types.OID `json:"oid"`
	Role    types.OID `json:"role"`
	Grantor types.OID `json:"grantor"`
	Admin   bool      `json:"admin,omitempty"`
	Inherit bool      `json:"inherit,omitempty"`
	Set     bool      `json:"set,omitempty"`
}

func predefined(oid types.OID, name string, memberOf ...types.OID) *Role {
	r := &Role{OID: oid, Name: name, Inherit: true, ConnectionLimit: -1}
	for _, group := range memberOf {
		r.MemberOf = append(r.MemberOf, Membership{OID: group + 7000, Role: group, Grantor: Bootstrap, Inherit: true, Set: true})
	}
	return r
}

// predefinedRoles have no entries, until one is changed.
var predefinedRoles = []*Role{
	{
		OID: Bootstrap, Name: "postgres", Superuser: true, Inherit: true, CreateRole: true, CreateDB: true, Login: true,
		Replication: true, BypassRLS: true, ConnectionLimit: -1,
	},
	predefined(Monitor, "pg_monitor", ReadAllSettings, ReadAllStats),
	predefined(ReadAllSettings, "pg_read_all_settings"), predefined(ReadAllStats, "pg_read_all_stats"),
	predefined(SignalBackend, "pg_signal_backend"), predefined(DatabaseOwner, "pg_database_owner"),
	predefined(ReadAllData, "pg_read_all_data"), predefined(WriteAllData, "pg_write_all_data"),
	predefined(Maintainer, "pg_maintain"),
	predefined(ReadServerFiles, "pg_read_server_files"), predefined(WriteServerFiles, "pg_write_server_files"),
}

// ID implements Object.
func (r *Role) ID() types.OID { return r.OID }

// Names implements Object.
func (r *Role) Names() []Name { return []Name{{Space: RoleNames, Text: r.Name}} }

// Uses implements Object.
func (r *Role) Uses() []types.OID { return nil }

func (r *Role) storeIn(entry *record) { entry.In, entry.Role = 0, r }

// Clone returns a copy that can be changed, and then put.
func (r *Role) Clone() *Role { return deepCopy(r) }

func deepCopy[T any](value *T) *T {
	clone := new(T)
	if err := json.Unmarshal(encode(value), clone); err != nil {
		panic(err)
	}
	return clone
}

// Role returns a role, or nil.
func (c *Catalog) Role(oid types.OID) *Role {
	if stored := Get[*Role](c, oid); stored != nil {
		return stored
	}
	for _, r := range predefinedRoles {
		if r.OID == oid {
			return r
		}
	}
	return nil
}

// RoleNamed returns a role, or nil.
func (c *Catalog) RoleNamed(name string) *Role {
	for _, r := range predefinedRoles {
		if r.Name == name {
			return c.Role(r.OID)
		}
	}
	stored := FirstNamed[*Role](c, Name{Space: RoleNames, Text: name})
	if stored == nil && name != "" && name == c.Session.Alias {
		return c.Role(Bootstrap)
	}
	return stored
}

// NoRole is the error for a name that RoleNamed does not find.
func NoRole(name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, `role "%s" does not exist`, name)
}

// Roles returns all roles.
func (c *Catalog) Roles() (list []*Role) {
	for _, r := range predefinedRoles {
		list = append(list, c.Role(r.OID))
	}
	for _, r := range AllIn[*Role](c, 0) {
		if r.OID >= FirstUserOID {
			list = append(list, r)
		}
	}
	return list
}

// RoleName returns the name by which the session knows a role, or "".
func (c *Catalog) RoleName(oid types.OID) string {
	switch r := c.Role(oid); {
	case r == nil:
		return ""
	case oid == Bootstrap && c.RoleNamed(c.Session.Alias) == r:
		return c.Session.Alias
	default:
		return r.Name
	}
}

// IsSuperuser reports whether a role passes all checks.
func (c *Catalog) IsSuperuser(role types.OID) bool {
	if role == Bootstrap {
		return true
	}
	r := c.Role(role)
	return r != nil && r.Superuser
}

// Link says which memberships count.
type Link func(Membership) bool

// The links.
var (
	AnyMember  Link = func(Membership) bool { return true }
	Inheriting Link = func(m Membership) bool { return m.Inherit }
	MaySet     Link = func(m Membership) bool { return m.Set }
)

// Reach returns a role, and all those to which a chain of links leads from it.
func (c *Catalog) Reach(role types.OID, counts Link) []types.OID {
	reached := []types.OID{role}
	databaseOwner := c.RightsOf(c.CurrentDatabase()).Owner
	for i := 0; i < len(reached); i++ {
		r := c.Role(reached[i])
		if r == nil {
			continue
		}
		for _, m := range r.MemberOf {
			if counts(m) && !slices.Contains(reached, m.Role) {
				reached = append(reached, m.Role)
			}
		}
		if r.OID == databaseOwner && !slices.Contains(reached, DatabaseOwner) {
			reached = append(reached, DatabaseOwner)
		}
	}
	return reached
}

// Reaches reports whether a role is a superuser, or has another in its Reach.
func (c *Catalog) Reaches(role, other types.OID, counts Link) bool {
	return c.IsSuperuser(role) || slices.Contains(c.Reach(role, counts), other)
}

// Administrator returns the role through which a role has the ADMIN option on another, or 0.
func (c *Catalog) Administrator(role, of types.OID, counts Link) types.OID {
	if c.IsSuperuser(role) {
		return Bootstrap
	}
	for _, oid := range c.Reach(role, counts) {
		r := c.Role(oid)
		if r != nil && slices.ContainsFunc(r.MemberOf, func(m Membership) bool { return m.Role == of && m.Admin }) {
			return oid
		}
	}
	return 0
}
