package pull

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/server"
)

// mockSource stands in for PostgreSQL where the tests are given none. It is a proxy before an Oriel server, which
// has the tables. It turns what that lacks into uses of the schema mock, and itself speaks the replication protocol.
// Its log is made by comparing the published tables before and after each transaction.
type mockSource struct {
	t        *testing.T
	backend  *server.Server
	listener net.Listener
	running  sync.WaitGroup

	// mu guards the rest, and makes a transaction and its entry in the log one step.
	mu    sync.Mutex
	admin *pgconn.PgConn
	// log has the messages of each transaction. Number i commits at commitOf(i).
	log [][][]byte
}

func commitOf(i int) uint64 { return uint64(100*i + 150) }

// end returns the position after the last transaction.
func (m *mockSource) end() uint64 { return commitOf(len(m.log)) - 50 }

const mockSchema = `CREATE SCHEMA mock;
	CREATE VIEW mock.relations AS SELECT c.oid, nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace;
	CREATE TABLE mock.published (pubname text, relid oid);
	CREATE TABLE mock.slots (slot_name text, database name, wal_status text, confirmed_flush_lsn text);
	CREATE VIEW mock.publication_tables AS SELECT pubname, nspname AS schemaname, relname AS tablename,
		array(SELECT attname FROM pg_attribute WHERE attrelid = relid AND attnum > 0) AS attnames, NULL::text AS rowfilter
		FROM mock.published JOIN mock.relations ON oid = relid;
	CREATE FUNCTION mock.drop_slot(name text) RETURNS void LANGUAGE plpgsql AS $$BEGIN
		DELETE FROM mock.slots WHERE slot_name = name;
		IF NOT found THEN RAISE undefined_object; END IF;
	END$$`

var (
	mockNames = strings.NewReplacer(
		"a.xmin::text", "0", "pg_publication_tables", "mock.publication_tables", "pg_publication ", "mock.published ",
		"pg_relation_filenode(to_regclass($1))", "(SELECT relfilenode FROM pg_class WHERE oid = to_regclass($1))",
		"pg_replication_slots", "mock.slots", "pg_drop_replication_slot", "mock.drop_slot",
		"pg_current_wal_lsn()", "'1/0'", "pg_last_wal_replay_lsn()", "NULL", "current_setting('wal_level')",
		"'logical'",
		"nspname !~ '^pg_'", "nspname !~ '^(pg_|mock)'")
	publish   = regexp.MustCompile(`^(?:CREATE|ALTER) PUBLICATION "?(\w+)"? (?:FOR|ADD) TABLE (.*?)( WITH .*)?(\x00?)$`)
	unpublish = regexp.MustCompile(`^DROP PUBLICATION "?(\w+)"?`)
	slotName  = regexp.MustCompile(`SLOT "(\w+)"(?: LOGICAL (\S+) \()?`)
)

func forMock(sql string) string {
	if parts := publish.FindStringSubmatch(sql); parts != nil {
		names := strings.NewReplacer("ONLY ", "", "'", "''").Replace(parts[2])
		return fmt.Sprintf("INSERT INTO mock.published SELECT '%s', name::regclass FROM string_to_table('%s', ', ') name%s",
			parts[1], names, parts[4])
	}
	return mockNames.Replace(unpublish.ReplaceAllString(sql, "DELETE FROM mock.published WHERE pubname = '$1'"))
}

func startMock(t *testing.T) *mockSource {
	m := &mockSource{t: t, backend: startServer(t, server.Config{})}
	m.admin = open(t, m.backend.URL())
	rowsOf(t, m.admin, mockSchema)
	var err error
	m.listener, err = net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	m.running.Go(func() {
		for {
			client, err := m.listener.Accept()
			if err != nil {
				return
			}
			m.running.Go(func() { m.serve(client) })
		}
	})
	t.Cleanup(func() {
		_ = m.listener.Close()
		m.running.Wait()
	})
	return m
}

func (m *mockSource) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	in := pgproto3.NewBackend(client, client)
	first, _ := in.ReceiveStartupMessage()
	startup, ok := first.(*pgproto3.StartupMessage)
	if !ok {
		return
	}
	if startup.Parameters["replication"] != "" {
		m.replicate(in)
		return
	}
	backend, err := net.Dial("tcp", m.backend.Addr().String())
	if err != nil {
		return
	}
	defer func() { _ = backend.Close() }()
	m.running.Go(func() { _, _ = io.Copy(client, backend) })
	out := pgproto3.NewFrontend(backend, backend)
	for message := first; err == nil; message, err = in.Receive() {
		switch message := message.(type) {
		case *pgproto3.Query:
			message.String = forMock(message.String)
		case *pgproto3.Parse:
			message.Query = forMock(message.Query)
		}
		out.Send(message)
		_ = out.Flush()
	}
}

// replicate serves a connection for replication.
func (m *mockSource) replicate(in *pgproto3.Backend) {
	in.Send(&pgproto3.AuthenticationOk{})
	for {
		in.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		_ = in.Flush()
		message, _ := in.Receive()
		query, ok := message.(*pgproto3.Query)
		if !ok {
			return
		}
		slot := slotName.FindStringSubmatch(query.String)
		switch {
		case strings.HasPrefix(query.String, "START_REPLICATION"):
			var from replica.LSN
			_ = from.Scan(slot[2])
			m.stream(in, slot[1], uint64(from))
			return
		case strings.HasPrefix(query.String, "CREATE_REPLICATION_SLOT"):
			holder, err := pgconn.Connect(context.Background(), m.backend.URL())
			if err != nil {
				return
			}
			defer func() { _ = holder.Close(context.Background()) }()
			in.Send(&pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, 4)})
			in.Send(&pgproto3.DataRow{Values: m.createSlot(holder, slot[1],
				strings.Contains(query.String, "TEMPORARY"))})
		}
		in.Send(&pgproto3.CommandComplete{})
	}
}

func (m *mockSource) createSlot(holder *pgconn.PgConn, name string, temporary bool) [][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := replica.LSN(m.end()).String()
	sql := "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()"
	if !temporary {
		sql = fmt.Sprintf("INSERT INTO mock.slots VALUES ('%s', 'postgres', 'reserved', '%s') RETURNING ''", name, at)
	}
	results, err := holder.Exec(context.Background(), sql).ReadAll()
	if err != nil {
		m.t.Error(err)
		return nil
	}
	return [][]byte{[]byte(name), []byte(at), results[len(results)-1].Rows[0][0], []byte("pgoutput")}
}

func (m *mockSource) stream(in *pgproto3.Backend, slot string, sent uint64) {
	in.Send(&pgproto3.CopyBothResponse{})
	m.running.Go(func() {
		for {
			message, _ := in.Receive()
			status, ok := message.(*pgproto3.CopyData)
			if !ok {
				return
			}
			sql := fmt.Sprintf("UPDATE mock.slots SET confirmed_flush_lsn = '%s' WHERE slot_name = '%s'",
				replica.LSN(binary.BigEndian.Uint64(status.Data[9:])), slot)
			m.mu.Lock()
			_ = m.admin.Exec(context.Background(), sql).Close()
			m.mu.Unlock()
		}
	})
	for ; in.Flush() == nil; time.Sleep(10 * time.Millisecond) {
		m.mu.Lock()
		for i, messages := range m.log {
			for j := 0; j < len(messages) && commitOf(i) >= sent; j++ {
				in.Send(&pgproto3.CopyData{Data: wire('w', commitOf(i), commitOf(i), sourceTime(), messages[j])})
			}
		}
		sent = m.end()
		m.mu.Unlock()
		in.Send(&pgproto3.CopyData{Data: wire('k', sent, sourceTime(), byte(0))})
	}
}

func sourceTime() int64 {
	return time.Since(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).Microseconds()
}

// wire joins the fields of a message.
func wire(kind byte, fields ...any) []byte {
	data := []byte{kind}
	for _, field := range fields {
		if text, ok := field.(string); ok {
			data = append(append(data, text...), 0)
		} else {
			data, _ = binary.Append(data, binary.BigEndian, field)
		}
	}
	return data
}

// mockTable is a published table at one moment.
type mockTable struct {
	oid  uint32
	name string
	// relation is its Relation message, and key the places of its replica identity.
	relation []byte
	key      []int
	full     bool
	rows     [][][]byte
}

func (m *mockSource) query(sql string) [][][]byte {
	results, err := m.admin.Exec(m.t.Context(), sql).ReadAll()
	must(m.t, err)
	return results[0].Rows
}

func (m *mockSource) readTables() (tables []*mockTable) {
	number := func(text []byte) (n int64) {
		_, _ = fmt.Sscan(string(text), &n)
		return n
	}
	for _, row := range m.query(`SELECT DISTINCT oid, relnamespace::regnamespace, relname, relreplident, oid::regclass
		FROM mock.published JOIN pg_class ON oid = relid ORDER BY 1`) {
		t := &mockTable{oid: uint32(number(row[0])), name: string(row[2]), full: row[3][0] == 'f'}
		columns := m.query(fmt.Sprintf(`SELECT attname, atttypid, atttypmod, EXISTS (SELECT FROM pg_constraint
			WHERE conrelid = attrelid AND contype = 'p' AND attnum = ANY (conkey))
			FROM pg_attribute WHERE attrelid = %d AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, t.oid))
		t.relation = wire('R', t.oid, string(row[1]), t.name, row[3][0], int16(len(columns)))
		for i, c := range columns {
			var flags byte
			if t.full || c[3][0] == 't' {
				t.key, flags = append(t.key, i), 1
			}
			t.relation = append(t.relation, wire(flags, string(c[0]), uint32(number(c[1])), int32(number(c[2])))...)
		}
		t.rows = m.query("TABLE " + string(row[4]))
		tables = append(tables, t)
	}
	return tables
}

// commit runs one transaction, whose statements are parted by "; ", and logs their changes.
func (m *mockSource) commit(sql string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := commitOf(len(m.log))
	messages := [][]byte{wire('B', at, sourceTime(), int32(1))}
	m.query("BEGIN")
	before := m.readTables()
	for statement := range strings.SplitSeq(sql, "; ") {
		statement = strings.TrimSpace(statement)
		m.query(forMock(statement))
		after := m.readTables()
		for _, t := range after {
			at := slices.IndexFunc(before, func(old *mockTable) bool { return old.oid == t.oid })
			var changes [][]byte
			switch {
			case statement == "TRUNCATE "+t.name:
				changes = [][]byte{wire('T', int32(1), byte(0), t.oid)}
			case at >= 0 && !strings.HasPrefix(statement, "ALTER"):
				changes = t.changesFrom(before[at].rows, strings.HasPrefix(statement, "UPDATE"))
			}
			if changes != nil {
				messages = append(append(messages, t.relation), changes...)
			}
		}
		before = after
	}
	m.query("COMMIT")
	m.log = append(m.log, append(messages, wire('C', byte(0), at, at+10, sourceTime())))
}

// changesFrom relies on an UPDATE to move its rows to the end, in their order.
func (t *mockTable) changesFrom(old [][][]byte, isUpdate bool) (changes [][]byte) {
	same := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
	added := slices.Clone(t.rows)
	var removed [][][]byte
	for _, row := range old {
		if at := slices.IndexFunc(added, func(now [][]byte) bool { return slices.EqualFunc(row, now, same) }); at >= 0 {
			added = slices.Delete(added, at, at+1)
		} else {
			removed = append(removed, row)
		}
	}
	for i, row := range removed {
		if !isUpdate {
			changes = append(changes, wire('D', t.oid, t.oldTuple(row)))
			continue
		}
		var key []byte
		if t.full || slices.ContainsFunc(t.key, func(at int) bool { return !same(row[at], added[i][at]) }) {
			key = t.oldTuple(row)
		}
		changes = append(changes, wire('U', t.oid, key, tuple('N', added[i], row)))
	}
	for i := 0; i < len(added) && !isUpdate; i++ {
		changes = append(changes, wire('I', t.oid, tuple('N', added[i], nil)))
	}
	return changes
}

func (t *mockTable) oldTuple(row [][]byte) []byte {
	if t.full {
		return tuple('O', row, nil)
	}
	key := make([][]byte, len(row))
	for _, at := range t.key {
		key[at] = row[at]
	}
	return tuple('K', key, nil)
}

// tuple leaves out the long values that are as in the old row, if there is one.
func tuple(kind byte, row, old [][]byte) []byte {
	data := wire(kind, int16(len(row)))
	for i, value := range row {
		switch {
		case value == nil:
			data = append(data, 'n')
		case old != nil && len(value) > 2000 && bytes.Equal(value, old[i]):
			data = append(data, 'u')
		default:
			data = append(data, wire('t', int32(len(value)), value)...)
		}
	}
	return data
}
