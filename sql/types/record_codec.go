package types

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Codecs are shared by all workers, so they borrow their scratch space.
var rowPool = sync.Pool{New: func() any { return new(Row) }}

func (c rowCodec) borrow(data []byte) *Row {
	row := rowPool.Get().(*Row)
	row.Unpack(c.t, data)
	return row
}

// rowCodec serves record and the composite types.
type rowCodec struct{ t *Type }

func init() {
	Record.Codec = rowCodec{Record}
	Record.SortKey = rowCodec{Record}.appendKey
}

var errAnonymousInput = pgerr.New(pgerr.FeatureNotSupported, "input of anonymous composite types is not implemented")

func (c rowCodec) Parse(env *Env, text []byte, _ Mod, out *vector.Vector) error {
	if c.t == Record {
		return errAnonymousInput
	}
	if err := ValidateText(text); err != nil {
		return err
	}
	malformed := pgerr.New(pgerr.InvalidTextRepresentation, `malformed record literal: "%s"`, text)
	rest, opened := bytes.CutPrefix(bytes.TrimLeft(text, blanks), []byte("("))
	if !opened {
		return malformed.WithDetail("Missing left parenthesis.")
	}
	var packed []byte
	for i, field := range c.t.Fields {
		if i > 0 {
			if rest[0] != ',' {
				return malformed.WithDetail("Too few columns.")
			}
			rest = rest[1:]
		}
		item, after, ended := cutItem(rest, ",)")
		if !ended {
			return malformed.WithDetail("Unexpected end of input.")
		}
		value := vector.New(field.Type.Kind)
		if err := readPart(env, field, item, field.Type.Codec.Parse, value); err != nil {
			return err
		}
		packed, rest = c.t.PackField(packed, field, value, 0), after
	}
	rest, closed := bytes.CutPrefix(rest, []byte(")"))
	switch {
	case !closed:
		return malformed.WithDetail("Too many columns.")
	case len(trimBlanks(rest)) > 0:
		return malformed.WithDetail("Junk after right parenthesis.")
	}
	out.AppendBytes(packed)
	return nil
}

// readPart reads a field's value in one of its forms, of which nil is NULL.
func readPart(env *Env, field Field, form []byte, read reader, out *vector.Vector) error {
	if form == nil {
		return field.Type.AppendNull(env, out)
	}
	return read(env, form, field.Mod, out)
}

// reader is a codec's Parse or Decode.
type reader = func(env *Env, form []byte, mod Mod, out *vector.Vector) error

// cutItem takes a field of a row, or a bound of a range, off the front of text: all before the first
// of the delimiters that is not quoted or escaped. The item is nil if there is nothing at all.
func cutItem(text []byte, delimiters string) (item, rest []byte, ended bool) {
	quoted := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case !quoted && strings.IndexByte(delimiters, c) >= 0:
			if i > 0 && item == nil {
				item = []byte{}
			}
			return item, text[i:], true
		case c == '\\' || c == '"' && quoted && i+1 < len(text) && text[i+1] == '"':
			i++
			if i < len(text) {
				item = append(item, text[i])
			}
		case c == '"':
			quoted = !quoted
		default:
			item = append(item, c)
		}
	}
	return nil, nil, false
}

// cutNested takes a binary form that follows its length off the front of data. It is nil for NULL.
func cutNested(data []byte) (form, rest []byte, err error) {
	if len(data) < 4 {
		return nil, nil, errBinaryShort
	}
	length, data := int(int32At(data, 0)), data[4:]
	switch {
	case length == -1:
		return nil, data, nil
	case length < 0 || length > len(data):
		return nil, nil, pgerr.New(pgerr.InvalidBinaryRepresentation, "insufficient data left in message")
	}
	return data[:length], data[length:], nil
}

func (c rowCodec) Decode(env *Env, data []byte, _ Mod, out *vector.Vector) error {
	switch {
	case c.t == Record:
		return errAnonymousInput
	case len(data) < 4:
		return errBinaryShort
	case int(int32At(data, 0)) != len(c.t.Fields):
		return pgerr.New(pgerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", int32At(data, 0),
			len(c.t.Fields))
	}
	var packed []byte
	data = data[4:]
	for i, field := range c.t.Fields {
		if len(data) < 4 {
			return errBinaryShort
		}
		if oid := OID(int32At(data, 0)); clashes(oid, field.Type) {
			return pgerr.New(pgerr.DatatypeMismatch,
				"binary data has type %d (%s) instead of expected %d (%s) in record column %d",
				oid, builtinName(oid), field.Type.OID, field.Type, i+1)
		}
		form, rest, err := cutNested(data[4:])
		if err != nil {
			return err
		}
		value := vector.New(field.Type.Kind)
		if err := readPart(env, field, form, field.Type.Codec.Decode, value); err != nil {
			return err
		}
		packed, data = c.t.PackField(packed, field, value, 0), rest
	}
	if len(data) > 0 {
		return errBinaryLong
	}
	out.AppendBytes(packed)
	return nil
}

// firstInstalledOID is the first OID that can differ between two servers.
const firstInstalledOID = 10000

// clashes reports whether binary data names another type than the expected one. The data may come
// from another server, so that only the OIDs which all servers share can be compared.
func clashes(sent OID, expected *Type) bool {
	return sent != expected.OID && sent < firstInstalledOID && expected.OID < firstInstalledOID
}

func builtinName(oid OID) string {
	if t := ByOID(oid); t != nil {
		return t.SQLName
	}
	return "-"
}

func (c rowCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	record := c.borrow(v.Bytes(row))
	defer rowPool.Put(record)
	dst = append(dst, '(')
	for i, field := range record.Fields {
		if i > 0 {
			dst = append(dst, ',')
		}
		if value := &record.Values[i]; !value.IsNull(0) {
			start := len(dst)
			dst = field.Type.Codec.Format(env, dst, value, 0)
			if len(dst) == start || bytes.ContainsAny(dst[start:], `"\(),`+blanks) {
				dst = quoteTail(dst, start, '"')
			}
		}
	}
	return append(dst, ')')
}

func (c rowCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	record := c.borrow(v.Bytes(row))
	defer rowPool.Put(record)
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(record.Fields)))
	for i, field := range record.Fields {
		dst = binary.BigEndian.AppendUint32(dst, uint32(field.Type.OID))
		dst = encodeNested(env, dst, field.Type, &record.Values[i], 0)
	}
	return dst
}

// appendKey orders rows field by field, with NULL last.
func (c rowCodec) appendKey(dst, value []byte) []byte {
	record := c.borrow(value)
	defer rowPool.Put(record)
	var scratch vector.Vector
	for i, field := range record.Fields {
		dst = field.Ordered().Comparable(&record.Values[i], &scratch).AppendKey(dst, 0, vector.Direction{})
	}
	return dst
}

// quoteTail puts dst[start:] in double quotes. Inside, a backslash is doubled,
// and a double quote gets quoteEscape before it.
func quoteTail(dst []byte, start int, quoteEscape byte) []byte {
	end := len(dst)
	if end-start > MaxValueBytes/2 { // Each level of nesting doubles the quotes, and Format cannot return an error.
		panic(pgerr.New(pgerr.ProgramLimitExceeded, "the text of a nested value is too long"))
	}
	dst = append(dst, '"')
	for _, c := range dst[start:end] {
		switch c {
		case '"':
			dst = append(dst, quoteEscape)
		case '\\':
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(append(dst[:start], dst[end:]...), '"')
}

// encodeNested appends the binary form of a field or an element after its length, -1 for NULL.
func encodeNested(env *Env, dst []byte, t *Type, v *vector.Vector, row int) []byte {
	dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF)
	if start := len(dst); !v.IsNull(row) {
		dst = t.Codec.Encode(env, dst, v, row)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}
