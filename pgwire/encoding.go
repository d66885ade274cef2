package pgwire

import (
	"encoding/binary"
	"strings"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// encode returns a name or a message in the client's encoding, with a question mark for each
// character that it lacks.
func (c *conn) encode(text string) string {
	text = strings.ReplaceAll(text, "\x00", "?")
	if c.session == nil || !c.session.Charset().Converts() {
		return strings.ToValidUTF8(text, "?")
	}
	var encoded []byte
	for _, r := range text {
		var err error
		if encoded, err = c.session.Charset().Encode(encoded, []byte(string(r))); err != nil {
			encoded = append(encoded, '?')
		}
	}
	return string(encoded)
}

// decode checks a client's text, and converts it to UTF-8.
func (c *conn) decode(text *string) error {
	if !c.session.Charset().Converts() {
		return charset.Validate([]byte(*text))
	}
	decoded, err := c.session.Charset().Decode(nil, []byte(*text))
	*text = string(decoded)
	return err
}

// decodeArguments does the same for the values bound to a statement, in place.
func (c *conn) decodeArguments(statement string, arguments engine.Arguments) error {
	encoding, parameters := c.session.Charset(), c.session.ParameterTypes(statement)
	for i, value := range arguments.Values {
		var err error
		switch {
		case value == nil || i >= len(parameters):
		case encoding.Converts():
			arguments.Values[i], err = convertValue([]byte{}, value, parameters[i], arguments.Formats.Binary(i), encoding.Decode)
		case !arguments.Formats.Binary(i):
			err = charset.Validate(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type converter func(dst, src []byte) ([]byte, error)

// convertValue appends a value to dst with the text in it converted.
func convertValue(dst, value []byte, t *types.Type, isBinary bool, convert converter) ([]byte, error) {
	switch {
	case !isBinary || holdsText(t):
		return convert(dst, value)
	case t.Elem != nil && holdsText(t.Elem):
		return convertArray(dst, value, convert)
	case t.Contains(func(part *types.Type) bool { return holdsText(part) || part.IsRow() || part == types.TSVector }):
		return dst, pgerr.Unsupported("a binary %s in an encoding other than UTF8", t)
	}
	return append(dst, value...), nil
}

// holdsText reports whether a type's binary form is text. jsonb's version byte is ASCII.
func holdsText(t *types.Type) bool {
	t = t.Underlying()
	return t.Category == types.CategoryString || t.IsEnum() || t == types.XML || t == types.JSON || t == types.JSONB ||
		t == types.Unknown
}

// convertArray converts the elements of a binary array. What is malformed passes unchanged, for
// the codec to refuse.
func convertArray(dst, array []byte, convert converter) ([]byte, error) {
	const fixedHeader, dimension = 12, 8
	header := len(array)
	if header >= fixedHeader {
		header = min(header, fixedHeader+dimension*int(binary.BigEndian.Uint32(array)))
	}
	dst, array = append(dst, array[:header]...), array[header:]
	for len(array) >= 4 {
		length := int(int32(binary.BigEndian.Uint32(array)))
		dst, array = append(dst, array[:4]...), array[4:]
		if length > len(array) {
			break
		}
		if length > 0 {
			start := len(dst)
			var err error
			if dst, err = convert(dst, array[:length]); err != nil {
				return dst, err
			}
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
			array = array[length:]
		}
	}
	return append(dst, array...), nil
}
