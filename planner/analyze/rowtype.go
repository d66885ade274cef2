package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// A relation's row type is no entry in sql/types: a cast to it gives a record of the relation's shape.

// rowTypeName returns the relation that a type's name stands for, or nil.
func (a *analyzer) rowTypeName(name *pg.TypeName) *pg.RangeVar {
	path := parser.Names(name.Names)
	last, builtin := builtinName(path)
	if len(path) > 2 || builtin && (types.ByName(last) != nil || slices.Contains(missingTypes, last)) {
		return nil
	}
	relation := &pg.RangeVar{Relname: last, Location: name.Location}
	if len(path) == 2 {
		relation.Schemaname = path[0]
	}
	if a.frozen == nil {
		table, err := a.Catalog.Relation(relation.Schemaname, last)
		if check(name.Location, err); table == nil || table.Kind == plan.Index || table.Kind == plan.Sequence {
			return nil
		}
	}
	return relation
}

func (a *analyzer) castToRowType(e plan.Expr, name *pg.RangeVar, cast *pg.TypeCast) plan.Expr {
	at, found := cast.Location, a.lookUp(name)
	switch {
	case cast.TypeName.ArrayBounds != nil:
		panic(unsupported(name.Location, "an array of a row type"))
	case cast.TypeName.Typmods != nil:
		panic(failure(name.Location, pgerr.SyntaxError, `type modifier is not allowed for type "%s"`, name.Relname))
	}
	fields := make([]types.Field, len(found.ordinals))
	for i, ordinal := range found.ordinals {
		column := &found.table.Columns[ordinal]
		fields[i] = renamedField(found.names[i], types.Field{Name: column.Name, Type: column.Type, Mod: column.Mod})
		if found.bound != nil {
			found.bound[i].Used = true
		}
	}
	refusal := failure(at, pgerr.CannotCoerce, "cannot cast type %s to %s", e.Type(), name.Relname)
	constant, _ := e.(*plan.Const)
	switch row, _ := e.(*plan.Row); {
	case row != nil:
		e = a.reshape(row, fields, refusal)
	case constant != nil && constant.Result == types.Unknown && constant.Value.IsNull(0):
		e = plan.Null(types.Record)
	case e.Type() == types.Record && slices.Equal(plan.FieldsOf(e), fields):
	case e.Type() == types.Record || e.Type() == types.Unknown || e.Type().Category == types.CategoryString:
		panic(unsupported(at, "this cast from %s to a row type", e.Type()).hint("Cast a ROW(...) or NULL."))
	default:
		panic(refusal)
	}
	return &plan.Cast{Operation: plan.Op(types.Record, e), Mod: types.NoMod, Explicit: true, RowType: found.table, Fields: fields}
}

// renamedField notes that the text calls a field by another name, if it does.
func renamedField(written string, field types.Field) types.Field {
	if written != field.Name {
		field.OldName = written
	}
	return field
}

func (a *analyzer) reshape(row *plan.Row, fields []types.Field, refusal bailout) *plan.Row {
	switch {
	case len(row.Args) < len(fields):
		panic(refusal.detail("Input has too few columns."))
	case len(row.Args) > len(fields):
		panic(refusal.detail("Input has too many columns."))
	}
	values := make([]plan.Expr, len(fields))
	for i, field := range fields {
		if values[i] = a.coerce(row.Args[i], field.Type, field.Mod, function.Explicit); values[i] == nil {
			panic(refusal.detail("Cannot cast type %s to %s in column %d.", row.Args[i].Type(), field.Type, i+1))
		}
	}
	return &plan.Row{Operation: plan.Op(types.Record, values...), Fields: fields}
}
