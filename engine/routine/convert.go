package routine

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

type conversion struct {
	from, to *types.Type
	mod      types.Mod
}

// convert returns values as another type, valid until the next such conversion.
func (f *frame) convert(values *vector.Vector, from, to valueType) (*vector.Vector, error) {
	if from.Type == to.Type && (to.mod == types.NoMod || to.mod == from.mod) {
		return values, nil
	}
	if from.isRow() && to.isRow() && to.Base == nil {
		return f.convertRows(values, from, to)
	}
	f.refresh()
	key := conversion{from.Type, to.Type, to.mod}
	program := f.converters[key]
	if program == nil {
		in := &plan.Column{Of: from.Type, Mod: types.NoMod}
		e, err := f.host.Planner().Convert(in, to.Type, to.mod)
		if err != nil {
			return nil, err
		}
		if f.converters == nil {
			f.converters = map[conversion]*eval.Program{}
		}
		program = eval.Compile(f.context, []*plan.Column{in}, e)
		f.converters[key] = program
	}
	results, err := program.Eval(&vector.Batch{Columns: []*vector.Vector{values}, Rows: values.Len()})
	return results[0], err
}

// convertRows converts field by field. A field that the source lacks is NULL.
func (f *frame) convertRows(values *vector.Vector, from, to valueType) (*vector.Vector, error) {
	out := vector.New(vector.Bytes)
	for row := range values.Len() {
		if values.IsNull(row) {
			out.AppendNull()
			continue
		}
		fields, columns := unpack(from, values, row)
		if err := f.appendRow(out, to, fields, columns, 0); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// unpack returns the fields of a row value, each as a column of one row.
func unpack(t valueType, value *vector.Vector, row int) ([]types.Field, []*vector.Vector) {
	var record types.Row
	var columns []*vector.Vector
	if value.IsNull(row) {
		for _, field := range t.fields {
			columns = append(columns, vector.OfNulls(field.Type.Kind, 1))
		}
		return t.fields, columns
	}
	record.Unpack(t.Underlying(), value.Bytes(row))
	for i := range record.Values {
		columns = append(columns, &record.Values[i])
		if t.Type == types.Record {
			record.Fields[i].Mod = types.NoMod
		}
	}
	return record.Fields, columns
}

// appendRow appends one row of some columns to out, as a value of a row type. A record whose fields are
// not known takes those of the columns.
func (f *frame) appendRow(out *vector.Vector, to valueType, fields []types.Field, columns []*vector.Vector, row int) error {
	wanted := to.fields
	if to.Type == types.Record && wanted == nil {
		wanted = fields
	}
	packed := out.BeginBytes()
	for i, field := range wanted {
		value, at := vector.OfNulls(field.Type.Kind, 0), 0
		switch {
		case i >= len(fields):
			value.AppendNull()
		case fields[i].Type == field.Type && (field.Mod == types.NoMod || field.Mod == fields[i].Mod):
			value, at = columns[i], row
		default:
			var err error
			value, err = f.convert(columns[i].Slice(row, row+1), typeOfField(fields[i]), typeOfField(field))
			if err != nil {
				return err
			}
		}
		packed = to.Underlying().PackField(packed, field, value, at)
	}
	out.EndBytes(packed)
	return nil
}

// store gives a target the value in a vector of one row.
func (f *frame) store(target plpgsql.Target, value *vector.Vector, from valueType) error {
	v := target.Variable
	if target.Field != "" {
		return f.storeField(target, value, from)
	}
	switch declared := f.slots[v.Slot]; {
	case declared.Type == nil:
		f.held[v.Slot] = from
	case declared.Type != types.Record:
		var err error
		value, err = f.convert(value, from, declared)
		if err != nil {
			return err
		}
	case from.isRow():
		f.held[v.Slot] = shapeOf(plain(from.Underlying()), value, 0)
	case value.IsNull(0):
		value, f.held[v.Slot] = vector.OfNulls(vector.Bytes, 1), declared
	default:
		return pgerr.New(pgerr.DatatypeMismatch, "cannot assign non-composite value to a record variable")
	}
	if v.NotNull && value.IsNull(0) {
		return pgerr.New(pgerr.NullValueNotAllowed, `null value cannot be assigned to variable "%s" declared NOT NULL`, v.Name)
	}
	f.put(v.Slot, value, 0)
	return nil
}

func errUnassigned(v *plpgsql.Variable) error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `record "%s" is not assigned yet`, v.Name).
		WithDetail("The tuple structure of a not-yet-assigned record is indeterminate.")
}

// fieldOf finds a field of a variable that holds a value of some type.
func fieldOf(v *plpgsql.Variable, t valueType, name string) (int, error) {
	i := slices.IndexFunc(t.fields, func(field types.Field) bool { return field.Name == name })
	switch {
	case t.Type == types.Record && t.fields == nil:
		return 0, errUnassigned(v)
	case i < 0:
		return 0, pgerr.New(pgerr.UndefinedColumn, `record "%s" has no field "%s"`, v.Name, name)
	}
	return i, nil
}

func (f *frame) storeField(target plpgsql.Target, value *vector.Vector, from valueType) error {
	slot := target.Variable.Slot
	whole := f.held[slot]
	i, err := fieldOf(target.Variable, whole, target.Field)
	if err != nil {
		return err
	}
	_, columns := unpack(whole, f.row.Columns[slot], 0)
	columns[i], err = f.convert(value, from, typeOfField(whole.fields[i]))
	if err != nil {
		return err
	}
	return f.putRow(slot, whole, whole.fields, columns, 0)
}

// putRow sets a variable to one row of some columns, as a value of a row type.
func (f *frame) putRow(slot int, to valueType, fields []types.Field, columns []*vector.Vector, row int) error {
	value := f.spare[slot]
	value.Reset()
	value.Kind = vector.Bytes
	if err := f.appendRow(value, to, fields, columns, row); err != nil {
		return err
	}
	if to.Base != nil {
		if _, err := f.convert(value, plain(to.Underlying()), to); err != nil {
			return err
		}
	}
	f.spare[slot], f.row.Columns[slot] = f.row.Columns[slot], value
	f.held[slot] = to
	return nil
}

// storeRow gives targets one row of a result, or NULLs if rows is nil.
func (f *frame) storeRow(targets []plpgsql.Target, fields []types.Field, rows *vector.Batch, row int) error {
	if rows == nil {
		rows, row = &vector.Batch{Rows: 1}, 0
		for _, field := range fields {
			rows.Columns = append(rows.Columns, vector.OfNulls(field.Type.Kind, 1))
		}
	}
	slot := targets[0].Variable.Slot
	if to := f.slots[slot]; len(targets) == 1 && targets[0].Field == "" && to.isRow() {
		if to.Type == types.Record {
			to.fields = fields
		}
		return f.putRow(slot, to, fields, rows.Columns, row)
	}
	var one vector.Vector
	for i, target := range targets {
		value, t := vector.OfNulls(vector.Bytes, 1), plain(types.Text)
		if i < len(fields) {
			one.View(rows.Columns[i], row, row+1)
			value, t = &one, typeOfField(fields[i])
		}
		if err := f.store(target, value, t); err != nil {
			return err
		}
	}
	return nil
}

// matchFields demands that rows have just the types of the result's fields.
func matchFields(returned, expected []types.Field, complaint string) error {
	mismatch := pgerr.New(pgerr.DatatypeMismatch, "%s", complaint)
	for i := range min(len(returned), len(expected)) {
		got, want := returned[i], expected[i]
		if got.Type.OID != want.Type.OID {
			return mismatch.WithDetail(`Returned type %s does not match expected type %s in column "%s" (position %d).`,
				got.Type.NameWith(got.Mod), want.Type.NameWith(want.Mod), want.Name, i+1)
		}
	}
	if len(returned) != len(expected) {
		return mismatch.WithDetail("Number of returned columns (%d) does not match expected column count (%d).",
			len(returned), len(expected))
	}
	return nil
}

// yieldValues adds values of the result's type to the result.
func (f *frame) yieldValues(values *vector.Vector) error {
	switch {
	case f.emit == nil:
		f.out.AppendRow(values, 0)
		return nil
	case f.result.Type != types.Record:
		return f.addPending(&vector.Batch{Columns: []*vector.Vector{values}, Rows: values.Len()})
	}
	for row := range values.Len() {
		fields, columns := unpack(f.result, values, row)
		if err := matchFields(fields, f.result.fields, "returned record type does not match expected record type"); err != nil {
			return err
		}
		if err := f.addPending(&vector.Batch{Columns: columns, Rows: 1}); err != nil {
			return err
		}
	}
	return nil
}

// yieldFields adds rows to a result of a row type, a column for each of its fields.
func (f *frame) yieldFields(fields []types.Field, rows *vector.Batch) error {
	sameTypes := slices.EqualFunc(fields, f.result.fields, func(a, b types.Field) bool { return a.Type == b.Type })
	if f.emit != nil && f.result.Type == types.Record && sameTypes {
		return f.addPending(rows)
	}
	packed := vector.New(vector.Bytes)
	for row := range rows.Rows {
		if err := f.appendRow(packed, f.result, fields, rows.Columns, row); err != nil {
			return err
		}
	}
	values, err := f.convert(packed, plain(f.result.Underlying()), f.result)
	if err != nil {
		return err
	}
	return f.yieldValues(values)
}

func (f *frame) addPending(rows *vector.Batch) error {
	f.pending.Append(rows, 0, rows.Rows)
	if f.pending.Rows < vector.BatchRows && f.pending.VariableBytes(0, f.pending.Rows) < vector.BatchBytes {
		return nil
	}
	return f.flush()
}

func (f *frame) flush() (err error) {
	if f.pending.Rows > 0 {
		err = f.emit(&f.pending)
	}
	f.pending.Reset()
	return err
}
