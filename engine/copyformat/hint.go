package copyformat

import (
	"bytes"
	"encoding/csv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

// hintAtEncoding guesses why data is not UTF-8, given its first wrong byte.
func (b *block) hintAtEncoding(err *pgerr.Error, wrong byte) error {
	starts := func(prefix string) bool { return b.first && bytes.HasPrefix(b.data, []byte(prefix)) }
	switch {
	case starts("\xFF\xFE"), starts("\xFE\xFF"):
		return err.WithHint("The data seems to be UTF-16. Convert it to UTF-8, or use oriel load.")
	case starts("\x1F\x8B"):
		return err.WithHint("The data seems to be compressed with gzip. Decompress it, or use oriel load.")
	case starts(signature):
		return err.WithHint("The data seems to be in binary format. Use FORMAT binary.")
	case wrong == 0:
		return err
	default:
		return err.WithHint("If the data is in another encoding, name it, as in ENCODING 'WIN1252'.")
	}
}

// hintAtLayout adds a hint if the record would fit with other options.
func (b *block) hintAtLayout(f *failure, record []byte, firstLine bool) *failure {
	if f.err.Hint != "" {
		return f
	}
	if len(b.fields) != len(b.table.Columns) {
		for _, other := range ",;\t|" {
			if byte(other) == b.delimiter || countFields(record, other) != len(b.table.Columns) || len(b.table.Columns) == 1 {
				continue
			}
			option := strings.Replace("DELIMITER '"+string(other)+"'", "'\t'", `E'\t'`, 1)
			if b.Format == Text && other != '\t' {
				option = "FORMAT csv, " + option
			}
			f.err = f.err.WithHint("The fields seem to have another separator. Try %s.", option)
		}
	} else if firstLine && f.column != nil && strings.EqualFold(strings.TrimSpace(f.text), f.column.Name) {
		f.err = f.err.WithHint("The first line seems to be a header. Add the option HEADER to skip it.")
	}
	return f
}

func countFields(record []byte, delimiter rune) int {
	reader := csv.NewReader(bytes.NewReader(record))
	reader.Comma, reader.LazyQuotes = delimiter, true
	fields, _ := reader.Read() // A record that cannot be read has no fields, and gets no hint.
	return len(fields)
}
