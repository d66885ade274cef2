package planner_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// star is large enough for the rules that go by estimates.
const star = `
	CREATE TABLE fact AS SELECT n AS id, n % 500 AS day, n % 2000 AS item, n % 7 AS v FROM generate_series(1, 40000) n;
	CREATE TABLE days AS SELECT n - 5000 AS day, (n - 5000) / 100 AS year, n % 10 AS kind FROM generate_series(1, 10000) n;
	CREATE TABLE items AS SELECT n AS item, n % 40 AS brand, n % 40 / 4 AS class, 'item ' || n AS name FROM generate_series(0, 1999) n`

var scanned = regexp.MustCompile(`Scan on (\w+)`)

// outline abbreviates a plan to its nodes from the top, with a scan shown as its table.
func outline(t *testing.T, db *sqltest.DB, query string) string {
	t.Helper()
	var nodes []string
	for _, line := range db.Rows(t, "EXPLAIN (COSTS OFF) "+query) {
		switch detail, _, _ := strings.Cut(strings.TrimSpace(line), ":"); {
		case detail == "Filter":
			nodes[len(nodes)-1] += "+"
		case strings.HasPrefix(detail, "SubPlan"):
			nodes = append(nodes, "SubPlan")
		case scanned.MatchString(line):
			nodes = append(nodes, scanned.FindStringSubmatch(line)[1])
		case nodeLine.MatchString(line):
			nodes = append(nodes, nodeLine.FindStringSubmatch(line)[1])
		}
	}
	return strings.Join(nodes, ", ")
}

func TestJoinsAndSubqueries(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, star)
	const byItem = " FROM fact f WHERE f.item = i.item"
	for name, c := range map[string][2]string{
		"most selective first": {
			"SELECT name FROM days d, items i, fact f WHERE f.day = d.day AND f.item = i.item AND year = 1 AND brand = 3",
			"Hash Join, Hash Join, fact, items+, days+"},
		"inner below outer": {
			"SELECT g.v FROM fact f LEFT JOIN fact g ON g.id = f.id + 1 JOIN items i ON i.item = f.item WHERE brand = 3",
			"Hash Right Join, fact, Hash Join, fact, items+"},
		"through a view": {
			"SELECT w FROM (SELECT f.item, kind + v AS w FROM fact f JOIN days USING (day)) x JOIN items USING (item) WHERE name = 'item 3'",
			"Hash Join, days, Hash Join, fact, items+"},
		"key in each arm": {
			"SELECT id FROM fact f, items i WHERE f.item = i.item AND v = 1 AND brand = 1 OR i.item = f.item AND v = 2 AND brand = 2",
			"Hash Join, fact+, items+"},
		"constant into groups": {
			"SELECT n FROM items JOIN (SELECT item, count(*) AS n FROM fact GROUP BY 1) g USING (item) WHERE items.item = 5",
			"Hash Join, HashAggregate, fact+, items+"},
		"filters into WITH": {
			"WITH g AS (SELECT item, v, count(*) FROM fact GROUP BY 1, 2) SELECT 1 FROM g a JOIN g b USING (item) WHERE a.v = 1 AND b.v < 5",
			"Hash Join, HashAggregate, fact+, g+, g+"},
		"either key": {"SELECT id FROM fact f JOIN items i ON i.item = f.item OR i.item = f.day", "Hash Join, fact, items"},
		"band":       {"SELECT id FROM items i JOIN fact f ON f.id BETWEEN i.item - 1 AND i.item", "Sorted Join, items, fact"},
		"as of": {
			"SELECT x.id FROM items i, LATERAL (SELECT id" + byItem + " AND f.day <= i.brand ORDER BY f.day DESC LIMIT 1) x",
			"Sorted Join, items, fact"},

		"exists":          {"SELECT id FROM fact f WHERE EXISTS (SELECT FROM items i WHERE i.item = f.item)", "Hash Semi Join, fact, items"},
		"few outer rows":  {"SELECT name FROM items i WHERE NOT EXISTS (SELECT" + byItem + ")", "Hash Right Anti Join, fact, items"},
		"under OR":        {"SELECT id FROM fact f WHERE v = 1 OR item IN (SELECT item FROM items)", "Hash Mark Join+, fact, items"},
		"not in":          {"SELECT name FROM items WHERE item NOT IN (SELECT item FROM fact)", "Hash Mark Join+, items, fact"},
		"aggregate":       {"SELECT (SELECT max(v)" + byItem + ") FROM items i", "Hash Right Join, HashAggregate, fact, items"},
		"not volatile":    {"SELECT (SELECT max(random())" + byItem + ") FROM items i", "items, SubPlan, Aggregate, Hash Lookup, fact"},
		"not an offset":   {"SELECT (SELECT v" + byItem + " LIMIT 1 OFFSET 1) FROM items i", "items, SubPlan, Limit, Hash Lookup, fact"},
		"not past guards": {"SELECT CASE WHEN brand = 1 THEN (SELECT sum(1 / v)" + byItem + ") END FROM items i", "items, SubPlan, Aggregate, Hash Lookup, fact"},
	} {
		if got := outline(t, db, c[0]); got != c[1] {
			t.Errorf("%s: %s\n got: %s\nwant: %s", name, c[0], got, c[1])
		}
	}

	db.Rows(t, "SET oriel.optimizer = off")
	const written = "Hash Join, Hash Join, fact, days, items+, SubPlan, Hash Lookup, days"
	query := "SELECT name, EXISTS (SELECT FROM days WHERE day = v) FROM fact JOIN days USING (day) JOIN items USING (item) WHERE brand = 3"
	if got := outline(t, db, query); got != written {
		t.Errorf("with the optimizer off: got %s, want %s", got, written)
	}
}

func TestFactsAreGroupedBeforeTheirJoins(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, star+"; ALTER TABLE fact ADD price numeric(8, 2), ADD weight float8, ADD free numeric")
	const early, late = "HashAggregate, Hash Join, HashAggregate, fact, items", "HashAggregate, Hash Join, fact, items"
	for calls, want := range map[string]string{
		"sum(v), count(*), avg(id), max(day)":                early,
		"sum(price * v / 2) FILTER (WHERE v > 1), sum(free)": early,
		"sum(CASE WHEN v = 1 THEN price * (1 - price) END)":  early,
		"sum(price / v)":                         late,
		"sum(free * 2)":                          late,
		"sum(v * v)":                             late,
		"sum(weight)":                            late,
		"sum(brand)":                             late,
		"count(DISTINCT v)":                      late,
		"count(*) FILTER (WHERE random() < 0.5)": late,
	} {
		query := "SELECT name, class, " + calls + " FROM fact JOIN items USING (item) GROUP BY 1, 2"
		if got := outline(t, db, query); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", query, got, want)
		}
	}
	const view = "(SELECT upper(name) AS label, price * 2 AS twice FROM fact JOIN items USING (item)) x"
	if got := outline(t, db, "SELECT label, sum(twice) FROM "+view+" GROUP BY 1"); got != early {
		t.Errorf("over a view: got %s", got)
	}
	if got := outline(t, db, "SELECT name, id, sum(v) FROM fact JOIN items USING (item) GROUP BY 1, 2"); got != late {
		t.Errorf("with as many groups as rows: got %s", got)
	}
}

func TestRuntimeFiltersReachScans(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, star)
	for query, want := range map[string]string{
		"SELECT id FROM fact JOIN items USING (item) WHERE brand = 3":                                                    "1000",
		"SELECT n FROM (SELECT item, count(*) AS n FROM fact GROUP BY 1) g JOIN items USING (item) WHERE brand = 3":      "1000",
		"SELECT n FROM (SELECT item, rank() OVER (ORDER BY v) AS n FROM fact) g JOIN items USING (item) WHERE brand = 3": "40000",
		"SELECT id FROM fact LEFT JOIN items ON fact.item = items.item AND brand = 3":                                    "40000",
	} {
		plan := strings.Join(db.Rows(t, "EXPLAIN (ANALYZE, COSTS OFF) "+query), "\n")
		if read := regexp.MustCompile(`on fact .* rows=(\d+)`).FindStringSubmatch(plan); read[1] != want {
			t.Errorf("%s rows of fact are read, and not %s:\n%s", read[1], want, plan)
		}
	}
}

func TestEstimatesAreClose(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, star)
	figures := regexp.MustCompile(`\(cost=\d+\.\d\d\.\.\d+\.\d\d rows=(\d+) width=\d+\) \(actual .* rows=(\d+) `)
	check := func(query string) {
		t.Helper()
		top := db.Rows(t, "EXPLAIN ANALYZE "+query)[0]
		match := figures.FindStringSubmatch(top)
		if match == nil {
			t.Fatalf("no estimates in %s", top)
		}
		estimated, _ := strconv.ParseFloat(match[1], 64)
		actual, _ := strconv.ParseFloat(match[2], 64)
		if estimated > 2*actual || actual > 2*estimated {
			t.Errorf("%s: %s", query, top)
		}
	}
	for _, query := range []string{
		"SELECT * FROM items WHERE brand = 5 AND class = 1", // The one implies the other.
		"SELECT * FROM items WHERE name LIKE '%77%'",
		"SELECT * FROM fact WHERE id = 77",
		"SELECT * FROM fact JOIN days USING (day) WHERE year = 2", // Few days have facts.
		"SELECT * FROM fact JOIN days USING (day) WHERE kind = 2",
		"SELECT * FROM fact a JOIN fact b USING (id, item)",
		"SELECT brand, v FROM fact JOIN items USING (item) GROUP BY ROLLUP (1, 2)",
		"SELECT * FROM (SELECT day, v FROM fact UNION ALL SELECT day, 1 FROM fact) u WHERE day IN (1, 2) OR day > 450",
		"SELECT DISTINCT ON (item) * FROM fact ORDER BY item LIMIT 5000",
		"SELECT * FROM (SELECT day FROM fact GROUP BY 1 OFFSET 0) g WHERE day < 100 AND day <> 5 AND day IS NOT NULL",
		"SELECT * FROM fact WHERE item IN (SELECT item FROM items WHERE class = 1)",
	} {
		check(query)
	}
	// Statistics follow the table with no ANALYZE.
	db.Rows(t, "UPDATE fact SET v = 100 WHERE id % 2 = 0")
	check("SELECT * FROM fact WHERE v = 100")
}

func TestManyTablesAreJoinedWithNoCrossProduct(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, star)
	for _, tables := range []int{12, 60, 150} {
		var from, where []string
		for i := range tables {
			// Neighbours in the chain are far apart in the list.
			from = append(from, fmt.Sprintf("items t%d", i*7%tables))
			where = append(where, fmt.Sprintf("t%d.item = t%d.item + 1", i, i+1))
		}
		query := "SELECT count(*) FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(where[:tables-1], " AND ")
		if plan := outline(t, db, query); strings.Contains(plan, "Nested Loop") {
			t.Errorf("%d tables: %s", tables, plan)
		} else if got, want := db.Rows(t, query), []string{fmt.Sprint(2001 - tables)}; !slices.Equal(got, want) {
			t.Errorf("%d tables: got %v, want %v", tables, got, want)
		}
	}
}
