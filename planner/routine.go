package planner

import (
	"github.com/orieldb/oriel/planner/analyze"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// What the statements of a routine can see.
type (
	// Body is the surroundings of a statement in a routine.
	Body = analyze.Body
	// BodyStatement is one such statement.
	BodyStatement = analyze.BodyStatement
	// Variables resolves a routine's variables.
	Variables = analyze.Variables
	// Conflict says what a name means that is both a column and a variable.
	Conflict = analyze.Conflict
)

// The choices of Conflict, besides an error.
const (
	UseVariable = analyze.UseVariable
	UseColumn   = analyze.UseColumn
)

// ParseBody returns the statements of a routine in SQL. args stand for its inputs.
func ParseBody(r *plan.Routine, args []plan.Expr) ([]BodyStatement, *Body, error) {
	return analyze.ParseBody(r, args)
}

// BodyQuery analyses a query or a write in a routine, and does not plan it.
func (p *Planner) BodyQuery(statement BodyStatement, body *Body) (*plan.Query, error) {
	env := p.analyzer()
	env.Body = body
	analysed, err := env.Statement(statement.Syntax, statement.Node, nil)
	if err != nil {
		return nil, err
	}
	return analysed.Query, nil
}

// Convert is Assign as PL/pgSQL does it: where there is no such cast, the value goes through its text.
func (p *Planner) Convert(e plan.Expr, to *types.Type, mod types.Mod) (plan.Expr, error) {
	return p.analyzer().Convert(e, to, mod)
}

// BorrowedType returns the type of column%TYPE or, if row is set, of table%ROWTYPE.
func (p *Planner) BorrowedType(path []string, row bool) (*types.Type, types.Mod, error) {
	return p.analyzer().BorrowedType(path, row)
}

// SupportFunction finds the function of a name that takes values of some types as they are, and its result.
func (p *Planner) SupportFunction(path []string, args []*types.Type) (*function.Function, *types.Type, error) {
	return p.analyzer().SupportFunction(path, args)
}

// ParameterDefault binds the default of a parameter of some type.
func (p *Planner) ParameterDefault(stored *plan.StoredSQL, t *types.Type) (plan.Expr, error) {
	return p.analyzer().ParameterDefault(stored, t)
}
