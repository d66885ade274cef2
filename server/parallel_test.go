package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

// events has enough rows for several segments, buckets and workers.
const events = `CREATE TABLE events AS
	SELECT i AS id, i % 701 AS usr, 'sku-' || i % 13 AS sku, (i * 7919 % 1000 * 0.01)::numeric(8,2) AS amount,
	       nullif(i % 10, 0) AS qty
	FROM generate_series(1, 200000) i`

const running = "SELECT id, sku, sum(qty) OVER (PARTITION BY usr ORDER BY amount, id) AS total FROM events"

func TestRowsComeOutAlikeOnAnyNumberOfWorkers(t *testing.T) {
	db := sqltest.Start(t, server.Config{Threads: 1}, events)
	want := db.Rows(t, running)
	db.Rows(t, "CREATE TABLE inserted (id int, sku text, total bigint CHECK (total > 0))")
	for _, setting := range []string{"oriel.workers = 3", "oriel.model_cores = 16"} {
		for _, sql := range []string{
			running,
			"DROP TABLE IF EXISTS kept; CREATE TABLE kept AS " + running + "; TABLE kept",
			"TRUNCATE inserted; INSERT INTO inserted " + running + "; TABLE inserted",
		} {
			if got := db.Rows(t, "SET "+setting+"; "+sql); !slices.Equal(got, want) {
				t.Errorf("with %s, other rows or another order from %s", setting, sql)
			}
		}
	}
	// The segments that were written before the failure must not stay.
	db.Rows(t, "RESET oriel.model_cores")
	failure := db.Failure(t, "INSERT INTO inserted SELECT id, sku, 199999 - id FROM events")
	if got := db.Rows(t, "TABLE inserted"); failure.Code != "23514" || !slices.Equal(got, want) {
		t.Errorf("got %v, and then %d rows", failure, len(got))
	}
}

func TestRowsBeforeAnErrorAreSentInOrder(t *testing.T) {
	s, err := server.Start(server.Config{Threads: 4})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	conn, err := pgconn.Connect(t.Context(), s.URL())
	if err == nil {
		err = conn.Exec(t.Context(), events).Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	var got, want bytes.Buffer
	for id := 1; id < 150_000; id++ {
		fmt.Fprintln(&want, id)
	}
	_, err = conn.CopyTo(t.Context(), &got, "COPY (SELECT id + 0 / (id % 150000) FROM events) TO STDOUT")
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != "22012" || got.String() != want.String() {
		t.Errorf("got %d of %d bytes, and %v", got.Len(), want.Len(), err)
	}
}

func TestWholePartitionsNeedNoSort(t *testing.T) {
	db := sqltest.Start(t, server.Config{Threads: 3}, events)
	db.Rows(t, "CREATE VIEW thirds AS SELECT amount::float8 / 3 AS f FROM events")
	got, want := db.Rows(t, "SELECT DISTINCT sum(f) OVER () FROM thirds"), db.Rows(t, "SET oriel.workers = 1; SELECT sum(f) FROM thirds")
	if !slices.Equal(got, want) {
		t.Errorf("floats were not added in the order of the rows: got %s, want %s", got, want)
	}
	db.Rows(t, "RESET oriel.workers")
	for _, c := range []struct{ call, where string }{
		{"sum(amount) OVER (PARTITION BY usr)", "true"},
		{"max(sku) FILTER (WHERE qty > 3) OVER (PARTITION BY qty, sku)", "id % 3 = 0"},
		{"max(amount::float8 / 3) OVER ()", "true"},
		{"count(*) OVER (PARTITION BY -id)", "true"},     // too many partitions
		{"avg(qty) OVER (PARTITION BY sku)", "id < 100"}, // too few rows
	} {
		query := fmt.Sprintf("SELECT id, %s FROM events WHERE %s ORDER BY id", c.call, c.where)
		db.Rows(t, "SET oriel.window_strategy = auto")
		if plan := strings.Join(db.Rows(t, "EXPLAIN "+query), "\n"); !strings.Contains(plan, "hash table") {
			t.Errorf("%s is sorted:\n%s", c.call, plan)
		}
		got := db.Rows(t, query)
		if want := db.Rows(t, "SET oriel.window_strategy = segment_tree; "+query); !slices.Equal(got, want) {
			t.Errorf("%s: got %s and so on, want %s", c.call, got[0], want[0])
		}
	}
}

// Work for each pair of rows would not end within the timeout.
func TestSmallResultsOfLargeFramesAndArraysAreCheap(t *testing.T) {
	db := sqltest.Start(t, server.Config{}, events+"; SET statement_timeout = '60s'")
	for query, want := range map[string]string{
		"SELECT string_agg(CASE id % 90000 WHEN 1 THEN sku END, ',') OVER (ORDER BY id) x FROM events": "sku-1,sku-2,sku-3",
		"SELECT array_agg(DISTINCT id % 3) OVER (ORDER BY id) x FROM events":                           "{1,2}",
		"SELECT a[i] x FROM (SELECT array_agg(id) a FROM events) z, generate_subscripts(a, 1) i":       "200000",
		"SELECT (-id = ANY (a))::int x FROM (SELECT array_agg(id) a FROM events) z, events":            "0",
	} {
		if got := db.Rows(t, "SELECT max(x) FROM ("+query+") q"); got[0] != want {
			t.Errorf("%s: got %s, want %s", query, got[0], want)
		}
	}
}
