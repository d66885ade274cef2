// Command clustered times the workload's running sum on the plain table, and then on the same
// table clustered by the window's keys. Run it from bench/.
package main

import (
	"cmp"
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
	runs    = flag.Int("runs", 21, "warm runs of each query; their median counts")
)

// step changes the table, and then times a query.
type step struct{ name, change, query string }

func main() {
	flag.Parse()
	w, err := workload.Read("workload.sql", *rows, "^running_sum$")
	if err != nil {
		log.Fatal(err)
	}
	ctx, all := context.Background(), w.Queries[0].Text
	var plain float64
	session := func(steps ...step) func(*pgx.Conn) error {
		return func(conn *pgx.Conn) error { return timeSteps(ctx, conn, steps, &plain) }
	}
	fmt.Println("| table | seconds | plain / this | answer |\n|---|--:|--:|--:|")
	_, err = peer.WithOriel(ctx, *threads, "",
		session(
			step{"plain", w.Setup, all},
			step{"clustered", "CREATE INDEX by_user ON events (usr, ts); CLUSTER events USING by_user", all},
			step{"clustered, 1% more rows inserted", "INSERT INTO events SELECT * FROM events WHERE id % 100 = 0", all}),
		session(
			step{"the same, after a restart", "", all},
			step{"the same, one user", "", strings.Replace(all, "FROM events", "FROM events WHERE usr = 4242", 1)}))
	if err != nil {
		log.Fatal(err)
	}
}

// timeSteps prints a line for each step. The first time of all is kept in plain, to compare with.
func timeSteps(ctx context.Context, conn *pgx.Conn, steps []step, plain *float64) error {
	for _, step := range steps {
		if _, err := conn.Exec(ctx, step.change); err != nil {
			return err
		}
		var answer string
		_, seconds, err := workload.Time(*runs, func() error { return conn.QueryRow(ctx, step.query).Scan(&answer) })
		if err != nil {
			return err
		}
		*plain = cmp.Or(*plain, seconds)
		fmt.Printf("| %s | %.4f | %.1f | %s |\n", step.name, seconds, *plain/seconds, answer)
	}
	return nil
}
