package ddl

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/pgerr"
)

func createRange(s *Command, stmt *pg.CreateRangeStmt) error {
	t, err := s.newType(stmt.TypeName, catalog.Range)
	if err != nil {
		return err
	}
	options, err := optionsByName(stmt.Params)
	if err != nil {
		return err
	}
	for _, node := range stmt.Params {
		switch option := node.GetDefElem(); option.Defname {
		case "subtype", "subtype_diff", "multirange_type_name":
			if option.Arg.GetTypeName() == nil {
				return pgerr.New(pgerr.SyntaxError, "argument of %s must be a name", option.Defname)
			}
		case "canonical", "collation", "subtype_opclass":
			return pgerr.Unsupported("a range type with %s", strings.ToUpper(option.Defname))
		default:
			return pgerr.New(pgerr.SyntaxError, `type attribute "%s" not recognized`, option.Defname)
		}
	}
	if options["subtype"] == nil {
		return pgerr.New(pgerr.SyntaxError, `type attribute "subtype" is required`)
	}
	if err := setSubtype(s, t, options["subtype"].Arg.GetTypeName()); err != nil {
		return err
	}
	if diff := options["subtype_diff"]; diff != nil {
		t.SubtypeDiff = lastName(diff.Arg.GetTypeName().Names)
		if !slices.Contains(catalog.SubtypeDiffs, t.SubtypeDiff) {
			return pgerr.Unsupported("a range type with the SUBTYPE_DIFF %s", t.SubtypeDiff)
		}
	}
	if name := options["multirange_type_name"]; name != nil {
		t.MultirangeSchema, t.MultirangeName, err = s.newTypeName(name.Arg.GetTypeName().Names)
	} else {
		t.MultirangeSchema, t.MultirangeName = t.Schema, multirangeName(t.Name)
		err = s.needTypeName(t.Schema, t.MultirangeName)
	}
	switch {
	case err != nil:
		return err
	case t.MultirangeSchema == t.Schema && t.MultirangeName == t.Name:
		return typeTaken(t.Name)
	case s.Catalog.Schema(t.MultirangeSchema).Temporary != s.Catalog.Schema(t.Schema).Temporary:
		return pgerr.Unsupported("a range type and its multirange type of which only one is temporary")
	}
	s.putType(t)
	return nil
}

func setSubtype(s *Command, t *catalog.Type, name *pg.TypeName) error {
	subtype, _, err := s.Planner.ResolveType(name)
	switch {
	case err != nil:
		return err
	case isPseudo(subtype):
		return pgerr.New(pgerr.DatatypeMismatch, "range subtype cannot be %s", subtype)
	case subtype.Unordered:
		return pgerr.New(pgerr.UndefinedObject, `data type %s has no default operator class for access method "btree"`,
			subtype).
			WithHint("You must specify an operator class for the range type or define a default operator class for the subtype.")
	case subtype.Collatable() && !cmp.Or(subtype.Collation, s.Catalog.Collation()).OrdersByBytes():
		return pgerr.Unsupported("a range of text under a collation that does not order by bytes")
	}
	t.Base = subtype.OID
	return s.useType(subtype, t.Schema)
}

func multirangeName(rangeName string) string {
	const suffix = "_multirange"
	if strings.Contains(rangeName, "range") {
		return clip(strings.Replace(rangeName, "range", "multirange", 1), longestName)
	}
	return clip(rangeName, longestName-len(suffix)) + suffix
}
