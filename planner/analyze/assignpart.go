package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// This file is assignment to a part of a column, as in SET a[1].b = value.

// part is a field or some subscripts of a value, which may itself be a part.
type part struct {
	// name is that of the column or field that the value is, for messages.
	name  string
	mod   types.Mod
	steps []*pg.Node
	at    int32
}

func partOf(column *plan.TableColumn, target *pg.ResTarget) part {
	return part{name: column.Name, mod: column.Mod, steps: target.Indirection, at: target.Location}
}

// leadingSubscripts returns the steps up to the first field, and whether they make a slice.
func (p part) leadingSubscripts() (steps []*pg.Node, isSlice bool) {
	for _, step := range p.steps {
		if step.GetAIndices() == nil {
			break
		}
		steps, isSlice = append(steps, step), isSlice || step.GetAIndices().IsSlice
	}
	return steps, isSlice
}

// fieldIndex finds the field that the first step names in a value of type t.
func (p part) fieldIndex(t *types.Type) int {
	if p.steps[0].GetAStar() != nil {
		panic(failure(p.at, pgerr.FeatureNotSupported, `row expansion via "*" is not supported here`))
	}
	const refusal = `cannot assign to field "%s" of column "%s" because `
	name := p.steps[0].GetString_().Sval
	if !t.IsRow() {
		panic(failure(p.at, pgerr.DatatypeMismatch, refusal+"its type %s is not a composite type", name, p.name, t))
	}
	i := slices.IndexFunc(t.Fields, func(field types.Field) bool { return field.Name == name })
	if i < 0 {
		panic(failure(p.at, pgerr.UndefinedColumn, refusal+"there is no such column in data type %s", name, p.name, t))
	}
	return i
}

// inside returns the type of what the first field, or the first subscripts, select of a value of
// type t, and the steps that remain from there.
func (p part) inside(t *types.Type) (*types.Type, part) {
	if t.Base != nil {
		t, p.mod = t.Underlying(), t.BaseMod
	}
	subscripts, isSlice := p.leadingSubscripts()
	if subscripts == nil {
		field := t.Fields[p.fieldIndex(t)]
		return field.Type, part{name: field.Name, mod: field.Mod, steps: p.steps[1:], at: p.at}
	}
	p.steps = p.steps[len(subscripts):]
	switch {
	case t != types.JSONB && t.Elem == nil:
		panic(failure(p.at, pgerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting",
			t))
	case t == types.JSONB || isSlice:
		return t, p
	}
	return t.Elem, p
}

// fitPart converts a value, of which nil is DEFAULT, for storing in a part of a value of type t.
func (w *write) fitPart(t *types.Type, value plan.Expr, p part) plan.Expr {
	subscripted := false
	for len(p.steps) > 0 {
		subscripted = p.steps[0].GetAIndices() != nil
		t, p = p.inside(t)
	}
	switch {
	case value == nil && subscripted:
		panic(failure(p.at, pgerr.FeatureNotSupported, "cannot set an array element to DEFAULT"))
	case value == nil:
		panic(failure(p.at, pgerr.FeatureNotSupported, "cannot set a subfield to DEFAULT"))
	}
	if fitted := w.coerce(value, t, p.mod, function.Assignment); fitted != nil {
		return fitted
	}
	message := `subfield "%s" is of type %s but expression is of type %s`
	if subscripted {
		message = `subscripted assignment to "%s" requires type %s but expression is of type %s`
	}
	panic(failure(p.at, pgerr.DatatypeMismatch, message, p.name, t, value.Type()).
		hint("You will need to rewrite or cast the expression."))
}

// assignPart returns whole with one part replaced by value.
func (w *write) assignPart(whole, value plan.Expr, p part) plan.Expr {
	return w.replacePart(whole, w.fitPart(whole.Type(), value, p), p)
}

func (w *write) replacePart(whole, value plan.Expr, p part) plan.Expr {
	t := whole.Type()
	if len(p.steps) == 0 {
		return value
	}
	if t.Base != nil {
		// Several assignments to one value are checked once, after the last.
		if cast, ok := whole.(*plan.Cast); ok && cast.Entry == function.ToDomain {
			whole = cast.Args[0]
		}
		return w.coerceToDomain(w.replacePart(withoutDomain(whole), value, p), t, function.Assignment)
	}
	inner, rest := p.inside(t)
	subscripts, isSlice := p.leadingSubscripts()
	switch {
	case subscripts == nil:
		row, i := explode(whole), p.fieldIndex(t)
		row.Args[i] = w.replacePart(row.Args[i], value, rest)
		return row
	case t == types.JSONB:
		return w.replaceInJSON(whole, value, p)
	}
	indexes := w.arraySubscripts(w.scope, subscripts, isSlice)
	if isSlice {
		return plan.NewForm(plan.AssignSlice, t, append([]plan.Expr{whole, value}, indexes...)...)
	}
	if len(rest.steps) > 0 {
		checkRepeatable(p.at, whole)
		value = w.replacePart(plan.NewForm(plan.Subscript, inner, append([]plan.Expr{whole}, indexes...)...), value,
			rest)
	}
	return plan.NewForm(plan.AssignElement, t, append([]plan.Expr{whole, value}, indexes...)...)
}

// explode returns a new ROW of the fields of a composite value.
func explode(composite plan.Expr) *plan.Row {
	t := composite.Type()
	exploded := &plan.Row{Operation: plan.Op(t), Fields: t.Fields}
	if row, ok := composite.(*plan.Row); ok {
		exploded.Args = slices.Clone(row.Args)
		return exploded
	}
	for i, field := range t.Fields {
		exploded.Args = append(exploded.Args, fieldOf(composite, i, field))
	}
	return exploded
}

// replaceInJSON starts a NULL document as an array or an object, by the type of the first subscript.
func (w *write) replaceInJSON(document, value plan.Expr, p part) plan.Expr {
	orElse := func(e plan.Expr, text string) plan.Expr {
		otherwise := plan.NewConst(types.JSONB, w.parseValue([]byte(text), types.JSONB, types.NoMod, p.at))
		return plan.NewForm(plan.Coalesce, types.JSONB, e, otherwise)
	}
	path, subscripts := w.jsonSubscripts(w.scope, p.steps, p.at)
	empty := "{}"
	if subscripts[0].Type().Category == types.CategoryNumeric {
		empty = "[]"
	}
	return w.builtin("jsonb_assign", p.at, orElse(document, empty), path, orElse(value, "null"))
}
