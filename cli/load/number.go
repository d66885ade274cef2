package load

import (
	"strings"

	"golang.org/x/text/width"
)

func digitsAt(text string) (digits, rest string) {
	end := 0
	for end < len(text) && text[end]-'0' <= 9 {
		end++
	}
	return text[:end], text[end:]
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= 0x80 {
			return false
		}
	}
	return true
}

var typography = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u00A0", " ", "\u202F", " ", "\u2009", " ", "\u2019", "'")

// plainSpelling replaces typographic and full-width characters in what may be a number or a date.
func plainSpelling(text string) string {
	if text = strings.TrimSpace(text); isASCII(text) {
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

// appendNumber appends a number as SQL spells it, given its decimal mark. A code with leading
// zeros or a telephone number is not one, as it would not come back as it was written.
func appendNumber(dst []byte, text string, mark byte) (_ []byte, whole, ok bool) {
	const shortestTelephone = 8
	start := len(dst)
	rest, negative := cutSign(text)
	if negative {
		dst = append(dst, '-')
	}
	digits, rest := digitsAt(rest)
	if len(digits) > 1 && digits[0] == '0' {
		return dst, false, false
	}
	dst = append(dst, digits...)
	if rest != "" && rest[0] != mark && strings.IndexByte(",. '", rest[0]) >= 0 {
		if digits == "" || digits == "0" || len(digits) > 3 {
			return dst, false, false
		}
		if dst, rest, ok = appendGroups(dst, rest); !ok {
			return dst, false, false
		}
	}
	if rest == "" {
		return dst, true, digits != "" && (text[0] != '+' || len(dst)-start < shortestTelephone)
	}
	var decimals string
	if rest[0] == mark {
		if decimals, rest = digitsAt(rest[1:]); decimals == "" {
			return dst, false, false
		}
		dst = append(append(dst, '.'), decimals...)
	}
	return append(dst, rest...), false, len(digits)+len(decimals) > 0 && (rest == "" || isExponent(rest, decimals != ""))
}

// appendGroups takes groups of three digits, or India's groups of two before a last one of three.
func appendGroups(dst []byte, text string) (_ []byte, rest string, ok bool) {
	var group string
	for separator := text[0]; text != "" && text[0] == separator; {
		wasFull := len(group) == 3
		if group, text = digitsAt(text[1:]); len(group) != 3 && (len(group) != 2 || separator != ',' || wasFull) {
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

func isNonFinite(text string) bool {
	switch strings.ToLower(text) {
	case "nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity":
		return true
	default:
		return false
	}
}
