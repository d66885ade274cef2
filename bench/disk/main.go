// Command disk compares the space that the workload's table takes in Oriel and in DuckDB.
// Run it from bench/.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	_ "github.com/duckdb/duckdb-go/v2" // The driver registers itself.
	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/peer"
	"github.com/orieldb/oriel/bench/internal/workload"
)

var rows = flag.Int("rows", 10_000_000, "rows in the table")

func main() {
	flag.Parse()
	w, err := workload.Read("workload.sql", *rows, "")
	if err != nil {
		log.Fatal(err)
	}
	theirs, err := measure(loadDuckDB, w.Setup)
	if err != nil {
		log.Fatal(err)
	}
	ours, err := measure(loadOriel, w.Setup)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Oriel %.1f MB, DuckDB %.1f MB, ratio %.2f\n", ours, theirs, ours/theirs)
}

// measure gives an engine a directory, and returns the megabytes that it reports.
func measure(load func(dir, setup string) (float64, error), setup string) (megabytes float64, err error) {
	dir, err := os.MkdirTemp("", "oriel-disk-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	return load(dir, setup)
}

func sizeOf(path string) (megabytes float64, err error) {
	err = filepath.Walk(path, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			megabytes += float64(file.Size()) / (1 << 20)
		}
		return err
	})
	return megabytes, err
}

// loadOriel measures the whole data directory, log included, while the server runs.
func loadOriel(dir, setup string) (megabytes float64, err error) {
	if err := os.Setenv("TMPDIR", dir); err != nil {
		return 0, err
	}
	ctx := context.Background()
	_, err = peer.WithOriel(ctx, runtime.NumCPU(), "", func(conn *pgx.Conn) error {
		data, err := filepath.Glob(filepath.Join(dir, "*", "data"))
		if err == nil {
			_, err = conn.Exec(ctx, setup)
		}
		if err == nil {
			megabytes, err = sizeOf(data[0])
		}
		return err
	})
	return megabytes, err
}

func loadDuckDB(dir, setup string) (megabytes float64, err error) {
	db, err := sql.Open("duckdb", filepath.Join(dir, "events.duckdb"))
	if err != nil {
		return 0, err
	}
	// DuckDB spells the division of integers //.
	_, err = db.Exec(regexp.MustCompile(`\b([hs]) / `).ReplaceAllString(setup, "$1 // "))
	if err := errors.Join(err, db.Close()); err != nil {
		return 0, err
	}
	return sizeOf(dir)
}
