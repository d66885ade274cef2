package match

import (
	"encoding/binary"
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
	"github.com/orieldb/oriel/sql/vector"
)

// trail is the beginning of a match, which the search extends and takes back.
//
// Two trails of one length are equivalent if they end in the same state, and no condition can tell them
// apart. Once a search has begun to repeat itself, it tries only the first of equivalent trails.
type trail struct {
	*matcher
	start  int32
	states []int32
	// sets are those that conditions ask about, with their rows in ascending order.
	sets       []*setRows
	aggregates []*runningAggregate
	// assuming are the tests that have aggregates.
	assuming []*test
	// observers are the navigations that can tell trails apart.
	observers []plan.Navigation
	held      holding

	// tries counts the steps of the search, and deepest is the length of its longest trail.
	tries, deepest int
	seen           map[string]struct{}
	seenBytes      int
	seenHeld       holding
	key            []byte
}

func (t *trail) begin(start int32) {
	for len(t.states) > 0 && len(t.sets)+len(t.aggregates) > 0 {
		t.pop()
	}
	for _, c := range t.assuming {
		c.assumed = noRow
	}
	t.start, t.states = start, t.states[:0]
	t.tries, t.deepest = 0, 0
	t.seen, t.seenBytes = nil, 0
}

func (t *trail) drop() {
	t.begin(0)
	t.states = nil
	for _, set := range t.sets {
		set.rows = nil
	}
}

// end returns the row after the trail.
func (t *trail) end() int32 { return t.start + int32(len(t.states)) }

// extend adds a state, and does not keep the sets up to date.
func (t *trail) extend(state int32) {
	if len(t.states) == cap(t.states) {
		t.table.hold(&t.held, 2*4*len(t.states)*(1+len(t.sets)), false)
	}
	t.states = append(t.states, state)
}

// patience is the tries for each row of a trail after which a search counts as repeating itself. Going forward and
// back once, with a failed try at each row, is no repetition yet.
var patience = tuning.Size("match.patience", 4, 0)

// try adds a state if the dependent part of its condition, which may be nil, holds.
func (t *trail) try(state int32, condition *test) bool {
	for _, set := range t.sets {
		if set.Has(t.Automaton.States[state].Variable) {
			set.rows = append(set.rows, t.end())
		}
	}
	t.extend(state)
	t.tries++
	t.deepest = max(t.deepest, len(t.states))
	repeats := t.tries > patience*(t.deepest+4)
	if (condition == nil || condition.holds()) && (!repeats || t.isNew()) {
		return true
	}
	t.pop()
	return false
}

// pop takes back the last state, and returns it.
func (t *trail) pop() int32 {
	state := t.states[len(t.states)-1]
	t.states = t.states[:len(t.states)-1]
	for _, set := range t.sets {
		if last := len(set.rows) - 1; last >= 0 && set.rows[last] == t.end() {
			set.rows = set.rows[:last]
		}
	}
	for _, a := range t.aggregates {
		a.valid = min(a.valid, t.count(a.set))
	}
	for _, c := range t.assuming {
		c.assumed = min(c.assumed, t.end())
	}
	return state
}

func (t *trail) count(set *setRows) int {
	if set == nil {
		return len(t.states)
	}
	return len(set.rows)
}

func (t *trail) rowOf(set *setRows, index int) int32 {
	if set == nil {
		return t.start + int32(index)
	}
	return set.rows[index]
}

// variableOf returns the variable of a row, or noRow if that is not on the trail.
func (t *trail) variableOf(row int32) int32 {
	if row < t.start || row >= t.end() {
		return noRow
	}
	return int32(t.Automaton.States[t.states[row-t.start]].Variable)
}

// locate returns the row that a navigation leads to or, for the classifier, the variable of that row.
func (t *trail) locate(n *plan.Navigation, set *setRows) int32 {
	index, ok := indexOf(n.Place, t.count(set))
	if !ok {
		return noRow
	}
	row := t.step(t.rowOf(set, index), n.Physical)
	if n.Source == t.Classifier {
		return t.variableOf(row)
	}
	return row
}

// isNew notes the trail, and reports whether no equivalent one has been noted. When memory runs short
// it forgets them all, which costs only time.
func (t *trail) isNew() bool {
	const entryBytes = 64
	t.key = t.key[:0]
	t.addToKey(t.end())
	t.addToKey(t.states[len(t.states)-1])
	for i := range t.observers {
		t.describe(&t.observers[i])
	}
	for _, a := range t.aggregates {
		a.describe()
	}
	if _, known := t.seen[string(t.key)]; known {
		return false
	}
	t.seenBytes += len(t.key) + entryBytes
	if t.seen == nil || !t.table.hold(&t.seenHeld, t.seenBytes, true) {
		t.seen, t.seenBytes = map[string]struct{}{}, 0
	}
	t.seen[string(t.key)] = struct{}{}
	return true
}

func (t *trail) addToKey(n int32) { t.key = binary.AppendVarint(t.key, int64(n)) }

// addRows adds to the key the rows of a set from one on, and perhaps their variables.
func (t *trail) addRows(set *setRows, from int, withVariables bool) {
	from = max(from, 0)
	t.addToKey(int32(t.count(set) - from))
	for i := from; i < t.count(set); i++ {
		t.addToKey(t.rowOf(set, i))
		if withVariables {
			t.addToKey(t.variableOf(t.rowOf(set, i)))
		}
	}
}

// describe adds to the key all that a navigation can see of the trail, now or when that is longer.
func (t *trail) describe(n *plan.Navigation) {
	set, isClassifier := track(&t.sets, n.Variables.Set), n.Source == t.Classifier
	count := t.count(set)
	switch {
	case isClassifier && set == nil && !n.First:
		t.addRows(nil, count-1-n.Logical+min(n.Physical, 0), true)
	case isClassifier && n.Physical != 0:
		t.addRows(nil, 0, true)
	case !n.First:
		t.addRows(set, count-1-n.Logical, isClassifier)
	case count <= n.Logical:
		t.addToKey(int32(-1 - count))
	default:
		t.addToKey(t.rowOf(set, n.Logical))
		if isClassifier {
			t.addToKey(t.variableOf(t.rowOf(set, n.Logical)))
		}
	}
}

// runningAggregate is an aggregate over the trail. State i has the first i rows of its set, so that a step
// back costs nothing. One that collects its rows has only state 0, and starts again after a step back.
type runningAggregate struct {
	*aggregator
	trail *trail
	set   *setRows
	// valid is the number of rows for which the states are up to date, and collected that in the only state.
	valid, collected int
	result           vector.Vector
}

func (t *trail) aggregate(call *plan.MatchAggregate) *runningAggregate {
	for _, a := range t.aggregates {
		if a.MatchAggregate == call {
			return a
		}
	}
	a := &runningAggregate{aggregator: t.newAggregator(call), trail: t, set: track(&t.sets, call.Variables.Set)}
	a.result.Kind = call.Output.Of.Kind
	t.aggregates = append(t.aggregates, a)
	return a
}

func (a *runningAggregate) value() *vector.Vector {
	t, count := a.trail, a.trail.count(a.set)
	a.result.Reset()
	if a.countsRows() {
		a.result.AppendInt(int64(count))
		return &a.result
	}
	collects := a.Function.Aggregate.Collects || a.Function.Aggregate.Unmergeable
	if collects && a.collected > a.valid {
		a.states.Clear(0)
		a.valid = 0
	}
	for i := a.valid; i < count; i++ {
		row := t.rowOf(a.set, i)
		a.queue(row, t.variableOf(row), t.number)
	}
	args, slot := a.arguments(), 0
	if collects {
		a.add(0, args, 0, count-a.valid)
	} else {
		a.states.Grow(count + 1)
		for slot = a.valid; slot < count; slot++ {
			a.states.Clear(slot + 1)
			pgerr.Check(a.states.Merge(slot+1, a.states, slot))
			a.add(slot+1, args, slot-a.valid, slot-a.valid+1)
		}
	}
	a.valid, a.collected = count, count
	pgerr.Check(a.states.Result(slot, &a.result))
	return &a.result
}

// canForesee reports whether an aggregate is cheap to compute ahead, and shows nothing if that was in vain.
func canForesee(call *plan.MatchAggregate) bool {
	a := call.Function.Aggregate
	return !a.Collects && !a.Stepwise && !a.Unmergeable && !slices.ContainsFunc(call.Args, plan.IsVolatile)
}

// foresee appends to the result of value those that would follow if the next rows all matched a variable.
func (a *runningAggregate) foresee(rows int, variable int32) {
	if rows == 0 {
		return
	}
	t, count := a.trail, a.trail.count(a.set)
	step := int(bit(a.Variables.Has(int(variable))))
	if a.countsRows() {
		for i := range rows {
			a.result.AppendInt(int64(count + step*(i+1)))
		}
		return
	}
	for i := range rows * step {
		a.queue(t.end()+int32(i), variable, t.number)
	}
	// The state after the last valid one is free.
	args, spare := a.arguments(), count+1
	a.states.Grow(spare + 1)
	a.states.Clear(spare)
	pgerr.Check(a.states.Merge(spare, a.states, count))
	for i := range rows {
		if step > 0 {
			pgerr.Check(a.states.AddRange(spare, args, i, i+1))
		}
		pgerr.Check(a.states.Result(spare, &a.result))
	}
}

// describe adds to the trail's key all that the aggregate can see of it.
func (a *runningAggregate) describe() {
	t := a.trail
	// The result of these is their whole state.
	kind := a.Function.Aggregate.Kind
	isSummary := kind == function.Count || kind == function.Min || kind == function.Max || kind == function.Sum
	switch {
	case a.Variables.Set == rowpattern.All && !a.readsClassifier():
	case isSummary && a.tryValue() == nil:
		t.key = a.result.Pack(append(t.key, 1), 0)
	default:
		t.key = append(t.key, 0)
		t.addRows(a.set, 0, a.readsClassifier())
	}
}

// tryValue computes the result for a trail on which no condition may ever ask for it.
func (a *runningAggregate) tryValue() (err error) {
	defer pgerr.Catch(&err)
	a.value()
	return nil
}
