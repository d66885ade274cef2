package pgwire_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"

	p "github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/pgwire"
	"github.com/orieldb/oriel/server"
)

// These tests, and TestLimits, hold the server to the table of limits in docs/operations.md.

// lower checks a limit against the manual, and lowers it until the test ends.
func lower[T comparable](t *testing.T, limit *T, documented, lowered T) {
	if *limit != documented {
		t.Fatalf("the limit is %v, and the manual says %v", *limit, documented)
	}
	*limit = lowered
	t.Cleanup(func() { *limit = documented })
}

var hello = &p.StartupMessage{ProtocolVersion: p.ProtocolVersion30, Parameters: map[string]string{"user": "postgres"}}

func TestSilentConnectionsAreClosed(t *testing.T) {
	lower(t, pgwire.AuthenticationTimeout, time.Minute, 50*time.Millisecond)
	began := time.Now()
	got := dial(t, start(t, server.Config{}).Addr().String()).exchange()
	if !strings.HasSuffix(got, "closed") || time.Since(began) >= patience {
		t.Errorf("got %s after %v", got, time.Since(began))
	}
}

func TestConnectionsThatHaveNotLoggedIn(t *testing.T) {
	address := start(t, server.Config{}).Addr().String()
	var last *rawClient
	for range 1024 {
		last = dial(t, address)
	}
	if got := dial(t, address).exchange(hello); got != "closed" {
		t.Errorf("connection 1,025 got %s", got)
	}
	if got := last.exchange(hello); !strings.HasSuffix(got, "Ready I") {
		t.Errorf("connection 1,024 got %s", got)
	}
}

func TestLongAuthenticationMessage(t *testing.T) {
	c := dial(t, start(t, server.Config{Password: "x"}).Addr().String())
	packet, err := hello.Encode(nil)
	must(t, err)
	_, err = c.socket.Write(binary.BigEndian.AppendUint32(append(packet, 'p'), 10_005))
	must(t, err)
	if got := c.exchange(); got != "AuthenticationSASL, FATAL 54000, closed" {
		t.Errorf("got %s", got)
	}
}

func TestLongResultRow(t *testing.T) {
	lower(t, pgwire.MaxRowBytes, 1<<30-1, 1000)
	conn := connect(t, start(t, server.Config{}).URL())
	value(t, conn, "SELECT repeat('x', 400), repeat('x', 400)")
	wantCode(t, conn.Exec(t.Context(), "SELECT repeat('x', 600), repeat('x', 600)").Close(), "54000")
}

func TestLimitsOfStatementsAndValues(t *testing.T) {
	conn := connect(t, start(t, server.Config{MemoryLimit: 256 << 20}).URL())
	nestedJSON := func(levels, kind string) string {
		return "SELECT (repeat('[', " + levels + ") || repeat(']', " + levels + "))::" + kind + " IS NULL"
	}
	for _, c := range []struct{ within, beyond, code string }{
		{"SELECT 1" + strings.Repeat("+1", 4990), "SELECT 1" + strings.Repeat("+1", 5001), "54001"},
		{"SELECT 1" + strings.Repeat(" ", 1<<20), "SELECT 1" + strings.Repeat(" ", 256<<20/120), "53200"},
		{"SELECT length(repeat('x', 1000000))", "SELECT repeat('x', 1 << 30)", "54000"},
		{"SELECT repeat('9', 131072)::numeric > 0", "SELECT repeat('9', 131073)::numeric", "22003"},
		{"SELECT 1e-16383 > 0", "SELECT 1e-16384", "22003"},
		{nestedJSON("10000", "json"), nestedJSON("10001", "json"), "54001"},
		{nestedJSON("10000", "jsonb"), nestedJSON("10001", "jsonb"), "54001"},
		{"SELECT ('$' || repeat('.a', 9990))::jsonpath IS NULL", "SELECT ('$' || repeat('.a', 10001))::jsonpath", "54001"},
	} {
		value(t, conn, c.within)
		wantCode(t, conn.Exec(t.Context(), c.beyond).Close(), c.code)
	}
	oids := make([]uint32, 65_535)
	for i := range oids {
		oids[i] = 23
	}
	_, err := conn.Prepare(t.Context(), "", "SELECT $65535", oids)
	must(t, err)
	_, err = conn.Prepare(t.Context(), "", "SELECT $65536", nil)
	wantCode(t, err, "42P02")
}
