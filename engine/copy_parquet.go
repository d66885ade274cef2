package engine

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/copyformat"
	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (r *run) parquetExporter(options *copyformat.Options) (exporter, error) {
	export := &dataset.Export{
		Query: &r.query, Compression: options.Parquet.Compression, GroupRows: options.Parquet.GroupRows,
		Sort: func(rows *flow.Source, columns []*types.Type) (*flow.Source, error) {
			return order.Sort(&r.query, rows, columns, []order.Key{{Column: 0}, {Column: 1}}, -1, nil)
		},
		Notify: func(notice *pgerr.Error) { r.session.notify(notice, Notice) },
	}
	for _, c := range r.plan.Columns {
		export.Columns = append(export.Columns, dataset.Column{Name: c.Name, Type: c.Of, Mod: c.Mod})
	}
	for _, name := range options.Parquet.Partition {
		position := slices.IndexFunc(export.Columns, func(c dataset.Column) bool { return c.Name == name })
		if position < 0 {
			return nil, pgerr.New(pgerr.UndefinedColumn, `PARTITION_BY column "%s" not referenced by COPY`, name)
		}
		export.Partition = append(export.Partition, position)
	}
	return func(output filestore.Output) (int64, error) { return r.exportParquet(export, output) }, export.Check()
}

func (r *run) exportParquet(export *dataset.Export, output filestore.Output) (int64, error) {
	count, done, err := r.exportOnCluster(export, output)
	if done || err != nil {
		return count, err
	}
	result, err := r.executePlan(Shape{ReturnsRows: true})
	if err != nil {
		return 0, err
	}
	defer result.rows.close()
	return export.Write(exec.Copyable(takeSource(result.rows)), output)
}

// takeSource returns all rows of a result that has not been read, in parts if it has them.
func takeSource(rows rowReader) *flow.Source {
	if s, ok := rows.(*stream); ok {
		source := s.source
		s.source = nil
		return source
	}
	return flow.Generate(func(emit flow.Emit) error {
		_, err := rows.read(allRows, emit)
		return err
	})
}

// loadParquet inserts the rows of a file, of the files that a pattern matches, or of the client's data.
func (l *loader) loadParquet(table *plan.Table, ordinals []int, options *copyformat.Options) error {
	d, err := l.parquetInput(options, len(ordinals))
	if err != nil {
		return err
	}
	var targets []plan.TableColumn
	var request tablescan.Request
	for i, ordinal := range ordinals {
		targets, request.Ordinals = append(targets, table.Columns[ordinal]), append(request.Ordinals, i)
	}
	source, err := matchColumns(d, datasetColumns(targets), len(ordinals) < len(table.Columns))
	if err != nil {
		return err
	}
	source.Rounds = true
	rows, err := source.Open(&l.query, request)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := l.query.EachAhead(rows, l.add); err != nil {
		return err
	}
	return l.inserter.Close()
}

// matchColumns pairs columns by name. If no name is in common, it pairs them in order, as COPY otherwise
// does. A column of the file may be left out only if the statement has chosen some of the table's.
func matchColumns(d *dataset.Dataset, targets []dataset.Column, chosen bool) (*dataset.Table, error) {
	table, names := d.Table(targets), d.Names()
	var missing []string
	for i, c := range targets {
		if !table.Has(i) {
			missing = append(missing, c.Name)
		}
	}
	detail := "The file has the columns " + strings.Join(names, ", ") + "."
	switch {
	case len(missing) == len(targets) && len(names) == len(targets):
		for i, name := range names {
			targets[i].Name = name
		}
		return d.Table(targets), nil
	case len(missing) > 0:
		return nil, pgerr.New(pgerr.BadCopyFileFormat, `missing data for column "%s"`, missing[0]).
			WithDetail("%s", detail)
	case len(names) > len(targets) && !chosen:
		return nil, pgerr.New(pgerr.BadCopyFileFormat, "the file has more columns than the table").
			WithDetail("%s", detail).WithHint("To choose among them, use INSERT with read_parquet.")
	}
	return table, nil
}

func (l *loader) parquetInput(options *copyformat.Options, columns int) (*dataset.Dataset, error) {
	if options.File != "" {
		return runFiles{l.run}.dataset([]string{options.File})
	}
	in, err := l.session.client.CopyIn(l.query.Context, true, columns)
	if err != nil {
		return nil, err
	}
	run, err := l.query.NewRun()
	if err != nil {
		return nil, err
	}
	entry := filestore.Entry{Path: "STDIN"}
	entry.Size, err = spool(run, &countingReader{in, l.run})
	if err != nil {
		return nil, err
	}
	open := func(filestore.Entry) (filestore.Reader, error) { return spooledFile{run}, nil }
	return dataset.Inspect(l.query.Context, open, []filestore.Entry{entry}, nil, l.query.Memory)
}

// spooledFile is the client's data in a temporary run, as a file's footer comes last and is needed first.
// Each batch is one value of spoolBytes.
type spooledFile struct{ run flow.Run }

const spoolBytes = 64 << 10

func spool(run flow.Run, in io.Reader) (size int64, err error) {
	block, value := make([]byte, spoolBytes), vector.New(vector.Bytes)
	for {
		n, readErr := io.ReadFull(in, block)
		if readErr != nil && !errors.Is(readErr, io.EOF) && !errors.Is(readErr, io.ErrUnexpectedEOF) {
			return 0, readErr
		}
		value.SetEntries(block, []int{0, n})
		if err := run.Append(&vector.Batch{Columns: []*vector.Vector{value}, Rows: 1}); err != nil {
			return 0, err
		}
		size += int64(n)
		if readErr != nil {
			return size, nil
		}
	}
}

func (f spooledFile) ReadAt(_ context.Context, p []byte, offset int64) error {
	for len(p) > 0 {
		b, err := f.run.Read(int(offset / spoolBytes))
		if err != nil {
			return err
		}
		n := copy(p, b.Columns[0].Bytes(0)[offset%spoolBytes:])
		p, offset = p[n:], offset+int64(n)
	}
	return nil
}

func (spooledFile) Remote() bool { return false }

func (spooledFile) Close() {}
