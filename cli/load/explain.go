package load

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file says what was decided about a column, unless it goes without saying.

var (
	leadingZero = regexp.MustCompile(`^0[0-9]+$`)
	bareClock   = regexp.MustCompile(`^\d\d?:\d\d$`)
	dateName    = regexp.MustCompile(`(?i)date|day|time|[ _](on|at)$`)
	daySerial   = regexp.MustCompile(`^[2-6][0-9]{4}([.,][0-9]+)?$`)
	compactDate = regexp.MustCompile(`^(19|20)\d\d[01]\d[0-3]\d$`)
	withUnit    = regexp.MustCompile(`^-?(\p{Sc} ?-?[0-9][0-9.,]*|[0-9][0-9.,]*[ \x{A0}]?[\p{Sc}%°\pL]{1,4})$`)
	// nearMiss is a number or a date in a form that is not known.
	nearMiss = regexp.MustCompile(`^[-+(<>~]?\d[-\d.,:/ '’]*\d\)?$|^\d{1,4}[-/.]\d\d?[-/.]\d|` +
		`^\d\d?\.?[- ]\pL{3,9}\.?[- ]\d\d|` +
		`^\pL{3,9}\.?,? .*\b(19|20)\d\d\b.*\d:\d\d|^\pL{3}-\d\d$|^\d+[eE]\d+$`)
)

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

func (f *field) explain(style conventions) string {
	e := &f.evidence
	switch {
	case e.isEmpty():
		return "no values"
	case f.reading == 0 && f.holdsText():
		return joinNotes(e.whyText(), e.textNulls(), e.textDoubts(style))
	case f.reading&asNumber != 0:
		return joinNotes(f.numberNotes(), e.nulls())
	case f.reading&asMoment != 0:
		return joinNotes(f.momentNotes(), f.secondsNote(), e.nulls())
	case f.reading == asTime && bareClock.MatchString(e.first.text):
		return joinNotes(fmt.Sprintf("%s is taken for hours and minutes (see --text)", e.first), e.nulls())
	case f.reading == asTime:
		return joinNotes(f.secondsNote(), e.nulls())
	}
	return e.nulls()
}

func (e *evidence) nulls() string {
	if e.placeholders == 0 {
		return ""
	}
	return fmt.Sprintf("NULL for %d like %s", e.placeholders, cmp.Or(e.placeholder, e.escapedNull))
}

func (e *evidence) whyText() string {
	switch misfit := e.misfit; {
	case e.nested:
		return ""
	case e.values > 0 && e.fits()&asNumber != 0:
		return fmt.Sprintf("%s is a number only with --decimal comma", e.first)
	case e.values > 0 && e.fits()&asMoment != 0:
		return fmt.Sprintf("%s is a date only with --date-order ymd", e.first)
	case e.otherUnit.line > 0:
		return fmt.Sprintf("not numbers, as %s is not in the unit of the others", e.otherUnit)
	case misfit.kind == typedString && e.fitted == 0 && e.typedLater == 0:
		return ""
	case leadingZero.MatchString(misfit.text):
		return "keeps the leading zero of " + misfit.String()
	case e.fitted > 0 || e.typedLater*2 >= min(e.values, sampleAfterMisfit) && e.typedLater > 0:
		return "widened to text for " + misfit.String()
	case withUnit.MatchString(misfit.text):
		return "not a number because of the unit in " + misfit.String()
	case nearMiss.MatchString(misfit.text):
		return misfit.String() + " is in no known form of a number or a date"
	}
	return ""
}

func (e *evidence) textNulls() string {
	var escaped, other string
	if e.escapedNull.line > 0 {
		escaped = `NULL for \N`
	}
	switch word := e.placeholder; {
	case word.line == 0:
	case e.quotesAllText() && e.nullWord.line > 0:
		other = fmt.Sprintf("NULL for %s and the like, which alone have no quotes", e.nullWord)
	default:
		other = fmt.Sprintf("keeps %s as text (see --null)", word)
	}
	return joinNotes(escaped, other)
}

func (e *evidence) textDoubts(style conventions) string {
	var backslash, total string
	if style.escapedNulls && e.backslash.line > 0 {
		backslash = fmt.Sprintf("keeps the backslash in %s, which COPY would take for an escape", e.backslash)
	}
	if e.total.line > 0 {
		total = fmt.Sprintf("the row of %s may hold totals", e.total)
	}
	return joinNotes(backslash, total)
}

func (f *field) numberNotes() string {
	e := &f.evidence
	var notes []string
	switch {
	case f.reading == asCommaNumber:
		notes = append(notes, "decimal comma")
	case e.fits() == asNumber && e.ambiguous.line > 0:
		notes = append(notes, fmt.Sprintf("decimal point, also in %s (see --decimal)", e.ambiguous))
	}
	switch {
	case e.unit == "%":
		notes = append(notes, fmt.Sprintf("in percent, without the %% of %s", e.withUnit))
	case e.unit != "":
		notes = append(notes, fmt.Sprintf("in the currency %s, which is left out of %s", e.unit, e.withUnit))
	case dateName.MatchString(f.name) && compactDate.MatchString(e.first.text):
		notes = append(notes,
			fmt.Sprintf("numbers such as %s may be dates; cast them to text, and that to date", e.first))
	case dateName.MatchString(f.name) && daySerial.MatchString(e.first.text):
		notes = append(notes, fmt.Sprintf("numbers such as %s may be a spreadsheet's dates; "+
			"add them to date '1899-12-30'", e.first))
	}
	switch {
	case strings.Contains(e.doubtful.text, "E"):
		notes = append(notes, fmt.Sprintf("%s may be a long code that a spreadsheet has rounded", e.doubtful))
	case e.doubtful.line > 0:
		notes = append(notes, fmt.Sprintf("%s may stand for a missing value (see --null)", e.doubtful))
	}
	if e.nonFinite.line > 0 {
		notes = append(notes, fmt.Sprintf("%s is a value, and not NULL (see --null)", e.nonFinite))
	}
	if f.target.limited && e.traitsOf(f.reading).decimals > f.target.scale {
		notes = append(notes, "rounded to "+count(f.target.scale, "decimal"))
	}
	return joinNotes(notes...)
}

func (f *field) momentNotes() string {
	e, t := &f.evidence, f.evidence.traitsOf(f.reading)
	var notes []string
	if e.ambiguous.line > 0 || t.latestCell.line > 0 || e.fits()&(asDayFirst|asMonthFirst) != asDayFirst|asMonthFirst {
		first := map[reading]string{asDayFirst: "day", asMonthFirst: "month", asYearFirst: "year"}[f.reading]
		notes = append(notes, first+" first")
	}
	if t.latestCell.line > 0 {
		start := cmp.Or(e.centuryStart, usualCenturyStart)
		notes = append(notes, fmt.Sprintf("two-digit years are from %d to %d (see --century-start)", start, start+99))
	}
	if f.sqlType == "timestamptz" && t.precision&withZone == 0 {
		notes = append(notes, "in the server's time zone, as the file names none")
	}
	return joinNotes(notes...)
}

func (f *field) secondsNote() string {
	kept := 6
	if f.target.limited {
		kept = f.target.scale
	}
	if f.evidence.traitsOf(f.reading).decimals <= kept {
		return ""
	}
	return "seconds are rounded to " + count(kept, "decimal")
}
