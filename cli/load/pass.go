package load

import (
	"fmt"
	"slices"
	"strings"
)

// firstPass is the reading of a sheet that gathers the evidence, and refuses rows that seem to be no part
// of its table. A flag that says where the rows start or end turns off the checks of that end.
type firstPass struct {
	*sheet
	command  *Command
	bindings []binding
	// file is the name for cells.
	file string

	first *record
	// wordy says that the first row has no number or date. It is then observed last, and judged by the others.
	wordy       bool
	rows, blank int
	// strayQuote is the first line with a quote that is a part of the text.
	strayQuote int
	// nextHeader is the first line of words that follows a blank one, and has made text of a column.
	nextHeader int
}

func (v *surveyed) read(s *sheet) error {
	p := &firstPass{sheet: s, command: v.command, bindings: v.bind(s)}
	if len(v.sheets) > 1 {
		p.file = s.in.name
	}
	before := sumsOf(p.bindings)
	s.plain = new(span)
	tail, err := s.eachRow(v.command, "Reading", p.visit)
	if err != nil || p.rows == 0 || s.keyed {
		return err
	}
	if p.wordy {
		if err := p.observeWordy(); err != nil {
			return err
		}
	}
	p.addNotes()
	if v.command.DataLine == 0 {
		err = checkFirstRow(p.first, p.rows, p.bindings, before.since(p.bindings))
	}
	if err == nil && v.command.SkipLast == nil {
		err = checkTail(tail, p.rows, p.bindings, before.since(p.bindings))
	}
	if err == nil && p.nextHeader > 0 && v.command.SkipLast == nil && v.command.DataLine == 0 {
		err = fmt.Errorf("line %d seems to start another table; put each in a file of its own, "+
			"or use --data-line %d to load every row as it is", p.nextHeader, p.dataLine)
	}
	return err
}

func (p *firstPass) visit(rec *record) error {
	p.rows++
	if p.plain != nil && !p.plain.extend(rec, len(p.header.fields)) {
		p.plain = nil
	}
	if p.rows == 1 {
		p.first, p.wordy = rec.clone(), !p.keyed && !holdsData(rec)
	} else {
		p.blank += rec.gap
	}
	switch {
	case p.rows > 1 && rec.gap > 0 && p.nextHeader == 0 && rec.filled() > 1 && !holdsData(rec):
		typed := p.typedColumns()
		p.observe(rec)
		if p.typedColumns() < typed {
			p.nextHeader = rec.line
		}
	case p.rows > 1 || !p.wordy:
		p.observe(rec)
	}
	if rec.plainEnd == 0 && p.strayQuote == 0 && strings.Contains(rec.raw, `"`) {
		for i, text := range rec.fields {
			if rec.kinds[i] == bare && strings.Contains(text, `"`) {
				p.strayQuote = rec.line
			}
		}
	}
	switch {
	case p.command.DataLine > 0:
	case p.header.line > 0 && p.width > 1 && slices.Equal(rec.fields, p.header.fields):
		return fmt.Errorf("line %d repeats the header; remove it, or use --data-line %d to load every row as it is",
			rec.line, p.dataLine)
	case p.comment != "" && strings.HasPrefix(rec.raw, p.comment):
		return fmt.Errorf("line %d seems to be a comment; use --comment %q to leave such lines out, "+
			"or --data-line %d to keep them", rec.line, p.comment, p.dataLine)
	}
	return nil
}

func (p *firstPass) observe(rec *record) {
	for i := range p.bindings {
		b := &p.bindings[i]
		text, k := b.in(rec)
		if !b.evidence.observePlain(text, k) {
			b.evidence.observe(cell{file: p.file, line: rec.line, text: text, kind: k})
		}
	}
}

func (p *firstPass) typedColumns() (count int) {
	for _, b := range p.bindings {
		count += one(b.evidence.values > 0 && b.evidence.fits() != 0)
	}
	return count
}

func (p *firstPass) observeWordy() error {
	typed := p.typedColumns()
	p.observe(p.first)
	isRule := strings.Trim(strings.Join(p.first.fields, ""), "-=+: ") == "" && p.first.filled() > 0
	if p.command.DataLine > 0 || p.typedColumns() >= typed && (!isRule || typed == 0) {
		return nil
	}
	return fmt.Errorf("line %[1]d seems to hold units or more of the header; use --data-line %[2]d to leave it out, "+
		"--header-line %[1]d if it is the header, or --data-line %[1]d to keep it", p.first.line, p.first.line+1)
}

func (p *firstPass) addNotes() {
	if p.blank > 0 {
		p.note("left out %s among the data", count(p.blank, "blank row"))
	}
	unquoted := slices.ContainsFunc(p.bindings, func(b binding) bool { return b.evidence.quotedText })
	if p.strayQuote > 0 && unquoted && p.command.Quotes == "" {
		p.note("quotes around whole fields were removed, though those on line %d are a part of the text (see --quotes)",
			p.strayQuote)
	}
}
