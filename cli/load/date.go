package load

import (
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

// appendDate appends the date at the start of text in ISO form. dayFirst decides only where the
// text leaves the order open.
func appendDate(dst []byte, text string, dayFirst bool) (_ []byte, rest string, ok bool) {
	a, aDigits, rest := cutDatePart(text)
	if rest == "" || strings.IndexByte("-/. ", rest[0]) < 0 {
		return dst, "", false
	}
	separator := rest[:1]
	b, bDigits, rest := cutDatePart(rest[1:])
	if aDigits == 0 {
		rest = strings.TrimPrefix(rest, ",")
	}
	rest, ok = strings.CutPrefix(rest, separator)
	c, cDigits, rest := cutDatePart(rest)
	named := aDigits == 0 || bDigits == 0
	year, month, day := c, b, a
	switch {
	case !ok || bDigits > 2 || aDigits+bDigits == 0 || separator == " " && !named:
		return dst, "", false
	case aDigits == 4 && (cDigits == 1 || cDigits == 2):
		year, day = a, c
	case aDigits > 2, cDigits != 4 && (cDigits != 2 || !named && separator != "/" && (separator != "." || aDigits+bDigits != 4)):
		return dst, "", false // 1.2.10 is a version.
	case aDigits == 0, !named && !dayFirst:
		month, day = a, b
	}
	if aDigits != 4 && cDigits == 2 {
		year = 1970 + (year+30)%100
	}
	dst = append(datetime.AppendPadded(dst, year, 4), '-')
	dst = datetime.AppendPadded(append(datetime.AppendPadded(dst, month, 2), '-'), day, 2)
	return dst, rest, year > 0 && month >= 1 && month <= 12 && day >= 1 && day <= datetime.DaysInMonth(year, month)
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
		if digits, rest = digitsAt(rest[1:]); len(digits) != 2 || digits > "59" {
			return dst, "", false
		}
	}
	if parts == 2 && len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && rest[1]-'0' <= 9 {
		_, rest = digitsAt(rest[1:])
	}
	hour, tail := toInt(hours), tail[:len(tail)-len(rest)]
	if suffix := strings.TrimPrefix(rest, " "); len(suffix) >= 2 && (strings.EqualFold(suffix[:2], "am") || strings.EqualFold(suffix[:2], "pm")) {
		if hour > 12 {
			return dst, "", false
		}
		if hour, rest = hour%12, suffix[2:]; suffix[0]|0x20 == 'p' {
			hour += 12
		}
	}
	return append(datetime.AppendPadded(dst, hour, 2), strings.Replace(tail, ",", ".", 1)...), rest, parts > 0 && hour < 24
}

// precision is how much a cell says about a moment.
type precision uint8

const (
	dateOnly precision = 1 << iota
	withTime
	withZone
)

// appendMoment appends a date, with or without a time and a zone, in ISO form.
func appendMoment(dst []byte, text string, dayFirst bool) ([]byte, precision, bool) {
	dst, rest, ok := appendDate(dst, text, dayFirst)
	if !ok || rest == "" {
		return dst, dateOnly, ok
	}
	if rest = strings.TrimPrefix(rest, ","); rest == "" || rest[0] != ' ' && rest[0] != 'T' {
		return dst, 0, false
	}
	if dst, rest, ok = appendClock(append(dst, ' '), rest[1:]); !ok || rest == "" {
		return dst, withTime, ok
	}
	if rest = strings.TrimPrefix(rest, " "); rest == "Z" || rest == "UTC" || rest == "GMT" {
		rest = "+00"
	}
	offset, _, ok := datetime.ParseOffset(rest)
	return datetime.AppendOffset(dst, offset), withZone, ok && len(rest) > 1
}
