package routine

import (
	"fmt"
	"slices"

	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// command runs a statement that does not steer control.
func (f *frame) command(statement plpgsql.Statement) error {
	switch s := statement.(type) {
	case *plpgsql.Execute:
		return f.execute(s)
	case *plpgsql.ReturnQuery:
		return f.returnQuery(s)
	case *plpgsql.Raise:
		return f.raise(s)
	case *plpgsql.Assert:
		return f.assert(s)
	case *plpgsql.Diagnostics:
		return f.diagnostics(s)
	case *plpgsql.Open:
		return f.open(s)
	case *plpgsql.Fetch:
		return f.fetch(s)
	case *plpgsql.Close:
		name, err := f.cursorName(s.Cursor)
		if err != nil {
			return err
		}
		return f.host.CloseCursor(name)
	case *plpgsql.Finish:
		return f.host.Finish(s.Commit, s.Chain)
	}
	return pgerr.Internal("cannot run a %T", statement)
}

// boundSource is a plpgsql.Source, ready to run. Dynamic text can hold several statements.
type boundSource struct {
	statements []Prepared
	params     []*vector.Vector
	text       string
}

func (f *frame) bindSource(source plpgsql.Source) (bound boundSource, err error) {
	q := source.Query
	switch {
	case source.Dynamic != nil:
		return f.bindDynamic(source)
	case source.Cursor != nil:
		q = source.Cursor.Cursor.Query
		for i, param := range source.Cursor.Cursor.Params {
			if err := f.assign(&plpgsql.Assign{Target: plpgsql.Target{Variable: param}, Value: source.Arguments[i]}); err != nil {
				return bound, err
			}
		}
	}
	v, err := f.variantOf(q, nil)
	if err != nil {
		return bound, err
	}
	return boundSource{[]Prepared{v}, f.params(v), q.Text}, nil
}

func (f *frame) bindDynamic(source plpgsql.Source) (bound boundSource, err error) {
	text, err := f.text(source.Dynamic)
	if err != nil {
		return bound, err
	}
	if text == nil {
		return bound, pgerr.New(pgerr.NullValueNotAllowed, "query string argument of EXECUTE is null")
	}
	bound.text = *text
	var paramTypes []*types.Type
	for _, q := range source.Using {
		value, t, err := f.evaluate(q, nil, valueType{})
		if err != nil {
			return bound, err
		}
		bound.params, paramTypes = append(bound.params, value.Clone()), append(paramTypes, t.Type)
	}
	list, err := f.host.Parse(bound.text)
	if err != nil {
		return bound, inQuery(err, bound.text, 0, "")
	}
	for _, syntax := range list {
		statement := planner.BodyStatement{Syntax: syntax, Node: syntax.Node}
		bound.statements = append(bound.statements, f.host.Prepare(statement, nil, paramTypes))
	}
	return bound, nil
}

// run runs a source, and gives emit, which may be nil, the rows of its last statement.
func (f *frame) run(source plpgsql.Source, emit Emit) (outcome Outcome, _ error) {
	bound, err := f.bindSource(source)
	for i := 0; err == nil && i < len(bound.statements); i++ {
		var sink Emit
		if i == len(bound.statements)-1 {
			sink = emit
		}
		outcome, err = bound.statements[i].Run(bound.params, sink)
		if err != nil {
			err = inQuery(err, bound.text, 0, "SQL statement")
		}
	}
	return outcome, err
}

func (f *frame) execute(s *plpgsql.Execute) error {
	if s.Into == nil && s.Discards {
		outcome, err := f.run(s.Source, nil)
		f.account(s.Source, outcome)
		return err
	}
	// A second row shows that there are too many, which matters with STRICT and for a write.
	var first vector.Batch
	outcome, err := f.run(s.Source, func(_ []types.Field, rows *vector.Batch) error {
		first.Append(rows, 0, min(rows.Rows, 2))
		isQuery := s.Source.Query != nil && s.Source.Query.Syntax.Node.GetSelectStmt() != nil
		if s.Source.Query != nil && first.Rows > 1 || isQuery && (s.Into == nil || !s.Into.Strict) {
			return ErrEnough
		}
		first = *first.Slice(0, min(first.Rows, 2)).Clone()
		return nil
	})
	if err != nil {
		return err
	}
	if s.Source.Query != nil && outcome.ReturnsRows {
		outcome.Count = min(outcome.Count, 1)
	}
	f.account(s.Source, outcome)
	switch {
	case s.Into != nil:
		return f.storeInto(s, outcome, &first)
	case outcome.Plan != nil && outcome.Plan.Procedure != nil:
		return f.storeOutputs(outcome, &first)
	case !outcome.ReturnsRows:
		return nil
	}
	failure := pgerr.New(pgerr.SyntaxError, "query has no destination for result data")
	if s.Source.Query.Syntax.Node.GetSelectStmt() != nil {
		return failure.WithHint("If you want to discard the results of a SELECT, use PERFORM instead.")
	}
	return failure
}

// account sets ROW_COUNT and, after a query or a write that is not dynamic, FOUND.
func (f *frame) account(source plpgsql.Source, outcome Outcome) {
	f.rowCount = outcome.Count
	if source.Dynamic == nil && outcome.Plan != nil && outcome.Plan.Procedure == nil {
		f.setFound(outcome.Count > 0)
	}
}

func (f *frame) storeInto(s *plpgsql.Execute, outcome Outcome, first *vector.Batch) error {
	writes := s.Source.Dynamic == nil && outcome.Plan != nil && outcome.Plan.Command != "SELECT"
	switch {
	case !outcome.ReturnsRows:
		return pgerr.New(pgerr.SyntaxError, "INTO used with a command that cannot return data")
	case first.Rows == 0 && s.Into.Strict:
		return pgerr.New(pgerr.NoDataFound, "query returned no rows")
	case first.Rows == 0:
		first = nil
	case first.Rows > 1 && (s.Into.Strict || writes):
		failure := pgerr.New(pgerr.TooManyRows, "query returned more than one row")
		if s.Source.Dynamic != nil {
			return failure
		}
		return failure.WithHint("Make sure the query returns a single row, or use LIMIT 1.")
	}
	return f.storeRow(s.Into.Targets, outcome.Fields, first, 0)
}

// storeOutputs gives the variables that a CALL passed what the procedure left in its OUT parameters.
func (f *frame) storeOutputs(outcome Outcome, row *vector.Batch) error {
	call, output := outcome.Plan.Procedure, 0
	for i, param := range f.host.Planner().Catalog.Routine(call.Function.OID).Params {
		if !param.IsOutput() {
			continue
		}
		target, isVariable := f.targetOf(call.Args[i])
		switch {
		case !isVariable:
			return pgerr.New(pgerr.SyntaxError,
				`procedure parameter "%s" is an output parameter but corresponding argument is not writable`, param.Name)
		case target.Variable.Constant:
			return pgerr.New(pgerr.ErrorInAssignment, `variable "%s" is declared CONSTANT`, target.Variable.Name)
		}
		if err := f.store(target, row.Columns[output], typeOfField(outcome.Fields[output])); err != nil {
			return err
		}
		output++
	}
	return nil
}

// targetOf returns the variable, or its field, that an argument is.
func (f *frame) targetOf(e plan.Expr) (plpgsql.Target, bool) {
	switch e := e.(type) {
	case *plan.Param:
		return plpgsql.Target{Variable: f.tree.Variables[e.Index]}, true
	case *plan.Cast:
		if !e.Explicit {
			return f.targetOf(e.Args[0])
		}
	case *plan.Field:
		whole, isVariable := f.targetOf(e.Args[0])
		return plpgsql.Target{Variable: whole.Variable, Field: e.Name}, isVariable && whole.Field == ""
	}
	return plpgsql.Target{}, false
}

func (f *frame) returnQuery(s *plpgsql.ReturnQuery) error {
	expected := f.result.fields
	if !f.result.isRow() {
		expected = []types.Field{{Name: f.definition.Name, Type: f.result.Type, Mod: types.NoMod}}
		if len(f.definition.Columns) == 1 {
			expected[0].Name = f.definition.Columns[0].Name
		}
	}
	const complaint = "structure of query does not match function result type"
	outcome, err := f.run(s.Source, func(fields []types.Field, rows *vector.Batch) error {
		if err := matchFields(fields, expected, complaint); err != nil {
			return err
		}
		if f.result.isRow() {
			return f.yieldFields(fields, rows)
		}
		return f.yieldValues(rows.Columns[0])
	})
	if err != nil {
		return err
	}
	f.rowCount = outcome.Count
	f.setFound(outcome.Count > 0)
	return matchFields(outcome.Fields, expected, complaint)
}

func (f *frame) checkCursor(v *plpgsql.Variable) error {
	if f.slots[v.Slot].Type != types.Refcursor {
		return pgerr.New(pgerr.DatatypeMismatch, `variable "%s" must be of type cursor or refcursor`, v.Name)
	}
	return nil
}

func (f *frame) cursorName(v *plpgsql.Variable) (string, error) {
	if err := f.checkCursor(v); err != nil {
		return "", err
	}
	if f.row.Columns[v.Slot].IsNull(0) {
		return "", pgerr.New(pgerr.NullValueNotAllowed, `cursor variable "%s" is null`, v.Name)
	}
	return f.row.Columns[v.Slot].Text(0), nil
}

func (f *frame) open(s *plpgsql.Open) error {
	if err := f.checkCursor(s.Cursor); err != nil {
		return err
	}
	bound, err := f.bindSource(s.Source)
	if err != nil {
		return err
	}
	if len(bound.statements) != 1 {
		return pgerr.New(pgerr.InvalidCursorDefinition, "cannot open multi-query plan as cursor")
	}
	name, _ := f.cursorName(s.Cursor) // If it has none, it gets one.
	name, err = bound.statements[0].Open(name, s.Scroll, slices.Clone(bound.params))
	if err != nil {
		return inQuery(err, bound.text, 0, "")
	}
	f.put(s.Cursor.Slot, vector.OfStrings(name), 0)
	return nil
}

func (f *frame) fetch(s *plpgsql.Fetch) error {
	name, err := f.cursorName(s.Cursor)
	count := s.Count
	if err == nil && s.Amount != nil {
		count, err = f.integer(s.Amount, "relative or absolute cursor position is null")
	}
	if err != nil {
		return err
	}
	var emit Emit
	if s.Targets != nil {
		emit = func(fields []types.Field, rows *vector.Batch) error { return f.storeRow(s.Targets, fields, rows, 0) }
	}
	outcome, err := f.host.Fetch(name, s.Direction, count, emit)
	if err == nil && outcome.Count == 0 && s.Targets != nil {
		err = f.storeRow(s.Targets, outcome.Fields, nil, 0)
	}
	f.rowCount = outcome.Count
	f.setFound(outcome.Count > 0)
	return err
}

// stack returns the calls of PL/pgSQL that are in progress, the innermost first.
func (f *frame) stack() (lines string) {
	for _, caller := range slices.Backward(f.pool.active) {
		if caller.tree != nil {
			lines += fmt.Sprintln(caller.place())
		}
	}
	return lines[:len(lines)-1]
}
