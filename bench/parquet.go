package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// asParquet has DuckDB write a workload's table events as a file, with its default settings. It returns
// a setup that makes a view over that file, and lets the Oriel that is started next reach it.
func asParquet(ctx context.Context, setup, dir string) (_ string, err error) {
	duck, err := openDuckDB("", *threads)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, duck.Close()) }()
	path := strings.ReplaceAll(filepath.Join(dir, "events.parquet"), "'", "''")
	if err := duck.load(ctx, setup); err != nil {
		return "", err
	}
	if err := duck.execute(ctx, fmt.Sprintf("COPY events TO '%s' (FORMAT parquet)", path)); err != nil {
		return "", err
	}
	return fmt.Sprintf("CREATE VIEW events AS SELECT * FROM read_parquet('%s')", path), os.Setenv("ORIEL_FILES", dir)
}
