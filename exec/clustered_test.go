package exec_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// The table is large enough for several workers to stream it, and its keys have ties, whose order must last.
func TestClusteringChangesNoAnswer(t *testing.T) {
	if testing.Short() {
		t.Skip("large tables")
	}
	db := sqltest.Start(t, server.Config{Threads: 2}, `
		CREATE TABLE plain AS SELECT g * 7919 % 20011 AS usr, g * 31 % 53 AS ts, nullif(g % 1000, 7) AS v FROM generate_series(1::bigint, 3400000) g;
		CREATE TABLE clustered AS TABLE plain;
		CREATE INDEX by_user ON clustered (usr, ts);
		CLUSTER clustered USING by_user`)
	const query = `SELECT count(*), sum(n * v), sum(total) FROM (
		SELECT v, row_number() OVER w AS n, sum(v) OVER w AS total FROM @ WINDOW w AS (PARTITION BY usr ORDER BY ts)) s`
	for _, change := range []string{
		"",
		"INSERT INTO @ SELECT g * 3 % 20100, g % 60, g FROM generate_series(1, 30000) g",
		"DELETE FROM @ WHERE v = 500; INSERT INTO @ VALUES (5, NULL, 1), (NULL, 1, 2), (5, 5, 3)",
	} {
		both := change + ";" + query
		want, got := db.Rows(t, strings.ReplaceAll(both, "@", "plain")), db.Rows(t, strings.ReplaceAll(both, "@", "clustered"))
		if !slices.Equal(got, want) {
			t.Errorf("after %q: got %v, want %v", change, got, want)
		}
		if plan := strings.Join(db.Rows(t, "EXPLAIN "+strings.ReplaceAll(query, "@", "clustered")), "\n"); strings.Contains(plan, "Sort") {
			t.Errorf("after %q the plan sorts:\n%s", change, plan)
		}
	}
}
