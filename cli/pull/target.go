package pull

import (
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/cli/internal/client"
	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/sql/pgerr"
)

// target is a connection to the Oriel server. It implements replica.Local.
type target struct {
	ctx  context.Context
	conn *pgconn.PgConn
}

func connect(ctx context.Context, url string) (*target, error) {
	conn, err := client.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	t := &target{ctx, conn}
	if err := t.Exec("SET statement_timeout = 0; SET IntervalStyle = postgres"); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// close rolls back whatever was not committed.
func (t *target) close() { _ = t.conn.Close(t.ctx) }

func (t *target) Exec(sql string) error { return fromTarget(t.conn.Exec(t.ctx, sql).Close()) }

// row returns the first row of a query, with NULL as an empty text, or nil if there is none.
func (t *target) row(sql string) (values []string, _ error) {
	results, err := t.conn.Exec(t.ctx, sql).ReadAll()
	if err != nil || len(results[0].Rows) == 0 {
		return nil, fromTarget(err)
	}
	for _, value := range results[0].Rows[0] {
		values = append(values, string(value))
	}
	return values, nil
}

func (t *target) Value(sql string) (string, error) {
	values, err := t.row(sql)
	if values == nil {
		return "", err
	}
	return values[0], nil
}

func (t *target) CopyFrom(sql string, rows io.Reader) error {
	_, err := t.conn.CopyFrom(t.ctx, rows, sql)
	return fromTarget(err)
}

func fromTarget(err error) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return &pgerr.Error{
			Code: pgerr.Code(failure.Code), Message: failure.Message,
			Detail: failure.Detail, Hint: failure.Hint, Where: failure.Where,
		}
	}
	return err
}

// explained adds the detail and the hint of a server's error to its text.
func explained(err error) error {
	if failure, ok := errors.AsType[*pgerr.Error](err); ok && err.Error() == failure.Error() {
		return errors.New(replica.Explain(failure))
	}
	return err
}
