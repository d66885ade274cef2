package load

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Most large files are written by programs, and are CSV just as COPY takes it. The first reading finds that
// out, and their lines are then sent as they are, which halves the work.

// span is the lines of a text file that hold its rows, if COPY would read them as textReader does.
type span struct{ first, last int }

// extend adds the next row, and reports whether the rows so far are still such a span.
func (s *span) extend(rec *record, fields int) bool {
	if s.first == 0 {
		s.first, s.last = rec.line, rec.line-1
	}
	follows := rec.line == s.last+1
	s.last = rec.plainEnd
	return follows && rec.plainEnd > 0 && len(rec.fields) == fields
}

// isPlain reports whether the lines of all sheets can be sent as they are.
func (v *surveyed) isPlain() bool {
	delimiter := v.sheets[0].delimiter
	if !slices.Contains([]string{",", ";", "\t", "|"}, delimiter) || len(v.fields) < 2 || v.command.Null != nil {
		return false
	}
	for _, s := range v.sheets {
		if s.plain == nil || s.delimiter != delimiter || len(s.header.fields) != len(v.fields) {
			return false
		}
		for position, b := range v.bind(s) {
			if b.position != position || !b.verbatim && !b.keepsText() {
				return false
			}
		}
	}
	return true
}

// keepsText reports whether a column is text in which only an empty field is NULL.
func (f *field) keepsText() bool {
	e := &f.evidence
	return f.reading == 0 && (e.placeholders == 0 || f.holdsText() && e.escapedNull.line+e.nullWord.line == 0)
}

func (v *surveyed) copyOptions() string {
	if v.plain {
		return "FORMAT csv, FORCE_NULL *, DELIMITER '" + v.sheets[0].delimiter + "'"
	}
	return textOptions
}

// copyLines writes the lines of the sheet's span.
func (s *sheet) copyLines(w io.Writer) error {
	records, err := s.open("Loading")
	if err != nil {
		return err
	}
	defer closeRead(records)
	r := &records.(*textReader).lineReader
	for r.line < s.plain.first-1 && err == nil {
		_, err = r.nextLine()
	}
	out := bufio.NewWriterSize(w, bufferSize)
	for r.line < s.plain.last && err == nil {
		// Whole blocks go at once, up to the one that has the last line.
		n := strings.Count(r.block, "\n")
		if n > 0 && r.line+n < s.plain.last && strings.HasSuffix(r.block, "\n") {
			_, err = out.WriteString(r.block)
			r.line, r.block = r.line+n, ""
			continue
		}
		for range max(min(n, s.plain.last-r.line), 1) {
			var line string
			line, err = r.nextLine()
			if err != nil {
				break
			}
			fmt.Fprintln(out, line) // Flush reports any error.
		}
	}
	if err == nil {
		err = out.Flush()
	}
	if errors.Is(err, io.EOF) {
		return errChanged
	}
	return err
}
