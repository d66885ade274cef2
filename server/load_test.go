package server_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

var (
	loadDuration = flag.Duration("load", 2*time.Second, "how long TestMixedLoad runs")
	loadURL      = flag.String("load-url", "", "an empty database to put the load on, in place of a server in the process")
	loadRows     = flag.Int("load-rows", 20_000, "the rows under its large windows")
)

const loadClients = 64

// Every transaction keeps the sum of accounts at 0, and that of each batch of events too.
const loadSchema = `
	CREATE TABLE accounts (id integer PRIMARY KEY, balance bigint NOT NULL);
	INSERT INTO accounts SELECT id, 0 FROM generate_series(0, 99) id;
	CREATE TABLE events (batch bigint, amount integer);
	CREATE TABLE readings AS SELECT id, id::bigint * 7919 %% 1000 AS sensor FROM generate_series(1, %d) id`

type loadAction func(ctx context.Context, conn *pgx.Conn, client int) error

var loadActions = map[string]loadAction{
	"transfer": func(ctx context.Context, conn *pgx.Conn, _ int) error {
		first := rand.IntN(99)
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			for i, id := range []int{first, first + 1 + rand.IntN(99-first)} { // Locks in order cannot deadlock.
				if _, err := tx.Exec(ctx, "UPDATE accounts SET balance = balance + $1 WHERE id = $2", 7-14*i, id); err != nil {
					return err
				}
			}
			return nil
		})
	},
	"copy": func(ctx context.Context, conn *pgx.Conn, client int) error {
		if _, err := conn.Exec(ctx, "DELETE FROM events WHERE batch = $1", client); err != nil {
			return err
		}
		rows := strings.Repeat(fmt.Sprintf("%d\t1\n", client), 999) + fmt.Sprintf("%d\t-999\n", client)
		_, err := conn.PgConn().CopyFrom(ctx, strings.NewReader(rows), "COPY events FROM stdin")
		return err
	},
	"ddl": func(ctx context.Context, conn *pgx.Conn, client int) error {
		_, err := conn.Exec(ctx, fmt.Sprintf(`DROP TABLE IF EXISTS own%d; CREATE TABLE own%[1]d AS TABLE accounts;
			ALTER TABLE own%[1]d ADD PRIMARY KEY (id), ADD note text DEFAULT 'x'`, client))
		if err != nil {
			return err
		}
		return wantTrue(ctx, conn, fmt.Sprintf("SELECT sum(balance) = 0 AND count(note) = 100 FROM own%d", client))
	},
	"cancel": func(ctx context.Context, conn *pgx.Conn, _ int) error {
		_, err := conn.Exec(ctx, `SET LOCAL statement_timeout = 20;
			WITH spoiled AS (INSERT INTO events VALUES (-1, 1)) SELECT max(r) FROM (SELECT rank() OVER (ORDER BY a.id + b.id) r FROM readings a, readings b) pairs`)
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == "57014" {
			return nil
		}
		return fmt.Errorf("want a timeout, got: %w", err)
	},
	"window": func(ctx context.Context, conn *pgx.Conn, _ int) error {
		return wantTrue(ctx, conn, `SELECT bool_and(ahead = total - place + 1) AND count(*) = max(id) FROM (
			SELECT id, row_number() OVER w AS place, count(*) OVER (PARTITION BY sensor) AS total,
			       count(id) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS ahead
			FROM readings WINDOW w AS (PARTITION BY sensor ORDER BY id DESC)) framed`)
	},
	"audit": func(ctx context.Context, conn *pgx.Conn, _ int) error {
		return wantTrue(ctx, conn, `SELECT (SELECT sum(balance) = 0 AND count(*) = 100 FROM accounts)
			AND NOT EXISTS (SELECT FROM events GROUP BY batch HAVING sum(amount) <> 0 OR count(*) <> 1000)`)
	},
}

func wantTrue(ctx context.Context, conn *pgx.Conn, query string) error {
	var holds bool
	if err := conn.QueryRow(ctx, query).Scan(&holds); err != nil || holds {
		return err
	}
	return errors.New("the invariant does not hold")
}

// TestMixedLoad has a long form, during which to watch the memory of "oriel --memory-limit 512MB":
// -load 10m -load-rows 1000000 -load-url URL -timeout 15m -v.
func TestMixedLoad(t *testing.T) {
	url := *loadURL
	if url == "" {
		s, err := server.Start(server.Config{MemoryLimit: 512 << 20})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = s.Close() }()
		url = s.URL()
	}
	conns := make([]*pgx.Conn, loadClients)
	for i := range conns {
		var err error
		if conns[i], err = pgx.Connect(t.Context(), url); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := conns[0].Exec(t.Context(), fmt.Sprintf(loadSchema, *loadRows)); err != nil {
		t.Fatal(err)
	}
	var done atomic.Int64
	var clients sync.WaitGroup
	end := time.Now().Add(*loadDuration)
	for client, conn := range conns {
		clients.Go(func() {
			for time.Now().Before(end) && !t.Failed() {
				for name, action := range loadActions {
					if err := action(t.Context(), conn, client); err != nil {
						t.Errorf("%s: %v", name, err)
					}
					done.Add(1)
				}
			}
		})
	}
	clients.Wait()
	t.Logf("%d actions", done.Load())
}
