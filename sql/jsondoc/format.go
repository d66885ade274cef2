package jsondoc

import "strings"

// AppendQuoted appends chars as a JSON string.
func AppendQuoted(dst, chars []byte) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	for _, c := range chars {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte(escapedChars, c); i >= 0 {
			dst = append(dst, '\\', escapeLetters[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(dst, '"')
}

// The characters that have short escapes, and the letters of those.
const (
	escapedChars  = "\"\\/\b\f\n\r\t"
	escapeLetters = `"\/bfnrt`
)

// AppendText appends the text form of b, on one line.
func (b Binary) AppendText(dst []byte) []byte { return b.format(dst, false, 0) }

// AppendPretty appends the text form of b, with each item on an indented line.
func (b Binary) AppendPretty(dst []byte) []byte { return b.format(dst, true, 0) }

// AppendPlain is AppendText, except that it gives a string without quotes and escapes.
func (b Binary) AppendPlain(dst []byte) []byte {
	if b.Kind() == String {
		return append(dst, b.Chars()...)
	}
	return b.AppendText(dst)
}

func (b Binary) format(dst []byte, pretty bool, depth int) []byte {
	brackets := "[]"
	switch b.Kind() {
	case Null:
		return append(dst, "null"...)
	case String:
		return AppendQuoted(dst, b.Chars())
	case Number:
		return b.Number().Append(dst)
	case False:
		return append(dst, "false"...)
	case True:
		return append(dst, "true"...)
	case Object:
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	first := true
	for key, item := range b.Items() {
		if !first {
			dst = append(dst, ',')
		}
		if pretty {
			dst = appendLineBreak(dst, depth+1)
		} else if !first {
			dst = append(dst, ' ')
		}
		if b.Kind() == Object {
			dst = append(AppendQuoted(dst, key), ": "...)
		}
		dst, first = item.format(dst, pretty, depth+1), false
	}
	if pretty {
		dst = appendLineBreak(dst, depth)
	}
	return append(dst, brackets[1])
}

func appendLineBreak(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, "    "...)
	}
	return dst
}
