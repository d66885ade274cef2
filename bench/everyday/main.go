// Command everyday compares Oriel with PostgreSQL on the work around window queries: loading,
// fetching, joining, and small prepared statements. Run it from bench/:
//
//	go run ./everyday -postgres URL
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"log"
	"runtime"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var (
	rows        = flag.Int("rows", 2_000_000, "rows in the table")
	threads     = flag.Int("threads", runtime.NumCPU(), "threads for both servers")
	runs        = flag.Int("runs", 3, "warm runs of each task; their median counts")
	postgresURL = flag.String("postgres", "", "URL of the PostgreSQL server, where a schema is made and dropped")
)

const (
	extras = `; CREATE TABLE users AS SELECT i AS usr, i % 50 AS cohort FROM generate_series(0, 99999) i;
		CREATE TABLE few AS SELECT * FROM events WHERE id <= 100; ALTER TABLE users ADD PRIMARY KEY (usr); ANALYZE events, users, few`
	running = `SELECT id, usr, ts, sum(qty) OVER (PARTITION BY usr ORDER BY ts) FROM events`
	joined  = `SELECT cohort, day, sum(sum(amount)) OVER (PARTITION BY cohort ORDER BY day)
		FROM events JOIN users USING (usr) GROUP BY cohort, day ORDER BY cohort, day`
	small = `SELECT id, sum(qty) OVER (PARTITION BY region ORDER BY ts) FROM few WHERE id > $1`
)

// task does its work on one server, and returns a checksum of what that server sent.
type task struct {
	name string
	run  func(ctx context.Context, conn *pgx.Conn) (uint32, error)
}

func fetch(ctx context.Context, conn *pgx.Conn, query string, args ...any) (sum uint32, err error) {
	result, _ := conn.Query(ctx, query, args...)
	for result.Next() {
		sum = crc32.Update(sum, crc32.IEEETable, result.RawValues()[len(result.RawValues())-1])
	}
	return sum, result.Err()
}

func tasks(csv []byte) []task {
	return []task{
		{"COPY FROM, as CSV", func(ctx context.Context, conn *pgx.Conn) (uint32, error) {
			if _, err := conn.Exec(ctx, "DROP TABLE IF EXISTS loaded; CREATE TABLE loaded AS SELECT * FROM few LIMIT 0"); err != nil {
				return 0, err
			}
			tag, err := conn.PgConn().CopyFrom(ctx, bytes.NewReader(csv), "COPY loaded FROM STDIN (FORMAT csv)")
			return uint32(tag.RowsAffected()), err
		}},
		{"SELECT window rows", func(ctx context.Context, conn *pgx.Conn) (uint32, error) {
			return fetch(ctx, conn, running, pgx.QueryExecModeSimpleProtocol)
		}},
		{"COPY window rows TO", func(ctx context.Context, conn *pgx.Conn) (uint32, error) {
			sum := crc32.NewIEEE()
			_, err := conn.PgConn().CopyTo(ctx, sum, "COPY ("+running+") TO STDOUT")
			return sum.Sum32(), err
		}},
		{"join and GROUP BY under a window", func(ctx context.Context, conn *pgx.Conn) (uint32, error) {
			return fetch(ctx, conn, joined)
		}},
		{"5,000 prepared windows of 100 rows", func(ctx context.Context, conn *pgx.Conn) (sum uint32, err error) {
			for i := 0; i < 5000 && err == nil; i++ {
				sum, err = fetch(ctx, conn, small, 0)
			}
			return sum, err
		}},
		{"5,000 prepared lookups by key", func(ctx context.Context, conn *pgx.Conn) (total uint32, err error) {
			for i := range 5000 {
				sum, err := fetch(ctx, conn, "SELECT cohort FROM users WHERE usr = $1", i*7919%100_000)
				if err != nil {
					return 0, err
				}
				total += sum
			}
			return total, nil
		}},
	}
}

func main() {
	flag.Parse()
	if *postgresURL == "" {
		log.Fatal("-postgres is required")
	}
	ctx := context.Background()
	_, err := peer.WithOriel(ctx, *threads, "", func(oriel *pgx.Conn) error {
		postgres, drop, err := peer.ConnectPostgres(ctx, *postgresURL, *threads)
		if err != nil {
			return err
		}
		return errors.Join(compare(ctx, [2]*pgx.Conn{oriel, postgres}), drop())
	})
	if err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, servers [2]*pgx.Conn) error {
	w, err := workload.Read("workload.sql", *rows, "")
	for i := 0; i < len(servers) && err == nil; i++ {
		_, err = servers[i].Exec(ctx, w.Setup+extras)
	}
	var csv bytes.Buffer
	if err == nil {
		_, err = servers[1].PgConn().CopyTo(ctx, &csv, "COPY events TO STDOUT (FORMAT csv)")
	}
	if err != nil {
		return err
	}
	fmt.Println("| task | Oriel | PostgreSQL | ratio |\n|---|--:|--:|--:|")
	for _, t := range tasks(csv.Bytes()) {
		var seconds [2]float64
		var sums [2]uint32
		for i, conn := range servers {
			if _, seconds[i], err = workload.Time(*runs, func() (err error) {
				sums[i], err = t.run(ctx, conn)
				return err
			}); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
		}
		if sums[0] != sums[1] {
			return fmt.Errorf("%s: the answers differ", t.name)
		}
		fmt.Printf("| %s | %.3f | %.3f | %.1f |\n", t.name, seconds[0], seconds[1], seconds[1]/seconds[0])
	}
	return nil
}
