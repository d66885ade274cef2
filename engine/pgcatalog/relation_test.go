package pgcatalog_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/server"
)

// What the relations hold is checked against PostgreSQL in regress/sql/system_catalog.sql.
func TestEveryRelationCanBeRead(t *testing.T) {
	s, err := server.Start(server.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	conn, err := pgx.Connect(t.Context(), s.URL())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Exec(t.Context(), `
		CREATE TABLE t (id serial PRIMARY KEY, parent integer REFERENCES t CHECK (parent < id), gone text, n bigint GENERATED ALWAYS AS IDENTITY);
		ALTER TABLE t DROP gone;
		CREATE UNIQUE INDEX ON t (abs(parent)) INCLUDE (n) WHERE n > 0;
		CREATE TEMP VIEW v AS SELECT relname, id FROM pg_class, t;
		CREATE MATERIALIZED VIEW m AS TABLE t;
		COMMENT ON TABLE t IS 'tree';
		DECLARE c CURSOR WITH HOLD FOR TABLE t`); err != nil {
		t.Fatal(err)
	}
	rows, _ := conn.Query(t.Context(), "SELECT oid::regclass::text FROM pg_class WHERE oid < 16384")
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil || len(names) < 80 {
		t.Fatalf("got %d relations, %v", len(names), err)
	}
	for _, name := range names {
		for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeSimpleProtocol, pgx.QueryExecModeDescribeExec} {
			rows, _ := conn.Query(t.Context(), "TABLE "+name, mode)
			if _, err := pgx.CollectRows(rows, pgx.RowToMap); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}

	// Clients join on these, so no two objects of a kind may share one, or look like a user's.
	// The row types of the three relations above are a user's.
	var clashes int
	err = conn.QueryRow(t.Context(), `SELECT count(*) - count(DISTINCT (kind, oid)) + count(*) FILTER (WHERE oid >= 16384)
		FROM (SELECT 1 AS kind, oid FROM pg_proc UNION ALL SELECT 2, oid FROM pg_operator UNION ALL SELECT 3, oid FROM pg_cast
		      UNION ALL SELECT 4, oid FROM pg_opclass
		      UNION ALL SELECT 5, oid FROM pg_type WHERE typname NOT IN ('t', '_t', 'v', '_v', 'm', '_m')) o`).Scan(&clashes)
	if err != nil || clashes != 0 {
		t.Errorf("got %d clashing OIDs, %v", clashes, err)
	}
}
