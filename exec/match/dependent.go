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
// the match. So a test is evaluated ahead, as a vector, for as long as that has been seen to pay.
type test struct {
	*expressions
	trail *trail
	// moving says which sources start from the row being tested. sets has the rows of the others.
	moving  []bool
	sets    []*setRows
	running []*runningAggregate
	// looksAhead is false if each row must be evaluated by itself.
	looksAhead bool

	// results are those of the rows in known, for a trail whose description is context.
	results       *vector.Vector
	known         span
	context, next []int64
	// hits counts the uses of results.
	hits   int
	number vector.Vector
	others []*vector.Vector
}

func (m *matcher) newTest(variable int, condition plan.Expr) *test {
	t := m.trail
	c := &test{expressions: m.newExpressions([]plan.Expr{condition}), trail: t}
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
	for _, call := range c.aggregates {
		c.running = append(c.running, t.aggregate(call))
	}
	c.looksAhead = len(c.running) == 0 && !plan.IsVolatile(condition)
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
	isSame := c.looksAhead && slices.Equal(c.context, c.next)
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
	index := int(row - c.known.lo)
	return c.results.Bools[index] && !c.results.IsNull(index)
}

// evaluateFrom evaluates the last row of the trail and some after it, or the first alone if they fail.
func (c *test) evaluateFrom(row, rows int32) {
	t := c.trail
	c.known, c.hits = span{row, min(row+rows, t.visible.hi)}, 0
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
	c.others = c.others[:0]
	for _, a := range c.running {
		c.others = append(c.others, a.value())
	}
	c.number.Resize(count)
	for i := range c.number.Ints {
		c.number.Ints[i] = t.number
	}
	c.others = append(c.others, &c.number)
	results, err := c.evaluate(count, c.others...)
	if err != nil && count > 1 {
		c.evaluateFrom(row, 1)
		return
	}
	pgerr.Check(err)
	c.results = results[0]
}
