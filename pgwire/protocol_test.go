package pgwire_test

import (
	"encoding/binary"
	"errors"
	"flag"

	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	p "github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/server"
)

var peer = flag.String("peer", "", "host:port of a PostgreSQL that trusts the user postgres, to check the exchanges against and to time")

type step struct {
	send []p.FrontendMessage
	want string
}

func query(sql, want string) step { return step{[]p.FrontendMessage{&p.Query{String: sql}}, want} }

func synced(want string, messages ...p.FrontendMessage) step {
	return step{append(messages, &p.Sync{}), want}
}

func args(values ...string) (list [][]byte) {
	for _, value := range values {
		list = append(list, []byte(value))
	}
	return list
}

var createTable = query("CREATE TEMP TABLE t (n integer)", "CREATE TABLE, Ready I")

func countIs(n string) step {
	return query("SELECT count(*) FROM t", `RowDescription, ["`+n+`"], SELECT 1, Ready I`)
}

// The wanted answers are PostgreSQL 18's: -peer checks that.
var exchanges = map[string][]step{
	"empty": {
		query("-- nothing", "EmptyQueryResponse, Ready I"),
		synced("ParseComplete, BindComplete, NoData, EmptyQueryResponse, Ready I", &p.Parse{}, &p.Bind{}, &p.Describe{ObjectType: 'P'}, &p.Execute{}),
	},
	"a simple query is one transaction": {
		createTable,
		query("INSERT INTO t VALUES (1); COMMIT; INSERT INTO t VALUES (2); TABLE nope", "INSERT 0 1, NoticeResponse, COMMIT, INSERT 0 1, ERROR 42P01, Ready I"),
		countIs("1"),
		query("INSERT INTO t VALUES (3); BEGIN; TABLE nope; COMMIT", "INSERT 0 1, BEGIN, ERROR 42P01, Ready E"),
		query("COMMIT", "ROLLBACK, Ready I"),
		countIs("1"),
	},
	"an error skips to Sync and undoes the pipeline": {
		createTable,
		synced("ParseComplete, BindComplete, INSERT 0 1, ERROR 22P02, Ready I", &p.Parse{Query: "INSERT INTO t VALUES ($1)"},
			&p.Bind{Parameters: args("1")}, &p.Execute{}, &p.Bind{Parameters: args("x")}, &p.Execute{}, &p.Query{String: "SELECT 1"}),
		countIs("0"),
	},
	"a command that runs in no block commits at once": {
		createTable,
		synced("ParseComplete, BindComplete, CREATE INDEX, ERROR 42P01, Ready I",
			&p.Parse{Query: "CREATE INDEX CONCURRENTLY i ON t (n)"}, &p.Bind{}, &p.Execute{}, &p.Parse{Query: "TABLE nope"}),
		synced("ParseComplete, BindComplete, DROP INDEX, ParseComplete, BindComplete, VACUUM, Ready I",
			&p.Parse{Query: "DROP INDEX CONCURRENTLY i"}, &p.Bind{}, &p.Execute{}, &p.Parse{Query: "VACUUM t"}, &p.Bind{}, &p.Execute{}),
	},
	"names are cut to 63 bytes": {
		synced(`ParseComplete, BindComplete, ["1"], SELECT 1, Ready I`,
			&p.Parse{Name: strings.Repeat("n", 63) + "a", Query: "SELECT 1"},
			&p.Bind{PreparedStatement: strings.Repeat("n", 63) + "b", DestinationPortal: strings.Repeat("p", 64)},
			&p.Execute{Portal: strings.Repeat("p", 70)}),
		query("DEALLOCATE "+strings.Repeat("n", 63), "DEALLOCATE, Ready I"),
	},
	"parameters are inferred": {
		synced("ParseComplete, Parameters[20 25 21], RowDescription, Ready I",
			&p.Parse{Query: "SELECT count(*) OVER (ORDER BY 1 GROUPS $1 PRECEDING), $2", ParameterOIDs: []uint32{0, 0, 21}}, &p.Describe{ObjectType: 'S'}),
		synced("ERROR 08P01, Ready I", &p.Bind{Parameters: args("1")}),
		synced("ERROR 42601, Ready I", &p.Parse{Query: "SELECT 1; SELECT 2"}),
		synced("ERROR 26000, Ready I", &p.Bind{}),
	},
	"formats are by column": {
		synced(`ParseComplete, BindComplete, ["7" "\x00\x00\x00\a"], SELECT 1, Ready I`, &p.Parse{Query: "SELECT $1::integer, $1"},
			&p.Bind{ParameterFormatCodes: []int16{1}, Parameters: args("\x00\x00\x00\a"), ResultFormatCodes: []int16{0, 1}}, &p.Execute{}),
		synced("ERROR 08P01, Ready I", &p.Bind{Parameters: args("1"), ResultFormatCodes: []int16{0, 1, 0}}),
	},
	"a portal suspends": {
		query("BEGIN", "BEGIN, Ready T"),
		synced(`ParseComplete, BindComplete, ["1"], ["2"], PortalSuspended, Ready T`, &p.Parse{Query: "SELECT * FROM generate_series(1, 5)"},
			&p.Bind{DestinationPortal: "c"}, &p.Execute{Portal: "c", MaxRows: 2}),
		query("MOVE 2 IN c", "MOVE 2, Ready T"),
		synced(`["5"], PortalSuspended, SELECT 0, Ready T`, &p.Execute{Portal: "c", MaxRows: 1}, &p.Execute{Portal: "c", MaxRows: 1}),
		query("COMMIT", "COMMIT, Ready I"),
		synced("ERROR 34000, Ready I", &p.Execute{Portal: "c"}),
	},
	"a write runs once": {
		createTable,
		synced(`ParseComplete, BindComplete, ["1"], PortalSuspended, Ready I`, &p.Parse{Query: "INSERT INTO t VALUES (1), (2) RETURNING n"}, &p.Bind{}, &p.Execute{MaxRows: 1}),
		synced("ParseComplete, BindComplete, DELETE 2, ERROR 55000, Ready I", &p.Parse{Query: "DELETE FROM t"}, &p.Bind{}, &p.Execute{}, &p.Execute{}),
		countIs("2"),
	},
	"settings are reported": {
		query("BEGIN; SET application_name = a", "BEGIN, SET, application_name=a, Ready T"),
		query("ROLLBACK", "ROLLBACK, application_name=, Ready I"),
	},
	"encodings": {
		query("SELECT '\xe9'", "ERROR 22021, Ready I"),
		query("SET client_encoding = latin1", "SET, client_encoding=LATIN1, Ready I"),
		query("SELECT '\xe9', ascii('\xe9')", `RowDescription, ["\xe9" "233"], SELECT 1, Ready I`),
		query("SELECT chr(8364)", "RowDescription, ERROR 22P05, Ready I"),
		synced(`ParseComplete, BindComplete, ["\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x19\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01\xe9"], SELECT 1, Ready I`,
			&p.Parse{Query: "SELECT ARRAY[$1::text]"}, &p.Bind{ParameterFormatCodes: []int16{1}, Parameters: args("\xe9"), ResultFormatCodes: []int16{1}}, &p.Execute{}),
	},
	"copy": {
		createTable,
		{[]p.FrontendMessage{&p.Query{String: "COPY t FROM stdin"}, &p.CopyData{Data: []byte("1\n2")}, &p.Sync{}, &p.CopyData{Data: []byte("2\n")}, &p.CopyDone{}}, "CopyInResponse, COPY 2, Ready I"},
		{[]p.FrontendMessage{&p.Query{String: "COPY t FROM stdin"}, &p.CopyData{Data: []byte("3\n")}, &p.CopyFail{}}, "CopyInResponse, ERROR 57014, Ready I"},
		{[]p.FrontendMessage{&p.Query{String: "COPY t FROM stdin"}, &p.CopyData{Data: []byte("x\n")}, &p.CopyData{Data: []byte("4\n")}, &p.CopyDone{}}, "CopyInResponse, ERROR 22P02, Ready I"},
		query("COPY t TO stdout", "CopyOutResponse, CopyData, CopyData, CopyDone, COPY 2, Ready I"),
	},
}

func TestExchanges(t *testing.T) {
	address := *peer
	if address == "" {
		address = start(t, server.Config{}).Addr().String()
	}
	for name, steps := range exchanges {
		t.Run(name, func(t *testing.T) {
			c := login(t, address)
			for i, step := range steps {
				if got := c.exchange(step.send...); got != step.want {
					t.Fatalf("step %d:\n got %s\nwant %s", i+1, got, step.want)
				}
			}
		})
	}
}

func TestStartup(t *testing.T) {
	address := start(t, server.Config{}).Addr().String()
	for _, test := range []struct {
		version     uint32
		name, value string
		want        string
	}{
		{3 << 16, "options", `-c DateStyle=German --application-name=a\ b`, "Key 4, application_name=a b, client_encoding=UTF8, DateStyle=German, DMY"},
		{3<<16 | 2, "client_encoding", "'utf-8'", "AuthenticationOk, Key 32"},
		{3<<16 | 9, "database", "postgres", "Negotiate 30002 [], AuthenticationOk, Key 32"},
		{3 << 16, "_pq_.future", "1", "Negotiate 30000 [_pq_.future], AuthenticationOk, Key 4"},
		{4 << 16, "database", "postgres", "FATAL 0A000, closed"},
		{3 << 16, "database", "nope", "FATAL 3D000, closed"},
		{3 << 16, "nonsense", "1", "FATAL 42704, closed"},
		{3 << 16, "application_name", "caf\xe9", `application_name=caf\xe9`},
		{3 << 16, "replication", "f", "Ready I"},
		{3 << 16, "replication", "database", "FATAL 0A000, closed"},
		{3 << 16, "replication", "perhaps", "FATAL 22023, closed"},
		{3 << 16, "user", "", "FATAL 28000, closed"},
	} {
		parameters := map[string]string{"user": "postgres", test.name: test.value}
		if got := dial(t, address).exchange(&p.StartupMessage{ProtocolVersion: test.version, Parameters: parameters}); !strings.Contains(got, test.want) {
			t.Errorf("%x %s=%s: got %s, want %s", test.version, test.name, test.value, got, test.want)
		}
	}
}

func TestLimits(t *testing.T) {
	s := start(t, server.Config{MaxConnections: 3})
	claim := func(c *rawClient, prefix string, length uint32, want string) {
		t.Helper()
		_, err := c.socket.Write(binary.BigEndian.AppendUint32([]byte(prefix), length))
		must(t, err)
		if got := c.exchange(); got != want {
			t.Errorf("%q of length %d: got %s, want %s", prefix, length, got, want)
		}
	}
	address := s.Addr().String()
	claim(dial(t, address), "", 1<<20, "FATAL 08P01, closed")
	claim(login(t, address), "Q", 1<<30, "FATAL 54000, closed")
	claim(login(t, address), "Q", 3, "FATAL 08P01, closed")
	claim(login(t, address), "?", 4, "FATAL 08P01, closed")

	for range 3 {
		connect(t, s.URL())
	}
	_, err := pgconn.Connect(t.Context(), s.URL())
	wantCode(t, err, "53300")
}

// FuzzMessages sends any bytes after a login. The server must answer without an internal error,
// and end the connection when the client does. Fuzz with -fuzzminimizetime 0: a server's
// coverage varies from run to run, which stalls the minimizer.
func FuzzMessages(f *testing.F) {
	for _, steps := range exchanges {
		var stream []byte
		for _, step := range steps {
			for _, message := range step.send {
				stream, _ = message.Encode(stream)
			}
		}
		f.Add(stream)
	}
	address := start(f, server.Config{MemoryLimit: 256 << 20}).Addr().String()
	f.Fuzz(func(t *testing.T, stream []byte) {
		c := login(t, address)
		_, _ = c.socket.Write(stream) // The server may have hung up already.
		_ = c.socket.(*net.TCPConn).CloseWrite()
		for {
			message, err := c.Receive()
			if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
				t.Fatal("the server neither answers nor hangs up")
			} else if err != nil {
				return
			}
			if failure, ok := message.(*p.ErrorResponse); ok && failure.Code == "XX000" {
				t.Fatal(failure.Message)
			}
		}
	})
}
