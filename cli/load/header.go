package load

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file finds the header among the first records of a sheet.

const longestPreamble = 50

var errNoHeader = errors.New("no line names most of the columns; use --header-line or --no-header")

// choiceError is for two lines of which either could be the header.
type choiceError struct{ first, second int }

func (e choiceError) Error() string {
	return fmt.Sprintf("line %d and line %d could each be the header; choose with --header-line", e.first, e.second)
}

func typedFields(rec *record) (count int) {
	for i, field := range rec.fields {
		count += one(rec.kinds[i] == typedNumber || looksTyped(field))
	}
	return count
}

func holdsData(rec *record) bool { return typedFields(rec) > 0 }

// findHeader passes over comments, titles, details of the export and names of groups of columns. A header
// names most of the columns, and none of its names is a number or a date. It returns a record also with a choiceError.
func findHeader(records []*record) (*record, error) {
	records, err := withoutComments(records)
	if err != nil {
		return records[0], err
	}
	records = records[detailRows(records):]
	width, _ := commonWidth(records)
	fullest := slices.MaxFunc(records, func(a, b *record) int { return a.filled() - b.filled() }).filled()
	for i, rec := range records[:min(len(records), longestPreamble)] {
		switch below := records[i+1:]; {
		case rec.filled()*2 <= min(fullest, width) && (width != 2 || rec.fields[0] != ""):
			if holdsData(rec) && i > 0 && len(rec.fields) == width && rec.filled() > 2 {
				return nil, errNoHeader
			}
		case holdsData(rec):
			return nil, fmt.Errorf("line %d has numbers or dates where column names are expected; "+
				"use --header-line or --no-header",
				rec.line)
		case len(below) > 1 && !holdsData(below[0]) && (below[0].filled() > rec.filled() && holdsData(below[1]) ||
			isProse(rec) && !isProse(below[0]) && !isProse(below[1])):
			return rec, choiceError{rec.line, below[0].line}
		default:
			return rec, nil
		}
	}
	return nil, errNoHeader
}

var proseComma = regexp.MustCompile(`^[^"']*[,;] `)

// isProse reports whether a line's separators are followed by a space, as those of a sentence are.
func isProse(rec *record) bool {
	return len(rec.fields) > 1 && proseComma.MatchString(rec.raw) &&
		strings.Contains(rec.raw, rec.fields[0]+", "+rec.fields[1])
}

var commentMark = regexp.MustCompile(`^(#|//|%|--) ?`)

func markOf(rec *record) string {
	if rec.kinds[0] != bare {
		return ""
	}
	return commentMark.FindString(rec.fields[0])
}

// withoutComments passes over the marked lines at the top. The last of them may be the header, as in "#id,name".
func withoutComments(records []*record) ([]*record, error) {
	n := slices.IndexFunc(records, func(rec *record) bool { return markOf(rec) == "" })
	if n <= 0 {
		return records, nil
	}
	last, rest := records[n-1], records[n:]
	switch {
	case len(last.fields) != len(rest[0].fields) || last.filled() < rest[0].filled():
		return rest, nil
	case holdsData(rest[0]):
		return records[n-1:], nil
	case n == 1 && !strings.HasSuffix(markOf(last), " "):
		return records, nil
	case len(rest) > 1 && holdsData(rest[1]):
		return rest, nil
	}
	return rest, choiceError{last.line, rest[0].line}
}

// detailRows counts the rows of a block of labels and values, if a blank row sets one apart from the
// table. Such rows can be as wide as a narrow table's, so their width does not give them away.
func detailRows(records []*record) int {
	for i := 0; i+2 < len(records) && i < longestPreamble && records[i].filled() <= 2; i++ {
		first, next := records[0], records[i+1]
		if next.gap == 0 || holdsData(next) || next.filled() <= 1 && len(records[i+2].fields) > 1 {
			continue
		}
		isDetail := holdsData(first) || first.filled() == 1 || strings.HasSuffix(first.fields[0], ":") || isProse(first)
		if next.filled() > 2 || holdsData(records[i+2]) && isDetail {
			return i + 1
		}
	}
	return 0
}

// hasRowNames knows a table of R's, whose header leaves out the first column. R quotes all names.
func hasRowNames(records []*record) bool {
	header, rows := records[0], records[1:]
	return len(rows) > 0 && !slices.Contains(header.kinds, bare) && header.raw != "" &&
		!slices.ContainsFunc(rows, func(rec *record) bool {
			return len(rec.fields) != len(header.fields)+1 || rec.kinds[0] != quoted
		}) &&
		slices.ContainsFunc(rows, func(rec *record) bool { return rec.fields[len(header.fields)] != "" }) &&
		(len(header.fields) > 1 || holdsData(rows[0]) && !strings.Contains(header.fields[0], " "))
}

// checkHeader refuses a header over words alone that may be a row itself.
func checkHeader(records []*record, header *record) error {
	at := slices.Index(records, header)
	rows := records[at+1:]
	if slices.ContainsFunc(rows, holdsData) {
		return nil
	}
	if at > 0 && header.gap == 0 && len(header.fields) > 1 {
		if above := records[at-1]; len(above.fields) == 1 && markOf(above) == "" &&
			(isProse(header) || !strings.Contains(above.fields[0], " ")) {
			return fmt.Errorf("line %d could be a title, or the header of one column; "+
				"use --header-line %d, or --delimiter none",
				above.line, header.line)
		}
	}
	for _, rec := range rows {
		for i, name := range header.fields[:min(len(header.fields), len(rec.fields))] {
			alike := rec.fields[i] == name || strings.Contains(name, "@") && strings.Contains(rec.fields[i], "@")
			if name != "" && alike && !slices.Equal(rec.fields, header.fields) {
				return fmt.Errorf("%.40q on line %d looks like a value, and not like a name; "+
					"use --no-header, or --header-line %[2]d",
					name, header.line)
			}
		}
	}
	return nil
}
