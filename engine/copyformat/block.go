package copyformat

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

const endMarker = `\.`

// block is a stretch of whole records, and the memory for parsing it.
type block struct {
	*layout
	data        []byte
	lineEnd     string
	first, last bool
	charged     int
	parsed      sync.WaitGroup

	// text is data in UTF-8, as far as it is valid.
	text, decoded []byte
	fields        []field
	unescaped     []byte
	batch         *vector.Batch
	kept          []int32

	// The outcome: rows and where each was, then perhaps a failure or the end marker.
	rows    *vector.Batch
	places  []place
	lines   int32
	skips   []*failure
	failure *failure
	ended   bool
}

// place is a row's last line, counted from the start of its block, and its bytes in text.
type place struct{ line, start, end int32 }

// failure is an error in a block, which does not know its own place in the input.
type failure struct {
	err    *pgerr.Error
	line   int32
	column *Column
	text   string
	shown  bool
}

func (b *block) fail(err error) *failure { return &failure{err: pgerr.From(err), line: b.lines} }

func malformed(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.BadCopyFileFormat, format, args...)
}

// show adds the start of a value or a line to the context.
func (f *failure) show(text []byte) *failure {
	const limit = 100
	f.text, f.shown = string(text[:min(len(text), limit)]), true
	if len(text) > limit {
		f.text = strings.ToValidUTF8(f.text, "") + "..."
	}
	return f
}

func (b *block) parse() {
	defer func() {
		if value := recover(); value != nil {
			b.rows, b.failure = new(vector.Batch), b.fail(pgerr.Recovered(value))
		}
	}()
	b.batch.Reset()
	b.kept, b.places, b.skips, b.lines, b.ended = b.kept[:0], b.places[:0], nil, 0, false
	if b.Format == Binary {
		b.failure = b.parseBinary()
	} else {
		b.failure = b.parseLines()
	}
	if b.rows = b.batch; b.failure != nil || len(b.skips) > 0 {
		b.rows = new(vector.Batch)
		b.rows.Gather(b.batch, b.kept)
	}
}

// keep accepts the row that was just appended to the batch.
func (b *block) keep(start, end int) {
	b.kept = append(b.kept, int32(b.batch.Rows))
	b.places = append(b.places, place{b.lines, int32(start), int32(end)})
	b.batch.Rows++
}

// decode sets text, and returns the error that cut it short, if any.
func (b *block) decode() error {
	data := b.data
	var err error
	if b.encoding.Converts() {
		if b.decoded, err = b.encoding.Decode(b.decoded[:0], data); err != nil {
			b.decoded = b.decoded[:0]
			for i := range data {
				longer, bad := b.encoding.Decode(b.decoded, data[i:i+1])
				if bad != nil {
					break
				}
				b.decoded = longer
			}
		}
		b.text = b.decoded
		return err
	}
	// In text format the mark is data, as COPY TO writes a value that starts with it as it is.
	if b.first && b.Format == CSV {
		data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	}
	if b.text = data; charset.Validate(data) == nil {
		return nil
	}
	valid := 0
	for r, size := utf8.DecodeRune(data); r != 0 && (r != utf8.RuneError || size > 1); r, size = utf8.DecodeRune(data[valid:]) {
		valid += size
	}
	b.text = data[:valid]
	if b.multibyte != nil {
		return b.multibyte.errInvalid()
	}
	return b.hintAtEncoding(pgerr.From(charset.Validate(data[valid:])), data[valid])
}

func (b *block) parseLines() *failure {
	decodeErr := b.decode()
	text := b.text
	for start := 0; start < len(text) || decodeErr != nil; {
		b.lines++
		end, plain := b.splitPlain(start)
		if !plain {
			end = b.lineBreak(text, start)
			b.countQuotedLines(text[start:end], b.first && start == 0)
		}
		record, next := text[start:end], min(end+len(b.lineEnd), len(text))
		switch {
		case end == len(text) && decodeErr != nil:
			return b.fail(decodeErr)
		case end < len(text) && (text[end] != b.lineEnd[0] || text[next-1] != b.lineEnd[len(b.lineEnd)-1] || next-end < len(b.lineEnd)):
			return b.fail(b.strayLineBreak(text[end]))
		// In CSV the marker is data, but psql before version 18 sends it after the last row.
		case string(record) == endMarker && (b.Format == Text || b.last && next == len(text) && decodeErr == nil):
			b.ended = true
			return nil
		}
		if f := b.parseRecord(start, end, plain); f != nil {
			return f
		}
		start = next
	}
	if b.first && b.header == matchingHeader && b.lines == 0 {
		b.lines++
		b.splitPlain(0)
		return b.matchHeader(nil)
	}
	return nil
}

// countQuotedLines counts as PostgreSQL does, which looks for carriage returns until a record has ended.
func (b *block) countQuotedLines(record []byte, first bool) {
	lineEnd := b.lineEnd[0]
	if first {
		lineEnd = '\r'
	}
	if b.Format == CSV {
		b.lines += int32(bytes.Count(record, []byte{lineEnd}))
	}
}

func (b *block) strayLineBreak(c byte) error {
	name, escape := "newline", `\n`
	if c == '\r' {
		name, escape = "carriage return", `\r`
	}
	if b.Format == CSV {
		return malformed("unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
	}
	return malformed("literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escape, name)
}

func (b *block) parseRecord(start, end int, plain bool) *failure {
	record, isHeader := b.text[start:end], b.first && start == 0 && b.header != noHeader
	if isHeader && b.header == plainHeader {
		return nil
	}
	if !plain {
		if f := b.split(record); f != nil {
			return f
		}
	}
	if isHeader {
		return b.matchHeader(record)
	}
	f := b.convert(record)
	switch {
	case f == nil:
		b.keep(start, end)
		return nil
	case f.column == nil || !b.skipErrors || f.err.Code == pgerr.InternalError:
		return b.hintAtLayout(f, record, b.first && start == 0)
	}
	b.skips = append(b.skips, f)
	b.batch.Rows++
	for _, v := range b.batch.Columns {
		if v.Len() < b.batch.Rows {
			v.AppendNull()
		}
	}
	return nil
}

func (b *block) convert(record []byte) *failure {
	columns, fields := b.table.Columns, b.fields
	if len(fields) > len(columns) && len(record) > 0 {
		return b.fail(malformed("extra data after last expected column")).show(record)
	}
	for i := range columns {
		column := &columns[i]
		if i == len(fields) {
			return b.fail(malformed(`missing data for column "%s"`, column.Name)).show(record)
		}
		value := b.value(fields[i])
		wantsDefault := b.MarksDefaults && !fields[i].quoted && string(value) == b.defaultMarker
		if wantsDefault && !column.HasDefault {
			err := malformed("unexpected default marker in COPY data").WithDetail(`Column "%s" has no default value.`, column.Name)
			return b.fail(err).show(record)
		}
		if b.MarksDefaults {
			b.batch.Columns[len(columns)+i].AppendBool(wantsDefault)
		}
		var err error
		switch out := b.batch.Columns[i]; {
		case wantsDefault:
			out.AppendNull()
		case b.spellsNull(fields[i], value) && !b.neverNull[i],
			b.quotedNull[i] && fields[i].quoted && string(value) == b.null:
			if err := column.Type.AppendNull(b.env, out); err != nil {
				f := b.fail(err)
				f.column = column
				return f
			}
		default:
			err = column.Type.Codec.Parse(b.env, value, column.Mod, out)
		}
		if err != nil {
			f := b.fail(err).show(value)
			f.column = column
			return f
		}
	}
	return nil
}

func (b *block) matchHeader(record []byte) *failure {
	columns := b.table.Columns
	if len(b.fields) != len(columns) {
		err := malformed("wrong number of fields in header line: got %d, expected %d", len(b.fields), len(columns))
		return b.hintAtLayout(b.fail(err).show(record), record, false)
	}
	const mismatch = "column name mismatch in header line field %d: got "
	for i, field := range b.fields {
		if name := b.value(field); b.spellsNull(field, name) {
			return b.fail(malformed(mismatch+`null value ("%s"), expected "%s"`, i+1, name, columns[i].Name)).show(record)
		} else if string(name) != columns[i].Name {
			return b.fail(malformed(mismatch+`"%s", expected "%s"`, i+1, name, columns[i].Name)).show(record)
		}
	}
	return nil
}
