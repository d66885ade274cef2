package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// textFile is a delimited file that has been read once, to learn its columns.
type textFile struct {
	layout
	command *Command
	in      *input
	fields  []textField
	// width is the number of fields that every row must have.
	width int
}

type textField struct {
	column
	position int
	evidence evidence
	reading  reading
	// integer is set for an existing integer column, which takes 12 for 12.0.
	integer bool
}

func surveyText(c *Command, in *input, table *table) (*textFile, error) {
	l, err := findLayout(c, in)
	if err != nil {
		return nil, err
	}
	f := &textFile{layout: l, command: c, in: in}
	style := conventions{demanded: demandedReadings(c), delimiter: l.delimiter}
	if err := f.nameFields(table, style.ruledOut()); err != nil {
		return nil, err
	}
	if err := f.survey(); err != nil {
		return nil, err
	}
	f.fields = slices.DeleteFunc(f.fields, func(field textField) bool { // What a separator at the end of each line leaves.
		return !c.NoHeader && l.header.fields[field.position] == "" && field.evidence.first.line+field.evidence.placeholders == 0
	})
	for i := range f.fields {
		style.learn(&f.fields[i].evidence)
	}
	for i := range f.fields {
		if err := f.fields[i].decide(style, table); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f *textFile) nameFields(table *table, ruledOut reading) error {
	names := columnNames(f.header.fields)
	if f.command.NoHeader {
		for i, existing := range table.existing[:min(len(names), len(table.existing))] {
			names[i] = existing.name
		}
	}
	for position, name := range names {
		field := textField{column: column{name: name}, position: position}
		if field.evidence.ruledOut = ruledOut; f.header.fields[position] != "" || f.command.NoHeader {
			f.width = position + 1
		}
		if target, err := table.match(name); table.exists && err == nil {
			field.evidence.ruledOut |= anyReading &^ readingsFor(target.sqlType)
		}
		f.fields = append(f.fields, field)
	}
	for _, name := range f.command.Text {
		i := slices.Index(names, columnName(name))
		if i < 0 {
			return fmt.Errorf("--text names %q, which is not a column of the file", name)
		}
		f.fields[i].evidence.ruledOut = anyReading
	}
	return nil
}

func (field *textField) decide(style conventions, table *table) (err error) {
	e := &field.evidence
	if field.reading, err = style.choose(field.name, e); err != nil {
		return err
	}
	field.sqlType, field.note = e.sqlType(field.reading), explain(field.name, e, field.reading)
	if !table.exists {
		return nil
	}
	target, err := table.match(field.name)
	if err != nil {
		return err
	}
	if e.values == 0 {
		field.reading = e.fits() & -e.fits() // It turns placeholders into NULLs.
	}
	field.name, field.sqlType, field.integer = target.name, target.sqlType, slices.Contains(integerTypes, target.sqlType)
	return checkFit(target, e, field.reading)
}

// eachRow reads the rows of the table, each with a field for every column.
func (f *textFile) eachRow(activity string, visit func(record) error) error {
	r, err := f.open(f.in, activity)
	if err != nil {
		return err
	}
	var held []record // They may turn out to be among the last.
	for {
		rec, err := r.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if rec.line < f.dataLine {
			continue
		}
		if skip := f.command.SkipLast; skip != nil {
			if held = append(held, rec.clone()); len(held) <= *skip {
				continue
			}
			rec, held = held[0], held[1:]
		}
		if rec, err = f.regular(rec); err != nil {
			return err
		}
		if err := visit(rec); err != nil {
			return err
		}
	}
}

func (f *textFile) regular(rec record) (record, error) {
	count := len(f.header.fields)
	if len(rec.fields) < f.width || len(rec.fields) > count && (record{fields: rec.fields[count:]}).filled() > 0 {
		return rec, fmt.Errorf("line %d has %d fields separated by %q, where %d are expected; correct it, or see --delimiter, --header-line and --skip-last",
			rec.line, len(rec.fields), f.delimiter, f.width)
	}
	for len(rec.fields) < count {
		rec.fields = append(rec.fields, "")
	}
	for i, field := range rec.fields {
		if slices.Contains(f.command.Null, field) {
			rec.fields[i] = ""
		}
	}
	return rec, nil
}

var totalLabel = regexp.MustCompile(`^(?i)(grand |sub)?(totals?|sum|summe|gesamt|totaal|totale) ?:?$`)

func (f *textFile) survey() error {
	// The first row is judged by the others, as it may be a second line of the header.
	var first, last record
	observe := func(rec record) {
		for i := range f.fields {
			f.fields[i].evidence.observe(cell{rec.line, rec.fields[i]})
		}
	}
	err := f.eachRow("Reading", func(rec record) error {
		if last = (record{rec.line, append(last.fields[:0], rec.fields...)}); first.line == 0 && !holdsData(rec) {
			first = rec.clone()
		} else if observe(rec); first.line == 0 {
			first.line = -1
		}
		if f.header.line > 0 && slices.Equal(rec.fields, f.header.fields) && f.width > 1 && f.command.DataLine == 0 {
			return fmt.Errorf("line %d repeats the header; remove it, or use --data-line %d to load every row as it is", rec.line, f.dataLine)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if first.line > 0 {
		typed := f.typedFields()
		onlyDashes := strings.Trim(strings.Join(first.fields, ""), "-") == ""
		if observe(first); (f.typedFields() < typed || onlyDashes && typed > 0) && f.command.DataLine == 0 {
			return fmt.Errorf("line %d seems to hold units or more of the header; use --data-line %d to leave it out, or --data-line %d to keep it",
				first.line, first.line+1, first.line)
		}
	}
	label := slices.IndexFunc(last.fields, func(field string) bool { return field != "" && !looksTyped(field) })
	if f.command.SkipLast == nil && label >= 0 && totalLabel.MatchString(last.fields[label]) && holdsData(last) {
		return fmt.Errorf("line %d seems to hold totals; use --skip-last 1 to leave it out, or --skip-last 0 to keep it", last.line)
	}
	return nil
}

func (f *textFile) typedFields() (count int) {
	for i := range f.fields {
		if e := &f.fields[i].evidence; e.values > 0 && e.fits() != 0 {
			count++
		}
	}
	return count
}

func (f *textFile) columns() []column {
	columns := make([]column, len(f.fields))
	for i := range f.fields {
		columns[i] = f.fields[i].column
	}
	return columns
}

func (f *textFile) copyTo(w io.Writer) error {
	var line []byte
	return f.eachRow("Loading", func(rec record) (err error) {
		line = line[:0]
		for i := range f.fields {
			field := &f.fields[i]
			var ok bool
			if line, ok = field.append(line, rec.fields[field.position]); !ok {
				return fmt.Errorf("line %d changed while the file was being read", rec.line)
			}
			line = append(line, '\t')
		}
		line[len(line)-1] = '\n'
		_, err = w.Write(line)
		return err
	})
}

func (field *textField) append(dst []byte, text string) (_ []byte, ok bool) {
	if field.reading == 0 && text != "" {
		return appendEscaped(dst, norm.NFC.String(text)), true
	}
	if text = plainSpelling(text); text == "" || isPlaceholder(text) {
		return append(dst, null...), true
	}
	start := len(dst)
	dst, _, ok = field.reading.appendValue(dst, text)
	if whole, decimals, _ := bytes.Cut(dst[start:], []byte(".")); field.integer && len(whole) > 0 && strings.Trim(string(decimals), "0") == "" {
		dst = dst[:start+len(whole)]
	}
	return dst, ok
}
