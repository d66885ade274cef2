package jsonpath

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	stringToken
	variableToken
	integerToken
	decimalToken
)

type token struct {
	kind tokenKind
	text string
}

// spelling returns the symbol, or the keyword, that t may be.
func (t token) spelling() string {
	if t.kind == symbolToken || t.kind == wordToken {
		return strings.ToLower(t.text)
	}
	return ""
}

const (
	blanks = " \t\n\r\f"
	// delimiters end a word.
	delimiters = `?%$.[]{}()|&!=<>@#,*:-+/"` + blanks
	digits     = `\d(_?\d)*`
)

var (
	numberSyntax = regexp.MustCompile(`^(0[xX][[:xdigit:]](_?[[:xdigit:]])*|0[oO][0-7](_?[0-7])*|0[bB][01](_?[01])*|` +
		`(?P<decimal>((0|[1-9](_?\d)*)(\.(` + digits + `)?)?|\.` + digits + `)([eE][-+]?` + digits + `)?))`)
	escapeSyntax = regexp.MustCompile(`^(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|u\{[[:xdigit:]]{1,6}\})`)
	symbolSyntax = regexp.MustCompile(`^(&&|\|\||\*\*|[<>=!]=|<>|.)`)
)

func errSyntax(problem, near string) error {
	if near == "" {
		return pgerr.New(pgerr.SyntaxError, "%s at end of jsonpath input", problem)
	}
	return pgerr.New(pgerr.SyntaxError, `%s at or near "%s" of jsonpath input`, problem, near)
}

// scan returns the tokens of text, the last of which is an endToken.
func scan(text string) (tokens []token, err error) {
	for {
		text = strings.TrimLeft(text, blanks)
		var t token
		switch {
		case text == "":
			return append(tokens, t), nil
		case strings.HasPrefix(text, "/*"):
			var closed bool
			if _, text, closed = strings.Cut(text[2:], "*/"); !closed {
				return nil, errSyntax("unexpected end of comment", "")
			}
			continue
		case text[0] == '"':
			t, text, err = scanQuoted(stringToken, text[1:])
		case strings.HasPrefix(text, `$"`):
			t, text, err = scanQuoted(variableToken, text[2:])
		case text[0] == '$' && startsWord(text[1:]):
			t, text, err = scanUntil(variableToken, text[1:], delimiters)
		case numberSyntax.MatchString(text):
			t, text, err = scanNumber(text)
		case startsWord(text):
			t, text, err = scanUntil(wordToken, text, delimiters)
		default:
			symbol := symbolSyntax.FindString(text)
			t, text = token{symbolToken, strings.Replace(symbol, "<>", "!=", 1)}, text[len(symbol):]
		}
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, t)
	}
}

func startsWord(text string) bool { return text != "" && strings.IndexByte(delimiters, text[0]) < 0 }

func scanNumber(text string) (t token, rest string, err error) {
	match := numberSyntax.FindStringSubmatch(text)
	t, rest = token{integerToken, match[0]}, text[len(match[0]):]
	if strings.ContainsAny(match[numberSyntax.SubexpIndex("decimal")], ".eE") {
		t.kind = decimalToken
	}
	if startsWord(rest) {
		_, size := utf8.DecodeRuneInString(rest)
		err = errSyntax("trailing junk after numeric literal", t.text+rest[:size])
	}
	return t, rest, err
}

func scanQuoted(kind tokenKind, text string) (t token, rest string, err error) {
	if t, rest, err = scanUntil(kind, text, `"`); err == nil && rest == "" {
		err = errSyntax("unterminated quoted string", "")
	}
	return t, strings.TrimPrefix(rest, `"`), err
}

// scanUntil reads characters, and escapes, up to one of stops.
func scanUntil(kind tokenKind, text, stops string) (t token, rest string, err error) {
	var chars []byte
	for text != "" && strings.IndexByte(stops, text[0]) < 0 {
		switch {
		case text[0] != '\\':
			chars, text = append(chars, text[0]), text[1:]
		case len(text) == 1:
			return t, "", errSyntax("unexpected end after backslash", `\`)
		case text[1] == 'u' || text[1] == 'x':
			var c rune
			if c, text, err = scanCodePoint(text); err != nil {
				return t, "", err
			}
			chars = utf8.AppendRune(chars, c)
		default:
			c := text[1]
			if i := strings.IndexByte("bfnrtv", c); i >= 0 {
				c = "\b\f\n\r\t\v"[i]
			}
			chars, text = append(chars, c), text[2:]
		}
	}
	return token{kind, string(chars)}, text, nil
}

// scanCodePoint reads a numeric escape, or a pair of surrogates.
func scanCodePoint(text string) (c rune, rest string, err error) {
	next := func() (ok bool) {
		tail, escaped := strings.CutPrefix(text, `\`)
		escape := escapeSyntax.FindString(tail)
		code, err := strconv.ParseInt(strings.Trim(escape, "xu{}"), 16, 32)
		if ok = escaped && err == nil; ok {
			c, text = rune(code), tail[len(escape):]
		}
		return ok
	}
	if !next() {
		return 0, "", errSyntax("invalid escape sequence", text[:2])
	}
	if high := c; utf16.IsSurrogate(high) {
		if !next() || utf16.DecodeRune(high, c) == utf8.RuneError {
			return 0, "", pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath").
				WithDetail("Unicode low surrogate must follow a high surrogate.")
		}
		c = utf16.DecodeRune(high, c)
	}
	switch {
	case c == 0:
		err = pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`)
	case !utf8.ValidRune(c):
		err = pgerr.New(pgerr.SyntaxError, "invalid Unicode code point")
	}
	return c, text, err
}
