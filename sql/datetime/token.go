package datetime

import (
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

// fault is the reason why a text is no date, time or interval. The zero fault is none.
type fault uint8

const (
	badFormat fault = iota + 1
	fieldOverflow
	monthOrDayOverflow
	offsetOverflow
	badZone
)

func (f fault) explain(text, typeName string) error {
	switch f {
	case fieldOverflow:
		return overflow(`date/time field value out of range: "%s"`, text)
	case monthOrDayOverflow:
		return overflow(`date/time field value out of range: "%s"`, text).WithHint(`Perhaps you need a different "DateStyle" setting.`)
	case offsetOverflow:
		return pgerr.New(pgerr.InvalidTimeZoneDisplacementValue, `time zone displacement out of range: "%s"`, text)
	default:
		return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
	}
}

// shape is what a token looks like, before its place gives it a meaning.
type shape uint8

const (
	numberShape shape = iota // 12, 1.5, 20240325
	dateShape                // 2024-03-25, 25/mar/2024, europe/paris
	timeShape                // 12:30:15.5
	signedShape              // +05:30, -3
	wordShape                // march, -infinity
)

type token struct {
	shape shape
	text  string
}

const maxTokens = 25

// tokenize appends the lower-case tokens of text, which may take up room bytes, with one more for each.
func tokenize(tokens []token, text string, room int) ([]token, fault) {
	for i := skip(text, 0, isSpace); i < len(text); i = skip(text, i, isSpace) {
		var next token
		start, c := i, text[i]
		switch {
		case isDigit(c):
			next.shape, i = scanDigits(text, i)
		case c == '.':
			i = skip(text, i+1, isDigit)
		case isLetter(c):
			next.shape, i = scanLetters(text, i)
		case c == '+' || c == '-':
			body := skip(text, i+1, isSpace)
			next.shape, i = wordShape, skip(text, body, isLetter)
			if body < len(text) && isDigit(text[body]) {
				next.shape, i = signedShape, skipAmong(text, body, isDigit, ":.-")
			}
			if i == body {
				return nil, badFormat
			}
			if body > start+1 {
				next.text = string(c) + text[body:i]
			}
		case isPunctuation(c):
			i++
			continue
		default:
			return nil, badFormat
		}
		if next.text == "" {
			next.text = text[start:i]
		}
		if room -= len(next.text) + 1; room < 0 || len(tokens) == maxTokens {
			return nil, badFormat
		}
		next.text = strings.ToLower(next.text)
		tokens = append(tokens, next)
	}
	return tokens, 0
}

func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }

func skipAmong(text string, i int, class func(byte) bool, others string) int {
	return skip(text, i, func(c byte) bool { return class(c) || strings.IndexByte(others, c) >= 0 })
}

func byteAt(text string, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}

func scanDigits(text string, i int) (shape, int) {
	i = skip(text, i, isDigit)
	switch separator := byteAt(text, i); separator {
	case ':':
		return timeShape, skipAmong(text, i, isDigit, ":.")
	case '-', '/', '.':
		end := skip(text, i+1, isDigit)
		switch {
		case end == i+1:
			return dateShape, skipAmong(text, end, isAlphanumeric, text[i:i+1])
		case byteAt(text, end) == separator:
			return dateShape, skipAmong(text, end, isDigit, text[i:i+1])
		case separator == '.':
			return numberShape, end
		default:
			return dateShape, end
		}
	}
	return numberShape, i
}

func scanLetters(text string, start int) (shape, int) {
	end := skip(text, start, isLetter)
	next := byteAt(text, end)
	compound := next == '-' || next == '/' || next == '.'
	if next == '+' || isDigit(next) { // A keyword ends here; anything else may be a zone, as in est5edt.
		_, known := keywords[strings.ToLower(text[start:end])]
		compound = !known
	}
	if compound {
		return dateShape, skipAmong(text, end, isAlphanumeric, "+-/_.:")
	}
	return wordShape, end
}

// role is what a keyword does in a date or time.
type role uint8

const (
	noise role = iota
	monthName
	dayName
	meridiem // the value is the hours to add
	era      // the value is 1 for BC
	label    // says what the next number is
	daylightSaving
	relativeDay // the value is the days from today
	currentInstant
	utcMidnight
	constant // the value is the timestamp
)

// The values of labels.
const (
	noLabel = iota
	julianLabel
	timeLabel
	otherLabel
)

type keyword struct {
	role  role
	value int64
}

var keywords = func() map[string]keyword {
	words := map[string]keyword{
		"at": {}, "on": {},
		"am": {meridiem, 0}, "pm": {meridiem, 12}, "ad": {era, 0}, "bc": {era, 1},
		"sept": {monthName, 9}, "tues": {role: dayName}, "weds": {role: dayName},
		"thur": {role: dayName}, "thurs": {role: dayName},
		"j": {label, julianLabel}, "jd": {label, julianLabel}, "julian": {label, julianLabel}, "t": {label, timeLabel},
		"yesterday": {relativeDay, -1}, "today": {relativeDay, 0}, "tomorrow": {relativeDay, 1},
		"dst": {role: daylightSaving}, "now": {role: currentInstant}, "allballs": {role: utcMidnight},
		"epoch":    {constant, UnixEpoch * MicrosPerDay},
		"infinity": {constant, Infinity}, "+infinity": {constant, Infinity}, "-infinity": {constant, MinusInfinity},
	}
	for word := range strings.FieldsSeq("y m d h mm s dow doy isodow isoyear") {
		words[word] = keyword{label, otherLabel}
	}
	for i, name := range MonthNames {
		name = strings.ToLower(name)
		words[name] = keyword{monthName, int64(i + 1)}
		words[name[:3]] = words[name]
	}
	for _, name := range DayNames {
		name = strings.ToLower(name)
		words[name] = keyword{role: dayName}
		words[name[:3]] = words[name]
	}
	return words
}()
