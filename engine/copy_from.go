package engine

import (
	"errors"
	"io"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/copyformat"
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// loader is a COPY FROM under way.
type loader struct {
	*run
	// reader is nil for Parquet, which has no lines.
	reader   *copyformat.Reader
	inserter *dml.Inserter
	// filter is nil unless there is a WHERE.
	filter *eval.Program
	// defaults is nil unless the option DEFAULT is given.
	defaults *eval.Program
	lines    copyformat.Lines
	count    int64
}

func (r *run) copyFrom(table *plan.Table, ordinals []int, where *pg.Node, options *copyformat.Options) (int64, error) {
	if r.settings.ReadOnly() && !table.Temporary {
		return 0, errReadOnly("COPY FROM")
	}
	l, ctx := loader{run: r}, r.executor().Context()
	var err error
	l.filter, err = r.copyFilter(ctx, where, table, ordinals)
	if err != nil {
		return 0, err
	}
	if options.MarksDefaults {
		l.defaults, err = r.copyDefaults(ctx, table, ordinals)
		if err != nil {
			return 0, err
		}
	}
	l.inserter, err = r.data.NewInserter(ctx, table, ordinals)
	if err != nil {
		return 0, err
	}
	r.progress(func(p *pgcatalog.CopyProgress) { p.Command, p.Table = "COPY FROM", table.OID })
	if options.Format == copyformat.Parquet {
		err = l.loadParquet(table, ordinals, options)
	} else {
		err = l.loadRows(table, ordinals, options)
	}
	if violation, ok := errors.AsType[*dml.RowError](err); ok {
		return 0, violation.Err
	}
	if err == nil {
		err = r.data.Finish(ctx)
	}
	if errors.Is(err, catalog.ErrStale) { // Starting again would need the data again.
		return 0, pgerr.New(pgerr.SerializationFailure,
			"could not serialize access due to a concurrent change of a table's definition")
	}
	return l.count, err
}

func (r *run) copyFilter(ctx *eval.Context, where *pg.Node, table *plan.Table, ordinals []int) (*eval.Program, error) {
	if where == nil {
		return nil, nil
	}
	row := plan.RowOf(table)
	condition, err := r.planner.BindExpr(where, table, row, planner.CopyWhere)
	if err != nil {
		return nil, err
	}
	var copied []*plan.Column
	for _, ordinal := range ordinals {
		copied = append(copied, row[ordinal])
	}
	others := slices.DeleteFunc(row, func(c *plan.Column) bool { return slices.Contains(copied, c) })
	if plan.SetOf(others).ReadBy(condition) {
		return nil, pgerr.Unsupported("a WHERE of COPY that reads a column which is not copied")
	}
	return eval.CompileFilter(ctx, copied, condition), nil
}

// loadRows inserts the rows of data in one of PostgreSQL's formats.
func (l *loader) loadRows(table *plan.Table, ordinals []int, options *copyformat.Options) (err error) {
	layout := copyformat.Table{Name: table.Name}
	for _, ordinal := range ordinals {
		c := table.Columns[ordinal]
		layout.Columns = append(layout.Columns, copyformat.Column{
			Name: c.Name, Type: c.Type, Mod: c.Mod, HasDefault: c.Default != nil || c.Identity != 0,
		})
	}
	layout.Omitted = omittedFrom(table, layout.Columns)
	input := &countingReader{run: l.run}
	l.reader, err = copyformat.NewReader(input, options, layout, &l.env, l.query.Memory)
	if err != nil {
		return err
	}
	defer l.reader.Close()
	l.reader.Workers = l.query.Workers
	l.reader.Notify = func(notice *pgerr.Error) { l.session.notify(notice, Notice) }

	var done func()
	input.Reader, done, err = l.copyInput(options, len(ordinals))
	if err != nil {
		return err
	}
	defer done()
	err = l.load()
	if violation, ok := errors.AsType[*dml.RowError](err); ok {
		return l.lines.Locate(l.reader, violation.Err, violation.Row)
	}
	return err
}

func (l *loader) load() error {
	for {
		rows, err := l.reader.Next()
		if err == nil {
			err = l.query.Err()
		}
		switch {
		case err != nil:
			return err
		case rows == nil:
			return l.inserter.Close()
		}
		if err := l.add(rows); err != nil {
			return err
		}
	}
}

func (l *loader) add(rows *vector.Batch) error {
	rows, err := l.withDefaults(rows)
	if err != nil {
		return err
	}
	wanted := rows
	if l.filter == nil {
		for row := range rows.Rows {
			l.noteLine(row)
		}
	} else {
		selected, err := l.filter.Select(rows)
		if err != nil {
			return err
		}
		for _, row := range selected {
			l.noteLine(int(row))
		}
		wanted = new(vector.Batch)
		wanted.Gather(rows, selected)
	}
	l.count += int64(wanted.Rows)
	l.progress(func(p *pgcatalog.CopyProgress) {
		p.Rows = l.count
		p.Excluded += int64(rows.Rows - wanted.Rows)
	})
	return l.inserter.Insert(wanted)
}

func (l *loader) noteLine(row int) {
	if l.reader != nil {
		l.lines.Add(l.reader, row)
	}
}

// countingReader reports the bytes of a COPY FROM as they arrive.
type countingReader struct {
	io.Reader
	run *run
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.run.progress(func(p *pgcatalog.CopyProgress) { p.Bytes += int64(n) })
	return n, err
}
