package routine

import (
	"fmt"

	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// sqlStatement is one statement of a routine in the language SQL.
type sqlStatement struct {
	Prepared
	// checked is the plan whose result was last found to suit the routine's, and spreads is then set if
	// its columns are the fields of that.
	checked *plan.Plan
	spreads bool
}

func (p *Program) compileSQL(host Host) error {
	args := make([]plan.Expr, len(p.inputs))
	for i, slot := range p.inputs {
		args[i] = &plan.Param{Operation: plan.Op(p.slots[slot].Type), Index: slot}
	}
	statements, body, err := planner.ParseBody(p.definition, args)
	if err != nil {
		return inQuery(err, p.definition.Source, 0, "")
	}
	for _, statement := range statements {
		p.statements = append(p.statements, sqlStatement{Prepared: host.Prepare(statement, body, nil)})
	}
	return nil
}

func (f *frame) runSQL() error {
	returned := false
	for i := range f.Program.statements {
		var err error
		if i == len(f.Program.statements)-1 && f.result.Type != types.Void {
			returned, err = f.runFinal(&f.Program.statements[i])
		} else {
			_, err = f.Program.statements[i].Run(f.row.Columns, nil)
		}
		if err != nil {
			phase := fmt.Sprintf("statement %d", i+1)
			if pgerr.From(err).Position > 0 || pgerr.Is(err, pgerr.InvalidFunctionDefinition) {
				phase = "during startup"
			}
			return withContext(inQuery(err, f.definition.Source, 0, ""), fmt.Sprintf(`SQL function "%s" %s`, f.definition.Name, phase))
		}
	}
	if len(f.Program.statements) == 0 && f.result.Type != types.Void {
		_, err := CheckResult(f.host.Planner(), nil, f.result.Type, f.result.fields)
		return err
	}
	if f.emit == nil && !returned {
		f.out.AppendNull()
	}
	return nil
}

// runFinal runs the statement whose rows are the result, and reports whether it had any.
func (f *frame) runFinal(s *sqlStatement) (returned bool, _ error) {
	current, err := s.Plan()
	if err != nil {
		return false, err
	}
	if current != s.checked || current == nil {
		s.spreads, err = CheckResult(f.host.Planner(), ColumnsOf(current), f.result.Type, f.result.fields)
		if err != nil {
			return false, err
		}
		s.checked = current
	}
	spreads := s.spreads
	_, err = s.Run(f.row.Columns, func(fields []types.Field, rows *vector.Batch) (err error) {
		if f.emit == nil {
			rows = rows.Slice(0, 1)
		}
		returned = true
		if spreads {
			err = f.yieldFields(fields, rows)
		} else {
			err = f.yieldConverted(rows.Columns[0], typeOfField(fields[0]))
		}
		if err == nil && f.emit == nil {
			return ErrEnough
		}
		return err
	})
	return returned, err
}

func (f *frame) yieldConverted(values *vector.Vector, from valueType) error {
	converted, err := f.convert(values, from, f.result)
	if err != nil {
		return err
	}
	return f.yieldValues(converted)
}

// ColumnsOf returns the columns of a statement's result, or nil if it returns no rows.
func ColumnsOf(statement *plan.Plan) []*plan.Column {
	if statement == nil || !statement.ReturnsRows || statement.Procedure != nil {
		return nil
	}
	return append([]*plan.Column{}, statement.Columns...)
}

// CheckResult decides whether the columns of an SQL function's last statement suit its result, and whether
// they are the fields of that, as opposed to one whole value.
func CheckResult(p *planner.Planner, columns []*plan.Column, result *types.Type, fields []types.Field) (spreads bool, _ error) {
	mismatch := pgerr.New(pgerr.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", result)
	assignable := func(column *plan.Column, to *types.Type) bool {
		_, err := p.Assign(column, to, types.NoMod)
		return err == nil
	}
	isRow := result.Underlying().IsRow()
	switch {
	case columns == nil:
		return false, mismatch.WithDetail("Function's final statement must be SELECT or INSERT/UPDATE/DELETE/MERGE RETURNING.")
	case !isRow && len(columns) != 1:
		return false, mismatch.WithDetail("Final statement must return exactly one column.")
	case !isRow && !assignable(columns[0], result):
		return false, mismatch.WithDetail("Actual return type is %s.", columns[0].Of)
	case !isRow:
		return false, nil
	case len(columns) == 1 && (columns[0].Of == types.Record || columns[0].Of == result.Underlying()):
		return false, nil
	case result == types.Record && fields == nil:
		return len(columns) != 1 || !columns[0].Of.IsRow(), nil
	case len(columns) > len(fields):
		return false, mismatch.WithDetail("Final statement returns too many columns.")
	}
	for i, column := range columns {
		if !assignable(column, fields[i].Type) {
			return false, mismatch.WithDetail("Final statement returns %s instead of %s at column %d.", column.Of, fields[i].Type, i+1)
		}
	}
	if len(columns) < len(fields) {
		return false, mismatch.WithDetail("Final statement returns too few columns.")
	}
	return true, nil
}
