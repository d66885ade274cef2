package analyze

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// missingTypes are PostgreSQL's built-in types that Oriel lacks.
var missingTypes = strings.Fields(`xml inet cidr macaddr macaddr8 point line lseg box path polygon circle
	tsvector tsquery int4range int8range numrange tsrange tstzrange daterange int4multirange int8multirange
	nummultirange tsmultirange tstzmultirange datemultirange pg_lsn pg_snapshot txid_snapshot refcursor xid8`)

// ResolveType returns the type and modifier that a name spells.
func ResolveType(name *pg.TypeName) (t *types.Type, mod types.Mod, err error) {
	defer catch(&err)
	t, mod = resolveType(name)
	return t, mod, nil
}

func resolveType(name *pg.TypeName) (*types.Type, types.Mod) {
	path, at := parser.Names(name.Names), name.Location
	if name.Setof || name.PctType {
		panic(unsupported(at, "SETOF or %%TYPE in a type name"))
	}
	var t *types.Type
	if last, ok := builtinName(path); ok {
		if t = types.ByName(last); t == nil && slices.Contains(missingTypes, last) {
			panic(unsupported(at, "type %s", last))
		}
	}
	if t == nil {
		panic(failure(at, pgerr.UndefinedObject, `type "%s" does not exist`, strings.Join(path, ".")))
	}
	mod := resolveMod(t, name)
	if len(name.ArrayBounds) > 0 && t.Elem == nil {
		t = arrayOf(t, at)
	}
	return t, mod
}

// builtinName strips pg_catalog from a name; ok is false if it is in another schema.
func builtinName(path []string) (name string, ok bool) {
	return path[len(path)-1], len(path) == 1 || path[len(path)-2] == "pg_catalog"
}

func resolveMod(t *types.Type, name *pg.TypeName) types.Mod {
	if len(name.Typmods) == 0 {
		return types.NoMod
	}
	if t.Modifier == nil {
		panic(failure(name.Location, pgerr.SyntaxError, `type modifier is not allowed for type "%s"`, t.Name))
	}
	args := make([]int32, len(name.Typmods))
	for i, node := range name.Typmods {
		switch constant := node.GetAConst(); {
		case constant.GetIval() != nil:
			args[i] = constant.GetIval().Ival
		case constant != nil:
			text := constant.GetSval().GetSval() + constant.GetFval().GetFval()
			value, err := strconv.ParseInt(text, 10, 32)
			if err != nil {
				panic(failure(name.Location, pgerr.InvalidTextRepresentation, `invalid input syntax for type integer: "%s"`, text))
			}
			args[i] = int32(value)
		default:
			panic(failure(name.Location, pgerr.SyntaxError, "type modifiers must be simple constants or identifiers"))
		}
	}
	mod, err := t.Modifier.Pack(args)
	check(name.Location, err)
	return mod
}
