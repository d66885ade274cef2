package routine

import (
	"slices"
	"strconv"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// variant is a query, prepared for the types that its record variables had when it was first run.
// It gives the planner the variables as parameters, whose numbers are their slots.
type variant struct {
	Prepared
	query *plpgsql.Query
	// held is a copy of the types of all variables, and used lists those that the query reads.
	held []valueType
	used []int
}

// mostVariants bounds the plans of a query that meets records of ever new shapes.
const mostVariants = 8

var conflicts = map[string]planner.Conflict{"use_variable": planner.UseVariable, "use_column": planner.UseColumn}

// suits reports whether the variables that v reads still have the types that it was prepared for.
func (v *variant) suits(f *frame) bool {
	for _, slot := range v.used {
		if declared := f.slots[slot].Type; (declared == nil || declared == types.Record) && !v.held[slot].same(f.held[slot]) {
			return false
		}
	}
	return true
}

// variantOf prepares a query. target is set for one of the Form Assignment.
func (f *frame) variantOf(q *plpgsql.Query, target *plpgsql.Target) (*variant, error) {
	known := f.variants[q.ID]
	for _, v := range known {
		if v.suits(f) {
			return v, nil
		}
	}
	v := &variant{query: q, held: slices.Clone(f.held)}
	body := &planner.Body{Variables: v, Conflict: conflicts[f.tree.Conflict]}
	if target != nil {
		var err error
		body.Assigned, err = v.partOf(*target)
		if err != nil {
			return nil, err
		}
	}
	v.Prepared = f.host.Prepare(planner.BodyStatement{Syntax: q.Syntax, Node: q.Syntax.Node}, body, nil)
	// Only planning tells which variables are used, and so whether the variant suits a later call.
	if _, err := v.Plan(); err != nil {
		return nil, inQuery(err, q.Text, q.Prefix, contextOf(q))
	}
	f.variants[q.ID] = append(known[max(len(known)-mostVariants, 0):], v)
	return v, nil
}

func contextOf(q *plpgsql.Query) string {
	if q.Form == plpgsql.Command {
		return "SQL statement"
	}
	return "PL/pgSQL expression"
}

func (v *variant) param(variable *plpgsql.Variable) *plan.Param {
	t := v.held[variable.Slot]
	if !slices.Contains(v.used, variable.Slot) {
		v.used = append(v.used, variable.Slot)
	}
	return &plan.Param{Operation: plan.Op(t.Type), Index: variable.Slot, Fields: t.fields}
}

func (v *variant) partOf(target plpgsql.Target) (plan.Expr, error) {
	whole := v.param(target.Variable)
	if target.Field == "" {
		return whole, nil
	}
	i, err := fieldOf(target.Variable, v.held[whole.Index], target.Field)
	if err != nil {
		return nil, err
	}
	record := plan.Expr(whole)
	if whole.Result.Base != nil {
		record = plan.Relabel(whole, whole.Result.Underlying())
	}
	return &plan.Field{Operation: plan.Op(whole.Fields[i].Type, record), Index: i, Name: target.Field}, nil
}

// Named implements planner.Variables.
func (v *variant) Named(path []string) (plan.Expr, int, error) {
	variable, used := v.query.Scope.Lookup(path, func(variable *plpgsql.Variable) bool {
		t := v.held[variable.Slot]
		return t.Type != nil && t.isRow()
	})
	switch {
	case variable == nil:
		return nil, 0, nil
	case used < len(path) && path[used] != "":
		field, err := v.partOf(plpgsql.Target{Variable: variable, Field: path[used]})
		return field, used + 1, err
	case used < len(path) && v.held[variable.Slot].fields == nil:
		return nil, 0, errUnassigned(variable)
	}
	return v.param(variable), used, nil
}

// Numbered implements planner.Variables.
func (v *variant) Numbered(n int) plan.Expr {
	e, _, _ := v.Named([]string{"$" + strconv.Itoa(n)})
	return e
}

// params returns the variables for a query that may still be running when they change.
func (f *frame) params(v *variant) []*vector.Vector {
	params := make([]*vector.Vector, len(f.row.Columns))
	for slot, value := range f.row.Columns {
		// A statement of DDL is planned as it runs, so its variables are not known beforehand.
		if len(v.used) == 0 || slices.Contains(v.used, slot) {
			params[slot] = value.Clone()
		}
	}
	return params
}

// evaluator computes an expression in one frame.
type evaluator struct {
	*variant
	// program is nil unless the expression can be computed with no query.
	program *eval.Program
	result  valueType
	// repeatable is set if computing it has no effect.
	repeatable bool
}

// evaluatorOf readies an expression. It converts the result to a type, if that is given and is no row.
func (f *frame) evaluatorOf(q *plpgsql.Query, target *plpgsql.Target, to valueType) (*evaluator, error) {
	f.refresh()
	if e := f.evaluators[q.ID]; e != nil && e.suits(f) {
		return e, nil
	}
	v, err := f.variantOf(q, target)
	if err != nil {
		return nil, err
	}
	planned, err := v.Plan()
	if err != nil {
		return nil, inQuery(err, q.Text, q.Prefix, contextOf(q))
	}
	if len(planned.Columns) != 1 {
		return nil, pgerr.New(pgerr.SyntaxError, "query returned %d columns", len(planned.Columns)).WithContext("query: %s", q.Text)
	}
	column := planned.Columns[0]
	e := &evaluator{variant: v, result: valueType{column.Of, column.Mod, column.Fields}}
	if direct := planned.Expression(); direct != nil {
		if to.Type != nil && !to.isRow() && !e.result.isRow() {
			direct, err = f.host.Planner().Convert(direct, to.Type, to.mod)
			if err != nil {
				return nil, err
			}
			e.result = to
		}
		e.program, e.repeatable = f.compileDirect(direct), !plan.Contains(direct, hasEffects)
	}
	f.evaluators[q.ID] = e
	return e, nil
}

func hasEffects(e plan.Expr) bool {
	call, isCall := e.(*plan.Call)
	switch {
	case isCall && call.Body != nil:
		return plan.Contains(call.Body, hasEffects)
	case isCall && call.Function.OID != 0:
		return call.Function.RunsStatements
	}
	return plan.VolatilityOf(e) == function.Volatile
}

// compileDirect compiles an expression over a batch that has a column for each variable.
func (f *frame) compileDirect(e plan.Expr) *eval.Program {
	columns := make([]*plan.Column, len(f.slots))
	for slot := range columns {
		columns[slot] = new(plan.Column)
	}
	e = plan.Replace(e, func(e plan.Expr) plan.Expr {
		param, ok := e.(*plan.Param)
		if !ok {
			return nil
		}
		*columns[param.Index] = plan.Column{Of: param.Result, Mod: types.NoMod, Fields: param.Fields}
		return columns[param.Index]
	})
	return eval.Compile(f.context, columns, e)
}

// evaluate returns the value of an expression, valid until it is next evaluated, and its type. That is
// the given one, unless that is zero or either is a row.
func (f *frame) evaluate(q *plpgsql.Query, target *plpgsql.Target, to valueType) (*vector.Vector, valueType, error) {
	e, err := f.evaluatorOf(q, target, to)
	if err != nil {
		return nil, to, err
	}
	if e.program != nil {
		results, err := e.program.Eval(&f.row)
		return results[0], e.result, err
	}
	value := vector.New(e.result.Kind)
	_, err = e.Run(f.row.Columns, func(_ []types.Field, rows *vector.Batch) error {
		value.Append(rows.Columns[0], 0, min(rows.Rows, 2))
		if value.Len() > 1 {
			return ErrEnough
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, to, inQuery(err, q.Text, q.Prefix, contextOf(q))
	case value.Len() > 1:
		return nil, to, pgerr.New(pgerr.CardinalityViolation, "query returned more than one row").WithContext("query: %s", q.Text)
	case value.Len() == 0:
		value.AppendNull()
	}
	return value, e.result, nil
}

// evaluateAs is evaluate for a result that must have the given type.
func (f *frame) evaluateAs(q *plpgsql.Query, to *types.Type) (*vector.Vector, error) {
	wanted := valueType{Type: to, mod: types.NoMod}
	value, t, err := f.evaluate(q, nil, wanted)
	if err != nil || t.Type == to {
		return value, err
	}
	return f.convert(value, t, wanted)
}

func (f *frame) holds(condition *plpgsql.Query) (bool, error) {
	value, err := f.evaluateAs(condition, types.Bool)
	return err == nil && !value.IsNull(0) && value.Bools[0], err
}

// integer computes an expression that must not be NULL, which is then the complaint.
func (f *frame) integer(q *plpgsql.Query, complaint string) (int64, error) {
	value, err := f.evaluateAs(q, types.Int4)
	switch {
	case err != nil:
		return 0, err
	case value.IsNull(0):
		return 0, pgerr.New(pgerr.NullValueNotAllowed, "%s", complaint)
	}
	return value.Ints[0], nil
}

// text returns the text form of an expression's value, or nil for NULL.
func (f *frame) text(q *plpgsql.Query) (*string, error) {
	value, t, err := f.evaluate(q, nil, valueType{})
	if err != nil || value.IsNull(0) {
		return nil, err
	}
	return new(string(t.Codec.Format(f.context.Env, nil, value, 0))), nil
}
