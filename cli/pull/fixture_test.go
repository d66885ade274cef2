package pull

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

var sourceURL = flag.String("source", "",
	"the URL of a PostgreSQL 18 server with wal_level = logical that asks for no password, in place of a mock")

// secret is given as the source's password.
const secret = "s3cr3t"

// patience is how long the tables may take to become equal.
const patience = time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startServer(t *testing.T, config server.Config) *server.Server {
	s, err := server.Start(config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func open(t *testing.T, url string) *pgconn.PgConn {
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	rowsOf(t, conn, "SET TimeZone = 'UTC'")
	return conn
}

// tryRows returns the rows of the last of some statements, with | between the values.
func tryRows(conn *pgconn.PgConn, sql string) (rows []string, _ error) {
	results, err := conn.Exec(context.Background(), sql).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, err
	}
	for _, row := range results[len(results)-1].Rows {
		for i := range row {
			if row[i] == nil {
				row[i] = []byte("∅")
			}
		}
		rows = append(rows, string(bytes.Join(row, []byte("|"))))
	}
	return rows, nil
}

func rowsOf(t *testing.T, conn *pgconn.PgConn, sql string) []string {
	t.Helper()
	rows, err := tryRows(conn, sql)
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	return rows
}

// fixture is a source and a server.
type fixture struct {
	t *testing.T
	// mock is nil with a real source. connection names the source, with a password.
	mock       *mockSource
	connection string
	source     *pgconn.PgConn
	// name is that of the subscription, and is no other test's.
	name string

	config server.Config
	server *server.Server
	local  *pgconn.PgConn
	log    lockedText
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

var fixtures atomic.Int32

// shortTests are those that run under -short. Between them they start every goroutine of a follower.
var shortTests = []string{"TestFollowsChanges", "TestChoosesAndReplacesTables"}

func newFixture(t *testing.T, setup string) *fixture {
	if testing.Short() && !slices.Contains(shortTests, t.Name()) {
		t.Skip("two servers, and many waits")
	}
	t.Parallel()
	f := &fixture{t: t, name: fmt.Sprintf("pull_%d_%d", os.Getpid(), fixtures.Add(1))}
	if *sourceURL == "" {
		f.mock = startMock(t)
		f.connection = fmt.Sprintf("postgres://postgres:%s@%s/postgres?sslmode=disable", secret, f.mock.listener.Addr())
	} else {
		f.makeDatabase()
	}
	f.source = open(t, f.connection)
	rowsOf(t, f.source, setup)
	f.config = server.Config{
		DataDir: filepath.Join(t.TempDir(), "data"), MemoryLimit: 32 << 20, Metrics: "127.0.0.1:0",
		Logger: slog.New(slog.NewTextHandler(&f.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	t.Cleanup(func() {
		if logged := f.log.String(); strings.Contains(logged, secret) || strings.Contains(logged, "XX000") {
			t.Errorf("the log has the password, or an internal error:\n%s", logged)
		}
	})
	f.start()
	return f
}

func (f *fixture) makeDatabase() {
	admin := open(f.t, *sourceURL)
	rowsOf(f.t, admin, "CREATE DATABASE "+f.name)
	f.t.Cleanup(func() { // That drops its slot too, once no one reads that.
		f.eventually("the source's database can be dropped", func() (bool, any) {
			_, err := tryRows(admin, "DROP DATABASE "+f.name+" WITH (FORCE)")
			return err == nil, err
		})
	})
	address, err := url.Parse(*sourceURL)
	must(f.t, err)
	address.User, address.Path = url.UserPassword(address.User.Username(), secret), f.name
	f.connection = address.String()
}

func (f *fixture) needRealSource() {
	if f.mock != nil {
		f.t.Skip("needs -source")
	}
}

func (f *fixture) start() {
	f.server = startServer(f.t, f.config)
	f.local = open(f.t, f.server.URL())
}

// pull runs the command, and returns all that it prints.
func (f *fixture) pull(c Command) (string, error) {
	c.Source, c.URL = f.connection, f.server.URL()
	c.Name = f.name
	var out lockedText
	err := c.Pull(f.t.Context(), &out, &out)
	return out.String(), err
}

func (f *fixture) follow() string {
	f.t.Helper()
	out, err := f.pull(Command{Follow: true})
	must(f.t, err)
	return out
}

// expand replaces $name and $connection.
func (f *fixture) expand(sql string) string {
	return strings.NewReplacer("$name", f.name, "$connection", "'"+f.connection+"'").Replace(sql)
}

// change runs transactions on the source.
func (f *fixture) change(transactions ...string) {
	f.t.Helper()
	for _, sql := range transactions {
		if f.mock != nil {
			f.mock.commit(f.expand(sql))
		} else {
			rowsOf(f.t, f.source, f.expand(sql))
		}
	}
}

// here runs statements on the server, one by one.
func (f *fixture) here(statements ...string) (last []string) {
	f.t.Helper()
	for _, sql := range statements {
		last = rowsOf(f.t, f.local, f.expand(sql))
	}
	return last
}

func (f *fixture) eventually(what string, check func() (ok bool, seen any)) {
	f.t.Helper()
	for start := time.Now(); ; time.Sleep(20*time.Millisecond + time.Since(start)/10) {
		ok, seen := check()
		if ok {
			return
		}
		if time.Since(start) > patience {
			f.t.Fatalf("%s: still %.1500v\n%s", what, fmt.Sprint(seen), f.log.String())
		}
	}
}

// await waits for a query on the server to give one row.
func (f *fixture) await(sql, want string) {
	f.t.Helper()
	f.eventually(sql, func() (bool, any) {
		got := f.here(sql)
		return slices.Equal(got, []string{want}), got
	})
}

// awaitEqual waits for tables to have the source's columns and rows.
func (f *fixture) awaitEqual(tables ...string) {
	f.t.Helper()
	for _, table := range tables {
		columns := rowsOf(f.t, f.source, fmt.Sprintf(`SELECT quote_ident(attname) FROM pg_attribute
			WHERE attrelid = $$%s$$::regclass AND attnum > 0 AND NOT attisdropped`, table))
		query := fmt.Sprintf("SELECT %s FROM %s", strings.Join(columns, ", "), table)
		want := slices.Sorted(slices.Values(rowsOf(f.t, f.source, query)))
		f.eventually(fmt.Sprintf("%s should be %.1500s", table, fmt.Sprint(want)), func() (bool, any) {
			got, err := tryRows(f.local, query)
			slices.Sort(got)
			return err == nil && slices.Equal(got, want), []any{err, got}
		})
	}
}

// copies returns how often the server has copied a table of the schema public.
func (f *fixture) copies(table string) int {
	return strings.Count(f.log.String(), `database=postgres table=public.`+table+"\n")
}

func (f *fixture) wantRows(conn *pgconn.PgConn, sql string, want ...string) {
	f.t.Helper()
	if got := rowsOf(f.t, conn, f.expand(sql)); !slices.Equal(got, want) {
		f.t.Errorf("%s:\n got %q\nwant %q", sql, got, want)
	}
}

// wantRefusals runs statements on the server, each of which must fail with an SQLSTATE.
func (f *fixture) wantRefusals(codes map[string]string) {
	f.t.Helper()
	for sql, code := range codes {
		if _, err := tryRows(f.local, f.expand(sql)); !strings.Contains(fmt.Sprint(err), "SQLSTATE "+code) {
			f.t.Errorf("%s: %v, want %s", sql, err, code)
		}
	}
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("there is no %q in: %v", part, got)
		}
	}
}
