package types

import (
	"bytes"
	"encoding/hex"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Bytea is the type of binary strings.
var Bytea = define(&Type{OID: 17, Name: "bytea", Category: CategoryUser, Size: -1, Kind: vector.Bytes, Codec: byteaCodec{}}, 1001)

type byteaCodec struct{ textCodec }

func (byteaCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	decode := AppendUnescaped
	if digits, isHex := bytes.CutPrefix(text, []byte(`\x`)); isHex {
		decode, text = AppendUnhexed, digits
	}
	data, err := decode(out.BeginBytes(), text)
	if err == nil {
		out.EndBytes(data)
	}
	return err
}

func (byteaCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	if !env.ByteaEscape {
		return hex.AppendEncode(append(dst, `\x`...), v.Bytes(row))
	}
	return AppendEscaped(dst, v.Bytes(row), func(c byte) bool { return c < ' ' || c > '~' })
}

func (byteaCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	out.AppendBytes(data)
	return nil
}

// AppendUnhexed decodes pairs of hexadecimal digits, which white space may separate.
func AppendUnhexed(dst, text []byte) ([]byte, error) {
	for {
		text = bytes.TrimLeft(text, " \t\r\n")
		if len(text) == 0 {
			return dst, nil
		}
		for i := range 2 {
			if i == len(text) {
				return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
			}
			if digitValue(text[i]) > 15 {
				bad, _ := utf8.DecodeRune(text[i:])
				return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, bad)
			}
		}
		dst, text = append(dst, digitValue(text[0])<<4|digitValue(text[1])), text[2:]
	}
}

// AppendEscaped writes bytea's escape format: it doubles backslashes, and gives in octal the
// bytes that needsOctal picks.
func AppendEscaped(dst, data []byte, needsOctal func(byte) bool) []byte {
	for _, c := range data {
		switch {
		case c == '\\':
			dst = append(dst, c, c)
		case needsOctal(c):
			dst = appendOctalEscape(dst, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// AppendUnescaped decodes bytea's escape format.
func AppendUnescaped(dst, text []byte) ([]byte, error) {
	for len(text) > 0 {
		c, length := text[0], 1
		if octal, ok := parseOctalEscape(text); ok && text[1] <= '3' {
			c, length = octal, 4
		} else if bytes.HasPrefix(text, []byte(`\\`)) {
			length = 2
		} else if c == '\\' {
			return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		dst, text = append(dst, c), text[length:]
	}
	return dst, nil
}

func appendOctalEscape(dst []byte, c byte) []byte {
	return append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
}

// parseOctalEscape reads a backslash and three octal digits at the start of text.
func parseOctalEscape(text []byte) (c byte, ok bool) {
	if len(text) < 4 || text[0] != '\\' || (text[1]-'0')|(text[2]-'0')|(text[3]-'0') > 7 {
		return 0, false
	}
	return (text[1]-'0')<<6 | (text[2]-'0')<<3 | (text[3] - '0'), true
}
