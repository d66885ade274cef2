package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// The answers of the operators for ordered data are compared with other engines' in regress/differential.
// These tests have what random queries do not reach.

// TestViewsKeepTheAliasAsOf opens views that were stored before ASOF was a keyword.
func TestViewsKeepTheAliasAsOf(t *testing.T) { testFormat(t, "testdata/format-1-asof") }

const seriesTables = `
	CREATE TABLE a (k int, t int, x int); INSERT INTO a VALUES (1, 5, 10), (1, 9, 8), (1, 12, 11), (2, 5, NULL);
	CREATE TABLE b (k int, t int, y int); INSERT INTO b VALUES (1, 5, 100), (1, 8, 200), (2, 1, 300);`

func checkAnswers(t *testing.T, db *sqltest.DB, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := strings.Join(db.Rows(t, c[0]), " "); got != c[1] {
			t.Errorf("%s\ngives %s\nand not %s", c[0], got, c[1])
		}
	}
}

func TestAsOfOrAlias(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, seriesTables)
	checkAnswers(t, db, [][2]string{
		{"SELECT count(*) FROM a ASOF JOIN b USING (k, t)", "4"},
		{"SELECT count(*), count(y) FROM a ASOF LEFT JOIN (SELECT * FROM b WHERE y < 0) b USING (k, t)", "4|0"},
		{`SELECT count(*) FROM a "asof" JOIN b USING (k, t)`, "1"},
		{"SELECT count(*) FROM a asof JOIN b USING (k, t) WHERE EXISTS (SELECT asof.x)", "1"},
		{"SELECT asof FROM a asof JOIN b USING (k, t)", "(1,5,10)"},
		{"SELECT count(*) FROM a asof JOIN b ON asof.t = b.t", "2"},
		{"SELECT count(asof.x) FROM a asof JOIN a USING (k)", "9"},
		{"SELECT count(asof.y) FROM a CROSS JOIN b asof RIGHT JOIN b c ON asof.y = c.y", "12"},
		// Here the name means something else.
		{"SELECT t AS asof FROM a ASOF JOIN b USING (k, t) ORDER BY asof", "5 5 9 12"},
		{"WITH asof AS (SELECT * FROM a ASOF JOIN b USING (k, t)) SELECT count(asof.t) FROM asof", "4"},
		{"SELECT count(asof) FROM a ASOF JOIN b USING (k, t), (VALUES (1)) v (asof)", "4"},
		{"SELECT count(*) FROM a ASOF JOIN b JOIN b c USING (y) ON a.k = b.k AND a.t > c.t", "3"},
		{"CREATE TABLE c AS TABLE a; UPDATE c SET x = y FROM a ASOF JOIN b USING (k, t) WHERE (c.k, c.t) = (a.k, a.t); " +
			"SELECT sum(x) FROM c", "800"},
		{"SELECT (SELECT count(*) FROM a ASOF JOIN b USING (k, t)), (SELECT count(*) FROM a JOIN b USING (k, t))", "4|1"},
		{"SELECT (SELECT lag(x) IGNORE NULLS OVER (ORDER BY k DESC, t) FROM a ORDER BY x DESC NULLS LAST LIMIT 1 OFFSET 1) " +
			"IS NULL, (SELECT lag(x, 1, 0) IGNORE NULLS OVER (ORDER BY k DESC, t) FROM a ORDER BY k, t LIMIT 1), " +
			"(SELECT lag(x, 1, 0) OVER (ORDER BY k DESC, t) FROM a ORDER BY k, t LIMIT 1)", "t|0|"},
	})
}

func TestUsersFunctionsComeFirst(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, seriesTables+`
		CREATE VIEW before AS SELECT time_bucket(10, 25) AS bucket, first(x, t) FROM a;
		CREATE FUNCTION time_bucket(numeric, numeric) RETURNS text RETURN 'own';
		CREATE FUNCTION keep(anyelement, anyelement, int) RETURNS anyelement LANGUAGE sql STRICT AS 'SELECT $2';
		CREATE AGGREGATE first(anyelement, int) (SFUNC = keep, STYPE = anyelement);
		CREATE FUNCTION ema(float8, float8) RETURNS float8 RETURN $1 + $2;
		CREATE VIEW after AS SELECT time_bucket(10, 25);
		CREATE TABLE painted (fill int); INSERT INTO painted VALUES (7)`)
	checkAnswers(t, db, [][2]string{
		{"SELECT time_bucket(10, 25), pg_catalog.time_bucket(10, 25), time_bucket('1 week', date '2024-03-03')", "own|20|2024-02-26"},
		{"SELECT first(x, t), pg_catalog.first(x, t), ema(1, 2) FROM a", "11|10|3"},
		{"SELECT * FROM before, after", "20|10|own"},
		{"SELECT pg_get_viewdef('before') ~ 'pg_catalog.time_bucket.*pg_catalog.first', pg_get_viewdef('after') !~ 'public'", "t|t"},
		{"SELECT 'ema'::regproc, count(*) FROM pg_proc WHERE proname = 'first'", "ema|1"},
		{"SELECT fill(painted) FROM painted", "7"},
	})
}

func TestSeriesFunctions(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, seriesTables+"SET TimeZone = UTC")
	checkAnswers(t, db, [][2]string{
		{"SELECT time_bucket('1 day', 'infinity'::timestamp), time_bucket(NULL::int, 1), time_bucket(3, 7, NULL)", "infinity||"},
		{"SELECT time_bucket('2 months', timestamp '2024-03-10', timestamp '2000-02-15 10:00')", "2024-02-01 00:00:00"},
		{`SELECT time_bucket('1 day', timestamptz '2024-06-01 03:00', 'Europe/Oslo', "offset" => '6 hours')`, "2024-05-31 04:00:00+00"},
		{`SELECT time_bucket_gapfill('1 day', now(), 'Europe/Oslo', '2024-03-30 12:00', '2024-04-01 12:00') FROM a WHERE false
			GROUP BY 1`, "2024-03-29 23:00:00+00 2024-03-30 23:00:00+00 2024-03-31 22:00:00+00"},
		{`SELECT count(*) FROM (SELECT time_bucket_gapfill('1 day', at) FROM (VALUES (now())) v (at)
			WHERE at BETWEEN date '2020-01-01' AND timestamp '2020-01-03' GROUP BY 1) z`, "3"},
		{`SELECT coalesce(sum(x), 0), sum(sum(x)) OVER (ORDER BY time_bucket_gapfill(4, t)) FROM a WHERE 3 < t AND t < 20 AND k = 1
			GROUP BY time_bucket_gapfill(4, t) HAVING sum(x) > 8`, "10|10 0|10 11|21 0|21"},
		{`SELECT locf(max(x), (SELECT max(y) FROM b WHERE b.k = a.k)), interpolate(max(x), (-4, 2), (SELECT (20, k + 2)))
			FROM a WHERE k = 1 GROUP BY k, time_bucket_gapfill(4, t, 0, 20)`, "200|6 10|10 8|8 11|11 11|7"},
		{`SELECT time_bucket_gapfill(2, v, 0, 4), interpolate(avg(v))::text FROM (VALUES (0), (NULL), (5)) z (v) GROUP BY 1`,
			"0|0.00000000000000000000 2|2.50000000000000000000 4|5.0000000000000000 |"},
		{"SELECT ema(v, 0.5 ORDER BY n) FROM (VALUES (1, 'Infinity'::float8), (2, 1)) z (n, v)", "Infinity"},
		{"SELECT mad(date '2020-01-01' + 20 * n), mad(timestamp '2020-01-01' + n * interval '20 hours') FROM generate_series(1, 6) n",
			"30 days|1 day 06:00:00"},
		{"SELECT mad(DISTINCT v) OVER (), mad(v) OVER () FROM (VALUES (1), (1), (1), (4), ('NaN'::float8)) z (v) LIMIT 1", "3|0"},
		{`SELECT fill(v) OVER (ORDER BY n * interval '1 day') FROM (VALUES (1, date '2020-01-01'), (2, NULL), (5, '2020-01-09')) z (n, v)`,
			"2020-01-01 2020-01-03 2020-01-09"},
		{"SELECT fill(v::int2) OVER (ORDER BY n) FROM (VALUES (1, 1), (2, 30000), (3, NULL)) z (n, v)", "1 30000 "},
		{`SELECT arg_min(v, v COLLATE "und-x-icu"), arg_min(v, v) FROM (VALUES ('a'), ('B')) z (v)`, "a|B"},
		{"SELECT lead(x, 1, -1 ORDER BY x) OVER () FROM a WHERE k = 1 QUALIFY rank(ORDER BY -t) OVER () <= 2 ORDER BY t", "10 -1"},
	})
}

func TestPatternsAmongOtherSQL(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, seriesTables+`
		CREATE FUNCTION runs(least_x int) RETURNS SETOF bigint BEGIN ATOMIC
			SELECT n FROM a MATCH_RECOGNIZE (ORDER BY k, t MEASURES count(*) AS n PATTERN (a+) DEFINE a AS x >= least_x); END;
		CREATE FUNCTION latest(at int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
			RETURN (SELECT y FROM (VALUES (1, at)) v (k, t) ASOF JOIN b USING (k, t)); END $$;
		CREATE VIEW dips AS SELECT * FROM a MATCH_RECOGNIZE (PARTITION BY k ORDER BY t MEASURES array_agg(classifier()) AS path,
			FINAL sum(d.x * match_number()) AS "order" ALL ROWS PER MATCH PATTERN (a d "U") DEFINE d AS x < prev(x));
		ALTER TABLE a RENAME x TO z;
		DO $$ BEGIN EXECUTE 'CREATE VIEW restored AS ' || pg_get_viewdef('dips'); END $$;
		ALTER TABLE a RENAME z TO x`)
	const dips = "1|5|{a}|8|10 1|9|{a,d}|8|8 1|12|{a,d,U}|8|11"
	checkAnswers(t, db, [][2]string{
		{"SELECT runs(9), latest(9)", "1|200 1|200"},
		{"TABLE dips", dips},
		{"TABLE restored", dips},
		{`SELECT y, (SELECT max(n) FROM a MATCH_RECOGNIZE (ORDER BY k, t MEASURES count(*) AS n PATTERN (p+) DEFINE p AS x * 20 > y))
			FROM b`, "100|3 200|1 300|"},
		{`SELECT * FROM (a JOIN b USING (k)) MATCH_RECOGNIZE (ORDER BY y, a.t MEASURES last(p.y) AS y PATTERN (p{3})
			DEFINE p AS x > (SELECT min(y) - 99 FROM b)) m`, "100 200"},
		{`SELECT n FROM b, unnest(ARRAY[1, k, 1]) u (v) MATCH_RECOGNIZE (MEASURES count(*) AS n PATTERN (p+) DEFINE p AS v = 1)
			WHERE k = 2`, "1 1"},
		{`SELECT k, count(*) OVER (ORDER BY k ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING PATTERN (p+) DEFINE p AS k > 0)
			FROM a GROUP BY k`, "1|2 2|0"},
		// A condition fails on no row that the search does not try.
		{"SELECT * FROM a MATCH_RECOGNIZE (ORDER BY k, t MEASURES p.t AS t PATTERN (^ p) DEFINE p AS 2 / (x - 8) = 1)", "5"},
		{`SELECT * FROM generate_series(1, 9) v MATCH_RECOGNIZE (MEASURES string_agg(p.v::text, '') AS s PATTERN ((p | q)* r)
			DEFINE r AS string_agg(p.v::text, '') = '24')`, "24"},
		{`SELECT count(*) FROM generate_series(1, 250) v MATCH_RECOGNIZE (PATTERN (p{70,80} q) DEFINE q AS v % 75 = 0)`, "3"},
	})
}

func TestOrderedDataErrors(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, seriesTables)
	match := func(clauses string) string { return "SELECT * FROM a MATCH_RECOGNIZE (" + clauses + ")" }
	measure := func(e string) string { return match("MEASURES " + e + " AS m PATTERN (p q) DEFINE p AS true") }
	window := func(clauses string) string { return "SELECT count(*) OVER (" + clauses + " DEFINE p AS true) FROM a" }
	gaps := func(list string) string { return "SELECT " + list + " FROM a GROUP BY time_bucket_gapfill(2, t, 0, 9)" }
	// § marks the position of an error that has one, and is no part of the SQL.
	for code, statements := range map[string][]string{
		"0A000": {
			"SELECT FROM a §ASOF FULL JOIN b USING (k, t)",
			"SELECT FROM a §ASOF JOIN LATERAL (SELECT a.x AS t) z USING (t)",
			"SELECT FROM a §ASOF JOIN b ON a.t > b.t AND x <> y",
			"SELECT time_bucket('1 month 1 day', now())",
			"SELECT §time_bucket_gapfill(2, t, 0, 9) FROM a",
			"SELECT §locf(max(x)) FROM a",
			"SELECT FROM a GROUP BY §time_bucket_gapfill(x, t, 0, 9)",
			"SELECT FROM a GROUP BY ROLLUP (§time_bucket_gapfill(2, t, 0, 9))",
			gaps("1") + ", §time_bucket_gapfill(2, x, 0, 9)",
			gaps("1") + ", §locf(k)",
			gaps("1") + " HAVING §locf(max(x)) > 0",
			gaps("max(§locf(x))"), gaps("§locf(max(x), min(x))"), gaps("§locf(rank() OVER ())"),
			"SELECT §fill(x) OVER (ORDER BY t::text) FROM a",
			"SELECT §fill(x ORDER BY t) OVER (ORDER BY t) FROM a",
			measure("§sum(DISTINCT x)"), measure("§(SELECT x)"), measure("§sum((SELECT x))"),
			"EXPLAIN (FORMAT SUBSTRAIT) SELECT x FROM a ASOF JOIN b USING (k, t)",
			"EXPLAIN (FORMAT SUBSTRAIT) " + gaps("1"), "EXPLAIN (FORMAT SUBSTRAIT) " + measure("x"),
			"EXPLAIN (FORMAT SUBSTRAIT) SELECT first(x, t) FROM a",
		},
		"22003": {"SELECT time_bucket(10::int2, (-32768)::int2)"},
		"22004": {window("ROWS BETWEEN CURRENT ROW AND NULL FOLLOWING PATTERN (p)")},
		"22012": {match("PATTERN (p+) DEFINE p AS 1 / (x - 8) >= 0"), "SELECT rank(ORDER BY 1 / (x - 8)) OVER () FROM a"},
		"22013": {window("ROWS BETWEEN CURRENT ROW AND -1 FOLLOWING PATTERN (p)")},
		"22014": {"SELECT ntile(0 ORDER BY x) OVER () FROM a"},
		"22016": {"SELECT nth_value(x, 0 ORDER BY x) OVER () FROM a"},
		"22023": {
			"SELECT time_bucket(0, 1)", "SELECT time_bucket('-1 day', now())",
			"SELECT time_bucket('1 day', now(), timestamptz 'infinity')",
			"SELECT §time_bucket_gapfill(2, t) FROM a WHERE t > 0 OR t < 9 GROUP BY 1",
			"SELECT time_bucket_gapfill(2, t) FROM a WHERE t > 0 AND t < NULL + 1 GROUP BY 1",
			"SELECT time_bucket_gapfill('1 hour', date '2020-01-01' + t, '2020-01-01', '2020-02-01') FROM a GROUP BY 1",
			"SELECT ema(x, 0) FROM a", "SELECT ema(x, 'NaN') OVER () FROM a", "SELECT ema(x, t, 0) OVER () FROM a",
			"SELECT ema(x, t, t) FROM a", "SELECT ema(1, timestamp 'infinity', '1 day')", measure("prev(x, §-1)"),
		},
		"42601": {
			"SELECT FROM a §ASOF JOIN b ON a.t BETWEEN b.t AND b.t + 1",
			measure("§first(prev(x))"), measure("§sum(last(x))"), measure("§prev(p.x + q.x)"), measure("§prev(1)"),
			measure("FINAL §abs(x)"), measure("§p.*"), measure("classifier(§1)"),
			match("PATTERN (p) DEFINE p AS FINAL §last(x) > 0"), match("PATTERN (p§{2,1}) DEFINE p AS true"),
			match("§ALL ROWS PER MATCH WITH UNMATCHED ROWS PATTERN ({- p -}) DEFINE p AS true"),
		},
		"42701": {match("MEASURES 1 AS m, 2 AS §m PATTERN (p) DEFINE p AS true")},
		"42703": {measure("§p.nothing"), "SELECT §m OVER (), m OVER (MEASURES 1 AS m ROWS CURRENT ROW PATTERN (p) DEFINE p AS true)"},
		"42704": {
			match("PATTERN (p) DEFINE §q AS true"), match("PATTERN (p) SUBSET u = (p, §q) DEFINE p AS true"),
			match("AFTER MATCH SKIP TO §q PATTERN (p) DEFINE p AS true"), measure("count(§r.*)"),
		},
		"42710": {match("PATTERN (p) DEFINE p AS true, §p AS true"), match("PATTERN (p) SUBSET §p = (p) DEFINE p AS true")},
		"42803": {"SELECT count(*) OVER (ROWS CURRENT ROW PATTERN (p) DEFINE p AS §x > 0) FROM a GROUP BY k"},
		"42804": {match("PATTERN (p) DEFINE p AS §x"), gaps("§interpolate(max(x), (1, 2.5))")},
		"42809": {"SELECT §rank(ORDER BY x) IGNORE NULLS OVER () FROM a"},
		"42883": {"SELECT first(x, §'{}'::json) FROM a", measure("§prev(x, 1, 2)")},
		"42P20": {
			window("§PATTERN (p)"), window("§ROWS CURRENT ROW PATTERN (^ p)"), window("§ROWS CURRENT ROW EXCLUDE TIES PATTERN (p)"),
			window("MEASURES §match_number() AS n ROWS CURRENT ROW PATTERN (p)"), measure("§rank() OVER ()"),
			"SELECT §fill(x) OVER () FROM a",
		},
		"54000": {match("§PATTERN ((p{1000}){1000}) DEFINE p AS true"), match("§PATTERN (PERMUTE(p,p,p,p,p,p,p,p,p,p,p,p)) DEFINE p AS true")},
		"55000": {"CREATE VIEW v AS " + measure("x") + "; DELETE FROM v"},
	} {
		for _, marked := range statements {
			before, after, isPlaced := strings.Cut(marked, "§")
			if got := db.Failure(t, before+after); got.Code != code || isPlaced && int(got.Position) != len(before)+1 {
				t.Errorf("%s\ngives %v at %d, and not %s", marked, got, got.Position, code)
			}
		}
	}
}

func TestOrderedDataPlans(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, seriesTables+`
		CREATE TABLE c AS TABLE a; CREATE INDEX ci ON c (k, t); CLUSTER c USING ci`)
	for query, want := range map[string]string{
		"SELECT y FROM a ASOF LEFT JOIN b USING (k, t) WHERE k = 1": `Sorted As-Of Left Join
			Join Cond: (a.k = b.k)
			Nearest: (b.t <= a.t)
			Sort Key: b.k, b.t
			->  Seq Scan on a
			Bounds: k = 1
			Filter: (a.k = 1)
			->  Seq Scan on b
			Bounds: k = 1
			Filter: (b.k = 1)`,
		"SELECT rank() OVER (PARTITION BY c.k ORDER BY c.t), d.x FROM c ASOF JOIN c d ON c.t < d.t AND c.k = d.k": `Window
			Partition Key: c.k
			Order Key: c.t
			Call: rank()
			Frame: RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
			Strategy: ranking
			->  Merge As-Of Join
			Join Cond: (c.k = d.k)
			Nearest: (d.t > c.t)
			->  Ordered Scan on c
			->  Ordered Scan on c d`,
		"SELECT locf(max(x)) FROM a GROUP BY k, time_bucket_gapfill(2, t, 0, 9)": `Gap Fill
			Series Key: k
			Bucket: time_bucket_gapfill(2, t, 0, 9)
			Fills: locf(max(x))
			->  Sort
			Sort Key: k, time_bucket_gapfill(2, t, 0, 9)
			->  HashAggregate
			Group Key: k, time_bucket_gapfill(2, t, 0, 9)
			->  Seq Scan on a`,
		`SELECT * FROM (SELECT *, lag(x) OVER (PARTITION BY k ORDER BY t) AS l FROM a) MATCH_RECOGNIZE (PARTITION BY k ORDER BY t
			MEASURES sum(p.x) AS s PATTERN (p+? q) DEFINE q AS l > prev(first(p.x))) WHERE k = 1`: `Match Recognize
			Partition Key: k
			Order Key: t
			Measures: sum(p.x)
			Pattern: ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW PATTERN (p+? q) DEFINE q AS (lag(x) OVER (?) > PREV(FIRST(p.x)))
			Strategy: backtracking
			->  Window
			Partition Key: k
			Order Key: t
			Call: lag(x)
			Frame: RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
			Strategy: lookup
			->  Sort
			Sort Key: k, t
			->  Seq Scan on a
			Bounds: k = 1
			Filter: (k = 1)`,
	} {
		got := strings.Join(db.Rows(t, "EXPLAIN (COSTS OFF) "+query), "\n")
		if strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
			t.Errorf("%s has the plan\n%s", query, got)
		}
	}
}

// Each of these would take hours if its time were quadratic in the rows, or if it held all that it makes.
func TestOrderedDataAtSize(t *testing.T) {
	if testing.Short() {
		t.Skip("it spills")
	}
	const rows = 400_000
	db := sqltest.Start(t, server.Config{MemoryLimit: 16 << 20, Threads: 2}, fmt.Sprintf(`
		CREATE TABLE s AS SELECT i * 7919 %% %d AS t, repeat('x', 20) || i AS padding FROM generate_series(1::int8, %[1]d) i`, rows))
	match := func(clauses string) string {
		return "SELECT count(*), sum(n) FROM s MATCH_RECOGNIZE (ORDER BY t MEASURES count(*) AS n " + clauses + ")"
	}
	triangle := fmt.Sprint(rows, "|", rows*(rows+1)/2)
	checkAnswers(t, db, [][2]string{
		{"SELECT count(r.padding), sum(l.t - r.t) FROM s l ASOF JOIN s r ON l.t > r.t", fmt.Sprint(rows-1, "|", rows-1)},
		{match("PATTERN ((a | b)+ c) DEFINE c AS t < 0 AND padding > ''"), "0|"},
		{match("PATTERN (a+ c) DEFINE c AS t < 0 AND t > first(t)"), "0|"},
		{match("AFTER MATCH SKIP TO NEXT ROW PATTERN (a+) DEFINE a AS padding > ''"), triangle},
		{match("PATTERN (a b+) DEFINE b AS t < a.t + 100000 AND padding <> a.padding"), fmt.Sprint("4|", rows)},
		{`SELECT count(*), sum(n) FROM (SELECT count(*) OVER (ORDER BY t ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
			AFTER MATCH SKIP TO NEXT ROW PATTERN (a b*) DEFINE b AS t > prev(t)) AS n FROM s) z`, triangle},
		{`SELECT count(n) FROM (SELECT n OVER (ORDER BY t MEASURES a.t AS n ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
			AFTER MATCH SKIP TO NEXT ROW SEEK PATTERN (a) DEFINE a AS t = 299999) FROM s) z`, "300000"},
		{`SELECT count(*) FROM generate_series(1, 40) v MATCH_RECOGNIZE (PATTERN ((a | b)+ c) DEFINE c AS v < last(a.v) - count(b.v))`, "0"},
		{"SELECT time_bucket_gapfill(1, t, -9000000000000000000, 0) FROM s WHERE t = 0 GROUP BY 1 LIMIT 1", "-9000000000000000000"},
	})
	for _, endless := range []string{
		"SELECT count(*) FROM (SELECT time_bucket_gapfill(1, 0::int8, 0, 9000000000000000000) GROUP BY 1) z",
		"SELECT FROM generate_series(1, 90) v MATCH_RECOGNIZE (PATTERN ((a | b)+ c) DEFINE c AS avg(a.v) < 0)",
	} {
		if got := db.Failure(t, "SET statement_timeout = 200; "+endless); got.Code != "57014" {
			t.Errorf("%s: %v", endless, got)
		}
	}
}

// Events that arrive in the order of their times take other paths than the same rows shuffled.
func TestOrderOfArrivalChangesNoAnswer(t *testing.T) {
	db := sqltest.Start(t, server.Config{Threads: 3}, `
		CREATE TABLE arrived AS SELECT i AS id, i / 5 AS tick, i / 70000 AS day, (i * i % 1009 % 3)::int AS k,
			CASE WHEN i % 11 > 0 THEN i * 7919 % 1000 / 8.0 END::float8 AS x,
			CASE WHEN i % 1000 < 900 THEN i ELSE i / 1000 * 1000 + 900 END * (i / 1000) AS bursts
		FROM generate_series(1::int8, 150000) i;
		CREATE TABLE shuffled AS SELECT * FROM arrived ORDER BY k DESC, tick * 7919 % 1013, id`)
	const smoothed = "SELECT id, ema(x, 0.01) OVER (PARTITION BY k ORDER BY tick) FROM $t"
	if plan := strings.Join(db.Rows(t, "EXPLAIN "+strings.ReplaceAll(smoothed, "$t", "arrived")), "\n"); strings.Contains(plan, "Sort") {
		t.Errorf("the plan is\n%s", plan)
	}
	for _, query := range []string{
		smoothed,
		"SELECT id, ema(id, 0.5) OVER (PARTITION BY k, id % 50 ORDER BY id ROWS UNBOUNDED PRECEDING) FROM $t",
		"SELECT id, ema(day, 0.0001) OVER (PARTITION BY k ORDER BY day) FROM $t", // Too many rows tie.
		"SELECT id, ema(x, 0.5) OVER (PARTITION BY id / 2 ORDER BY id) FROM $t",  // Too many partitions.
		"SELECT l.id, r.tick FROM $t l ASOF LEFT JOIN $t r ON l.tick > r.tick",
		"SELECT l.id, r.bursts FROM $t l ASOF LEFT JOIN $t r ON l.k = r.k AND l.bursts + 40 <= r.bursts",
	} {
		digest := "SELECT count(*), sum(hashtext(q::text)) FROM (" + query + ") q"
		want := db.Rows(t, strings.ReplaceAll(digest, "$t", "shuffled"))[0]
		checkAnswers(t, db, [][2]string{{strings.ReplaceAll(digest, "$t", "arrived"), want}})
	}
	if got := db.Failure(t, "SELECT ema(x, 1 - day) OVER (PARTITION BY k ORDER BY id) FROM arrived"); got.Code != "22023" {
		t.Errorf("an alpha of 0 gives %v", got)
	}
}
