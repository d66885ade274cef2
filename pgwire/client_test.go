package pgwire_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"go.uber.org/goleak"

	"github.com/orieldb/oriel/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) }

// patience bounds what should take no time. It is long, so that a loaded machine passes.
const patience = 20 * time.Second

// endless is a query that only an interruption ends.
const endless = "SELECT count(*) FROM generate_series(1, 1000000000000)"

func start(t testing.TB, config server.Config) *server.Server {
	t.Helper()
	s, err := server.Start(config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t testing.TB, url string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// value runs statements, and returns the first value of the last result, if any.
func value(t testing.TB, conn *pgconn.PgConn, sql string) string {
	t.Helper()
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	must(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

// await repeats a query until it gives the wanted value.
func await(t testing.TB, conn *pgconn.PgConn, sql, want string) {
	t.Helper()
	for deadline := time.Now().Add(patience); value(t, conn, sql) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never gave %s", sql, want)
		}
	}
}

func wantCode(t testing.TB, err error, code string) {
	t.Helper()
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != code {
		t.Fatalf("got %v, want SQLSTATE %s", err, code)
	}
}

// rawClient exchanges single messages.
type rawClient struct {
	*pgproto3.Frontend
	t      testing.TB
	socket net.Conn
}

func dial(t testing.TB, address string) *rawClient {
	t.Helper()
	socket, err := net.Dial("tcp", address)
	must(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	must(t, socket.SetDeadline(time.Now().Add(patience)))
	return &rawClient{pgproto3.NewFrontend(socket, socket), t, socket}
}

func login(t testing.TB, address string) *rawClient {
	t.Helper()
	c := dial(t, address)
	c.exchange(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "postgres"}})
	return c
}

// exchange sends messages, and summarises the answers up to ReadyForQuery or the connection's end.
func (c *rawClient) exchange(messages ...pgproto3.FrontendMessage) string {
	c.t.Helper()
	for _, message := range messages {
		c.Send(message)
	}
	must(c.t, c.Flush())
	var answers []string
	for {
		message, err := c.Receive()
		if err != nil {
			return strings.Join(append(answers, "closed"), ", ")
		}
		answers = append(answers, summary(message))
		if _, ready := message.(*pgproto3.ReadyForQuery); ready {
			return strings.Join(answers, ", ")
		}
	}
}

func summary(message pgproto3.BackendMessage) string {
	switch m := message.(type) {
	case *pgproto3.DataRow:
		return fmt.Sprintf("%q", m.Values)
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.ErrorResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("Parameters", m.ParameterOIDs)
	case *pgproto3.ParameterStatus:
		return m.Name + "=" + m.Value
	case *pgproto3.NegotiateProtocolVersion:
		return fmt.Sprintf("Negotiate %x %v", m.NewestMinorProtocol, m.UnrecognizedOptions)
	case *pgproto3.BackendKeyData:
		return fmt.Sprint("Key ", len(m.SecretKey))
	case *pgproto3.ReadyForQuery:
		return "Ready " + string(m.TxStatus)
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
}
