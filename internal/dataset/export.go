package dataset

import (
	"bytes"
	"io"
	"slices"

	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Export writes the result of a query as one Parquet file, or as a folder of them.
type Export struct {
	Query   *flow.Query
	Columns []Column
	// Partition has the positions of the columns that go into the names of folders, and not into the files.
	Partition   []int
	Compression parquet.Compression
	GroupRows   int
	// Sort takes over rows that have these types, and orders them by their first two columns.
	Sort func(rows *flow.Source, columns []*types.Type) (*flow.Source, error)
	// Notify, if set, is told of a column that has to be written as text.
	Notify func(*pgerr.Error)

	// stored has the positions of the columns in the files.
	stored []int
	// settled is set by Settle.
	settled []*parquet.Field
	writer  *parquet.Writer
	out     filestore.Output
	// file is nil until the first has been started, and folder is where it is.
	file   io.WriteCloser
	folder []byte
}

const fileName = "data.parquet"

// Check refuses columns that cannot be written.
func (e *Export) Check() error {
	seen := map[string]bool{}
	for _, c := range e.Columns {
		if seen[c.Name] {
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, c.Name).
				WithHint("Each column of a Parquet file needs a name of its own.")
		}
		seen[c.Name] = true
	}
	if len(e.Columns) == len(e.Partition) {
		return pgerr.New(pgerr.InvalidColumnReference, "a Parquet file needs a column that is not in PARTITION_BY")
	}
	return nil
}

// Write takes over some rows, writes them, and counts them. It does not commit out.
func (e *Export) Write(rows *flow.Source, out filestore.Output) (count int64, err error) {
	defer func() { rows.Close() }()
	layout := e.layout()
	if e.settled != nil {
		layout.Fields = e.settled
	} else if e.NeedsSurvey() {
		kept, err := e.survey(rows, layout.Fields)
		if err != nil {
			return 0, err
		}
		rows.Close()
		rows = kept
	}
	e.writer, e.out = parquet.NewWriter(e.Query, layout), out
	write := func(b *vector.Batch) error { return e.writer.Write(e.project(b)) }
	if e.Partition == nil {
		err = e.nextFile("")
	} else {
		var sorted *flow.Source
		sorted, err = e.byFolder(rows)
		rows, write = flow.OfBatches(), e.writeFolders
		if err == nil {
			rows = sorted
		}
	}
	if err != nil {
		return 0, err
	}
	err = e.Query.EachAhead(rows, func(b *vector.Batch) error {
		count += int64(b.Rows)
		if err := e.Query.Err(); err != nil {
			return err
		}
		return write(b)
	})
	if err != nil {
		return 0, err
	}
	return count, e.endFile()
}

func (e *Export) layout() parquet.Layout {
	layout := parquet.Layout{Compression: e.Compression, GroupRows: e.GroupRows, FolderTypes: map[string]*types.Type{}}
	e.stored = nil
	for i, c := range e.Columns {
		if slices.Contains(e.Partition, i) {
			layout.FolderTypes[c.Name] = c.Type.Underlying().Uncollated()
		} else {
			e.stored = append(e.stored, i)
			layout.Fields = append(layout.Fields, parquet.NewField(c.Name, c.Type, c.Mod))
		}
	}
	return layout
}

func (e *Export) project(b *vector.Batch) *vector.Batch {
	out := &vector.Batch{Rows: b.Rows}
	for _, position := range e.stored {
		out.Columns = append(out.Columns, b.Columns[position])
	}
	return out
}

// survey shows all rows to the fields, and returns them again from a temporary run.
func (e *Export) survey(rows *flow.Source, fields []*parquet.Field) (*flow.Source, error) {
	run, err := e.Query.NewRun()
	if err != nil {
		return nil, err
	}
	kept := &flow.Source{Release: run.Close}
	err = e.Query.EachAhead(rows, func(b *vector.Batch) error {
		for i, field := range fields {
			field.Survey(b.Columns[e.stored[i]])
		}
		kept.Rows += b.Rows
		if err := e.Query.Err(); err != nil {
			return err
		}
		return run.Append(b)
	})
	if err != nil {
		run.Close()
		return nil, err
	}
	e.noteFallbacks(fields)
	kept.Parts = run.Len()
	kept.NewReader = func() flow.Reader {
		return func(part int, emit flow.Emit) error {
			b, err := run.Read(part)
			if err != nil {
				return err
			}
			return emit(b)
		}
	}
	return kept, nil
}

func (e *Export) noteFallbacks(fields []*parquet.Field) {
	for i, field := range fields {
		if c := e.Columns[e.stored[i]]; field.FellBack() && e.Notify != nil {
			e.Notify(pgerr.New(pgerr.SuccessfulCompletion, `column "%s" is written as text`, c.Name).
				WithDetail("It has values that Parquet's counterpart of type %s cannot hold.", elementOf(c.Type)))
		}
	}
}

// byFolder takes over some rows, puts each one's folder and number before it, and sorts by those.
// So only one file is open at a time, however many folders there are.
func (e *Export) byFolder(rows *flow.Source) (*flow.Source, error) {
	env := parquet.Canonical
	env.Objects = e.Query.Env.Objects
	folders, numbers := vector.New(vector.Bytes), vector.New(vector.Int)
	var next int64
	var text []byte
	labelled := flow.Generate(func(emit flow.Emit) error {
		return e.Query.EachAhead(rows, func(b *vector.Batch) error {
			folders.Reset()
			numbers.Reset()
			for row := range b.Rows {
				name := folders.BeginBytes()
				for _, position := range e.Partition {
					c, v := e.Columns[position], b.Columns[position]
					if !v.IsNull(row) {
						text = c.Type.Codec.Format(&env, text[:0], v, row)
					}
					name = appendFolder(name, c.Name, text, v.IsNull(row))
				}
				folders.EndBytes(name)
				numbers.AppendInt(next)
				next++
			}
			return emit(&vector.Batch{Columns: append([]*vector.Vector{folders, numbers}, b.Columns...), Rows: b.Rows})
		})
	})
	labelled.Release = rows.Release
	columns := []*types.Type{types.Bytea, types.Int8}
	for _, c := range e.Columns {
		columns = append(columns, c.Type)
	}
	return e.Sort(labelled, columns)
}

// writeFolders takes the rows of byFolder.
func (e *Export) writeFolders(b *vector.Batch) error {
	folders, rows := b.Columns[0], e.project(&vector.Batch{Columns: b.Columns[2:], Rows: b.Rows})
	for lo := 0; lo < b.Rows; {
		if folder := folders.Bytes(lo); !bytes.Equal(folder, e.folder) {
			e.folder = append(e.folder[:0], folder...)
			if err := e.nextFile(string(folder) + fileName); err != nil {
				return err
			}
		}
		hi := lo + 1
		for hi < b.Rows && bytes.Equal(folders.Bytes(hi), e.folder) {
			hi++
		}
		if err := e.writer.Write(rows.Slice(lo, hi)); err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

func (e *Export) nextFile(name string) (err error) {
	if err := e.endFile(); err != nil {
		return err
	}
	e.file, err = e.out.Create(name)
	if err != nil {
		return err
	}
	return e.writer.Start(e.file)
}

func (e *Export) endFile() error {
	if e.file == nil {
		return nil
	}
	if err := e.writer.Finish(); err != nil {
		return err
	}
	return e.file.Close()
}
