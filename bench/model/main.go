// Command model predicts how a workload scales on more cores than the machine has. It runs each
// query under oriel.model_cores, which internal/sched describes. Run it from bench/:
//
//	go run ./model workload.sql
//	go run ./model -url postgres://postgres@127.0.0.1:5454/tpcds queries/*.sql
//
// With -url, each file is one query for a server that has its data already.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var (
	rows = flag.Int("rows", 10_000_000, "rows in the table")
	runs = flag.Int("runs", 3, "warm runs of each query, after the first; their median counts")
	only = flag.String("only", "", "run only the queries whose names match this regular expression")
	keep = flag.Bool("kept", false, "store each query's rows in a table, and do not sum them")
	url  = flag.String("url", "", "URL of a running server, in place of one that is built and loaded")
)

// coreCounts starts with 1, to whose work the others are compared.
var coreCounts = []int{1, 16, 64}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "model:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *url != "" {
		var queries []workload.Query
		for _, path := range flag.Args() {
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			queries = append(queries, workload.Query{Name: filepath.Base(path), Text: string(text)})
		}
		return report(ctx, *url, queries)
	}
	w, err := workload.Read(cmp.Or(flag.Arg(0), "workload.sql"), *rows, *only)
	if err != nil {
		return err
	}
	_, err = peer.WithOriel(ctx, runtime.NumCPU(), "", func(conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, w.Setup); err != nil {
			return err
		}
		return report(ctx, conn.Config().ConnString(), w.Queries)
	})
	return err
}

// prediction is in milliseconds.
type prediction struct{ work, path float64 }

// session is a connection that notes what the model last reported.
type session struct {
	*pgconn.PgConn
	last prediction
}

var notice = regexp.MustCompile(`work ([\d.]+) ms, critical path ([\d.]+) ms`)

func (s *session) onNotice(_ *pgconn.PgConn, n *pgconn.Notice) {
	if parts := notice.FindStringSubmatch(n.Message); parts != nil {
		s.last.work, _ = strconv.ParseFloat(parts[1], 64)
		s.last.path, _ = strconv.ParseFloat(parts[2], 64)
	}
}

func report(ctx context.Context, url string, queries []workload.Query) (err error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return err
	}
	s := new(session)
	config.OnNotice = s.onNotice
	s.PgConn, err = pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close(ctx)) }()

	fmt.Println("| query | one core, ms | 16: work / path | 16: one core / path | 64: work / path | 64: one core / path |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	columns := make([][]float64, 2*len(coreCounts[1:]))
	for _, q := range queries {
		var alone float64
		for i, cores := range coreCounts {
			p, err := s.predict(ctx, q.Text, cores)
			if err != nil {
				return fmt.Errorf("%s: %w", q.Name, err)
			}
			if i == 0 {
				alone = p.work
				fmt.Printf("| %s | %.0f |", q.Name, alone)
				continue
			}
			for n, ratio := range []float64{p.work / p.path, alone / p.path} {
				fmt.Printf(" %.1f |", ratio)
				columns[2*(i-1)+n] = append(columns[2*(i-1)+n], ratio)
			}
		}
		fmt.Println()
	}
	fmt.Print("| median | |")
	for _, ratios := range columns {
		fmt.Printf(" %.1f |", workload.Median(ratios))
	}
	fmt.Println()
	return nil
}

func (s *session) predict(ctx context.Context, query string, cores int) (prediction, error) {
	cleanUp := "RESET oriel.model_cores"
	if *keep {
		_, rows, err := workload.Unfold(query)
		if err != nil {
			return prediction{}, err
		}
		query = "CREATE TABLE kept AS " + rows
		cleanUp += "; DROP TABLE kept"
	}
	var works, paths []float64
	for range 1 + *runs {
		s.last = prediction{}
		for _, statement := range []string{fmt.Sprint("SET oriel.model_cores = ", cores), query, cleanUp} {
			if err := s.Exec(ctx, statement).Close(); err != nil {
				return prediction{}, err
			}
		}
		if s.last.path == 0 {
			return prediction{}, errors.New("the server reported no model")
		}
		works, paths = append(works, s.last.work), append(paths, s.last.path)
	}
	warm := min(1, *runs)
	return prediction{workload.Median(works[warm:]), workload.Median(paths[warm:])}, nil
}
