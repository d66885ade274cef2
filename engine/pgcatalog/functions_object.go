package pgcatalog

import (
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (r registry) addObjectFunctions() {
	oid, text := types.Oid, types.Text
	for _, class := range regTypes {
		r.stable("to_"+class.Name, class, toObject, text)
	}
	r.stable("to_regtypemod", types.Int4, func(s *Snapshot, a arguments) (any, error) {
		_, mod, err := s.resolveType(a.text(0))
		return unlessMissing(int(mod), err)
	}, text)
	r.stable("format_type", text, formatType, oid, types.Int4).CalledOnNull = true
	r.stable("oidvectortypes", text, oidVectorTypes, types.OidVector)
	r.stable("pg_get_userbyid", types.Name, func(s *Snapshot, a arguments) (any, error) {
		name, found := s.roleName(a.oid(0))
		return either(found, name, "unknown (OID="+decimal(a.int(0))+")"), nil
	}, oid)
	r.stable("pg_get_serial_sequence", text, serialSequence, text, text)
	r.stable("pg_tablespace_location", text, constant(""), oid)
	r.stable("pg_relation_is_publishable", types.Bool, constant(false), types.Regclass)

	r.stable("pg_table_is_visible", types.Bool, func(s *Snapshot, a arguments) (any, error) {
		r, index := s.relation(a.oid(0))
		if index != nil {
			return s.visible(r, index.Name), nil
		}
		return when(r != nil, r != nil && s.visible(r, r.Name)), nil
	}, oid)
	r.stable("pg_type_is_visible", types.Bool, typeIsVisible, oid)
	// All of these are in pg_catalog, which is always searched.
	for kind, class := range map[string]*types.Type{"operator": types.Regoper, "collation": types.Regcollation} {
		r.stable("pg_"+kind+"_is_visible", types.Bool, func(s *Snapshot, a arguments) (any, error) {
			_, found := s.ObjectName(class, a.oid(0))
			return when(found, true), nil
		}, oid)
	}
	r.stable("pg_opclass_is_visible", types.Bool, constant(true), oid)
	for _, kind := range []string{"conversion", "opfamily", "ts_config", "ts_dict", "ts_parser", "ts_template"} {
		r.stable("pg_"+kind+"_is_visible", types.Bool, constant(nil), oid) // There are none.
	}
	r.stable("pg_my_temp_schema", oid, func(s *Snapshot, _ arguments) (any, error) {
		own, _ := s.schemaOID(catalog.TempAlias)
		return own, nil
	})
	r.stable("pg_is_other_temp_schema", types.Bool, func(s *Snapshot, a arguments) (any, error) {
		schema := s.catalog.Schema(a.oid(0))
		return schema != nil && schema.Temporary && schema != s.catalog.SchemaNamed(catalog.TempAlias), nil
	}, oid)

	r.stable("obj_description", text, objectDescription, oid)
	r.stable("obj_description", text, objectDescription, oid, types.Name)
	r.stable("col_description", text, func(s *Snapshot, a arguments) (any, error) {
		if r := s.catalog.ByOID(a.oid(0)); r != nil && r.OID == a.oid(0) {
			if c := r.Column(int(a.int(1))); c != nil && c.Comment != "" {
				return c.Comment, nil
			}
		}
		return nil, nil
	}, oid, types.Int4)
	r.stable("shobj_description", text, func(s *Snapshot, a arguments) (any, error) {
		if role := s.catalog.Role(a.oid(0)); role != nil && a.text(1) == "pg_authid" {
			return when(role.Comment != "", role.Comment), nil
		}
		for _, d := range s.catalog.Databases() {
			if d.OID == a.oid(0) && a.text(1) == "pg_database" && d.Comment != "" {
				return d.Comment, nil
			}
		}
		return nil, nil
	}, oid, types.Name)

	r.set("pg_available_extensions", nil, listExtensions, types.Name, text, text).name("name", "default_version", "comment")
	r.set("pg_get_keywords", nil, listKeywords, text, types.Char, types.Bool, text, text).name("word", "catcode", "barelabel", "catdesc", "baredesc")
	r.set("pg_options_to_table", text.Array, optionsToTable, text, text).name("option_name", "option_value")
	r.Add(&function.Function{
		Name: "pg_get_sequence_data", Args: function.Args(types.Regclass), Result: types.Record, Volatility: function.Stable,
		Columns: []types.Field{
			{Name: "last_value", Type: types.Int8, Mod: types.NoMod},
			{Name: "is_called", Type: types.Bool, Mod: types.NoMod},
		},
		Set: systemSetKernel(func(s *Snapshot) function.SetKernel { return function.Yielding(s.sequenceData) }),
	})
	for _, t := range types.All() { // The fields of a record result cannot be polymorphic.
		if t.Elem != nil {
			r.set("_pg_expandarray", t, expandArray, t.Elem, types.Int4).name("x", "n")
		}
	}
}

// setFunction is a function that returns a set, whose columns are still to be named.
type setFunction struct{ *function.Function }

func (r registry) set(name string, arg *types.Type, produce func(*function.Call, int, *function.SetWriter) error, results ...*types.Type) setFunction {
	f := &function.Function{Name: name, Result: results[0], Volatility: function.Stable, Set: function.Yielding(produce)}
	if arg != nil {
		f.Args = function.Args(arg)
	}
	if len(results) > 1 {
		f.Result = types.Record
		for _, t := range results {
			f.Columns = append(f.Columns, types.Field{Type: t, Mod: types.NoMod})
		}
	}
	r.Add(f)
	return setFunction{f}
}

func (f setFunction) name(columns ...string) {
	for i, name := range columns {
		f.Columns[i].Name = name
	}
}

// unlessMissing turns the error that a name means nothing into NULL.
func unlessMissing(value any, err error) (any, error) {
	if err != nil && !pgerr.Is(err, pgerr.SyntaxError) && !pgerr.Is(err, pgerr.FeatureNotSupported) {
		return nil, nil
	}
	return value, err
}

func toObject(_ *Snapshot, a arguments) (any, error) {
	oid := vector.New(vector.Int)
	if err := a.Result.Codec.Parse(a.Env, a.Args[0].Bytes(a.row), types.NoMod, oid); err != nil {
		return unlessMissing(nil, err)
	}
	return oid.Ints[0], nil
}

func formatType(s *Snapshot, a arguments) (any, error) {
	if a.null(0) {
		return nil, nil
	}
	t := s.catalog.TypeByOID(a.oid(0))
	switch {
	case t == nil:
		return either(a.oid(0) == 0, "-", "???"), nil
	case a.null(1):
		return s.typeName(t), nil
	}
	return plan.TypeName(s.catalog, t, types.Mod(max(a.int(1), -1))), nil
}

// typeName names a type whose modifier is not known.
func (s *Snapshot) typeName(t *types.Type) string {
	if t == types.ByName(t.Name) {
		return t.SQLName
	}
	return plan.TypeName(s.catalog, t, types.NoMod)
}

func oidVectorTypes(s *Snapshot, a arguments) (any, error) {
	var array types.Array
	array.Unpack(types.Oid, a.Args[0].Bytes(a.row))
	var names []string
	for _, oid := range array.Elems.Ints {
		name, found := s.ObjectName(types.Regtype, types.OID(oid))
		names = append(names, either(found, name, "???"))
	}
	return strings.Join(names, ", "), nil
}

func serialSequence(s *Snapshot, a arguments) (any, error) {
	oid, err := s.relationArgument(a, 0)
	if err != nil {
		return nil, err
	}
	table, _ := s.relation(oid)
	column := table.ColumnNamed(a.text(1))
	if column == nil {
		return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, a.text(1), table.Name)
	}
	all := s.catalog.Relations()
	if i := slices.IndexFunc(all, func(r *catalog.Relation) bool {
		return r.Sequence != nil && r.Sequence.OwnerTable == oid && r.Sequence.OwnerColumn == column.ID
	}); i >= 0 {
		return qualify(s.schemaOf(all[i]), all[i].Name), nil
	}
	return nil, nil
}

func objectDescription(s *Snapshot, a arguments) (found any, _ error) {
	s.eachDescription(func(on description, text string) {
		if on.oid == a.oid(0) && on.column == 0 && (len(a.Args) == 1 || on.class == a.text(1)) {
			found = text
		}
	})
	return found, nil
}

// eachElement calls write for the elements of an array argument, each of which becomes a row.
func eachElement(c *function.Call, row int, w *function.SetWriter, write func(elems *vector.Vector, i int)) error {
	var array types.Array
	array.Unpack(c.ArgTypes[0].Elem, c.Args[0].Bytes(row))
	for i := range array.Elems.Len() {
		write(&array.Elems, i)
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

func optionsToTable(c *function.Call, row int, w *function.SetWriter) error {
	return eachElement(c, row, w, func(options *vector.Vector, i int) {
		name, value, valued := strings.Cut(options.Text(i), "=")
		w.Columns[0].AppendString(name)
		if valued {
			w.Columns[1].AppendString(value)
		} else {
			w.Columns[1].AppendNull()
		}
	})
}

func expandArray(c *function.Call, row int, w *function.SetWriter) error {
	return eachElement(c, row, w, func(elems *vector.Vector, i int) {
		w.Columns[0].AppendRow(elems, i)
		w.Columns[1].AppendInt(int64(i + 1))
	})
}

func (s *Snapshot) sequenceData(c *function.Call, row int, w *function.SetWriter) error {
	objects := s.catalog
	if r := objects.ByOID(types.OID(c.Args[0].Ints[row])); r != nil && r.Sequence != nil && s.may(r, privilege.Select) {
		position := objects.Session.Store().Position(&r.Sequence.Sequence)
		w.Columns[0].AppendInt(position.Last)
		w.Columns[1].AppendBool(position.Called)
	} else {
		w.Columns[0].AppendNull()
		w.Columns[1].AppendNull()
	}
	return w.EndRow()
}
