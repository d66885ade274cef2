package format

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/pgerr"
)

// stated holds the fields that a text gave. As in PostgreSQL, 0 is the same as absent.
type stated struct {
	century, year, bc, month, day, dayOfYear, weekday, week, weekOfMonth, julian int64
	hour, pm, minute, second, secondOfDay, milli, micro                          int64
	zoneSign, zoneHour, zoneMinute                                               int64

	zone                       *datetime.NamedZone
	yearDigits, decimals       int
	twelveHour, gregorian, iso bool
}

// timeScanner reads a text by a template.
type timeScanner struct {
	stated
	settings   *datetime.Settings
	text, rest string
	// nodes starts with the current one.
	nodes []node
	// exact is set by FX. Without it, spare counts the blanks that were skipped unasked.
	exact bool
	spare int
	err   error
}

func badInput(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidDatetimeFormat, format, args...)
}

func (s *timeScanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *timeScanner) invalid(value string) *pgerr.Error {
	return badInput(`invalid value "%s" for "%s"`, strings.ToValidUTF8(value, ""), s.nodes[0].text)
}

func (s *timeScanner) skipBlanks() int {
	before := len(s.rest)
	s.rest = strings.TrimLeft(s.rest, spaces)
	return before - len(s.rest)
}

func (s *timeScanner) skipCharacter() { _, s.rest = cutCharacter(s.rest) }

func isSeparator(text string) bool {
	return text != "" && (text[0] > ' ' && text[0] < 0x7F && !isDigit(text[0]) && !isLetter(text[0]) || strings.Contains(spaces, text[:1]))
}

func (s *timeScanner) scan() {
	for first := true; len(s.nodes) > 0 && s.rest != "" && s.err == nil; s.nodes, first = s.nodes[1:], false {
		n := &s.nodes[0]
		if !s.exact && n.pattern != "FX" && (n.pattern != "" || first) {
			s.spare += s.skipBlanks()
		}
		switch {
		case n.pattern != "":
			if s.field(n); !s.exact {
				s.spare = s.skipBlanks()
			}
		case s.exact:
			s.skipCharacter()
		case !n.quoted && isSeparator(n.text):
			if isSeparator(s.rest) {
				s.skipCharacter()
			} else {
				s.spare--
			}
		case s.spare > 0:
			s.spare--
		default:
			s.skipCharacter()
		}
	}
}

func (s *timeScanner) noteCalendar(pattern string) {
	switch pattern {
	case "DDD", "DD", "D", "MM", "MONTH", "MON", "RM", "WW", "W", "Y,YYY", "YYYY", "YYY", "YY", "Y":
		s.gregorian = true
	default:
		s.iso = s.iso || pattern[0] == 'I'
	}
	if s.gregorian && s.iso {
		s.fail(badInput("invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template."))
	}
}

func (s *timeScanner) field(n *node) {
	switch s.noteCalendar(n.pattern); n.pattern {
	case "FX":
		s.exact = true
	case "AM", "PM", "A.M.", "P.M.":
		s.set(&s.pm, s.word(wordPairs[n.pattern], math.MaxInt))
		s.twelveHour = true
	case "AD", "BC", "A.D.", "B.C.":
		s.set(&s.bc, s.word(wordPairs[n.pattern], math.MaxInt))
	case "MONTH":
		s.set(&s.month, 1+s.word(datetime.MonthNames[:], math.MaxInt))
	case "MON":
		s.set(&s.month, 1+s.word(datetime.MonthNames[:], 3))
	case "RM":
		s.set(&s.month, 12-s.word(romanMonths, math.MaxInt))
	case "DAY":
		s.set(&s.weekday, s.word(datetime.DayNames[:], math.MaxInt))
		s.weekday++
	case "DY":
		s.set(&s.weekday, s.word(datetime.DayNames[:], 3))
		s.weekday++
	case "TZ", "OF", "TZH", "TZM":
		s.zoneField(n.pattern)
	default:
		if s.numberField(n.pattern); n.ordinal != "" {
			s.skipCharacter()
			s.skipCharacter()
		}
	}
}

// romanMonths runs backwards, which puts each numeral before its prefixes.
var romanMonths = strings.Fields("XII XI X IX VIII VII VI V IV III II I")

func (s *timeScanner) numberField(pattern string) {
	switch width := len(pattern); pattern {
	case "HH", "HH12", "HH24":
		s.integer(&s.hour, 2)
		s.twelveHour = s.twelveHour || pattern != "HH24"
	case "MI":
		s.integer(&s.minute, width)
	case "SS":
		s.integer(&s.second, width)
	case "SSSS", "SSSSS":
		s.integer(&s.secondOfDay, width)
	case "MS":
		length := s.integer(&s.milli, 3)
		s.milli *= powersOfTen[max(3-length, 0)]
	case "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		if pattern != "US" {
			s.decimals = decimalsOf(pattern)
		}
		length := s.integer(&s.micro, decimalsOf(pattern))
		s.micro *= powersOfTen[max(6-length, 0)]
	case "MM":
		s.integer(&s.month, width)
	case "DD":
		s.integer(&s.day, width)
	case "DDD", "IDDD":
		s.integer(&s.dayOfYear, 3)
	case "D":
		s.integer(&s.weekday, 1)
	case "ID":
		if s.integer(&s.weekday, 1); s.weekday >= 7 {
			s.weekday = 0
		}
		s.weekday++
	case "WW", "IW":
		s.integer(&s.week, width)
	case "W":
		s.integer(&s.weekOfMonth, width)
	case "Q":
		s.integer(new(int64), width)
	case "CC":
		s.integer(&s.century, width)
	case "J":
		s.integer(&s.julian, width)
	case "Y,YYY":
		s.yearWithComma()
	default:
		if s.yearDigits = width; s.integer(&s.year, width) < 4 && width < 4 {
			s.year = nearestYear(s.year)
		}
	}
}

// nearestYear completes a year of up to three digits to the one nearest 2020.
func nearestYear(year int64) int64 {
	switch {
	case year < 70, year >= 100 && year < 520:
		return year + 2000
	case year < 100:
		return year + 1900
	default:
		return year + 1000
	}
}

func (s *timeScanner) yearWithComma() {
	thousands, length := leadingInt(s.rest)
	rest, comma := strings.CutPrefix(s.rest[length:], ",")
	rest = strings.TrimLeft(rest, spaces)
	years, digits := leadingInt(rest[:min(len(rest), 3)])
	switch {
	case length == 0 || !comma || digits == 0:
		s.fail(badInput(`invalid value "%s" for "Y,YYY"`, s.rest))
	case max(thousands, -thousands) > math.MaxInt32/1000:
		s.fail(pgerr.New(pgerr.DatetimeFieldOverflow, `value for "Y,YYY" in source string is out of range`))
	}
	s.set(&s.year, thousands*1000+years)
	s.rest, s.yearDigits = rest[digits:], 4
}

func (s *timeScanner) zoneField(pattern string) {
	if pattern == "TZM" {
		s.zoneSign |= 1
		s.integer(&s.zoneMinute, 2)
		return
	}
	if pattern == "TZ" && s.rest != "" && isLetter(s.rest[0]) {
		const longest = 10
		for length := min(len(s.rest), longest); length > 0; length-- {
			if zone, ok := s.settings.Abbreviation(strings.ToLower(s.rest[:length])); ok && isLetter(s.rest[length-1]) {
				s.zone, s.zoneSign, s.rest = &zone, 0, s.rest[length:]
				return
			}
		}
		s.fail(s.invalid(s.rest).WithDetail("Time zone abbreviation is not recognized."))
	}
	// A minus may already have been taken for a separator.
	negative := s.spare > 0 && strings.HasSuffix(s.text[:len(s.text)-len(s.rest)], "-")
	if s.rest != "" && strings.Contains("+- ", s.rest[:1]) {
		negative, s.rest = s.rest[0] == '-', s.rest[1:]
	}
	if s.zoneSign = 1; negative {
		s.zoneSign = -1
	}
	if s.integer(&s.zoneHour, 2); pattern != "TZH" && strings.HasPrefix(s.rest, ":") {
		s.skipCharacter()
		s.integer(&s.zoneMinute, 2)
	}
}

func (s *timeScanner) set(field *int64, value int64) {
	if *field != 0 && *field != value {
		s.fail(badInput(`conflicting values for "%s" field in formatting string`, s.nodes[0].text).
			WithDetail("This value contradicts a previous setting for the same field type."))
	}
	*field = value
}

// word reads one of the words, cut to a number of letters, and returns its index.
func (s *timeScanner) word(words []string, letters int) int64 {
	for i, word := range words {
		if word = word[:min(len(word), letters)]; len(word) <= len(s.rest) && strings.EqualFold(word, s.rest[:len(word)]) {
			s.rest = s.rest[len(word):]
			return int64(i)
		}
	}
	end := strings.IndexAny(s.rest+" ", spaces)
	s.fail(s.invalid(s.rest[:end]).WithDetail("The given value did not match any of the allowed values for this field."))
	return 0
}

// leadingInt reads an optionally signed integer, which stops at the limits of its type.
func leadingInt(text string) (value int64, length int) {
	start := 0
	if text != "" && (text[0] == '-' || text[0] == '+') {
		start = 1
	}
	end := len(text) - len(strings.TrimLeft(text[start:], "0123456789"))
	if end == start {
		return 0, 0
	}
	value, _ = strconv.ParseInt(text[:end], 10, 64)
	return value, end
}

// wordPatterns are those that do not start with a digit in the input.
var wordPatterns = strings.Fields("A.D. A.M. AD AM B.C. BC DAY DY FX MONTH MON OF P.M. PM RM TZH TZ")

// runsOn reports whether digits follow the current field at once, so that only its width can end it.
func (s *timeScanner) runsOn() bool {
	if n := &s.nodes[0]; n.fill || n.ordinal != "" || len(s.nodes) == 1 {
		return false
	}
	next := &s.nodes[1]
	if next.pattern == "" {
		return len(next.text) == 1 && isDigit(next.text[0])
	}
	return !slices.Contains(wordPatterns, next.pattern)
}

// integer reads a field and returns how many bytes it took.
func (s *timeScanner) integer(field *int64, width int) int {
	const hint = `If your source string is not fixed-width, try using the "FM" modifier.`
	blanks := s.skipBlanks()
	head, name := s.rest[:min(len(s.rest), width)], s.nodes[0].text
	source, fixed := s.rest, s.runsOn()
	if fixed {
		source = head
	}
	value, length := leadingInt(source)
	switch {
	case fixed && len(head) < width:
		s.fail(badInput(`source string too short for "%s" formatting field`, name).
			WithDetail("Field requires %d characters, but only %d remain.", width, len(head)).WithHint(hint))
	case fixed && length > 0 && length < width:
		s.fail(s.invalid(head).WithDetail("Field requires %d characters, but only %d could be parsed.", width, length).WithHint(hint))
	case length == 0 && (!fixed || blanks == 0):
		s.fail(s.invalid(head).WithDetail("Value must be an integer."))
	case value != int64(int32(value)):
		s.fail(pgerr.New(pgerr.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, name).
			WithDetail("Value must be in the range %d to %d.", math.MinInt32, math.MaxInt32))
	}
	s.set(field, value)
	s.rest = s.rest[length:]
	return blanks + length
}
