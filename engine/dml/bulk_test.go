package dml_test

import (
	"slices"
	"testing"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// A large insert makes its next segments while earlier ones are on their way to the disk, and may fail meanwhile.
func TestLargeInsertsAreWholeOrGone(t *testing.T) {
	if testing.Short() {
		t.Skip("large tables")
	}
	db := sqltest.Start(t, server.Config{Threads: 2}, `
		CREATE TABLE n AS SELECT generate_series(1::bigint, 3000000) AS i;
		CREATE TABLE t (i bigint, quotient bigint)`)
	const failing = "INSERT INTO t SELECT i, 1 / (2900000 - i) FROM n"
	for _, step := range []struct{ before, after string }{{"SELECT", "SELECT"}, {"BEGIN; SAVEPOINT s", "ROLLBACK TO s"}} {
		db.Rows(t, step.before)
		if failure := db.Failure(t, failing); failure.Code != "22012" {
			t.Fatalf("got %v, want 22012", failure)
		}
		db.Rows(t, step.after)
	}
	db.Rows(t, "INSERT INTO t SELECT i, 0 FROM n; COMMIT")
	got := db.Rows(t, "SELECT count(*) || ' ' || count(*) FILTER (WHERE i = place) FROM "+
		"(SELECT i, row_number() OVER () AS place FROM t) x")
	if want := []string{"3000000 3000000"}; !slices.Equal(got, want) {
		t.Errorf("got %v rows, and rows in their place; want %v", got, want)
	}
}
