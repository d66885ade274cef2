// Command bench runs a workload on Oriel, DuckDB and, if asked, PostgreSQL, checks that their
// answers agree, and prints how their speeds compare. Run it from its own directory:
//
//	go run . -rows 10000000 workload.sql
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var (
	rows        = flag.Int("rows", 10_000_000, "rows in the table")
	threads     = flag.Int("threads", runtime.NumCPU(), "threads for every engine")
	runs        = flag.Int("runs", 3, "warm runs of each query, after the first; their median counts")
	formName    = flag.String("form", "summed", "what is done with the rows: summed, kept in a table, or sent")
	fromParquet = flag.Bool("parquet", false, "query a Parquet file of the table events, and not the table")
	only        = flag.String("only", "", "run only the queries whose names match this regular expression")
	memoryLimit = flag.String("memory-limit", "", "Oriel's --memory-limit")
	withDuckDB  = flag.Bool("duckdb", true, "compare with DuckDB")
	oneWorker   = flag.Bool("one-worker", false, "compare with a session of the same server that has one worker")
	postgresURL = flag.String("postgres", "", "URL of a PostgreSQL server to compare with, in a schema that is dropped afterwards")
	timeout     = flag.Duration("timeout", 2*time.Minute, "time after which PostgreSQL gives up a query")
	chartPath   = flag.String("chart", "", "write a chart of the speed-ups over DuckDB to this SVG file")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, cmp.Or(flag.Arg(0), "workload.sql"))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// contender is an engine, and its timing of each query so far.
type contender struct {
	engine
	name string
	// optional says that the engine may refuse a query, or take too long.
	optional bool
	timings  []timing
}

// timing is the seconds that a query took. They are NaN if the engine could not run it.
type timing struct{ cold, warm, answer float64 }

func run(ctx context.Context, path string) (err error) {
	if forms[*formName] == nil {
		return fmt.Errorf("there is no form %q", *formName)
	}
	w, err := workload.Read(path, *rows, *only)
	if err != nil {
		return err
	}
	if *fromParquet {
		dir, dirErr := os.MkdirTemp("", "parquet-bench-")
		if dirErr != nil {
			return dirErr
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		if w.Setup, err = asParquet(ctx, w.Setup, dir); err != nil {
			return err
		}
	}
	peak, err := peer.WithOriel(ctx, *threads, *memoryLimit, func(conn *pgx.Conn) error { return openPeers(ctx, w, conn) })
	fmt.Printf("Oriel's peak resident memory: %d MB\n", peak>>20)
	return err
}

// openPeers compares Oriel with the engines that the flags ask for.
func openPeers(ctx context.Context, w workload.Workload, conn *pgx.Conn) (err error) {
	contenders := []*contender{{engine: wireEngine{conn}, name: "Oriel"}}
	if *withDuckDB {
		path := ""
		if *formName == "kept" {
			dir, dirErr := os.MkdirTemp("", "duckdb-bench-")
			if dirErr != nil {
				return dirErr
			}
			defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
			path = filepath.Join(dir, "bench.duckdb")
		}
		duck, openErr := openDuckDB(path, *threads)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, duck.Close()) }()
		contenders = append(contenders, &contender{engine: duck, name: "DuckDB"})
	}
	if *oneWorker {
		alone, connectErr := connectWithOneWorker(ctx, conn.Config())
		if connectErr != nil {
			return connectErr
		}
		defer func() { err = errors.Join(err, alone.conn.Close(ctx)) }()
		contenders = append(contenders, &contender{engine: alone, name: "one worker"})
	}
	if *postgresURL != "" {
		postgres, drop, connectErr := peer.ConnectPostgres(ctx, *postgresURL, *threads)
		if connectErr != nil {
			return connectErr
		}
		defer func() { err = errors.Join(err, drop()) }()
		if _, err := postgres.Exec(ctx, fmt.Sprintf("SET statement_timeout = %d", timeout.Milliseconds())); err != nil {
			return err
		}
		contenders = append(contenders, &contender{engine: wireEngine{postgres}, name: "PostgreSQL", optional: true})
	}
	return compare(ctx, w, contenders)
}

func compare(ctx context.Context, w workload.Workload, contenders []*contender) error {
	for _, c := range contenders {
		start := time.Now()
		if err := c.load(ctx, w.Setup); err != nil {
			return fmt.Errorf("setup on %s: %w", c.name, err)
		}
		fmt.Printf("%s made %d rows in %.1f s\n", c.name, *rows, time.Since(start).Seconds())
	}
	printHeader(contenders)
	var wrong error
	for i, q := range w.Queries {
		for _, c := range contenders {
			t, err := c.measure(ctx, q)
			if err != nil && (!c.optional || ctx.Err() != nil) {
				return fmt.Errorf("%s on %s: %w", q.Name, c.name, err)
			}
			c.timings = append(c.timings, t)
			if ours := contenders[0].timings[i].answer; err == nil && !agree(ours, t.answer) {
				wrong = errors.Join(wrong, fmt.Errorf("%s: Oriel answers %v and %s %v", q.Name, ours, c.name, t.answer))
			}
		}
		printRow(q, i, contenders)
	}
	printSummary(contenders)
	if wrong == nil && *chartPath != "" && *withDuckDB {
		return os.WriteFile(*chartPath, chart(w.Queries, speedUps(contenders[0], contenders[1])), 0o644)
	}
	return wrong
}

func (c *contender) measure(ctx context.Context, q workload.Query) (timing, error) {
	seconds, answer := make([]float64, 1+*runs), math.NaN()
	for i := range seconds {
		previous := answer
		var err error
		seconds[i], answer, err = forms[*formName](ctx, c.engine, q.Text)
		if err == nil && i > 0 && !agree(answer, previous) {
			err = fmt.Errorf("the answer changed from %v to %v", previous, answer)
		}
		if err != nil {
			return timing{math.NaN(), math.NaN(), math.NaN()}, err
		}
	}
	return timing{cold: seconds[0], warm: workload.Median(seconds[min(1, *runs):]), answer: answer}, nil
}

// agree allows for floats that were summed in another order.
func agree(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }
