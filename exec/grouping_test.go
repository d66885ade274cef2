package exec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// The key of a third of the rows is NULL, from the second segment on, so one group spans several buckets.
const sparseKeys = `
	CREATE TABLE fact AS
	SELECT g AS id, CASE WHEN g < 70000 OR g % 3 > 0 THEN g * 7919 % 500009 END AS k, g % 1000 AS item,
	       nullif(g % 7, 0)::int AS v, (g % 97 * 0.25)::numeric(6, 2) AS price
	FROM generate_series(1::bigint, 500000) g;
	CREATE TABLE item AS SELECT g AS item, 'item ' || g % 300 AS name FROM generate_series(10, 1500) g`

// Past the sizes at which the planner changes how it groups, the answers must be those of the plan as written.
func TestWaysToGroupAgree(t *testing.T) {
	if testing.Short() {
		t.Skip("large tables")
	}
	db := sqltest.Start(t, server.Config{MemoryLimit: 48 << 20, Threads: 2}, sparseKeys)
	const sorts, twice = "sort, unless keys repeat", "Group Key: fact.item"
	for name, c := range map[string]struct{ query, inPlan string }{
		"shuffled keys": {"SELECT k, count(*), sum(price), max(v) FILTER (WHERE v < 5) FROM fact GROUP BY 1", sorts},
		"ordered keys":  {"SELECT (id + id / 5) / 6 * 5 + id % 6 / 2, id / 9, sum(v) FROM fact GROUP BY 1, 2", sorts},
		"ordered rows":  {"SELECT id - (id % 8 = 0)::int, array_agg(v) FROM fact GROUP BY 1", sorts},
		"wrong guess":   {"SELECT id / 1000, avg(price) FROM fact GROUP BY 1", sorts},
		"before a join": {"SELECT name, count(v), avg(price / 3), min(k) FROM fact JOIN item USING (item) GROUP BY 1", twice},
		"outer join":    {"SELECT name, sum(v) FROM fact LEFT JOIN item USING (item) GROUP BY ROLLUP (1)", twice},
		"intersect":     {"SELECT item, v FROM fact INTERSECT SELECT item, item % 9 FROM item", "HashAggregate"},
	} {
		t.Run(name, func(t *testing.T) {
			digest := "SELECT count(*), sum(('0x' || left(md5(q::text), 12))::bigint) FROM (" + c.query + ") q"
			db.Rows(t, "SET oriel.optimizer = off")
			want := db.Rows(t, digest)
			db.Rows(t, "RESET oriel.optimizer")
			if got := db.Rows(t, digest); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			if plan := strings.Join(db.Rows(t, "EXPLAIN "+c.query), "\n"); !strings.Contains(plan, c.inPlan) {
				t.Errorf("no %q in:\n%s", c.inPlan, plan)
			}
		})
	}
}

// Rows that come in the order of their times take short cuts, which late rows, ties and NULLs must not upset.
func TestBarsOfRowsThatAreMostlyInOrder(t *testing.T) {
	db := sqltest.Start(t, server.Config{Threads: 2}, `CREATE TABLE ticks AS
		SELECT g AS id, g * 7 % 50 AS sym, g / 30000 AS hour,
			CASE WHEN g % 20011 = 0 THEN g - 25000 WHEN g % 50021 > 0 THEN g / 120 END AS ts,
			CASE WHEN g / 30000 = 3 THEN ('{0,-0,NaN,-Infinity,-2.5}'::float8[])[1 + g / 50 % (2 + g % 4)]
				ELSE 1 + g * 7919::bigint % 1009 / 8.0::float8 END AS px
		FROM generate_series(1, 300000) g`)
	const groups = " FROM ticks GROUP BY sym, hour ORDER BY sym, hour"
	got := db.Rows(t, "SELECT first(px, ts), last(px, ts), arg_max(px, ts), min(px), max(px)"+groups)
	var sorted []string
	for _, order := range []string{"ts, id", "ts DESC NULLS LAST, id DESC", "ts DESC NULLS LAST, id", "px, id DESC", "px DESC, id DESC"} {
		sorted = append(sorted, "(array_agg(px ORDER BY "+order+"))[1]")
	}
	if want := db.Rows(t, "SELECT "+strings.Join(sorted, ", ")+groups); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}
