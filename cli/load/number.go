package load

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

func digitsAt(text string) (digits, rest string) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}

func isASCII[T string | []byte](text T) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= wordAt(text, 0)
	}
	for i := range len(text) {
		seen |= uint64(text[i])
	}
	return seen&0x8080808080808080 == 0
}

var typography = strings.NewReplacer(
	"\u2212", "-", "\u2013", "-", "\u00A0", " ", "\u202F", " ", "\u2009", " ", "\u2019", "'")

// plainSpelling replaces typographic and full-width characters in what may be a number or a date.
func plainSpelling(text string) string {
	text = strings.TrimSpace(text)
	if isASCII(text) {
		return text
	}
	return typography.Replace(width.Narrow.String(text))
}

// cutSign knows -1, +1, and the accountants' 1- and (1).
func cutSign(text string) (rest string, negative bool) {
	switch last := len(text) - 1; {
	case last < 1:
		return text, false
	case text[0] == '-' || text[0] == '+':
		return text[1:], text[0] == '-'
	case text[last] == '-':
		return text[:last], true
	case text[0] == '(' && text[last] == ')':
		return text[1:last], true
	default:
		return text, false
	}
}

// plainNumber reads a number of at most 18 digits that is spelled as in SQL, with no exponent.
func plainNumber(text string) (number float64, decimals int, ok bool) {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || len(digits) > safeDigits || len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
		return 0, 0, false
	}
	var coefficient int64
	for i := range len(digits) {
		switch c := digits[i]; {
		case c-'0' <= 9:
			coefficient = coefficient*10 + int64(c-'0')
		case c != '.' || decimals > 0 || i == 0 || i == len(digits)-1:
			return 0, 0, false
		default:
			decimals = len(digits) - 1 - i
		}
	}
	if len(digits) < len(text) {
		coefficient = -coefficient
	}
	return float64(coefficient) * tenths[decimals], decimals, true
}

// safeDigits always fit a bigint.
const safeDigits = 18

var tenths = func() (powers [safeDigits]float64) {
	for i := range powers {
		powers[i] = math.Pow10(-i)
	}
	return powers
}()

// currencyWords stand apart from their amounts. Signs such as $ and R$ need no list.
var currencyWords = strings.Fields("USD EUR GBP CHF JPY CNY CAD AUD NZD SEK NOK DKK " +
	"PLN CZK HUF RON INR BRL MXN ZAR SGD HKD " +
	"KRW kr zł Kč Ft lei")

func isCurrency(word string, apart bool) bool {
	sign, size := utf8.DecodeLastRuneInString(word)
	if country := word[:len(word)-size]; unicode.Is(unicode.Sc, sign) {
		return len(country) <= 2 && strings.Trim(country, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
	}
	return apart && slices.Contains(currencyWords, word)
}

// cutUnit removes a currency or a percent sign, on either side of which the number's sign may be.
func cutUnit(text string) (rest, unit string) {
	first, last := strings.IndexAny(text, "0123456789"), strings.LastIndexAny(text, "0123456789")
	if first < 0 {
		return text, ""
	}
	before, after := text[:first], text[last+1:]
	if word := strings.Trim(before, "-+(. "); word != "" && isCurrency(word, strings.Contains(before, word+" ")) {
		return strings.ReplaceAll(strings.Replace(before, word, "", 1), " ", "") + text[first:], word
	}
	word := strings.Trim(after, "-) ")
	if word == "%" || word != "" && isCurrency(word, strings.Contains(after, " "+word)) {
		return text[:last+1] + strings.ReplaceAll(strings.Replace(after, word, "", 1), " ", ""), word
	}
	return text, ""
}

// appendAmount appends a number that may have a unit.
func (n notation) appendAmount(dst []byte, text string, mark byte, k kind) (_ []byte, v value, ok bool) {
	const largest = "9223372036854775807"
	start, whole := len(dst), !strings.ContainsAny(text, ".eE")
	switch {
	case k == typedNumber || isNonFinite(text):
		dst, ok = append(dst, text...), true
		whole = whole && k == typedNumber
	default:
		dst, whole, ok = n.appendNumber(dst, text, mark)
		if !ok {
			text, v.unit = cutUnit(text)
			if v.unit != "" {
				dst, whole, ok = n.appendNumber(dst[:start], text, mark)
			}
		}
	}
	digits := bytes.TrimPrefix(dst[start:], []byte("-"))
	v.inexact = !whole || len(digits) > safeDigits && (len(digits) > len(largest) || string(digits) > largest)
	return dst, v, ok
}

// appendNumber appends a number as SQL spells it, given its decimal mark. A code with leading
// zeros or a telephone number is not one, as it would not come back as it was written.
func (n notation) appendNumber(dst []byte, text string, mark byte) (_ []byte, whole, ok bool) {
	const shortestTelephone = 8
	start := len(dst)
	rest, negative := cutSign(text)
	if negative {
		dst = append(dst, '-')
	}
	digits, rest := digitsAt(rest)
	if len(digits) > 1 && digits[0] == '0' && !n.numbersAreSure {
		return dst, false, false
	}
	dst = append(dst, digits...)
	if rest != "" && rest[0] != mark && strings.IndexByte(",. '", rest[0]) >= 0 {
		if digits == "" || digits[0] == '0' || len(digits) > 3 {
			return dst, false, false
		}
		dst, rest, ok = appendGroups(dst, rest)
		if !ok {
			return dst, false, false
		}
	}
	if rest == "" {
		return dst, true, digits != "" && (text[0] != '+' || len(dst)-start < shortestTelephone || n.numbersAreSure)
	}
	var decimals string
	if rest[0] == mark {
		decimals, rest = digitsAt(rest[1:])
		if decimals == "" {
			return dst, false, false
		}
		dst = append(append(dst, '.'), decimals...)
	}
	return append(dst, rest...), false, len(digits)+len(decimals) > 0 &&
		(rest == "" || isExponent(rest, decimals != ""))
}

// appendGroups takes groups of three digits, or India's groups of two before a last one of three.
func appendGroups(dst []byte, text string) (_ []byte, rest string, ok bool) {
	var group string
	for separator := text[0]; text != "" && text[0] == separator; {
		wasFull := len(group) == 3
		group, text = digitsAt(text[1:])
		if len(group) != 3 && (len(group) != 2 || separator != ',' || wasFull) {
			return dst, "", false
		}
		dst = append(dst, group...)
	}
	return dst, text, len(group) == 3
}

// isExponent wants a sign or decimals, as 12E3 is more often a code than a number.
func isExponent(text string, afterDecimals bool) bool {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return false
	}
	exponent := text[1:]
	if exponent[0] == '+' || exponent[0] == '-' {
		exponent = exponent[1:]
	} else if !afterDecimals {
		return false
	}
	digits, rest := digitsAt(exponent)
	return rest == "" && digits != "" && len(digits) <= 3
}

// isSentinel knows the numbers that instruments and surveys write for a missing value, such as -9999 and -999.0.
func isSentinel(number string) bool {
	return strings.HasPrefix(number, "-999") && strings.Trim(strings.TrimRight(number, "0"), "-9.") == "" &&
		(strings.Contains(number, ".") || !strings.HasSuffix(number, "0"))
}

var shortened = regexp.MustCompile(`^\d\.\d{1,5}E\+1[1-9]$`)

// isShortened knows what a spreadsheet leaves of a long code, such as that of a card or an article.
func isShortened(number []byte) bool {
	return bytes.IndexByte(number, 'E') >= 0 && shortened.Match(number)
}

func isNonFinite(text string) bool {
	if len(text) < 3 || text[len(text)-1] <= '9' {
		return false
	}
	switch strings.ToLower(text) {
	case "nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity":
		return true
	default:
		return false
	}
}
