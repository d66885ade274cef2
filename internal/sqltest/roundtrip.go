package sqltest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// RoundTrip checks that the printed definition of a view, which is what a dump holds, means what the
// view does: on Oriel and, if there is a connection to it, on PostgreSQL with the same tables.
type RoundTrip struct {
	Oriel, Postgres *pgconn.PgConn
	// Checked counts the queries that could be made views, Restored those that PostgreSQL took too, and
	// Identical those for which it prints the same text.
	Checked, Restored, Identical int
}

// trial is a session in which all that is done is rolled back.
type trial struct {
	t    testing.TB
	conn *pgconn.PgConn
}

// run returns the sorted rows of the last statement, or else the error's code and message. The
// transaction stays usable.
func (tr trial) run(sql string) (rows []string, failure string) {
	ctx := tr.t.Context()
	tr.must("SAVEPOINT attempt")
	results, err := tr.conn.Exec(ctx, sql).ReadAll()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		tr.must("ROLLBACK TO SAVEPOINT attempt")
		return nil, refusal.Code + " " + refusal.Message
	}
	if err != nil {
		tr.t.Fatal(err)
	}
	for _, row := range results[len(results)-1].Rows {
		rows = append(rows, fmt.Sprintf("%q", row))
	}
	slices.Sort(rows)
	return rows, ""
}

func (tr trial) must(sql string) []*pgconn.Result {
	results, err := tr.conn.Exec(tr.t.Context(), sql).ReadAll()
	if err != nil {
		tr.t.Fatalf("%s: %v", sql, err)
	}
	return results
}

// begin starts a trial, and returns what ends it.
func (tr trial) begin() (end func()) {
	opening, closing := "BEGIN; ", "ROLLBACK"
	if tr.conn.TxStatus() != 'I' {
		opening, closing = "", "ROLLBACK TO SAVEPOINT trial; RELEASE SAVEPOINT trial"
	}
	tr.must(opening + "SAVEPOINT trial; SET LOCAL DateStyle = ISO") // as pg_dump does
	return func() { tr.must(closing) }
}

// answer makes a query a view, and returns its rows and its two printed forms. It reports whether
// there can be such a view, and whether that gives the same rows each time.
func (tr trial) answer(query string) (rows, definitions []string, ok bool) {
	rows, failure := tr.run("CREATE TEMP VIEW original AS " + query + "\n; TABLE original")
	if failure != "" {
		return nil, nil, false
	}
	again, _ := tr.run("TABLE original")
	for _, text := range tr.must("SELECT pg_get_viewdef('original'), pg_get_viewdef('original', true)")[0].Rows[0] {
		definitions = append(definitions, string(text))
	}
	return rows, definitions, slices.Equal(rows, again)
}

func (tr trial) restores(server, query string, want, definitions []string) {
	for _, definition := range definitions {
		got, failure := tr.run("CREATE OR REPLACE TEMP VIEW restored AS " + definition + " TABLE restored")
		if failure != "" || !slices.Equal(got, want) {
			tr.t.Errorf("%s\nis printed as\n%s\nwhich on %s gives %.300s%s\nand not %.300s",
				query, definition, server, fmt.Sprint(got), failure, fmt.Sprint(want))
			return
		}
	}
}

// unsteady matches the queries whose rows can change from one view to the next, without any doing of their own.
var unsteady = regexp.MustCompile(`(?i)random|tablesample|pg_class|pg_attribute|pg_type|pg_depend|pg_rewrite|pg_views|` +
	`pg_namespace|pg_locks|pg_stat|information_schema|clock_|statement_|current_query|advisory|pg_sleep|setval|set_config`)

// Check tries one statement, unless it is no query. It leaves both sessions as they were.
func (r *RoundTrip) Check(t testing.TB, query string) {
	t.Helper()
	oriel := trial{t, r.Oriel}
	if r.Oriel.TxStatus() == 'E' || unsteady.MatchString(query) {
		return
	}
	defer oriel.begin()()
	query = strings.TrimSuffix(strings.TrimSpace(query), ";")
	rows, definitions, ok := oriel.answer(query)
	if !ok { // A view cannot have two columns of one name, or one that is a record.
		query = "SELECT ROW(q.*)::text FROM (" + query + "\n) q"
		rows, definitions, ok = oriel.answer(query)
	}
	if !ok {
		return
	}
	r.Checked++
	oriel.restores("Oriel", query, rows, definitions)
	if r.Postgres == nil || r.Postgres.TxStatus() == 'E' {
		return
	}
	postgres := trial{t, r.Postgres}
	defer postgres.begin()()
	if want, own, ok := postgres.answer(query); ok {
		r.Restored++
		postgres.restores("PostgreSQL", query, want, definitions)
		if own[0] == definitions[0] {
			r.Identical++
		}
	}
}

// String sums up.
func (r *RoundTrip) String() string {
	return fmt.Sprintf("%d views restored on Oriel and %d on PostgreSQL, which prints %d of them the same",
		r.Checked, r.Restored, r.Identical)
}
