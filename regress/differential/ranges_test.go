package differential

import (
	"fmt"
	"slices"
	"strings"
)

// ranges generates what a cluster splits into ranges, or cuts short in each task: several calls that share a
// sort, windows over windows, and bounds on ranks and rows.
type ranges struct{ windows }

func (g *ranges) next() query {
	partition := g.maybe(50, "PARTITION BY "+pick(g.dice, "flag", "id % 7 = 0", "txt", "least(id % 9, 2), flag"))
	key := pick(g.dice, columns...)
	order := "ORDER BY " + key.name + g.maybe(40, " DESC") + g.maybe(30, " NULLS FIRST")
	var q query
	var calls []string
	for i := range 1 + g.IntN(3) {
		call, floats := g.call(partition, order, key)
		calls, q.reassociates = append(calls, fmt.Sprintf("%s AS c%d", call, i)), q.reassociates || floats
	}
	q.sql = "SELECT id, " + strings.Join(calls, ", ") + " FROM t" + g.maybe(20, " WHERE id % 3 > 0")
	switch kind := g.IntN(10); {
	case kind == 0:
		q.sql += fmt.Sprintf(" QUALIFY %s OVER (%s %s%s) <= %d",
			pick(g.dice, "rank()", "dense_rank()"), partition, order, g.maybe(50, ", id"), g.IntN(5))
	case kind == 1:
		q.sql += fmt.Sprintf(" QUALIFY row_number() OVER (%s %s, id) < %d", partition, order, g.IntN(5))
	case kind == 2:
		q.sql += fmt.Sprintf(" %s, id LIMIT %d OFFSET %d", order, g.IntN(9), g.IntN(3))
	case kind == 3:
		q.sql += fmt.Sprintf(" %s FETCH FIRST %d ROWS WITH TIES", order, 1+g.IntN(5))
	case kind == 4 && !q.reassociates:
		q.sql = "SELECT *, count(c0) OVER (ORDER BY id DESC), lag(id) OVER (ORDER BY c0, id) FROM (" + q.sql + ") s"
	}
	return q
}

// call returns a call whose result does not depend on the order of ties, and whether it adds floats.
func (g *ranges) call(partition, order string, key column) (_ string, floats bool) {
	c := pick(g.dice, columns...)
	over := func(order, frame string) string { return " OVER (" + partition + " " + order + " " + frame + ")" }
	total, counts := order+", id", list("0|1|2|3|7")
	switch g.IntN(9) {
	case 0:
		call := pick(g.dice, "rank()", "dense_rank()", "percent_rank()", "cume_dist()")
		return call + over(pick(g.dice, order, total), ""), false
	case 1:
		return pick(g.dice, "row_number()", "ntile(1)", "ntile(4)", "ntile(40)") + over(total, ""), false
	case 2:
		call := pick(g.dice, "lag(", "lead(") + c.name + pick(g.dice, "", ", 3", ", -2", ", 20, "+c.name) + ")"
		return call + over(total, ""), false
	case 3:
		call := pick(g.dice, "first_value(", "last_value(") + c.name + g.maybe(50, " IGNORE NULLS") + ")"
		return call + over(total, g.frame(pick(g.dice, "ROWS", "GROUPS"), counts)), false
	case 4:
		call := pick(g.dice, "sum(100 / (id % 4)) FILTER (WHERE id % 4 > 0)", "sum(reach * id)", "arg_max(txt, id)",
			"last(id, i2)", "any_value(num)", "ema(reach, 0.25)")
		return call + over(total, g.frame("ROWS", counts)), strings.HasPrefix(call, "ema")
	}
	name := pick(g.dice, c.aggregates...)
	call := name + "(" + c.name + ")" + g.filter()
	floats = strings.HasPrefix(c.sqlType, "float") && !slices.Contains(extremes, name)
	switch mode := g.IntN(4); {
	case mode == 0 || c.spelled && !floats:
		return call + over(total, g.frame("ROWS", counts)), floats
	case mode == 1:
		return call + over(order, g.frame("GROUPS", counts)), floats
	case mode == 2:
		return call + over(order, g.frame("RANGE", key.offsets)), floats
	}
	return call + over("", ""), floats
}

// groupings generates GROUP BY and DISTINCT over columns of each type.
type groupings struct{ windows }

func (g *groupings) next() (q query) {
	plain := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.spelled })
	a, b := pick(g.dice, plain...).name, pick(g.dice, "flag", "id % 3", "i2", "txt")
	var calls []string
	distinct := g.maybe(15, "DISTINCT ")
	for range 1 + g.IntN(3) {
		c := pick(g.dice, columns...)
		name := pick(g.dice, c.aggregates...)
		if c.spelled && (name == "min" || name == "max" || distinct != "") {
			name = "count"
		}
		calls = append(calls, name+"("+distinct+c.name+")"+g.filter())
	}
	if g.chance(20) {
		calls = append(calls, pick(g.dice, "array_agg(txt ORDER BY id)", "median(reach)",
			"first(arr, id)", "last(i4, id)", "sum(cents::money)"))
	}
	from := " FROM t" + g.maybe(25, " WHERE reach > "+
		pick(g.dice, "1", "(SELECT avg(reach) FROM t)", "ALL (SELECT i2 FROM t WHERE id = 1)"))
	selected := strings.Join(calls, ", ") + from
	q.sql = pick(g.dice,
		"SELECT "+selected,
		fmt.Sprintf("SELECT %s, %s GROUP BY 1", a, selected),
		fmt.Sprintf("SELECT %s, %s, %s GROUP BY 1, 2 HAVING count(*) < 3", a, b, selected),
		fmt.Sprintf("SELECT %s, %s, %s GROUP BY ROLLUP (1, 2)", a, b, selected),
		fmt.Sprintf("SELECT %s, %s, grouping(%[2]s), %s GROUP BY 1, CUBE (2)", a, b, selected),
		fmt.Sprintf("SELECT %s, rank() OVER (PARTITION BY %[1]s ORDER BY %s), %s GROUP BY 1, %[2]s ORDER BY 1, 2",
			a, b, selected),
		fmt.Sprintf("SELECT DISTINCT %s, %s%s", a, b, from),
		fmt.Sprintf("SELECT DISTINCT ON (%s) id%s ORDER BY %[1]s, %[3]s DESC, id", a, from, b),
	)
	return q
}
