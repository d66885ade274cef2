package catalog

import (
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// The roles whose members may reach what is under --files.
const (
	ReadServerFiles  types.OID = 4569
	WriteServerFiles types.OID = 4570
)

// RequireFiles refuses unless a role has the privileges of one of those. action completes "permission denied to".
func (c *Catalog) RequireFiles(role, needed types.OID, action string) error {
	if c.IsSuperuser(role) || c.Reaches(role, needed, Inheriting) {
		return nil
	}
	return pgerr.New(pgerr.InsufficientPrivilege, "permission denied to %s", action).
		WithDetail(`Only roles with privileges of the "%s" role may %s.`, c.RoleName(needed), action)
}
