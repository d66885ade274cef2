package differential

import (
	"fmt"
	"strings"
	"testing"
)

func TestSorts(t *testing.T) { compare(t, func(d dice) generator { return &sorts{windows{dice: d}} }) }

// sorts generates queries whose work is in the sort: several keys of any type, with few values or
// nearly all distinct, under limits, bounds on ranks and aggregates of whole partitions.
type sorts struct{ windows }

// variedKeys seldom repeat. Some share long prefixes, and one changes its scale from row to row.
var variedKeys = []string{
	"md5(id::text)", "md5(reach::text)::uuid", "'a long shared prefix ' || id % 50", "txt || repeat('x', id % 12) || reach",
	"nullif(reach, 1)::text", "left(md5((id / 3)::text), 9) || id % 2", "nullif(md5((id % 97)::text), md5('1'))",
	"id / 7.0", "round(reach / 3.0, id % 3)", "id * interval '5 hours'", "reach", "-id::float8",
}

func (g *sorts) key() string {
	return pick(g.dice, pick(g.dice, columns...).name, pick(g.dice, variedKeys...))
}

func (g *sorts) order() string {
	keys := make([]string, 1+g.IntN(3))
	for i := range keys {
		keys[i] = g.key() + g.maybe(40, " DESC") + g.maybe(30, pick(g.dice, " NULLS FIRST", " NULLS LAST"))
	}
	return "ORDER BY " + strings.Join(keys, ", ")
}

func (g *sorts) partition() string {
	return g.maybe(80, "PARTITION BY "+pick(g.dice, "id % 3", "flag", g.key(), g.key())+g.maybe(20, ", "+g.key()))
}

func (g *sorts) next() query {
	// Some filters leave whole parts of the table, and so whole workers, with no row.
	from := "FROM t" + g.maybe(30, " WHERE "+pick(g.dice, "id = 7", "reach < 1", "id % 2 = 0", "md5(id::text) < '2'"))
	payload, k := pick(g.dice, columns...).name, pick(g.dice, 1, 1, 2, 3, 10, 100)
	var sql string
	switch g.IntN(5) {
	case 0, 1:
		limit := g.maybe(65, fmt.Sprint(" LIMIT ", k)) + g.maybe(15, " OFFSET 2")
		sql = fmt.Sprintf("SELECT row_number() OVER (), * FROM (SELECT id, %s, %s AS k %s %s, id%s) s",
			payload, g.key(), from, g.order(), limit)
	case 2:
		rank := pick(g.dice, "rank() OVER (%s %s)", "dense_rank() OVER (%s %s)", "row_number() OVER (%s %s, id)")
		sql = fmt.Sprintf("SELECT * FROM (SELECT id, %s, %s AS n %s) s WHERE n %s %d",
			payload, fmt.Sprintf(rank, g.partition(), g.order()), from, pick(g.dice, "<=", "<=", "="), k)
	case 3:
		sql = fmt.Sprintf("SELECT id, %s, rank() OVER w, count(*) OVER w %s WINDOW w AS (%s %s)",
			payload, from, g.partition(), g.order())
	default:
		call := pick(g.dice, "count(*)", "sum(reach)", "avg(cents)", "max(txt)", "min(d)", "sum(num)", "bool_or(flag)")
		sql = fmt.Sprintf("SELECT id, %s, %s%s OVER w, count(i4) OVER w %s WINDOW w AS (%s)",
			payload, call, g.filter(), from, g.partition())
	}
	return query{sql: sql}
}
