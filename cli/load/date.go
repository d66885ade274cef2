package load

import (
	"cmp"
	"slices"
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
)

func toInt(digits string) (n int64) {
	for _, c := range []byte(digits) {
		n = n*10 + int64(c-'0')
	}
	return n
}

// cutDatePart takes a number, or the English name of a month, which it turns into one.
func cutDatePart(text string) (value int64, digits int, rest string) {
	if number, rest := digitsAt(text); number != "" {
		return toInt(number), len(number), rest
	}
	end := 0
	for end < len(text) && text[end]|0x20-'a' < 26 {
		end++
	}
	month := slices.IndexFunc(datetime.MonthNames[:], func(name string) bool {
		return end >= 3 && end <= len(name) && strings.EqualFold(name[:end], text[:end])
	})
	return int64(month + 1), 0, text[end:]
}

// usualCenturyStart is the first year that two digits can mean, as in PostgreSQL.
const usualCenturyStart = 1970

// moment is what a cell says of a date.
type moment struct {
	precision precision
	date      int64
	// shortYear says that the year has two digits.
	shortYear bool
}

// datePart is a number, or the name of a month if it has no digits.
type datePart struct {
	value  int64
	digits int
}

// cutDateParts takes three parts, with the same separator between them.
func cutDateParts(text string) (parts [3]datePart, separator byte, rest string, ok bool) {
	parts[0].value, parts[0].digits, rest = cutDatePart(text)
	if rest == "" || strings.IndexByte("-/. ", rest[0]) < 0 {
		return parts, 0, "", false
	}
	separator = rest[0]
	parts[1].value, parts[1].digits, rest = cutDatePart(rest[1:])
	if parts[0].digits == 0 {
		rest = strings.TrimPrefix(rest, ",")
	}
	if rest == "" || rest[0] != separator {
		return parts, 0, "", false
	}
	parts[2].value, parts[2].digits, rest = cutDatePart(rest[1:])
	return parts, separator, rest, parts[1].digits <= 2 && parts[2].digits > 0
}

// appendDate appends the date at the start of text in ISO form. order decides only where the text leaves it open.
func (n notation) appendDate(dst []byte, text string, order reading) (_ []byte, m moment, rest string, ok bool) {
	parts, separator, rest, ok := cutDateParts(text)
	day, month := parts[0], parts[1]
	year := parts[2]
	named := day.digits == 0 || month.digits == 0
	switch {
	case !ok || day.digits+month.digits == 0 || separator == ' ' && !named:
		return dst, m, "", false
	case day.digits == 4:
		day, year = year, day
	case day.digits == 0:
		day, month = month, day
	case order == asYearFirst && (!named || n.datesAreSure):
		day, year = year, day
	case order == asMonthFirst && !named:
		day, month = month, day
	}
	m.shortYear = year.digits == 2
	// With a short year it may be a version such as 1.2.10, or a code such as 20-10-15.
	isDate := named || separator == '/' || n.datesAreSure || separator == '.' && day.digits+month.digits == 4
	if day.digits > 2 || year.digits != 4 && (!m.shortYear || !isDate) {
		return dst, m, "", false
	}
	if m.shortYear {
		start := int64(cmp.Or(n.centuryStart, usualCenturyStart))
		year.value = start + (year.value+100-start%100)%100
	}
	if !isValidDate(year.value, month.value, day.value) {
		return dst, m, "", false
	}
	m.date, m.precision = datetime.DateOf(year.value, month.value, day.value), dateOnly
	dst = append(datetime.AppendPadded(dst, year.value, 4), '-')
	dst = append(datetime.AppendPadded(dst, month.value, 2), '-')
	return datetime.AppendPadded(dst, day.value, 2), m, rest, true
}

func isValidDate(year, month, day int64) bool {
	return year > 0 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= datetime.DaysInMonth(year, month))
}

// plainMoment returns the precision of a date or a timestamp that is spelled as in SQL, or else 0.
func plainMoment(text string) precision {
	const dateEnd, secondsEnd = len("2006-01-02"), len("2006-01-02 15:04:05")
	if len(text) != dateEnd && len(text) < secondsEnd || text[4] != '-' || text[7] != '-' {
		return 0
	}
	pair := func(at int) int64 {
		tens, units := text[at]-'0', text[at+1]-'0'
		if tens > 9 || units > 9 {
			return -10_000 // Which makes any part invalid.
		}
		return int64(tens*10 + units)
	}
	switch {
	case !isValidDate(100*pair(0)+pair(2), pair(5), pair(8)):
		return 0
	case len(text) == dateEnd:
		return dateOnly
	case text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':':
		return 0
	case uint64(pair(11)) > 23 || uint64(pair(14)) > 59 || uint64(pair(17)) > 59:
		return 0
	case len(text) == secondsEnd:
		return withTime
	}
	if fraction, rest := digitsAt(text[secondsEnd+1:]); text[secondsEnd] == '.' && fraction != "" && rest == "" {
		return withTime
	}
	return 0
}

// decimalsOfSeconds counts those of a moment or a time in ISO form, up to the last that is not 0.
func decimalsOfSeconds[T string | []byte](text T) (decimals int) {
	point := len(text) - 1
	for point >= 0 && text[point] != '.' {
		point--
	}
	for i := point + 1; point >= 0 && i < len(text) && text[i]-'0' <= 9; i++ {
		if text[i] != '0' {
			decimals = i - point
		}
	}
	return decimals
}

// appendClock appends the time of day at the start of text in ISO form.
func appendClock(dst []byte, text string) (_ []byte, rest string, ok bool) {
	hours, rest := digitsAt(text)
	if hours == "" || len(hours) > 2 {
		return dst, "", false
	}
	tail, parts := rest, 0
	for ; parts < 2 && strings.HasPrefix(rest, ":"); parts++ {
		var digits string
		digits, rest = digitsAt(rest[1:])
		if len(digits) != 2 || digits > "59" {
			return dst, "", false
		}
	}
	if parts == 2 && len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && rest[1]-'0' <= 9 {
		_, rest = digitsAt(rest[1:])
	}
	hour, tail := toInt(hours), tail[:len(tail)-len(rest)]
	if suffix := strings.TrimPrefix(rest, " "); len(suffix) >= 2 &&
		(strings.EqualFold(suffix[:2], "am") || strings.EqualFold(suffix[:2], "pm")) {
		if hour > 12 {
			return dst, "", false
		}
		hour, rest = hour%12, suffix[2:]
		if suffix[0]|0x20 == 'p' {
			hour += 12
		}
	}
	dst = append(datetime.AppendPadded(dst, hour, 2), strings.Replace(tail, ",", ".", 1)...)
	return dst, rest, parts > 0 && hour < 24
}

// precision is how much a cell says about a moment.
type precision uint8

const (
	dateOnly precision = 1 << iota
	withTime
	withZone
)

// appendMoment appends a date, with or without a time and a zone, in ISO form.
func (n notation) appendMoment(dst []byte, text string, order reading) ([]byte, moment, bool) {
	dst, m, rest, ok := n.appendDate(dst, text, order)
	if !ok || rest == "" {
		return dst, m, ok
	}
	rest = strings.TrimPrefix(rest, ",")
	if rest == "" || rest[0] != ' ' && rest[0] != 'T' {
		return dst, m, false
	}
	m.precision = withTime
	dst, rest, ok = appendClock(append(dst, ' '), strings.TrimLeft(rest[1:], " "))
	if !ok || rest == "" {
		return dst, m, ok
	}
	rest = strings.TrimPrefix(rest, " ")
	if rest == "Z" || rest == "UTC" || rest == "GMT" {
		rest = "+00"
	}
	m.precision = withZone
	offset, _, ok := datetime.ParseOffset(rest)
	return datetime.AppendOffset(dst, offset), m, ok && len(rest) > 1
}
