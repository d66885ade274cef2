package jsondoc

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
)

// A token is its first character, or one of these.
const (
	tokenEnd    = 0
	tokenNumber = '0'
)

// lexer cuts a text into tokens. The current one is text[start:end].
type lexer struct {
	text       []byte
	start, end int
	token      byte
	// decode asks for the characters of each string, in chars. Only then must its escapes
	// stand for characters that text can hold.
	decode bool
	chars  []byte
}

var (
	errSyntax      = pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type json")
	errNulEscape   = pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`)
	errNoHighHalf  = errSyntax.WithDetail("Unicode low surrogate must follow a high surrogate.")
	errTwoHighHalf = errSyntax.WithDetail("Unicode high surrogate must not follow a high surrogate.")
)

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

func isWordChar(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' <= 9 || c == '_' || c >= utf8.RuneSelf
}

func (l *lexer) next() error {
	for l.end < len(l.text) && isSpace(l.text[l.end]) {
		l.end++
	}
	if l.start, l.token = l.end, tokenEnd; l.end == len(l.text) {
		return nil
	}
	l.token = l.text[l.start]
	switch c := l.token; {
	case c == '{' || c == '}' || c == '[' || c == ']' || c == ',' || c == ':':
		l.end++
		return nil
	case c == '"':
		return l.scanString()
	case c == '-' || c-'0' <= 9:
		l.token = tokenNumber
		if wellFormed := l.scanNumber(); l.skip(isWordChar) || !wellFormed {
			return l.invalidToken()
		}
		return nil
	case !l.skip(isWordChar):
		l.end++
	}
	switch string(l.text[l.start:l.end]) {
	case "true", "false", "null":
		return nil
	default:
		return l.invalidToken()
	}
}

// skip passes over the characters of a class, and reports whether there were any.
func (l *lexer) skip(class func(byte) bool) bool {
	from := l.end
	for l.end < len(l.text) && class(l.text[l.end]) {
		l.end++
	}
	return l.end > from
}

// accept passes over the next character if it is either of two.
func (l *lexer) accept(a, b byte) bool {
	if l.end == len(l.text) || l.text[l.end] != a && l.text[l.end] != b {
		return false
	}
	l.end++
	return true
}

func (l *lexer) scanNumber() (wellFormed bool) {
	isDigit := func(c byte) bool { return c-'0' <= 9 }
	l.accept('-', '-')
	wellFormed = l.accept('0', '0') || l.skip(isDigit)
	if l.accept('.', '.') && !l.skip(isDigit) {
		wellFormed = false
	}
	if l.accept('e', 'E') {
		l.accept('+', '-')
		wellFormed = l.skip(isDigit) && wellFormed
	}
	return wellFormed
}

func (l *lexer) scanString() error {
	l.chars = l.chars[:0]
	for l.end++; ; {
		from := l.end
		l.skip(func(c byte) bool { return c >= ' ' && c != '"' && c != '\\' })
		if l.decode {
			l.chars = append(l.chars, l.text[from:l.end]...)
		}
		switch {
		case l.end == len(l.text):
			return l.invalidToken()
		case l.accept('"', '"'):
			return nil
		case l.accept('\\', '\\'):
			if err := l.scanEscape(); err != nil {
				return err
			}
		default:
			return l.locate(errSyntax.WithDetail("Character with value 0x%02x must be escaped.", l.text[l.end]))
		}
	}
}

// nextRune passes over one character, if there is one.
func (l *lexer) nextRune() rune {
	r, size := utf8.DecodeRune(l.text[l.end:])
	l.end += size
	return r
}

func (l *lexer) scanEscape() error {
	if l.end == len(l.text) {
		return l.invalidToken()
	}
	letter := l.nextRune()
	if i := strings.IndexRune(escapeLetters, letter); i >= 0 {
		if l.decode {
			l.chars = append(l.chars, escapedChars[i])
		}
		return nil
	}
	if letter != 'u' {
		return l.locate(errSyntax.WithDetail(`Escape sequence "\%c" is invalid.`, letter))
	}
	r, err := l.scanCodeUnit()
	if err == nil && l.decode && utf16.IsSurrogate(r) {
		r, err = l.scanLowHalf(r)
	}
	if err != nil || !l.decode {
		return err
	}
	if r == 0 {
		return l.locate(errNulEscape)
	}
	l.chars = utf8.AppendRune(l.chars, r)
	return nil
}

func (l *lexer) scanCodeUnit() (unit rune, err error) {
	for range 4 {
		if l.end == len(l.text) {
			return 0, l.invalidToken()
		}
		digit, err := strconv.ParseUint(string(l.nextRune()), 16, 8)
		if err != nil {
			return 0, l.locate(errSyntax.WithDetail(`"\u" must be followed by four hexadecimal digits.`))
		}
		unit = unit<<4 | rune(digit)
	}
	return unit, nil
}

// scanLowHalf completes a surrogate pair.
func (l *lexer) scanLowHalf(high rune) (rune, error) {
	const firstLow = 0xDC00
	if high >= firstLow {
		return 0, l.locate(errNoHighHalf)
	}
	if !l.accept('\\', '\\') || !l.accept('u', 'u') {
		l.nextRune()
		return 0, l.locate(errNoHighHalf)
	}
	low, err := l.scanCodeUnit()
	switch {
	case err != nil:
		return 0, err
	case !utf16.IsSurrogate(low):
		return 0, l.locate(errNoHighHalf)
	case low < firstLow:
		return 0, l.locate(errTwoHighHalf)
	default:
		return utf16.DecodeRune(high, low), nil
	}
}

func (l *lexer) invalidToken() error {
	return l.locate(errSyntax.WithDetail(`Token "%s" is invalid.`, l.text[l.start:l.end]))
}

func (l *lexer) expected(what string) error {
	if l.token == tokenEnd {
		return l.locate(errSyntax.WithDetail("The input string ended unexpectedly."))
	}
	return l.locate(errSyntax.WithDetail(`Expected %s, but found "%s".`, what, l.text[l.start:l.end]))
}

// locate adds the line that leads up to the fault, or the end of that line.
func (l *lexer) locate(err *pgerr.Error) error {
	const shownBytes = 49
	before := l.text[:l.start]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	from, prefix, suffix := max(lineStart, l.end-shownBytes), "...", "..."
	for from < l.end && !utf8.RuneStart(l.text[from]) {
		from++
	}
	if from-lineStart <= len(prefix) {
		from, prefix = lineStart, ""
	}
	if l.end == len(l.text) || l.text[l.end] == '\n' || l.text[l.end] == '\r' {
		suffix = ""
	}
	return err.WithContext("JSON data, line %d: %s%s%s", bytes.Count(before, []byte("\n"))+1, prefix, l.text[from:l.end], suffix)
}
