package analyze

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// missingTypes are PostgreSQL's built-in types that Oriel lacks.
var missingTypes = strings.Fields(`point line lseg box path polygon circle tsquery regconfig regdictionary
	pg_lsn pg_snapshot txid_snapshot xid8`)

// ResolveType returns the type and modifier that a name spells.
func (env *Environment) ResolveType(name *pg.TypeName) (t *types.Type, mod types.Mod, err error) {
	defer catch(&err)
	t, mod = env.newAnalyzer(nil).resolveType(name)
	return t, mod, nil
}

func (a *analyzer) resolveType(name *pg.TypeName) (*types.Type, types.Mod) {
	path, at := parser.Names(name.Names), name.Location
	if name.Setof || name.PctType {
		panic(unsupported(at, "SETOF or %%TYPE in a type name"))
	}
	schema, last := a.splitName(path, at)
	t := a.findType(schema, last)
	if t == nil {
		if _, builtin := builtinName(path); builtin && slices.Contains(missingTypes, last) {
			panic(unsupported(at, "type %s", last))
		}
		if schema != "" {
			a.checkSchema(schema, at)
		}
		written := strings.Join(path, ".") + strings.Repeat("[]", min(len(name.ArrayBounds), 1))
		panic(failure(at, pgerr.UndefinedObject, `type "%s" does not exist`, written))
	}
	a.bindType(schema, last, t)
	mod := resolveMod(t, name)
	if len(name.ArrayBounds) > 0 && !t.IsArray() {
		t = arrayOf(t, at)
	}
	return t, mod
}

// splitName takes apart the name of an object in a schema.
func (a *analyzer) splitName(path []string, at int32) (schema, name string) {
	switch len(path) {
	case 1:
		return "", path[0]
	case 2:
		a.checkUsage(path[0], at)
		return path[0], path[1]
	case 3:
		a.checkDatabase(path[0], path, at)
		a.checkUsage(path[1], at)
		return path[1], path[2]
	}
	panic(tooManyDots(path, at))
}

// findType returns the type of a name, or nil. In stored SQL the name means what it did when that was written.
func (a *analyzer) findType(schema, name string) *types.Type {
	if a.frozen == nil {
		return a.Catalog.Type(schema, name)
	}
	for _, bound := range a.frozen.Types {
		if bound.Schema == schema && bound.Name == name {
			return a.Catalog.TypeByOID(bound.OID)
		}
	}
	// Format 1 bound a row type as its relation.
	for _, bound := range a.frozen.Relations {
		if bound.Schema == schema && bound.Name == name && types.ByName(name) == nil {
			if t := a.Catalog.TypeByOID(bound.OID | plan.CompanionBit); t != nil {
				return t
			}
			return a.Catalog.Type(schema, name) // A system relation, whose name does not change.
		}
	}
	return types.ByName(name)
}

// bindType notes, for SQL that is being stored, what a name means.
func (a *analyzer) bindType(schema, name string, t *types.Type) {
	bound := plan.BoundType{Schema: schema, Name: name, OID: t.OID}
	if a.recording != nil && t != types.ByName(name) && !slices.Contains(a.recording.Types, bound) {
		a.recording.Types = append(a.recording.Types, bound)
	}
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
