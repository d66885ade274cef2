package server_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

var formatOracle = flag.String("record-format", "",
	"URL of a PostgreSQL database that has run format-N.sql, from which to record format-N.out")

func TestFormat1(t *testing.T) { testFormat(t, "testdata/format-1") }
func TestFormat2(t *testing.T) { testFormat(t, "testdata/format-2") }

// The first start builds the indexes that format 1 only recorded, and REINDEX those on expressions.
func TestFormat1Indexes(t *testing.T) {
	url := testFormat(t, "testdata/format-1-indexes")
	if *formatOracle != "" {
		return
	}
	conn, err := pgconn.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	const used = "SELECT string_agg(indexrelname, ' ' ORDER BY indexrelname) FROM pg_stat_user_indexes WHERE idx_scan > 0"
	results, err := conn.Exec(t.Context(), used).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if got := string(results[0].Rows[0][0]); got != "by_double by_guest by_room" {
		t.Errorf("the indexes in use are %q", got)
	}
}

// testFormat opens a directory as a release left it when it was killed after running format-N.sql,
// with its last commits still in the log. An archive is never made again: if this fails, the change
// would strand users' data. It returns the URL of the database.
func testFormat(t *testing.T, name string) (url string) {
	url = *formatOracle
	if url == "" {
		archive, err := zip.OpenReader(name + ".zip")
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if err := errors.Join(os.CopyFS(dir, archive), archive.Close()); err != nil {
			t.Fatal(err)
		}
		s, err := server.Start(server.Config{DataDir: dir})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = s.Close() })
		url = strings.TrimSuffix(s.URL(), "postgres") + "kept"
	}
	got := transcript(t, url, name+"-checks.sql")
	if *formatOracle != "" {
		if err := os.WriteFile(name+".out", got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(name + ".out"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the answers are not those in %s.out (%v):\n%s", name, err, got)
	}
	return url
}

// transcript runs each line of a file, and returns it with its rows or its error.
func transcript(t *testing.T, url, path string) []byte {
	statements, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgconn.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	var out bytes.Buffer
	for statement := range strings.Lines(string(statements)) {
		out.WriteString(statement)
		results, err := conn.Exec(t.Context(), statement).ReadAll()
		if err != nil {
			fmt.Fprintf(&out, "  %v\n", err)
			continue
		}
		for _, row := range results[0].Rows {
			for i := range row {
				if row[i] == nil {
					row[i] = []byte("∅")
				}
			}
			fmt.Fprintf(&out, "  %s\n", bytes.Join(row, []byte("|")))
		}
	}
	return out.Bytes()
}
