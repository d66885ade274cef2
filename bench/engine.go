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
	execute(ctx context.Context, statement string) error
	answer(ctx context.Context, query string) (float64, error)
	// fetch steps through all rows of a query, and counts them.
	fetch(ctx context.Context, query string) (int, error)
}

// wireEngine is a server that speaks PostgreSQL's protocol.
type wireEngine struct{ conn *pgx.Conn }

func (e wireEngine) load(ctx context.Context, setup string) error { return e.execute(ctx, setup) }

func (e wireEngine) execute(ctx context.Context, statement string) error {
	return e.conn.PgConn().Exec(ctx, statement).Close()
}

func (e wireEngine) fetch(ctx context.Context, query string) (count int, err error) {
	rows, err := e.conn.Query(ctx, query)
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		count++
	}
	return count, rows.Err()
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

// secondSession is a session of a server that has been given its data through another.
type secondSession struct{ wireEngine }

func (secondSession) load(context.Context, string) error { return nil }

func connectWithOneWorker(ctx context.Context, config *pgx.ConnConfig) (secondSession, error) {
	config.RuntimeParams["oriel.workers"] = "1"
	conn, err := pgx.ConnectConfig(ctx, config)
	return secondSession{wireEngine{conn}}, err
}

// duckEngine is DuckDB, in this process.
type duckEngine struct{ *sql.DB }

// openDuckDB opens a database in a file or, if path is empty, in memory.
func openDuckDB(path string, threads int) (duckEngine, error) {
	db, err := sql.Open("duckdb", fmt.Sprintf("%s?threads=%d", path, threads))
	return duckEngine{db}, err
}

// integerDivision finds the divisions of a setup that DuckDB spells //.
var integerDivision = regexp.MustCompile(`\b([hs]) / `)

func (e duckEngine) load(ctx context.Context, setup string) error {
	return e.execute(ctx, integerDivision.ReplaceAllString(setup, "$1 // "))
}

func (e duckEngine) execute(ctx context.Context, statement string) error {
	_, err := e.ExecContext(ctx, statement)
	return err
}

func (e duckEngine) fetch(ctx context.Context, query string) (count int, err error) {
	rows, err := e.QueryContext(ctx, query)
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		count++
	}
	return count, rows.Err()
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
