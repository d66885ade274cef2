package load

import (
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/server"
)

func TestLoadIntoServer(t *testing.T) {
	s, err := server.Start(server.Config{DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.Close() }()
	conn, err := pgx.Connect(t.Context(), s.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	load := func(content string) (string, error) {
		var report strings.Builder
		err := (&Command{Files: []string{saved(t, content)}, URL: s.URL()}).Load(t.Context(), nil, &report, io.Discard)
		return report.String(), err
	}

	report, err := load("ID;x\" int), y text) --\n1;1,50\n")
	const want = `Loaded 1 row into the new table sales_2024 (UTF-8, separated by ";", header on line 1).
  id                     bigint
  "x\" int), y text) --"  numeric  decimal comma
`
	if err != nil || strings.Join(strings.Fields(report), " ") != strings.Join(strings.Fields(want), " ") {
		t.Fatalf("got %v and the report\n%s", err, report)
	}
	if _, err := load("id\n2\n"); err != nil {
		t.Fatal(err)
	}
	if _, err := load("id\n3\n4.5\n"); err == nil || !strings.Contains(err.Error(), `column id: "4.5"`) {
		t.Errorf("a fraction for an integer column gave %v", err)
	}
	piped := Command{Files: []string{"-"}, URL: s.URL()}
	if err := piped.Load(t.Context(), strings.NewReader("n\n1\n"), io.Discard, io.Discard); err == nil ||
		!strings.Contains(err.Error(), "--table") {
		t.Errorf("standard input with no table gave %v", err)
	}
	var said strings.Builder
	piped.Table = "prices"
	if _, err := conn.Exec(t.Context(), "CREATE TABLE prices (price numeric(5,1))"); err != nil {
		t.Fatal(err)
	}
	if err := piped.Load(t.Context(), strings.NewReader("price\n1.5\n\n2.75\n"), &said, io.Discard); err != nil ||
		!strings.HasSuffix(said.String(), "rounded to 1 decimal\nNote: left out 1 blank row among the data.\n") {
		t.Errorf("got %v and the report\n%s", err, said.String())
	}
	piped.Table = "plain"
	var same bool
	err = piped.Load(t.Context(), strings.NewReader("n\ts\n1\t\"a\t\"\"b\\c\"\n\t\\.\n3\t\"\""), io.Discard, io.Discard)
	must(t, err, conn.QueryRow(t.Context(),
		`SELECT array_agg(s ORDER BY n) = ARRAY[E'a\t"b\\c', NULL, '\.'] FROM plain`).Scan(&same))
	if !same {
		t.Error("lines that were sent as they are gave other values")
	}
	var rows string
	if err := conn.QueryRow(t.Context(), `SELECT string_agg(concat(id, ':', "x"" int), y text) --"), ' ' ORDER BY id) FROM sales_2024`).Scan(&rows); err != nil || rows != "1:1.50 2:" {
		t.Errorf("the table holds %q, %v", rows, err)
	}
}
