package engine

import (
	"io"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/copyformat"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// exporter runs the planned query of a COPY TO, writes its rows in one format, and counts them. It does not commit.
type exporter func(output filestore.Output) (int64, error)

// copyQuery runs COPY TO. table is nil unless the query was made to read it.
func (r *run) copyQuery(query *pg.Node, table *plan.Table, options *copyformat.Options) (int64, error) {
	if !isPlannable(query) {
		return 0, pgerr.Unsupported("COPY (SELECT INTO)")
	}
	if err := r.planQuery(r.statement.inner(query), query); err != nil {
		return 0, err
	}
	if !r.plan.ReturnsRows {
		return 0, pgerr.New(pgerr.FeatureNotSupported, "COPY query must have a RETURNING clause")
	}
	var export exporter
	var err error
	if options.Format == copyformat.Parquet {
		export, err = r.parquetExporter(options)
	} else {
		export, err = r.rowExporter(table, options)
	}
	if err != nil {
		return 0, err
	}
	output, err := r.copyOutput(options, len(r.plan.Columns))
	if err != nil {
		return 0, err
	}
	defer output.Discard()
	count, err := export(output)
	if err != nil {
		return 0, err
	}
	return count, output.Commit()
}

// rowExport is a COPY TO in one of PostgreSQL's formats.
type rowExport struct {
	*run
	writer *copyformat.Writer
	binary bool
	done   pgcatalog.CopyProgress
	out    io.WriteCloser
	// unsent goes out with the next row.
	unsent []byte
}

func (r *run) rowExporter(table *plan.Table, options *copyformat.Options) (_ exporter, err error) {
	e := &rowExport{run: r, binary: options.Format == copyformat.Binary}
	e.done.Command = "COPY TO"
	var layout copyformat.Table
	for _, c := range r.plan.Columns {
		layout.Columns = append(layout.Columns, copyformat.Column{Name: c.Name, Type: c.Of, Mod: c.Mod})
	}
	if table != nil {
		layout.Name, layout.Omitted = table.Name, omittedFrom(table, layout.Columns)
		e.done.Table = table.OID
	}
	e.writer, err = copyformat.NewWriter(options, layout, &r.env)
	return e.export, err
}

func (e *rowExport) export(output filestore.Output) (int64, error) {
	result, err := e.executePlan(Shape{ReturnsRows: true})
	if err != nil {
		return 0, err
	}
	defer result.rows.close()
	e.out, err = rowOutput(output)
	if err != nil {
		return 0, err
	}
	// Clients expect a binary header in one message with what follows it.
	e.unsent, err = e.writer.AppendHeader(nil)
	if err == nil && !e.binary {
		err = e.send(nil)
	}
	if err != nil {
		return 0, err
	}
	newEncoder := func() flow.Encoder[encodedRows] { return copyEncoder(e.writer) }
	count, err := e.readEncoded(result.rows, allRows, newEncoder, e.sendRows)
	if err == nil {
		err = e.send(e.writer.AppendTrailer(nil))
	}
	if err != nil {
		return 0, err
	}
	return count, e.out.Close()
}

func (e *rowExport) sendRows(rows *encodedRows) error {
	e.progress(func(p *pgcatalog.CopyProgress) { *p = e.done })
	start := 0
	for _, end := range rows.ends {
		if err := e.send(rows.data[start:end]); err != nil {
			return err
		}
		start = end
	}
	e.done.Rows += int64(len(rows.ends))
	return nil
}

func (e *rowExport) send(data []byte) error {
	if header := e.unsent; header != nil {
		e.unsent = nil
		if !overflow.Holds(data) {
			data = append(header, data...)
		} else if err := e.send(header); err != nil {
			return err
		}
	}
	if len(data) == 0 {
		return nil
	}
	e.done.Bytes += int64(len(data))
	_, err := e.out.Write(data)
	return err
}
