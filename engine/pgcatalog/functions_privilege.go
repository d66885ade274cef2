package pgcatalog

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// privilegeKind is a kind of object that has privileges. The one role holds them all, so a
// question about them fails only if the object or the privilege does not exist.
type privilegeKind struct {
	privileges string
	// resolve finds an object by its name, and exists checks an OID.
	resolve func(s *Snapshot, name string) (types.OID, error)
	exists  func(s *Snapshot, oid types.OID) bool
}

func privilegesOf(class *types.Type, privileges string) privilegeKind {
	return privilegeKind{
		privileges,
		func(s *Snapshot, name string) (types.OID, error) {
			return s.ObjectOID(class, either(class == types.Regnamespace || class == types.Regrole, parser.QuoteIdent(name), name))
		},
		func(s *Snapshot, oid types.OID) bool {
			_, found := s.ObjectName(class, oid)
			return found
		},
	}
}

func (s *Snapshot) databaseOID(name string) (types.OID, error) {
	if d := s.catalog.DatabaseNamed(name); d != nil {
		return d.OID, nil
	}
	return 0, pgerr.New(pgerr.InvalidCatalogName, `database "%s" does not exist`, name)
}

func (s *Snapshot) databaseExists(oid types.OID) bool {
	return slices.ContainsFunc(s.catalog.Databases(), func(d *catalog.Database) bool { return d.OID == oid })
}

func (r registry) addPrivilegeFunctions() {
	columnPrivileges := privilegesOf(types.Regclass, "SELECT INSERT UPDATE REFERENCES")
	for name, kind := range map[string]privilegeKind{
		"has_table_privilege":      privilegesOf(types.Regclass, "SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES TRIGGER MAINTAIN"),
		"has_any_column_privilege": columnPrivileges,
		"has_column_privilege":     columnPrivileges,
		"has_sequence_privilege":   privilegesOf(types.Regclass, "USAGE SELECT UPDATE"),
		"has_schema_privilege":     privilegesOf(types.Regnamespace, "CREATE USAGE"),
		"has_type_privilege":       privilegesOf(types.Regtype, "USAGE"),
		"has_function_privilege":   privilegesOf(types.Regprocedure, "EXECUTE"),
		"has_database_privilege":   {"CREATE CONNECT TEMPORARY TEMP", (*Snapshot).databaseOID, (*Snapshot).databaseExists},
		"pg_has_role":              privilegesOf(types.Regrole, "MEMBER USAGE SET"),
	} {
		columns := [][]*types.Type{{}}
		if name == "has_column_privilege" {
			columns = [][]*types.Type{{types.Text}, {types.Int2}}
		}
		for _, role := range [][]*types.Type{{}, {types.Name}, {types.Oid}} {
			for _, object := range []*types.Type{either(name == "pg_has_role", types.Name, types.Text), types.Oid} {
				for _, column := range columns {
					r.stable(name, types.Bool, kind.check(len(role)), slices.Concat(role, []*types.Type{object}, column, []*types.Type{types.Text})...)
				}
			}
		}
	}
	r.stable("acldefault", types.ACLItem.Array, defaultACL, types.Char, types.Oid)
}

// check returns the function whose arguments are a role, if at is 1, then an object, perhaps a
// column, and a list of privileges.
func (k privilegeKind) check(at int) body {
	return func(s *Snapshot, a arguments) (_ any, err error) {
		if at > 0 && a.ArgTypes[0] == types.Name {
			if _, err := s.roleOID(a.text(0)); err != nil {
				return nil, err
			}
		}
		var oid types.OID
		if a.ArgTypes[at] == types.Oid {
			oid = a.oid(at)
		} else if oid, err = k.resolve(s, a.text(at)); err != nil {
			return nil, err
		}
		last := len(a.Args) - 1
		for word := range strings.SplitSeq(a.text(last), ",") {
			privilege, _, _ := strings.Cut(strings.ToUpper(strings.TrimSpace(word)), " WITH ")
			if !slices.Contains(strings.Fields(k.privileges), privilege) {
				return nil, pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(word))
			}
		}
		if !k.exists(s, oid) {
			return nil, nil
		}
		if last == at+1 {
			return true, nil
		}
		table, _ := s.relation(oid)
		if a.ArgTypes[at+1] == types.Int2 {
			return when(table.Column(int(a.int(at+1))) != nil, true), nil
		}
		if table.ColumnNamed(a.text(at+1)) == nil {
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, a.text(at+1), table.Name)
		}
		return true, nil
	}
}

// defaultPrivileges holds, by acldefault's letter for a kind of object, what everyone and what the owner may do.
var defaultPrivileges = map[string][2]string{
	"c": {"", ""}, "r": {"", "arwdDxtm"}, "s": {"", "rwU"}, "d": {"Tc", "CTc"}, "f": {"X", "X"}, "l": {"U", "U"}, "L": {"", "rw"},
	"n": {"", "UC"}, "p": {"", "sA"}, "t": {"", "C"}, "F": {"", "U"}, "S": {"", "U"}, "T": {"U", "U"},
}

func defaultACL(s *Snapshot, a arguments) (any, error) {
	privileges, known := defaultPrivileges[a.text(0)]
	if !known {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "unrecognized object type abbreviation: %s", a.text(0))
	}
	owner, found := s.ObjectName(types.Regrole, a.oid(1))
	owner = either(found, owner, decimal(a.int(1)))
	var items []string
	for i, grantee := range []string{"", owner} {
		if privileges[i] != "" {
			items = append(items, grantee+"="+privileges[i]+"/"+owner)
		}
	}
	return items, nil
}
