package pgwire_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/server"
)

// onEachServer runs a benchmark on Oriel and, with -peer, on PostgreSQL, over a table t.
func onEachServer(b *testing.B, rows int, run func(b *testing.B, conn *pgconn.PgConn)) {
	for _, target := range [][2]string{{"oriel", start(b, server.Config{}).Addr().String()}, {"postgres", *peer}} {
		if target[1] == "" {
			continue
		}
		conn := connect(b, "postgres://postgres@"+target[1]+"/postgres")
		value(b, conn, fmt.Sprintf(`SET temp_buffers = '512MB'; CREATE TEMP TABLE t AS
			SELECT id, id %% 7 AS part, (id %% 1000 * 0.25)::numeric(8, 2) AS price, id / 8::float8 AS ratio,
			       timestamp '2024-01-01' + id * interval '1 second' AS at, 'item ' || id %% 100 AS label
			FROM generate_series(1, %d) id`, rows))
		b.Run(target[0], func(b *testing.B) { run(b, conn) })
	}
}

func fetchRepeatedly(b *testing.B, conn *pgconn.PgConn, sql string, want int) {
	_, err := conn.Prepare(b.Context(), "", sql, nil)
	must(b, err)
	for b.Loop() {
		count, result := 0, conn.ExecPrepared(b.Context(), "", nil, nil, nil)
		for result.NextRow() {
			count++
		}
		if _, err := result.Close(); err != nil || count != want {
			b.Fatalf("got %d rows and %v, want %d", count, err, want)
		}
	}
}

func BenchmarkFetchTwoMillionRows(b *testing.B) {
	onEachServer(b, 2_000_000, func(b *testing.B, conn *pgconn.PgConn) {
		b.Run("six types", func(b *testing.B) { fetchRepeatedly(b, conn, "SELECT * FROM t", 2_000_000) })
		b.Run("two integers", func(b *testing.B) { fetchRepeatedly(b, conn, "SELECT id, part FROM t", 2_000_000) })
	})
}

func BenchmarkPreparedWindowOver100Rows(b *testing.B) {
	onEachServer(b, 100, func(b *testing.B, conn *pgconn.PgConn) {
		fetchRepeatedly(b, conn, "SELECT id, sum(price) OVER (PARTITION BY part ORDER BY id) FROM t", 100)
	})
}

func BenchmarkPreparedRoundTrip(b *testing.B) {
	onEachServer(b, 100, func(b *testing.B, conn *pgconn.PgConn) {
		fetchRepeatedly(b, conn, "SELECT label FROM t WHERE id = 7", 1)
	})
}
