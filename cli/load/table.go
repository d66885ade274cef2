package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/cli/internal/client"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// table is the destination, on an open connection.
type table struct {
	conn     *pgconn.PgConn
	name     pgx.Identifier
	exists   bool
	existing []column
}

func connect(ctx context.Context, url string, name pgx.Identifier) (*table, error) {
	conn, err := client.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	t := &table{conn: conn, name: name}
	description, err := t.conn.Prepare(ctx, "", "SELECT * FROM "+name.Sanitize(), nil)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == string(pgerr.UndefinedTable) {
		return t, nil
	} else if err != nil {
		t.close(ctx)
		return nil, err
	}
	t.exists = true
	for _, field := range description.Fields {
		c := column{name: field.Name, sqlType: cmp.Or(types.ByOID(types.OID(field.DataTypeOID)), types.Unknown).Name}
		switch mod := types.Mod(field.TypeModifier); {
		case mod == types.NoMod:
		case c.sqlType == "numeric":
			_, scale := types.NumericMod(mod)
			c.scale, c.limited = int(scale), true
		case momentTypes[c.sqlType] != 0:
			c.scale, c.limited = int(mod), true
		}
		t.existing = append(t.existing, c)
	}
	return t, nil
}

// close rolls back whatever was not committed.
func (t *table) close(ctx context.Context) { _ = t.conn.Close(ctx) }

// match finds the existing column for one of the file's.
func (t *table) match(name string) (column, error) {
	for _, key := range []func(string) string{strings.Clone, columnName, simplified} {
		matches := slices.DeleteFunc(slices.Clone(t.existing), func(c column) bool { return key(c.name) != key(name) })
		if len(matches) == 1 && key(name) != "" {
			return matches[0], nil
		}
	}
	return column{}, fmt.Errorf("table %s has no column %q; add it, or name another table with --table",
		t.name.Sanitize(), name)
}

// load creates the table, if need be, and copies the rows, in one transaction.
func (t *table) load(ctx context.Context, src source) (rows int64, err error) {
	var names, definitions []string
	for _, c := range src.columns() {
		name := pgx.Identifier{c.name}.Sanitize()
		names, definitions = append(names, name), append(definitions, name+" "+c.sqlType)
	}
	begin := "BEGIN"
	if !t.exists {
		begin += fmt.Sprintf("; CREATE TABLE %s (%s)", t.name.Sanitize(), strings.Join(definitions, ", "))
	}
	if err := t.conn.Exec(ctx, begin).Close(); err != nil {
		return 0, err
	}
	r, w := io.Pipe()
	written := make(chan error)
	go func() {
		err := src.copyTo(w)
		w.CloseWithError(err)
		written <- err
	}()
	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN (%s)",
		t.name.Sanitize(), strings.Join(names, ", "), src.copyOptions())
	tag, err := t.conn.CopyFrom(ctx, r, statement)
	r.CloseWithError(io.ErrClosedPipe)
	if readErr := <-written; readErr != nil && !errors.Is(readErr, io.ErrClosedPipe) {
		return 0, readErr
	} else if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Where != "" {
		return 0, fmt.Errorf("%w\n%s (counting only rows of data)",
			err, strings.TrimSpace(failure.Detail+"\n"+failure.Where))
	} else if err != nil {
		return 0, err
	}
	return tag.RowsAffected(), t.conn.Exec(ctx, "COMMIT").Close()
}

// printable quotes a name if it could be mistaken, or could steer a terminal.
func printable(name string) string {
	if simplified(name) == name {
		return name
	}
	return strconv.Quote(name)
}

func (t *table) report(w io.Writer, src source, rows int64, notes []string) error {
	where := "the new table"
	if t.exists {
		where = "the table"
	}
	fmt.Fprintf(w, "Loaded %s into %s %s (%s).\n",
		count(rows, "row"), where, printable(t.name[len(t.name)-1]), src.describe())
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range src.columns() {
		fmt.Fprintln(aligned, strings.TrimSuffix("  "+printable(c.name)+"\t"+c.sqlType+"\t"+c.note, "\t"))
	}
	for _, note := range notes {
		fmt.Fprintf(aligned, "Note: %s.\n", note)
	}
	return aligned.Flush()
}
