// Command clustered times the workload's running sum on the plain table, and then on the same
// table clustered by the window's keys. Run it from bench/.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var (
	rows    = flag.Int("rows", 10_000_000, "rows in the table")
	threads = flag.Int("threads", runtime.NumCPU(), "threads for the server")
	runs    = flag.Int("runs", 5, "warm runs of each query; their median counts")
)

func main() {
	flag.Parse()
	ctx := context.Background()
	if _, err := peer.WithOriel(ctx, *threads, "", func(conn *pgx.Conn) error { return compare(ctx, conn) }); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, conn *pgx.Conn) error {
	w, err := workload.Read("workload.sql", *rows, "^running_sum$")
	if err != nil {
		return err
	}
	all := w.Queries[0].Text
	fmt.Println("| table | seconds | plain / this | answer |\n|---|--:|--:|--:|")
	var plain float64
	for i, step := range []struct{ name, change, query string }{
		{"plain", w.Setup, all},
		{"clustered", "CREATE INDEX by_user ON events (usr, ts); CLUSTER events USING by_user", all},
		{"clustered, 1% more rows inserted", "INSERT INTO events SELECT * FROM events WHERE id % 100 = 0", all},
		{"clustered, one user", "", strings.Replace(all, "FROM events", "FROM events WHERE usr = 4242", 1)},
	} {
		if _, err := conn.Exec(ctx, step.change); err != nil {
			return err
		}
		var answer string
		_, seconds, err := workload.Time(*runs, func() error { return conn.QueryRow(ctx, step.query).Scan(&answer) })
		if err != nil {
			return err
		}
		if i == 0 {
			plain = seconds
		}
		fmt.Printf("| %s | %.4f | %.1f | %s |\n", step.name, seconds, plain/seconds, answer)
	}
	return nil
}
