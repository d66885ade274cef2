package dml_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

var oracle = flag.String("oracle", "", "URL of a scratch PostgreSQL database on which to check the cases themselves")

const setup = `DROP SCHEMA public CASCADE; CREATE SCHEMA public;
	CREATE TABLE t (k int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 10), (2, 20);
	CREATE TABLE child (k int REFERENCES t)`

// outcome is a SQLSTATE, or else the rows or the tag of the last statement.
func outcome(conn *pgconn.PgConn, sql string) string {
	results, err := conn.Exec(context.Background(), sql).ReadAll()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	} else if err != nil {
		return err.Error()
	}
	last := results[len(results)-1]
	if len(last.Rows) == 0 {
		return last.CommandTag.String()
	}
	var rows [][]byte
	for _, row := range last.Rows {
		rows = append(rows, bytes.Join(row, []byte(" ")))
	}
	return string(bytes.Join(rows, []byte(", ")))
}

// settledOrWaiting returns once a statement has ended or stands at a lock.
func settledOrWaiting(done chan string) {
	if *oracle != "" {
		time.Sleep(1500 * time.Millisecond) // It looks for a deadlock once, after a second.
		return
	}
	for stacks := make([]byte, 1<<20); len(done) == 0; time.Sleep(time.Millisecond) {
		if bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("lock.(*Session).sleep")) {
			return
		}
	}
}

func startServer(t *testing.T) (url string) {
	s, err := server.Start(server.Config{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s.URL()
}

func TestIsolation(t *testing.T) {
	url := *oracle
	if url == "" {
		url = startServer(t)
	}
	cases, err := os.ReadFile("testdata/isolation.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range strings.Split(string(cases), "\n== ")[1:] {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		t.Run(lines[0], func(t *testing.T) { play(t, url, lines[1:]) })
	}
}

func play(t *testing.T, url string, steps []string) {
	conns, results := map[string]*pgconn.PgConn{}, map[string]chan string{}
	for _, name := range []string{"a", "b"} {
		conn, err := pgconn.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Conn().Close() }()
		conns[name], results[name] = conn, make(chan string, 1)
	}
	if got := outcome(conns["a"], setup); got != "CREATE TABLE" {
		t.Fatal("the setup gave", got)
	}
	for _, step := range steps {
		name, rest, _ := strings.Cut(step, ":")
		sql, want, _ := strings.Cut(rest, " => ")
		if sql != "" {
			go func() { results[name] <- outcome(conns[name], sql) }()
		}
		got := "waits"
		if want == got {
			settledOrWaiting(results[name])
		}
		if want != got || len(results[name]) > 0 {
			select {
			case got = <-results[name]:
			case <-time.After(time.Minute):
			}
		}
		failed := len(got) == 5 && got[0] >= '0' && got[0] <= '9' || got == "waits"
		if want != "" && got != want || want == "" && failed {
			t.Fatalf("%s\ngave %s", step, got)
		}
	}
}
