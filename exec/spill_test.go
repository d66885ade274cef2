package exec_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

const wideRows = `CREATE TABLE t AS
	SELECT g::bigint AS id, g * 7919 % 100003 AS k, CASE WHEN g % 11 > 0 THEN repeat(md5((g % 90001)::text), 2) END AS s
	FROM generate_series(1::bigint, 300000) g`

var spilled = regexp.MustCompile(`Spilled: [1-9]`)

// Each operator must give the same rows under the smallest budget, where it spills, as under none.
func TestSpillingChangesNoAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("large tables")
	}
	roomy := sqltest.Start(t, server.Config{Threads: 1}, wideRows)
	tight := sqltest.Start(t, server.Config{MemoryLimit: 16 << 20, Threads: 2}, wideRows)
	for name, query := range map[string]string{
		"group":         "SELECT s, count(*), sum(id), min(k) FROM t GROUP BY s",
		"collect":       "SELECT k, string_agg(s, ','), array_agg(id ORDER BY id DESC), count(DISTINCT s) FROM t GROUP BY k",
		"few large":     "SELECT k % 50, string_agg(s, s), json_agg(s)::text, array_agg(s ORDER BY -id) FROM t GROUP BY 1",
		"large by text": "SELECT left(s, 2), (k % 2)::numeric, string_agg(s, s), mode() WITHIN GROUP (ORDER BY s) FROM t GROUP BY 1, 2",
		"large sets":    "SELECT k % 60, left(s, 2), string_agg(s, ',') FROM t WHERE s > '' GROUP BY GROUPING SETS (1, 2)",
		"grouping sets": "SELECT s, k, count(*) FROM t GROUP BY GROUPING SETS ((s, k), (k), ())",
		"distinct":      "SELECT DISTINCT s, k % 3 FROM t",
		"distinct on":   "SELECT DISTINCT ON (s) s, id FROM t ORDER BY s, id DESC",
		"join":          "SELECT a.id, b.id FROM t a JOIN t b USING (s) WHERE a.id % 5 = 0 OR b.id < 100",
		"full join":     "SELECT a.id, b.s FROM t a FULL JOIN t b ON a.id = b.k * 4 AND a.s < b.s",
		"no key":        "SELECT a.id, b.s FROM t a, LATERAL (SELECT s FROM t WHERE k % 9999 + a.id = 5 LIMIT 99) b WHERE a.id < 9",
		"rollup":        "SELECT s, k, count(*), max(id) FROM t GROUP BY ROLLUP (s, k)",
		"cube":          "SELECT id, k, id % 7, count(*) FROM t WHERE id < 15000 GROUP BY CUBE (id, k, id % 7, k % 5, s)",
		"semi join":     "SELECT id FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.s = a.s AND b.id <> a.id + 90001)",
		"not in":        "SELECT id, md5(s) NOT IN (SELECT md5(s || CASE WHEN k % 2 = 0 THEN '' ELSE 'x' END) FROM t) FROM t",
		"subquery":      "SELECT id, (SELECT sum(10 / b.id) FROM t b WHERE b.s = a.s) FROM t a",
		"lookup":        "SELECT id, (SELECT s FROM t b WHERE b.k = a.k ORDER BY id OFFSET 1 LIMIT 1) FROM t a WHERE id < 500",
		"left, no key":  "SELECT a.id, b.s FROM t a LEFT JOIN LATERAL (SELECT s FROM t WHERE k % 9999 + a.id = 5 LIMIT 99) b ON true WHERE a.id < 9",
		"full, no key":  "SELECT a.id, b.s FROM (SELECT * FROM t WHERE id < 9) a FULL JOIN t b ON (b.k + a.id) % 50000 = 1 AND a.id > 1",
		"as of":         "SELECT a.id, b.* FROM t a LEFT JOIN LATERAL (SELECT s FROM t b WHERE b.id < a.k ORDER BY id DESC LIMIT 2) b ON true",
		"one key":       "SELECT a.id, b.s FROM t a JOIN t b ON a.id = CASE WHEN b.id > 1000 THEN 7 ELSE b.id END AND a.s <= b.s",
		"recursion":     "WITH RECURSIVE r AS (SELECT s, id % 3 AS n FROM t UNION SELECT s, (n + 1) % 4 FROM r) SELECT * FROM r",
		"intersect":     "SELECT s, k % 2 FROM t INTERSECT SELECT s, id % 3 FROM t",
		"intersect all": "SELECT s FROM t INTERSECT ALL SELECT s FROM t WHERE k % 2 = 0",
		"except":        "SELECT s, k % 2 FROM t EXCEPT SELECT s, id % 3 FROM t WHERE id < 900",
		"except all":    "SELECT s FROM t EXCEPT ALL SELECT s FROM t WHERE k % 2 = 0",
		"with":          "WITH c AS MATERIALIZED (SELECT * FROM t) SELECT * FROM c WHERE k < 9 UNION ALL SELECT * FROM c WHERE id / 9 = 0",
	} {
		t.Run(name, func(t *testing.T) {
			digest := "SELECT count(*), sum(('0x' || left(md5(q::text), 12))::bigint) FROM (" + query + ") q"
			if got, want := tight.Rows(t, digest), roomy.Rows(t, digest); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			if plan := strings.Join(tight.Rows(t, "EXPLAIN ANALYZE "+query), "\n"); !spilled.MatchString(plan) {
				t.Errorf("nothing spilled:\n%s", plan)
			}
		})
	}
	t.Run("long text that repeats", func(t *testing.T) {
		got := tight.Rows(t, `SELECT sum(length(joined)) FROM (SELECT string_agg(long, '') AS joined
			FROM t, (SELECT repeat('x', 5000) AS long OFFSET 0) l WHERE id <= 12000 GROUP BY id % 400) q`)
		if got[0] != "60000000" {
			t.Errorf("got %v bytes, want 60000000", got)
		}
	})
}

// Where no group is in the ranges of two workers, the later worker's groups still have numbers of their own.
func TestSortedCallsOfDisjointRanges(t *testing.T) {
	db := sqltest.Start(t, server.Config{Threads: 2},
		"CREATE TABLE n AS SELECT g / 1024 AS k, g FROM generate_series(0, 262143) g")
	got := db.Rows(t, "SELECT count(*) FROM (SELECT count(DISTINCT g) AS c FROM n GROUP BY k) x WHERE c = 1024")
	if got[0] != "256" {
		t.Errorf("%s groups have their own rows, and not 256", got[0])
	}
}

// Each statement would run for hours, inside one operator.
func TestEveryOperatorStops(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, "CREATE TABLE n AS SELECT generate_series(1, 100000) AS g; SET statement_timeout = 50")
	for name, query := range map[string]string{
		"filter":      "SELECT * FROM generate_series(1, 1e15::bigint) g WHERE g < 0",
		"aggregate":   "SELECT sum(g) FROM generate_series(1, 1e15::bigint) g",
		"offset":      "SELECT generate_series(1, 1e15::bigint) OFFSET 1e14",
		"nested loop": "SELECT * FROM n a, n b, n c WHERE a.g + b.g + c.g < 0",
		"subquery":    "SELECT count(*) FROM n a, n c WHERE a.g + c.g < ALL (SELECT g + a.g * 2 + c.g FROM n b)",
		"lateral":     "SELECT * FROM n a, n c, LATERAL (SELECT FROM n b WHERE b.g < -a.g - c.g LIMIT 1) l",
		"recursion":   "WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i FROM r) SELECT count(*) FROM r",
		"except":      "SELECT 1 EXCEPT SELECT g % 2 FROM generate_series(1, 1e15::bigint) g",
		"distinct":    "SELECT DISTINCT a.g FROM n a, n b, n c",
	} {
		t.Run(name, func(t *testing.T) {
			if failure := db.Failure(t, query); failure.Code != "57014" {
				t.Errorf("got %v, want 57014", failure)
			}
		})
	}
}
