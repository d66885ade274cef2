package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// record is a row of a text file. Its fields have lost their quotes and the blanks outside them.
type record struct {
	line   int
	fields []string
}

func (r record) filled() (count int) {
	for _, field := range r.fields {
		if field != "" {
			count++
		}
	}
	return count
}

func (r record) clone() record { return record{r.line, slices.Clone(r.fields)} }

// recordReader reads delimited text with any mixture of line ends, and passes over blank rows.
type recordReader struct {
	lines *bufio.Scanner
	// delimiter is a newline if there is only one column.
	delimiter string
	line      int
	fields    []string
}

const maxRecord = 256 << 20

func newRecordReader(text io.Reader, delimiter string) *recordReader {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, bufferSize), maxRecord)
	lines.Split(splitLines)
	return &recordReader{lines: lines, delimiter: delimiter}
}

func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch end := bytes.IndexAny(data, "\r\n"); {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, end == len(data)-1 && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	default:
		return end + 1, data[:end], nil
	}
}

func (r *recordReader) nextLine() (string, error) {
	more := r.lines.Scan()
	if err := r.lines.Err(); err != nil {
		return "", fmt.Errorf("after line %d: %w", r.line, err)
	} else if !more {
		return "", io.EOF
	}
	line := r.lines.Text()
	if r.line++; r.line == 1 {
		line = strings.TrimPrefix(line, "\uFEFF")
	}
	if strings.IndexByte(line, 0) >= 0 {
		return "", fmt.Errorf("line %d has a NUL character, which no text column can hold", r.line)
	} else if !utf8.ValidString(line) {
		return "", fmt.Errorf("line %d is not UTF-8; name the encoding with --encoding", r.line)
	}
	return line, nil
}

// next returns a record that is valid until the next call, or io.EOF.
func (r *recordReader) next() (record, error) {
	for {
		rest, err := r.nextLine()
		rec := record{r.line, r.fields[:0]}
		for more := true; more && err == nil; {
			var field string
			field, rest, more, err = r.cutField(rest)
			rec.fields = append(rec.fields, field)
		}
		if r.fields = rec.fields; err != nil || slices.ContainsFunc(rec.fields, func(f string) bool { return f != "" }) {
			return rec, err
		}
	}
}

func (r *recordReader) cutField(text string) (field, rest string, more bool, err error) {
	field, rest, more = strings.Cut(text, r.delimiter)
	if field = strings.TrimSpace(field); field == "" || field[0] != '"' {
		return field, rest, more, nil
	}
	var value strings.Builder
	start, quoted := r.line, text[strings.IndexByte(text, '"')+1:]
	for {
		part, after, closed := strings.Cut(quoted, `"`)
		value.WriteString(part)
		if !closed {
			value.WriteByte('\n')
			if quoted, err = r.nextLine(); errors.Is(err, io.EOF) || value.Len() > maxRecord {
				return "", "", false, fmt.Errorf("line %d opens a quoted field that never ends", start)
			} else if err != nil {
				return "", "", false, err
			}
		} else if strings.HasPrefix(after, `"`) {
			value.WriteByte('"')
			quoted = after[1:]
		} else if trailing, others, more := strings.Cut(after, r.delimiter); strings.TrimSpace(trailing) == "" {
			return value.String(), others, more, nil
		} else {
			break
		}
	}
	if r.line > start {
		return "", "", false, fmt.Errorf("line %d opens a quoted field, and text follows its closing quote on line %d", start, r.line)
	}
	return field, rest, more, nil // The quotes are a part of the text, as in: "Rex" the dog.
}
