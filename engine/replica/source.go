// Package replica copies tables from a PostgreSQL server, the source, and keeps them up to date through its
// logical replication. It is a part of the server, not an API.
//
// All tables of a subscription stand at one position in the source's log, which commits with their rows. Two
// things move that position, and each is one local transaction, so readers only ever see states that the source
// had:
//
//   - A batch of whole transactions from the stream of changes (apply.go).
//   - A jump to a snapshot of the source, for the first copy and whenever a table's columns have changed. The
//     tables that need it are copied from the snapshot, and the others are streamed up to it (align.go).
//
// The source is told of a position only once that has committed. So its slot is never ahead of the tables, unless
// someone else has moved it.
package replica

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	connectTimeout = 15 * time.Second
	// readBytes is the most that is read from a socket at once. The driver's own 8 kB take too many system calls.
	readBytes = 128 << 10
)

// sessionSetup makes the source print values exactly and names in full, and keeps it from cutting a long copy
// short or hiding rows. The limit on waits for locks breaks a circle that the source cannot see: DDL waits for
// one of our connections, and another of them waits behind the DDL.
const sessionSetup = `SET search_path = ''; SET standard_conforming_strings = on; SET DateStyle = ISO;
	SET IntervalStyle = postgres; SET extra_float_digits = 3; SET bytea_output = hex; SET TimeZone = 'UTC';
	SET row_security = off; SET lock_timeout = '20s';
	SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN
		('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout', 'idle_session_timeout')`

// Source is an ordinary connection to the source. It belongs to one goroutine.
type Source struct {
	config *pgx.ConnConfig
	conn   *pgx.Conn
	// snapshot is the name under which the open transaction has exported its snapshot, if there is one.
	snapshot string
}

func parseConnection(connection string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(connection)
	if err != nil { // Its text may quote the password.
		return nil, pgerr.New(pgerr.SyntaxError, "invalid connection string syntax")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, readBytes), w)
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "oriel"
	}
	return config, nil
}

// CheckConnection refuses a connection string that cannot be read.
func CheckConnection(connection string) error {
	_, err := parseConnection(connection)
	return err
}

var (
	passwordInURL     = regexp.MustCompile(`(?s)^(postgres(?:ql)?://[^:@]*):.*@`)
	passwordInQuery   = regexp.MustCompile(`([?&])(?:ssl)?password=[^&]*`)
	passwordAsKeyword = regexp.MustCompile(`(?s)\s*(?:ssl)?password\s*=\s*(?:'(?:\\.|[^'])*'|(?:\\.|\S)*)`)
)

// WithoutPassword returns a connection string as it may be shown.
func WithoutPassword(connection string) string {
	if !IsURL(connection) {
		return strings.TrimSpace(passwordAsKeyword.ReplaceAllString(connection, ""))
	}
	shown := passwordInURL.ReplaceAllString(passwordInQuery.ReplaceAllString(connection, "$1"), "$1@")
	return strings.TrimRight(strings.NewReplacer("?&", "?", "&&", "&").Replace(shown), "?&")
}

// IsURL tells the two forms of a connection string apart.
func IsURL(connection string) bool {
	return strings.HasPrefix(connection, "postgres://") || strings.HasPrefix(connection, "postgresql://")
}

// Connect opens a connection, given a URL or libpq's keywords.
func Connect(ctx context.Context, connection string) (*Source, error) {
	config, err := parseConnection(connection)
	if err != nil {
		return nil, err
	}
	return connect(ctx, config)
}

func connect(ctx context.Context, config *pgx.ConnConfig) (*Source, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, cannotConnect(err)
	}
	s := &Source{config: config, conn: conn}
	if err := s.Exec(ctx, sessionSetup); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// connectForReplication opens a second connection, which takes the commands of the replication protocol.
func (s *Source) connectForReplication(ctx context.Context) (*pgconn.PgConn, error) {
	config := s.config.Config.Copy()
	config.RuntimeParams["replication"] = "database"
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, cannotConnect(err)
	}
	// Making a slot waits for the source's running transactions, as if for locks.
	if err := conn.Exec(ctx, sessionSetup+"; SET lock_timeout = 0").Close(); err != nil {
		closeConn(conn)
		return nil, fromSource(err)
	}
	return conn, nil
}

// Close ends the connection, and its transaction.
func (s *Source) Close() { closeConn(s.conn.PgConn()) }

func closeConn(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // The socket is closed either way.
}

// Config returns the settings of the connection, with what the environment has added to them.
func (s *Source) Config() *pgconn.Config { return &s.config.Config }

// Exec runs statements on the source.
func (s *Source) Exec(ctx context.Context, sql string) error {
	return fromSource(s.conn.PgConn().Exec(ctx, sql).Close())
}

// Each runs a query on the source. For each row it sets the variables that into points to, and calls visit,
// unless that is nil.
func (s *Source) Each(ctx context.Context, sql string, args, into []any, visit func()) error {
	rows, _ := s.conn.Query(ctx, sql, args...) // The rows hold any error.
	_, err := pgx.ForEachRow(rows, into, func() error {
		if visit != nil {
			visit()
		}
		return nil
	})
	return fromSource(err)
}

// beginAt starts a transaction that sees one snapshot throughout: the one with the given name, or else a new one.
func (s *Source) beginAt(ctx context.Context, snapshot string) error {
	sql := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	if snapshot != "" {
		sql += "; SET TRANSACTION SNAPSHOT " + parser.QuoteLiteral(snapshot)
	}
	return s.Exec(ctx, sql)
}

// Freeze makes all that follows, copies included, see the source as it is now.
func (s *Source) Freeze(ctx context.Context) error { return s.freezeAt(ctx, "") }

func (s *Source) freezeAt(ctx context.Context, snapshot string) error {
	if err := s.beginAt(ctx, snapshot); err != nil {
		return err
	}
	return s.Each(ctx, "SELECT pg_export_snapshot()", nil, []any{&s.snapshot}, nil)
}

func (s *Source) thaw(ctx context.Context) error {
	s.snapshot = ""
	return s.Exec(ctx, "ROLLBACK")
}

func cannotConnect(err error) error {
	return pgerr.New(pgerr.ConnectionFailure, "could not connect to the source: %v", err)
}

// fromSource turns the failure of a connection, which may be nil, into an error of our own.
func fromSource(err error) error {
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return pgerr.New(pgerr.ConnectionFailure, "lost the connection to the source: %v", err)
	}
	converted := pgerr.New(pgerr.Code(failure.Code), "the source reports: %s", failure.Message)
	converted.Detail, converted.Hint = failure.Detail, failure.Hint
	return converted
}

// Qualify spells the name of an object in a schema.
func Qualify(schema, name string) string { return pgx.Identifier{schema, name}.Sanitize() }

// Quote spells a name. It always uses quotes, as the two servers may not have the same keywords.
func Quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = Quote(name)
	}
	return strings.Join(quoted, ", ")
}
