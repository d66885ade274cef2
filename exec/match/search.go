package match

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/rowpattern"
)

// search looks for the preferred match that starts at a row, and leaves it in m.found.
func (m *matcher) search(start int32) bool {
	t := m.trail
	t.begin(start)
	first := m.Automaton.First
	if start == m.partition.lo {
		first = m.Automaton.FirstAtStart
	}
	// choices are the ways to go on from the end of the trail that have not been tried.
	for choices := first; ; {
		m.poll()
		if len(choices) == 0 {
			if len(t.states) == 0 {
				return false
			}
			tried := t.pop()
			choices = first
			if depth := len(t.states); depth > 0 {
				choices = m.Automaton.States[t.states[depth-1]].Next
			}
			choices = choices[slices.Index(choices, tried)+1:]
			continue
		}
		state, row := choices[0], t.end()
		choices = choices[1:]
		if state == rowpattern.Accept {
			m.found.replace(start, t.states, false)
			return true
		}
		isGeneral := row-m.visible.lo >= m.lookBack
		c := m.conditions[m.Automaton.States[state].Variable]
		switch {
		case isGeneral && !hasState(m.reachable.at(row), state), !isGeneral && !c.mayHold(row):
		case isGeneral && m.exact:
			m.complete(state)
			return true
		case !t.try(state, c.dependent):
		case row+1 < m.visible.hi:
			choices = m.Automaton.States[state].Next
		case m.Automaton.States[state].AcceptsAtEnd:
			choices = acceptOnly
		default:
			choices = nil
		}
	}
}

var acceptOnly = []int32{rowpattern.Accept}

// complete finishes a match that goes on with a state, from which there is no need to step back.
// Once it takes a row in the state in which the last match did, it would go the same way to the same end.
func (m *matcher) complete(state int32) {
	t, last := m.trail, m.found
	for row := t.end(); state != rowpattern.Accept; {
		if last.lo <= row && row < last.hi && last.stateOf(row) == state {
			last.replace(t.start, t.states, true)
			return
		}
		t.extend(state)
		row++
		if row == m.visible.hi {
			break
		}
		set := m.reachable.at(row)
		for _, next := range m.Automaton.States[state].Next {
			if next == rowpattern.Accept || hasState(set, next) {
				state = next
				break
			}
		}
	}
	last.replace(t.start, t.states, false)
}

// found is the latest match. It is stored from its last row to its first, so that the next match can
// keep the end that it has in common with this one.
type found struct {
	*matcher
	span
	states []int32
	// sets are those that measures, or the skip, ask about.
	sets []*setRows
	held holding
}

// setRows lists the rows of a match that belong to some variables.
type setRows struct {
	rowpattern.Set
	rows []int32
}

// track returns the entry of a set in a list, which it adds if need be. All rows need none, and have nil.
func track(list *[]*setRows, set rowpattern.Set) *setRows {
	if set == rowpattern.All {
		return nil
	}
	i := slices.IndexFunc(*list, func(s *setRows) bool { return s.Set == set })
	if i < 0 {
		i, *list = len(*list), append(*list, &setRows{Set: set})
	}
	return (*list)[i]
}

// rowsOf must have been called for a set before the first match is found.
func (f *found) rowsOf(set rowpattern.Set) *setRows { return track(&f.sets, set) }

func (f *found) drop() {
	f.states = nil
	for _, set := range f.sets {
		set.rows = nil
	}
}

func (f *found) stateOf(row int32) int32 { return f.states[f.hi-1-row] }

// variableOf returns the variable of a row, or noRow if that is not in the match.
func (f *found) variableOf(row int32) int32 {
	if row < f.lo || row >= f.hi {
		return noRow
	}
	return int32(f.Automaton.States[f.stateOf(row)].Variable)
}

// replace makes the match one that begins with some states. With keepsEnd it goes on as it did before.
func (f *found) replace(start int32, states []int32, keepsEnd bool) {
	end := start + int32(len(states))
	if !keepsEnd {
		f.hi = end
	}
	f.lo, f.states = start, f.states[:f.hi-end]
	for _, state := range slices.Backward(states) {
		f.states = append(f.states, state)
	}
	f.work += len(states)
	size := cap(f.states)
	for _, set := range f.sets {
		kept := 0
		if keepsEnd {
			kept = set.after(end - 1)
		}
		set.rows = set.rows[:kept]
		for i, state := range slices.Backward(states) {
			if set.Has(f.Automaton.States[state].Variable) {
				set.rows = append(set.rows, start+int32(i))
			}
		}
		size += cap(set.rows)
	}
	f.table.hold(&f.held, 4*size, false)
}

// after counts, in a descending list, the rows after one.
func (s *setRows) after(row int32) int {
	if len(s.rows) == 0 || s.rows[0] <= row {
		return 0
	}
	return sort.Search(len(s.rows), func(i int) bool { return s.rows[i] <= row })
}

// count returns the number of rows of a set up to the current one.
func (f *found) count(set *setRows, current int32) int {
	if set == nil {
		return int(current + 1 - f.lo)
	}
	return len(set.rows) - set.after(current)
}

// locate takes the logical steps of a navigation, among the rows of a set up to the current one.
func (f *found) locate(set *setRows, place plan.Place, current int32) int32 {
	if place.First { // As in Trino, it may find a row after the current one.
		current = f.hi - 1
	}
	index, ok := indexOf(place, f.count(set, current))
	switch {
	case !ok:
		return noRow
	case set == nil:
		return f.lo + int32(index)
	}
	return set.rows[len(set.rows)-1-index]
}

// indexOf returns which of so many rows a navigation means, if any.
func indexOf(place plan.Place, rows int) (index int, ok bool) {
	if place.First {
		return place.Logical, place.Logical < rows
	}
	return rows - 1 - place.Logical, place.Logical < rows
}
