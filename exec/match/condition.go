package match

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// condition is the definition of one variable.
type condition struct {
	*matcher
	variable int
	// independent is the part that is the same in every match, or nil.
	independent *expressions
	// distances are, in a window, how far its navigations look back, in ascending order.
	distances []int32
	// holds[i] has the rows on which it is true if the frame begins less than distances[i] rows before
	// them, and the last one those on which it is otherwise. It is empty if all rows are to be tested.
	holds []bitset
	held  holding

	// dependent is what is left to test during the search: rest, which may be nil, or whole.
	dependent, rest, whole *test
}

type bitset []uint64

func (b bitset) has(row int32) bool { return b[row>>6]>>(row&63)&1 != 0 }

// isCurrent reports whether a navigation in the definition of a variable starts from the row being tested.
func isCurrent(n plan.Navigation, variable int) bool {
	return !n.First && n.Logical == 0 && n.Variables.Has(variable)
}

// splitCondition divides a definition into the conjuncts that are the same in every match, and the rest.
func splitCondition(node *plan.Match, variable int) (independent, rest plan.Expr) {
	varying := plan.ColumnSet{node.Number: true}
	for _, n := range node.Navigations {
		// What follows a row depends on the match if the end of the frame does.
		varying[n.Output] = !isCurrent(n, variable) || n.Source == node.Classifier || n.Physical > 0 && isBounded(node)
	}
	for _, a := range node.Aggregates {
		varying[a.Output] = true
	}
	var parts [2][]plan.Expr
	for _, conjunct := range plan.Conjuncts(node.Definitions[variable]) {
		if varying.ReadBy(conjunct) || plan.IsVolatile(conjunct) {
			parts[1] = append(parts[1], conjunct)
		} else {
			parts[0] = append(parts[0], conjunct)
		}
	}
	return plan.Conjunction(parts[0]), plan.Conjunction(parts[1])
}

func (m *matcher) newCondition(variable int) *condition {
	c := &condition{matcher: m, variable: variable}
	if m.Definitions[variable] == nil {
		return c
	}
	c.whole = m.newTest(variable, m.Definitions[variable])
	for _, s := range c.whole.sources {
		if m.Frame != nil {
			m.lookBack = max(m.lookBack, int32(min(-s.Physical, maxRows)))
		}
	}
	independent, rest := splitCondition(m.Match, variable)
	if rest != nil {
		c.rest = m.newTest(variable, rest)
	}
	if independent != nil {
		c.independent = m.newExpressions([]plan.Expr{independent})
		for _, s := range c.independent.sources {
			if m.Frame != nil && s.Physical < 0 {
				c.distances = append(c.distances, int32(-s.Physical))
			}
		}
		slices.Sort(c.distances)
		c.distances = slices.Compact(c.distances)
	}
	return c
}

// evaluateAll evaluates the independent part for all rows at hand. If that fails, it may be on a row that
// the search will never ask about, so the whole condition is left to the search.
func (c *condition) evaluateAll() {
	c.dependent = c.rest
	if c.independent == nil {
		return
	}
	words, variants := int(c.table.rows)/64+1, len(c.distances)+1
	c.table.hold(&c.held, 8*words*variants, false)
	c.holds = slices.Grow(c.holds[:0], variants)[:variants]
	for i, distance := range append(slices.Clip(c.distances), math.MaxInt32) {
		c.holds[i] = alloc.Resize(c.holds[i], words)
		clear(c.holds[i])
		if c.evaluateVariant(c.holds[i], distance) != nil {
			pgerr.Check(c.ctx.Err())
			c.holds, c.dependent = c.holds[:0], c.whole
			return
		}
	}
}

// evaluateVariant sets the rows on which the independent part holds, if it cannot look back some distance.
func (c *condition) evaluateVariant(holds bitset, hidden int32) error {
	borders := c.table.borders
	for lo := int32(0); lo < c.table.rows; lo += pageRows {
		hi := min(lo+pageRows, c.table.rows)
		for borders[1] <= lo {
			borders = borders[1:]
		}
		for _, s := range c.independent.sources {
			s.at = alloc.Resize(s.at, int(hi-lo))
			if -s.Physical >= int(hidden) {
				fill(s.at, noRow)
			} else {
				shifted(s.at, lo, s.Physical, borders)
			}
		}
		results, err := c.independent.evaluate(int(hi - lo))
		if err != nil {
			return err
		}
		setTrue(holds, lo, results[0])
	}
	return c.ctx.Err()
}

func fill(rows []int32, value int32) {
	for i := range rows {
		rows[i] = value
	}
}

// shifted sets out to the rows that lie some steps after those from first on, within their partitions.
// borders starts with the partition of first.
func shifted(out []int32, first int32, steps int, borders []int32) {
	for row := int(first); len(out) > 0; borders = borders[1:] {
		start, end := int(borders[0]), int(borders[1])
		own := out[:min(end-row, len(out))]
		for i := range own {
			own[i] = int32(row + i + steps)
			if uint(row+i+steps-start) >= uint(end-start) {
				own[i] = noRow
			}
		}
		row, out = end, out[len(own):]
	}
}

func bit(flag bool) uint64 {
	if flag {
		return 1
	}
	return 0
}

// setTrue adds to a set the rows, from first on, for which a result is true.
func setTrue(set bitset, first int32, results *vector.Vector) {
	for i := 0; i < results.Len(); {
		row := int(first) + i
		end := min(i+64-row&63, results.Len())
		var word uint64
		for n, isTrue := range results.Bools[i:end] {
			word |= bit(isTrue) << (n & 63)
		}
		if results.MayHaveNulls() {
			for n, isNull := range results.Nulls[i:end] {
				word &^= bit(isNull) << (n & 63)
			}
		}
		set[row>>6] |= word << (row & 63)
		i = end
	}
}

// mayHold reports whether the independent part is true of a row that is near the start of the frame.
func (c *condition) mayHold(row int32) bool {
	if len(c.holds) == 0 {
		return true
	}
	variant := 0
	for variant < len(c.distances) && c.distances[variant] <= row-c.visible.lo {
		variant++
	}
	return c.holds[variant].has(row)
}
