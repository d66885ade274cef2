package pgcatalog

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// privilegeKind is a kind of object that has privileges.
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
					r.stable(name, types.Bool, kind.check(name, len(role)), slices.Concat(role, []*types.Type{object}, column, []*types.Type{types.Text})...)
				}
			}
		}
	}
	r.stable("acldefault", types.ACLItem.Array, defaultACL, types.Char, types.Oid)
}

// check returns the function whose arguments are a role, if at is 1, then an object, perhaps a
// column, and a list of privileges.
func (k privilegeKind) check(name string, at int) body {
	return func(s *Snapshot, a arguments) (_ any, err error) {
		role, oid := s.catalog.CurrentRole(), types.OID(0)
		switch {
		case at == 0:
		case a.ArgTypes[0] == types.Oid:
			role = a.oid(0)
		case a.text(0) == "public":
			role = privilege.Public
		default:
			role, err = s.roleOID(a.text(0))
		}
		if a.ArgTypes[at] == types.Oid {
			oid = a.oid(at)
		} else if err == nil {
			oid, err = k.resolve(s, a.text(at))
		}
		if err != nil || !k.exists(s, oid) {
			return nil, err
		}
		columns, err := s.columnsAsked(name, oid, a, at+1)
		if err != nil || columns == nil {
			return nil, err
		}
		held := false
		for word := range strings.SplitSeq(a.text(len(a.Args)-1), ",") {
			asked, _, withOption := strings.Cut(strings.ToUpper(strings.TrimSpace(word)), " WITH ")
			if !slices.Contains(strings.Fields(k.privileges), asked) {
				return nil, pgerr.New(pgerr.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(word))
			}
			switch {
			case name != "pg_has_role":
				held = held || s.holds(role, oid, columns, privilege.Named(asked), withOption)
			case withOption:
				held = held || s.catalog.Administrator(role, oid, catalog.AnyMember) != 0
			default:
				held = held || s.catalog.Reaches(role, oid, roleLinks[asked])
			}
		}
		return held, nil
	}
}

var roleLinks = map[string]catalog.Link{"MEMBER": catalog.AnyMember, "USAGE": catalog.Inheriting, "SET": catalog.MaySet}

// columnsAsked returns the IDs of the columns that a question is about, or nil if there is no such column.
func (s *Snapshot) columnsAsked(name string, oid types.OID, a arguments, at int) ([]int, error) {
	ids := []int{}
	switch table, _ := s.relation(oid); {
	case name == "has_any_column_privilege":
		for _, column := range table.Columns {
			ids = append(ids, column.ID)
		}
	case name != "has_column_privilege":
	case a.ArgTypes[at] == types.Int2:
		return either(table.Column(int(a.int(at))) != nil, []int{int(a.int(at))}, nil), nil
	case table.ColumnNamed(a.text(at)) == nil:
		return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, a.text(at), table.Name)
	default:
		ids = append(ids, table.ColumnNamed(a.text(at)).ID)
	}
	return ids, nil
}

// holds reports whether a role has a privilege on an object, or on any of some columns of it.
func (s *Snapshot) holds(role, oid types.OID, columns []int, wanted privilege.Set, withOption bool) bool {
	o := s.catalog.Subject(&catalog.Rights{Object: oid})
	if s.catalog.IsSuperuser(role) {
		return true
	}
	if wanted == privilege.Usage && s.catalog.TypeByOID(oid) != nil {
		o = s.catalog.GuardOfType(oid)
	}
	if o == nil { // It is built in, or the type of a table's rows.
		readable := wanted == privilege.Select && (oid != classOID("pg_authid") || s.catalog.Reaches(role, catalog.ReadAllData, catalog.Inheriting))
		return !withOption && (readable || wanted&(privilege.Usage|privilege.Execute) != 0)
	}
	held, options := s.catalog.Held(role, o)
	for _, id := range columns {
		more, moreOptions := s.catalog.HeldOnColumn(role, o.(*catalog.Relation), id)
		held, options = held|more, options|moreOptions
	}
	return either(withOption, options, held)&wanted != 0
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
