package match

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// output notes, for each row of the result, which rows of the input it reads. Once it has a batch of
// them it reads those, and evaluates the measures.
type output struct {
	*matcher
	emit flow.Emit
	kept []*reader
	// measures is nil if there are none. sets has the rows of each of its sources.
	measures   *expressions
	sets       []*setRows
	aggregates []*measureAggregate

	rows    []int32
	matched []bool
	numbers []int64
	// frame has the columns of plan.MatchFrame.
	frame [3][]int64
	// collected counts the values in the results of aggregates that collect them.
	collected int
	batch     vector.Batch
}

func (m *matcher) newOutput() *output {
	o := &output{matcher: m}
	for _, column := range m.Keep {
		o.kept = append(o.kept, m.table.newReader(column))
	}
	if m.Skip >= rowpattern.ToFirst {
		m.found.rowsOf(m.SkipTo.Set)
	}
	if len(m.Measures) == 0 {
		return o
	}
	matched := &plan.Column{Name: "matched", Of: types.Bool, Mod: types.NoMod}
	list := plan.ItemExprs(m.Measures)
	for i, e := range list {
		if m.Rows == rowpattern.WithUnmatchedRows || m.Rows == rowpattern.EveryRow {
			list[i] = &plan.Case{Operation: plan.Op(e.Type(), matched, e, plan.Null(e.Type()))}
		}
	}
	o.measures = m.newExpressions(list, matched)
	for _, s := range o.measures.sources {
		o.sets = append(o.sets, m.found.rowsOf(s.Variables.Set))
	}
	for _, call := range o.measures.aggregates {
		a := &measureAggregate{aggregator: m.newAggregator(call), found: m.found}
		if a.countsRows() {
			a.set = m.found.rowsOf(call.Variables.Set)
		}
		a.results.Kind = call.Output.Of.Kind
		o.aggregates = append(o.aggregates, a)
	}
	return o
}

// addMatch adds the rows for the match that was found from a row.
func (o *output) addMatch(row int32) {
	f := o.found
	for _, a := range o.aggregates {
		a.next, a.restarts = f.lo, true
	}
	switch {
	case o.Rows == rowpattern.EveryRow && f.lo < f.hi:
		o.addFrame(row, f.lo-row, f.hi-1-row)
	case o.Rows == rowpattern.EveryRow:
		o.addFrame(row, 1, 0)
	case o.Rows == rowpattern.OneRow:
	case f.lo < f.hi || o.Rows == rowpattern.OmitEmptyMatches:
		for row := f.lo; row < f.hi; row++ {
			if !o.Automaton.States[f.stateOf(row)].Excluded {
				o.add(row, row)
			}
		}
		return
	}
	o.add(row, f.hi-1)
}

func (o *output) addFrame(row, start, end int32) {
	o.frame[0] = append(o.frame[0], int64(start))
	o.frame[1] = append(o.frame[1], int64(end))
	o.frame[2] = append(o.frame[2], int64(row-o.partition.lo))
}

// add adds a row, whose running measures see the match up to current.
func (o *output) add(row, current int32) {
	if o.measures == nil {
		o.endRow(row)
		return
	}
	f := o.found
	upTo := func(isFinal bool) int32 {
		if isFinal {
			return f.hi - 1
		}
		return current
	}
	for i, s := range o.measures.sources {
		at := o.step(f.locate(o.sets[i], s.Place, upTo(s.Final)), s.Physical)
		if s.reader == nil {
			at = f.variableOf(at)
		}
		s.at = append(s.at, at)
	}
	for _, a := range o.aggregates {
		a.addResult(upTo(a.Final))
		if a.Function.Aggregate.Collects {
			o.collected += int(f.hi - f.lo)
		}
	}
	o.matched, o.numbers = append(o.matched, true), append(o.numbers, o.number)
	o.endRow(row)
}

func (o *output) addUnmatched(row int32) {
	if o.Frame != nil {
		o.addFrame(row, 1, 0)
	}
	if o.measures != nil {
		for _, s := range o.measures.sources {
			s.at = append(s.at, noRow)
		}
		for _, a := range o.aggregates {
			a.addNull()
		}
		o.matched, o.numbers = append(o.matched, false), append(o.numbers, 0)
	}
	o.endRow(row)
}

func (o *output) endRow(row int32) {
	const valueBytes = 16
	o.rows = append(o.rows, row)
	if len(o.rows) >= vector.BatchRows || o.collected*valueBytes > vector.BatchBytes {
		o.flush()
	}
}

func (o *output) flush() {
	if len(o.rows) == 0 {
		return
	}
	columns := o.batch.Columns[:0]
	for _, r := range o.kept {
		columns = append(columns, r.fetch(o.rows))
	}
	if o.measures != nil {
		var others []*vector.Vector
		for _, a := range o.aggregates {
			a.drain()
			others = append(others, &a.results)
		}
		others = append(others, vector.OfInts(o.numbers...), vector.OfBools(o.matched...))
		results, err := o.measures.evaluate(len(o.rows), others...)
		pgerr.Check(err)
		columns = append(columns, results...)
	}
	for i := 0; o.Frame != nil && i < len(o.frame); i++ {
		columns = append(columns, vector.OfInts(o.frame[i]...))
		o.frame[i] = o.frame[i][:0]
	}
	o.batch = vector.Batch{Columns: columns, Rows: len(o.rows)}
	pgerr.Check(o.ctx.Err())
	pgerr.Check(flow.Split(&o.batch, o.emit))

	o.rows, o.collected = o.rows[:0], 0
	o.matched, o.numbers = o.matched[:0], o.numbers[:0]
	for i := 0; o.measures != nil && i < len(o.measures.sources); i++ {
		o.measures.sources[i].at = o.measures.sources[i].at[:0]
	}
	for _, a := range o.aggregates {
		a.results.Reset()
	}
}

// measureAggregate computes an aggregate of a measure. It queues the rows of many matches, so that
// its arguments are evaluated as vectors, and with them the steps to take on its one state.
type measureAggregate struct {
	*aggregator
	found *found
	// set is that of count(*).
	set *setRows
	// next is the first row of the match that has not been queued. restarts is set until one has a step.
	next     int32
	restarts bool
	steps    []aggregateStep
	results  vector.Vector
}

// aggregateStep empties the state if it restarts, adds the queued rows up to end, and yields a result.
type aggregateStep struct {
	end      int32
	restarts bool
	yields   yield
}

type yield uint8

const (
	yieldsNothing yield = iota
	yieldsResult
	yieldsNull
)

func (a *measureAggregate) addStep(yields yield) {
	a.steps = append(a.steps, aggregateStep{int32(len(a.rows)), a.restarts, yields})
	a.restarts = false
}

// addResult yields the aggregate of the match up to a row.
func (a *measureAggregate) addResult(current int32) {
	f := a.found
	if a.countsRows() {
		a.results.AppendInt(int64(f.count(a.set, current)))
		return
	}
	f.work += int(current + 1 - a.next)
	for ; a.next <= current; a.next++ {
		variable := f.variableOf(a.next)
		if !a.Variables.Has(int(variable)) {
			continue
		}
		a.queue(a.next, variable, f.number)
		if len(a.rows) >= vector.BatchRows {
			a.addStep(yieldsNothing)
			a.drain()
			pgerr.Check(f.ctx.Err())
		}
	}
	a.addStep(yieldsResult)
}

func (a *measureAggregate) addNull() {
	if a.countsRows() {
		a.results.AppendNull()
	} else {
		a.addStep(yieldsNull)
	}
}

func (a *measureAggregate) drain() {
	args, added := a.arguments(), 0
	for _, step := range a.steps {
		if step.restarts {
			a.states.Clear(0)
		}
		a.add(0, args, added, int(step.end))
		added = int(step.end)
		switch step.yields {
		case yieldsResult:
			pgerr.Check(a.states.Result(0, &a.results))
		case yieldsNull:
			a.results.AppendNull()
		}
	}
	a.steps = a.steps[:0]
}
