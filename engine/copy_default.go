package engine

import (
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// copyDefaults compiles what the option DEFAULT asks for. The program takes the copied columns and
// then a mark for each, and gives the columns with their defaults where they are marked.
func (r *run) copyDefaults(ctx *eval.Context, table *plan.Table, ordinals []int) (*eval.Program, error) {
	row := plan.RowOf(table)
	input, values := make([]*plan.Column, 2*len(ordinals)), make([]plan.Expr, len(ordinals))
	for i, ordinal := range ordinals {
		value, err := r.planner.Default(table, ordinal)
		if err != nil {
			return nil, err
		}
		marked := &plan.Column{Of: types.Bool, Mod: types.NoMod}
		input[i], input[len(ordinals)+i] = row[ordinal], marked
		values[i] = &plan.Case{Operation: plan.Op(row[ordinal].Of, marked, value, row[ordinal])}
	}
	return eval.Compile(ctx, input, values...), nil
}

func (l *loader) withDefaults(rows *vector.Batch) (*vector.Batch, error) {
	if l.defaults == nil {
		return rows, nil
	}
	columns, err := l.defaults.Eval(rows)
	return &vector.Batch{Columns: columns, Rows: rows.Rows}, err
}
