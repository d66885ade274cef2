// Command pull times the first copy of oriel pull beside pg_dump | psql, and then measures how far a live copy lags
// while pgbench writes as fast as it can. Run it from bench/, with PostgreSQL's programs on the PATH:
//
//	go run ./pull -postgres postgres://postgres@127.0.0.1:5432/postgres
//
// That server needs wal_level = logical, and should sync its log as Oriel does. The benchmark works in databases of its own, and drops them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var (
	postgresURL = flag.String("postgres", "", "URL of a PostgreSQL server, for a superuser")
	rows        = flag.Int("rows", 2_000_000, "rows in the largest table of each source; a multiple of 100,000")
	runs        = flag.Int("runs", 3, "times that each copy is made; their median counts")
	seconds     = flag.Int("seconds", 20, "how long pgbench runs")
	clients     = flag.Int("clients", 8, "pgbench's clients")
)

// The benchmark's databases. The copy has the same name on both servers.
const (
	sourceName = "oriel_bench_source"
	copyName   = "oriel_bench_copy"
)

// bench has a connection to each server, which is not to one of the benchmark's databases.
type bench struct {
	ctx             context.Context
	postgres, oriel *pgx.Conn
	program         string
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	dir, err := os.MkdirTemp("", "oriel-pull-")
	if err == nil {
		err = errors.Join(run(ctx, dir), os.RemoveAll(dir))
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) error {
	if *postgresURL == "" {
		return errors.New("name a PostgreSQL server with -postgres")
	}
	postgres, err := pgx.Connect(ctx, *postgresURL)
	if err != nil {
		return err
	}
	if err := os.Setenv("TMPDIR", dir); err != nil {
		return err
	}
	_, err = peer.WithOriel(ctx, runtime.NumCPU(), "", func(oriel *pgx.Conn) error {
		program, err := filepath.Glob(filepath.Join(dir, "*", "oriel"))
		if err != nil {
			return err
		}
		b := &bench{ctx: ctx, postgres: postgres, oriel: oriel, program: program[0]}
		return b.run()
	})
	return errors.Join(err, postgres.Close(ctx))
}

func (b *bench) run() error {
	w, err := workload.Read("workload.sql", *rows, "")
	if err != nil {
		return err
	}
	source := urlOf(b.postgres, sourceName)
	fmt.Println("| source | `pg_dump \\| psql` | `oriel pull` | ratio | with `--follow` | ratio |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	err = b.withDatabase(b.postgres, sourceName, func() error {
		err := b.command("psql", "-Xq", "-c", w.Setup, "-c", "ALTER TABLE events ADD PRIMARY KEY (id)", source)
		if err != nil {
			return err
		}
		return b.compareCopies("the workload's table", "events")
	})
	if err != nil {
		return err
	}
	return b.withDatabase(b.postgres, sourceName, func() error {
		if err := b.command("pgbench", "-iq", "-s", strconv.Itoa(*rows/100_000), source); err != nil {
			return err
		}
		if err := b.command("psql", "-Xq", "-c", prepareForLag, source); err != nil {
			return err
		}
		if err := b.compareCopies("pgbench's tables", "pgbench_accounts"); err != nil {
			return err
		}
		_, err := b.following(b.measureLag)
		return err
	})
}

// compareCopies prints a row of the table. Each copy must have all rows of the largest table.
func (b *bench) compareCopies(name, largest string) error {
	source := urlOf(b.postgres, sourceName)
	if err := b.command("psql", "-Xq", "-c", "VACUUM", "-c", "CHECKPOINT", source); err != nil {
		return err
	}
	check := func(server *pgx.Conn) error {
		return b.connected(urlOf(server, copyName), func(conn *pgx.Conn) error {
			var count int
			err := conn.QueryRow(b.ctx, "SELECT count(*) FROM "+largest).Scan(&count)
			if err == nil && count != *rows {
				return fmt.Errorf("a copy of %s has %d rows", largest, count)
			}
			return err
		})
	}
	timed := func(server *pgx.Conn, times *[]float64, command ...string) error {
		return b.withDatabase(server, copyName, func() error {
			start := time.Now()
			if err := b.command(command...); err != nil {
				return err
			}
			*times = append(*times, time.Since(start).Seconds())
			return check(server)
		})
	}
	const pipe = `set -o pipefail; pg_dump "$1" | psql -Xq -v ON_ERROR_STOP=1 "$2"`
	var dumped, pulled, followed []float64
	for range *runs {
		if err := timed(b.postgres, &dumped, "bash", "-c", pipe, "", source, urlOf(b.postgres, copyName)); err != nil {
			return err
		}
		if err := timed(b.oriel, &pulled, b.program, "pull", source, "--url", urlOf(b.oriel, copyName)); err != nil {
			return err
		}
		took, err := b.following(func() error { return check(b.oriel) })
		if err != nil {
			return err
		}
		followed = append(followed, took.Seconds())
	}
	theirs := workload.Median(dumped)
	once, live := workload.Median(pulled), workload.Median(followed)
	fmt.Printf("| %s | %.2f | %.2f | %.1f | %.2f | %.1f |\n", name, theirs, once, theirs/once, live, theirs/live)
	return nil
}

// following does some work while Oriel has a live copy of the source, and returns how long the first copy took.
func (b *bench) following(work func() error) (took time.Duration, err error) {
	source, target := urlOf(b.postgres, sourceName), urlOf(b.oriel, copyName)
	err = b.withDatabase(b.oriel, copyName, func() error {
		start := time.Now()
		if err := b.command(b.program, "pull", source, "--follow", "--name", copyName, "--url", target); err != nil {
			return err
		}
		took = time.Since(start)
		err := work()
		// The slot must go even after an interruption, or the source would keep its log for good.
		unsubscribe := exec.Command("psql", "-Xq", "-c", "DROP SUBSCRIPTION "+copyName, target)
		unpublish := exec.Command("psql", "-Xq", "-c", "DROP PUBLICATION "+copyName, source)
		return errors.Join(err, unsubscribe.Run(), unpublish.Run())
	})
	return took, err
}

func (b *bench) withDatabase(server *pgx.Conn, name string, work func() error) error {
	if _, err := server.Exec(b.ctx, "CREATE DATABASE "+name); err != nil {
		return err
	}
	err := work()
	_, dropErr := server.Exec(context.WithoutCancel(b.ctx), "DROP DATABASE "+name+" WITH (FORCE)")
	return errors.Join(err, dropErr)
}

func (b *bench) connected(url string, work func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(b.ctx, url)
	if err != nil {
		return err
	}
	return errors.Join(work(conn), conn.Close(b.ctx))
}

func (b *bench) command(args ...string) error {
	output, err := exec.CommandContext(b.ctx, args[0], args[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", args[0], err, output)
	}
	return nil
}

// urlOf returns the URL of a database on the server of a connection.
func urlOf(server *pgx.Conn, database string) string {
	u, err := url.Parse(server.Config().ConnString())
	if err != nil {
		log.Fatal("-postgres must be a URL")
	}
	u.Path = "/" + database
	return u.String()
}
