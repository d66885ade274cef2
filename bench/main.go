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
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/orieldb/oriel/bench/internal/peer"
)

var (
	rows        = flag.Int("rows", 10_000_000, "rows in the table")
	threads     = flag.Int("threads", runtime.NumCPU(), "threads for every engine")
	runs        = flag.Int("runs", 3, "warm runs of each query, after the first; their median counts")
	only        = flag.String("only", "", "run only the queries whose names match this regular expression")
	memoryLimit = flag.String("memory-limit", "", "Oriel's --memory-limit")
	withDuckDB  = flag.Bool("duckdb", true, "compare with DuckDB")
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
	filter, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	w, err := readWorkload(path, *rows, filter)
	if err != nil {
		return err
	}
	server, err := peer.StartOriel(ctx, *threads, *memoryLimit)
	if err != nil {
		return err
	}
	defer func() {
		peak, stopErr := server.Stop()
		fmt.Printf("Oriel's peak resident memory: %d MB\n", peak>>20)
		err = errors.Join(err, stopErr)
	}()
	conn, err := server.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close(ctx)) }()
	contenders := []*contender{{engine: wireEngine{conn}, name: "Oriel"}}
	if *withDuckDB {
		duck, openErr := openDuckDB(*threads)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, duck.Close()) }()
		contenders = append(contenders, &contender{engine: duck, name: "DuckDB"})
	}
	if *postgresURL != "" {
		postgres, drop, connectErr := peer.ConnectPostgres(ctx, *postgresURL, *threads)
		if connectErr != nil {
			return connectErr
		}
		defer func() { err = errors.Join(err, drop()) }()
		w := wireEngine{postgres}
		if err := w.load(ctx, fmt.Sprintf("SET statement_timeout = %d", timeout.Milliseconds())); err != nil {
			return err
		}
		contenders = append(contenders, &contender{engine: w, name: "PostgreSQL", optional: true})
	}
	return compare(ctx, w, contenders)
}

func compare(ctx context.Context, w workload, contenders []*contender) error {
	for _, c := range contenders {
		start := time.Now()
		if err := c.load(ctx, w.setup); err != nil {
			return fmt.Errorf("setup on %s: %w", c.name, err)
		}
		fmt.Printf("%s made %d rows in %.1f s\n", c.name, *rows, time.Since(start).Seconds())
	}
	printHeader(contenders)
	var wrong error
	for i, q := range w.queries {
		for _, c := range contenders {
			t, err := c.measure(ctx, q)
			if err != nil && (!c.optional || ctx.Err() != nil) {
				return fmt.Errorf("%s on %s: %w", q.name, c.name, err)
			}
			c.timings = append(c.timings, t)
			if ours := contenders[0].timings[i].answer; err == nil && !agree(ours, t.answer) {
				wrong = errors.Join(wrong, fmt.Errorf("%s: Oriel answers %v and %s %v", q.name, ours, c.name, t.answer))
			}
		}
		printRow(q, i, contenders)
	}
	printSummary(contenders)
	if wrong == nil && *chartPath != "" && *withDuckDB {
		return os.WriteFile(*chartPath, chart(w.queries, speedUps(contenders[0], contenders[1])), 0o644)
	}
	return wrong
}

func (c *contender) measure(ctx context.Context, q query) (timing, error) {
	var t timing
	seconds := make([]float64, 1+max(*runs, 0))
	for i := range seconds {
		start := time.Now()
		answer, err := c.answer(ctx, q.text)
		if seconds[i] = time.Since(start).Seconds(); err == nil && i > 0 && !agree(answer, t.answer) {
			err = fmt.Errorf("the answer changed from %v to %v", t.answer, answer)
		}
		if err != nil {
			return timing{cold: math.NaN(), warm: math.NaN()}, err
		}
		t.answer = answer
	}
	t.cold, t.warm = seconds[0], median(seconds[min(1, len(seconds)-1):])
	return t, nil
}

// agree allows for floats that were summed in another order.
func agree(a, b float64) bool { return math.Abs(a-b) <= 1e-9*math.Abs(b) }

// median ignores NaNs.
func median(values []float64) float64 {
	values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
	if len(values) == 0 {
		return math.NaN()
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
