package main

import (
	"context"
	"errors"
	"time"

	"github.com/orieldb/oriel/bench/internal/workload"
)

// A form is a way to use the rows of a query. It runs the query on an engine, and returns how long
// that took and a number by which answers are compared.
type form func(ctx context.Context, e engine, query string) (seconds, answer float64, err error)

var forms = map[string]form{"summed": summed, "kept": kept, "sent": sent}

// summed runs the query as it is written, which folds its rows into one number.
func summed(ctx context.Context, e engine, query string) (seconds, answer float64, err error) {
	start := time.Now()
	answer, err = e.answer(ctx, query)
	return time.Since(start).Seconds(), answer, err
}

// kept stores the rows in a new table, durably. Folding and dropping that table are not timed.
func kept(ctx context.Context, e engine, query string) (seconds, answer float64, err error) {
	fold, rows, err := workload.Unfold(query)
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if err := e.execute(ctx, "CREATE TABLE kept AS "+rows); err != nil {
		return 0, 0, err
	}
	seconds = time.Since(start).Seconds()
	answer, err = e.answer(ctx, fold+" FROM kept")
	return seconds, answer, errors.Join(err, e.execute(ctx, "DROP TABLE kept"))
}

// sent fetches every row through the engine's driver. The answer is their number.
func sent(ctx context.Context, e engine, query string) (seconds, answer float64, err error) {
	_, rows, err := workload.Unfold(query)
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	count, err := e.fetch(ctx, rows)
	return time.Since(start).Seconds(), float64(count), err
}
