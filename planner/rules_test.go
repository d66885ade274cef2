package planner_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// These tests say which plan each rule gives, and when it must not fire.
// That the plans give PostgreSQL's answers is tested in regress/differential.

const schema = `
	CREATE TABLE t (id int, p int, q int, o int, v int);
	CREATE TABLE u (p int, w int);
	CREATE VIEW ranked AS SELECT *, rank() OVER (PARTITION BY p ORDER BY o) AS r FROM t`

var nodeLine = regexp.MustCompile(`^(?: *->  )?([A-Z][A-Za-z -]*?)(?: on .*)?$`)

// shape abbreviates a plan to its nodes from the top, each marked with the details that rules add.
func shape(t *testing.T, db *sqltest.DB, query string) string {
	t.Helper()
	var nodes []string
	for _, line := range db.Rows(t, "EXPLAIN (COSTS OFF) "+query) {
		switch detail, _, _ := strings.Cut(strings.TrimSpace(line), ":"); {
		case detail == "Filter" || detail == "Top-K" || detail == "Presorted Key":
			nodes[len(nodes)-1] += "+" + detail
		case nodeLine.MatchString(line):
			nodes = append(nodes, strings.TrimPrefix(nodeLine.FindStringSubmatch(line)[1], "Seq "))
		}
	}
	return strings.Join(nodes, ", ")
}

func checkShapes(t *testing.T, cases map[string][2]string) {
	db := sqltest.Start(t, server.Config{}, schema)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if got := shape(t, db, c[0]); got != c[1] {
				t.Errorf("%s\n got: %s\nwant: %s", c[0], got, c[1])
			}
		})
	}
}

func TestWindowsCollapse(t *testing.T) {
	const one, two, unsorted = "Window, Sort, Scan", "Window, Sort, Window, Sort, Scan", "Window, Window, Sort, Scan"
	const inner = "(SELECT *, sum(v) OVER (PARTITION BY p ORDER BY o) AS s FROM t"
	stack := "t"
	for i := range 12 {
		stack = fmt.Sprintf("(SELECT *, sum(v + %d) OVER (PARTITION BY p ORDER BY o) + 1 AS a%[1]d FROM %s) s", i, stack)
	}
	checkShapes(t, map[string][2]string{
		"frames differ":      {"SELECT sum(v) OVER (ORDER BY o), max(v) OVER (ORDER BY o ROWS 3 PRECEDING) FROM t", one},
		"key order":          {"SELECT sum(v) OVER (PARTITION BY p, q), rank() OVER (PARTITION BY q, p ORDER BY o) FROM t", one},
		"prefix":             {"SELECT count(*) OVER (PARTITION BY p), rank() OVER (PARTITION BY p ORDER BY o), row_number() OVER (PARTITION BY p ORDER BY o, id) FROM t", one},
		"twelve selects":     {"SELECT * FROM " + stack, one},
		"view":               {"SELECT r, min(v) OVER (PARTITION BY p ORDER BY o) FROM ranked", one},
		"with":               {"WITH c AS " + inner + ") SELECT s, lag(v) OVER (PARTITION BY p ORDER BY o, id + 1) FROM c", one},
		"computed keys":      {"SELECT s, rank() OVER (PARTITION BY p % 2) FROM (SELECT p, sum(v) OVER (PARTITION BY p % 2) AS s FROM t) x", one},
		"computed argument":  {"SELECT s, max(d) OVER (PARTITION BY p ORDER BY o) FROM (SELECT *, v * 2 AS d FROM " + inner + ") x) y", one},
		"past another order": {"SELECT s, z, max(v) OVER (PARTITION BY p ORDER BY o) FROM (SELECT *, rank() OVER (ORDER BY q) AS z FROM " + inner + ") x) y", two},
		"unused call":        {"SELECT id FROM ranked", "Scan"},
		"only partitions":    {"SELECT rank() OVER (PARTITION BY p ORDER BY o), rank() OVER (PARTITION BY p ORDER BY v) FROM t", "Window, Sort+Presorted Key, Window, Sort, Scan"},
		"final order":        {"SELECT rank() OVER (PARTITION BY p ORDER BY o) FROM t ORDER BY p, o", one},

		"not other partitions": {"SELECT sum(v) OVER (PARTITION BY p), sum(v) OVER (PARTITION BY q) FROM t", two},
		"not other direction":  {"SELECT rank() OVER (ORDER BY o), rank() OVER (ORDER BY o DESC) FROM t", two},
		"not a dependency":     {"SELECT max(s) OVER (PARTITION BY p ORDER BY o) FROM " + inner + ") x", unsorted},
		"not a filter":         {"SELECT s, max(v) OVER (PARTITION BY p ORDER BY o) FROM " + inner + ") x WHERE v > 0", "Window, Window+Filter, Sort, Scan"},
		"not a limit":          {"SELECT s, max(v) OVER (PARTITION BY p ORDER BY o) FROM " + inner + " LIMIT 5) x", "Window, Limit, Window, Sort, Scan"},
		"not volatile":         {"SELECT s, max(z) OVER (PARTITION BY p ORDER BY o) FROM (SELECT *, random() AS z FROM " + inner + ") x) y", unsorted},
		"not the input order":  {"SELECT n, rank() OVER (ORDER BY o) FROM (SELECT o, row_number() OVER () AS n FROM t) x", "Window, Sort, Window, Scan"},
	})
}

func TestFiltersMoveBelowWindows(t *testing.T) {
	const below, above = "Window, Sort, Scan+Filter", "Window+Filter, Sort, Scan"
	checkShapes(t, map[string][2]string{
		"partition key":    {"SELECT * FROM ranked WHERE p = 1", below},
		"its expression":   {"SELECT * FROM ranked WHERE p % 2 = 0 OR p IS NULL", below},
		"qualify":          {"SELECT rank() OVER (PARTITION BY p) FROM t QUALIFY p > 1", below},
		"half":             {"SELECT * FROM ranked WHERE p = 1 AND v = 2", "Window+Filter, Sort, Scan+Filter"},
		"not an order key": {"SELECT * FROM ranked WHERE o = 1", above},
		"not a mix":        {"SELECT * FROM ranked WHERE p = v", above},
		"not volatile":     {"SELECT * FROM ranked WHERE p > random()", above},
		"not a limit":      {"SELECT * FROM ranked LIMIT 1", "Limit, Window, Sort, Scan"},
		"not past a limit": {"SELECT * FROM (SELECT * FROM ranked LIMIT 9) x WHERE p = 1", "Limit+Filter, Window, Sort, Scan"},
		"not another window's key": {
			"SELECT * FROM (SELECT p, r, sum(v) OVER (PARTITION BY q) FROM ranked) x WHERE p = 1", "Window+Filter, Sort, Window, Sort, Scan",
		},
	})
}

func TestRanksBecomeTopK(t *testing.T) {
	const top, sorted = "Window+Top-K+Filter, Scan", "Window+Filter, Sort, Scan"
	const w = " FROM t WINDOW w AS (PARTITION BY p ORDER BY o) QUALIFY "
	checkShapes(t, map[string][2]string{
		"at most":          {"SELECT * FROM ranked WHERE r <= 3", top},
		"mirrored":         {"SELECT * FROM ranked WHERE 3 > r AND v > 0", top},
		"equal":            {"SELECT id" + w + "row_number() OVER w = 1", top},
		"dense":            {"SELECT lag(v) OVER w, sum(v) OVER w" + w + "dense_rank() OVER w <= 2", top},
		"not at least":     {"SELECT * FROM ranked WHERE r >= 3", sorted},
		"not either":       {"SELECT * FROM ranked WHERE r <= 3 OR v > 0", sorted},
		"not a column":     {"SELECT * FROM ranked WHERE r <= v", sorted},
		"not with lead":    {"SELECT lead(v) OVER w" + w + "rank() OVER w <= 2", sorted},
		"not with a total": {"SELECT count(*) OVER (PARTITION BY p)" + w + "rank() OVER w <= 2", sorted},
		"not ntile":        {"SELECT id" + w + "ntile(4) OVER w = 1", sorted},
	})
}

func TestEqualitiesAreHashed(t *testing.T) {
	checkShapes(t, map[string][2]string{
		"comma":            {"SELECT * FROM t, u WHERE t.p + 1 = u.p AND w > 0", "Hash Join, Scan, Scan+Filter"},
		"no cross product": {"SELECT * FROM t a, t b, u WHERE a.p = u.p AND b.p = u.w", "Hash Join, Hash Join, Scan, Scan, Scan"},
		"outer made inner": {"SELECT * FROM t LEFT JOIN u USING (p) WHERE w > 0", "Hash Join, Scan, Scan+Filter"},
		"outer kept":       {"SELECT * FROM t LEFT JOIN u USING (p) WHERE w IS NULL", "Hash Left Join+Filter, Scan, Scan"},
		"no key":           {"SELECT * FROM t JOIN u ON t.p < u.p", "Nested Loop, Scan, Scan"},
		"exists":           {"SELECT * FROM t WHERE EXISTS (SELECT FROM u WHERE u.p = t.p AND w > 0)", "Scan+Filter, Hash Lookup, Scan+Filter"},
		"scalar":           {"SELECT (SELECT max(w) FROM u WHERE u.p = t.p AND w < v) FROM t", "Scan, Aggregate, Hash Lookup+Filter, Scan"},
		"lateral":          {"SELECT * FROM t, LATERAL (SELECT w FROM u WHERE u.p = t.p ORDER BY w LIMIT 1) x", "Nested Loop, Scan, Limit, Sort, Hash Lookup, Scan"},
	})
}

func TestScansGetBounds(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, schema)
	for condition, want := range map[string]string{
		"3 < id AND p = 1 + 1":     "id > 3, p = 2",
		"id IN (7, NULL, 2, 9)":    "id >= 2, id <= 9",
		"id = p":                   "",
		"id = 1 OR p = 1":          "",
		"id NOT IN (1, 2)":         "",
		"id < 1.5":                 "",
		"id < (random() * 9)::int": "",
	} {
		_, got, _ := strings.Cut(strings.Join(db.Rows(t, "EXPLAIN SELECT * FROM t WHERE "+condition), "\n"), "Bounds: ")
		if got, _, _ = strings.Cut(got, "\n"); got != want {
			t.Errorf("%s: got %q, want %q", condition, got, want)
		}
	}
}

func TestExplainShowsCallsAndFigures(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, schema+"; INSERT INTO t SELECT g, g % 3, 0, g, g FROM generate_series(1, 10) g")
	const query = "SELECT max(v) OVER (PARTITION BY p ORDER BY o GROUPS 2 PRECEDING EXCLUDE TIES) FROM t"
	db.Rows(t, "SET oriel.window_strategy = naive")
	text := strings.Join(db.Rows(t, "EXPLAIN ANALYZE "+query), "\n")
	for _, want := range []string{
		"rows=10 loops=1", "Call: max(v)", "Frame: GROUPS BETWEEN 2 PRECEDING AND CURRENT ROW EXCLUDE TIES",
		"Strategy: naive", "Partitions: 3", "Fallbacks: 0", "Peak Memory: ", "Spilled: 0 bytes", "Execution Time: ",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	var plans []struct {
		Plan struct {
			Type       string `json:"Node Type"`
			Rows       int    `json:"Actual Rows"`
			Partitions int
			Calls      []struct{ Strategy string }
		}
	}
	if err := json.Unmarshal([]byte(db.Rows(t, "EXPLAIN (ANALYZE, FORMAT JSON) "+query)[0]), &plans); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(plans); got != "[{{Window 10 3 [{naive}]}}]" {
		t.Errorf("JSON holds %s", got)
	}
}
