// Package sqltest runs SQL on a server in the test's own process.
package sqltest

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

// DB is one session on a server that ends with the test.
type DB struct{ conn *pgconn.PgConn }

// Start starts a server, and runs setup on it.
func Start(t testing.TB, config server.Config, setup string) *DB {
	t.Helper()
	s, err := server.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	conn, err := pgconn.Connect(t.Context(), s.URL())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	db := &DB{conn}
	db.Rows(t, setup)
	return db
}

// Rows runs statements, and returns the rows of the last with | between the values and NULL as nothing.
func (db *DB) Rows(t testing.TB, sql string) []string {
	t.Helper()
	results, err := db.conn.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatalf("%.300s: %v", sql, err)
	}
	var rows []string
	if len(results) > 0 {
		for _, row := range results[len(results)-1].Rows {
			rows = append(rows, string(bytes.Join(row, []byte("|"))))
		}
	}
	return rows
}

// CopyOut runs a COPY TO STDOUT, and returns its data.
func (db *DB) CopyOut(t testing.TB, sql string) string {
	t.Helper()
	var data bytes.Buffer
	if _, err := db.conn.CopyTo(t.Context(), &data, sql); err != nil {
		t.Fatalf("%.300s: %v", sql, err)
	}
	return data.String()
}

// Failure runs statements that must fail, and returns the error.
func (db *DB) Failure(t testing.TB, sql string) *pgconn.PgError {
	t.Helper()
	err := db.conn.Exec(t.Context(), sql).Close()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		t.Fatalf("%.300s: got %v, want an error from the server", sql, err)
	}
	return failure
}
