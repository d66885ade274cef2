package eval

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// inlined evaluates the body of an SQL function over its arguments, each of which is computed once.
func (c *compiler) inlined(e *plan.Call) operation {
	body := e.Body
	if !e.Function.CalledOnNull && len(e.Formals) > 0 {
		var present []plan.Expr
		for _, formal := range e.Formals {
			// A row is tested as a whole, and not field by field.
			whole := plan.Expr(formal)
			if formal.Of.Underlying().IsRow() {
				whole = plan.Relabel(formal, types.Bytea)
			}
			present = append(present, plan.NewForm(plan.IsNotNull, types.Bool, whole))
		}
		body = &plan.Case{Operation: plan.Op(e.Result, plan.Conjunction(present), body, plan.Null(e.Result))}
	}
	compiled := c.over(e.Formals).compile(body)
	var in vector.Batch
	return func(args []*vector.Vector, rows int) (*vector.Vector, error) {
		in.Columns, in.Rows = args, rows
		return compiled(&in)
	}
}
