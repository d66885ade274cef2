package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// layout says where in a text file the table is.
type layout struct {
	encoding, delimiter string
	// header is blank if the file has none.
	header   record
	dataLine int
	// title is the first row, if it was passed over unasked.
	title string
}

const (
	noDelimiter = "\n"
	sampleRows  = 200
)

func (l *layout) describe() string {
	separator := fmt.Sprintf("separated by %q", l.delimiter)
	if l.delimiter == noDelimiter {
		separator = "one column"
	}
	if l.header.line == 0 {
		return fmt.Sprintf("%s, %s, no header", l.encoding, separator)
	}
	description := fmt.Sprintf("%s, %s, header on line %d", l.encoding, separator, l.header.line)
	if l.title != "" {
		description += fmt.Sprintf(" below %.40q", l.title)
	}
	return description
}

func (l *layout) open(in *input, activity string) (*recordReader, error) {
	text, err := in.text(activity, l.encoding)
	if err != nil {
		return nil, err
	}
	return newRecordReader(text, l.delimiter), nil
}

// sample returns the first records from a line on, and any error that cut them short.
func (l *layout) sample(in *input, firstLine int) ([]record, error) {
	r, err := l.open(in, "Checking")
	var records []record
	for err == nil && len(records) < sampleRows {
		var rec record
		if rec, err = r.next(); err == nil && rec.line >= firstLine {
			records = append(records, rec.clone())
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return records, err
}

func findLayout(c *Command, in *input) (l layout, err error) {
	if l.encoding = c.Encoding; l.encoding == "" {
		if l.encoding, err = in.detectEncoding(); err != nil {
			return l, err
		}
	} else if strings.EqualFold(strings.ReplaceAll(l.encoding, "-", ""), "utf8") {
		l.encoding = utf8Name
	}
	firstLine := c.HeaderLine
	if c.NoHeader {
		firstLine = c.DataLine
	}
	records, err := l.findDelimiter(c.Delimiter, in, firstLine)
	switch {
	case err != nil:
		return l, err
	case len(records) == 0:
		return l, errors.New("it has no rows")
	case c.NoHeader:
		l.header.fields = make([]string, len(records[0].fields))
	case c.HeaderLine > 0:
		l.header = records[0]
	default:
		if l.header, err = findHeader(records); l.header.line > records[0].line {
			l.title = strings.TrimSpace(strings.Join(records[0].fields, " "))
		}
	}
	l.dataLine = max(c.DataLine, l.header.line+1)
	return l, err
}

// findDelimiter picks the one that gives most rows the same number of fields, and returns a sample.
func (l *layout) findDelimiter(given string, in *input, firstLine int) ([]record, error) {
	l.delimiter = noDelimiter
	lines, _ := l.sample(in, firstLine) // The chosen delimiter meets any real error again.
	if len(lines) > 0 && len(lines[0].fields[0]) <= len("sep=;") {
		if declared, ok := strings.CutPrefix(lines[0].fields[0], "sep="); ok { // Excel's convention; a tab has been trimmed.
			given, firstLine = cmp.Or(given, declared, "\t"), lines[0].line+1
		}
	}
	switch {
	case given == "tab" || given == `\t`:
		l.delimiter = "\t"
	case utf8.RuneCountInString(given) == 1 && given != `"`:
		l.delimiter = given
	case given == "":
		l.delimiter = bestDelimiter(*l, in, firstLine)
	case given != "none":
		return nil, errors.New("--delimiter takes one character other than a quote, or tab, or none")
	}
	return l.sample(in, firstLine)
}

func bestDelimiter(l layout, in *input, firstLine int) string {
	best, bestScore := noDelimiter, 0
	for _, l.delimiter = range []string{"\t", ";", ",", "|"} {
		records, _ := l.sample(in, firstLine)
		width, rows := commonWidth(records)
		score := rows<<16 + width
		if width < 2 {
			continue
		}
		// Under a header of one field, a separator must be regular, and must not be a decimal comma.
		if len(records[0].fields) == 1 {
			if _, err := findHeader(records); err != nil || rows < 2 || len(records[len(records)/2].fields) != width && rows*2 < len(records) {
				continue
			}
		}
		if score > bestScore {
			best, bestScore = l.delimiter, score
		}
	}
	return best
}

// commonWidth returns the commonest number of fields above 1, and how many records have it.
func commonWidth(records []record) (width, rows int) {
	counts := map[int]int{}
	for _, rec := range records {
		n := len(rec.fields)
		if counts[n]++; n > 1 && (counts[n] > rows || counts[n] == rows && n > width) {
			width, rows = n, counts[n]
		}
	}
	return max(width, 1), rows
}

func holdsData(rec record) bool { return slices.ContainsFunc(rec.fields, looksTyped) }

const longestPreamble = 20

// findHeader passes over titles, details of the export and names of groups of columns. A header
// names most of the columns, and none of its names is a number or a date.
func findHeader(records []record) (record, error) {
	records = records[detailRows(records):]
	width, _ := commonWidth(records)
	fullest := slices.MaxFunc(records, func(a, b record) int { return a.filled() - b.filled() }).filled()
	for i, rec := range records[:min(len(records), longestPreamble)] {
		switch below := records[i+1:]; {
		case rec.filled()*2 <= min(fullest, width) && (width != 2 || rec.fields[0] != ""):
			if holdsData(rec) && i > 0 && len(rec.fields) == width && rec.filled() > 2 {
				return rec, errNoHeader
			}
		case holdsData(rec):
			return rec, fmt.Errorf("line %d has numbers or dates where column names are expected; use --header-line or --no-header", rec.line)
		case len(below) > 1 && below[0].filled() > rec.filled() && !holdsData(below[0]) && holdsData(below[1]):
			return rec, fmt.Errorf("line %d and line %d could each be the header; choose with --header-line", rec.line, below[0].line)
		default:
			return rec, nil
		}
	}
	return record{}, errNoHeader
}

var errNoHeader = errors.New("no line names most of the columns; use --header-line or --no-header")

// detailRows counts the rows of a block of labels and values, if a blank row sets one apart from the
// table. Such rows can be as wide as a narrow table's, so their width does not give them away.
func detailRows(records []record) int {
	for i := 0; i+2 < len(records) && i < longestPreamble && records[i].filled() <= 2; i++ {
		if next := records[i+1]; next.line > records[i].line+1 && !holdsData(next) && (next.filled() > 1 || len(records[i+2].fields) == 1) {
			first := records[0]
			if next.filled() > 2 || holdsData(records[i+2]) && (holdsData(first) || first.filled() == 1 || strings.HasSuffix(first.fields[0], ":")) {
				return i + 1
			}
		}
	}
	return 0
}
