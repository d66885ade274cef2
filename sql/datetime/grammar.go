package datetime

import "strings"

// The input of dates and times has no grammar in the usual sense: what a token means depends on its
// shape, and on what the tokens before it have stated. PostgreSQL's manual has the rules, in the
// appendix "Date/Time Input Interpretation". Here they are lists of forms, of which the first that
// fits a token reads it.

// form is one thing that a token can be.
type form struct {
	// fits is nil for the last form of a list, which takes what is left.
	fits func(r *reading, text string) bool
	read func(r *reading, text string)
}

// grammar has the forms of the two shapes of token that are ambiguous.
type grammar struct {
	// separated tokens have dashes, slashes or dots inside, and numbers at most one point.
	separated, number []form
}

// instantGrammar serves dates and timestamps.
var instantGrammar = grammar{
	separated: []form{
		{awaitsDate, (*reading).separatedDate},             // 2024-02-29, 29/feb/24
		{afterJulianLabel, (*reading).julianDayWithOffset}, // J 2460370-05
		{isDigitsOrLabelled, (*reading).digitsWithOffset},  // 143000-05
		{nil, (*reading).zoneByName},                       // europe/berlin
	},
	number: []form{
		{afterJulianLabel, (*reading).julianDay}, // J 2460370.5
		{afterLabel, (*reading).labelledTime},    // T 143000
		{isDottedDate, (*reading).separatedDate}, // 2024.060
		{isCompact, (*reading).compact},          // 20240229, 143000.5
		{nil, (*reading).dateNumber},             // 29
	},
}

// timeGrammar serves time and timetz, where digits are a time before they are a date.
var timeGrammar = grammar{
	separated: []form{
		{isLeadingDate, (*reading).separatedDate},
		{startsWithDigit, (*reading).timeWithOffset},
		{nil, (*reading).zoneByName},
	},
	number: []form{
		{afterJulianLabel, (*reading).julianDay},
		{afterLabel, (*reading).labelledTime},
		{isLeadingDottedDate, (*reading).separatedDate},
		{nil, (*reading).compactTime},
	},
}

func (r *reading) readAs(forms []form, text string) {
	for _, f := range forms {
		if f.fits == nil || f.fits(r, text) {
			f.read(r, text)
			return
		}
	}
}

func afterLabel(r *reading, _ string) bool         { return r.label != noLabel }
func afterJulianLabel(r *reading, _ string) bool   { return r.label == julianLabel }
func awaitsDate(r *reading, _ string) bool         { return r.label == noLabel && !r.has(monthPart|dayPart) }
func isLeadingDate(r *reading, _ string) bool      { return r.dateMayLead }
func startsWithDigit(_ *reading, text string) bool { return isDigit(text[0]) }

func isDigitsOrLabelled(r *reading, text string) bool { return isDigit(text[0]) || r.label != noLabel }

func isDottedDate(r *reading, text string) bool {
	return r.seen&dateParts == 0 && strings.Contains(text, ".")
}

func isLeadingDottedDate(r *reading, text string) bool {
	return r.dateMayLead && strings.Contains(text, ".")
}

// isCompact reports whether a number is too long for one field, and a whole date or time is missing.
func isCompact(r *reading, text string) bool {
	return strings.IndexByte(text, '.') > 2 || len(text) >= 6 && (r.seen&dateParts == 0 || !r.has(timePart))
}

// numberFields says which field of a date a number is, given those that are known. It is for numbers
// of one or two digits, and for a month that was written as a number; fieldFor has the exceptions.
var numberFields = map[parts]parts{
	yearPart:             monthPart,
	monthPart:            dayPart,
	dayPart:              monthPart,
	yearPart | monthPart: dayPart,
	yearPart | dayPart:   dayPart, // which is then stated twice
	monthPart | dayPart:  yearPart,
}

// fieldFor returns the field that a number of so many digits states, in a date that is not complete.
func (r *reading) fieldFor(digits int, namedMonth bool) parts {
	known, order := r.seen&dateParts, r.settings.DateStyle.Order
	noNumberYet := known == 0 || known == monthPart && namedMonth
	switch {
	case noNumberYet && (digits > 2 || order == YMD):
		return yearPart
	case known != 0:
		return numberFields[known]
	case order == DMY:
		return dayPart
	default:
		return monthPart
	}
}
