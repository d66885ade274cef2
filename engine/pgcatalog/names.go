package pgcatalog

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// This file gives regclass and its relatives their meaning.

func qualify(schema, name string) string {
	return parser.QuoteIdent(schema) + "." + parser.QuoteIdent(name)
}

// schemaAlias returns the name of r's schema, which for the session's temporary one is pg_temp.
func (s *Snapshot) schemaAlias(r *catalog.Relation) string {
	return either(r.Temporary && !s.hidden(r), catalog.TempAlias, s.schemaOf(r))
}

// visible reports whether a name of r, or of one of its indexes, needs no schema.
func (s *Snapshot) visible(r *catalog.Relation, name string) bool {
	found, system := s.catalog.Find("", name)
	return found == r || system != nil && system.OID == r.OID
}

func (s *Snapshot) relationName(r *catalog.Relation, name string) string {
	if s.visible(r, name) {
		return parser.QuoteIdent(name)
	}
	return qualify(s.schemaOf(r), name)
}

// ObjectName implements types.ObjectNames.
func (s *Snapshot) ObjectName(class *types.Type, oid types.OID) (string, bool) {
	switch class {
	case types.Regclass:
		if r, index := s.relation(oid); index != nil {
			return s.relationName(r, index.Name), true
		} else if r != nil {
			return s.relationName(r, r.Name), true
		}
	case types.Regtype:
		if t := s.catalog.TypeByOID(oid); t != nil {
			return s.typeName(t), true
		}
	case types.Regnamespace:
		if schema := s.catalog.Schema(oid); schema != nil {
			return parser.QuoteIdent(schema.Name), true
		}
	case types.Regrole:
		name, found := s.roleName(oid)
		return parser.QuoteIdent(name), found
	case types.Regcollation:
		name, found := collationName(oid)
		return parser.QuoteIdent(name), found
	default:
		if f := routineByOID(oid); f != nil {
			return routineName(class, f), true
		}
		if r := catalog.Get[*catalog.Routine](s.catalog, oid); r != nil {
			return s.ownRoutineName(class, r), true
		}
		return namedRoutine(oid)
	}
	return "", false
}

func takesArguments(class *types.Type) bool {
	return class == types.Regprocedure || class == types.Regoperator
}

func routineName(class *types.Type, f *function.Function) string {
	name := either(isOperator(f), f.Name, parser.QuoteIdent(f.Name))
	if !takesArguments(class) {
		return clause(len(Functions().Overloads(f.Name)) > 1, catalogSchema+".") + name
	}
	var args []string
	if isOperator(f) && len(f.Args) == 1 {
		args = append(args, "NONE")
	}
	for _, t := range f.Args {
		args = append(args, t.SQLName)
	}
	return name + "(" + strings.Join(args, ",") + ")"
}

func (s *Snapshot) ownRoutineName(class *types.Type, r *catalog.Routine) string {
	switch {
	case takesArguments(class):
		return s.catalog.Signature(r)
	case len(Functions().Overloads(r.Name))+len(s.catalog.RoutinesNamed("", r.Name)) > 1:
		return qualify(s.catalog.Schema(r.Schema).Name, r.Name)
	}
	return s.catalog.RoutineName(r)
}

var errNameSyntax = pgerr.New(pgerr.InvalidName, "invalid name syntax")

// ObjectOID implements types.ObjectNames.
func (s *Snapshot) ObjectOID(class *types.Type, text string) (types.OID, error) {
	switch class {
	case types.Regtype:
		t, _, err := s.resolveType(text)
		return oidOf(t), err
	case types.Regproc, types.Regprocedure, types.Regoper, types.Regoperator:
		return s.routineOID(class, text)
	}
	schema, name, err := s.splitName(text)
	switch {
	case err != nil:
		return 0, err
	case class == types.Regclass:
		return s.relationOID(schema, name)
	case class == types.Regcollation:
		if oid, ok := collationNamed(name); ok && (schema == "" || schema == catalogSchema) {
			return oid, nil
		}
		return 0, pgerr.New(pgerr.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, name)
	case schema != "":
		return 0, errNameSyntax
	case class == types.Regnamespace:
		return s.schemaOID(name)
	}
	return s.roleOID(name)
}

func (s *Snapshot) schemaOID(name string) (types.OID, error) {
	if schema := s.catalog.SchemaNamed(name); schema != nil {
		return schema.OID, nil
	}
	return 0, pgerr.New(pgerr.InvalidSchemaName, `schema "%s" does not exist`, name)
}

func (s *Snapshot) splitName(text string) (schema, name string, err error) {
	parts, ok := types.SplitIdentifiers(text, '.')
	switch n := len(parts); {
	case !ok || n == 0:
		return "", "", errNameSyntax
	case n == 1:
		return "", parts[0], nil
	case n == 2 || n == 3 && parts[0] == s.catalog.Database():
		return parts[n-2], parts[n-1], nil
	case n == 3:
		return "", "", pgerr.New(pgerr.FeatureNotSupported, `cross-database references are not implemented: "%s"`, strings.Join(parts, "."))
	}
	return "", "", pgerr.New(pgerr.SyntaxError, "improper relation name (too many dotted names): %s", strings.Join(parts, "."))
}

func (s *Snapshot) relationOID(schema, name string) (types.OID, error) {
	switch r, system := s.catalog.Find(schema, name); {
	case system != nil:
		return system.OID, nil
	case r == nil:
		return 0, pgerr.New(pgerr.UndefinedTable, `relation "%s%s" does not exist`, clause(schema != "", schema+"."), name)
	case r.Name != name:
		return r.IndexNamed(name).OID, nil
	default:
		return r.OID, nil
	}
}

// relationArgument reads an argument that is a relation's OID, or its name as text.
func (s *Snapshot) relationArgument(a arguments, i int) (types.OID, error) {
	if a.ArgTypes[i] == types.Text {
		return s.ObjectOID(types.Regclass, a.text(i))
	}
	return a.oid(i), nil
}

// parseValue parses text that must be one expression and nothing more.
func parseValue(text string) (*pg.Node, bool) {
	list, err := parser.Parse("SELECT " + text)
	if err != nil || len(list) != 1 {
		return nil, false
	}
	query := list[0].Node.GetSelectStmt()
	if len(query.GetTargetList()) != 1 || query.TargetList[0].GetResTarget().Name != "" {
		return nil, false
	}
	bare := &pg.SelectStmt{TargetList: query.TargetList, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT, Op: pg.SetOperation_SETOP_NONE}
	return query.TargetList[0].GetResTarget().Val, proto.Equal(query, bare)
}

func (s *Snapshot) resolveType(text string) (*types.Type, types.Mod, error) {
	value, ok := parseValue("NULL::" + text)
	if !ok || value.GetTypeCast().GetArg().GetAConst() == nil {
		return nil, 0, pgerr.New(pgerr.SyntaxError, `invalid type name "%s"`, text)
	}
	t, mod, err := s.session.Planner().ResolveType(value.GetTypeCast().TypeName)
	if err != nil { // Its position is in the text made up here.
		return nil, 0, pgerr.New(pgerr.From(err).Code, "%s", err.Error())
	}
	return t, mod, nil
}

func (s *Snapshot) routineOID(class *types.Type, text string) (types.OID, error) {
	noun := either(class == types.Regproc || class == types.Regprocedure, "function", "operator")
	head, list, parenthesized := strings.Cut(text, "(")
	if takesArguments(class) && !parenthesized {
		return 0, pgerr.New(pgerr.InvalidTextRepresentation, "expected a left parenthesis")
	}
	schema, name, err := s.splitName(head)
	if err != nil {
		return 0, err
	}
	var args []*types.Type
	for word := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSpace(list), ")"), ",") {
		if word = strings.TrimSpace(word); word != "" && !strings.EqualFold(word, "none") {
			t, _, err := s.resolveType(word)
			if err != nil {
				return 0, err
			}
			args = append(args, t)
		}
	}
	var found []types.OID
	for i, f := range routines() {
		if f.Name == name && parenthesized == takesArguments(class) && (!parenthesized || slices.Equal(f.Args, args)) {
			found = append(found, firstRoutineOID+types.OID(i))
		}
	}
	if oid, known := namedRoutineOIDs()[name]; known && len(found) == 0 && !parenthesized {
		found = append(found, oid)
	}
	if schema != "" && schema != catalogSchema {
		found = nil
	}
	for _, r := range s.catalog.RoutinesNamed(schema, name) {
		matches := slices.EqualFunc(r.InputTypes(), args, func(oid types.OID, t *types.Type) bool { return oid == t.OID })
		if noun == "function" && (!parenthesized || matches) && (schema != "" || s.catalog.RoutineVisible(r)) {
			found = append(found, r.OID)
		}
	}
	switch {
	case len(found) == 0:
		return 0, pgerr.New(pgerr.UndefinedFunction, `%s "%s" does not exist`, noun, text)
	case len(found) > 1:
		return 0, pgerr.New(pgerr.AmbiguousFunction, `more than one %s named "%s"`, noun, text)
	}
	return found[0], nil
}
