package server_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/internal/sqltest"
	"github.com/orieldb/oriel/server"
)

func TestRoutinesSurviveARestart(t *testing.T) {
	config := server.Config{DataDir: filepath.Join(t.TempDir(), "data")}
	t.Run("before", func(t *testing.T) {
		db := sqltest.Start(t, config, `
			CREATE FUNCTION half(n int) RETURNS int IMMUTABLE RETURN n / 2;
			CREATE FUNCTION step(s int, n int DEFAULT 1) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 10 * s + n; END';
			CREATE AGGREGATE digits(int) (sfunc = step, stype = int, initcond = '0');
			CREATE TABLE t (n int CHECK (half(n) < 4) DEFAULT step(0));
			CREATE VIEW v AS SELECT digits(n) OVER (ORDER BY n) FROM t;
			CREATE PROCEDURE fill(n int) LANGUAGE sql AS 'INSERT INTO t VALUES (DEFAULT), (n)';
			CREATE FUNCTION pg_temp.brief() RETURNS int RETURN 1;
			ALTER FUNCTION half RENAME TO halved`)
		db.Rows(t, "BEGIN; CREATE FUNCTION uncommitted() RETURNS int RETURN 1")
	})
	db := sqltest.Start(t, config, "CALL fill(7)")
	if got, want := db.Rows(t, "TABLE v"), []string{"1", "17"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for sql, code := range map[string]string{
		"CALL fill(8)": "23514", "DROP FUNCTION halved": "2BP01", "DROP FUNCTION step": "2BP01",
		"SELECT uncommitted()": "42883", "SELECT 'brief'::regproc": "42883",
	} {
		if err := db.Failure(t, sql); err.Code != code {
			t.Errorf("%s: %v, want %s", sql, err, code)
		}
	}
}

func TestRolesSurviveARestart(t *testing.T) {
	config := server.Config{DataDir: filepath.Join(t.TempDir(), "data")}
	t.Run("before", func(t *testing.T) {
		sqltest.Start(t, config, `
			CREATE ROLE readers;
			CREATE ROLE ann LOGIN PASSWORD 'hers' IN ROLE readers;
			CREATE ROLE gone LOGIN PASSWORD 'hers';
			DROP ROLE gone;
			ALTER ROLE ann SET TimeZone = 'Asia/Tokyo';
			CREATE TABLE t AS SELECT 1 AS shown, 2 AS hidden;
			GRANT SELECT (shown) ON t TO readers;
			CREATE FUNCTION peek() RETURNS int SECURITY DEFINER RETURN (SELECT hidden FROM t)`)
	})
	config.Password = "the server's"
	s, err := server.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	for _, c := range []struct{ login, sql, want string }{
		{"ann:hers@", "SELECT shown || current_setting('TimeZone') || peek() FROM t", "1Asia/Tokyo2"},
		{"ann:hers@", "SELECT hidden FROM t", "42501"},
		{"ann:hers@", "DROP TABLE t", "42501"},
		{"ann:his@", "SELECT 1", "28P01"},
		{"gone:hers@", "SELECT 1", "28P01"},
	} {
		if got := answer(t, "postgres://"+c.login+s.Addr().String()+"/postgres", c.sql); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.login, c.sql, got, c.want)
		}
	}
}

func TestTemplateTakesConnections(t *testing.T) {
	s, err := server.Start(server.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	for sql, want := range map[string]string{
		"SELECT current_database()":                "template1",
		"CREATE ROLE made; SELECT 'made'::regrole": "made",
		"CREATE SCHEMA s":                          "0A000",
		"CREATE TEMP TABLE t ()":                   "0A000",
	} {
		if got := answer(t, "postgres://postgres@"+s.Addr().String()+"/template1", sql); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

// answer connects, and returns the first value of the last of some statements, or else an SQLSTATE.
func answer(t *testing.T, url, sql string) string {
	var results []*pgconn.Result
	conn, err := pgconn.Connect(t.Context(), url)
	if err == nil {
		defer func() { _ = conn.Close(t.Context()) }()
		results, err = conn.Exec(t.Context(), sql).ReadAll()
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(results[len(results)-1].Rows[0][0])
}
