package pgwire_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/server"
)

const (
	othersActive = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND pid <> pg_backend_pid()"
	others       = "SELECT count(*) FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
)

func signalOthers(function string) string {
	return fmt.Sprintf("SELECT %s(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()", function)
}

func (c *rawClient) begin(sql string) {
	c.Send(&pgproto3.Query{String: sql})
	must(c.t, c.Flush())
}

func (c *rawClient) wantEnding(want string) {
	c.t.Helper()
	if got := c.exchange(); !strings.HasSuffix(got, want) {
		c.t.Fatalf("got %s, want it to end in %s", got[max(len(got)-200, 0):], want)
	}
}

func TestCancelRequest(t *testing.T) {
	s := start(t, server.Config{})
	observer := connect(t, s.URL())
	for _, version := range []string{"3.0", "3.2"} {
		conn := connect(t, s.URL()+"?max_protocol_version="+version)
		running := conn.Exec(t.Context(), endless)
		await(t, observer, othersActive, "1")

		wrongKey := make([]byte, len(conn.SecretKey()))
		dial(t, s.Addr().String()).exchange(&pgproto3.CancelRequest{ProcessID: conn.PID(), SecretKey: wrongKey})
		if value(t, observer, "SELECT pg_sleep(0.05); "+othersActive) != "1" {
			t.Fatal("a wrong key cancelled the statement")
		}
		must(t, conn.CancelRequest(t.Context()))
		wantCode(t, running.Close(), "57014")
		must(t, conn.CancelRequest(t.Context())) // With nothing running, it must leave no trace.
		value(t, conn, "SELECT count(*) FROM generate_series(1, 10000)")
	}
}

// Each kind of wait must end by each means.
func TestEverythingCanBeStopped(t *testing.T) {
	for name, sql := range map[string]string{
		"computing": endless,
		"sleeping":  "SELECT pg_sleep(1000)",
		"fetching":  "DECLARE c CURSOR FOR SELECT * FROM generate_series(1, 1000000000000); MOVE ALL IN c",
		"copying":   "COPY t FROM stdin",
		"locked":    "UPDATE t SET n = 3",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, server.Config{})
			observer := connect(t, s.URL())
			value(t, observer, "CREATE TABLE t AS SELECT 1 AS n")
			// The observer's row lock is what the update waits for.
			value(t, observer, "BEGIN; UPDATE t SET n = 2")
			waiting := func() *rawClient {
				c := login(t, s.Addr().String())
				c.begin(sql)
				await(t, observer, othersActive, "1")
				return c
			}
			leave := func(c *rawClient) {
				must(t, c.socket.Close())
				await(t, observer, others, "0")
			}

			c := waiting()
			value(t, observer, "SELECT pg_sleep(0.05); "+signalOthers("pg_cancel_backend"))
			c.wantEnding("ERROR 57014, Ready I")
			c.begin("SET statement_timeout = 50; " + sql)
			c.wantEnding("ERROR 57014, Ready I")
			leave(c)

			c = waiting()
			value(t, observer, signalOthers("pg_terminate_backend"))
			c.wantEnding("FATAL 57P01, closed")
			leave(c)

			leave(waiting())

			c = waiting()
			must(t, s.Close())
			if name != "locked" { // That one may finish, as the lock's holder is ended too.
				c.wantEnding("FATAL 57P01, closed")
			}
		})
	}
}

func TestTimeouts(t *testing.T) {
	s := start(t, server.Config{})
	holder := connect(t, s.URL())
	value(t, holder, "CREATE TABLE t AS SELECT 1 AS n")
	value(t, holder, "BEGIN; UPDATE t SET n = 2")
	c := login(t, s.Addr().String())
	c.begin("SET lock_timeout = 20; DELETE FROM t")
	c.wantEnding("ERROR 55P03, Ready I")

	for sql, want := range map[string]string{
		"SET idle_session_timeout = 20":                       "FATAL 57P05, closed",
		"BEGIN; SET idle_in_transaction_session_timeout = 20": "FATAL 25P03, closed",
		"BEGIN; SET transaction_timeout = 200":                "FATAL 25P04, closed",
	} {
		c := login(t, s.Addr().String())
		c.exchange(&pgproto3.Query{String: sql})
		c.wantEnding(want)
	}
}

func TestClientThatStopsReading(t *testing.T) {
	s := start(t, server.Config{})
	observer := connect(t, s.URL())
	value(t, observer, "CREATE TABLE t AS SELECT 1 AS n")
	login(t, s.Addr().String()).begin("SELECT n, repeat('x', 1000) FROM t, generate_series(1, 1000000)")
	await(t, observer, othersActive, "1")
	value(t, observer, "SELECT pg_sleep(0.1); UPDATE t SET n = 2; DROP TABLE t")
	value(t, observer, signalOthers("pg_terminate_backend"))
	await(t, observer, others, "0")
}

func TestCancelFreesTheLocksOfAClientThatStopsReading(t *testing.T) {
	const flood = "SELECT repeat('x', 1000) FROM generate_series(1, 1000000)"
	s := start(t, server.Config{})
	observer := connect(t, s.URL())
	value(t, observer, "CREATE TABLE t AS SELECT 1 AS n; SET lock_timeout = '20s'")
	for _, sql := range []string{flood, "COPY (" + flood + ") TO stdout"} {
		c := login(t, s.Addr().String())
		c.exchange(&pgproto3.Query{String: "BEGIN; UPDATE t SET n = 2"})
		c.begin(sql)
		await(t, observer, othersActive, "1")
		value(t, observer, "SELECT pg_sleep(0.1); "+signalOthers("pg_cancel_backend")+"; UPDATE t SET n = 3")
		c.wantEnding("ERROR 57014, Ready E")
	}
}

func TestCopyCutShortLoadsNothing(t *testing.T) {
	s := start(t, server.Config{})
	observer := connect(t, s.URL())
	value(t, observer, "CREATE TABLE t (n integer)")
	c := login(t, s.Addr().String())
	c.begin("COPY t FROM stdin")
	c.Send(&pgproto3.CopyData{Data: []byte("1\n2\n")})
	must(t, c.Flush())
	await(t, observer, "SELECT bytes_processed FROM pg_stat_progress_copy", "4")
	must(t, c.socket.Close())
	await(t, observer, others, "0")
	if count := value(t, observer, "SELECT count(*) FROM t"); count != "0" {
		t.Fatalf("%s rows were loaded", count)
	}
}
