// Command limit gives each query's distance from the least that it could take: the time of one pass
// over the stored columns that it names. Run it from bench/:
//
//	go run ./limit workload.sql
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"regexp"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var (
	rows    = flag.Int("rows", 10_000_000, "rows in the table")
	threads = flag.Int("threads", runtime.NumCPU(), "threads for the server")
	runs    = flag.Int("runs", 3, "warm runs of each query, after the first; their median counts")
)

func main() {
	flag.Parse()
	ctx := context.Background()
	w, err := workload.Read(cmp.Or(flag.Arg(0), "workload.sql"), *rows, "")
	if err == nil {
		_, err = peer.WithOriel(ctx, *threads, "", func(conn *pgx.Conn) error { return report(ctx, conn, w) })
	}
	if err != nil {
		log.Fatal(err)
	}
}

type column struct{ Table, Name string }

func report(ctx context.Context, conn *pgx.Conn, w workload.Workload) error {
	if _, err := conn.Exec(ctx, w.Setup); err != nil {
		return err
	}
	listing, _ := conn.Query(ctx, `SELECT table_name::text, column_name::text
		FROM information_schema.columns WHERE table_schema = 'public'`)
	columns, err := pgx.CollectRows(listing, pgx.RowToStructByPos[column])
	if err != nil {
		return err
	}
	fmt.Println("| query | seconds | one pass | distance |\n|---|--:|--:|--:|")
	var distances []float64
	for _, q := range w.Queries {
		var seconds [2]float64
		for i, text := range []string{q.Text, onePass(q.Text, columns)} {
			_, seconds[i], err = workload.Time(*runs, func() error { return conn.PgConn().Exec(ctx, text).Close() })
			if err != nil {
				return fmt.Errorf("%s: %w", q.Name, err)
			}
		}
		distances = append(distances, seconds[0]/seconds[1])
		fmt.Printf("| %s | %.3f | %.3f | %.1f |\n", q.Name, seconds[0], seconds[1], seconds[0]/seconds[1])
	}
	fmt.Printf("\nMedian distance: %.1f\n", workload.Median(distances))
	return nil
}

// onePass returns a query that decodes every value of the columns that another names, and only counts them.
func onePass(query string, columns []column) string {
	var counts []string
	for _, c := range columns {
		if regexp.MustCompile(`\b` + c.Name + `\b|SELECT \*`).MatchString(query) {
			counts = append(counts, "count("+c.Name+")")
		}
	}
	return "SELECT " + strings.Join(counts, ", ") + " FROM " + columns[0].Table
}
