package load

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// This file finds out how a text file is cut into records, from a sample of them.

func (d dialect) describe() string {
	parts := []string{d.encoding, fmt.Sprintf("separated by %q", d.delimiter)}
	switch d.delimiter {
	case noDelimiter:
		parts[1] = "one column"
	case blanks:
		parts[1] = "separated by blanks"
	}
	if d.quotes == backslashQuotes || d.quotes == singleQuotes {
		parts = append(parts, d.quotes+" quotes")
	}
	return strings.Join(parts, ", ")
}

// sampler takes the first records of a file under one dialect after another.
type sampler struct {
	in        *input
	firstLine int
}

func (s sampler) sample(d dialect) ([]*record, error) {
	return sample(func() (recordReader, error) { return d.open(s.in, "Checking") }, s.firstLine)
}

var singleQuoted = regexp.MustCompile(`^'[^']*'([,;\t|] ?'[^']*')+$`)

// findDialect completes a dialect that has its encoding. It returns a sample from firstLine on.
func findDialect(c *Command, in *input, d dialect, firstLine int) (dialect, []*record, error) {
	s, given := sampler{in, firstLine}, c.Delimiter
	d.quotes, d.comment = c.Quotes, c.Comment
	// The chosen dialect meets any real error again.
	lines, _ := s.sample(dialect{encoding: d.encoding, delimiter: noDelimiter, comment: d.comment, quotes: noQuotes})
	if len(lines) > 0 {
		first := strings.Trim(lines[0].fields[0], `"`)
		// Excel's convention. A tab has been trimmed.
		if declared, ok := strings.CutPrefix(first, "sep="); ok && len(declared) <= 1 {
			given, s.firstLine = cmp.Or(given, declared, "\t"), lines[0].line+1
		}
		if d.quotes == "" && singleQuoted.MatchString(lines[0].fields[0]) {
			d.quotes = singleQuotes
		}
	}
	var err error
	switch {
	case given == "tab" || given == `\t`:
		d.delimiter = "\t"
	case given == "space":
		d.delimiter = blanks
	case given == "none":
		d.delimiter = noDelimiter
	case utf8.RuneCountInString(given) == 1 && given != `"`:
		d.delimiter = given
	case given == "":
		d.delimiter, err = s.bestDelimiter(d, c.NoHeader)
	default:
		err = errors.New("--delimiter takes one character other than a quote, or tab, space or none")
	}
	if err != nil {
		return d, nil, err
	}
	d, records, err := s.sampleQuoted(d)
	return d, records, err
}

// sampleQuoted is sample, and turns to backslashes if the file cannot be read without them.
func (s sampler) sampleQuoted(d dialect) (dialect, []*record, error) {
	records, err := s.sample(d)
	if _, is := errors.AsType[backslashError](err); is {
		other := d
		other.quotes = backslashQuotes
		if records, err := s.sample(other); err == nil {
			return other, records, nil
		}
	}
	return d, records, err
}

// candidate is how a delimiter cuts the sample.
type candidate struct {
	delimiter string
	// rows have the commonest width, and typed is the share of their fields that are numbers or dates.
	rows, width int
	typed       float64
}

func (c candidate) compare(other candidate) int {
	isTab := func(c candidate) int { return strings.Count(c.delimiter, "\t") }
	return cmp.Or(cmp.Compare(c.rows, other.rows), cmp.Compare(isTab(c), isTab(other)),
		cmp.Compare(c.typed, other.typed), cmp.Compare(c.width, other.width))
}

// bestDelimiter picks the one that gives most rows the same number of fields.
func (s sampler) bestDelimiter(d dialect, noHeader bool) (string, error) {
	var candidates []candidate
	for _, d.delimiter = range []string{"\t", ";", ",", "|"} {
		_, records, err := s.sampleQuoted(d)
		if err != nil { // The error is met again, and names its cause, only if this delimiter wins.
			unquoted := d
			unquoted.quotes = noQuotes
			records, _ = s.sample(unquoted)
		}
		c := candidate{delimiter: d.delimiter}
		c.width, c.rows = commonWidth(records)
		if c.width < 2 || len(records[0].fields) == 1 && !cutsTable(records, c, noHeader) {
			continue
		}
		for _, rec := range records {
			if len(rec.fields) == c.width {
				c.typed += float64(typedFields(rec)) / float64(c.rows*c.width)
			}
		}
		candidates = append(candidates, c)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.compare(a) })
	switch {
	case len(candidates) == 0:
		return noDelimiter, s.checkOneColumn(d)
	case len(candidates) > 1 && candidates[0].compare(candidates[1]) == 0:
		return "", fmt.Errorf("both %q and %q could separate the fields; choose with --delimiter",
			candidates[0].delimiter, candidates[1].delimiter)
	}
	return candidates[0].delimiter, nil
}

// cutsTable judges a delimiter that the first line lacks. That line may be a title, or the header of one
// column whose values have decimal commas or are prose.
func cutsTable(records []*record, c candidate, noHeader bool) bool {
	if noHeader {
		return c.rows*2 > len(records)
	}
	if hasRowNames(records) {
		return true
	}
	header, err := findHeader(records)
	if _, undecided := errors.AsType[choiceError](err); err != nil && !undecided {
		return false
	}
	below := records[slices.Index(records, header)+1:]
	var cut, withData int
	for _, rec := range below {
		cut += one(len(rec.fields) > 1)
		withData += one(len(rec.fields) > 1 && holdsData(rec))
	}
	regular := c.rows >= 2 && (len(records[len(records)/2].fields) == c.width || c.rows*2 >= len(records))
	return regular || len(header.fields) > 1 && withData*2 > len(below) && cut == len(below)
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// checkOneColumn refuses lines that seem to have fields after all, between blanks or a rare delimiter.
func (s sampler) checkOneColumn(d dialect) error {
	for _, d.delimiter = range []string{blanks, "\x01", "\x1F", "^", "~", ":", "¦", "§", "；", "，"} {
		records, _ := s.sample(d)
		width, rows := commonWidth(records)
		if rows < 2 {
			continue
		}
		var withData, aligned int
		for _, rec := range records {
			withData += one(len(rec.fields) > 1 && holdsData(rec) && !looksTyped(rec.raw))
			aligned += one(strings.Contains(strings.TrimSpace(rec.raw), "  ") && !looksTyped(rec.raw))
		}
		headed := slices.ContainsFunc(records[:min(len(records), longestPreamble)], func(rec *record) bool {
			return len(rec.fields) >= width-1 && len(rec.fields) > 1 && !holdsData(rec)
		})
		regular := rows*3 >= len(records)*2 && (headed || withData == len(records))
		switch {
		case d.delimiter == blanks && (regular && withData*2 >= len(records) || aligned*2 > len(records)):
			return errors.New("its columns seem to be lined up with blanks; " +
				"use --delimiter space, or --delimiter none for one column")
		case d.delimiter != blanks && rows == len(records) && headed:
			return fmt.Errorf("its fields seem to be separated by %q; "+
				"give that with --delimiter, or --delimiter none for one column",
				d.delimiter)
		}
	}
	return nil
}

// commonWidth returns the commonest number of fields above 1, and how many records have it.
func commonWidth(records []*record) (width, rows int) {
	counts := map[int]int{}
	for _, rec := range records {
		n := len(rec.fields)
		counts[n]++
		if n > 1 && (counts[n] > rows || counts[n] == rows && n > width) {
			width, rows = n, counts[n]
		}
	}
	return max(width, 1), rows
}
