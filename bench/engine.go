package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/big"
	"regexp"
	"strconv"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
)

// engine runs a workload.
type engine interface {
	load(ctx context.Context, setup string) error
	answer(ctx context.Context, query string) (float64, error)
}

// wireEngine is a server that speaks PostgreSQL's protocol.
type wireEngine struct{ conn *pgx.Conn }

func (e wireEngine) load(ctx context.Context, setup string) error {
	_, err := e.conn.Exec(ctx, setup)
	return err
}

func (e wireEngine) answer(ctx context.Context, query string) (float64, error) {
	results, err := e.conn.PgConn().Exec(ctx, query).ReadAll()
	if err != nil {
		return 0, err
	}
	if len(results) != 1 || len(results[0].Rows) != 1 {
		return 0, fmt.Errorf("the query must yield one row")
	}
	return strconv.ParseFloat(string(results[0].Rows[0][0]), 64)
}

// duckEngine is DuckDB, in this process and in memory.
type duckEngine struct{ *sql.DB }

func openDuckDB(threads int) (duckEngine, error) {
	db, err := sql.Open("duckdb", fmt.Sprintf("?threads=%d", threads))
	return duckEngine{db}, err
}

// integerDivision finds the divisions of a setup that DuckDB spells //.
var integerDivision = regexp.MustCompile(`\b([hs]) / `)

func (e duckEngine) load(ctx context.Context, setup string) error {
	_, err := e.ExecContext(ctx, integerDivision.ReplaceAllString(setup, "$1 // "))
	return err
}

func (e duckEngine) answer(ctx context.Context, query string) (float64, error) {
	var value any
	if err := e.QueryRowContext(ctx, query).Scan(&value); err != nil {
		return 0, err
	}
	switch value := value.(type) {
	case float64:
		return value, nil
	case int64:
		return float64(value), nil
	case *big.Int:
		number, _ := value.Float64()
		return number, nil
	case duckdb.Decimal:
		return value.Float64(), nil
	}
	return 0, fmt.Errorf("the query must yield a number, not %T", value)
}
