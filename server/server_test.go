package server_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"github.com/orieldb/oriel/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	oriel, err := server.Start(server.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = oriel.Close() }()

	ctx := context.Background()
	conn, err := pgx.Connect(ctx, oriel.URL())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()

	rows, _ := conn.Query(ctx, "SELECT sum(n) OVER (ORDER BY n / 2 GROUPS 1 PRECEDING) FROM generate_series(1, 5) n")
	fmt.Println(pgx.CollectRows(rows, pgx.RowTo[int64]))
	// Output: [1 6 6 14 14] <nil>
}

func TestOnlyCommittedDataSurvivesARestart(t *testing.T) {
	config := server.Config{DataDir: filepath.Join(t.TempDir(), "new")}
	session := func(use func(*pgx.Conn) error) {
		s, err := server.Start(config)
		if err != nil {
			t.Fatal(err)
		}
		conn, err := pgx.Connect(t.Context(), s.URL())
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{use(conn), s.Close()} {
			if err != nil {
				t.Error(err)
			}
		}
		_ = conn.Close(t.Context()) // The server has hung up.
	}
	session(func(conn *pgx.Conn) error {
		_, err := conn.Exec(t.Context(), "BEGIN; CREATE TABLE t AS SELECT 1 AS n; COMMIT; BEGIN; INSERT INTO t VALUES (10)")
		return err
	})
	var sum int
	session(func(conn *pgx.Conn) error { return conn.QueryRow(t.Context(), "SELECT sum(n) FROM t").Scan(&sum) })
	if sum != 1 {
		t.Errorf("the sum is %d, want 1", sum)
	}
}

func TestStartNamesItsObstacle(t *testing.T) {
	inUse := t.TempDir()
	first, err := server.Start(server.Config{DataDir: inUse})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = first.Close() }()
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, config := range map[string]server.Config{
		"address already in use":    {Listen: first.Addr().String()},
		"set ORIEL_PASSWORD":        {Listen: ":0"},
		"data directory " + inUse:   {DataDir: inUse},
		"not a directory":           {DataDir: filepath.Join(file, "below")},
		"TLS certificate":           {TLSCertFile: file},
		"memory limit must be at l": {MemoryLimit: 256},
	} {
		if _, err := server.Start(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
}
