package pgcatalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// This file lists functions, procedures and aggregates. The built-in ones are described as if a user had made them.

var languageOIDs = map[plan.Language]types.OID{plan.Internal: 12, plan.SQL: 14, plan.PLpgSQL: 13682}

func (*Snapshot) fillLanguages(w *rowWriter) {
	for _, name := range []plan.Language{plan.Internal, plan.SQL, plan.PLpgSQL} {
		w.add(row{
			"oid": languageOIDs[name], "lanname": string(name), "lanowner": roleOID,
			"lanispl": name == plan.PLpgSQL, "lanpltrusted": name != plan.Internal,
		})
	}
}

func asRoutine(f *function.Function, oid types.OID) *catalog.Routine {
	r := &catalog.Routine{
		OID: oid, Schema: catalog.CatalogSchema, Name: f.Name, Result: f.Result.OID, ReturnsSet: f.Set != nil,
		Kind:     either(f.Aggregate != nil, catalog.Aggregate, either(f.IsWindow(), catalog.WindowFunction, catalog.Function)),
		Language: plan.Internal, Source: f.Name, Strict: !f.CalledOnNull,
		Volatility: letter("isv"[f.Volatility]), Parallel: either(f.Volatility == function.Volatile, "r", "s"),
	}
	r.SetDefaultEstimates()
	for i, t := range f.Args {
		param := catalog.Param{Mode: plan.In, TypeOID: t.OID}
		if f.Variadic && i == len(f.Args)-1 {
			param.Mode, param.TypeOID = plan.Variadic, cmp.Or(t.Array, t).OID
		}
		if i < len(f.ArgNames) {
			param.Name = f.ArgNames[i]
		}
		if n := i - (len(f.Args) - len(f.Defaults)); n >= 0 {
			param.Default = &plan.StoredSQL{Text: "'" + f.Defaults[n] + "'"}
		}
		r.Params = append(r.Params, param)
	}
	return r
}

// routine returns any routine but an operator, or nil.
func (s *Snapshot) routine(oid types.OID) *catalog.Routine {
	if f := routineByOID(oid); f != nil && !isOperator(f) {
		return asRoutine(f, oid)
	}
	return catalog.Get[*catalog.Routine](s.catalog, oid)
}

func (s *Snapshot) allRoutines() (list []*catalog.Routine) {
	for i, f := range routines() {
		if !isOperator(f) {
			list = append(list, asRoutine(f, firstRoutineOID+types.OID(i)))
		}
	}
	return append(list, catalog.All[*catalog.Routine](s.catalog)...)
}

func (s *Snapshot) fillProcedures(w *rowWriter) {
	fillNamedRoutines(w)
	for _, r := range s.allRoutines() {
		inputs := r.InputTypes()
		w.add(s.parameterColumns(r), row{
			"oid": r.OID, "proname": r.Name, "pronamespace": r.Schema, "proowner": s.owner(r), "proacl": s.acl(r),
			"prolang": languageOIDs[r.Language], "procost": r.Cost, "prorows": r.Rows, "prosrc": r.Source,
			"prokind": string(r.Kind), "proisstrict": r.Strict, "proretset": r.ReturnsSet, "prorettype": r.Result,
			"provolatile": r.Volatility, "proparallel": r.Parallel, "prosecdef": r.SecurityDefiner,
			"proleakproof": r.Leakproof, "pronargs": len(inputs), "proargtypes": inputs,
			"prosqlbody": nodeTree(r.Body), "proconfig": when(r.Settings != nil, r.Settings),
		})
	}
}

func (s *Snapshot) parameterColumns(r *catalog.Routine) row {
	var all []types.OID
	var names, modes []string
	var defaults []*plan.StoredSQL
	var variadic *types.Type
	for _, param := range r.Params {
		all, names, modes = append(all, param.TypeOID), append(names, param.Name), append(modes, string(param.Mode))
		if param.Default != nil {
			defaults = append(defaults, param.Default)
		}
		if param.Mode == plan.Variadic {
			t := s.catalog.TypeByOID(param.TypeOID)
			variadic = cmp.Or(t.Elem, either(t == types.AnyArray, types.AnyElement, t))
		}
	}
	hasModes := strings.Trim(strings.Join(modes, ""), string(plan.In)) != ""
	return row{
		"proallargtypes": when(hasModes, all), "proargmodes": when(hasModes, modes), "provariadic": variadic,
		"proargnames":     when(strings.Join(names, "") != "", names),
		"pronargdefaults": len(defaults), "proargdefaults": nodeTree(defaults...),
	}
}

// supportOID returns the OID of a function that an aggregate calls, which may be nil.
func (s *Snapshot) supportOID(support *plan.SupportFunction) types.OID {
	switch {
	case support == nil:
		return 0
	case support.OID != 0:
		return support.OID
	}
	return firstRoutineOID + types.OID(slices.Index(routines(), support.Resolve(s.catalog, Functions())))
}

func (s *Snapshot) fillAggregates(w *rowWriter) {
	for i, f := range routines() {
		if a := f.Aggregate; a != nil {
			w.add(row{
				"aggfnoid": firstRoutineOID + types.OID(i), "aggkind": either(a.Hypothetical, "h", either(a.WithinGroup, "o", "n")),
				"aggnumdirectargs": a.DirectArgs, "aggfinalmodify": "r", "aggmfinalmodify": "r",
			})
		}
	}
	for _, r := range catalog.All[*catalog.Routine](s.catalog) {
		if r.Kind == catalog.Aggregate {
			moving := cmp.Or(r.Moving, new(plan.AggregateMethod))
			w.add(s.methodColumns("agg", r.Plain), s.methodColumns("aggm", moving), row{
				"aggfnoid": r.OID, "aggkind": "n",
				"aggcombinefn": s.supportOID(r.Plain.Combine), "aggminvtransfn": s.supportOID(moving.Inverse),
			})
		}
	}
}

func (s *Snapshot) methodColumns(prefix string, m *plan.AggregateMethod) row {
	columns := row{
		prefix + "transfn": s.supportOID(m.Transition), prefix + "finalfn": s.supportOID(m.Final),
		prefix + "finalextra": m.FinalExtra, prefix + "finalmodify": cmp.Or(m.FinalModify, "r"),
		prefix + "transtype": m.StateType, prefix + "transspace": m.Space,
	}
	if m.Initial != nil {
		columns[prefix+"initval"] = *m.Initial
	}
	return columns
}

// specific names a routine as the standard's views do.
func (s *Snapshot) specific(r *catalog.Routine) row {
	return row{
		"specific_catalog": s.catalog.Database(), "specific_schema": s.catalog.Schema(r.Schema).Name,
		"specific_name": r.Name + "_" + decimal(int64(r.OID)),
	}
}

// standardType gives a type as the standard's views do, in the columns whose names start with prefix.
func (s *Snapshot) standardType(prefix string, oid types.OID) row {
	t := s.catalog.TypeByOID(oid)
	own := t.Schema != "" && t.Elem == nil
	return row{
		"data_type": either(own, "USER-DEFINED", dataType(t)), prefix + "udt_catalog": s.catalog.Database(),
		prefix + "udt_schema": cmp.Or(t.Schema, catalogSchema), prefix + "udt_name": t.Name,
	}
}

func (s *Snapshot) standardRoutines(w *rowWriter) {
	kinds := map[catalog.RoutineKind]any{catalog.Function: "FUNCTION", catalog.Procedure: "PROCEDURE"}
	for _, r := range s.allRoutines() {
		var result row
		if r.Kind != catalog.Procedure {
			result = s.standardType("type_", r.Result)
			result["is_null_call"], result["dtd_identifier"] = yesOrNo(r.Strict), "0"
		}
		w.add(s.specific(r), result, row{
			"routine_catalog": s.catalog.Database(), "routine_schema": s.catalog.Schema(r.Schema).Name,
			"routine_name": r.Name, "routine_type": kinds[r.Kind], "routine_definition": r.Source,
			"routine_body":      either(r.Language == plan.SQL, "SQL", "EXTERNAL"),
			"external_language": strings.ToUpper(string(r.Language)), "is_deterministic": yesOrNo(r.Volatility == "i"),
			"security_type":   either(r.SecurityDefiner, "DEFINER", "INVOKER"),
			"parameter_style": "GENERAL", "sql_data_access": "MODIFIES", "schema_level_routine": "YES",
		})
	}
}

func (s *Snapshot) standardParameters(w *rowWriter) {
	for _, r := range s.allRoutines() {
		for i, param := range r.Params {
			var value any
			if param.Default != nil {
				value = w.text(s.parameterDefault(param))
			}
			w.add(s.specific(r), s.standardType("", param.TypeOID), row{
				"ordinal_position": i + 1, "dtd_identifier": strconv.Itoa(i + 1), "is_result": "NO", "as_locator": "NO",
				"parameter_mode": clause(param.IsInput(), "IN") + clause(param.IsOutput(), "OUT"),
				"parameter_name": when(param.Name != "", param.Name), "parameter_default": value,
			})
		}
	}
}
