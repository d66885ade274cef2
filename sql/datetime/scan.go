package datetime

import (
	"math"
	"strconv"
)

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

func isPunctuation(c byte) bool { return c > ' ' && c < 0x7F && !isDigit(c) && !isLetter(c) }

// skip returns the position of the first byte, from i, that is not of a class.
func skip(text string, i int, class func(byte) bool) int {
	for i < len(text) && class(text[i]) {
		i++
	}
	return i
}

func skipSign(text string, i int) int {
	if i < len(text) && (text[i] == '+' || text[i] == '-') {
		return i + 1
	}
	return i
}

// leadingInt reads an optionally signed integer. Without digits it gives 0 and consumes nothing.
// It fails only on overflow.
func leadingInt(text string) (n int64, rest string, ok bool) {
	start := skipSign(text, 0)
	end := skip(text, start, isDigit)
	if end == start {
		return 0, text, true
	}
	n, err := strconv.ParseInt(text[:end], 10, 64)
	return n, text[end:], err == nil
}

func leadingInt32(text string) (n int64, rest string, ok bool) {
	n, rest, ok = leadingInt(text)
	return n, rest, ok && fits32(n)
}

// fraction reads text that is a point and any number of digits.
func fraction(text string) (float64, bool) {
	if text == "." {
		return 0, true
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && skip(text, 1, isDigit) == len(text)
}

// fractionalSecond is fraction, in microseconds.
func fractionalSecond(text string) (int64, bool) {
	f, ok := fraction(text)
	return int64(math.RoundToEven(f * MicrosPerSecond)), ok
}

// AppendPadded appends a number that is not negative, with zeros in front up to a width.
func AppendPadded(dst []byte, n int64, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	for rest := n / 10; rest > 0; rest /= 10 {
		width--
	}
	for ; width > 1; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

// AppendOffset appends a zone's offset as +HH, with minutes and seconds only if they are needed.
func AppendOffset(dst []byte, offset int64) []byte {
	if offset < 0 {
		dst, offset = append(dst, '-'), -offset
	} else {
		dst = append(dst, '+')
	}
	dst = AppendPadded(dst, offset/3600, 2)
	if offset%3600 != 0 {
		dst = AppendPadded(append(dst, ':'), offset/60%60, 2)
	}
	if offset%60 != 0 {
		dst = AppendPadded(append(dst, ':'), offset%60, 2)
	}
	return dst
}
