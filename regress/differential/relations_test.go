package differential

import (
	"fmt"
	"strings"
)

// relations generates nested queries, to try the planner's rules: every relation has the three
// integer columns a, b and c, no expression can fail, and nothing depends on the order of ties.
type relations struct {
	dice
	aliases int
}

func (g *relations) setup() (sql string) {
	for _, name := range list("r|s|t") {
		sql += "CREATE TABLE " + name + " (a int, b int, c int);"
		for range pick(g.dice, 0, 1, 4, 7, 7, 12) {
			value := func() string { return pick(g.dice, "0", "1", "1", "2", "3", "4", "NULL") }
			sql += fmt.Sprintf("INSERT INTO %s VALUES (%s, %s, %s);", name, value(), value(), value())
		}
	}
	return sql + "CREATE VIEW v AS SELECT a, b, (rank() OVER (PARTITION BY a ORDER BY b))::int AS c FROM r;"
}

func (g *relations) next() query { return query{sql: g.query(3, nil)} }

// column picks a column of the aliases in scope, mostly of the innermost.
func (g *relations) column(scope []string) string {
	if len(scope) == 0 {
		return "1"
	}
	return pick(g.dice, scope[len(scope)-1], pick(g.dice, scope...)) + "." + pick(g.dice, "a", "a", "b", "c")
}

func (g *relations) value(depth int, scope []string) string {
	if depth <= 0 || g.chance(55) {
		return pick(g.dice, g.column(scope), g.column(scope), g.column(scope), fmt.Sprint(g.IntN(4)))
	}
	x, y := g.value(depth-1, scope), g.value(depth-1, scope)
	switch g.IntN(6) {
	case 0:
		return "coalesce(" + x + ", " + y + ")"
	case 1:
		return fmt.Sprintf("CASE WHEN %s THEN %s%s END", g.condition(depth-1, scope), x, g.maybe(50, " ELSE "+y))
	case 2:
		alias := g.alias()
		return fmt.Sprintf("(SELECT %s(%s.b)::int FROM (%s) %[2]s)", pick(g.dice, "max", "count", "sum"), alias, g.query(depth-1, scope))
	case 3:
		return pick(g.dice, "nullif(", "greatest(") + x + ", " + y + ")"
	}
	return "(" + x + pick(g.dice, " + ", " - ") + y + ")"
}

func (g *relations) condition(depth int, scope []string) string {
	x, y := g.value(depth-1, scope), g.value(depth-1, scope)
	switch kind := g.IntN(12); {
	case kind < 4:
		return g.column(scope) + " = " + y
	case kind < 6:
		return x + pick(g.dice, " < ", " <= ", " <> ", " >= ", " IS NOT DISTINCT FROM ") + y
	case kind < 7 || depth <= 0:
		return x + pick(g.dice, " IS NULL", " IS NOT NULL", " IN (1, 2)", " <= 2")
	case kind < 10:
		return g.maybe(15, "NOT ") + "(" + g.condition(depth-1, scope) + pick(g.dice, " AND ", " AND ", " OR ") + g.condition(depth-1, scope) + ")"
	case kind < 11:
		return g.maybe(40, "NOT ") + "EXISTS (" + g.query(depth-1, scope) + ")"
	}
	inner := g.query(depth-1, pick(g.dice, scope, nil))
	if g.chance(25) {
		return fmt.Sprintf("(%s, %s) %sIN (SELECT a, b FROM (%s) q)", x, y, g.maybe(50, "NOT "), inner)
	}
	return fmt.Sprintf("%s %s (SELECT a FROM (%s) q)", x, pick(g.dice, "IN", "NOT IN", "> ALL", "<= ANY"), inner)
}

func (g *relations) alias() string {
	g.aliases++
	return fmt.Sprint("x", g.aliases)
}

func (g *relations) item(depth int, scope []string) (sql, alias string) {
	if alias = g.alias(); depth <= 0 || g.chance(35) {
		return pick(g.dice, "r", "s", "t", "v") + " " + alias, alias
	}
	return "(" + g.query(depth-1, scope) + ") " + alias, alias
}

// from returns a FROM clause and its own aliases.
func (g *relations) from(depth int, outer []string) (string, []string) {
	sql, first := g.item(depth, outer)
	own := []string{first}
	for len(own) < 3 && g.chance(35) {
		kind, visible, lateral := pick(g.dice, "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"), outer, ""
		if kind[0] != 'R' && kind[0] != 'F' && g.chance(30) {
			visible, lateral = append(outer[:len(outer):len(outer)], own...), "LATERAL "
		}
		item, alias := g.item(depth-1, visible)
		if item[0] != '(' {
			lateral = ""
		}
		key := g.column(own) + " = " + g.column([]string{alias})
		own = append(own, alias)
		other := g.condition(depth-1, append(outer[:len(outer):len(outer)], own...))
		sql += fmt.Sprintf(" %s %s%s ON %s", kind, lateral, item, pick(g.dice, key, key, key+" AND "+other, other))
	}
	return sql, own
}

// windowCall is mostly over one of a few windows, so that stacked selects can share them.
func (g *relations) windowCall(alias string) string {
	over := pick(g.dice, "PARTITION BY @.a", "PARTITION BY @.a ORDER BY @.b", "PARTITION BY @.a ORDER BY @.b", "PARTITION BY @.a ORDER BY @.b, @.c",
		"PARTITION BY @.a, @.b", "PARTITION BY @.b, @.a", "ORDER BY @.b DESC", "PARTITION BY @.a % 2 ORDER BY @.b + 1", "PARTITION BY @.a % 2", "")
	call := pick(g.dice, "rank()", "dense_rank()", "count(*)", "sum(@.c)", "max(@.b)", "sum(@.b + 1)", "min(@.c)")
	return strings.ReplaceAll("("+call+" OVER ("+over+"))::int", "@", alias)
}

func (g *relations) query(depth int, outer []string) string {
	switch kind := g.IntN(100); {
	case depth > 0 && kind < 10:
		return "(" + g.query(depth-1, outer) + ") " + pick(g.dice, "UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT") + " (" + g.query(depth-1, outer) + ")"
	case depth > 0 && kind < 15:
		name := g.alias()
		return fmt.Sprintf("WITH %s AS %s(%s) SELECT l.a, l.b, %s AS c FROM %[1]s l", name, g.maybe(30, "MATERIALIZED "), g.query(depth-1, outer),
			pick(g.dice, "l.c", "(SELECT count(*)::int FROM "+name+" m WHERE m.a = l.b)"))
	}
	from, own := g.from(depth, outer)
	scope := append(outer[:len(outer):len(outer)], own...)
	a, b, c := own[0]+".a", pick(g.dice, own[0]+".b", g.value(depth, scope)), g.value(depth, scope)
	tail := g.maybe(50, " WHERE "+g.condition(depth, scope))
	switch kind := g.IntN(100); {
	case kind < 35:
		c = g.windowCall(own[0])
	case kind < 50:
		b, c = own[len(own)-1]+".b", fmt.Sprintf("%s%s)::int", pick(g.dice, "count(", "sum(", "max(", "count(DISTINCT "), g.column(own))
		tail += fmt.Sprintf(" GROUP BY %s(%s, %s)%s", g.maybe(25, pick(g.dice, "ROLLUP ", "CUBE ")), a, b, g.maybe(30, " HAVING "+pick(g.dice, a+" > 0", "count(*) > 1")))
	}
	sql := fmt.Sprintf("%s AS a, %s AS b, %s AS c FROM %s%s", a, b, c, from, tail)
	switch kind := g.IntN(100); {
	case kind < 8:
		return "SELECT DISTINCT " + sql
	case kind < 13:
		return "SELECT DISTINCT ON (1) " + sql + " ORDER BY 1, 2 DESC, 3"
	case kind < 22:
		return "SELECT " + sql + " ORDER BY 3, 1 DESC, 2 LIMIT " + fmt.Sprint(g.IntN(5)) + g.maybe(30, " OFFSET 1")
	}
	return "SELECT " + sql
}
