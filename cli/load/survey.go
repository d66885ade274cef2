package load

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/sql/jsondoc"
)

// surveyed is some sheets that have been read once, to learn their columns. Those are matched by name.
type surveyed struct {
	command *Command
	sheets  []*sheet
	fields  []*field
	// plain says that the lines are sent as they are.
	plain bool
}

type field struct {
	column
	// places has an entry for each sheet that has the column.
	places map[*sheet]place
	// named is false for what may be only the room after a separator at the end of each line.
	named    bool
	evidence evidence
	reading  reading
	// target is the existing column, if there is one.
	target column
	// verbatim says that every value is already as the server takes it.
	verbatim bool
}

// place is where a sheet has a column: at a position, or else in the name of a folder.
type place struct {
	position int
	folder   string
}

func (p place) in(rec *record) (string, kind) {
	if p.position < 0 {
		return p.folder, bare
	}
	return rec.fields[p.position], rec.kinds[p.position]
}

func survey(c *Command, inputs *inputs, table *table) (*surveyed, error) {
	v := &surveyed{command: c}
	for _, in := range inputs.list {
		s, err := openSheet(c, in)
		if err == nil {
			err = v.addSheet(s, table)
		}
		if err != nil {
			return nil, in.locate(err)
		}
	}
	style := conventions{demanded: demandedReadings(c), delimiter: v.sheets[0].delimiter}
	if err := v.prepare(table, style.ruledOut()); err != nil {
		return nil, err
	}
	for _, s := range v.sheets {
		if err := v.read(s); err != nil {
			return nil, s.in.locate(err)
		}
	}
	v.fields = slices.DeleteFunc(v.fields, func(f *field) bool { return !f.named && f.evidence.isEmpty() })
	if len(v.fields) == 0 {
		return nil, errNoHeader
	}
	for _, f := range v.fields {
		style.learn(&f.evidence)
	}
	for _, f := range v.fields {
		if err := f.decide(style, table); err != nil {
			return nil, err
		}
		if lacking := len(v.sheets) - len(f.places); lacking > 0 {
			f.note = joinNotes(f.note, "NULL for "+count(lacking, "file")+" without it")
		}
	}
	v.plain = v.isPlain()
	return v, nil
}

func (v *surveyed) fieldNamed(name string) *field {
	for _, f := range v.fields {
		if f.name == name {
			return f
		}
	}
	return nil
}

func (v *surveyed) addSheet(s *sheet, table *table) error {
	names := columnNames(s.header.fields)
	if s.header.line == 0 && !s.keyed {
		for i, existing := range table.existing[:min(len(names), len(table.existing))] {
			names[i] = existing.name
		}
	}
	known := 0
	for _, name := range names {
		known += one(v.fieldNamed(name) != nil)
	}
	if len(v.sheets) > 0 && known*2 <= max(len(names), len(v.sheets[0].header.fields)) {
		return fmt.Errorf("its columns are not those of %q; load each file into a table of its own",
			v.sheets[0].in.name)
	}
	add := func(name string, at place, named bool) {
		f := v.fieldNamed(name)
		if f == nil {
			f = &field{column: column{name: name}, places: map[*sheet]place{}}
			v.fields = append(v.fields, f)
		}
		f.places[s], f.named = at, f.named || named
	}
	for position, name := range names {
		add(name, place{position: position}, s.header.fields[position] != "" || s.header.line == 0)
	}
	for _, folder := range dataset.Folders(s.in.inside) {
		if name := columnName(folder.Key); !slices.Contains(names, name) {
			add(name, place{position: -1, folder: folder.Value}, true)
		}
	}
	v.sheets = append(v.sheets, s)
	return nil
}

// prepare rules out the readings that the flags and an existing table leave no room for.
func (v *surveyed) prepare(table *table, ruledOut reading) error {
	for _, f := range v.fields {
		e := &f.evidence
		e.ruledOut, e.centuryStart = ruledOut, v.command.CenturyStart
		e.datesAreSure = ruledOut&asMoment != 0
		if target, err := table.match(f.name); table.exists && err == nil {
			e.ruledOut |= anyReading &^ readingsFor(target.sqlType)
			e.numbersAreSure = readingsFor(target.sqlType) == asNumber
		}
	}
	for _, name := range v.command.Text {
		f := v.fieldNamed(columnName(name))
		if f == nil {
			return fmt.Errorf("--text names %q, which is not a column of the file", name)
		}
		f.evidence.ruledOut = anyReading
	}
	return nil
}

// binding is a field in one sheet.
type binding struct {
	*field
	place
}

func (v *surveyed) bind(s *sheet) (list []binding) {
	for _, f := range v.fields {
		at, present := f.places[s]
		if !present {
			at.position = -1
		}
		list = append(list, binding{f, at})
	}
	return list
}

func (v *surveyed) describe() string {
	first := v.sheets[0].describe()
	switch {
	case len(v.sheets) == 1:
		return first
	case slices.ContainsFunc(v.sheets, func(s *sheet) bool { return s.describe() != first }):
		return fmt.Sprintf("%d files, each in its own way; the first: %s", len(v.sheets), first)
	}
	return fmt.Sprintf("%d files: %s", len(v.sheets), first)
}

func (v *surveyed) columns() (columns []column) {
	for _, f := range v.fields {
		columns = append(columns, f.column)
	}
	return columns
}

func (v *surveyed) copyTo(w io.Writer) error {
	for _, s := range v.sheets {
		var err error
		if v.plain {
			err = s.copyLines(w)
		} else {
			err = v.copySheet(s, w)
		}
		if err == nil {
			err = s.in.checkUnchanged()
		}
		if err != nil {
			return s.in.locate(err)
		}
	}
	return nil
}

func (v *surveyed) copySheet(s *sheet, w io.Writer) error {
	bindings := v.bind(s)
	var lines []byte
	_, err := s.eachRow(v.command, "Loading", func(rec *record) (err error) {
		for i := range bindings {
			b := &bindings[i]
			text, k := b.in(rec)
			ok := true
			if b.verbatim && text != "" {
				lines = append(lines, text...)
			} else {
				lines, ok = b.append(lines, text, k)
			}
			if !ok {
				return fmt.Errorf("line %d changed while the file was being read", rec.line)
			}
			lines = append(lines, '\t')
		}
		lines[len(lines)-1] = '\n'
		if len(lines) >= bufferSize {
			_, err = w.Write(lines)
			lines = lines[:0]
		}
		return err
	})
	if err == nil {
		_, err = w.Write(lines)
	}
	return err
}

// append appends a value in COPY's text format.
func (f *field) append(dst []byte, text string, k kind) (_ []byte, ok bool) {
	if f.reading == 0 {
		return f.appendText(dst, text, k), true
	}
	text = plainSpelling(text)
	if text == "" || k != typedString && isPlaceholder(text) {
		return append(dst, null...), true
	}
	start := len(dst)
	dst, _, ok = f.evidence.appendValue(dst, f.reading, text, k)
	// An integer column takes 12 for 12.0.
	whole, decimals, _ := bytes.Cut(dst[start:], []byte("."))
	if len(whole) > 0 && len(bytes.Trim(decimals, "0")) == 0 && slices.Contains(integerTypes, f.target.sqlType) {
		dst = dst[:start+len(whole)]
	}
	return dst, ok
}

func (f *field) appendText(dst []byte, text string, k kind) []byte {
	switch {
	case k == typedString && f.isJSON():
		return appendEscaped(dst, jsondoc.AppendQuoted(nil, []byte(text)))
	case text == "" && (k != typedString || !f.holdsText()),
		k <= quoted && len(text) <= longestPlaceholder && f.isNull(text, k):
		return append(dst, null...)
	case k > quoted || isASCII(text):
		return appendEscaped(dst, text)
	}
	return appendEscaped(dst, norm.NFC.String(text))
}

// isJSON reports whether the values are parts of JSON documents, and stay so.
func (f *field) isJSON() bool {
	return f.evidence.nested && (f.sqlType == "jsonb" || f.sqlType == "json")
}

func (f *field) holdsText() bool {
	return f.target.name == "" || slices.Contains(textTypes, f.target.sqlType)
}

// isNull reports whether a text that has no reading stands for a missing value.
func (f *field) isNull(text string, k kind) bool {
	if !f.holdsText() {
		return isPlaceholder(text)
	}
	return k == bare && (text == null || f.evidence.quotesAllText() && isNullWord(text))
}
