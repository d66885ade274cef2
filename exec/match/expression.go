package match

import (
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// expressions evaluates conditions or measures. Its input has a column for each navigation that they
// read, then for each aggregate, then the number of the match, and then any that the caller adds.
type expressions struct {
	sources    []*source
	aggregates []*plan.MatchAggregate
	program    *eval.Program
	input      vector.Batch
}

func (m *matcher) newExpressions(list []plan.Expr, more ...*plan.Column) *expressions {
	e, used := new(expressions), plan.ColumnSet{}
	used.AddUses(list...)
	var columns []*plan.Column
	for _, n := range m.Navigations {
		if used[n.Output] {
			e.sources, columns = append(e.sources, m.newSource(n)), append(columns, n.Output)
		}
	}
	for i := range m.Aggregates {
		if a := &m.Aggregates[i]; used[a.Output] {
			e.aggregates, columns = append(e.aggregates, a), append(columns, a.Output)
		}
	}
	columns = append(append(columns, m.Number), more...)
	e.program, e.input.Columns = eval.Compile(m.ctx, columns, list...), make([]*vector.Vector, len(columns))
	return e
}

// evaluate computes so many rows. The sources know theirs, and others are the remaining columns.
func (e *expressions) evaluate(rows int, others ...*vector.Vector) ([]*vector.Vector, error) {
	for i, s := range e.sources {
		e.input.Columns[i] = s.values()
	}
	copy(e.input.Columns[len(e.sources):], others)
	e.input.Rows = rows
	return e.program.Eval(&e.input)
}

// aggregator feeds the states of an aggregate with rows of matches.
type aggregator struct {
	*plan.MatchAggregate
	table  *table
	states function.States
	held   holding
	// sources yield the columns that the arguments read.
	sources []*source
	program *eval.Program
	input   vector.Batch

	// rows are those that wait to be added, each with its variable and the number of its match.
	rows, variables []int32
	numbers         []int64
	number          vector.Vector
}

func (m *matcher) newAggregator(call *plan.MatchAggregate) *aggregator {
	a := &aggregator{MatchAggregate: call, table: &m.table}
	a.states = eval.Aggregate(m.ctx, &call.Invocation).NewStates(call.AggregateCall(m.ctx.Env))
	a.states.Grow(1)
	used := plan.ColumnSet{}
	used.AddUses(call.Args...)
	columns := used.Only(append([]*plan.Column{m.Classifier}, m.table.columns...))
	for _, column := range columns {
		a.sources = append(a.sources, m.newSource(plan.Navigation{Source: column}))
	}
	a.program = eval.Compile(m.ctx, append(columns, m.Number), call.Args...)
	a.input.Columns = make([]*vector.Vector, len(columns)+1)
	return a
}

// countsRows reports whether the aggregate is count(*), which needs no states.
func (a *aggregator) countsRows() bool {
	return len(a.Args) == 0 && a.Function.Aggregate.Kind == function.Count
}

func (a *aggregator) readsClassifier() bool { return len(a.sources) > 0 && a.sources[0].reader == nil }

func (a *aggregator) queue(row, variable int32, number int64) {
	a.rows, a.variables = append(a.rows, row), append(a.variables, variable)
	a.numbers = append(a.numbers, number)
}

// arguments returns those of the rows that wait, and empties the queue. They are valid until it is used again.
func (a *aggregator) arguments() []*vector.Vector {
	if len(a.rows) == 0 {
		return nil
	}
	for i, s := range a.sources {
		s.at = a.rows
		if s.reader == nil {
			s.at = a.variables
		}
		a.input.Columns[i] = s.values()
	}
	a.number = *vector.OfInts(a.numbers...)
	a.input.Columns[len(a.sources)], a.input.Rows = &a.number, len(a.rows)
	a.rows, a.variables = a.rows[:0], a.variables[:0]
	a.numbers = a.numbers[:0]
	args, err := a.program.Eval(&a.input)
	pgerr.Check(err)
	return args
}

func (a *aggregator) add(slot int, args []*vector.Vector, lo, hi int) {
	if lo < hi {
		pgerr.Check(a.states.AddRange(slot, args, lo, hi))
		a.table.hold(&a.held, a.states.Footprint(), false)
	}
}
