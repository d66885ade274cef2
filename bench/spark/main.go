// Command spark times a workload on a Spark cluster: through Oriel, and as Spark's own SQL, over the same
// Parquet files. They are in a folder, as Spark by itself cannot read S3. Run it from bench/, with the
// environment that regress/spark/cluster has written:
//
//	go run ./spark -program ../oriel -dir /tmp/events workload.sql
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/workload"
	"github.com/orieldb/oriel/cluster/spark"
	"github.com/orieldb/oriel/server"
)

var (
	rows    = flag.Int("rows", 20_000_000, "rows in the table")
	only    = flag.String("only", "", "a pattern for the names of the queries")
	dir     = flag.String("dir", "", "an absolute path for the files, which are written unless they are there")
	program = flag.String("program", "", "the oriel program, built from this source")
	limit   = flag.Duration("limit", 5*time.Minute, "the time after which a query of Spark's is given up; 0 runs none")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	w, err := workload.Read(cmp.Or(flag.Arg(0), "workload.sql"), *rows, *only)
	if err != nil {
		return err
	}
	config := server.Spark{URL: os.Getenv("ORIEL_SPARK"), Token: os.Getenv("ORIEL_SPARK_TOKEN"), Program: *program}
	client, err := spark.New(spark.Config{URL: config.URL, Token: config.Token, Program: config.Program})
	if err != nil {
		return err
	}
	oriel, err := server.Start(server.Config{Files: []string{*dir}, Spark: config})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, oriel.Close(), client.Close()) }()
	conn, err := pgx.Connect(ctx, oriel.URL())
	if err != nil {
		return err
	}
	file := filepath.Join(*dir, fmt.Sprintf("events-%d.parquet", *rows))
	if err := prepare(ctx, conn, w, file); err != nil {
		return err
	}
	fmt.Println("| query | Oriel alone | Oriel on Spark | Spark SQL | share |\n|---|--:|--:|--:|--:|")
	var shares []float64
	for _, q := range w.Queries {
		alone, onSpark := timeOriel(ctx, conn, "off", q.Text), timeOriel(ctx, conn, "on", q.Text)
		if alone.err != nil || !onSpark.agrees(alone) {
			return fmt.Errorf("%s: %v on Spark, and %v alone", q.Name, onSpark, alone)
		}
		theirs := timeSpark(ctx, client, q.Text, file)
		verdict := "– | –"
		if theirs.agrees(alone) {
			shares = append(shares, onSpark.seconds/theirs.seconds)
			verdict = fmt.Sprintf("%.1f | %.2f", theirs.seconds, onSpark.seconds/theirs.seconds)
		} else if *limit > 0 {
			log.Printf("%s: Spark SQL gives %.200v", q.Name, fmt.Sprint(theirs))
		}
		fmt.Printf("| %s | %.1f | %.1f | %s |\n", q.Name, alone.seconds, onSpark.seconds, verdict)
	}
	fmt.Printf("\nMedian share: %.2f\n", workload.Median(shares))
	return nil
}

// prepare also runs a first job, which uploads the program.
func prepare(ctx context.Context, conn *pgx.Conn, w workload.Workload, file string) error {
	literal := "'" + strings.ReplaceAll(file, "'", "''") + "'"
	sql := "CREATE VIEW events AS SELECT * FROM read_parquet(" + literal + "); " +
		"SET oriel.spark = on; SELECT count(*) FROM events"
	if _, err := os.Stat(file); err != nil {
		sql = "COPY (" + strings.Replace(w.Setup, "CREATE TABLE events AS", "", 1) + ") TO " + literal + "; " + sql
	}
	return conn.PgConn().Exec(ctx, sql).Close()
}

type outcome struct {
	value   string
	seconds float64
	err     error
}

func (o outcome) agrees(other outcome) bool {
	x, errX := strconv.ParseFloat(o.value, 64)
	y, errY := strconv.ParseFloat(other.value, 64)
	return errors.Join(o.err, errX, errY) == nil && math.Abs(x-y) <= 1e-9*math.Abs(y)
}

func timeOriel(ctx context.Context, conn *pgx.Conn, mode, query string) outcome {
	start := time.Now()
	results, err := conn.PgConn().Exec(ctx, "SET oriel.spark = "+mode+"; "+query).ReadAll()
	if err != nil {
		return outcome{err: err}
	}
	return outcome{value: string(results[1].Rows[0][0]), seconds: time.Since(start).Seconds()}
}

// sparkDialect spells the workload's few constructs that Spark has in another form.
var sparkDialect = strings.NewReplacer("::float8", "::double", "qty IGNORE NULLS)", "qty) IGNORE NULLS")

func timeSpark(ctx context.Context, client *spark.Client, query, file string) outcome {
	ctx, cancel := context.WithTimeout(ctx, *limit)
	defer cancel()
	start := time.Now()
	values, err := client.Query(ctx, fmt.Sprintf(
		"WITH events AS (SELECT * FROM parquet.`%s`) SELECT string(v) FROM (%s) t(v)",
		strings.ReplaceAll(file, "`", "``"), sparkDialect.Replace(query)))
	return outcome{value: strings.Join(values, ""), seconds: time.Since(start).Seconds(), err: err}
}
