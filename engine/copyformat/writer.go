package copyformat

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Writer formats rows for COPY TO. The protocol sends the header, each row and the trailer as a
// message each, unless it is empty.
type Writer struct {
	options    *Options
	table      Table
	env        *types.Env
	forceQuote []bool
	// special marks the bytes that call for an escape or for quotes.
	special [256]bool
}

// NewWriter returns a writer of a table's rows.
func NewWriter(options *Options, table Table, env *types.Env) (*Writer, error) {
	forceQuote, err := options.forceQuote.mask(&table)
	if err != nil {
		return nil, err
	}
	w := &Writer{options: options, table: table, env: env, forceQuote: forceQuote}
	special := []byte(controls + `\`)
	if options.Format == CSV {
		special = []byte{'\r', '\n', options.quote}
	}
	for _, c := range append(special, options.delimiter) {
		w.special[c] = true
	}
	return w, nil
}

// The control characters that the text format writes as a backslash and a letter.
const (
	controls       = "\b\f\n\r\t\v"
	controlLetters = "bfnrtv"
)

// AppendHeader appends what comes before the rows, if anything does.
func (w *Writer) AppendHeader(dst []byte) ([]byte, error) {
	if w.options.Format == Binary {
		return binary.BigEndian.AppendUint64(append(dst, signature...), 0), nil // No flags, no extension.
	} else if w.options.header == noHeader {
		return dst, nil
	}
	start := len(dst)
	for i, column := range w.table.Columns {
		if i > 0 {
			dst = append(dst, w.options.delimiter)
		}
		dst = w.protect(append(dst, column.Name...), len(dst), false)
	}
	return w.endLine(dst, start)
}

// AppendRow appends one row of a batch.
func (w *Writer) AppendRow(dst []byte, batch *vector.Batch, row int) ([]byte, error) {
	if w.options.Format == Binary {
		return w.appendBinaryRow(dst, batch, row), nil
	}
	start := len(dst)
	for i := range w.table.Columns {
		if i > 0 {
			dst = append(dst, w.options.delimiter)
		}
		if v := batch.Columns[i]; v.IsNull(row) {
			dst = append(dst, w.options.null...)
		} else {
			dst = w.protect(w.table.Columns[i].Type.Codec.Format(w.env, dst, v, row), len(dst), w.forceQuote[i])
		}
	}
	return w.endLine(dst, start)
}

// AppendTrailer appends what comes after the rows, if anything does.
func (w *Writer) AppendTrailer(dst []byte) []byte {
	if w.options.Format == Binary {
		return append(dst, 0xFF, 0xFF)
	}
	return dst
}

func (w *Writer) endLine(dst []byte, start int) ([]byte, error) {
	if dst = append(dst, '\n'); !w.options.encoding.Converts() && w.options.multibyte == nil {
		return dst, nil
	}
	encode := w.options.encoding.Encode
	if w.options.multibyte != nil {
		encode = w.options.multibyte.encode
	}
	end := len(dst)
	dst, err := encode(dst, dst[start:end:end])
	if err != nil {
		return nil, err
	}
	return append(dst[:start], dst[end:]...), nil
}

// protect quotes or escapes the value at dst[start:], if it would otherwise be misread.
func (w *Writer) protect(dst []byte, start int, force bool) []byte {
	o, value := w.options, dst[start:]
	if o.Format == CSV {
		force = force || string(value) == o.null || len(w.table.Columns) == 1 && string(value) == endMarker
	}
	if !force && !slices.ContainsFunc(value, func(c byte) bool { return w.special[c] }) {
		return dst
	}
	// The new form is made behind the old one, which may be too large to copy elsewhere.
	end := len(dst)
	if o.Format == CSV {
		dst = w.appendQuoted(dst, value)
	} else {
		dst = w.appendEscaped(dst, value)
	}
	return append(dst[:start], dst[end:]...)
}

func (w *Writer) appendQuoted(dst, value []byte) []byte {
	o := w.options
	dst = append(dst, o.quote)
	for _, c := range value {
		if c == o.quote || c == o.escape {
			dst = append(dst, o.escape)
		}
		dst = append(dst, c)
	}
	return append(dst, o.quote)
}

func (w *Writer) appendEscaped(dst, value []byte) []byte {
	for _, c := range value {
		if w.special[c] {
			dst = append(dst, '\\')
			if i := strings.IndexByte(controls, c); i >= 0 {
				c = controlLetters[i]
			}
		}
		dst = append(dst, c)
	}
	return dst
}

func (w *Writer) appendBinaryRow(dst []byte, batch *vector.Batch, row int) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(w.table.Columns)))
	for i, column := range w.table.Columns {
		dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF) // The length of a NULL.
		if start, v := len(dst), batch.Columns[i]; !v.IsNull(row) {
			dst = column.Type.Codec.Encode(w.env, dst, v, row)
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
	}
	return dst
}
