package pgcatalog

import (
	"strconv"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/planner/deparse"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (r registry) addRoutineFunctions() {
	add := func(name string, result *types.Type, describe func(*Snapshot, *catalog.Routine) (any, error)) {
		r.stable(name, result, func(s *Snapshot, a arguments) (any, error) {
			if routine := s.routine(a.oid(0)); routine != nil {
				return describe(s, routine)
			}
			return nil, nil
		}, types.Oid)
	}
	add("pg_get_function_arguments", types.Text, func(s *Snapshot, r *catalog.Routine) (any, error) {
		return s.parameterList(r, true)
	})
	add("pg_get_function_identity_arguments", types.Text, func(s *Snapshot, r *catalog.Routine) (any, error) {
		return s.parameterList(r, false)
	})
	add("pg_get_function_result", types.Text, func(s *Snapshot, r *catalog.Routine) (any, error) {
		return when(r.Kind != catalog.Procedure, s.resultClause(r)), nil
	})
	add("pg_get_function_sqlbody", types.Text, func(s *Snapshot, r *catalog.Routine) (any, error) {
		if r.Body == nil {
			return nil, nil
		}
		return deparse.Body(s.session.Planner(), s.catalog.DescribeRoutine(r))
	})
	add("pg_get_functiondef", types.Text, (*Snapshot).routineDefinition)
	add("pg_function_is_visible", types.Bool, func(s *Snapshot, r *catalog.Routine) (any, error) {
		return r.Schema == catalog.CatalogSchema || s.catalog.RoutineVisible(r), nil
	})
}

var modeWords = map[plan.ParamMode]string{plan.Out: "OUT ", plan.InOut: "INOUT ", plan.Variadic: "VARIADIC "}

func (s *Snapshot) nameAndType(param catalog.Param) string {
	return clause(param.Name != "", parser.QuoteIdent(param.Name)+" ") + s.typeName(s.catalog.TypeByOID(param.TypeOID))
}

func (s *Snapshot) parameterDefault(param catalog.Param) (string, error) {
	return deparse.Default(s.session.Planner(), param.Default, s.catalog.TypeByOID(param.TypeOID))
}

func (s *Snapshot) parameterList(r *catalog.Routine, withDefaults bool) (string, error) {
	var list []string
	for _, param := range r.Params {
		if param.Mode == plan.TableOutput {
			continue
		}
		text := modeWords[param.Mode] + clause(param.Mode == plan.In && r.Kind == catalog.Procedure, "IN ") + s.nameAndType(param)
		if param.Default != nil && withDefaults {
			value, err := s.parameterDefault(param)
			if err != nil {
				return "", err
			}
			text += " DEFAULT " + value
		}
		list = append(list, text)
	}
	return strings.Join(list, ", "), nil
}

func (s *Snapshot) resultClause(r *catalog.Routine) string {
	var columns []string
	for _, param := range r.Params {
		if param.Mode == plan.TableOutput {
			columns = append(columns, s.nameAndType(param))
		}
	}
	if columns != nil {
		return "TABLE(" + strings.Join(columns, ", ") + ")"
	}
	return clause(r.ReturnsSet, "SETOF ") + s.typeName(s.catalog.TypeByOID(r.Result))
}

func (s *Snapshot) routineDefinition(r *catalog.Routine) (any, error) {
	if r.Kind == catalog.Aggregate {
		return nil, pgerr.New(pgerr.WrongObjectType, `"%s" is an aggregate function`, r.Name)
	}
	params, err := s.parameterList(r, true)
	if err != nil {
		return nil, err
	}
	noun := either(r.Kind == catalog.Procedure, "procedure", "function")
	schema := either(r.Temporary, catalog.TempAlias, s.catalog.Schema(r.Schema).Name)
	head := "CREATE OR REPLACE " + strings.ToUpper(noun) + " " + qualify(schema, r.Name) + "(" + params + ")\n" +
		clause(r.Kind != catalog.Procedure, " RETURNS "+s.resultClause(r)+"\n") +
		" LANGUAGE " + string(r.Language) + "\n" + routineOptions(r)
	if r.Body != nil {
		body, err := deparse.Body(s.session.Planner(), s.catalog.DescribeRoutine(r))
		return head + body + "\n", err
	}
	quote := "$" + noun
	for strings.Contains(r.Source, quote) {
		quote += "x"
	}
	return head + "AS " + quote + "$" + r.Source + quote + "$\n", nil
}

// routineOptions returns the lines that give what differs from the defaults.
func routineOptions(r *catalog.Routine) string {
	usual := catalog.Routine{Language: r.Language, ReturnsSet: r.ReturnsSet}
	usual.SetDefaultEstimates()
	number := func(n float64) string { return strconv.FormatFloat(n, 'g', 6, 32) }
	text := clause(r.Kind == catalog.WindowFunction, " WINDOW") +
		map[string]string{"i": " IMMUTABLE", "s": " STABLE"}[r.Volatility] +
		map[string]string{"s": " PARALLEL SAFE", "r": " PARALLEL RESTRICTED"}[r.Parallel] +
		clause(r.Strict, " STRICT") + clause(r.SecurityDefiner, " SECURITY DEFINER") + clause(r.Leakproof, " LEAKPROOF") +
		clause(r.Cost != usual.Cost, " COST "+number(r.Cost)) + clause(r.Rows != usual.Rows, " ROWS "+number(r.Rows))
	text += clause(text != "", "\n")
	for _, setting := range r.Settings {
		name, value, _ := strings.Cut(setting, "=")
		values := []string{value}
		if p, err := settings.Lookup(name); err == nil && p.Name == "search_path" {
			values, _ = types.SplitIdentifiers(value, ',')
		}
		for i, each := range values {
			values[i] = "'" + strings.ReplaceAll(each, "'", "''") + "'"
		}
		text += " SET " + parser.QuoteIdent(name) + " TO " + either(len(values) == 0, "''", strings.Join(values, ", ")) + "\n"
	}
	return text
}
