package exec_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// The text of this table, 40 MB, is over twice the smallest budget, and that of each half is above it too.
const longRows = `CREATE TABLE t AS
	SELECT g AS id, g * 7919 % 10007 AS k, repeat(md5((g % 30011)::text), 32) || E'"\t' AS s FROM generate_series(1, 40000) g`

func startTight(t *testing.T) *sqltest.DB {
	t.Helper()
	if testing.Short() {
		t.Skip("large values")
	}
	return sqltest.Start(t, server.Config{MemoryLimit: 16 << 20, Threads: 2}, longRows)
}

func TestValuesLargerThanMemory(t *testing.T) {
	tight, roomy := startTight(t), sqltest.Start(t, server.Config{Threads: 1}, longRows)
	for name, query := range map[string]string{
		"sent":          "SELECT string_agg(s, ',') FROM t",
		"array":         "SELECT array_agg(nullif(s, (SELECT min(s) FROM t))) FROM t",
		"of arrays":     "SELECT array_dims(array_agg(ARRAY[s, NULL])), (array_agg(ARRAY[s, NULL]))[39999][1] FROM t",
		"subscripts":    "SELECT a[i], a[i:i + 1] FROM (SELECT (SELECT array_agg(s) FROM t) AS a, unnest('{9,39000,3,40001}'::int[]) AS i) q",
		"unnested":      "SELECT count(*), max(s) FROM (SELECT unnest(array_agg(s)) AS s FROM t) q",
		"json":          "SELECT md5(json_agg(t)::text), md5(json_object_agg(s, id)::text) FROM t",
		"jsonb":         "SELECT md5(jsonb_agg(s)::text), md5(jsonb_object_agg(id % 39000, s)::text) FROM t",
		"derived":       "SELECT md5(upper(coalesce(string_agg(s, ''), '')) || 'x'), md5(array_to_string(array_agg(s), '-')) FROM t",
		"sorted groups": "SELECT CASE WHEN id > 9 THEN id % 2 ELSE -id END, string_agg(s, ',' ORDER BY k, id) FROM t GROUP BY 1 ORDER BY 1",
		"first groups":  "SELECT id % 2, string_agg(s, ',') FROM t GROUP BY 1 ORDER BY 1 DESC LIMIT 1",
		"rollup":        "SELECT id % 9, md5(string_agg(s, ',')) FROM t GROUP BY ROLLUP (1) ORDER BY 1",
		"with":          "WITH c AS (SELECT string_agg(s, '') AS v FROM t) SELECT md5(v) FROM c UNION ALL SELECT right(v, 40) FROM c",
		"cursor":        "BEGIN; DECLARE c CURSOR FOR SELECT string_agg(s, ',') FROM t; FETCH c",
		"by rank":       "SELECT percentile_disc(ARRAY[0, 0.3, 1]) WITHIN GROUP (ORDER BY s), mode() WITHIN GROUP (ORDER BY s) FROM t",
		"ranges": `SELECT md5(range_agg(numrange(n, n + 1 + id % 3))::text)
			FROM (SELECT id, repeat('7', 1100)::numeric + id * 7919 % 40009 * 3 AS n FROM t) q`,
		"numbers": `SELECT percentile_cont(0.77) WITHIN GROUP (ORDER BY g / 7.0::float8), mad(g * g::float8)
			FROM generate_series(1, 2200000) g`,
	} {
		t.Run(name, func(t *testing.T) {
			defer tight.Rows(t, "ROLLBACK")
			defer roomy.Rows(t, "ROLLBACK")
			if got, want := tight.Rows(t, query), roomy.Rows(t, query); !slices.Equal(got, want) {
				t.Errorf("got %.200q, want %.200q", got, want)
			}
		})
	}
	expectNoFilesMapped(t)
}

func TestCopyOfAValueLargerThanMemory(t *testing.T) {
	tight, roomy := startTight(t), sqltest.Start(t, server.Config{Threads: 1}, longRows)
	for _, options := range []string{"FORMAT text, ENCODING latin1", "FORMAT csv", "FORMAT binary"} {
		statement := "COPY (SELECT 1, array_agg(s), 2 FROM t) TO STDOUT (" + options + ")"
		if got, want := tight.CopyOut(t, statement), roomy.CopyOut(t, statement); got != want {
			t.Errorf("%s: got %d bytes, which are not the %d wanted", options, len(got), len(want))
		}
	}
}

func TestValuesThatMustFitInMemory(t *testing.T) {
	db := startTight(t)
	const large = "(SELECT string_agg(s, '') AS v FROM t)"
	db.Rows(t, "CREATE FUNCTION size(v text) RETURNS int LANGUAGE plpgsql AS 'BEGIN PERFORM 1; RETURN length(v); END'")
	for name, statement := range map[string]string{
		"stored":   "CREATE TABLE u AS " + large,
		"inserted": "INSERT INTO t (s) VALUES (" + large + "), ('')",
		"sort key": "SELECT v FROM (SELECT 'a' UNION ALL " + large + ") q (v) ORDER BY v",
		"grouped":  "SELECT count(*) FROM " + large + " q GROUP BY v",
		"window":   "SELECT lag(v) OVER () FROM " + large + " q",
		"argument": "SELECT size(" + large + ")",
		"variable": "DO $$DECLARE x text; BEGIN SELECT v INTO x FROM " + large + " q; END$$",
		"assigned": "DO $$DECLARE x text; BEGIN x := " + large + "; END$$",
		"held":     "DECLARE c CURSOR WITH HOLD FOR " + large,
		"unpacked": "SELECT 'a' = ANY (array_agg(s)) FROM t",
	} {
		t.Run(name, func(t *testing.T) {
			if failure := db.Failure(t, statement); failure.Code != "53200" {
				t.Errorf("got %v, want 53200", failure)
			}
		})
	}
	if got := db.Rows(t, "SELECT count(DISTINCT k) FROM t"); got[0] != "10007" {
		t.Errorf("the next query gives %v", got)
	}
	expectNoFilesMapped(t)
}

func expectNoFilesMapped(t *testing.T) {
	t.Helper()
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Skip("this system does not list mappings")
	}
	for line := range strings.Lines(string(maps)) {
		if strings.Contains(line, "/spill/") {
			t.Errorf("still mapped: %s", line)
		}
	}
}
