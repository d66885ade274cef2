package deparse

import (
	"strconv"

	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// Default prints the default of a parameter.
func Default(p *planner.Planner, stored *plan.StoredSQL, t *types.Type) (string, error) {
	e, err := forPrinting(p).ParameterDefault(stored, t)
	return printAlone(p, e, false, err)
}

// Body prints a routine's RETURN or BEGIN ATOMIC.
func Body(p *planner.Planner, r *plan.Routine) (string, error) {
	statements, body, err := planner.ParseBody(r, r.Arguments())
	if err != nil {
		return "", err
	}
	w := newPrinter(p, false)
	w.routine = parser.QuoteIdent(r.Name)
	queries := make([]*plan.Query, len(statements))
	for i, statement := range statements {
		queries[i], err = forPrinting(p).BodyQuery(statement, body)
		if err != nil {
			return "", err
		}
	}
	if len(statements) == 1 && statements[0].Syntax.Node.GetCreateFunctionStmt().SqlBody.GetReturnStmt() != nil {
		w.text("RETURN ")
		w.expr(queries[0].Targets[0].Expr)
		return string(w.out), nil
	}
	w.text("BEGIN ATOMIC\n")
	for _, q := range queries {
		w.indent = 1
		w.query(q, nil, true)
		w.text(";\n")
	}
	return string(w.out) + "END", nil
}

// param prints a parameter. Where a column could have the same name, it has that of its routine before it.
func (w *printer) param(e *plan.Param) {
	switch {
	case e.Name == "":
		w.text("$", strconv.Itoa(e.Index+1))
	case w.level != nil && len(w.relations) > 0:
		w.text(w.routine, ".", parser.QuoteIdent(e.Name))
	default:
		w.name(e.Name)
	}
}
