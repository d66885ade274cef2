package dml

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// Inserter adds batches of rows to a table, for COPY.
type Inserter struct{ modifier *modifier }

// NewInserter returns an inserter for batches that have the given columns of a table, already of their
// types and modifiers. The other columns get their defaults.
func (s *Access) NewInserter(ctx *eval.Context, table *plan.Table, ordinals []int) (*Inserter, error) {
	rules, err := s.Planner.Rules(table)
	if err != nil {
		return nil, err
	}
	input := make([]*plan.Column, len(ordinals))
	values := make([]plan.Expr, len(table.Columns))
	for i, ordinal := range ordinals {
		input[i], values[ordinal] = rules.Row[ordinal], rules.Row[ordinal]
	}
	for ordinal, column := range table.Columns {
		if column.Generated != nil {
			values[ordinal] = plan.Null(column.Type)
		} else if values[ordinal] == nil {
			values[ordinal], err = s.Planner.Default(table, ordinal)
			if err != nil {
				return nil, err
			}
		}
	}
	node := &plan.Modify{Table: table, Rules: rules, Actions: []plan.Action{{Kind: plan.Insert, Values: values}}}
	m, err := s.newModifier(ctx, node, input)
	if err != nil {
		return nil, err
	}
	m.stepwise = slices.ContainsFunc(values, plan.RunsStatements)
	return &Inserter{m}, nil
}

// Insert adds rows. A violation is a *RowError, which may be about the rows of an earlier call.
func (i *Inserter) Insert(rows *vector.Batch) error {
	if rows.Rows == 0 {
		return nil
	}
	if i.modifier.stepwise {
		return i.modifier.rowByRow(rows)
	}
	return i.modifier.dispatch(rows)
}

// Close writes the last rows, and can fail as Insert does. The statement's Finish comes after it.
// An inserter that is given up needs no Close.
func (i *Inserter) Close() error { return i.modifier.finish() }
