package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// parquetFiles are read as read_parquet reads them.
type parquetFiles struct {
	inputs *inputs
	query  flow.Query
	data   *dataset.Dataset
	// read has the type in which each of fields is read.
	read   []dataset.Column
	fields []column
}

// memoryLimit bounds a page. Only a test changes it.
var memoryLimit = memory.DefaultLimit

func openParquet(c *Command, inputs *inputs, table *table) (_ *parquetFiles, err error) {
	defer func() { err = explained(err) }()
	f := &parquetFiles{inputs: inputs}
	f.query = flow.Query{Context: inputs.ctx, Env: &parquet.Canonical, Workers: 1}
	f.query.Memory = memory.NewBudget(memoryLimit())
	var entries []filestore.Entry
	for _, in := range inputs.list {
		entries = append(entries,
			filestore.Entry{Path: in.name, Name: in.inside, Size: in.info.Size(), Version: in.path})
	}
	f.data, err = dataset.Inspect(inputs.ctx, openLocal, entries, nil, f.query.Memory)
	if err != nil {
		return nil, err
	}
	f.read, err = f.data.Columns()
	if err != nil {
		return nil, err
	}
	if len(f.read) == 0 {
		return nil, errors.New("it has no columns")
	}
	names := columnNames(f.data.Names())
	for _, name := range c.Text {
		i := slices.Index(names, columnName(name))
		if i < 0 {
			return nil, fmt.Errorf("--text names %q, which is not a column of the file", name)
		}
		f.read[i].Type, f.read[i].Mod = types.Text, types.NoMod
	}
	for i, name := range names {
		field, err := parquetColumn(name, &f.read[i], table)
		if err != nil {
			return nil, err
		}
		f.fields = append(f.fields, field)
	}
	return f, nil
}

// explained adds what a client of the server would show beside the message.
func explained(err error) error {
	if failure, ok := errors.AsType[*pgerr.Error](err); ok {
		return errors.New(joinNotes(failure.Message, failure.Detail, failure.Where))
	}
	return err
}

var shortTypeNames = strings.NewReplacer(" without time zone", "", " with time zone", "tz")

// parquetColumn describes a column, and changes the type in which it is read if its text would mislead the target.
func parquetColumn(name string, read *dataset.Column, table *table) (column, error) {
	c := column{name: name, sqlType: shortTypeNames.Replace(read.Type.NameWith(read.Mod))}
	if read.Nanoseconds {
		c.note = "nanoseconds are cut to microseconds"
	}
	if !table.exists {
		if read.Type == types.Bytea {
			c.note = "bytes, as the file does not mark them as text (see --text)"
		}
		return c, nil
	}
	target, err := table.match(name)
	if err != nil {
		return c, err
	}
	holds, needs := momentTypes[target.sqlType], momentTypes[c.sqlType]
	switch {
	case holds != 0 && needs&^holds != 0, needs != 0 && (target.sqlType == "time" || target.sqlType == "timetz"):
		return c, lossy(target, c.sqlType)
	case read.Type == types.Bytea && target.sqlType != "bytea":
		read.Type = types.Text
	case read.Type.Category == types.CategoryNumeric && target.sqlType == "interval":
		read.Type, read.Mod = types.Interval, types.NoMod // Which the scan refuses, as the unit is unknown.
	case target.limited && mayHaveMoreDecimals(read, target.scale):
		c.note = "rounded to " + count(target.scale, "decimal")
	}
	c.name, c.sqlType = target.name, target.sqlType
	return c, nil
}

func mayHaveMoreDecimals(c *dataset.Column, decimals int) bool {
	if c.Type == types.Numeric && c.Mod != types.NoMod {
		_, scale := types.NumericMod(c.Mod)
		return int(scale) > decimals
	}
	return c.Type == types.Numeric || c.Type.Kind == vector.Float
}

// localFile is an input, whose entry has its path for a version.
type localFile struct{ file *os.File }

func openLocal(entry filestore.Entry) (filestore.Reader, error) {
	file, err := os.Open(entry.Version)
	return localFile{file}, err
}

func (f localFile) ReadAt(_ context.Context, p []byte, offset int64) error {
	_, err := f.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		return errors.New("the file has become shorter")
	}
	return err
}

func (localFile) Remote() bool { return false }

func (f localFile) Close() { closeRead(f.file) }

func (f *parquetFiles) describe() string {
	if n := len(f.inputs.list); n > 1 {
		return fmt.Sprint(n, " Parquet files")
	}
	return "Parquet"
}

func (f *parquetFiles) columns() []column { return f.fields }

func (*parquetFiles) copyOptions() string { return textOptions }

func (f *parquetFiles) copyTo(w io.Writer) error {
	var request tablescan.Request
	for i := range f.read {
		request.Ordinals = append(request.Ordinals, i)
	}
	rows, err := f.data.Table(f.read).Open(&f.query, request)
	if err != nil {
		return explained(err)
	}
	defer rows.Close()
	var lines, text []byte
	var done int64
	err = rows.Each(func(b *vector.Batch) error {
		lines = lines[:0]
		for row := range b.Rows {
			for i, v := range b.Columns {
				if v.IsNull(row) {
					lines = append(lines, null+"\t"...)
					continue
				}
				text = f.read[i].Type.Codec.Format(f.query.Env, text[:0], v, row)
				lines = append(appendEscaped(lines, text), '\t')
			}
			lines[len(lines)-1] = '\n'
		}
		done += int64(b.Rows)
		f.inputs.showProgress("Loading", done, int64(rows.Rows))
		_, err := w.Write(lines)
		return err
	})
	if err != nil {
		return explained(err)
	}
	for _, in := range f.inputs.list {
		if err := in.checkUnchanged(); err != nil {
			return in.locate(err)
		}
	}
	return nil
}
