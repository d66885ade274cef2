package regress

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/orieldb/oriel/server"
)

var serverURL = flag.String("url", "", "run the cases on this server, in place of one in the process")

func TestRegress(t *testing.T) {
	url := *serverURL
	if url == "" {
		s, err := server.Start(server.Config{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		})
		url = s.URL()
	}
	for _, name := range schedule(t) {
		t.Run(name, func(t *testing.T) {
			client := psql{conn: connectToNewDatabase(t, url, "regress_"+name)}
			if err := client.run(t.Context(), read(t, "sql", name+".sql")); err != nil {
				t.Error(err)
			}
			expected := read(t, "expected", name+".out")
			if changes := diff.Diff("PostgreSQL", []byte(expected), "Oriel", []byte(client.out.String())); changes != nil {
				t.Errorf("%s", changes)
			}
		})
	}
}

func TestEveryCaseIsScheduled(t *testing.T) {
	files, err := filepath.Glob("sql/*.sql")
	if err != nil {
		t.Fatal(err)
	}
	scheduled := schedule(t)
	for _, file := range files {
		if !slices.Contains(scheduled, strings.TrimSuffix(filepath.Base(file), ".sql")) {
			t.Errorf("%s is not in the schedule", file)
		}
	}
}

func schedule(t *testing.T) (names []string) {
	for line := range strings.Lines(read(t, "schedule")) {
		if list, ok := strings.CutPrefix(line, "test:"); ok {
			names = append(names, strings.Fields(list)...)
		}
	}
	return names
}

func read(t *testing.T, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// connectToNewDatabase opens a session with the settings that pg_regress gives one.
func connectToNewDatabase(t *testing.T, url, database string) *pgconn.PgConn {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	connect := func(config *pgconn.Config) *pgconn.PgConn {
		conn, err := pgconn.ConnectConfig(t.Context(), config)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close(t.Context()) })
		return conn
	}
	admin := connect(config)
	for _, command := range []string{"DROP DATABASE IF EXISTS ", "CREATE DATABASE "} {
		if err := admin.Exec(t.Context(), command+pgx.Identifier{database}.Sanitize()).Close(); err != nil {
			t.Fatal(err)
		}
	}
	config = config.Copy()
	config.Database = database
	config.RuntimeParams = map[string]string{"timezone": "America/Los_Angeles", "datestyle": "Postgres, MDY", "intervalstyle": "postgres_verbose"}
	return connect(config)
}
