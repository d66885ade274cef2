package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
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

var throughput = regexp.MustCompile(`(?s)actually processed: (\d+).*tps = (\d+)`)

func (b *bench) measureLag() error {
	return b.connected(urlOf(b.postgres, sourceName), func(source *pgx.Conn) error {
		return b.connected(urlOf(b.oriel, copyName), func(target *pgx.Conn) error {
			var lags []float64
			_, rate, err := b.underPgbench(*seconds, func() (err error) {
				lags, err = b.timeMarks(source, target)
				return err
			})
			if err != nil {
				return err
			}
			fmt.Printf("\nBeside the follower, pgbench made %d transactions a second.\n", rate)
			fmt.Printf("The lag's median was %.2f s, in the last fifth %.2f s, and the most %.2f s.\n",
				workload.Median(lags), workload.Median(lags[len(lags)*4/5:]), slices.Max(lags))
			return b.timeCatchingUp(source, target)
		})
	})
}

// underPgbench does some work while pgbench runs, and returns its transactions: in all, and in a second.
func (b *bench) underPgbench(seconds int, work func() error) (total, rate int, err error) {
	var output bytes.Buffer
	pgbench := exec.CommandContext(b.ctx, "pgbench", "-n", "-M", "prepared",
		"-c", strconv.Itoa(*clients), "-T", strconv.Itoa(seconds), urlOf(b.postgres, sourceName))
	pgbench.Env = append(os.Environ(), "PGOPTIONS=-c synchronous_commit=off") // So that the disk does not hold it back.
	pgbench.Stdout, pgbench.Stderr = &output, &output
	if err := pgbench.Start(); err != nil {
		return 0, 0, err
	}
	err = errors.Join(work(), pgbench.Wait())
	figures := throughput.FindStringSubmatch(output.String())
	if err != nil || figures == nil {
		return 0, 0, errors.Join(err, errors.New("pgbench said: "+output.String()))
	}
	_, err = fmt.Sscan(figures[1]+" "+figures[2], &total, &rate)
	return total, rate, err
}

// timeCatchingUp shows whether the follower only keeps up because it takes its time away from pgbench.
func (b *bench) timeCatchingUp(source, target *pgx.Conn) error {
	if _, err := target.Exec(b.ctx, "ALTER SUBSCRIPTION "+copyName+" DISABLE"); err != nil {
		return err
	}
	total, rate, err := b.underPgbench(max(*seconds/3, 1), func() error { return nil })
	if err != nil {
		return err
	}
	if _, err := source.Exec(b.ctx, "TRUNCATE marks"); err != nil {
		return err
	}
	start := time.Now()
	_, err = target.Exec(b.ctx, "ALTER SUBSCRIPTION "+copyName+" ENABLE")
	for behind := true; behind && err == nil; time.Sleep(pollInterval) {
		err = target.QueryRow(b.ctx, "SELECT EXISTS (TABLE marks)").Scan(&behind)
	}
	if err == nil {
		fmt.Printf("By itself, pgbench made %d a second, and the follower then caught up at %.0f.\n",
			rate, float64(total)/time.Since(start).Seconds())
	}
	return err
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
