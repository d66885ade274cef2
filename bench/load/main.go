// Command load compares the CPU time in which oriel load, client and server together, and DuckDB turn
// a CSV file of the workload's table into a table on disk. Run it from bench/.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"time"

	_ "github.com/duckdb/duckdb-go/v2" // The driver registers itself.
	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var rows = flag.Int("rows", 2_800_000, "rows in the file; the default gives about 200 MB")

func main() {
	flag.Parse()
	dir, err := os.MkdirTemp("", "oriel-load-")
	if err == nil {
		err = errors.Join(run(dir), os.RemoveAll(dir))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(dir string) error {
	w, err := workload.Read("workload.sql", *rows, "")
	if err != nil {
		return err
	}
	file := filepath.Join(dir, "events.csv")
	// DuckDB spells the division of integers //.
	setup := regexp.MustCompile(`\b([hs]) / `).ReplaceAllString(w.Setup, "$1 // ")
	if err := inDuckDB("", setup, "COPY events TO '"+file+"'"); err != nil {
		return err
	}
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	start := cpu(syscall.RUSAGE_SELF)
	if err := inDuckDB(filepath.Join(dir, "events.duckdb"), "CREATE TABLE events AS FROM '"+file+"'"); err != nil {
		return err
	}
	theirs := cpu(syscall.RUSAGE_SELF) - start
	client, server, err := loadOriel(dir, file)
	if err != nil {
		return err
	}
	fmt.Printf("%d MB, CPU seconds: Oriel %.2f (client %.2f, server %.2f), DuckDB %.2f, ratio %.2f\n",
		info.Size()/1e6, client+server, client, server, theirs, (client+server)/theirs)
	return nil
}

// cpu returns the seconds of this process, or of its children that have ended.
func cpu(who int) float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // It fails only for a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func inDuckDB(path string, statements ...string) error {
	db, err := sql.Open("duckdb", path)
	if err != nil {
		return err
	}
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = db.Exec(statements[i])
	}
	return errors.Join(err, db.Close())
}

// loadOriel counts all of the server's life, from its start to its end.
func loadOriel(dir, file string) (client, server float64, err error) {
	if err := os.Setenv("TMPDIR", dir); err != nil {
		return 0, 0, err
	}
	ctx := context.Background()
	var loaded float64
	_, err = peer.WithOriel(ctx, runtime.NumCPU(), "", func(conn *pgx.Conn) error {
		program, err := filepath.Glob(filepath.Join(dir, "*", "oriel"))
		if err != nil {
			return err
		}
		start := cpu(syscall.RUSAGE_CHILDREN)
		output, err := exec.Command(program[0], "load", file, "--url", conn.Config().ConnString()).CombinedOutput()
		if err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
		loaded = cpu(syscall.RUSAGE_CHILDREN)
		client = loaded - start
		var count int
		if err := conn.QueryRow(ctx, "SELECT count(*) FROM events").Scan(&count); err != nil || count == *rows {
			return err
		}
		return fmt.Errorf("the table has %d rows", count)
	})
	return client, cpu(syscall.RUSAGE_CHILDREN) - loaded, err
}
