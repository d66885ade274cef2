package parquet

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// DefaultGroupRows gives a file of a million rows enough row groups for several workers.
const DefaultGroupRows = 1 << 17

// Layout describes the files of a Writer.
type Layout struct {
	Fields      []*Field
	Compression Compression
	// GroupRows is the most rows in a row group. It has fewer if they take much memory.
	GroupRows int
	// FolderTypes becomes File.FolderTypes.
	FolderTypes map[string]*types.Type
}

// Writer writes files, one after another. It collects a row group, and encodes its columns in parallel.
type Writer struct {
	query  *flow.Query
	layout Layout
	chunks []*chunkWriter
	// empty is the footer of a file with no rows, and meta that of the current one.
	empty, meta format.FileMetaData

	out    io.Writer
	offset int64
	rows   vector.Batch
	// held is the bytes of rows, and reserved what the budget has granted for them.
	held, reserved int
}

// NewWriter returns a writer, whose fields must have been surveyed.
func NewWriter(q *flow.Query, layout Layout) *Writer {
	w := &Writer{query: q, layout: layout}
	env := Canonical
	env.Objects = q.Env.Objects
	root := format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(layout.Fields)))}
	w.empty = format.FileMetaData{
		Version: 1, Schema: []format.SchemaElement{root}, RowGroups: []format.RowGroup{}, CreatedBy: "Oriel",
	}
	spelled := map[string]*types.Type{}
	for _, field := range layout.Fields {
		c := &chunkWriter{Field: field, form: field.form(&env), codec: layout.Compression}
		var elements []format.SchemaElement
		elements, c.path = field.schema(c.form)
		w.chunks, w.empty.Schema = append(w.chunks, c), append(w.empty.Schema, elements...)
		w.empty.ColumnOrders = append(w.empty.ColumnOrders, format.ColumnOrder{Value: new(format.TypeDefinedOrder)})
		if c.spelled != nil {
			spelled[field.name] = c.spelled
		}
	}
	w.noteTypes(typesKey, spelled)
	w.noteTypes(foldersKey, layout.FolderTypes)
	return w
}

func (w *Writer) noteTypes(key string, byColumn map[string]*types.Type) {
	names := map[string]string{}
	for column, t := range byColumn {
		names[column] = types.Text.Name
		if standsAlone(t) {
			names[column] = t.Name
		}
	}
	if len(names) > 0 {
		value, _ := json.Marshal(names) // Strings always can be.
		w.empty.KeyValueMetadata = append(w.empty.KeyValueMetadata, format.KeyValue{Key: key, Value: string(value)})
	}
}

// Start begins a file.
func (w *Writer) Start(out io.Writer) error {
	w.out, w.offset = out, 0
	w.meta = w.empty
	return w.put([]byte(magic))
}

func (w *Writer) put(pieces ...[]byte) error {
	for _, data := range pieces {
		if _, err := w.out.Write(data); err != nil {
			return err
		}
		w.offset += int64(len(data))
	}
	return nil
}

// Write adds rows.
func (w *Writer) Write(b *vector.Batch) error {
	// A row group is in memory about three times: as vectors, with their room to grow, and as pages.
	const copies, mostBytes = 3, 128 << 20
	for lo := 0; lo < b.Rows; {
		hi := min(b.Rows, lo+w.layout.GroupRows-w.rows.Rows)
		w.rows.Append(b, lo, hi)
		w.held += 8*len(b.Columns)*(hi-lo) + b.VariableBytes(lo, hi)
		lo = hi
		granted := true
		if more := copies*w.held - w.reserved; more > 0 {
			granted = w.query.Memory.TryReserve(more)
			w.reserved += more * one(granted)
		}
		// A sort may have taken all that there is. Row groups of a few rows would make a poor file.
		const leastBytes = 1 << 20
		if w.rows.Rows == w.layout.GroupRows || w.held >= mostBytes || !granted && w.held >= leastBytes {
			if err := w.endGroup(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) endGroup() error {
	if w.rows.Rows == 0 {
		return nil
	}
	err := w.query.ForEach(len(w.chunks), func(_, i int) error {
		if err := w.chunks[i].write(w.rows.Columns[i]); err != nil {
			return pgerr.From(err).WithContext(`COPY, column "%s"`, w.chunks[i].name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	group := format.RowGroup{NumRows: int64(w.rows.Rows), FileOffset: w.offset, Ordinal: int16(len(w.meta.RowGroups))}
	for _, c := range w.chunks {
		if len(c.dictionaryPage) > 0 {
			c.meta.DictionaryPageOffset = w.offset
		}
		c.meta.DataPageOffset = w.offset + int64(len(c.dictionaryPage))
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: c.meta})
		group.TotalByteSize += c.meta.TotalUncompressedSize
		group.TotalCompressedSize += c.meta.TotalCompressedSize
		if err := w.put(c.dictionaryPage, c.dataPages); err != nil {
			return err
		}
	}
	w.meta.RowGroups, w.meta.NumRows = append(w.meta.RowGroups, group), w.meta.NumRows+group.NumRows
	w.rows.Reset()
	w.held = 0
	return nil
}

// Finish ends the file.
func (w *Writer) Finish() error {
	if err := w.endGroup(); err != nil {
		return err
	}
	footer, err := thrift.Marshal(&compact, &w.meta)
	if err != nil {
		return err
	}
	return w.put(slices.Concat(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(magic)))
}
