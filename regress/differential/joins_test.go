package differential

import (
	"fmt"
	"strings"
	"testing"
)

func TestJoins(t *testing.T) { compare(t, func(d dice) generator { return &joins{dice: d} }) }

// joins generates each shape that the optimizer rewrites: many joins of mixed kinds, ORs of keys, bands,
// subqueries with every kind of correlation, LATERAL with a limit, shared WITH results, and grouping sets.
// Each table has a unique id, two small integers, and values that are equal without being the same.
type joins struct {
	dice
	aliases int
}

func (g *joins) setup() (sql string) {
	for _, name := range list("p|q|r|s") {
		sql += "CREATE TABLE " + name + " (id int, a int, b bigint, n numeric, t text, f float8, c char(3));"
		var rows []string
		for id := range pick(g.dice, 0, 1, 5, 9, 9, 14, 14, 25) {
			small := func() string { return pick(g.dice, "0", "1", "1", "2", "3", "4", "7", "NULL") }
			rows = append(rows, fmt.Sprintf("(%d, %s, %s, %s, %s, %s, %s)", id, small(),
				pick(g.dice, small(), small(), small(), "5000000000"),
				pick(g.dice, "1", "1.0", "1.00", "2.5", "2.50", "0", "1.00000000000000000000000", "1e30", "'NaN'", "NULL"),
				pick(g.dice, "'x'", "'x'", "'y'", "''", "'1'", "'zz'", "NULL"),
				pick(g.dice, "0", "'-0'", "1", "2.5", "'NaN'", "NULL"),
				pick(g.dice, "'x'", "'x '", "'y'", "NULL")))
		}
		if rows != nil {
			sql += "INSERT INTO " + name + " VALUES " + strings.Join(rows, ", ") + ";"
		}
		sql += g.maybe(20, "DELETE FROM "+name+" WHERE id % 4 = 1;")
	}
	return sql + "CREATE VIEW w AS SELECT p.id, p.a + 1 AS a, q.b, p.n, q.t, p.f, q.c FROM p JOIN q ON p.id = q.id;"
}

func (g *joins) alias() string {
	g.aliases++
	return fmt.Sprint("x", g.aliases)
}

func (g *joins) table() string { return pick(g.dice, "p", "q", "r", "s", "p", "q", "r", "s", "w") }

func (g *joins) integer(alias string) string { return alias + "." + pick(g.dice, "a", "a", "b", "id") }

// pair returns two columns that can be compared.
func (g *joins) pair(x, y string) (string, string) {
	if g.chance(75) {
		return g.integer(x), g.integer(y)
	}
	column := pick(g.dice, ".n", ".t", ".f", ".c")
	return x + column, y + column
}

func (g *joins) key(x, y string) string {
	left, right := g.pair(x, y)
	return left + pick(g.dice, " = ", " = ", " = ", " = ", " = ", " = ", " IS NOT DISTINCT FROM ") + right
}

func (g *joins) inequality(x, y string) string {
	left, right := g.pair(x, y)
	return left + pick(g.dice, " < ", " <= ", " > ", " >= ", " <> ") + right
}

func (g *joins) filter(x string) string {
	return pick(g.dice, g.integer(x)+pick(g.dice, " = 1", " < 3", " >= 2", " <> 1", " IN (1, 2, 4)", " IS NULL", " BETWEEN 1 AND 4"),
		g.integer(x)+" > 0", x+".t = 'x'", x+".n = 1", x+".a + 1 > 2", x+".t LIKE 'x%'")
}

// link returns a condition between two aliases.
func (g *joins) link(x, y string) string {
	switch kind := g.IntN(100); {
	case kind < 40:
		return g.key(x, y)
	case kind < 50:
		return g.key(x, y) + " AND " + g.key(y, x)
	case kind < 62:
		return g.key(x, y) + " AND " + g.inequality(x, y)
	case kind < 72:
		return g.key(x, y) + " AND " + g.filter(pick(g.dice, x, y))
	case kind < 78:
		return "(" + g.key(x, y) + " OR " + g.key(x, y) + g.maybe(30, " AND "+g.filter(x)) + ")"
	case kind < 81:
		return fmt.Sprintf("%s.a IN (%s.a, %[2]s.id)", x, y)
	case kind < 88:
		key := g.key(x, y)
		return fmt.Sprintf("(%s AND %s AND %s OR %[1]s AND %[4]s AND %[5]s)", key, g.filter(x), g.filter(y), g.filter(x), g.filter(y))
	case kind < 95:
		value := g.integer(x)
		return fmt.Sprintf("%s BETWEEN %s - %d AND %[2]s", g.integer(y), value, g.IntN(3))
	}
	return g.inequality(x, y)
}

// source returns a relation with the columns of a table.
func (g *joins) source() string {
	table := g.table()
	switch g.IntN(14) {
	case 0:
		return "(SELECT min(id) AS id, a, max(b) AS b, min(a)::numeric AS n, t, min(id)::float8 AS f, 'x'::char(3) AS c FROM " + table + " GROUP BY a, t)"
	case 1:
		return "(SELECT id, a, rank() OVER (PARTITION BY a ORDER BY b) AS b, n, t, f, c FROM " + table + ")"
	case 2:
		return "(SELECT * FROM " + table + " WHERE id < 4 UNION ALL SELECT id + 100, 1, b, n, 'x', f, c FROM " + g.table() + ")"
	case 3:
		return "(SELECT id, coalesce(a, 2) AS a, b + 1 AS b, n, t, f, c FROM " + table + ")"
	case 4:
		return "(SELECT * FROM " + table + " ORDER BY id DESC LIMIT 6)"
	}
	return table
}

// body returns "FROM ... WHERE ..." for a subquery that is correlated with outer, and its first alias.
func (g *joins) body(depth int, outer string) (sql, alias string) {
	alias = g.alias()
	from, where := g.source()+" "+alias, g.link(alias, outer)
	if g.chance(20) {
		other := g.alias()
		from += fmt.Sprintf(" %s %s %s ON %s", pick(g.dice, "JOIN", "JOIN", "LEFT JOIN"), g.table(), other, g.key(alias, other))
		where += g.maybe(30, " AND "+g.link(other, outer))
	}
	if depth > 0 && g.chance(20) {
		where += " AND " + g.test(depth-1, pick(g.dice, alias, alias, outer))
	}
	return " FROM " + from + " WHERE " + where, alias
}

// test returns a condition with a subquery.
func (g *joins) test(depth int, outer string) string {
	body, inner := g.body(depth, outer)
	switch g.IntN(8) {
	case 0, 1, 2:
		return g.maybe(40, "NOT ") + "EXISTS (SELECT 1" + body + g.maybe(15, " LIMIT 1") + ")"
	case 3:
		left, right := g.pair(outer, inner)
		return left + pick(g.dice, " IN", " NOT IN", " > ALL", " <= ANY") + " (SELECT " + right + body + ")"
	case 4:
		left, right := g.pair(outer, inner)
		return fmt.Sprintf("%s %sIN (SELECT %s FROM %s %s%s)", left, g.maybe(50, "NOT "), right, g.source(), inner, g.maybe(60, " WHERE "+g.filter(inner)))
	case 5:
		return fmt.Sprintf("(%s.a, %[1]s.t) %sIN (SELECT b, t FROM %s %s)", outer, g.maybe(50, "NOT "), g.table(), inner)
	}
	return g.integer(outer) + pick(g.dice, " < ", " = ", " >= ") + g.scalar(depth, outer)
}

// scalar returns a subquery that yields a number.
func (g *joins) scalar(depth int, outer string) string {
	body, x := g.body(depth, outer)
	switch g.IntN(8) {
	case 0:
		return fmt.Sprintf("(SELECT %s%s ORDER BY %s, %s.id, 1 LIMIT 1)", pick(g.dice, x+".id", "coalesce("+x+".a, 9)"), body, g.order(x), x)
	case 1:
		return fmt.Sprintf("(SELECT %s FROM %s %s WHERE %[3]s.id = %s)", pick(g.dice, x+".b", "coalesce("+x+".a, 9) + "+outer+".id"), g.table(), x, g.integer(outer))
	case 2:
		// It fails if it sees a row that the outer row does not ask for.
		return fmt.Sprintf("(SELECT sum(10 / %s.a) FROM %s %[1]s WHERE %[1]s.a = %[3]s.id + 1)", x, g.table(), outer)
	}
	call := pick(g.dice, "count(*)", "count(*) + 1", "sum(@.a)", "max(@.b)", "count(DISTINCT @.a)", "avg(@.id) * 2",
		"coalesce(min(@.a), -1)", "sum(@.a + "+outer+".id)", "count(*) FILTER (WHERE @.t = "+outer+".t)", "max(length("+outer+".n::text) + @.id)")
	return "(SELECT " + strings.ReplaceAll(call, "@", x) + body + g.maybe(10, " HAVING count(*) <> 1") + ")"
}

func (g *joins) order(x string) string {
	return x + pick(g.dice, ".a", ".b", ".id", ".t", ".n") + pick(g.dice, "", " DESC", " DESC NULLS LAST", " NULLS FIRST")
}

// lateral returns a join whose right side has the columns id, a and b, and depends on outer.
func (g *joins) lateral(outer, alias string) string {
	body, x := g.body(0, outer)
	columns := strings.ReplaceAll(pick(g.dice, "@.id, @.a, @.b", "@.id, coalesce(@.a, 5) AS a, 1 AS b"), "@", x)
	switch g.IntN(4) {
	case 0:
		columns = strings.ReplaceAll("count(*) AS id, max(@.a) AS a, sum(@.a) AS b", "@", x)
	case 1, 2:
		body += fmt.Sprintf(" ORDER BY %s, 1, 2, 3 LIMIT %d", g.order(x), 1+g.IntN(3))
	}
	return fmt.Sprintf(" %s LATERAL (SELECT %s%s) %s ON %s",
		pick(g.dice, "JOIN", "LEFT JOIN"), columns, body, alias, pick(g.dice, "true", "true", alias+".a > 0"))
}

func (g *joins) next() query {
	first := g.alias()
	with, source := "", g.source
	if g.chance(15) {
		with = "WITH shared AS (SELECT * FROM " + g.source() + " y) "
		source = func() string { return pick(g.dice, "shared", "shared", g.table()) }
	}
	from, aliases := source()+" "+first, []string{first}
	var where []string
	for range pick(g.dice, 0, 0, 1, 1, 1, 2, 2, 3, 4) {
		alias := g.alias()
		on := g.link(pick(g.dice, aliases...), alias) + g.maybe(20, " AND "+g.key(pick(g.dice, aliases...), alias))
		switch kind := pick(g.dice, "JOIN", "JOIN", "JOIN", "CROSS JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"); kind {
		case "CROSS JOIN":
			from, where = from+" CROSS JOIN "+source()+" "+alias, append(where, on)
		default:
			from += fmt.Sprintf(" %s %s %s ON %s", kind, source(), alias, on)
		}
		aliases = append(aliases, alias)
	}
	some := func() string { return pick(g.dice, aliases...) }
	var columns []string
	for _, alias := range aliases {
		columns = append(columns, alias+".id")
		if g.chance(25) {
			where = append(where, g.filter(alias))
		}
	}
	if g.chance(20) {
		alias := g.alias()
		from += g.lateral(some(), alias)
		columns = append(columns, alias+".id", alias+".a", alias+".b")
	}
	for g.chance(35) {
		where = append(where, "("+g.test(1, some())+g.maybe(25, " OR "+pick(g.dice, g.filter(some()), g.test(0, some())))+")")
	}
	for g.chance(30) {
		value := pick(g.dice, g.scalar(1, some()), g.scalar(0, some()), g.test(0, some()))
		columns = append(columns, pick(g.dice, value, value, "CASE WHEN "+g.filter(some())+" THEN "+value+" END"))
	}
	if where != nil {
		from += " WHERE " + strings.Join(where, " AND ")
	}
	if g.chance(20) {
		return query{sql: with + g.grouped(some, from)}
	}
	if g.chance(10) {
		// The order of a sorted subquery must outlast the joins that its own subqueries become.
		x := g.alias()
		return query{sql: fmt.Sprintf("SELECT array_agg(v) FROM (SELECT (%s.id, round(%s::numeric, 3))::text AS v FROM %s %[1]s ORDER BY %[1]s.id DESC%[4]s) y",
			x, g.scalar(0, x), g.table(), g.maybe(50, " LIMIT 7"))}
	}
	return query{sql: with + "SELECT " + strings.Join(columns, ", ") + " FROM " + from}
}

// grouped groups by up to six keys of several kinds, of which it shows those that have one spelling.
func (g *joins) grouped(alias func() string, from string) string {
	var keys, shown []string
	for range 1 + g.IntN(6) {
		column := pick(g.dice, ".a", ".b", ".t", ".n", ".f", ".c", ".a > 1")
		keys = append(keys, alias()+column)
		if !strings.Contains(".n.f.c", column) {
			shown = append(shown, keys[len(keys)-1])
		}
	}
	group := strings.Join(keys, ", ")
	switch {
	case g.chance(30):
		group = "ROLLUP (" + group + ")"
	case g.chance(15) && len(keys) < 4:
		group = "CUBE (" + group + ")"
	}
	x := alias()
	calls := "count(*), sum(@.b), min(@.t)" + pick(g.dice, "", "", ", count(DISTINCT @.a)", ", string_agg(@.t, ',' ORDER BY @.t)", ", avg(@.a) FILTER (WHERE @.id > 2)",
		", sum(@.a * 1.5 - @.id / 3.0), count(@.t)", ", avg(@.n), sum(@.a), bool_or(@.a > 1)", ", sum(CASE WHEN @.t = 'x' THEN @.b / 2.0 END)")
	return fmt.Sprintf("SELECT %s FROM %s GROUP BY %s", strings.Join(append(shown, strings.ReplaceAll(calls, "@", x)), ", "), from, group)
}
