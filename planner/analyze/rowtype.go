package analyze

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// writtenFields returns the fields of a row. In stored SQL they have the names that they had when it
// was written, and only the first known of them existed then. bound, if any, has an entry for each.
func (a *analyzer) writtenFields(t *types.Type, fields []types.Field) (all []types.Field, known int,
	bound []plan.BoundColumn) {
	relation := t.Underlying().Relation
	isIt := func(r plan.BoundRelation) bool { return r.OID == relation && r.Columns != nil }
	switch {
	case relation == 0:
	case a.recording != nil:
		if !slices.ContainsFunc(a.recording.Relations, isIt) {
			binding := plan.BoundRelation{OID: relation, Columns: []plan.BoundColumn{}}
			for _, field := range fields {
				binding.Columns = append(binding.Columns, plan.BoundColumn{ID: field.ID, Name: field.Name})
			}
			a.recording.Relations = append(a.recording.Relations, binding)
		}
		bound = a.recording.Relations[slices.IndexFunc(a.recording.Relations, isIt)].Columns
	case a.frozen != nil && slices.ContainsFunc(a.frozen.Relations, isIt):
		fields = slices.Clone(fields)
		for _, column := range a.frozen.Relations[slices.IndexFunc(a.frozen.Relations, isIt)].Columns {
			if known < len(fields) && fields[known].ID == column.ID {
				fields[known] = renamedField(column.Name, fields[known])
				known++
			}
		}
		return fields, known, nil
	}
	return fields, len(fields), bound
}

// allFields is writtenFields for text that depends on every field.
func (a *analyzer) allFields(t *types.Type, fields []types.Field) (all []types.Field, known int) {
	all, known, bound := a.writtenFields(t, fields)
	for i := range bound {
		bound[i].Used = true
	}
	return all, known
}

// renamedField notes that the text calls a field by another name, if it does.
func renamedField(written string, field types.Field) types.Field {
	if written != field.Name {
		field.OldName = written
	}
	return field
}

// coerceRow converts ROW(…), or a whole row, field by field. It returns nil if there is no such cast.
func (a *analyzer) coerceRow(row *plan.Row, to *types.Type, context function.CastContext, at int32) plan.Expr {
	if to == types.Record {
		return &plan.Row{Operation: plan.Op(to, row.Args...), Fields: row.Fields, Whole: row.Whole,
			Composite: row.Composite}
	}
	if row.Result != types.Record {
		return nil
	}
	refusal := failure(at, pgerr.CannotCoerce, "cannot cast type record to %s", to)
	_, known := a.allFields(to, to.Fields)
	switch {
	case len(row.Args) < known:
		panic(refusal.detail("Input has too few columns."))
	case len(row.Args) > len(to.Fields):
		panic(refusal.detail("Input has too many columns."))
	}
	values := make([]plan.Expr, len(to.Fields))
	for i, field := range to.Fields {
		if i >= len(row.Args) {
			values[i] = plan.Null(field.Type)
			continue
		}
		values[i] = a.coerce(row.Args[i], field.Type, field.Mod, context)
		if values[i] == nil {
			panic(refusal.detail("Cannot cast type %s to %s in column %d.", row.Args[i].Type(), field.Type, i+1))
		}
	}
	return &plan.Row{Operation: plan.Op(to, values...), Fields: to.Fields, Composite: to}
}

// wholeRow is a reference to all columns of a FROM item at once.
func (a *analyzer) wholeRow(r *relation, at int32) plan.Expr {
	if f, ok := r.item.(*plan.FunctionRef); ok && len(r.columns) == 1 && !f.Scan.Calls[0].Expand {
		return a.use(r.columns[0], at)
	}
	row := &plan.Row{Operation: plan.Op(types.Record), Whole: r.name}
	for i, column := range r.columns {
		row.Args = append(row.Args, a.read(column, at))
		row.Fields = append(row.Fields, a.fieldFor(r.names[i], column))
	}
	if t := a.rowType(r); t != nil {
		for _, column := range r.added {
			row.Args = append(row.Args, a.read(column, at))
		}
		row.Result, row.Fields = t, t.Fields
	}
	if r.usingAlias { // It has no name that printed SQL could use.
		row.Whole = ""
	}
	return r.ifExists(a.ifPresent(r, row, at))
}

// rowType returns the composite type of an item's rows, or nil if they are records.
func (a *analyzer) rowType(r *relation) *types.Type {
	var t *types.Type
	switch item := r.item.(type) {
	case *plan.TableRef:
		t = a.Catalog.TypeByOID(item.Table.RowTypeOID())
	case *plan.QueryRef:
		if item.View != nil {
			t = a.Catalog.TypeByOID(item.View.RowTypeOID())
		}
	case *plan.FunctionRef:
		if calls := item.Scan.Calls; len(calls) == 1 && item.Scan.Ordinality == nil &&
			calls[0].Expr.Type() != types.Record {
			t = calls[0].Expr.Type()
		}
	}
	if t != nil && a.recording != nil {
		a.allFields(t, t.Fields)
	}
	return t
}

// knownFields returns the fields that (row).* stands for.
func (a *analyzer) knownFields(row plan.Expr, at int32) []types.Field {
	t := row.Type().Underlying()
	if !t.IsRow() {
		panic(failure(at, pgerr.WrongObjectType, "type %s is not composite", row.Type()))
	}
	if t == types.Record && plan.FieldsOf(row) == nil {
		panic(failure(at, pgerr.WrongObjectType, "record type has not been registered"))
	}
	fields, known := a.allFields(t, plan.FieldsOf(row))
	return fields[:known]
}

// findField returns (row).name, or nil if there is no such field.
func (a *analyzer) findField(row plan.Expr, name string) plan.Expr {
	if !row.Type().Underlying().IsRow() {
		return nil
	}
	fields, known, bound := a.writtenFields(row.Type(), plan.FieldsOf(row))
	for i, field := range fields[:known] {
		if field.NameInText() != name {
			continue
		}
		if bound != nil {
			bound[i].Used = true
		}
		return fieldOf(row, i, field)
	}
	return nil
}

func (a *analyzer) selectField(row plan.Expr, name string, at int32) plan.Expr {
	if field := a.findField(row, name); field != nil {
		return field
	}
	if call := a.computedField(row, name, at); call != nil {
		return call
	}
	switch t := row.Type(); {
	case !t.Underlying().IsRow():
		panic(failure(at, pgerr.WrongObjectType,
			"column notation .%s applied to type %s, which is not a composite type", name, t))
	case t != types.Record:
		panic(failure(at, pgerr.UndefinedColumn, `column "%s" not found in data type %s`, name, t))
	}
	panic(failure(at, pgerr.UndefinedColumn, `could not identify column "%s" in record data type`, name))
}

// computedField reads row.name as a call of a user's function on the row. It returns nil if there is none.
func (a *analyzer) computedField(row plan.Expr, name string, at int32) plan.Expr {
	actual := []*types.Type{row.Type()}
	key := callKey("", name, actual, nil)
	list := a.best(a.candidates(a.usersFunctions("", name, key), 1, nil, false), actual)
	if len(list) != 1 || list[0].function.Aggregate != nil || list[0].function.Set != nil {
		return nil
	}
	a.bindFunction(key, list[0].function)
	return a.apply(list[0], []plan.Expr{row}, at)
}

func fieldOf(record plan.Expr, i int, field types.Field) plan.Expr {
	if row, ok := record.(*plan.Row); ok && row.Whole != "" {
		return row.Args[i]
	}
	checkRepeatable(nowhere, record)
	return &plan.Field{Operation: plan.Op(field.Type, withoutDomain(record)), Index: i, Name: field.Name}
}
