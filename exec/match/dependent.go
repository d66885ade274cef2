package match

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
	"github.com/orieldb/oriel/sql/vector"
)

// test is a condition that depends on the match, and so is evaluated on the last row of the trail.
//
// Most such conditions compare the row with one that stays the same for a while, such as the first of
// the match. So a test is evaluated ahead, as a vector, for as long as that has been seen to pay. Its
// aggregates are then computed as if the rows ahead all matched its own variable, as those of a+ do.
type test struct {
	*expressions
	trail    *trail
	variable int32
	// moving says which sources start from the row being tested. sets has the rows of the others.
	moving  []bool
	sets    []*setRows
	running []*runningAggregate
	// looksAhead is false if each row must be evaluated by itself.
	looksAhead bool

	// results are those of the rows in known, for a trail whose description is context.
	results       []bool
	known         span
	context, next []int64
	// assumed is, for a test with aggregates, the row up to which the trail has been seen to be as they
	// assumed. It is below known.lo once the trail has gone another way.
	assumed int32
	// hits counts the uses of results.
	hits   int
	number vector.Vector
	others []*vector.Vector
}

func (m *matcher) newTest(variable int, condition plan.Expr) *test {
	t := m.trail
	c := &test{expressions: m.newExpressions([]plan.Expr{condition}), trail: t, variable: int32(variable)}
	c.number.Kind = vector.Int
	for _, s := range c.sources {
		moves := isCurrent(s.Navigation, variable) && s.reader != nil
		var set *setRows
		if !moves {
			set = track(&t.sets, s.Variables.Set)
		}
		// A column among all rows of the match is found by the length of the trail alone.
		observes := !moves && (s.Variables.Set != rowpattern.All || s.reader == nil)
		if observes && !slices.Contains(t.observers, s.Navigation) {
			t.observers = append(t.observers, s.Navigation)
		}
		c.moving, c.sets = append(c.moving, moves), append(c.sets, set)
	}
	c.looksAhead = !plan.IsVolatile(condition)
	for _, call := range c.aggregates {
		c.running = append(c.running, t.aggregate(call))
		c.looksAhead = c.looksAhead && canForesee(call)
	}
	if c.running != nil {
		t.assuming = append(t.assuming, c)
	}
	return c
}

// firstLookAhead is the number of rows for which a vector costs about as much as one row does.
const firstLookAhead = 16

func (c *test) holds() bool {
	t := c.trail
	row := t.end() - 1
	c.next = c.next[:0]
	for i, s := range c.sources {
		if !c.moving[i] {
			c.next = append(c.next, int64(t.locate(&s.Navigation, c.sets[i])))
		}
	}
	c.next = append(c.next, int64(t.table.epoch), t.number, int64(t.visible.lo))
	isSame := c.looksAhead && slices.Equal(c.context, c.next) && c.isAsAssumed(row)
	c.context, c.next = c.next, c.context
	if !isSame || row < c.known.lo || row >= c.known.hi {
		rows := int32(1)
		if isSame {
			rows = min(max(2*(c.known.hi-c.known.lo), firstLookAhead), pageRows)
		} else if c.hits > 1 {
			rows = firstLookAhead
		}
		c.evaluateFrom(row, rows)
	}
	c.hits++
	return c.results[row-c.known.lo]
}

// isAsAssumed reports whether the trail's rows from known.lo up to one have all matched the test's variable,
// and those before are as they were.
func (c *test) isAsAssumed(row int32) bool {
	if c.running == nil {
		return true
	}
	for c.known.lo <= c.assumed && c.assumed < row && c.trail.variableOf(c.assumed) == c.variable {
		c.assumed++
	}
	return c.known.lo <= c.assumed && c.assumed == row
}

// evaluateFrom evaluates the last row of the trail and some after it, or the first alone if they fail.
func (c *test) evaluateFrom(row, rows int32) {
	t := c.trail
	c.known, c.hits = span{row, min(row+rows, t.visible.hi)}, 0
	c.assumed = row
	count, fixed := int(c.known.hi-row), c.context
	for i, s := range c.sources {
		s.at = alloc.Resize(s.at, count)
		if c.moving[i] {
			shifted(s.at, row, s.Physical, []int32{t.visible.lo, t.visible.hi})
		} else {
			fill(s.at, int32(fixed[0]))
			fixed = fixed[1:]
		}
	}
	results, err := c.evaluateRows(count)
	if err != nil && count > 1 {
		c.evaluateFrom(row, 1)
		return
	}
	pgerr.Check(err)
	c.results = append(c.results[:0], results[0].Bools...)
	for i, isNull := range results[0].Nulls {
		c.results[i] = c.results[i] && !isNull
	}
}

func (c *test) evaluateRows(count int) (_ []*vector.Vector, err error) {
	defer pgerr.Catch(&err)
	c.others = c.others[:0]
	for _, a := range c.running {
		c.others = append(c.others, a.value())
		a.foresee(count-1, c.variable)
	}
	c.number.Resize(count)
	for i := range c.number.Ints {
		c.number.Ints[i] = c.trail.number
	}
	c.others = append(c.others, &c.number)
	return c.evaluate(count, c.others...)
}
