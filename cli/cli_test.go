package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestDemoKeepsServing(t *testing.T) {
	passwordFile := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(passwordFile, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ORIEL_LISTEN", "127.0.0.1:0")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	reader, writer := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, []string{"--demo", "--password-file", passwordFile}, writer, t.Output())
		_ = writer.Close()
	}()
	var printed, url string
	for lines := bufio.NewScanner(reader); url == "" && lines.Scan(); {
		printed += strings.Join(strings.Fields(lines.Text()), " ") + "\n"
		_, url, _ = strings.Cut(lines.Text(), "psql ")
	}
	// This row is PostgreSQL's for the same tables and query.
	if !strings.Contains(printed, "999999 ECHO 2024-12-13 65 1189200\n") {
		t.Fatalf("the demo printed:\n%s", printed)
	}
	t.Setenv("PGPASSWORD", "secret")
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	var count int
	if err := conn.QueryRow(ctx, "SELECT count(*) FROM trades").Scan(&count); err != nil || count != 1_000_000 {
		t.Errorf("got %d rows, %v", count, err)
	}
	stop()
	if got := <-status; got != 0 {
		t.Errorf("the exit status is %d", got)
	}
}

func TestMessages(t *testing.T) {
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"--help", 0, "$ORIEL_MEMORY_LIMIT"},
		{"--version", 0, "oriel "},
		{"--memory-limit lots", 2, `"lots" is not a size`},
		{"--tls-cert cert.pem", 2, "--tls-key"},
		{"--password-file " + os.DevNull, 1, "is empty"},
		{"--listen :0", 1, "ORIEL_PASSWORD"},
	} {
		var out strings.Builder
		if status := run(t.Context(), strings.Fields(test.args), &out, &out); status != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("%s: got status %d and %q, want %d and %q", test.args, status, out.String(), test.status, test.want)
		}
	}
}

func TestByteSize(t *testing.T) {
	for text, want := range map[string]byteSize{"256MB": 256 << 20, "1.5GiB": 3 << 29, "64 kb": 64 << 10, "4096": 4096, "MB": 0, "-1GB": 0, "NaN": 0, "1GM": 0} {
		var got byteSize
		if err := got.UnmarshalText([]byte(text)); got != want || (err == nil) != (want > 0) {
			t.Errorf("%s: got %d, %v; want %d", text, got, err, want)
		}
	}
}
