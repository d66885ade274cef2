package dml_test

import (
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// What lookups return is checked against PostgreSQL in regress/sql/index_lookups.sql.
func TestStatementsUseIndexes(t *testing.T) {
	if os.Getenv("ORIEL_SHRINK") != "" {
		t.Skip("the choices depend on the real thresholds")
	}
	conn, err := pgconn.Connect(t.Context(), startServer(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	outcome(conn, `
		CREATE TABLE t (k int CONSTRAINT by_k PRIMARY KEY, a int, b int, s text, p int);
		INSERT INTO t SELECT i, i / 4, i % 4, 'S' || i, i FROM generate_series(1, 40000) i;
		CREATE INDEX by_ab ON t (a, b);
		CREATE INDEX by_s ON t (lower(s));
		CREATE UNIQUE INDEX by_p ON t (p) WHERE b = 0`)
	for _, c := range []struct{ index, sql string }{
		{"by_k", "SELECT * FROM t WHERE k IN (1, 2)"},
		{"by_k", "SELECT * FROM t WHERE k = 1 OR k = 9"},
		{"by_k", "SELECT * FROM t WHERE k = (SELECT 7)"},
		{"by_k", "SELECT * FROM (VALUES (1), (2)) v (i) LEFT JOIN t ON k = i"},
		{"by_k", "SELECT * FROM (VALUES (1), (2)) v (i) WHERE NOT EXISTS (SELECT FROM t WHERE k = i)"},
		{"by_k", "SELECT (SELECT s FROM t WHERE k = i) FROM (VALUES (1), (2)) v (i)"},
		{"by_k", "UPDATE t SET s = s FROM (VALUES (1)) v (i) WHERE k = i"},
		{"by_ab", "SELECT * FROM t WHERE a = 5"},
		{"by_ab", "DELETE FROM t WHERE a = 6 AND b = 1"},
		{"by_s", "SELECT * FROM t WHERE lower(s) = 's7'"},
		{"by_p", "SELECT * FROM t WHERE p = 8 AND b = 0"},
	} {
		scans := "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname = '" + c.index + "'"
		before := outcome(conn, scans)
		result := outcome(conn, c.sql)
		if outcome(conn, scans) == before {
			t.Errorf("%s gave %s without %s", c.sql, result, c.index)
		}
	}
	for format, want := range map[string]string{
		"text": "Index Scan using by_ab on t",
		"json": `"Index Name": "by_ab"`,
		"xml":  "<Index-Name>by_ab</Index-Name>",
		"yaml": `Index Name: "by_ab"`,
	} {
		if got := outcome(conn, "EXPLAIN (FORMAT "+format+") SELECT * FROM t WHERE a = 5"); !strings.Contains(got, want) {
			t.Errorf("the plan lacks %s:\n%s", want, got)
		}
	}
	if got := outcome(conn, "EXPLAIN SELECT * FROM t WHERE p = 9"); strings.Contains(got, "by_p") {
		t.Errorf("a partial index serves rows that it lacks:\n%s", got)
	}
}
