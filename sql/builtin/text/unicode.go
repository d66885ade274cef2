package text

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (f family) registerUnicode() {
	f.add("ascii", args(text), integer, measuring(firstCodePoint))
	f.Scalar("chr", args(integer), text, function.Appending(chr))
	f.add("unistr", args(text), text, parsing(unistr))
	f.add("normalize", args(text, text), text, function.Lift2(normalize)).Defaults = []string{"NFC"}
	f.add("is_normalized", args(text, text), types.Bool, function.Lift2(isNormalized)).Defaults = []string{"NFC"}

	f.add("convert_to", args(text, types.Name), bytea, function.Lift2(func(s []byte, to string) ([]byte, error) {
		return convert(s, "UTF8", to)
	})).Volatility = function.Stable
	f.add("convert_from", args(bytea, types.Name), text, function.Lift2(func(s []byte, from string) ([]byte, error) {
		return convert(s, from, "UTF8")
	})).Volatility = function.Stable
	f.add("convert", args(bytea, types.Name, types.Name), bytea, function.Lift3(convert)).Volatility = function.Stable
}

func firstCodePoint(s []byte) int {
	if len(s) == 0 {
		return 0
	}
	r, _ := utf8.DecodeRune(s)
	return int(r)
}

func chr(c *function.Call, row int, dst []byte) ([]byte, error) {
	switch r := rune(c.Args[0].Ints[row]); {
	case r < 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "character number must be positive")
	case r == 0:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "null character not permitted")
	case r > utf8.MaxRune:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "requested character too large for encoding: %d", r)
	case !utf8.ValidRune(r):
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", r)
	default:
		return utf8.AppendRune(dst, r), nil
	}
}

func unistr(dst, s []byte) ([]byte, error) {
	for len(s) > 0 {
		if s[0] != '\\' || bytes.HasPrefix(s, []byte(`\\`)) {
			dst = append(dst, s[0])
			s = bytes.TrimPrefix(s, []byte(`\`))[1:]
			continue
		}
		r, rest, err := cutUnicodeEscape(s)
		if err == nil && utf16.IsSurrogate(r) {
			var low rune
			if r < 0xDC00 && bytes.HasPrefix(rest, []byte(`\`)) && !bytes.HasPrefix(rest, []byte(`\\`)) {
				low, rest, err = cutUnicodeEscape(rest)
			}
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError && err == nil {
				err = pgerr.New(pgerr.SyntaxError, "invalid Unicode surrogate pair")
			}
		}
		if err != nil {
			return nil, err
		}
		dst, s = utf8.AppendRune(dst, r), rest
	}
	return dst, nil
}

func cutUnicodeEscape(s []byte) (r rune, rest []byte, err error) {
	for _, form := range [...]struct {
		prefix string
		digits int
	}{{`\`, 4}, {`\u`, 4}, {`\+`, 6}, {`\U`, 8}} {
		rest, found := bytes.CutPrefix(s, []byte(form.prefix))
		if !found || len(rest) < form.digits {
			continue
		}
		code, err := strconv.ParseUint(string(rest[:form.digits]), 16, 32)
		if err != nil {
			continue
		}
		if code == 0 || code > utf8.MaxRune {
			return 0, nil, pgerr.New(pgerr.InvalidParameterValue, "invalid Unicode code point: %04X", code)
		}
		return rune(code), rest[form.digits:], nil
	}
	return 0, nil, pgerr.New(pgerr.SyntaxError, "invalid Unicode escape").
		WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func normalize(s []byte, name string) ([]byte, error) {
	form, known := normalForms[strings.ToUpper(name)]
	if !known {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid normalization form: %s", name)
	}
	return form.Bytes(s), nil
}

func isNormalized(s []byte, name string) (bool, error) {
	normal, err := normalize(s, name)
	return bytes.Equal(s, normal), err
}

func convert(s []byte, from, to string) ([]byte, error) {
	source, destination := charset.Lookup(from), charset.Lookup(to)
	if source == nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid source encoding name "%s"`, from)
	}
	if destination == nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid destination encoding name "%s"`, to)
	}
	s, err := source.Decode(nil, s)
	if err == nil {
		err = types.ValidateText(s)
	}
	if err != nil {
		return nil, err
	}
	return destination.Encode(nil, s)
}
