package main

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/workload"
)

// Lag is measured from outside: it is the time from the commit of a mark on the source until a query on the copy
// sees that mark. As transactions arrive in order, the copy then has all of pgbench's earlier ones too.
const prepareForLag = `ALTER TABLE pgbench_history REPLICA IDENTITY FULL; CREATE TABLE marks (n int PRIMARY KEY)`

const (
	// markInterval has no common factor with the follower's rhythm, so that marks fall on all parts of it.
	markInterval = 137 * time.Millisecond
	pollInterval = 10 * time.Millisecond
)

var throughput = regexp.MustCompile(`tps = (\d+)`)

func (b *bench) measureLag() error {
	source := urlOf(b.postgres, sourceName)
	var output bytes.Buffer
	pgbench := exec.CommandContext(b.ctx, "pgbench", "-n", "-M", "prepared",
		"-c", strconv.Itoa(*clients), "-T", strconv.Itoa(*seconds), source)
	pgbench.Stdout, pgbench.Stderr = &output, &output
	if err := pgbench.Start(); err != nil {
		return err
	}
	var lags []float64
	err := b.connected(source, func(from *pgx.Conn) error {
		return b.connected(urlOf(b.oriel, copyName), func(to *pgx.Conn) (err error) {
			lags, err = b.timeMarks(from, to)
			return err
		})
	})
	if err := errors.Join(err, pgbench.Wait()); err != nil {
		return fmt.Errorf("%w\n%s", err, &output)
	}
	fmt.Printf("\npgbench made %s transactions a second. The lag's median was %.2f s, in the last fifth %.2f s, "+
		"and the most %.2f s.\n", throughput.FindSubmatch(output.Bytes())[1],
		workload.Median(lags), workload.Median(lags[len(lags)*4/5:]), slices.Max(lags))
	return nil
}

// timeMarks commits marks for as long as pgbench runs, whether or not the earlier ones have arrived, and returns
// the lag of each.
func (b *bench) timeMarks(source, target *pgx.Conn) (lags []float64, err error) {
	start := time.Now()
	total := int(time.Duration(*seconds) * time.Second / markInterval)
	var committed []time.Time
	for len(lags) < total {
		if n := len(committed); n < total && time.Since(start) > time.Duration(n)*markInterval {
			committed = append(committed, time.Now())
			if _, err := source.Exec(b.ctx, "INSERT INTO marks VALUES ($1)", n); err != nil {
				return nil, err
			}
		}
		var arrived int
		if err := target.QueryRow(b.ctx, "SELECT count(*) FROM marks").Scan(&arrived); err != nil {
			return nil, err
		}
		for _, at := range committed[len(lags):arrived] {
			lags = append(lags, time.Since(at).Seconds())
		}
		time.Sleep(pollInterval)
	}
	return lags, nil
}
