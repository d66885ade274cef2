package engine

import (
	"context"
	"encoding/binary"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// What SQL can observe of a session is tested in regress, and through the protocol in pgwire.

// recorder is a client that keeps the first column of its results, and panics on the value 13.
type recorder struct {
	Client
	values []int64
}

func (*recorder) DescribeRows(Shape) error { return nil }
func (*recorder) Complete(string)          {}

func (*recorder) NewRowEncoder(Shape, *types.Env) func([]byte, *vector.Batch) ([]byte, error) {
	return func(dst []byte, rows *vector.Batch) ([]byte, error) {
		return binary.Append(dst, binary.BigEndian, rows.Columns[0].Ints)
	}
}

func (c *recorder) SendRows(_ context.Context, encoded []byte) error {
	for word := range slices.Chunk(encoded, 8) {
		value := int64(binary.BigEndian.Uint64(word))
		if value == 13 && len(encoded) == 8 {
			panic("unlucky")
		}
		c.values = append(c.values, value)
	}
	return nil
}

type fixture struct {
	*Session
	t      *testing.T
	client recorder
	logged strings.Builder
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t}
	e, err := Open(Config{
		DataDir: t.TempDir(), MemoryLimit: 32 << 20, Threads: 2, MaxConnections: 2,
		SlowQuery: time.Hour, Logger: slog.New(slog.NewTextHandler(&f.logged, nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	if f.Session, err = e.Connect(Login{User: Superuser, Database: "postgres"}, &f.client); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		f.Close()
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return f
}

// run wants a query to fail with a code, or to succeed if that is empty.
func (f *fixture) run(sql string, want pgerr.Code) {
	f.t.Helper()
	f.client.values = nil
	got, err := pgerr.Code(""), f.Query(sql)
	if err != nil {
		got = f.Fail(err).Code
	}
	if got != want {
		f.t.Fatalf("%.80s: got %q (%v), want %q", sql, got, err, want)
	}
}

func (f *fixture) wantValues(sql string, want ...int64) {
	f.t.Helper()
	if f.run(sql, ""); !slices.Equal(f.client.values, want) {
		f.t.Fatalf("%s: got %v, want %v", sql, f.client.values, want)
	}
}

func TestPanicEndsOneStatement(t *testing.T) {
	f := newFixture(t)
	f.run("CREATE TABLE t (n integer)", "")
	f.run("BEGIN; INSERT INTO t VALUES (1); SAVEPOINT a; INSERT INTO t VALUES (13) RETURNING n", pgerr.InternalError)
	f.wantValues("ROLLBACK TO a; COMMIT; TABLE t", 1)
	if !strings.Contains(f.logged.String(), "SendRows") {
		t.Errorf("the log lacks the stack:\n%s", &f.logged)
	}
}

func TestCursorsSpillAndGiveMemoryBack(t *testing.T) {
	f := newFixture(t)
	f.run("DECLARE kept SCROLL CURSOR WITH HOLD FOR SELECT * FROM generate_series(1, 1000000)", "")
	if f.portals["kept"].rows.(*storedRows).spilled == nil {
		t.Error("the cursor keeps all its rows in memory")
	}
	f.wantValues("FETCH LAST FROM kept; FETCH ABSOLUTE 4097 FROM kept; FETCH BACKWARD 2 FROM kept; FETCH ABSOLUTE 500000 FROM kept", 1000000, 4097, 4096, 4095, 500000)
	f.wantValues("BEGIN; DECLARE sorted CURSOR FOR SELECT * FROM generate_series(1, 200000) ORDER BY 1 DESC; FETCH sorted", 200000)
	f.run("ROLLBACK; CLOSE kept", "")
	if used := f.engine.memory.Used(); used != 0 {
		t.Errorf("%d bytes are still held", used)
	}
}

func TestStatementTooLongToParse(t *testing.T) {
	newFixture(t).run("SELECT 1"+strings.Repeat(", 1", 100_000), pgerr.OutOfMemory)
}

func TestSlowQueryLog(t *testing.T) {
	f := newFixture(t)
	f.run("SELECT 1 AS quick", "")
	f.run("SET log_min_duration_statement = 0; SELECT 1 AS \"two\nlines\"", "")
	if logged := f.logged.String(); strings.Contains(logged, "quick") || !strings.Contains(logged, `statement="SELECT 1 AS \"two\nlines\""`) {
		t.Errorf("the log is:\n%s", logged)
	}
}
