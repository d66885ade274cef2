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

	_ "github.com/duckdb/duckdb-go/v2" // The driver registers itself.
	"github.com/jackc/pgx/v5"

	"github.com/orieldb/oriel/bench/internal/workload"
	"github.com/orieldb/oriel/server"
)

var rows = flag.Int("rows", 10_000_000, "rows in the table")

func main() {
	flag.Parse()
	w, err := workload.Read("workload.sql", *rows, "")
	if err != nil {
		log.Fatal(err)
	}
	ours, err := measure(loadOriel, w.Setup)
	if err != nil {
		log.Fatal(err)
	}
	theirs, err := measure(loadDuckDB, w.Setup)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Oriel %.1f MB, DuckDB %.1f MB, ratio %.2f\n", ours, theirs, ours/theirs)
}

// measure returns the megabytes that an engine leaves in a directory once it has been closed.
func measure(load func(dir, setup string) error, setup string) (megabytes float64, err error) {
	dir, err := os.MkdirTemp("", "oriel-bench-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := load(dir, setup); err != nil {
		return 0, err
	}
	err = filepath.Walk(dir, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && !file.IsDir() {
			megabytes += float64(file.Size()) / (1 << 20)
		}
		return err
	})
	return megabytes, err
}

func loadOriel(dir, setup string) error {
	s, err := server.Start(server.Config{DataDir: dir})
	if err != nil {
		return err
	}
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.URL())
	if err == nil {
		_, err = conn.Exec(ctx, setup)
		err = errors.Join(err, conn.Close(ctx))
	}
	return errors.Join(err, s.Close())
}

func loadDuckDB(dir, setup string) error {
	db, err := sql.Open("duckdb", filepath.Join(dir, "events.duckdb"))
	if err != nil {
		return err
	}
	// DuckDB spells the division of integers //.
	_, err = db.Exec(regexp.MustCompile(`\b([hs]) / `).ReplaceAllString(setup, "$1 // "))
	return errors.Join(err, db.Close())
}
