package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// sheet is an input as records, and says where among them the table is.
type sheet struct {
	in   *input
	open func(activity string) (recordReader, error)
	// form describes the format, and delimiter is empty unless that is text.
	form, delimiter string
	// header has no line if the file has none. keyed says that its names are the keys of JSON objects.
	header   *record
	keyed    bool
	dataLine int
	// title is the first row, and comment its mark if it has one, if it was passed over unasked.
	title, comment string
	// width is the number of fields that every row must have.
	width int
	// plain is set by the first reading, if the rows are a span.
	plain *span
}

const sampleRows = 200

// sample returns the first records from a line on, and any error that cut them short.
func sample(open func() (recordReader, error), firstLine int) (records []*record, err error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer closeRead(r)
	for len(records) < sampleRows {
		rec := new(record)
		switch err := r.next(rec); {
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return records, err
		case rec.line >= firstLine:
			records = append(records, rec)
		}
	}
	return records, nil
}

func openSheet(c *Command, in *input) (*sheet, error) {
	s := &sheet{in: in}
	firstLine := c.HeaderLine
	if c.NoHeader {
		firstLine = c.DataLine
	}
	var records []*record
	var err error
	if in.format == workbookFormat {
		err = s.readWorkbook(c.Sheet)
		if err == nil {
			records, err = sample(func() (recordReader, error) { return s.open("") }, firstLine)
		}
	} else {
		records, err = s.readText(c, firstLine)
	}
	if err == nil && !s.keyed {
		err = s.findTable(c, records)
	}
	return s, err
}

// readText returns a sample, unless the text is JSON.
func (s *sheet) readText(c *Command, firstLine int) (records []*record, err error) {
	if c.Sheet != "" {
		return nil, errors.New("it is not a workbook, so --sheet does not apply")
	}
	d := dialect{encoding: c.Encoding}
	if d.encoding == "" {
		d.encoding, err = s.in.detectEncoding()
		if err != nil {
			return nil, err
		}
	}
	if c.Encoding == "" && d.encoding == westernName && !slices.Contains(s.in.all.notes, westernNote) {
		s.in.all.note(westernNote)
	}
	head, err := readHead(s.in.text("Checking", d.encoding))
	if err != nil {
		return nil, err
	}
	if c.Delimiter == "" {
		s.keyed, err = isJSON(head)
		if err != nil {
			return nil, err
		}
	}
	if s.keyed {
		return nil, s.readJSON(d.encoding)
	}
	d, records, err = findDialect(c, s.in, d, firstLine)
	s.open = func(activity string) (recordReader, error) { return d.open(s.in, activity) }
	s.form, s.delimiter = d.describe(), d.delimiter
	return records, err
}

const westernNote = westernName + " is a guess from the spelling; " +
	"if accents are wrong, name the encoding with --encoding"

func (s *sheet) findTable(c *Command, records []*record) (err error) {
	switch {
	case len(records) == 0:
		return errors.New("it has no rows")
	case c.NoHeader:
		s.header = &record{fields: make([]string, len(records[0].fields))}
	case hasRowNames(records):
		s.header = &record{line: records[0].line, fields: append([]string{""}, records[0].fields...)}
		s.note("the header is one name short, so the first column is taken for R's row names")
	case c.HeaderLine > 0:
		s.header = records[0]
	default:
		s.header, err = findHeader(records)
		if err != nil {
			return err
		}
		if err := checkHeader(records, s.header); err != nil {
			return err
		}
		if s.header != records[len(records)-1] &&
			!slices.ContainsFunc(records[slices.Index(records, s.header):], holdsData) {
			s.note("line %d is taken for the header, though the rows are words too (see --no-header)", s.header.line)
		}
		if first := records[0]; first != s.header {
			s.title, s.comment = strings.TrimSpace(strings.Join(first.fields, " ")), strings.TrimSpace(markOf(first))
		}
	}
	s.dataLine = max(c.DataLine, s.header.line+1)
	for position, name := range s.header.fields {
		if name != "" || c.NoHeader {
			s.width = position + 1
		}
	}
	return nil
}

// note adds a line to the report.
func (s *sheet) note(format string, args ...any) {
	s.in.all.note("%v", s.in.locate(fmt.Errorf(format, args...)))
}

func (s *sheet) describe() string {
	switch {
	case s.keyed:
		return s.form
	case s.header.line == 0:
		return s.form + ", no header"
	case s.title != "":
		return fmt.Sprintf("%s, header on line %d below %.40q", s.form, s.header.line, s.title)
	}
	return fmt.Sprintf("%s, header on line %d", s.form, s.header.line)
}

// tailRows is how many of a sheet's last rows may be totals or a footer.
const tailRows = 8

// eachRow visits the rows of the table, each with a field for every name of the header. It returns the last of them.
func (s *sheet) eachRow(c *Command, activity string, visit func(*record) error) (tail []*record, err error) {
	r, err := s.open(activity)
	if err != nil {
		return nil, err
	}
	defer closeRead(r)
	// Row n is read into ring[n % len(ring)], and visited once it cannot be among those to leave out.
	skip := max(*cmp.Or(c.SkipLast, new(0)), 0)
	var ring []*record
	size := skip + tailRows + 1
	for read := 0; ; {
		if len(ring) < size && len(ring) == read {
			ring = append(ring, new(record))
		}
		rec := ring[read%size]
		err := r.next(rec)
		if errors.Is(err, io.EOF) {
			for n := max(read-skip-tailRows, 0); n < read-skip; n++ {
				tail = append(tail, ring[n%size])
			}
			return tail, nil
		}
		if err != nil {
			return nil, err
		}
		if rec.line < s.dataLine {
			continue
		}
		read++
		if read <= skip {
			continue
		}
		if skip > 0 {
			rec = ring[(read-1-skip)%size]
		}
		if err := s.regularize(rec, c.Null); err != nil {
			return nil, err
		}
		if err := visit(rec); err != nil {
			return nil, err
		}
	}
}

func (s *sheet) regularize(rec *record, nulls []string) error {
	names := len(s.header.fields)
	if len(rec.fields) < s.width || len(rec.fields) > names && (&record{fields: rec.fields[names:]}).filled() > 0 {
		return fmt.Errorf("line %d has %s separated by %q, where %d are expected; correct it, "+
			"or see --delimiter, --quotes, --comment, --header-line and --skip-last",
			rec.line, count(len(rec.fields), "field"), s.delimiter, s.width)
	}
	for len(rec.fields) < names {
		rec.plainEnd = 0
		rec.add("", bare)
	}
	for _, spelling := range nulls {
		for i, field := range rec.fields {
			if field == spelling {
				rec.fields[i], rec.kinds[i] = "", bare
			}
		}
	}
	return nil
}
